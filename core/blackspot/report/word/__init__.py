"""A document as an editable Word file. Its look is all in named styles, so that a council can change it to its own."""
