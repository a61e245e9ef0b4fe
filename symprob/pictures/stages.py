"""The numbers of a probability tree. Each comes from the engine, as the answer to a question of its own."""

from math import prod

from symprob.answering.drafts import Asking
from symprob.answering.values import solved
from symprob.exact.arithmetic import tidied
from symprob.exact.numbers import Exact
from symprob.inference.judging import taking
from symprob.inference.knowledge import CompiledModel
from symprob.inference.network import Underdetermined
from symprob.model.claims import Relation
from symprob.model.operations import UNDEFINED
from symprob.model.terms import TRUE, Prob, RandomVar, Term, Value, all_of, free_symbols, mentioned, walk
from symprob.model.variables import MESSAGE_MARK, label
from symprob.pictures.tree import Branch

_MOST_STAGES = 3
_MOST_LEAVES = 27


def stages_of(knowledge: CompiledModel, query: Prob) -> list[str]:
    """The two or three variables behind the question, causes first. Empty if it is no such problem."""
    model, causes = knowledge.model, _causes(knowledge)
    found = model.bases(mentioned(query))
    for name in found:
        found += [cause for cause in model.bases(causes.get(name, [])) if cause not in found]
        if len(found) > _MOST_STAGES:
            return []
    if len(found) < 2 or model.resized.intersection(found) or any(MESSAGE_MARK in name for name in found):
        return []
    if prod(len(model.values(name)) for name in found) > _MOST_LEAVES:
        return []
    left, order = [name for name in model.variables if name in found], []
    while left:
        ready = (name for name in left if not {*model.bases(causes.get(name, []))} & {*left} - {name})
        order.append(next(ready, left[0]))
        left.remove(order[-1])
    return order


def _causes(knowledge: CompiledModel) -> dict[str, list[str]]:
    """A node's parents; outside the graph, what the facts give a variable's probability under."""
    causes = {name: list(its) for name, its in knowledge.model.parents.items()}
    formulas = (fact.content.formula for fact in knowledge.facts if isinstance(fact.content, Relation))
    for part in (part for part in walk(*formulas) if isinstance(part, Prob)):
        for name in mentioned(part.event):
            if name not in knowledge.parents:
                causes.setdefault(name, []).extend(mentioned(part.given))
    return causes


class Grower:
    """Raises `Underdetermined` if the facts leave a branch open. A branch that cannot happen is left out."""

    def __init__(self, knowledge: CompiledModel, query: Prob, stages: list[str], may_solve: bool) -> None:
        self._asking, self._query, self._stages = Asking(knowledge, []), query, stages
        self._may_solve = may_solve

    def branches(self, before: tuple[Value, ...] = ()) -> tuple[Branch, ...]:
        if len(before) == len(self._stages):
            return ()
        values = self._asking.model.values(self._stages[len(before)])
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
        """What stands for each row of a table in turn is no one event."""
        return not free_symbols(event) and self._probability(event, path) == 1

    def _path(self, values: tuple[Value, ...]) -> Term:
        return all_of(taking((RandomVar(stage),), (value,)) for stage, value in zip(self._stages, values, strict=False))

    def _probability(self, event: Term, given: Term) -> Exact:
        term = Prob(event, given)
        try:
            return tidied(self._asking.evaluator.value(term, {}))
        except Underdetermined:
            if not self._may_solve:
                raise
        if isinstance(found := solved(self._asking.problem(term), term), tuple):
            raise Underdetermined(self._stages[0])
        return found
