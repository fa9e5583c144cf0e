"""Material and workers for `train` and `teach`."""
