"""One question's way to its numbers: by the tables where they settle it, and else by the solver."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.inference.engine import Engine, Found, Solver, Witness
from symprob.inference.evaluate import ImpossibleCondition, Symbols
from symprob.inference.tables import CPT, Underdetermined
from symprob.maths.numbers import UndefinedValue, sign
from symprob.model.claims import Best
from symprob.model.distributions import Values
from symprob.model.terms import TRUE, Aggregate, Prob, Term, free_symbols, has_entropy, is_argmax, with_values
from symprob.model.variables import Origin, not_listed

if TYPE_CHECKING:
    from symprob.inference.hints import Hint


class Inquiry:
    """Keeps the work that the parts of one question share, and which tables its answer rests on."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.evaluator = engine, engine.evaluator()
        self._solvers: dict[Term, tuple[Solver, Term]] = {}

    def tables_used(self) -> list[Sequence[CPT]]:
        solved = (tables for solver, _ in self._solvers.values() for tables in solver.tables_used())
        return [*self.evaluator.tables_used, *solved]

    def value(self, term: Term, symbols: Symbols) -> Found:
        """The quantity's value, formula or range, with these values for its symbols.

        Raises `UndefinedValue` if it has none, and `Undecided` if the solver cannot tell.
        """
        with suppress(Underdetermined):
            return self.evaluator.value(term, symbols)
        solver, filled = self._solver(term)
        try:
            return solver.values_of(with_values(filled, symbols))
        except Undecided:
            variables = self.engine.model.variables
            for name in (name for name in solver.unlisted if variables[name].origin is Origin.PROVISIONAL):
                raise not_listed(name, "and the answer may depend on how many there are") from None
            raise

    def fixed_by_shannon(self, query: Best | Term) -> Fraction | None:
        """The value of a sum of entropies, where the facts fix it without giving the distribution."""
        if not isinstance(query, Term) or is_argmax(query) or not has_entropy(query) or not self.engine.has_tables:
            return None
        with suppress(Underdetermined):
            if free_symbols(query) or self.evaluator.value(query, {}) is not None:
                return None
        from symprob.inference.shannon import value_by_shannon

        return value_by_shannon(self.engine, query)

    def what_would_settle(self, term: Term) -> "list[Hint]":
        """Hints on which further fact would turn the quantity's range into a value."""
        solver, filled = self._solver(term)
        return solver.what_would_settle(filled)

    def _solver(self, term: Term) -> tuple[Solver, Term]:
        if term not in self._solvers:
            filled = self.engine.with_thresholds(term)
            self._solvers[term] = self.engine.solver(filled), filled
        return self._solvers[term]

    def best(self, query: Best) -> tuple[list[Values], list[Witness]]:
        """What `maximisers` gives, for `map` or `mle`."""
        with suppress(Underdetermined):
            evidence = self.evaluator.random(query.evidence, {})
            if query.method == "map":
                return self.evaluator.most_probable(query.targets, evidence), []
            self.evaluator.value(Prob(TRUE, evidence), {})
        return self.maximisers(self.evaluator.scores(query), zero_loses=query.method == "mle")

    def maximisers(self, term: Aggregate, zero_loses: bool = False) -> tuple[list[Values], list[Witness]]:
        """The values that an `argmax` picks; or, if the facts do not fix them, two distributions where they differ.

        With `zero_loses`, scores that are all 0 are no tie: as likelihoods, they mean that the evidence is impossible.
        """
        with suppress(Underdetermined):
            found = self.evaluator.maximisers(term)
            if zero_loses and not sign(self.evaluator.value(term.body, dict(zip(term.symbols, found[0], strict=True)))):
                if any(map(self.engine.model.is_endless, term.symbols)):
                    raise UndefinedValue("the likelihood keeps rising up to an end that the evidence leaves out")
                raise ImpossibleCondition("its condition is impossible for each value")
            return found, []
        with budget.allow(Share.VERDICT):
            solver, _ = self._solvers[term] = self.engine.solver(term), term
            return solver.maximisers(term, zero_loses)
