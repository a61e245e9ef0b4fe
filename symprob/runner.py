"""Runs statements in order. A failed question is reported and the run goes on; any other error stops it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from symprob import budget, limits, results
from symprob.errors import FileError, InconsistentError, ModelError, NamingError, NotationError, SymprobError
from symprob.inference.engine import Engine
from symprob.inference.tables import Underdetermined
from symprob.io.files import is_network, read_source
from symprob.limits import Limits
from symprob.maths.numbers import UndefinedValue, parameters, ratio
from symprob.model.claims import Claim, RoundedResult
from symprob.model.terms import Op, Prob, RandomVar, Term, ValueSymbol, all_of, free_symbols
from symprob.model.unparse import Unparsed, text_of
from symprob.model.variables import MESSAGE_MARK, Kind, label
from symprob.questions import Draft, answer
from symprob.render.notes import independence_used, smoothing_used, zero_counts
from symprob.resolve import declarations
from symprob.resolve import statements as claims
from symprob.resolve.new_names import is_on_a_suspect, suspects
from symprob.resolve.statements import chain
from symprob.resolve.sums import bindings, for_index, parameters_set, require_only_questions
from symprob.results import Answer, Derivation, Failure, Range, Result, Table, Undefined, ValueAnswer, Verdict
from symprob.source import Source, Span
from symprob.syntax import ast
from symprob.syntax.parser import parse
from symprob.workspace import Bound, Workspace


def answer_to(workspace: Workspace, question: ast.Question, bound: Bound, by_loops: Sequence[Claim]) -> Answer:
    """`by_loops` are the values that loops round the question have supposed for parameters."""
    notes: list[str] = []
    supposed: list[ast.Statement | Claim] = list(by_loops)
    for fact in question.suppositions:
        notes += workspace.state(fact, bound)
        stated = workspace.model.facts[-1].content
        supposed.append(stated if isinstance(stated, Claim) else fact)
    scope = workspace.scope(bound, may_create=False)
    query = claims.query(scope, question.claim)
    notes += scope.notes
    notes += workspace.check_facts()
    engine = workspace.about(query)
    misspelt = cache(partial(suspects, workspace.model, engine.facts, query))
    draft = answer(engine, query, notes, misspelt)
    notes += smoothing_used(engine.facts)
    found = draft(span=question.span, reading=Unparsed(query, tuple(supposed)), notes=tuple(notes))
    if _is_left_open(found):
        found = replace(found, notes=(*misspelt(), *found.notes))
    if isinstance(found, Undefined):
        found = replace(found, reason=found.reason + zero_counts(engine.model, query))
    if question.explain:
        from symprob.teaching.explain.solutions import work_for

        return replace(found, work=work_for(engine, query, found))
    return found


def _is_left_open(found: Answer) -> bool:
    match found:
        case ValueAnswer(exact=exact):
            return bool(parameters(exact))
        case Table(rows=rows):
            return any(row.parts for row in rows)
        case Verdict(verdict=verdict):
            return verdict == "depends"
    return isinstance(found, Range)


def verdict_on(workspace: Workspace, statement: ast.Check, bound: Bound) -> tuple[Answer, list[RoundedResult]]:
    """The verdict on a derivation, and the rounded results that later ones may use."""
    from symprob.teaching.check.known_values import Numbers
    from symprob.teaching.check.reporting import check
    from symprob.teaching.check.rounding.candidates import rounded_results

    scope, written = workspace.scope(bound, may_create=True), statement.chain
    lines = chain(scope, statement)
    engine = workspace.about(*lines)
    steps = tuple(check(engine, lines, written.operators, [line.span for line in written.operands]))
    notes = tuple(scope.notes + smoothing_used(engine.facts))
    found = Derivation(span=statement.span, reading=Unparsed(lines[0]), notes=notes, steps=steps)
    if found.verdict == "rounded":
        return found, rounded_results(Numbers(engine), lines, written.operators)
    if found.first_wrong is None or written.operators[found.first_wrong - 1] not in ("=", "≈"):
        return found, []
    from symprob.teaching.explain.solutions import continuation

    return replace(found, work=continuation(engine, lines[found.first_wrong - 1])), []


class Runner:
    """Runs statements in a workspace of its own. A subclass may override `execute`, `ask` and `locate`."""

    def __init__(self, its_limits: Limits) -> None:
        self.workspace = Workspace()
        self.limits = its_limits
        self.notes: list[str] = []  # on facts, for the next answer to carry
        self.frames: Mapping[str, object] = {}  # tables in memory, by the names that stand for files
        self._turns = 0  # taken by the innermost of the loops now running
        self._loading: list[Path] = []

    def stream(self, source: Source) -> Iterator[Result]:
        """Errors come as results. Nothing follows a fatal one."""
        try:
            yield from self._results(source, goes_on=True)
        except SymprobError as error:
            yield Failure(error=error, fatal=True)

    def run(self, source: Source) -> list[Answer]:
        """The answers. The first error is raised, once its statement has been taken back."""
        return [result for result in self._results(source, goes_on=False) if isinstance(result, Answer)]

    def _results(self, source: Source, goes_on: bool) -> Iterator[Result]:
        """`goes_on` says whether a failed question is a result, or raises as any other failure does."""
        for statement in iter(partial(self._next, self._parsed(source)), None):
            with self._all_or_nothing():
                for result in self.execute(statement, {}, asks=True):
                    if isinstance(result, Failure) and not goes_on:
                        raise result.error
                    yield result
        self._check_facts(Span(source, len(source.text.rstrip()), len(source.text.rstrip())))

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """The notes on a statement that fails go with it."""
        waiting, count = self.notes, len(self.notes)
        try:
            with self.workspace.all_or_nothing():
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
            raise

    def _parsed(self, source: Source) -> Iterator[ast.Statement]:
        limits.require("max_file_bytes", len(source.text), "this text")
        yield from parse(source)

    def _next(self, statements: Iterator[ast.Statement]) -> ast.Statement | None:
        with self._work(None):
            return next(statements, None)

    def execute(self, statement: ast.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        """Runs one statement. Unless it `asks`, as in a loaded file, a question is passed over."""
        match statement:
            case ast.Question() | ast.Check() if not asks:
                self.notes.append("the questions in a loaded file are not asked")
            case ast.Question() | ast.Check():
                yield self.ask(statement, bound)
            case ast.Data():
                self._read_data(statement, bound)
            case ast.Loop(index, values, body):
                with self._work(statement.span):
                    scope = self.workspace.scope(bound, may_create=False)
                    turns = for_index(scope, index, bindings(scope, values))
                    require_only_questions(self.workspace.model, statement)
                    self._count_turns(len(turns), body, bound)
                    is_innermost = not isinstance(body[-1], ast.Loop)
                    self._turns = (self._turns if bound else 0) + len(turns) * is_innermost
                    limits.require("max_values", self._turns, "this loop")
                for turn in turns:
                    for inner in body:
                        yield from self.execute(inner, {**bound, index.text: turn}, asks)
            case ast.Load(path):
                self._load(self.locate(path, statement.span), statement.span)
            case _:
                with self._work(statement.span):
                    self.notes += self.workspace.state(statement, bound)

    def _count_turns(self, turns: int, body: tuple[ast.Statement, ...], bound: Bound) -> None:
        """Loops inside loops count together, as far as their ranges are known beforehand."""
        limits.require("max_values", turns, "this loop")
        if isinstance(inner := body[-1], ast.Loop):
            with suppress(ModelError, NamingError):
                inner_turns = len(bindings(self.workspace.scope(bound, may_create=False), inner.values))
                self._count_turns(turns * inner_turns, inner.body, bound)

    def ask(self, question: ast.Question | ast.Check, bound: Bound) -> Result:
        """The answer, or a `Failure` if the run can go on without it."""
        self._check_facts(question.span)
        settings = parameters_set(self.workspace.model, bound)
        try:
            with self.workspace.for_now(), self._work(question.span):
                supposed = self.workspace.set_parameters(settings, question.span)
                if isinstance(question, ast.Question):
                    return self._with_notes(answer_to(self.workspace, question, bound, supposed))
                verdict, accepted = verdict_on(self.workspace, question, bound)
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
        return found if notes == found.notes else replace(found, notes=notes)

    def _read_data(self, statement: ast.Data, bound: Bound) -> None:
        from symprob.resolve.data import read_data

        with self._work(statement.span):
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
            while statement := self._next(statements):
                list(self.execute(statement, {}, asks=False))
        finally:
            self._loading.pop()


# § The distribution of every variable, given the same evidence.


def marginals(workspace: Workspace, evidence: str) -> dict[str, results.Answer]:
    """What the shared pass does not reach, such as a `let` or a table with gaps, is asked as a question of its own."""
    given, span, notes = _condition(workspace, evidence)
    notes += workspace.check_facts()
    questions = {
        name: Prob(Op("=", (RandomVar(name), ValueSymbol(name, written=name))), given)
        for name, variable in workspace.model.variables.items()
        if MESSAGE_MARK not in name and variable.kind not in (Kind.OPEN, Kind.TEXT)
    }
    drafts: dict[str, Draft] = {}
    with suppress(UndefinedValue, Underdetermined):
        together = Prob(all_of([question.event for question in questions.values()]), given)
        drafts = _shared(workspace.about(together), given, notes)
    answers = {}
    for name, question in questions.items():
        budget.check_timeout()
        draft = drafts.get(name) or answer(workspace.about(question), question, notes)
        answers[name] = draft(span=span, reading=Unparsed(question), notes=tuple(dict.fromkeys(notes)))
        notes.clear()
    return answers


def _condition(workspace: Workspace, evidence: str) -> tuple[Term, Span, list[str]]:
    """The evidence is read just as it would be after the bar of a question."""
    source = Source(f"P(1 = 1 | {evidence})" if evidence.strip() else "P(1 = 1)", name="given")
    span, scope = Span(source, 0, len(source.text)), workspace.scope({}, may_create=False)
    limits.require("max_file_bytes", len(source.text), "this text")
    match list(parse(source)):
        case [ast.Question(claim, (), False)] if isinstance(asked := claims.query(scope, claim), Prob):
            if not free_symbols(asked):
                return asked.given, span, scope.notes
    raise NotationError("the evidence must be an event", span, "give each variable a value, as in `X = 1, Y = high`")


def _shared(engine: Engine, given: Term, notes: list[str]) -> dict[str, Draft]:
    model, evaluator = engine.model, engine.evaluator()
    names = [name for name in engine.tables if MESSAGE_MARK not in name]
    drafts: dict[str, Draft] = {}
    for name, weights in evaluator.posteriors(names, evaluator.random(given, {})).items():
        budget.check_timeout()
        total, pairs = sum(weights), zip(model.values(name), weights, strict=True)
        rows = tuple(results.Row((label(value),), ratio(weight, total)) for value, weight in pairs)
        drafts[name] = partial(results.Table, variables=(name,), rows=rows)
    notes += independence_used(engine, [list(dict.fromkeys(engine.tables[name] for name in drafts))])
    return drafts
