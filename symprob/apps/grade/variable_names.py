"""Matches a student's name for a random variable with the problem's, as `X` with `Heads`."""

import re
from collections.abc import Iterator, Sequence

from symprob.apps.grade.assignment import SheetProblem
from symprob.apps.grade.chain_reading import ChainReader
from symprob.apps.grade.event_phrases import probability_mentions
from symprob.apps.grade.matching import Matching
from symprob.apps.grade.sameness import are_one_quantity
from symprob.model.terms import Prob, mentioned
from symprob.model.variables import Kind

_NAME = re.compile(r"(?<![\w\\])[^\W\d]\w*")
_MOST_TRIED = 30


def own_variables(problem: SheetProblem, reader: ChainReader, texts: Sequence[str]) -> dict[str, str]:
    """If the problem asks about one variable only, the name in whose terms the student writes an event that it asks.

    So `P(X >= 9)` shows what X is where `P(Hits > 8)` is asked, whatever number follows it.
    """
    model = problem.model
    asked = [each.quantity for each in problem.questions if each.quantity is not None]
    variables = {name for each in asked for name in mentioned(each) if name in model.variables}
    if len(variables) != 1 or model.variables[ours := variables.pop()].kind is Kind.EVENT:
        return {}
    found = set()
    for name, text in list(dict.fromkeys(_compared_names(texts)))[:_MOST_TRIED]:
        if not model.names.spelled(name) and not (problem.is_normal and name in "Zz"):
            term = reader.side(Matching(variables={name: ours}).with_variables(text)).term
            if isinstance(term, Prob) and any(are_one_quantity(model, term, each) for each in asked):
                found.add(name)
    return dict.fromkeys(found, ours) if len({each.casefold() for each in found}) == 1 else {}


def _compared_names(texts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each probability that has just one name and some number, after that name."""
    for mention in (each for text in texts for each in probability_mentions(text)):
        if len(names := set(_NAME.findall(mention.inside))) == 1 and re.search(r"(?<![^\W\d])\d", mention.inside):
            yield names.pop(), f"P({mention.inside})"
