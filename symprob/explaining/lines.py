"""Lines of working as a chain of the result."""

from collections.abc import Iterable

from symprob import results
from symprob.exact.numbers import Exact
from symprob.explaining.moves import WorkingLine
from symprob.model.terms import Term
from symprob.model.wording import Unparsed

_MOST_REASONS = 2


def chain_of(start: Term, lines: Iterable[WorkingLine], value: Exact | None = None) -> list[results.WorkPart]:
    """The chain, after whatever its moves have to show. A line that changes nothing is left out."""
    shown: list[results.WorkPart] = []
    written = [results.WorkLine(Unparsed(start, is_worked=True), ())]
    for line in lines:
        shown += [part for move in line.moves for part in move.reason.shown]
        expression = Unparsed(line.result, is_worked=True)
        if expression.text != written[-1].expression.text:
            rules = tuple(dict.fromkeys(move.rule for move in line.moves)) or ("algebra",)
            reasons = list(dict.fromkeys(move.reason.text for move in line.moves if move.reason.text))
            written.append(results.WorkLine(expression, rules, "; ".join(reasons[:_MOST_REASONS]), line.uses_earlier))
    return [*shown, results.Chain(tuple(written), value)]
