"""The sorted facts of recent questions, kept for as long as the model stays what they were worked out from."""

from collections.abc import Sequence
from typing import NamedTuple

from symprob.inference.knowledge import CompiledModel
from symprob.model.claims import Fact, Query
from symprob.model.coarsening import as_good_as_events
from symprob.model.stated import FactBase
from symprob.model.topics import Component, facts_of

_MOST_KEPT = 64


class _Key(NamedTuple):
    latest_facts: frozenset[Fact]
    revisions: int
    events: frozenset[str]


class CompiledCache:
    """A `Knowledge` files its own findings under names, and a roll-back frees a name for another meaning.

    So an entry goes with every change that stood while it was used, even if it is older than that change.
    """

    def __init__(self, model: FactBase) -> None:
        self._model = model
        self._entries: dict[_Key, tuple[CompiledModel, int]] = {}  # with the journal's mark at the last use
        self._instances: dict[int, FactBase] = {}  # for the latest revision only

    def of(self, topics: Sequence[Component], said: Sequence[Query]) -> CompiledModel:
        """The facts of these topics, with two values for each variable whose values are not listed."""
        key = self._key(topics, said)
        if key in self._entries:
            return self._keep(key, self._entries.pop(key)[0])
        model = self._instance().with_events(key.events) if key.events else self._instance()
        return self._keep(key, CompiledModel(model, facts_of(topics)))

    def put(self, topics: Sequence[Component], said: Sequence[Query], knowledge: CompiledModel) -> CompiledModel:
        return self._keep(self._key(topics, said), knowledge)

    def _keep(self, key: _Key, knowledge: CompiledModel) -> CompiledModel:
        self._entries[key] = knowledge, self._model.journal.mark()
        if len(self._entries) > _MOST_KEPT:
            del self._entries[next(iter(self._entries))]
        return knowledge

    def forget_since(self, mark: int) -> None:
        self._entries = {key: entry for key, entry in self._entries.items() if entry[1] <= mark}
        self._instances.clear()
        for knowledge, _ in self._entries.values():
            knowledge.model.forget_gates()  # entries share an instance, so one that has gone may have added some

    def _key(self, topics: Sequence[Component], said: Sequence[Query]) -> _Key:
        events = as_good_as_events(self._model, topics, said)
        return _Key(frozenset(topic.latest for topic in topics), len(self._model.revised), events)

    def _instance(self) -> FactBase:
        if (revision := len(self._model.revised)) not in self._instances:
            self._instances = {revision: self._model.sized(2)}
        return self._instances[revision]
