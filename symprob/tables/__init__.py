"""Exact factor tables, and the order in which to eliminate their variables. Nothing here knows the language."""
