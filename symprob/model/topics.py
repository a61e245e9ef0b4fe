"""The facts, filed by the names that tie them together. A question needs only the topics that it names."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from symprob.model.claims import Fact
from symprob.model.journal import Journal


@dataclass(eq=False)
class Component:
    names: list[str] = field(default_factory=list)
    facts: list[tuple[int, Fact]] = field(default_factory=list)  # each with its place among all the facts

    @property
    def latest(self) -> Fact:
        """No other state of any topic has the same one."""
        return self.facts[-1][1]


class Components:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._by_name: dict[str, Component] = {}
        self.of_fact: dict[Fact, str] = {}  # one name in each fact's topic

    def about(self, names: Iterable[str]) -> list[Component]:
        return list(dict.fromkeys(filter(None, map(self._by_name.get, names))))

    def file(self, place: int, fact: Fact, names: list[str]) -> None:
        journal, names = self._journal, names or [""]  # a fact with no names, such as 1 = 2, has to stand somewhere
        *smaller, topic = sorted(self.about(names), key=lambda each: len(each.names) + len(each.facts)) or [Component()]
        for name in [*(name for other in smaller for name in other.names), *names]:
            if self._by_name.get(name) is not topic:
                journal.put(self._by_name, name, topic)
                journal.append(topic.names, name)
        for entry in [*(entry for other in smaller for entry in other.facts), (place, fact)]:
            journal.append(topic.facts, entry)
        journal.put(self.of_fact, fact, names[0])


def facts_of(topics: Iterable[Component]) -> list[Fact]:
    return [
        fact for _, fact in sorted((entry for topic in topics for entry in topic.facts), key=lambda entry: entry[0])
    ]
