"""A model that statements are added to, with what has been worked out about it."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from symprob.answering.values import fixed_value
from symprob.errors import InconsistentError, ModelError
from symprob.inference.judging import taking
from symprob.inference.knowledge import Knowledge
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.model.claims import Fact, Query
from symprob.model.draws import Draw, NoRow
from symprob.model.stated import Stated
from symprob.model.terms import TRUE, Ref, Term, Value
from symprob.model.topics import Topic, facts_of
from symprob.model.wording import text_of
from symprob.resolving import claims, declarations
from symprob.resolving.drawing import draw
from symprob.resolving.expressions import Resolver
from symprob.resolving.scope import Binding, Laws
from symprob.solving.consistency import consistent
from symprob.syntax import tree

Bound: TypeAlias = Mapping[str, Binding]


_MOST_KEPT = 64


class Workspace:
    def __init__(self) -> None:
        self.model = Stated()
        self._sorted: dict[Hashable, Knowledge] = {}  # the most recently used come last
        self._checked = 0  # how many of the facts are known to be consistent
        self._marks: list[int] = []  # the journal's mark before each statement
        self._fixed: dict[tuple[Term, object], Value] = {}  # more facts cannot change these, but more values can
        self._laws: Laws = {}  # of the loop that is running

    def _key(self, topics: Sequence[Topic]) -> Hashable:
        model = self.model
        views = model.circuit if model.any_size else None  # a view has its own gates, which a roll-back outdates
        return frozenset(topic.latest for topic in topics), model.revisions[-1], views

    def _knowledge(self, topics: Sequence[Topic]) -> Knowledge:
        key = self._key(topics)
        knowledge = self._sorted.pop(key, None) or Knowledge(self.model.sized(2), facts_of(topics))
        self._sorted[key] = knowledge
        if len(self._sorted) > _MOST_KEPT:
            del self._sorted[next(iter(self._sorted))]
        return knowledge

    def _subjects(self, said: Sequence[Query]) -> list[str]:
        return [name for each in said for name in self.model.subjects(each)]

    def _unchecked(self, *said: Query) -> Knowledge:
        return self._knowledge(self.model.topics.about(self._subjects(said)))

    def about(self, *said: Query) -> Knowledge:
        """The facts that bear on these. `check_facts` must have passed."""
        return self.about_names(self._subjects(said))

    def about_names(self, names: Iterable[str]) -> Knowledge:
        topics = self.model.topics.about(names)
        knowledge = self._knowledge(topics)
        if knowledge.model.resized and not knowledge.is_consistent:
            knowledge = self._sorted[self._key(topics)] = consistent(knowledge)
        return knowledge

    @property
    def is_checked(self) -> bool:
        return self._checked == len(self.model.facts)

    def check_facts(self) -> list[str]:
        """Raises if the facts cannot all hold, and returns any doubts."""
        topics = self.model.topics
        fresh = topics.about(topics.of_fact[fact] for fact in self.model.facts[self._checked :])
        doubts = [consistent(self._knowledge([topic])).doubt for topic in fresh]
        self._checked = len(self.model.facts)
        return list(filter(None, doubts))

    def roll_back(self, mark: int) -> None:
        self.model.roll_back(mark)
        self._fixed.clear()
        self._checked = min(self._checked, len(self.model.facts))
        while self._marks and self._marks[-1] >= mark:
            self._marks.pop()

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        mark = self.model.journal.mark()
        try:
            yield
        except BaseException:
            self.roll_back(mark)
            raise
        finally:
            self._laws.clear()
        self._marks += [mark] * (self.model.journal.mark() > mark)

    @contextmanager
    def for_now(self) -> Iterator[None]:
        """Take back whatever is stated inside."""
        mark = self.model.journal.mark()
        try:
            yield
        finally:
            if self.model.journal.mark() > mark:
                self.roll_back(mark)

    def take_back(self, conflict: InconsistentError) -> None:
        """Undo the last of the conflicting facts and all after it, so that the model stays usable."""
        last = max((at for at, fact in enumerate(self.model.facts) if fact.span in conflict.facts), default=None)
        while last is not None and self._marks and len(self.model.facts) > last:
            self.roll_back(self._marks[-1])

    def scope(self, bound: Bound, may_create: bool) -> Resolver:
        return Resolver(self.model, bound, self._value_so_far, may_create)

    def _value_so_far(self, term: Term) -> Value | None:
        if self._fixed.get(key := (term, self.model.revisions[-1])) is None:
            self._fixed[key] = fixed_value(self._unchecked(term), term)
        return self._fixed[key]

    def state(self, statement: tree.Statement, bound: Bound) -> list[str]:
        """Add a fact or a declaration, and return the notes on how it was read."""
        scope = self.scope(bound, may_create=True)
        scope.laws = self._laws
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
        if not faults:
            return
        parents = tuple(map(Ref, made.parents))
        try:
            possible = Evaluator(self._unchecked(*parents)).joint(parents, TRUE).weights
        except Unsettled:
            possible = faults
        for key in (key for key in faults if key in possible):
            where = text_of(taking(parents, key))
            raise ModelError(f"where {where}, {faults[key]}", hint="leave that case out with a condition")
