"""Protocols, channels and the gaze arbiter that behaviours are built on."""
