"""What the ways of answering share."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeAlias

from symprob import results
from symprob.errors import ModelError
from symprob.inference.evaluate import Evaluator
from symprob.inference.finite.compiled import CompiledModel
from symprob.maths.numbers import parameters
from symprob.model.claims import Best, Claim, Query, terms_of
from symprob.model.functions import UNDEFINED
from symprob.model.rewrite import scopes
from symprob.model.terms import Aggregate, Term, ValueSymbol, mentioned, walk
from symprob.model.variables import not_listed

if TYPE_CHECKING:
    from symprob.inference.constraints.problem import Problem

Draft: TypeAlias = Callable[..., results.Answer]  # an answer that lacks only its place, its reading and its notes
# Whether `left link right` holds wherever it is defined, given that it is defined somewhere. False is no evidence.
Prover: TypeAlias = Callable[[CompiledModel, Term, str, Term], bool]
Suspects: TypeAlias = Callable[[], list[str]]  # notes on names that may be misspelt, in place of any other hint


class Asking:
    """One question's view of the facts."""

    def __init__(
        self, knowledge: CompiledModel, notes: list[str], prover: Prover | None = None, suspects: Suspects = list
    ) -> None:
        self.prover, self.suspects = prover, suspects
        self.knowledge, self.model, self.notes = knowledge, knowledge.model, notes
        self.evaluator = Evaluator(knowledge)

    def problem(self, *goals: Claim | Term) -> "Problem":
        from symprob.inference.constraints.problem import Problem

        problem = Problem(self.knowledge, goals)
        claims = [*goals, *(constraint.claim for constraint in problem.space.constraints)]
        for scope in (scope for claim in claims for scope in scopes(self.model, claim)):
            nodes = self.knowledge.network.ancestors(self.knowledge.sides(scope)[1])
            tables = (self.knowledge.tables.get(str(node)) for node in nodes)
            self.evaluator.tables_used.append(list(dict.fromkeys(filter(None, tables))))
        return problem

    def unlisted(self, query: Query) -> list[str]:
        """The variables in the question that may have any number of values."""
        if not self.model.resized:
            return []
        terms = (query.evidence,) if isinstance(query, Best) else terms_of(query)
        names = [*(query.targets if isinstance(query, Best) else ()), *mentioned(*terms)]
        symbols = (s for part in walk(*terms) for s in (part.symbols if isinstance(part, Aggregate) else (part,)))
        names += [symbol.variable for symbol in symbols if isinstance(symbol, ValueSymbol) and not symbol.among]
        return [name for name in self.model.under(names) if name in self.model.resized]

    def require_listed_values(self, query: Query) -> None:
        for name in self.unlisted(query):
            raise not_listed(name)

    def require_distinct_values(self, names: Iterable[str]) -> None:
        """The values of `a X` would be counted apart, though they coincide where a is 0."""
        for name in (name for name in self.model.under(list(names)) if self.model.variables[name].definition):
            values = (each for each in self.model.values(name) if not isinstance(each, str) and each is not UNDEFINED)
            for parameter in (found for value in values for found in parameters(value)):
                hint = f"state it, as in `{parameter} = 2`"
                raise ModelError(f"the values of `{name}` need a number for `{parameter}`", hint=hint)


def heading(symbol: ValueSymbol) -> str:
    return symbol.variable + "'" * symbol.copy
