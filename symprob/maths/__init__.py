"""Exact mathematics that knows nothing of probability."""
