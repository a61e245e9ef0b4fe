"""Quantities and claims over all the allowed values of the parameters, each worked out once."""

from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import TypeVar, cast

import sympy
from sympy import Expr, S, Symbol

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.inference.density.allowed import Allowed
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.quantities import Quantities
from symprob.inference.density.term_values import TermValues
from symprob.inference.density.truths import Truths, endless_symbols, truth_cases, with_symbols
from symprob.inference.density.worlds import Unstated
from symprob.inference.engine import Unsupported
from symprob.inference.tables import Underdetermined
from symprob.maths.balls import is_certified
from symprob.maths.calculus.branches import as_one_formula
from symprob.maths.calculus.forms import NoRule
from symprob.maths.calculus.iterated import Patch
from symprob.maths.calculus.least_points import solved_for_a_size
from symprob.maths.calculus.regions import Region, cases
from symprob.maths.crossings import Crossing
from symprob.maths.expressions import simple_fraction
from symprob.maths.numbers import UndefinedValue, from_sympy
from symprob.maths.sympy_guard import sympy_lock
from symprob.model.claims import Goal
from symprob.model.terms import Term, Value

T = TypeVar("T")

_LONG_FACTORIAL = 11


def by_the_rules(work: Callable[[], T], share: Fraction = Share.INTEGRALS) -> T:
    """What the work gives within a budget of its own, which no question pays for, since the result is kept."""
    try:
        with sympy_lock, budget.uncounted(), budget.allow(share):
            return work()
    except Unstated as gap:
        raise ModelError(str(gap), hint=gap.hint) from None
    except (NoRule, Undecided) as why:
        raise Unsupported(str(why)) from None


class ClosedForms:
    """Raises `Unsupported` where no rule gives an answer, and `UndefinedValue` where there is none."""

    def __init__(self, law: JointLaw, allowed: Allowed, for_indices: Allowed | None = None) -> None:
        self.law, self.model, self.allowed = law, law.model, allowed
        self._for_indices = for_indices or allowed  # at one point, `lim_{n -> oo}` still runs over every allowed n
        self._kept: dict[Hashable, object] = {}

    @cached_property
    def known(self) -> Mapping[str, Value]:
        """The parameters that have one value."""
        first, *others = [each.solved for each in self.allowed.regions] or [{}]
        fixed = ((x, value) for x, value in first.items() if not value.free_symbols)
        return {x.name: from_sympy(value) for x, value in fixed if all(each.get(x) == value for each in others)}

    @cached_property
    def quantities(self) -> Quantities:
        """For worked solutions, whose lines share their integrals."""
        return Quantities(self.law, self._for_indices.regions)

    def parameters(self, *goals: Goal) -> list[Symbol]:
        """Those of the goals, and all that the facts bound."""
        names = (name for goal in goals for name in self.model.subjects(goal) if name not in self.model.variables)
        bounded = (
            x
            for region in self.allowed.regions
            for each, _ in region.brackets
            for x in sorted(each.free_symbols, key=str)
        )
        return list(dict.fromkeys([*map(Symbol, names), *map(Symbol, self.law.parameters), *bounded]))

    def kept(self, key: Hashable, work: Callable[[], T], share: Fraction = Share.INTEGRALS) -> T:
        """The result of the work, or the exception that it raised, the first time that this key was asked for."""
        if not self.allowed.regions:  # a density of which only some pieces have been stated so far
            raise Underdetermined("a density")
        if key not in self._kept:
            try:
                self._kept[key] = by_the_rules(work, share)
            except (Unsupported, UndefinedValue) as fault:
                self._kept[key] = fault
        if isinstance(found := self._kept[key], Exception):
            raise found
        return cast(T, found)

    def in_each_case(
        self, rule: Callable[[TermValues], T], term: Term | None = None
    ) -> list[tuple[Region, T | UndefinedValue]]:
        """What a rule gives over the allowed values, and over those of the term's symbols. Call it inside `kept`."""
        quantities = Quantities(self.law, self._for_indices.regions)

        def outcome(region: Region) -> T | UndefinedValue:
            try:
                return rule(quantities.on(region))
            except UndefinedValue as fault:
                return fault

        regions = (with_symbols(each, self.model, term) if term else each for each in self.allowed.regions)
        return [case for region in regions for case in cases(region, outcome)]

    def patches(self, term: Term) -> list[Patch]:
        """The quantity case by case, with NaN where it is undefined."""

        def work() -> list[Patch]:
            found = self.in_each_case(lambda at: at.number(term), term)
            found = [
                (part, value if isinstance(value, UndefinedValue) else part.reduced(value))
                for region, value in found
                for part in solved_for_a_size(region)
            ]
            faults = [value for _, value in found if isinstance(value, UndefinedValue)]
            if all(isinstance(value, UndefinedValue) or (faults and region.is_empty()) for region, value in found):
                raise faults[0] if faults else UndefinedValue("the facts allow no value of the parameters")
            return [Patch(region, S.NaN if isinstance(value, UndefinedValue) else value) for region, value in found]

        return self.kept(("patches", term), work)

    def formula(self, term: Term) -> Expr:
        """The quantity as one formula, which is a constant if the facts fix it."""
        patches = self.patches(term)
        return self.kept(
            ("formula", term), lambda: finished(as_one_formula(patches, endless_symbols(self.model, term).values()))
        )

    def truths(self, formula: Term) -> Truths:
        """Whether a claim holds, case by case. Its only symbols have infinitely many values."""

        def work() -> Truths:
            quantities = Quantities(self.law, self.allowed.regions)
            return [case for region in self.allowed.regions for case in truth_cases(formula, quantities.on(region))]

        return self.kept(("truths", formula), work)


def _with_factorials(formula: Expr) -> Expr:
    """365!/(365 - n)!, in place of the 779 digits of its numerator."""
    if formula.is_Add and (terms := tuple(map(_with_factorials, formula.args))) != formula.args:
        return sympy.Add(*terms, evaluate=False)
    number, rest = formula.as_coeff_Mul()
    for each in (each for each in rest.atoms(sympy.factorial) if number.is_Integer):
        top = each.args[0].as_coeff_Add()[0]
        if top in range(_LONG_FACTORIAL, int(abs(number)).bit_length()) and not number % (
            whole := sympy.factorial(top)
        ):
            return sympy.Mul(
                *filter(lambda it: it != 1, [number / whole, sympy.factorial(top, evaluate=False)]),
                *sympy.Mul.make_args(rest),
                evaluate=False,
            )
    return formula


def finished(formula: Expr) -> Expr:
    """The formula with plain names for its dummy variables. Refuses a constant whose digits cannot be proved."""
    taken, names = {each.name for each in formula.free_symbols}, {}
    for dummy in sorted(formula.atoms(Symbol) - formula.free_symbols, key=str):
        if "#" in dummy.name:
            stem = dummy.name.partition("#")[0]
            name = next(
                each
                for each in (stem if stem.isidentifier() else "x", *"tuvwkj", f"u{len(taken)}")
                if each not in taken
            )
            names[dummy] = Symbol(name)
            taken.add(name)
    if formula.is_Piecewise:  # rebuilt as it is, since SymPy would join its conditions
        return sympy.Piecewise(
            *[(_with_factorials(each.xreplace(names)), test) for each, test in formula.args], evaluate=False
        )
    formula = formula.xreplace(names)
    if not formula.free_symbols and formula.has(sympy.Integral, sympy.Sum) and not is_certified(formula):
        raise NoRule("it has no closed form here, and its digits could not be proved")
    is_at_a_root = not formula.free_symbols and formula.has(Crossing)
    return plain if is_at_a_root and (plain := simple_fraction(formula)) is not None else formula
