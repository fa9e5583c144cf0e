"""AXIS cameras."""
