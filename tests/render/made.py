"""Hand-made results, so that the renderers are tested without the engine."""

from fractions import Fraction
from types import SimpleNamespace

from symprob.results import Choice, Row, Table, Undefined, ValueAnswer, Verdict
from symprob.source import Source, Span


def _asked(query, latex=None):
    return {"span": Span(Source(query), 0, len(query)), "reading": SimpleNamespace(text=query, latex=latex or query)}


def _exact(number):
    return Fraction(number) if isinstance(number, str | int) else number


def value(number, query="P(A)", latex=None, notes=()):
    return ValueAnswer(**_asked(query, latex), exact=_exact(number), notes=notes)


def table(rows, variables=("X",), query="P(X)"):
    made = tuple(Row(key if isinstance(key, tuple) else (key,), _exact(number)) for key, number in rows.items())
    return Table(**_asked(query), variables=variables, rows=made)


def choice(best, variables=("X",), query="map(X)"):
    return Choice(**_asked(query), variables=variables, best=tuple(best))


def verdict(outcome, reason, query="A ⊥ B", latex=r"A \perp B"):
    return Verdict(**_asked(query, latex), verdict=outcome, reason=reason)


def undefined(reason, query="P(A | B)"):
    return Undefined(**_asked(query), reason=reason)
