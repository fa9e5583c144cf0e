"""Files, commands and reports: the only package that wires the others together."""
