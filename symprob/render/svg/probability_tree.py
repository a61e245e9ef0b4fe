"""The stages and the numbers of a probability tree. Each number is the engine's answer to a question of its own."""

from math import prod

from symprob.inference.engine import Engine
from symprob.inference.inquiry import Inquiry
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Exact, tidied
from symprob.model.claims import Relation
from symprob.model.functions import UNDEFINED
from symprob.model.terms import TRUE, Prob, RandomVar, Term, Value, free_symbols, mentioned, taking, walk
from symprob.model.variables import MESSAGE_MARK, label
from symprob.render.svg.charts import Branch

_MOST_STAGES = 3
_MOST_LEAVES = 27


def stages_of(engine: Engine, query: Prob) -> list[str]:
    """The two or three variables behind the question, causes first. Empty if it is no such problem."""
    model, causes = engine.model, _causes(engine)
    found = model.bases(mentioned(query))
    for name in found:
        found += [cause for cause in model.bases(causes.get(name, [])) if cause not in found]
        if len(found) > _MOST_STAGES:
            return []
    if len(found) < 2 or model.unlisted(*map(RandomVar, found)) or any(MESSAGE_MARK in name for name in found):
        return []
    if prod(len(model.values(name)) for name in found) > _MOST_LEAVES:
        return []
    left, order = [name for name in model.variables if name in found], []
    while left:
        ready = (name for name in left if not {*model.bases(causes.get(name, []))} & {*left} - {name})
        order.append(next(ready, left[0]))
        left.remove(order[-1])
    return order


def _causes(engine: Engine) -> dict[str, list[str]]:
    """Each variable's parents; or outside the graph, the B of each stated P(it | B)."""
    causes = {name: list(its) for name, its in engine.model.parents.items()}
    formulas = (fact.content.formula for fact in engine.facts if isinstance(fact.content, Relation))
    for part in (part for part in walk(*formulas) if isinstance(part, Prob)):
        for name in mentioned(part.event):
            if name not in engine.parents:
                causes.setdefault(name, []).extend(mentioned(part.given))
    return causes


class TreeBuilder:
    """Builds the branches of a tree, but for those that cannot happen.

    Raises `Underdetermined` if the facts leave a branch open. Unless `may_solve`, only the tables are asked.
    """

    def __init__(self, engine: Engine, query: Prob, stages: list[str], may_solve: bool) -> None:
        self._inquiry, self._query, self._stages = Inquiry(engine), query, stages
        self._may_solve = may_solve

    def branches(self, before: tuple[Value, ...] = ()) -> tuple[Branch, ...]:
        """The subtrees that follow these values of the first stages."""
        if len(before) == len(self._stages):
            return ()
        values = self._inquiry.engine.model.values(self._stages[len(before)])
        grown = (self._branch((*before, value)) for value in values if value is not UNDEFINED)
        return tuple(filter(None, grown))

    def _branch(self, values: tuple[Value, ...]) -> Branch | None:
        stage, path = self._stages[len(values) - 1], self._path(values)
        if (joint := self._probability(path, TRUE)) == 0:
            return None
        chance = self._probability(taking((RandomVar(stage),), values[-1:]), self._path(values[:-1]))
        name = (stage if values[-1] else f"not {stage}") if isinstance(values[-1], bool) else label(values[-1])
        is_given = len(values) == len(self._stages) and self._holds(self._query.given, path)
        is_asked = is_given and self._holds(self._query.event, path)
        is_given = is_asked or (is_given and self._query.given != TRUE)
        return Branch(name, chance, joint, self.branches(values), is_given, is_asked)

    def _holds(self, event: Term, path: Term) -> bool:
        """Whether the path makes the event certain. Never if it has a free symbol, as a table's event does."""
        return not free_symbols(event) and self._probability(event, path) == 1

    def _path(self, values: tuple[Value, ...]) -> Term:
        return taking(tuple(map(RandomVar, self._stages[: len(values)])), values)

    def _probability(self, event: Term, given: Term) -> Exact:
        found = (self._inquiry if self._may_solve else self._inquiry.evaluator).value(Prob(event, given), {})
        if isinstance(found, tuple):
            raise Underdetermined(self._stages[0])
        return tidied(found)
