"""Exact numbers: fractions, and SymPy expressions for what is not rational."""
