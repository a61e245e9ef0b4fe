"""Each law of probability once, as a rewrite."""
