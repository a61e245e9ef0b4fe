"""Runs statements in order. A failed question is reported and the run goes on; any other error stops it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from symprob import limits, sheets
from symprob.errors import FileError, InconsistentError, ModelError, NamingError, NotationError, SymprobError
from symprob.io.files import is_network, read_source
from symprob.limits import Limits
from symprob.model.claims import Fact
from symprob.model.unparse import text_of
from symprob.questions import answer_to
from symprob.resolve import declarations
from symprob.resolve.index_ranges import bindings
from symprob.resolve.loops import loop_turns, only_asks, require_only_questions
from symprob.resolve.new_names import is_on_a_suspect
from symprob.resolve.parameter_indices import parameters_set
from symprob.resolve.shorthand import as_definition, in_full
from symprob.resolve.statements import turns_of
from symprob.results import Answer, Failure, Result, SheetHeading
from symprob.sheets import Outline, Picked, SheetPlace
from symprob.source import Source, Span
from symprob.syntax import ast
from symprob.syntax.habits import reword
from symprob.syntax.parser import parse
from symprob.workspace import Bound, Workspace

_READ_AHEAD = 2000  # characters


class Checkpoint(NamedTuple):
    """A moment of a run, to go back to."""

    workspace: Workspace
    mark: int  # its journal's
    outline: Outline
    consulted: frozenset[Fact]


class Runner:
    """Runs statements in a workspace of its own, and each problem of a sheet in a new one.

    `student` is the id from which `vary` picks, and with `hints` a `check` gives no answer away. A subclass may
    override `execute`, `ask` and `locate`.
    """

    def __init__(self, its_limits: Limits, student: str = "", hints: bool = False) -> None:
        self.workspace = Workspace()
        self.student = student
        self.hints = hints
        self._outline = Outline()
        self.limits = its_limits
        self.notes: list[str] = []  # on facts, for the next answer to carry
        self.frames: Mapping[str, object] = {}  # tables in memory, by the names that stand for files
        self.parts_need_questions = True
        self._turns = 0  # taken by the innermost of the loops now running
        self._loading: list[Path] = []
        self._table: Span | None = None  # the latest that listed a variable's values, which rest on all its rows

    @property
    def place(self) -> SheetPlace:
        return self._outline.place

    @property
    def varied(self) -> tuple[Picked, ...]:
        """What each `vary` so far has picked. Students with equal picks have the same sheet."""
        return self._outline.varied

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.workspace, self.workspace.model.journal.mark(), self._outline, self.workspace.consulted)

    def roll_back(self, checkpoint: Checkpoint) -> None:
        """Take back all that has run since, also across problems."""
        self.workspace, mark, self._outline, consulted = checkpoint
        self.workspace.consulted = consulted
        self.workspace.roll_back(mark)

    def stream(self, source: Source, is_whole: bool = True) -> Iterator[Result]:
        """Errors come as results. Nothing follows a fatal one.

        Unless the source `is_whole`, it may end in a part whose question is still to come.
        """
        try:
            yield from self._results(source, goes_on=True, is_whole=is_whole)
        except SymprobError as error:
            yield Failure(error=error, fatal=True)

    def run(self, source: Source) -> list[Answer]:
        """The answers. The first error is raised, once its statement has been taken back."""
        return [result for result in self._results(source, goes_on=False) if isinstance(result, Answer)]

    def _results(self, source: Source, goes_on: bool, is_whole: bool = True) -> Iterator[Result]:
        """`goes_on` says whether a failed question is a result, or raises as any other failure does."""
        self._table = None
        for statement in self._read_ahead(self._parsed(source)):
            statement = self._reading(statement, {})
            with self._all_or_nothing(with_the_last=self._is_in_a_table(statement.span)):
                for result in self.execute(statement, {}, asks=True):
                    if isinstance(result, Failure) and not goes_on:
                        raise result.error
                    yield result
            if self._outline.unasked and (_has_a_question(statement) or not self.parts_need_questions):
                self._outline = replace(self._outline, unasked=None)
        self._check_facts(Span(source, len(source.text.rstrip()), len(source.text.rstrip())))
        if is_whole and self._outline.unasked:
            outline, self._outline = self._outline, replace(self._outline, unasked=None)
            outline.require_a_question()

    def _reading(self, statement: ast.Statement, bound: Bound) -> ast.Statement:
        """What the model makes of it: an equation may be a definition, and outside a sheet `part a` a product."""
        if statement.definitions:
            with self._work(statement.span):
                return as_definition(self.workspace.scope(bound, may_create=False), statement) or statement
        if not isinstance(statement, ast.SheetLine) or statement.otherwise is None or self._outline.latest:
            return statement
        keyword = next(node for node in ast.walk(statement.otherwise) if isinstance(node, ast.Name))
        is_a_number = keyword.text in bound or keyword.text in self.workspace.model.names.quantities
        return statement.otherwise if is_a_number else statement

    @contextmanager
    def _all_or_nothing(self, with_the_last: bool = False) -> Iterator[None]:
        """The notes on a statement that fails go with it."""
        waiting, count = self.notes, len(self.notes)
        try:
            with self.workspace.all_or_nothing(with_the_last):
                yield
        except SymprobError:
            self.notes = waiting[:count] if self.notes is waiting else []
            raise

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
        with self._all_or_nothing():
            self._load(path, Span(Source(str(path), str(path)), 0, len(str(path))))
            self._check_facts(None)

    def _check_facts(self, span: Span | None) -> None:
        if self.workspace.is_checked:
            return
        try:
            with self._work(span):
                self.notes += self.workspace.check_facts()
        except (InconsistentError, ModelError) as fault:
            self.workspace.take_back(fault)
            raise

    @contextmanager
    def _work(self, span: Span | None) -> Iterator[None]:
        """One piece of work under the limits. An error with no place of its own gets `span`."""
        try:
            with limits.applied(self.limits):
                yield
        except SymprobError as error:
            error.span = error.span or span
            if isinstance(error, NotationError | NamingError | ModelError):
                reword(error, span)
            raise

    def _parsed(self, source: Source) -> Iterator[ast.Statement]:
        limits.require("max_file_bytes", len(source.text), "this text")
        yield from parse(source)

    def _read_ahead(self, statements: Iterator[ast.Statement]) -> Iterator[ast.Statement]:
        """Parses a few at a time, so that they share the cost of setting the limits. An error waits for its turn."""
        while True:
            batch: list[ast.Statement] = []
            try:
                with self._work(None):
                    for statement in statements:
                        batch.append(statement)
                        if statement.span.end - batch[0].span.start > _READ_AHEAD:
                            break
                    else:
                        break
            except SymprobError:
                yield from batch
                raise
            yield from batch
        yield from batch

    def execute(self, statement: ast.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        """Runs one statement. Unless it `asks`, as in a loaded file, a question is passed over."""
        match statement:
            case ast.Question() | ast.Check() | ast.ForAll(claim=ast.Check()) if not asks:
                self.notes.append("the questions in a loaded file are not asked")
            case ast.Question() | ast.Check():
                yield self.ask(statement, bound)
            case ast.ForAll(claim=ast.Check()) if parts := self._over_an_open_range(statement, bound):
                yield from (result for part in parts for result in self.execute(part, bound, asks))
            case ast.ForAll(claim=ast.Check() as check):
                yield from self._check_for_all(statement, check, bound)
            case ast.Data():
                self._read_data(statement, bound)
            case ast.Loop() if (parts := self._over_an_open_range(statement, bound)) is not None:
                for part in parts:
                    if isinstance(part, ast.Loop):
                        with self._work(statement.span):
                            self.notes += self.workspace.state(part, bound)
                    else:
                        yield from self.execute(part, bound, asks)
            case ast.Loop():
                with self._work(statement.span):
                    scope = self.workspace.scope(bound, may_create=False)
                    written, statement = statement.values, replace(statement, values=in_full(scope, statement.values))
                    with self.workspace.stating(None if only_asks(statement) else statement.span):
                        if statement.lists_values and not only_asks(statement):
                            statement = declarations.with_mass_functions(scope, statement)
                            self.notes += declarations.declare_by_range(scope, statement, written)
                        index, turns = loop_turns(scope, statement)
                    require_only_questions(self.workspace.model, statement)
                    self._count_turns(len(turns), body := statement.body, bound)
                    innermost = 0 if isinstance(body[-1], ast.Loop) else len(turns)
                    self._turns = (self._turns if bound else 0) + innermost
                    limits.require("max_values", self._turns, "this loop")
                for turn in turns:
                    for inner in body:
                        yield from self.execute(self._reading(inner, inside := {**bound, index: turn}), inside, asks)
            case ast.SheetLine() if bound:
                raise NotationError("a loop cannot repeat this", statement.span, "put it on a line of its own")
            case ast.SheetLine():
                yield from self._lay_out(statement, asks)
            case ast.Convention() if not self.place.problem:
                with self._work(statement.span):
                    self.workspace.state(statement, bound)
                self._outline = self._outline.after_convention(statement)
            case ast.Load(path):
                self._load(self.locate(path, statement.span), statement.span)
            case _:
                with self._work(statement.span):
                    self.notes += self._state(statement, bound)

    def _state(self, statement: ast.Statement, bound: Bound) -> list[str]:
        """A fact that is refused for a name may start a table, which lists the values that the name lacks."""
        mark = self.workspace.model.journal.mark()
        try:
            return self.workspace.state(statement, bound)
        except NamingError:
            from symprob.mass_tables import declare_by_table

            self.workspace.roll_back(mark)
            if bound or not isinstance(statement, ast.Relation):
                raise
            if not (table := declare_by_table(self.workspace, statement)):
                raise
            self._table = self._table if self._is_in_a_table(table) else table
        return self.workspace.state(statement, bound)

    def _is_in_a_table(self, span: Span) -> bool:
        return self._table is not None and self._table.holds(span)

    def _over_an_open_range(self, loop: ast.Statement, bound: Bound) -> list[ast.Statement] | None:
        """A loop of unknown length as one statement, or as its `check`s, each with the range. None for any other."""
        if not self.workspace.may_be_generic(loop, bound):
            return None
        from symprob.resolve.generic_members import parts_of_open_loop

        with self._work(loop.span):
            return parts_of_open_loop(self.workspace.scope(bound, may_create=True), loop)

    def _check_for_all(self, head: ast.ForAll, check: ast.Check, bound: Bound) -> list[Result]:
        """A verdict for each turn. The variables that the indices bring in last only as long."""
        self._check_facts(check.span)
        with self.workspace.for_now():
            try:
                with self._work(check.span):
                    scope = self.workspace.scope(bound, may_create=True)
                    body = in_full(scope, replace(head, claim=ast.Relation(check.chain, span=check.span))).claim
                    assert isinstance(body, ast.Relation)
                    turns = list(turns_of(scope, head.ranges, body))
            except NotationError:
                raise
            except SymprobError as error:
                return [Failure(error=error, fatal=False)]
            return [self.ask(check, {**bound, **turn}) for turn in turns]

    def _lay_out(self, line: ast.SheetLine, asks: bool) -> Iterator[SheetHeading]:
        """Runs a `sheet`, `problem`, `part` or `vary` line. Of a loaded file, only the numbers count."""
        if not asks and isinstance(line, ast.ProblemLine):
            message = "a file with `problem` lines holds several models, so it cannot be loaded as one"
            raise FileError(message, line.span, "run it, or put the facts that you need in a file of their own")
        if not asks and not isinstance(line, ast.Vary):
            return
        if isinstance(line, ast.ProblemLine | ast.TitleLine):
            self._check_facts(line.span)
        level: Literal["sheet", "problem", "part"]
        with self._work(line.span):
            match line:
                case ast.Vary():
                    definition = self._pick(line, self.place)
                    self.notes += self.workspace.state(definition, {})
                    self._outline = self._outline.after_vary(line, definition)
                    return
                case ast.TitleLine():
                    level, outline = "sheet", self._outline.after_sheet(line)
                    self.workspace = Workspace() if self.place.problem else self.workspace
                case ast.ProblemLine():
                    level, outline = "problem", self._start_problem(line)
                case ast.PartLine():
                    unknown = (each for each in line.varies if not self._outline.shows(each))
                    picks = [self._pick(each, self.place) for each in unknown]
                    level, outline = "part", self._outline.after_part(line, picks)
        self._outline = outline
        yield SheetHeading(level=level, span=line.span, place=outline.place)

    def _start_problem(self, line: ast.ProblemLine) -> Outline:
        """A fresh model, with only what the outline carries over."""
        picks = [self._pick(each, replace(self.place, problem=line.label)) for each in line.varies]
        outline, workspace = self._outline.after_problem(line, picks), Workspace()
        for statement in outline.carried:
            workspace.state(statement, {})
        if self.place.problem:
            self.notes = [f"in problem {self.place.problem}: {note}" for note in self.notes]
        elif self.workspace.model.facts:
            self.notes = [*self.notes, "each `problem` starts afresh, without the facts above the first one"]
        self.workspace = workspace
        return outline

    def _pick(self, line: ast.Vary, place: SheetPlace) -> ast.Let:
        """No fact bears on a pick, so a statement above the line can show it."""
        return sheets.varied_definition(Workspace().scope({}, may_create=False), line, self.student, place)

    def _count_turns(self, turns: int, body: tuple[ast.Statement, ...], bound: Bound) -> None:
        """Loops inside loops count together, as far as their ranges are known beforehand."""
        limits.require("max_values", turns, "this loop")
        if isinstance(inner := body[-1], ast.Loop):
            with suppress(ModelError, NamingError, NotationError):
                scope = self.workspace.scope(bound, may_create=False)
                inner_turns = len(bindings(scope, in_full(scope, inner.values)))
                self._count_turns(turns * inner_turns, inner.body, bound)

    def ask(self, question: ast.Question | ast.Check, bound: Bound) -> Result:
        """The answer, or a `Failure` if the run can go on without it."""
        self._check_facts(question.span)
        settings = parameters_set(self.workspace.model, bound) if bound else {}
        try:
            with self.workspace.for_now(), self._work(question.span):
                supposed = self.workspace.set_parameters(settings, question.span)
                if isinstance(question, ast.Question):
                    return self._with_notes(answer_to(self.workspace, question, bound, supposed))
                from symprob.derivations import verdict_on

                verdict, accepted = verdict_on(self.workspace, question, bound, self.hints)
        except NotationError:
            raise
        except SymprobError as error:
            return Failure(error=error, fatal=False)
        for result in () if settings else accepted:
            self.workspace.model.journal.append(self.workspace.model.rounded_results, result)
        return self._with_notes(verdict, [f"the loop supposes {text_of(claim)}" for claim in supposed])

    def _with_notes(self, found: Answer, more: Sequence[str] = ()) -> Answer:
        """Those that were waiting come first, after any on a misspelt name, and none is said twice."""
        misspelt = filter(is_on_a_suspect, found.notes)
        notes, self.notes = tuple(dict.fromkeys([*misspelt, *self.notes, *more, *found.notes])), []
        place = self.place if self.place.problem or self.place.part else None
        return replace(found, notes=notes, place=place) if place or notes != found.notes else found

    def _read_data(self, statement: ast.Data, bound: Bound) -> None:
        from symprob.resolve.data_statements import read_data

        with self._work(statement.span), self.workspace.rewiring(statement.span):
            read_data(scope := self.workspace.scope(bound, may_create=True), statement, self.frames, self.locate)
        self.notes += scope.notes

    def locate(self, name: str, span: Span) -> Path:
        """Every file that a statement names is found here, so that the web page can confine them."""
        return (span.source.folder or Path()) / name

    def _load(self, path: Path, span: Span) -> None:
        with self._work(span):
            if is_network(path):
                from symprob.io.networks.formats import read_network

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
            for statement in self._read_ahead(statements):
                list(self.execute(self._reading(statement, {}), {}, asks=False))
        finally:
            self._loading.pop()


def _has_a_question(statement: ast.Statement) -> bool:
    return any(isinstance(each, ast.Question | ast.Check) for each in ast.innermost(statement))
