"""Scheme appraisal: which measures suit a site, what they would save, and what that is worth."""
