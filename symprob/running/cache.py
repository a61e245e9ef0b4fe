"""The sorted facts of recent questions, kept for as long as the model stays what they were worked out from."""

from collections.abc import Sequence
from typing import NamedTuple

from symprob.inference.knowledge import Knowledge
from symprob.model.claims import Fact, Query
from symprob.model.coarsening import as_good_as_events
from symprob.model.stated import Stated
from symprob.model.topics import Topic, facts_of

_MOST_KEPT = 64


class _Key(NamedTuple):
    latest_facts: frozenset[Fact]
    revisions: int
    events: frozenset[str]


class KnowledgeCache:
    """A `Knowledge` files its own findings under names, and a roll-back frees a name for another meaning.

    So an entry goes with every change that stood while it was used, even if it is older than that change.
    """

    def __init__(self, model: Stated) -> None:
        self._model = model
        self._entries: dict[_Key, tuple[Knowledge, int]] = {}  # with the journal's mark at the last use
        self._instances: dict[int, Stated] = {}  # for the latest revision only

    def of(self, topics: Sequence[Topic], said: Sequence[Query]) -> Knowledge:
        """The facts of these topics, with two values for each variable whose values are not listed."""
        key = self._key(topics, said)
        if key in self._entries:
            return self._keep(key, self._entries.pop(key)[0])
        model = self._instance().with_events(key.events) if key.events else self._instance()
        return self._keep(key, Knowledge(model, facts_of(topics)))

    def put(self, topics: Sequence[Topic], said: Sequence[Query], knowledge: Knowledge) -> Knowledge:
        return self._keep(self._key(topics, said), knowledge)

    def _keep(self, key: _Key, knowledge: Knowledge) -> Knowledge:
        self._entries[key] = knowledge, self._model.journal.mark()
        if len(self._entries) > _MOST_KEPT:
            del self._entries[next(iter(self._entries))]
        return knowledge

    def forget_since(self, mark: int) -> None:
        self._entries = {key: entry for key, entry in self._entries.items() if entry[1] <= mark}
        self._instances.clear()
        for knowledge, _ in self._entries.values():
            knowledge.model.forget_gates()  # entries share an instance, so one that has gone may have added some

    def _key(self, topics: Sequence[Topic], said: Sequence[Query]) -> _Key:
        events = as_good_as_events(self._model, topics, said)
        return _Key(frozenset(topic.latest for topic in topics), len(self._model.revised), events)

    def _instance(self) -> Stated:
        if (revision := len(self._model.revised)) not in self._instances:
            self._instances = {revision: self._model.sized(2)}
        return self._instances[revision]
