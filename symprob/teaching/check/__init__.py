"""`check`: a verdict on each step, with its rule or its mistake."""
