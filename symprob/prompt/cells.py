"""The cells of a notebook as one model. A cell that is run again replaces what it stated before."""

from collections.abc import Callable

from symprob.api import Model
from symprob.errors import ModelError
from symprob.prompt.conversation import Conversation
from symprob.results import Result
from symprob.source import Source

_LONGEST_QUOTE = 60


class NotebookCells:
    """`_facts` is the truth. The model is brought into line with it before each use, so an interrupt loses nothing."""

    def __init__(self) -> None:
        self._conversation = Conversation()
        self._facts: dict[str, str] = {}  # of the cells that state something, in the order that they first ran

    @property
    def model(self) -> Model:
        return self._conversation.model

    def run(self, key: str, text: str, show: Callable[[Result], object]) -> list[str]:
        """Returns notes. A cell keeps its place, because the cells after it may need its names."""
        keys = list(self._facts)
        place = keys.index(key) if key in keys else len(keys)
        notes = self._restate(keys[:place])
        count = len(self._conversation.entries)
        outcome = self._conversation.enter(Source(text, "cell"), show)
        if not outcome.is_kept:
            kept = "the model still holds this cell as it last ran" if key in keys else "nothing in this cell was kept"
            return notes + [kept] * (key in keys or outcome.took_back)
        entry = next(iter(self._conversation.entries[count:]), None)
        if entry and entry.facts:
            self._facts[key] = entry.facts
        else:
            self._facts.pop(key, None)
        if entry and entry.text != entry.facts and keys[place + 1 :]:
            notes.append("these answers do not use the cells that first ran after this one; ask in a cell of its own")
        return [*notes, *outcome.notes, *self._restate(list(self._facts))]

    def copy(self) -> Model:
        """What Python does to it cannot change the cells."""
        other = NotebookCells()
        other._facts = dict(self._facts)
        if failures := other._restate(list(self._facts)):
            raise ModelError(failures[0])
        return other.model

    def _restate(self, keys: list[str]) -> list[str]:
        """Make the model hold just these cells. Returns a note for each that no longer runs, which is dropped."""
        held = [(at, entry.facts) for at, entry in enumerate(self._conversation.entries) if entry.facts]
        same = 0
        while same < min(len(held), len(keys)) and held[same][1] == self._facts[keys[same]]:
            same += 1
        self._conversation.keep(held[same - 1][0] + 1 if same else 0)
        notes = []
        for key in keys[same:]:
            if not self._conversation.enter(Source(self._facts[key], "cell"), lambda _: None).is_kept:
                start = self._facts.pop(key).partition("\n")[0][:_LONGEST_QUOTE]
                notes.append(f"the cell that states `{start}` no longer runs, and is left out; run it again to see why")
        return notes
