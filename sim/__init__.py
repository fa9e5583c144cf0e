"""The simulator. Only scoring code may read its truth."""
