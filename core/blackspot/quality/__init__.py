"""What is wrong with, or missing from, a dataset's records."""
