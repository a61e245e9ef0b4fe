"""The numbers that the facts give to a line and to the quantities in it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.inference.engine import Engine, Unsupported
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import term_by_term
from symprob.maths.numbers import Scalar, UndefinedValue, absolute, parameters, subtract
from symprob.model.claims import Relation
from symprob.model.dummies import free_dummies
from symprob.model.functions import fold
from symprob.model.terms import (
    Aggregate,
    Const,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    Term,
    ValueSymbol,
    free_symbols,
    has_probability,
    is_argmax,
    is_op,
    walk,
    with_children,
)

NO_VALUE = (UndefinedValue, Underdetermined, Unsupported, ModelError)  # each ends a guess
_MOST_WEIGHTS = 200


class Numbers:
    """The values that an engine's facts give to quantities, each worked out once."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._evaluator = engine.evaluator()
        self._fixed: dict[Term, Scalar | None] = {}
        self._with_calculus: Numbers | None = None

    def fixed(self, term: Term) -> Scalar | None:
        """The value that the facts give the quantity, if they give it one."""
        if term not in self._fixed:
            is_a_number = not free_symbols(term) and not is_argmax(term) and not free_dummies(term)
            may_be_fixed = is_a_number and not self._is_seen_to_vary(term)
            self._fixed[term] = self.engine.fixed_value(term, Share.ONE_READING) if may_be_fixed else None
        return self._fixed[term]

    def with_calculus(self, *terms: Term) -> "Numbers":
        """The same facts, with an engine that can work out these terms, which take calculus."""
        if self.engine.has_tables and self._with_calculus is None:
            self._with_calculus = Numbers(self.engine.under(self.engine.facts, *terms))
        return self._with_calculus or self

    @contextmanager
    def guessing(self) -> Iterator["Numbers"]:
        """The same facts, for guesses. Integrals that are kept are not counted, so a spare engine is used."""
        if self.engine.has_tables:
            yield self
        else:
            with budget.scratch():
                yield self._spare

    @cached_property
    def _spare(self) -> "Numbers":
        return Numbers(self.engine.under(self.engine.facts))

    def _is_seen_to_vary(self, term: Term) -> bool:
        with suppress(UndefinedValue, Undecided, Underdetermined), budget.allow(Share.SAMPLES):
            self._evaluator.value(term, {})
            return False
        return self.engine.is_seen_to_vary(term, with_parameters=True)

    def filled(self, line: Term) -> Term:
        """The line with each quantity that the facts fix as its value, and its `let`s and sums written out."""
        match line:
            case Prob() | Moment() | Param():
                return line if (value := self.fixed(line)) is None else Const(value)
            case Let(_, inner):
                return self.filled(inner)
            case Aggregate("sum" | "prod") if not self.engine.model.unlisted(line):
                return self.filled(term_by_term(self.engine.model, line))
        return with_children(line, self.filled)

    def plain(self, term: Term) -> Scalar | None:
        """The value of a term that is only arithmetic on numbers; None for any other, or if it is undefined."""
        if all(isinstance(p, Const | Let) or (isinstance(p, Op) and p.operator != "values") for p in walk(term)):
            with suppress(UndefinedValue):
                value = self._evaluator.value(term, {})
                return None if isinstance(value, str) or parameters(value) else value
        return None

    @cached_property
    def given(self) -> list[Scalar]:
        """The numbers that the facts about the chain give to probabilities, and their complements."""
        sides = (side for side in self._stated_sides() if not has_probability(side))
        values = [value for side in sides if (value := self.plain(fold(side, {}))) is not None]
        tables = (table for table in self.engine.tables.values() if table.is_numeric and not table.from_urn)
        weights = (weight for table in tables for row in table.rows.values() for weight in row.values())
        values += islice(weights, _MOST_WEIGHTS)
        return list(dict.fromkeys(absolute(each) for value in values for each in (value, subtract(1, value))))

    def _stated_sides(self) -> Iterator[Term]:
        claims = (fact.content.formula for fact in self.engine.facts if isinstance(fact.content, Relation))
        for link in walk(*claims, stop=(Prob,)):
            if is_op(link, "="):
                yield from link.operands


def quantities_in(*lines: Term) -> list[Term]:
    """The probabilities, moments, parameters and symbols that the lines do arithmetic on."""
    parts = walk(*lines, stop=(Prob, Moment))
    return list(dict.fromkeys(part for part in parts if isinstance(part, Prob | Moment | Param | ValueSymbol)))


def has_names(line: Term) -> bool:
    """Whether the line holds a probability, a moment, a parameter or a symbol, in a `let` or not."""
    return bool(quantities_in(line))
