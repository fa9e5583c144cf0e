"""Searching with cameras that zoom (Coates and Ng), by a planner."""
