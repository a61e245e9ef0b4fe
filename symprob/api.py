"""The Python interface."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any

from symprob import posteriors
from symprob.errors import NotationError
from symprob.limits import Limits, applied
from symprob.maths.numbers import Exact
from symprob.model.terms import Value
from symprob.model.variables import MESSAGE_MARK
from symprob.results import Answer, Result
from symprob.runner import Runner
from symprob.source import Source
from symprob.workspace import Workspace

if TYPE_CHECKING:
    import networkx


class Model:
    """The facts stated so far. A statement that fails leaves them as they were, and threads take turns."""

    def __init__(
        self,
        text: str = "",
        *,
        limits: Limits | None = None,
        tables: Mapping[str, object] | None = None,
        student: str = "",
        hints: bool = False,
    ) -> None:
        """`tables` are pandas or Polars frames, by the names that stand for them where a data file's name would.

        `student` is the id from which `vary` picks its numbers. With `hints`, a `check` points at a wrong step and
        names the mistake, but gives no value, counterexample or worked solution.
        """
        self._runner = Runner(limits or Limits(), student, hints)
        self._lock = RLock()  # a question changes the model for as long as it runs
        self._runner.frames = dict(tables or {})
        if text:
            self.run(text)

    @classmethod
    def with_runner(cls, runner: Runner) -> "Model":
        """A model on a runner that is set up already, as the page's is. It is no part of the stable interface."""
        model = cls()
        model._runner = runner
        return model

    def run(self, text: str) -> list[Answer]:
        """Run the statements, and return an answer for each question. The first error is raised."""
        with self._lock:
            return self._runner.run(Source(text))

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        with self._lock:
            before = self._runner.checkpoint()
            try:
                yield
            finally:
                self._runner.roll_back(before)

    def ask(self, question: str) -> Any:
        """The answer to one question. Nothing in the text changes the model."""
        with self._unchanged():
            waiting = list(self._runner.notes)
            try:
                answers = self.run(question)
            finally:
                self._runner.notes = [note for note in waiting if note in self._runner.notes]
        if len(answers) != 1:
            hint = "end a claim with `?`" if not answers else "`run` takes several"
            raise NotationError(f"`ask` takes one question, and this text has {len(answers)}", hint=hint)
        return answers[0]

    def posterior(self, target: str, evidence: Mapping[str, object] | None = None) -> dict[Value, Exact]:
        """The probability of each of the target's values, given a value for some other variables.

        `model.posterior("Rain", {"Grass": "wet"})` is `P(Rain | Grass = wet)` with no text to parse. It raises
        `ModelError` if the evidence is impossible, or if the facts do not give every probability as a fraction.
        Where a variable with infinitely many values makes one irrational, it is a SymPy expression.
        """
        with self._unchanged():
            return posteriors.posterior(self._runner.workspace, self._runner.limits, target, evidence or {})

    def marginals(self, given: str = "") -> dict[str, Any]:
        """The answer to `P(X | given)` for every variable, by name. They share their work and one clock.

        Each is a table; but a mass function, a density or a CDF for a variable with infinitely many values.
        """
        with self._unchanged(), applied(self._runner.limits):
            return posteriors.marginals(self._runner.workspace, given)

    def stream(self, source: Source, is_whole: bool = True) -> Iterator[Result]:
        """Results as they come, with a sheet's headings and `Failure`s among them. Nothing follows a fatal one.

        Unless the source `is_whole`, it may end in a part whose question is still to come.
        """
        return self._runner.stream(source, is_whole)

    def stream_file(self, path: Path) -> Iterator[Result]:
        """As `stream`, for a `.prob` file or a network file."""
        return self._runner.stream_file(path)

    def take_notes(self) -> tuple[str, ...]:
        """Notes on the facts that no answer has carried yet."""
        notes, self._runner.notes = self._runner.notes, []
        return tuple(dict.fromkeys(notes))

    @property
    def workspace(self) -> Workspace:
        """For our own pictures and prompt. It is no part of the stable interface."""
        return self._runner.workspace

    @property
    def runner(self) -> Runner:
        """For our own prompt, which takes entries back. It is no part of the stable interface."""
        return self._runner

    @property
    def limits(self) -> Limits:
        return self._runner.limits

    @property
    def graph(self) -> "networkx.DiGraph":
        """The dependency graph as it is now, read-only."""
        import networkx

        from symprob.maths.separation import dependency_graph

        with self._lock:
            parents = self._runner.workspace.model.parents
            shown = {node: list(its) for node, its in parents.items() if MESSAGE_MARK not in node}
        return networkx.freeze(dependency_graph(shown))


def load(path: str | PathLike[str], *, limits: Limits | None = None, hints: bool = False) -> Model:
    """The model in a `.prob` file or a network file. The file's questions are not asked."""
    runner = Runner(limits or Limits(), hints=hints)
    runner.load(Path(path))
    return Model.with_runner(runner)
