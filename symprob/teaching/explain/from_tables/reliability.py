"""A system of independent components that works if some path does: in series and parallel, or by a bridge."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import TypeAlias

from symprob.maths.graphs import Groups
from symprob.model.events import negation
from symprob.model.terms import FALSE, TRUE, Prob, Term, all_of, conjuncts, is_op, joined, mentioned, op
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.independent_parts import are_separate
from symprob.teaching.explain.moves import Move, Reason, saying
from symprob.teaching.explain.numerals import worked_text

PathSets: TypeAlias = set[frozenset[int]]  # each as the places of its components

_MOST_COMPONENTS = 10
_MOST_PATHS = 16


def by_its_paths(context: Context, term: Prob) -> Iterator[Move]:
    """Paths that share components, regrouped so that each appears once, if need be after conditioning on one."""
    event = context.unfolded(term.event)
    if term.given != TRUE or not is_op(event, "or") or len(event.operands) > _MOST_PATHS:
        return
    written = [each for path in event.operands for each in conjuncts(path)]
    parts = list(dict.fromkeys(written))
    if len(parts) == len(written) or len(parts) > _MOST_COMPONENTS or any(mentioned(each)[1:] for each in parts):
        return
    if not are_separate(context, parts, TRUE):
        return
    paths = {frozenset(map(parts.index, conjuncts(path))) for path in event.operands}
    if whole := _series_parallel(paths, parts):
        yield Move("event-logic", Prob(whole, TRUE), Reason("shared events are factored out"))
        return
    choices = []
    for at, part in enumerate(parts):
        on = _series_parallel({path - {at} for path in paths}, parts)
        off = _series_parallel({path for path in paths if at not in path}, parts)
        if on and off:
            choices.append((part, on, off))
    if choices:
        bridge, on, off = min(choices, key=lambda each: _depth(each[1]) + _depth(each[2]))
        sentence = (
            f"Condition on {worked_text(bridge)}, which is independent of the rest. If it holds, the event becomes "
            f"{worked_text(on)}. If not, it becomes {worked_text(off)}."
        )
        cases = (op("*", Prob(case, TRUE), Prob(left, TRUE)) for case, left in ((bridge, on), (negation(bridge), off)))
        yield Move("total-probability", op("+", *cases), saying(sentence, is_a_plan=True))


def _depth(event: Term) -> int:
    return 1 + max(map(_depth, event.operands)) if is_op(event, "and", "or") else 0


def _series_parallel(paths: PathSets, parts: Sequence[Term]) -> Term | None:
    """The event that some path works, with each component named once. None if it cannot be written so."""
    paths = {path for path in paths if not any(other < path for other in paths)}
    if len(paths) < 2:
        return joined("or", (all_of(parts[at] for at in sorted(path)) for path in paths), FALSE)
    places = sorted(frozenset[int]().union(*paths))
    if len(blocks := _joined_up(places, paths)) > 1:
        operator, pieces = "or", [{path for path in paths if path <= block} for block in blocks]
    else:
        apart = (pair for pair in combinations(places, 2) if not any(path.issuperset(pair) for path in paths))
        operator, pieces = "and", [{path & block for path in paths} for block in _joined_up(places, apart)]
        if len(pieces) < 2 or {frozenset[int]().union(*each) for each in product(*pieces)} != paths:
            return None
    events = [_series_parallel(each, parts) for each in pieces]
    return joined(operator, filter(None, events), TRUE) if all(events) else None


def _joined_up(places: Sequence[int], links: Iterable[Iterable[int]]) -> list[frozenset[int]]:
    groups = Groups[int]()
    for each in (*([place] for place in places), *links):
        groups.join(list(each))
    return sorted(map(frozenset, groups.all()), key=min)
