"""Association rules: mining them, testing them against chance, and the evidence for any one."""
