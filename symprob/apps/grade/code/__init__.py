"""The arithmetic in R and Python code, worked out exactly. No code is ever run."""
