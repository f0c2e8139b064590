"""Held-out ratings, the figures measured on them, and the report."""
