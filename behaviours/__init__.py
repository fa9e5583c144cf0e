"""The trio tasks that make up a search."""
