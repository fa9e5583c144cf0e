"""Belief, the choice of look, and the verdict: immutable values in, immutable values out."""
