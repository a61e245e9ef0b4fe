"""Grades a text, for the tests of each stage."""

from functools import cache

from symprob.apps.grade.grader import Grader
from symprob.limits import Limits
from symprob.source import Source

OVENS = """
problem 2 "40% of a bakery's loaves come from the gas oven. 15% of those are burnt, and 5% of the others."
P(Gas) = 0.4; P(Burnt | Gas) = 0.15; P(Burnt | not Gas) = 0.05
part a "What share of the loaves is burnt?"
P(Burnt)
part b "A loaf is burnt. How likely is the gas oven?"
P(Gas | Burnt)
"""

LETTERS = {"correct": "c", "carried": "f", "wrong": "w", "review": "r", "missing": "m"}


@cache
def grader(sheet, explain=False):
    return Grader(Source(sheet), Limits(), explain)


def marks(text, sheet=OVENS, name="work.md", student="", explain=False):
    return grader(sheet, explain).grade(name, text.encode(), student).marks


def statuses(text, sheet=OVENS, name="work.md"):
    """A letter for each question; `f` is for an error carried forward."""
    return "".join(LETTERS[mark.status] for mark in marks(text, sheet, name))
