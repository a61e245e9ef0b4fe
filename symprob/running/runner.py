"""Runs statements in order. A failed question is reported and the run goes on; any other error stops it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from symprob import limits
from symprob.answering.counted import smoothing_used, zero_counts
from symprob.answering.posterior import posterior
from symprob.answering.questions import answer
from symprob.errors import FileError, InconsistentError, ModelError, NamingError, NotationError, SymprobError
from symprob.formats.files import is_network, read_network, read_source
from symprob.limits import Limits
from symprob.model.claims import Claim
from symprob.model.wording import Wording
from symprob.resolving import claims, declarations
from symprob.resolving.derivations import chain
from symprob.resolving.plain import plain_posterior
from symprob.resolving.series import bindings
from symprob.results import Answer, Derivation, Failure, Result, Undefined, Value
from symprob.running.proofs import proves
from symprob.running.workspace import Bound, Workspace
from symprob.source import Source, Span
from symprob.syntax import tree
from symprob.syntax.parser import parse


class Runner:
    def __init__(self, its_limits: Limits) -> None:
        self.workspace = Workspace()
        self.limits = its_limits
        self.notes: list[str] = []  # on facts, for the next answer to carry
        self.frames: Mapping[str, object] = {}  # tables in memory, by the names that stand for files
        self._turns = 0  # taken by the innermost of the loops now running
        self._loading: list[Path] = []

    def stream(self, source: Source) -> Iterator[Result]:
        """Errors come as results. Nothing follows a fatal one."""
        if plain := self._plain(source):
            yield plain
            return
        try:
            for statement in iter(partial(self._next, self._parsed(source)), None):
                with self.workspace.all_or_nothing():
                    yield from self._run(statement, {}, asks=True)
            self._check_facts(Span(source, len(source.text.rstrip()), len(source.text.rstrip())))
        except SymprobError as error:
            if isinstance(error, InconsistentError):
                self.workspace.take_back(error)
            yield Failure(error=error, fatal=True)

    def stream_file(self, path: Path) -> Iterator[Result]:
        try:
            if is_network(path):
                self.load(path)
                return
            with self._work(None):
                source = read_source(path)
        except SymprobError as error:
            yield Failure(error=error, fatal=True)
            return
        yield from self.stream(source)

    def load(self, path: Path) -> None:
        with self.workspace.all_or_nothing():
            self._load(path, Span(Source(str(path), str(path)), 0, len(str(path))))
            self._check_facts(None)

    def _check_facts(self, span: Span | None) -> None:
        if not self.workspace.is_checked:
            with self._work(span):
                self.notes += self.workspace.check_facts()

    @contextmanager
    def _work(self, span: Span | None) -> Iterator[None]:
        """One piece of work under the limits. An error with no place of its own gets `span`."""
        try:
            with limits.applied(self.limits):
                yield
        except SymprobError as error:
            error.span = error.span or span
            raise

    def _plain(self, source: Source) -> Result | None:
        """The answer that the general way gives, several times sooner, where the text is one plain question."""
        workspace = self.workspace
        if len(source.text) > self.limits.max_file_bytes or not workspace.is_checked:
            return None
        if not (asked := plain_posterior(workspace.model, source.text)):
            return None
        span = Span(source, 0, len(source.text.rstrip()))
        try:
            with self._work(span):
                knowledge = workspace.about_names(asked.positions)
                found = posterior(knowledge, asked.positions)
        except SymprobError as error:
            return Failure(error=error, fatal=False)
        if found is None:
            return None
        notes = self._carrying(found[1] + smoothing_used(knowledge.facts))
        return Value(span=span, reading=Wording(asked.term), notes=notes, exact=found[0])

    def _parsed(self, source: Source) -> Iterator[tree.Statement]:
        limits.require("max_file_bytes", len(source.text), "this text")
        yield from parse(source)

    def _next(self, statements: Iterator[tree.Statement]) -> tree.Statement | None:
        with self._work(None):
            return next(statements, None)

    def _run(self, statement: tree.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        match statement:
            case tree.Question() | tree.Check() if not asks:
                self.notes.append("the questions in a loaded file are not asked")
            case tree.Question() | tree.Check():
                yield self._ask(statement, bound)
            case tree.Data():
                self._read_data(statement, bound)
            case tree.Loop(index, values, body):
                with self._work(statement.span):
                    turns = bindings(self.workspace.scope(bound, may_create=False), values)
                    self._count_turns(len(turns), body, bound)
                    is_innermost = not isinstance(body[-1], tree.Loop)
                    self._turns = (self._turns if bound else 0) + len(turns) * is_innermost
                    limits.require("max_values", self._turns, "this loop")
                for turn in turns:
                    for inner in body:
                        yield from self._run(inner, {**bound, index.text: turn}, asks)
            case tree.Load(path):
                self._load(self._locate(path, statement.span), statement.span)
            case _:
                with self._work(statement.span):
                    self.notes += self.workspace.state(statement, bound)

    def _count_turns(self, turns: int, body: tuple[tree.Statement, ...], bound: Bound) -> None:
        """Loops inside loops count together, as far as their ranges are known beforehand."""
        limits.require("max_values", turns, "this loop")
        if isinstance(inner := body[-1], tree.Loop):
            with suppress(ModelError, NamingError):
                inner_turns = len(bindings(self.workspace.scope(bound, may_create=False), inner.values))
                self._count_turns(turns * inner_turns, inner.body, bound)

    def _ask(self, question: tree.Question | tree.Check, bound: Bound) -> Result:
        self._check_facts(question.span)
        try:
            with self.workspace.for_now(), self._work(question.span):
                return (
                    self._check(question, bound) if isinstance(question, tree.Check) else self._answer(question, bound)
                )
        except NotationError:
            raise
        except SymprobError as error:
            return Failure(error=error, fatal=False)

    def _answer(self, question: tree.Question, bound: Bound) -> Answer:
        notes: list[str] = []
        supposed: list[tree.Statement | Claim] = []
        for fact in question.suppositions:
            notes += self.workspace.state(fact, bound)
            stated = self.workspace.model.facts[-1].content
            supposed.append(stated if isinstance(stated, Claim) else fact)
        scope = self.workspace.scope(bound, may_create=False)
        query = claims.query(scope, question.claim)
        notes += scope.notes
        notes += self.workspace.check_facts()
        knowledge = self.workspace.about(query)
        draft = answer(knowledge, query, notes, proves)
        notes += smoothing_used(knowledge.facts)
        found = draft(span=question.span, reading=Wording(query, tuple(supposed)), notes=self._carrying(notes))
        if isinstance(found, Undefined):
            found = replace(found, reason=found.reason + zero_counts(knowledge.model, query))
        if question.explain:
            from symprob.explaining.solutions import work_for

            return replace(found, work=work_for(knowledge, query, found))
        return found

    def _check(self, statement: tree.Check, bound: Bound) -> Answer:
        from symprob.checking.reporting import check

        scope, written = self.workspace.scope(bound, may_create=True), statement.chain
        lines = chain(scope, statement)
        knowledge = self.workspace.about(*lines)
        steps = tuple(check(knowledge, lines, written.operators, [line.span for line in written.operands]))
        notes = self._carrying(scope.notes + smoothing_used(knowledge.facts))
        found = Derivation(span=statement.span, reading=Wording(lines[0]), notes=notes, steps=steps)
        if found.first_wrong is None or written.operators[found.first_wrong - 1] not in ("=", "≈"):
            return found
        from symprob.explaining.solutions import continuation

        return replace(found, work=continuation(knowledge, lines[found.first_wrong - 1]))

    def _carrying(self, notes: list[str]) -> tuple[str, ...]:
        carried, self.notes = tuple(dict.fromkeys(self.notes + notes)), []
        return carried

    def _read_data(self, statement: tree.Data, bound: Bound) -> None:
        from symprob.resolving.data import read_data

        with self._work(statement.span):
            read_data(scope := self.workspace.scope(bound, may_create=True), statement, self.frames, self._locate)
        self.notes += scope.notes

    def _locate(self, name: str, span: Span) -> Path:
        """Every file that a statement names is found here, so that the web page can confine them."""
        return (span.source.folder or Path()) / name

    def _load(self, path: Path, span: Span) -> None:
        with self._work(span):
            if is_network(path):
                network = read_network(path)
                declarations.load_network(self.workspace.model, network, span)
                self.notes += [f"{path.name}: {note}" for note in network.notes]
                return
            statements = parse(read_source(path))
            if path.resolve() in self._loading:
                raise FileError(f"`{path.name}` loads itself", span, "remove this `load`")
            limits.require("max_nesting", len(self._loading), "this chain of loaded files")
        self._loading.append(path.resolve())
        try:
            while statement := self._next(statements):
                list(self._run(statement, {}, asks=False))
        finally:
            self._loading.pop()
