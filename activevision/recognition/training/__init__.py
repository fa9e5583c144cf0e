"""Synthesis of examples, and boosting of a detector from them."""
