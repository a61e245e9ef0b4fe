"""A model that statements are added to, with a cache of what has been worked out about it."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple, TypeAlias, TypeVar

from symprob.budget import Undecided
from symprob.errors import InconsistentError, ModelError, SymprobError, UnsupportedError
from symprob.inference.engine import Engine, Jump, Needs
from symprob.inference.engines import FiniteEngine, engine_for, engine_for_families, needs_of
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import values_of_symbol
from symprob.maths.numbers import UndefinedValue, is_integer, to_sympy
from symprob.model.claims import Claim, Fact, Query, Relation, terms_of
from symprob.model.coarsening import as_good_as_events
from symprob.model.distributions import Draw, NoRow, StatedPiece, Values
from symprob.model.facts import Component, FactBase, facts_of
from symprob.model.functions import UNDEFINED
from symprob.model.rewrite import may_be_undefined
from symprob.model.support import Derived
from symprob.model.terms import (
    TRUE,
    Const,
    Op,
    Param,
    RandomVar,
    Term,
    Value,
    ValueSymbol,
    free_symbols,
    has_probability,
    mentioned,
    op,
    parameters_in,
    taking,
    walk,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, Origin, Variable, label
from symprob.resolve import conventions, cues, declarations, statements
from symprob.resolve.chain_statements import is_about_a_chain, makes_a_chain, time_in
from symprob.resolve.draws import draw
from symprob.resolve.expression import Resolver
from symprob.resolve.scope import Binding, Laws
from symprob.resolve.shorthand import in_full
from symprob.source import Span
from symprob.syntax import ast

_S = TypeVar("_S", bound=ast.Statement)
_MOST_KEPT = 64
_IN_A_PLAIN_FORMULA = ("+", "*", "/", "neg", "^", "sqrt", "abs", "log", "e", "pi", "Γ", "Φ", "Φ⁻¹")

Bound: TypeAlias = Mapping[str, Binding]


class _Key(NamedTuple):
    latest_facts: frozenset[Fact]
    revisions: int
    any_size: frozenset[str]  # the variables of any size in the facts and the question
    events: frozenset[str]  # those of them that may be taken for events
    needs: Needs
    letters: frozenset[tuple[ValueSymbol, str]]  # a formula that is kept for `P(N = k)` is none for `P(N = j)`


class _Entry(NamedTuple):
    engine: Engine
    mark: int  # the journal's, at the last use
    variables: int  # how many the model had then


class _Engines:
    """The engines of recent questions, kept for as long as the model stays what they were made from.

    An engine files its findings under names, and a roll-back frees a name for another meaning. So an entry goes with
    every change that stood while it was used, even if it is older than that change.
    """

    def __init__(self, model: FactBase) -> None:
        self._model = model
        self._entries: dict[_Key, _Entry] = {}

    def of(self, components: Sequence[Component], said: Sequence[Query] = (), subjects: Sequence[str] = ()) -> Engine:
        """The engine for these components' facts, and for these questions, which are about `subjects`."""
        model = self._model
        at_hand = chain(*(component.names for component in components), subjects) if model.any_size else ()
        names = [name for name in at_hand if name in model.any_size]
        needs = needs_of(model, (fact for each in components for _, fact in each.facts), said)
        events = as_good_as_events(model, components, said) if names and not needs.moments else frozenset()
        latest, letters = frozenset(each.latest for each in components), self._letters(said, needs)
        key = _Key(latest, len(model.revised), frozenset(names), events, needs, letters)
        if key in self._entries:
            engine = self._entries.pop(key).engine
        else:
            view, facts = model.with_events(events) if events else model, facts_of(components)
            engine = engine_for(view, facts, names, needs=needs, earlier=self._earlier(facts))
            if needs.chain or model.chains.are_needed(facts):
                return engine  # it works within the question's budget, so the next must not find that work done
        self._entries[key] = _Entry(engine, model.journal.mark(), len(model.variables))
        if len(self._entries) > _MOST_KEPT:
            del self._entries[next(iter(self._entries))]
        return engine

    def _letters(self, said: Sequence[Query], needs: Needs) -> frozenset[tuple[ValueSymbol, str]]:
        """What the questions call the symbols that may stand in a formula."""
        model = self._model
        parts = walk(*(term for each in said for term in terms_of(each))) if model.infinite or needs.moments else ()
        symbols = (part for part in parts if isinstance(part, ValueSymbol))
        return frozenset((it, model.names.letter_for(it)) for it in symbols if needs.moments or model.is_endless(it))

    def latest(self) -> Engine | None:
        """The engine that was used last, if the model has not changed since."""
        entry = next(reversed(self._entries.values()), None)
        return entry.engine if entry and entry.mark == self._model.journal.mark() else None

    def _earlier(self, facts: list[Fact]) -> Engine | None:
        """The latest engine for the first of these facts, unless a variable that it may know has changed since."""
        model = self._model
        for key, (engine, _, variables) in reversed(self._entries.items()) if len(facts) > 1 else ():
            if engine.facts and engine.facts[0] is facts[0] and engine.facts == facts[: len(engine.facts)]:
                newer = set(islice(reversed(model.variables), len(model.variables) - variables))
                return engine if newer.issuperset(model.revised[key.revisions :]) else None
        return None

    def forget_since(self, mark: int) -> None:
        self._entries = {key: entry for key, entry in self._entries.items() if entry.mark <= mark}
        for entry in self._entries.values():
            entry.engine.forget_gates()


class Workspace:
    def __init__(self) -> None:
        self.model = FactBase()
        self._cache = _Engines(self.model)
        self._checked_facts = 0  # how many of the facts are known to be consistent,
        self._checked_revisions = 0  # and with how many of the changes to variables' values
        self._marks: list[int] = []  # the journal's mark before each statement
        self._fixed: dict[Hashable, Value] = {}  # by the term, and what may change its value
        self._laws: Laws = {}  # of the loop that is running
        self.consulted: frozenset[Fact] = frozenset()  # the pieces that a question has rested on, so none may follow
        self._stating: Span | None = None  # the statement that is being added

    def _unchecked(self, *said: Query) -> Engine:
        names = [name for each in said for name in self.model.subjects(each)]
        components = self.model.topics.about(names)
        for each in said if self.model.chains else ():
            self.model.chains.require_members(each)
        if use := self._outdated_under(names):
            raise self._outdated(use)
        if self.model.families and self.model.families.bear_on(self.model, *said):
            if engine := engine_for_families(self.model, facts_of(components), said):
                return engine
            size = next(iter(self.model.families.sizes))
            message = f"this rests on a family of unknown size, and no formula for every `{size}` was found"
            raise UnsupportedError(message, hint=f"ask at one size, as in `… where {size} = 5`")
        return self._cache.of(components, said, names).narrowed(*said)

    def about(self, *said: Query) -> Engine:
        """The facts that bear on these. Raises if the facts cannot all hold."""
        self.check_facts()
        engine = self._unchecked(*said)
        engine.prepare()
        if self.model.infinite:
            self.consulted = self.consulted.union(filter(_is_a_piece, engine.facts))
        return engine

    def with_tables_for(self, names: Iterable[str]) -> FiniteEngine | None:
        """The latest engine, if it still stands and has a table for each. A program asks one many times over."""
        model, engine = self.model, self._cache.latest()
        if model.infinite or model.any_size or model.outdated or model.families or model.chains or not self.is_checked:
            return None
        return engine if isinstance(engine, FiniteEngine) and engine.tables.keys() >= set(names) else None

    @property
    def is_checked(self) -> bool:
        return (self._checked_facts, self._checked_revisions) == (len(self.model.facts), len(self.model.revised))

    def check_facts(self) -> list[str]:
        """Raises if the facts cannot all hold, and returns any doubts."""
        if self.is_checked:
            return []
        model = self.model
        added = [model.topics.of_fact[fact] for fact in model.facts[self._checked_facts :]]
        revised = model.revised[self._checked_revisions :]
        try:
            doubts = [self._doubt(topic) for topic in model.topics.about(added + revised)]
        except InconsistentError as conflict:
            if any(fact.span in conflict.facts for fact in model.facts[self._checked_facts :]):
                self._mention_ranges(conflict)
                self._mention_each_value(conflict)
                self._mention_a_stationary_start(conflict)
                raise
            raise self._other_values_needed(conflict, revised) from None
        self._checked_facts, self._checked_revisions = len(model.facts), len(model.revised)
        return list(filter(None, doubts))

    def _doubt(self, topic: Component) -> str:
        """Facts such as `E[X] = 200` may wait for the values of X. Until then, a question about them is refused."""
        try:
            doubt = self._cache.of([topic]).check_consistency()
        except ModelError:
            variables = (self.model.variables.get(name) for name in topic.names)
            waiting = next((each for each in variables if each and each.origin is Origin.PROVISIONAL), None)
            if waiting is None:
                raise
            return (
                f"it is undecided whether the facts about `{waiting.name}` can all hold, as its values are not listed"
            )
        if doubt is None:
            return ""
        from symprob.render.hint_text import doubt_text

        return doubt_text(doubt)

    def _mention_ranges(self, conflict: InconsistentError) -> None:
        """A range that lists only some values of an undeclared variable rules out the rest, which may be the cause."""
        blamed = [fact for fact in self.model.facts if fact.span in conflict.facts]
        for fact in blamed:
            for variable in filter(None, map(self.model.variables.get, self.model.subjects(fact.content))):
                if ranged := declarations.ranged_fact(self.model, variable):
                    name, line = variable.name, ranged.span.line
                    hint = f"`{name}` has only the values that line {line} lists; for more, declare `var {name} in …`"
                    conflict.hint = f"{conflict.hint}; {hint}" if conflict.hint else hint
                    return

    def _mention_each_value(self, conflict: InconsistentError) -> None:
        """`P(X <= x) = 1/4` is about every x, though books use it to ask for one."""
        claims = (fact.content for fact in self.model.facts if fact.span in conflict.facts)
        symbols = (each for claim in claims if isinstance(claim, Relation) for each in free_symbols(claim.formula))
        if symbol := next(filter(self.model.is_endless, symbols), None):
            stands = f"`{text_of(symbol)}` stands for each value of `{symbol.variable}`"
            conflict.hint = f"{stands}; for one unknown number, use another letter"

    def _mention_a_stationary_start(self, conflict: InconsistentError) -> None:
        """Its formula rules out the parameters that give several stationary distributions, which may be the cause."""
        for fact in (each for each in self.model.chains.stationary_starts if each.span in conflict.facts):
            takes = f"line {fact.span.line} takes the parameters to give just one stationary distribution"
            conflict.hint = f"{takes}; state values that give several above that line"

    def _other_values_needed(self, conflict: InconsistentError, revised: Sequence[str]) -> SymprobError:
        """Facts that held, or might have, until a variable's values were narrowed."""
        blamed = (fact for fact in self.model.facts if fact.span in conflict.facts)
        subjects = {name for fact in blamed for name in self.model.subjects(fact.content)}
        narrowed = (name for name in revised if name in subjects and self.model.variables[name].definition is None)
        if (name := next(narrowed, None)) is None:
            return conflict
        message = f"this makes `{name}` an event or lists its values, and line {conflict.line} needs other values"
        hint = f"declare all its values first, with `var {name} in {{…}}`"
        return ModelError(message, self.model.variables[name].span, hint)

    def roll_back(self, mark: int) -> None:
        """Take back every change since the journal's `mark`, and all that was worked out from them."""
        if self.model.journal.mark() <= mark:
            return
        self.model.roll_back(mark)
        self._fixed.clear()
        self._checked_facts = min(self._checked_facts, len(self.model.facts))
        self._checked_revisions = min(self._checked_revisions, len(self.model.revised))
        while self._marks and self._marks[-1] > mark:  # the statement that starts at `mark` may yet go on
            self._marks.pop()
        self._cache.forget_since(mark)  # last, since an engine may look at the clock

    @contextmanager
    def all_or_nothing(self, with_the_last: bool = False) -> Iterator[None]:
        """One statement, which is taken back if it fails. It may stand or fall `with_the_last` one."""
        mark = self._marks[-1] if with_the_last and self._marks else self.model.journal.mark()
        if self._marks[-1:] != [mark]:
            self._marks.append(mark)
        self._laws.clear()
        try:
            yield
        except GeneratorExit:  # the collector may close an abandoned run at any time, long after `mark`
            raise
        except BaseException:
            self.roll_back(mark)
            raise

    @contextmanager
    def for_now(self) -> Iterator[None]:
        """Take back whatever is stated inside."""
        mark = self.model.journal.mark()
        try:
            yield
        finally:
            self.roll_back(mark)

    def take_back(self, fault: SymprobError) -> None:
        """Undo the last statement that `check_facts` blamed and all after it, but none that had passed it."""
        blamed = fault.facts if isinstance(fault, InconsistentError) else (fault.span,)
        model = self.model

        def still_stands() -> bool:
            facts = (fact.span for fact in model.facts[self._checked_facts :])
            revisions = (model.variables[name].span for name in model.revised[self._checked_revisions :])
            return any(span == last for span in (*facts, *revisions))

        last = blamed[-1]
        is_new = still_stands()
        while self._marks and (still_stands() if is_new else not self.is_checked):
            self.roll_back(self._marks.pop())

    def scope(self, bound: Bound, may_create: bool) -> Resolver:
        return Resolver(self.model, bound, self, may_create)

    def fixed(self, term: Term) -> Value | None:
        """The quantity's value, if the facts so far fix it."""
        # More values, another edge or a jump in a CDF can change such a value. More facts can only make it undefined.
        topics = self.model.topics.about(self.model.subjects(term)) if may_be_undefined(term) else ()
        key = term, len(self.model.revised), self.model.rewirings, *(each.latest for each in topics)
        if self._fixed.get(key) is None:
            if self.model.families and self.model.families.is_about_sizes(term):  # known only once a plain fact says so
                engine = self._cache.of(self.model.topics.about(names := parameters_in(term)), [term], names)
            else:
                engine = self._unchecked(term)
            with suppress(SymprobError):  # facts that cannot hold are reported by the next question
                engine.prepare()
            self._fixed[key] = engine.fixed_value(term)
        if self._stating and self._fixed[key] is not None:
            self._take(term, self._fixed[key], self._stating)
        return self._fixed[key]

    def formula(self, term: Term) -> Term | None:
        """The quantity as one plain formula in the parameters, where it is about a variable that has no table."""
        if not self.model.takes_calculus(term):
            return None
        from symprob.render.textbook import textbook_term

        engine = self._unchecked(term)
        engine.prepare()
        try:
            found = engine.solver(term).values_of(term)
        except (UndefinedValue, Undecided, Underdetermined):
            return None
        if isinstance(found, tuple) or (formula := _in_the_language(textbook_term(to_sympy(found)))) is None:
            return None
        if not all(self.model.names.quantities.get(name) == Param(name) for name in parameters_in(formula)):
            return None
        if self._stating:
            self._take(term, None, self._stating)
        return formula

    def function(self, term: Term) -> Term | None:
        """A conditional moment as a formula in the variables that it is given, if the facts fix one."""
        engine = self._unchecked(term)
        engine.prepare()
        with suppress(UndefinedValue, Undecided, Underdetermined):
            if not has_probability(found := engine.in_basic_moments(term, with_facts=True)):
                if self._stating:
                    self._take(term, None, self._stating)
                return found
        return None

    def _take(self, term: Term, value: Value | None, span: Span) -> None:
        """Record that a statement holds the quantity as a number: `value`, or None for one with parameters set."""
        if (term, span) not in self.model.numbers_taken:
            self.model.journal.put(self.model.numbers_taken, (term, span), value)

    @contextmanager
    def rewiring(self, span: Span) -> Iterator[None]:
        """The statement inside may end what an earlier number rests on: an independence, or a CDF's continuity."""
        model, before, first = self.model, self.model.rewirings, len(self.model.facts)
        yield
        if model.open_cdfs and self._may_force_a_jump(model.facts[first:]):
            model.rewirings += 1
        if model.rewirings == before:
            return
        changed = model.topics.about(model.topics.of_fact[fact] for fact in model.facts[first:])
        for (term, use), value in list(model.numbers_taken.items()):
            if use in model.outdated:
                continue
            is_at_risk = not set(changed).isdisjoint(model.topics.about(names := model.subjects(term)))
            if self._outdated_under(names) or (is_at_risk and (value is None or self.fixed(term) != value)):
                model.journal.put(model.outdated, use, (term, span))
                if not any(map(use.holds, _spans(model.facts, model.variables.values()))):
                    raise self._outdated(use)  # a `let` that is a number, which no component keeps track of

    def _may_force_a_jump(self, added: Sequence[Fact]) -> bool:
        """Whether these facts may overturn the constant that was chosen for an earlier CDF, so as to avoid a jump."""
        model = self.model
        changed = model.topics.about(model.topics.of_fact[fact] for fact in added)
        drawn = {name for fact in added if isinstance(fact.content, Draw) for name in fact.content.targets}
        names = [name for name in model.open_cdfs if name not in drawn and model.topics.about([name])[0] in changed]
        if not names or not model.numbers_taken:
            return bool(names)

        def jumps(engine: Engine) -> int:
            return sum(isinstance(each, Jump) and each.variable in names for each in engine.asides(TRUE))

        engine = self._cache.of(changed)
        with suppress(SymprobError, Undecided, Underdetermined):  # facts that cannot hold are reported later
            return jumps(engine) > jumps(engine.under([fact for fact in engine.facts if fact not in added]))
        return False

    def _outdated_under(self, names: Sequence[str]) -> Span | None:
        """A statement that these variables and parameters rest on, and whose number no longer holds."""
        if not (model := self.model).outdated:
            return None
        components = model.topics.about(names)
        variables = map(model.variables.get, [*names, *(name for each in components for name in each.names)])
        spans = _spans(facts_of(components), filter(None, variables))
        return next((use for span in spans for use in model.outdated if use.holds(span)), None)

    def _outdated(self, use: Span) -> ModelError:
        term, change = self.model.outdated[use]
        message = f"line {use.line} uses the value of `{text_of(term)}`, and line {change.line} may change it"
        return ModelError(message, hint=f"state that first, above line {use.line}")

    def _require_values_covered(self, widened: set[str], span: Span) -> None:
        """Refuse a row that adds a value which an earlier sum, loop or number has left out."""
        model, hint = self.model, f"give all the rows of `{min(widened)}` above line"
        for name, (values, use) in model.values_taken.items():
            if widened.isdisjoint(model.under([name])):
                continue
            if model.has_infinitely_many(name) or not set(self.attained(name)) <= set(values):
                message = f"line {use.line} runs over the values of `{name}`, and this row adds one"
                raise ModelError(message, span, f"{hint} {use.line}")
        for (term, use), value in model.numbers_taken.items():
            if use not in model.outdated and value is not None and self.fixed(term) != value:
                message = f"line {use.line} uses the value of `{text_of(term)}`, and this row may change it"
                raise ModelError(message, span, f"{hint} {use.line}")

    def _require_numbers_unchanged(self, targets: Sequence[str], span: Span) -> None:
        """Refuse a piece that changes a number which the pieces before it gave to another statement."""
        model = self.model
        topics = model.topics.about(targets)
        pieces = {fact.span for fact in facts_of(topics) if fact.content in model.draws.get(targets[0], ())}
        if len(pieces) < 2:
            return
        for (term, use), value in list(model.numbers_taken.items()):
            is_only_read = use in pieces and isinstance(term, Param)  # a piece keeps its parameters
            if is_only_read or set(topics).isdisjoint(model.topics.about(model.subjects(term))):
                continue
            if value is None or self.fixed(term) != value:
                message = f"line {use.line} uses the value of `{text_of(term)}`, and this piece may change it"
                raise ModelError(message, span, f"state all the pieces of `{targets[0]}` above line {use.line}")

    def attained(self, variable: str) -> Values:
        values = values_of_symbol(self.model, ValueSymbol(variable))
        if self._stating and variable not in self.model.values_taken:
            self.model.journal.put(self.model.values_taken, variable, (values, self._stating))
        return values

    def attained_by(self, term: Term, span: Span) -> Values:
        """The values that a `let` of this random number would have."""
        for variable in mentioned(term):
            self.attained(variable)
        with self.for_now():
            self.model.put_variable(Variable(name := text_of(term), Kind.NUMBER, Derived(), Origin.LET, span, term))
            return values_of_symbol(self.model, ValueSymbol(name))

    @contextmanager
    def stating(self, span: Span | None) -> Iterator[None]:
        """The numbers and values that are looked up inside go into the model, by the statement at `span` if any."""
        outer, self._stating = self._stating, span
        try:
            yield
        finally:
            self._stating = outer

    def value_where(self, term: Term, settings: Mapping[str, Value], span: Span) -> Value | None:
        """The quantity's value with these parameters set: `UNDEFINED` if it has none, and None if it is not fixed."""
        if self._stating:
            self._take(term, None, self._stating)
        with self.for_now():
            self.set_parameters(settings, span)
            engine = self.about(term)
            with suppress(Underdetermined):
                try:
                    return engine.evaluator().value(term, {})
                except UndefinedValue:
                    return UNDEFINED
            return engine.fixed_value(term)

    def set_parameters(self, settings: Mapping[str, Value], span: Span) -> list[Claim]:
        """Suppose these values, as an index does that has a parameter's name, and return what was supposed."""
        supposed: list[Claim] = []
        self.check_facts()
        for name, value in settings.items():
            supposed.append(Relation(op("=", Param(name), Const(value))))
            self._add_claim(supposed[-1], span)
            try:
                self.check_facts()
            except InconsistentError:
                message = f"this index sets the parameter `{name}`, and the facts rule out `{name} = {label(value)}`"
                raise ModelError(message, span, "for an index of its own, use another name") from None
        self._unroll_if_known()
        return supposed

    @contextmanager
    def at_sizes(self, sizes: Mapping[str, int], span: Span) -> Iterator[None]:
        """Inside, the families of unknown size have these sizes. Raises if the facts rule that out."""
        with self.for_now():
            self.set_parameters(sizes, span)
            self.check_facts()
            yield

    def _unroll_if_known(self) -> list[str]:
        """Once the facts fix every size, the families become their members."""
        if not self.model.families:
            return []
        from symprob.resolve.schemas import unroll

        sizes = {name: self.fixed(Param(name)) for name in self.model.families.sizes}
        whole = {name: int(size) for name, size in sizes.items() if is_integer(size)}
        return unroll(self, whole) if whole == sizes else []

    def may_be_generic(self, statement: ast.Statement, bound: Bound) -> bool:
        """A cheap test for whether the statement may be about a family of unknown size."""
        is_alone = not bound or isinstance(statement, ast.Loop)
        if not (self.model.families or (is_alone and cues.A_SIZE.search(statement.span.unquoted))):
            return False
        return not is_about_a_chain(self.model, statement, bound)

    def for_each_member(
        self, statement: _S, bound: Bound, is_a_fact: bool = False
    ) -> list[tuple[dict[str, Const], _S]]:
        """The statement at each value of its free indices, if it uses the notation of any size on a known family."""
        if bound or not isinstance(statement, (ast.Relation, ast.Check, ast.Independence)):
            return []
        if not cues.AN_INDEX.search(statement.span.text):
            return []
        from symprob.resolve.known_sizes import for_each_member

        return for_each_member(self.scope(bound, may_create=False), statement, is_a_fact)

    def state(self, statement: ast.Statement, bound: Bound) -> list[str]:
        """Add a fact or a declaration, and return the notes on how it was read."""
        scope = self.scope(bound, may_create=True)
        scope.laws, revisions, facts = self._laws, len(self.model.revised), len(self.model.facts)
        if isinstance(statement, ast.Draw) and not bound and cues.A_FREE_INDEX.search(statement.span.text):
            from symprob.resolve.known_sizes import require_a_loop

            require_a_loop(scope, statement)
        if self.may_be_generic(statement, bound):
            from symprob.resolve.schemas import state_generic

            with self.stating(statement.span):
                is_generic = state_generic(self, scope, statement, bound)
            if is_generic:
                return scope.notes + self._unroll_if_known()
        if turns := self.for_each_member(statement, bound, is_a_fact=True):
            return [note for indices, each in turns for note in self.state(each, indices)]
        with self.rewiring(statement.span):
            with self.stating(statement.span):
                self._add(scope, statement)
            if isinstance(statement, ast.Draw) and (widened := set(self.model.revised[revisions:])):
                self._require_values_covered(widened, statement.span)
        for fact in filter(self.model.chains.facts.__contains__, self.model.facts[facts:]):
            assert isinstance(fact.content, Claim)
            self._unchecked(fact.content).prepare()  # one that no rule takes is refused here, and does not stay
        if self.model.families and isinstance(statement, ast.Relation) and len(self.model.facts) > facts:
            scope.notes += self._unroll_if_known()
        return scope.notes

    def _add(self, scope: Resolver, statement: ast.Statement) -> None:
        if self.model.chains or time_in(scope.bound):
            from symprob.resolve.chain_rules import with_a_sure_member

            if (read := with_a_sure_member(scope, statement)) is None:
                return
            statement = read
        if isinstance(statement, ast.Draw) and makes_a_chain(self.model, statement, scope.bound):
            from symprob.resolve.chain_rules import state_of_a_chain
            from symprob.resolve.random_sums import without_random_ends

            if state_of_a_chain(scope, without_random_ends(scope, statement)):
                return
        if isinstance(statement, ast.Piecewise) or self.model.infinite or _may_start_with_a_density(statement):
            from symprob.resolve import stated_pieces

            if pieces := stated_pieces.as_stated(scope, statement, self.consulted):
                targets = stated_pieces.state(scope, pieces, self.consulted)
                self._require_numbers_unchanged(targets, statement.span)
                return
        match statement := in_full(scope, statement):
            case ast.Declaration():
                declarations.declare(scope, statement)
            case ast.Let():
                declarations.let(scope, statement)
            case ast.Edges():
                declarations.edges(scope, statement)
            case ast.Convention():
                conventions.adopt(scope, statement)
            case ast.Draw():
                self._require_faulty_rows_impossible(draw(scope, statement))
                self._fill_in_parameters()
            case _:
                self._add_claim(statements.claim(scope, statement), statement.span)

    def _add_claim(self, claim: Claim, span: Span) -> None:
        self.model.add_fact(Fact(claim, span))
        self._fill_in_parameters()

    def _fill_in_parameters(self) -> None:
        """A parameter that the latest fact fixes goes into the `let`s above, just as it would into one below."""
        model = self.model
        for name in list(model.lets_waiting_for):
            topics = model.topics.about([name])
            if not topics or topics[0].latest is not model.facts[-1]:
                continue
            # With the number put in, a fact about such a `let` would no longer fix it.
            lets = set(model.lets_waiting_for[name])
            facts = [fact for fact in facts_of(topics) if lets.isdisjoint(model.subjects(fact.content))]
            try:
                value = engine_for(model, facts, topics[0].names).fixed_value(Param(name))
            except UnsupportedError:  # the `let` keeps its parameter, and a question on it names the obstacle
                continue
            if value is not None:
                for let in model.lets_waiting_for[name]:
                    self._take(Param(name), value, model.variables[let].span)
                model.fill_in(name, value)

    def _require_faulty_rows_impossible(self, draws: Sequence[Draw]) -> None:
        """`binomial(N - K, p)` is a distribution if K can never pass N. The draws of a statement share their rows."""
        listed = (each for each in draws if not (self.model.calculus_facts and self.model.takes_calculus(each)))
        if (made := next(listed, None)) is None:
            return
        faults = {key: row for key, row in made.rows(self.model.values).items() if isinstance(row, NoRow)}
        if not faults:
            return
        parents = tuple(map(RandomVar, made.parents))
        try:
            possible = self._unchecked(*parents).evaluator().joint(parents, TRUE).weights
        except Underdetermined:
            possible = faults
        for key in (key for key in faults if key in possible):
            where = text_of(taking(parents, key))
            raise ModelError(f"where {where}, {faults[key]}", hint="leave that case out with a condition")


def _in_the_language(formula: Term) -> Term | None:
    """The printed form of a formula as a term to compute with. None if it has cases, or is more than arithmetic."""
    match formula:
        case Const(Fraction() as number):
            return Const(number.numerator if number.denominator == 1 else number)
        case Param():
            return formula
        case Op(operator, operands) if operator in _IN_A_PLAIN_FORMULA:
            parts = [part for part in map(_in_the_language, operands) if part is not None]
            return op(operator, *parts) if len(parts) == len(operands) else None
    return None


def _may_start_with_a_density(statement: ast.Statement) -> bool:
    return isinstance(statement, ast.Relation) and statement.span.text[:1] in ("f", "F")


def _is_a_piece(fact: Fact) -> bool:
    return isinstance(fact.content, Draw) and isinstance(fact.content.law, StatedPiece)


def _spans(facts: Iterable[Fact], variables: Iterable[Variable]) -> list[Span]:
    return [*(fact.span for fact in facts), *(variable.span for variable in variables)]
