"""A resolved question to its answer."""
