"""The numbers in the facts: the values that a rounded number may stand for, and the decimals as they were written."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from symprob.checking.enclosures import Enclosure
from symprob.checking.literals import Spelling, decimals_in, shortest_places
from symprob.checking.numbers import Numbers
from symprob.exact.arithmetic import Scalar, absolute, subtract
from symprob.inference.node_tables import CPT
from symprob.model.claims import Claim, terms_of
from symprob.model.draws import Draw, law_terms
from symprob.model.terms import Const, Let, Op, Term, mentioned, walk


class StatedNumbers:
    """Those of every written fact, and of the tables of the variables in `lines` and of their ancestors.

    A whole network holds nearly every short decimal somewhere, so its other tables are left out.
    """

    def __init__(self, numbers: Numbers, lines: Sequence[Term]) -> None:
        self._numbers, self._lines = numbers, lines
        self._within: dict[Enclosure, list[Scalar]] = {}

    def within(self, window: Enclosure) -> list[Scalar]:
        """The sizes of the stated numbers, and the complements of those up to 1, that lie in the window."""
        if window not in self._within:
            mirrored = Enclosure(1 - window.high, 1 - window.low)
            complements = (subtract(1, each) for each in self._sizes if mirrored.holds(each))
            self._within[window] = list(dict.fromkeys([*filter(window.holds, self._sizes), *complements]))
        return self._within[window]

    @cached_property
    def decimals(self) -> set[Spelling]:
        """A network file is read as fractions, so each of its numbers counts as its shortest decimal."""
        loaded = (each for table in self._tables for each in _loaded_numbers(table))
        spelled = {(number, places) for number in loaded if (places := shortest_places(number))}
        return spelled | {literal.spelling for literal in decimals_in(*self._terms)}

    @cached_property
    def _sizes(self) -> list[Scalar]:
        plain = (self._numbers.plain(part) for part in walk(*self._terms) if isinstance(part, Const | Op | Let))
        found = [absolute(value) for value in plain if value is not None]
        for table in self._tables:
            rows = () if table.from_urn else table.rows.values()
            found += (weight for row in rows for weight in row.values() if not isinstance(weight, Term))
            found += _loaded_numbers(table)
        return list(dict.fromkeys(found))

    @cached_property
    def _terms(self) -> list[Term]:
        terms: list[Term] = []
        for fact in self._numbers.knowledge.model.facts:
            if isinstance(fact.content, Draw):
                terms += (fact.content.condition, *law_terms(fact.content.law))
            elif isinstance(fact.content, Claim):
                terms += terms_of(fact.content)
        return terms

    @cached_property
    def _tables(self) -> list[CPT]:
        knowledge = self._numbers.knowledge
        names = list(knowledge.model.under(mentioned(*self._lines)))
        seen = set(names)
        for name in names:
            names += (fresh := [parent for parent in knowledge.parents.get(name, ()) if parent not in seen])
            seen.update(fresh)
        return list(dict.fromkeys(knowledge.tables[name] for name in names if name in knowledge.tables))


def _loaded_numbers(table: CPT) -> Iterator[Fraction]:
    if node := table.loaded:
        yield from (Fraction(int(weight), node.denominator) for weight in dict.fromkeys(node.weights.flat))
