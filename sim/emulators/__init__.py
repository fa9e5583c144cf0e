"""The simulator served as network cameras."""
