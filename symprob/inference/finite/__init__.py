"""Exact inference on finite variables whose tables are all given."""
