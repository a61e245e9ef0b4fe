"""Worked solutions: a route from the facts to the answer through the laws, written as chains that `check` accepts."""
