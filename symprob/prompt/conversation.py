"""A model that is told one entry at a time. An entry is kept whole or not at all, and can be taken back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from symprob import limits
from symprob.api import Model
from symprob.errors import InconsistentError
from symprob.results import Failure, Result
from symprob.source import Source, Span
from symprob.syntax import tree
from symprob.syntax.parser import parse


@dataclass(frozen=True)
class Exchange:
    """`text` lacks the questions that failed, and `facts` lacks all of them, except those inside a loop."""

    text: str
    facts: str
    mark: int  # the journal's, before it


@dataclass(frozen=True)
class Outcome:
    is_kept: bool
    took_back: bool  # it failed, and the statements before the error went with it
    notes: tuple[str, ...] = ()
    conflicts: bool = False  # with an earlier entry


class Conversation:
    def __init__(self, bounds: limits.Limits | None = None) -> None:
        self.model = Model(limits=bounds)
        self.entries: list[Exchange] = []

    def enter(self, source: Source, show: Callable[[Result], object]) -> Outcome:
        """`show` gets each result while the model is still as its question saw it."""
        count, mark = len(self.entries), self._mark()
        try:
            failures = self._run(source, show)
            if failures and failures[-1].fatal:
                return Outcome(False, self._mark() > mark, conflicts=count > 0 and _conflicts(failures[-1], source))
            self._record(source, [failure.error.span for failure in failures if failure.error.span], mark)
            return Outcome(True, False, self.model.take_notes())
        finally:
            if len(self.entries) == count:
                self.roll_back(mark)

    def _run(self, source: Source, show: Callable[[Result], object]) -> list[Failure]:
        failures = []
        for result in self.model.stream(source):
            show(result)
            if isinstance(result, Failure):
                failures.append(result)
        return failures

    def _record(self, source: Source, faults: Collection[Span], mark: int) -> None:
        with limits.applied(self.model.limits):
            questions = [each.span for each in parse(source) if isinstance(each, tree.Question | tree.Check)]
        failed = [span for span in questions if any(_holds(span, fault) for fault in faults)]
        if text := _without(source, failed):
            self.entries.append(Exchange(text, _without(source, questions) if self._mark() > mark else "", mark))

    def undo(self) -> Exchange | None:
        """Take back the last entry that stated something, with the questions since, whose answers rested on it."""
        last = max((at for at, entry in enumerate(self.entries) if entry.facts), default=None)
        if last is None:
            return None
        entry = self.entries[last]
        self.keep(last)
        return entry

    def keep(self, count: int) -> None:
        """Take back all but the first entries."""
        if count < len(self.entries):
            self.roll_back(self.entries[count].mark)
            del self.entries[count:]

    def _mark(self) -> int:
        return self.model.workspace.model.journal.mark()

    def roll_back(self, mark: int) -> None:
        self.model.workspace.roll_back(mark)
        self.model.take_notes()


def _conflicts(failure: Failure, source: Source) -> bool:
    return isinstance(failure.error, InconsistentError) and any(f.source is not source for f in failure.error.facts)


def _holds(span: Span, fault: Span) -> bool:
    return fault.source is span.source and span.start <= fault.start <= span.end


def _without(source: Source, spans: Collection[Span]) -> str:
    kept, start = [], 0
    for span in spans:
        kept.append(source.text[start : span.start])
        start = span.end
    return "".join([*kept, source.text[start:]]).strip("; \t\n")
