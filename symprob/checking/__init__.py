"""Judging a derivation, one step at a time."""
