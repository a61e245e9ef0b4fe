"""Syntax trees to terms and facts: what each name stands for, and which of two readings the names allow."""
