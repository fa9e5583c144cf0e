"""Objects that are generated from a seed."""
