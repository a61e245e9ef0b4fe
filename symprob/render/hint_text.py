"""The sentences for hints on what would turn a range into a value, and for doubts about the facts."""

from collections.abc import Sequence

from symprob.inference.conflicts import Doubt
from symprob.inference.hints import (
    Hint,
    LikelyPartition,
    LooseParts,
    MissingRows,
    MissingStart,
    Supposition,
    UnknownParameter,
    UnlistedValues,
)
from symprob.maths.numbers import number_text, with_decimals
from symprob.model.claims import Edges
from symprob.model.events import negation
from symprob.model.terms import Prob, RandomVar, Terms
from symprob.model.unparse import text_of
from symprob.phrases import with_and

_DOUBTS = {
    "facts": "it is undecided whether the facts from line {line} on can all hold: {reason}",
    "one fact": "it is undecided whether line {line} can hold: {reason}",
    "both kinds": "it is undecided whether the facts about the finite variables and the others can all hold",
    "parameters": "it is undecided whether any values of the parameters satisfy the facts",
    "a missing piece": "unless another piece follows, {reason}",
}


def doubt_text(doubt: Doubt) -> str:
    return _DOUBTS[doubt.about].format(line=doubt.line, reason=doubt.reason)


def hint_text(hint: Hint) -> str:
    """The hint as a note on an answer."""
    match hint:
        case UnlistedValues(name, is_declared=True):
            return f"listing the values of `{name}` and their probabilities would narrow this"
        case UnlistedValues(name):
            return f"no fact gives a probability for `{name}`; stating its table would narrow this"
        case UnknownParameter(name):
            return f"a number for `{name}` would narrow this"
        case MissingRows(rows, has_more):
            return f"the tables lack {', '.join(map(text_of, rows))}{' and more' if has_more else _one_table(rows)}"
        case MissingStart(name):
            return f"the start `{name}` is open; drawing it, or putting its value after the bar, would fix this"
        case Supposition():
            return _supposition(hint)
        case LikelyPartition(claim):
            return f"these priors sum to 1; if exactly one of the events happens, state `{text_of(claim)}`"
    return _loose_parts(hint)


def _one_table(rows: Terms) -> str:
    """Two events that each lack the row that the other has may be one event and its complement, as a test's results."""
    match rows:
        case (Prob(RandomVar() as first, given), Prob(RandomVar() as second, other)):
            if first != second and other == negation(given):
                return f"; if `{text_of(second)}` means `{text_of(negation(first))}`, write that in its place"
    return ""


def _supposition(hint: Supposition) -> str:
    value = None if hint.value is None else number_text(hint.value)
    if hint.value is not None and "…" in str(value):  # what is left of a long fraction does not show its size
        (value,) = with_decimals(hint.value)
    if not isinstance(hint.fact, Edges):
        return f"{value or 'it would be fixed'} if {text_of(hint.fact)}"
    advice = f"these facts are a full network: add `{_edges(hint.fact)}`"
    return f"{advice}, and it is {value}" if value else advice


def _edges(edges: Edges) -> str:
    """The edges as statements, with the nodes that have the same parents together."""
    parents: dict[str, list[str]] = {}
    for parent, child in edges.pairs:
        parents.setdefault(child, []).append(parent)
    children: dict[tuple[str, ...], list[str]] = {}
    for child, its in parents.items():
        children.setdefault(tuple(its), []).append(child)
    return "; ".join(f"{_names(above)} -> {_names(below)}" for above, below in children.items())


def _names(names: Sequence[str]) -> str:
    return ", ".join(text_of(RandomVar(name)) for name in names)


def _loose_parts(hint: LooseParts) -> str:
    finding = f"the facts only bound {_quantities(hint.bounded)}" if hint.bounded else "the facts do not fix this"
    if hint.settling:
        return f"{finding}; stating {_quantities(hint.settling)} would settle it"
    return f"{finding}; another equation among these probabilities would narrow it"


def _quantities(terms: Terms) -> str:
    return with_and(list(map(text_of, terms)))
