"""Runs statements against a model, in order."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from symprob import limits
from symprob.answering.consistency import require_consistent
from symprob.answering.questions import answer
from symprob.errors import FileError, InconsistentError, ModelError, NamingError, NotationError, SymprobError
from symprob.exact.arithmetic import NoValue
from symprob.formats.files import is_network, read_network, read_source
from symprob.inference.judging import taking
from symprob.inference.knowledge import Knowledge
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.limits import Limits
from symprob.model.claims import Fact
from symprob.model.draws import Draw, NoRow
from symprob.model.stated import Stated
from symprob.model.terms import TRUE, Ref, Term, Value
from symprob.model.wording import Wording, text_of
from symprob.resolving import claims, declarations
from symprob.resolving.drawing import draw
from symprob.resolving.expressions import Resolver
from symprob.resolving.scope import Binding
from symprob.resolving.series import bindings
from symprob.results import Answer, Failure, Result
from symprob.source import Source, Span
from symprob.syntax import tree
from symprob.syntax.parser import parse

Bound = Mapping[str, Binding]


class Runner:
    def __init__(self, its_limits: Limits) -> None:
        self.model = Stated()
        self.limits = its_limits
        self.notes: list[str] = []  # from facts, for the next answer to carry
        self._sorted: tuple[int, Knowledge] | None = None
        self._consistent: Knowledge | None = None
        self._marks: list[tuple[int, int]] = []  # before each statement: the journal's mark and the count of facts
        self._fixed: dict[Term, Value] = {}
        self._loading: list[Path] = []

    def stream(self, source: Source) -> Iterator[Result]:
        """Errors come as results. Nothing follows a fatal one."""
        try:
            statements = self._parsed(source)
            while (statement := self._next(statements)) is not None:
                for result in self._top_level(statement):
                    yield result
                    if isinstance(result, Failure) and result.fatal:
                        return
            with limits.applied(self.limits):
                self._check_facts()
        except SymprobError as error:
            yield self._failure(error, fatal=True)

    def stream_file(self, path: Path) -> Iterator[Result]:
        try:
            if is_network(path):
                self.load(path)
                return
            with limits.applied(self.limits):
                source = read_source(path)
        except SymprobError as error:
            yield Failure(error=error, fatal=True)
            return
        yield from self.stream(source)

    def load(self, path: Path) -> None:
        with self.model.all_or_nothing(), limits.applied(self.limits):
            self._load(path, Span(Source(str(path), str(path)), 0, len(str(path))))
            self._check_facts()

    @contextmanager
    def for_now(self) -> Iterator[None]:
        """Take back whatever is stated inside, and keep what was known before."""
        mark, marks, version = self.model.journal.mark(), len(self._marks), self.model.journal.version
        was = self._sorted, self._consistent
        try:
            yield
        finally:
            if self.model.journal.mark() > mark:
                self.model.roll_back(mark)
                del self._marks[marks:]
                self._fixed.clear()
                if was[0] and was[0][0] == version:
                    self._sorted, self._consistent = (self.model.journal.version, was[0][1]), was[1]

    def _parsed(self, source: Source) -> Iterator[tree.Statement]:
        limits.require("max_file_bytes", len(source.text), "this text")
        yield from parse(source)

    def _next(self, statements: Iterator[tree.Statement]) -> tree.Statement | None:
        with limits.applied(self.limits):
            return next(statements, None)

    def _top_level(self, statement: tree.Statement) -> list[Result]:
        found: list[Result] = []
        self._fixed.clear()
        mark = self.model.journal.mark(), len(self.model.facts)
        try:
            with _placed(statement.span), self.model.all_or_nothing(), limits.applied(self.limits):
                self._run(statement, {}, found)
        except SymprobError as error:
            is_a_question = isinstance(statement, tree.Question) and self._consistent is self._knowledge_if_sorted()
            found.append(self._failure(error, fatal=not is_a_question or isinstance(error, NotationError)))
        else:
            self._marks += [mark] * (self.model.journal.mark() > mark[0])
        return found

    def _failure(self, error: SymprobError, fatal: bool) -> Failure:
        """Facts that conflict are taken back from the last of them on, so that the model stays usable."""
        if isinstance(error, InconsistentError) and fatal:
            last = max((at for at, fact in enumerate(self.model.facts) if fact.span in error.facts), default=None)
            while last is not None and self._marks and len(self.model.facts) > last:
                self.model.roll_back(self._marks.pop()[0])
        return Failure(error=error, fatal=fatal)

    def _knowledge_if_sorted(self) -> Knowledge | None:
        return self._sorted[1] if self._sorted else None

    def knowledge(self) -> Knowledge:
        if self._sorted is None or self._sorted[0] != self.model.journal.version:
            self._sorted = self.model.journal.version, Knowledge(self.model, list(self.model.facts))
        return self._sorted[1]

    def _check_facts(self) -> Knowledge:
        knowledge = self.knowledge()
        if knowledge is not self._consistent:
            require_consistent(knowledge)
            self._consistent = knowledge
        return knowledge

    def _value_so_far(self, term: Term) -> Value | None:
        if term not in self._fixed:
            try:
                self._fixed[term] = Evaluator(self.knowledge()).value(term, {})
            except (Unsettled, NoValue):
                self._fixed[term] = None
        return self._fixed[term]

    def _scope(self, bound: Bound, may_create: bool) -> Resolver:
        return Resolver(self.model, bound, self._value_so_far, may_create)

    def _run(self, statement: tree.Statement, bound: Bound, found: list[Result] | None) -> None:
        """Answers go to `found`; with None, questions are passed over."""
        limits.check_time()
        with _placed(statement.span):
            match statement:
                case tree.Question() | tree.Check() if found is None:
                    self.notes.append("the questions in a loaded file are not asked")
                case tree.Question() if found is not None:
                    self._ask(statement, bound, found)
                case tree.Loop(index, values, body):
                    turns = bindings(self._scope(bound, False), values)
                    self._count_turns(len(turns), body, bound)
                    for turn in turns:
                        for inner in body:
                            self._run(inner, {**bound, index.text: turn}, found)
                case tree.Load(path):
                    self._load((statement.span.source.folder or Path()) / path, statement.span)
                case _:
                    self.notes += self._state(statement, bound)

    def _count_turns(self, turns: int, body: tuple[tree.Statement, ...], bound: Bound) -> None:
        """Loops inside loops count together, as far as their ranges are known beforehand."""
        if isinstance(inner := body[-1], tree.Loop):
            try:
                self._count_turns(turns * len(bindings(self._scope(bound, False), inner.values)), inner.body, bound)
            except (ModelError, NamingError):
                return
        limits.require("max_values", turns, "this loop")

    def _state(self, statement: tree.Statement, bound: Bound) -> list[str]:
        scope = self._scope(bound, True)
        match statement:
            case tree.Declaration():
                declarations.declare(scope, statement)
            case tree.Let():
                declarations.let(scope, statement)
            case tree.Edges():
                declarations.edges(scope, statement)
            case tree.Draw():
                self._require_faulty_rows_impossible(draw(scope, statement)[0])
            case tree.Check() | tree.Data():
                keyword = statement.span.text.split()[0]
                raise ModelError(f"this version of symprob cannot run `{keyword}`", statement.span)
            case _:
                self.model.add_fact(Fact(claims.claim(scope, statement), statement.span))
        return scope.notes

    def _require_faulty_rows_impossible(self, made: Draw) -> None:
        """`binomial(N - K, p)` is a distribution if K can never pass N."""
        faults = {key: row for key, row in made.rows(self.model.values).items() if isinstance(row, NoRow)}
        parents = tuple(map(Ref, made.parents))
        try:
            possible = Evaluator(self.knowledge()).joint(parents, TRUE).weights if faults else {}
        except Unsettled:
            possible = faults
        for key in (key for key in faults if key in possible):
            where = text_of(taking(parents, key))
            raise ModelError(f"where {where}, {faults[key]}", hint="leave that case out with a condition")

    def _ask(self, question: tree.Question, bound: Bound, found: list[Result]) -> None:
        self._check_facts()
        if question.explain:
            raise ModelError("this version of symprob cannot run `explain`", hint="ask the question without it")
        try:
            with _placed(question.span), self.for_now():
                notes = [note for fact in question.suppositions for note in self._state(fact, bound)]
                found.append(self._answer(question, bound, notes))
        except (ModelError, NamingError, InconsistentError) as error:
            found.append(Failure(error=error, fatal=False))

    def _answer(self, question: tree.Question, bound: Bound, notes: list[str]) -> Answer:
        scope = self._scope(bound, False)
        query = claims.query(scope, question.claim)
        notes += scope.notes
        draft = answer(self._check_facts(), query, notes)
        carried, self.notes = tuple(dict.fromkeys(self.notes + notes)), []
        return draft(span=question.span, reading=Wording(query, question.suppositions), notes=carried)

    def _load(self, path: Path, span: Span) -> None:
        if is_network(path):
            network = read_network(path)
            declarations.load_network(self.model, network, span)
            self.notes += [f"{path.name}: {note}" for note in network.notes]
            return
        source = read_source(path)
        if path.resolve() in self._loading:
            raise FileError(f"`{path.name}` loads itself", span, "remove this `load`")
        self._loading.append(path.resolve())
        try:
            for statement in parse(source):
                self._run(statement, {}, None)
        finally:
            self._loading.pop()


@contextmanager
def _placed(span: Span) -> Iterator[None]:
    try:
        yield
    except SymprobError as error:
        error.span = error.span or span
        raise
