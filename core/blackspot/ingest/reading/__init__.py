"""From files to sheets of text, with every row's line number."""
