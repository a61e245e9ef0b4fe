"""Nonlinear real arithmetic: exact questions about polynomial conditions. `solve` is the way in."""
