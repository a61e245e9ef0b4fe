"""Statements in, results out."""
