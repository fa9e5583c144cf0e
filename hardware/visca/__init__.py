"""VISCA over IP."""
