"""Lenses, frames, rays and triangulation, in radians and metres."""
