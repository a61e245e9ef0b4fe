"""Syntax trees to terms: what each name in a statement stands for.

A statement is resolved in two passes. `uses` and `roles` settle one role for each name over the whole statement, and
`expression` then builds the terms. `statements`, `declarations`, `draws` and `data` are the ways in.
"""
