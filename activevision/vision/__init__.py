"""Low-level vision: arrays in, values out."""
