"""Naive Bayes over whole files, and the `NaiveBayes` estimator."""
