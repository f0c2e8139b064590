"""Titles: taking them apart, searching them, and matching an export to them."""
