"""Finds anything by name with pretrained models. It needs the extra `neural`."""
