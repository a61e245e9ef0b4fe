"""Answers where the facts leave tables open: values, formulas, ranges, verdicts and conflicts."""
