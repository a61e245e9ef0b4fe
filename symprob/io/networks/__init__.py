"""Bayesian networks in BIF, XMLBIF, Hugin NET and XDSL."""
