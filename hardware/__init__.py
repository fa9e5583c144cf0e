"""Drivers for real cameras."""
