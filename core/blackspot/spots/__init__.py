"""Black spots and what is unusual in them."""
