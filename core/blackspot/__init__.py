"""Where, when and why road crashes concentrate, from police records."""
