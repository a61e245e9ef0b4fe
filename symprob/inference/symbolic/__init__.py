"""Proofs over marginal probabilities, which hold for any number of values."""
