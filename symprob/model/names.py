"""What each name stands for. Every table here is changed through the journal."""

import re
from collections.abc import Iterator
from functools import lru_cache

from symprob.maths.bignum import digits
from symprob.model.journal import Journal
from symprob.model.terms import Let, Param, RandomVar, Value, ValueSymbol
from symprob.model.variables import Kind, Variable, label
from symprob.source import Span

_BEFORE_AN_INDEX = re.compile(r"(?<=[^\d_])_(?=\d+(?:_\d+)*$)")


def canonical(name: str) -> str:
    """The one spelling of an indexed name: `X3` for both `X_3` and `X3`."""
    return _BEFORE_AN_INDEX.sub("", name) if "_" in name else name


@lru_cache(maxsize=1024)
def case_folded(name: str) -> str:
    """The canonical name in lower case, for a look-up that ignores case."""
    return canonical(name).casefold()


def member(family: str, indices: tuple[int, ...]) -> str:
    """The name of a family's member: `X3` or `X3_1`, and `X2_3` in a family called `X2`."""
    return family + ("_" if family[-1:].isdecimal() else "") + "_".join(map(digits, indices))


def family_of(name: str) -> str:
    """The `X` of `X3` or `X3_1`. Any other name is its own."""
    return name.rstrip("0123456789_") if name[-1:].isdecimal() else name


class Names:
    """The variables, parameters, `let`s and labels of a model, by each way that they are looked up."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.variables: dict[str, Variable] = {}
        self.quantities: dict[str, Param | Let] = {}
        self._order: list[str] = []
        self._spellings: dict[str, list[str]] = {}  # by canonical name, folded to lower case
        self._owners: dict[str, list[tuple[str, Value]]] = {}  # by label, folded to lower case
        self._families: dict[str, list[str]] = {}  # by name, folded to lower case
        self.run_together: dict[str, list[str]] = {}  # names such as `AB` that a fact brought in, by each part
        self.argument_names: dict[str, Span] = {}  # such as the `λ` of `poisson(λ = 2)`, with the argument as written

    def put_variable(self, variable: Variable) -> None:
        """Adds a variable or replaces the one of its name, and files its new labels."""
        before = self.variables.get(variable.name)
        if before is None:
            self._journal.append(self._order, variable.name)
            self._journal.append_at(self._spellings, case_folded(variable.name), variable.name)
            self._put_member(variable.name)
        self._journal.put(self.variables, variable.name, variable)
        for value in variable.support.positions if variable.kind is Kind.LABEL else ():
            if before is None or before.kind is not Kind.LABEL or value not in before.support.positions:
                self.put_label(variable.name, value)

    def _put_member(self, name: str) -> None:
        family = family_of(name)
        if family != name and family not in map(family_of, self.members_in_any_case(family)):
            self._journal.append_at(self._families, family.casefold(), name)

    def members_in_any_case(self, family: str) -> list[str]:
        """The first variable of each family with this name."""
        return self._families.get(family.casefold(), [])

    def put_label(self, variable: str, value: Value) -> None:
        self._journal.append_at(self._owners, case_folded(label(value)), (variable, value))

    def put_quantity(self, quantity: Param | Let) -> None:
        self._journal.append_at(self._spellings, case_folded(quantity.name), quantity.name)
        self._journal.append(self._order, quantity.name)
        self._journal.put(self.quantities, quantity.name, quantity)

    def spelled(self, name: str) -> list[str]:
        """The known names with the same canonical spelling, or just `name` if known. Only a file can have made two."""
        if name in self.variables or name in self.quantities:
            return [name]
        alike = self._spellings.get(case_folded(name))
        return [known for known in alike if canonical(known) == canonical(name)] if alike else []

    def is_like_a_name(self, text: str) -> bool:
        """Whether a variable, a parameter or a `let` is spelled so, in any letter case."""
        return case_folded(text) in self._spellings

    def term(self, known: str) -> RandomVar | Param | Let:
        return RandomVar(known) if known in self.variables else self.quantities[known]

    def letter_for(self, symbol: ValueSymbol) -> str:
        """The symbol's name in a formula, which no parameter has. Symbols that are equal may differ in it."""
        letter = symbol.variable.lower() if symbol.written in ("", symbol.variable) else symbol.written
        name = letter + "_" * (symbol.alias.primes if symbol.alias else symbol.copy)
        return name + "_" if name in self.quantities else name

    def variables_in_any_case(self, name: str) -> list[str]:
        alike = self._spellings.get(case_folded(name))
        return [known for known in alike if known in self.variables] if alike else []

    def values_in_any_case(self, text: str) -> list[tuple[str, Value]]:
        """Each label that is spelled like the text, after the name of its variable."""
        return self._owners.get(case_folded(text), [])

    def in_order(self) -> Iterator[str]:
        """Variables, parameters and `let`s, as they were brought in."""
        return iter(self._order)

    def everything(self) -> Iterator[str]:
        """Every name and label."""
        yield from self.variables
        yield from self.quantities
        yield from (label(owners[0][1]) for owners in self._owners.values())
