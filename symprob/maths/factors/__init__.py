"""Factors of exact numbers, and sums of their products."""
