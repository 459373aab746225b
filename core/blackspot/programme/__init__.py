"""The programme: the schemes that save the most for a budget."""
