"""Benchmarks. Each returns one flat mapping of figures."""
