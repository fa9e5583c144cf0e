"""The tasks of a stereo head (Eklundh and Björkman)."""
