"""Exact questions about polynomial conditions on real unknowns. Nothing here knows probability."""
