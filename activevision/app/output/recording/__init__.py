"""Recordings in MCAP, and their replay."""
