"""Recognises one particular object that was taught (Eklundh and Björkman, section 6)."""
