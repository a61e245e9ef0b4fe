"""Syntax trees to terms: what each name in a statement stands for."""
