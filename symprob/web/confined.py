"""A model for the page: it reads only dropped files, and works out the answers that are open."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from symprob.api import Model
from symprob.errors import FileError, closest
from symprob.limits import Limits
from symprob.results import Result
from symprob.running.runner import Runner
from symprob.running.workspace import Bound
from symprob.source import Span
from symprob.syntax import tree
from symprob.web.asking import Job


class PageModel(Model):
    """The dropped files must be in the current folder, so that messages name them as the user does."""

    def __init__(self, job: Job, limits: Limits) -> None:
        super().__init__(limits=limits)
        self._runner = _PageRunner(job, limits)


class Skipped(Result):
    """Stands for a question that nobody is waiting for."""


class _PageRunner(Runner):
    def __init__(self, job: Job, limits: Limits) -> None:
        super().__init__(limits)
        self._job = job
        self._numbers: Iterator[int] = count()

    def _locate(self, name: str, span: Span) -> Path:
        """A name is looked up, never followed as a path."""
        if name in self._job.files:
            return Path(name)
        near = closest(name, self._job.files)
        hint = f"did you mean `{near[0]}`?" if near else "drop the file into the page, and name it without a folder"
        raise FileError(f"`{name}` is not among the dropped files, and the page reads no others", span, hint)

    def _ask(self, question: tree.Question | tree.Check, bound: Bound) -> Result:
        if next(self._numbers) in self._job.opened:
            question = replace(question, explain=True) if isinstance(question, tree.Question) else question
        elif self._job.kind == "solution":
            return Skipped()
        return super()._ask(question, bound)
