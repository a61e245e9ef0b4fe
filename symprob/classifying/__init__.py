"""Naive Bayes over whole tables: predictions, how good they are, and an estimator for Python."""
