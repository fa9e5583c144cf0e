"""`activevision fit`: whole tuning searches, and the numbers that are derived from them."""
