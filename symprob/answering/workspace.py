"""A model that statements are added to, with what has been worked out about it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeAlias

from symprob.answering.consistency import require_consistent
from symprob.errors import InconsistentError, ModelError
from symprob.exact.arithmetic import NoValue
from symprob.inference.judging import taking
from symprob.inference.knowledge import Knowledge
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.model.claims import Fact
from symprob.model.draws import Draw, NoRow
from symprob.model.stated import Stated
from symprob.model.terms import TRUE, Ref, Term, Value
from symprob.model.wording import text_of
from symprob.resolving import claims, declarations
from symprob.resolving.drawing import draw
from symprob.resolving.expressions import Resolver
from symprob.resolving.scope import Binding
from symprob.syntax import tree

Bound: TypeAlias = Mapping[str, Binding]


class Workspace:
    def __init__(self) -> None:
        self.model = Stated()
        self._knowledge: Knowledge | None = None
        self._version = -1  # of the model that `_knowledge` was sorted from
        self._consistent: Knowledge | None = None
        self._marks: list[int] = []  # the journal's mark before each statement
        self._fixed: dict[Term, Value] = {}  # more facts cannot change a value once it is fixed

    def knowledge(self) -> Knowledge:
        if self._knowledge is None or self._version != self.model.journal.version:
            self._knowledge, self._version = Knowledge(self.model, list(self.model.facts)), self.model.journal.version
        return self._knowledge

    @property
    def is_checked(self) -> bool:
        return self._version == self.model.journal.version and self._knowledge is self._consistent

    def checked(self) -> Knowledge:
        """The facts, once it is known that they can all hold."""
        knowledge = self.knowledge()
        if knowledge is not self._consistent:
            require_consistent(knowledge)
            self._consistent = knowledge
        return knowledge

    def _roll_back(self, mark: int) -> None:
        self.model.roll_back(mark)
        self._fixed.clear()
        while self._marks and self._marks[-1] >= mark:
            self._marks.pop()

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        mark = self.model.journal.mark()
        try:
            yield
        except BaseException:
            self._roll_back(mark)
            raise
        self._marks += [mark] * (self.model.journal.mark() > mark)

    @contextmanager
    def for_now(self) -> Iterator[None]:
        """Take back whatever is stated inside, and keep what was known before."""
        mark, was_sorted = self.model.journal.mark(), self._version == self.model.journal.version
        before = self._knowledge, self._consistent
        try:
            yield
        finally:
            if self.model.journal.mark() > mark:
                self._roll_back(mark)
                self._knowledge, self._consistent = before
                self._version = self.model.journal.version if was_sorted else -1

    def take_back(self, conflict: InconsistentError) -> None:
        """Undo the last of the conflicting facts and all after it, so that the model stays usable."""
        last = max((at for at, fact in enumerate(self.model.facts) if fact.span in conflict.facts), default=None)
        while last is not None and self._marks and len(self.model.facts) > last:
            self._roll_back(self._marks[-1])

    def scope(self, bound: Bound, may_create: bool) -> Resolver:
        return Resolver(self.model, bound, self._value_so_far, may_create)

    def _value_so_far(self, term: Term) -> Value | None:
        try:
            if term not in self._fixed:
                self._fixed[term] = Evaluator(self.knowledge()).value(term, {})
        except (Unsettled, NoValue):
            return None
        return self._fixed[term]

    def state(self, statement: tree.Statement, bound: Bound) -> list[str]:
        """Add a fact or a declaration, and return the notes on how it was read."""
        scope = self.scope(bound, may_create=True)
        match statement:
            case tree.Declaration():
                declarations.declare(scope, statement)
            case tree.Let():
                declarations.let(scope, statement)
            case tree.Edges():
                declarations.edges(scope, statement)
            case tree.Draw():
                self._require_faulty_rows_impossible(draw(scope, statement)[0])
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
