"""Exact answers where the facts give every table that a question needs."""
