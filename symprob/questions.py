"""One question to its answer: a value, a range, a table, a choice or a verdict.

The caller holds it to the limits, and takes back what it supposes.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias

from symprob import budget, results
from symprob.budget import Share, Undecided
from symprob.errors import LimitError, ModelError, NamingError, UnsupportedError
from symprob.inference.engine import Engine, Found, Plateau, Unsupported, Witness
from symprob.inference.evaluate import Symbols
from symprob.inference.inquiry import Inquiry
from symprob.inference.tables import CPT, Underdetermined
from symprob.inference.unroll import require_distinct_values, symbol_values
from symprob.maths.numbers import Exact, UndefinedValue, is_rational, parameters, tidied
from symprob.model.claims import Best, Claim, Query, Relation
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Param,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    as_number,
    free_symbols,
    has_probability,
    is_argmax,
    is_op,
    minimised,
    walk,
)
from symprob.model.unparse import Unparsed, text_of
from symprob.model.variables import label, not_listed
from symprob.phrases import listed
from symprob.render.notes import aside_text, independence_used, smoothing_used, zero_counts
from symprob.resolve import statements
from symprob.resolve.new_names import suspects
from symprob.resolve.scope import Scope
from symprob.results import Answer, Range, Table, Undefined, ValueAnswer, Verdict
from symprob.source import Span
from symprob.syntax import ast
from symprob.workspace import Bound, Workspace

if TYPE_CHECKING:
    from symprob.inference.decision import Decision
    from symprob.inference.judge import Finding
    from symprob.inference.propositions import Asserted


Draft: TypeAlias = Callable[..., results.Answer]  # an answer that lacks only its place, its reading and its notes
Suspects: TypeAlias = Callable[[], list[str]]  # notes on names that may be misspelt, in place of any other hint


def answer_to(workspace: Workspace, question: ast.Question, bound: Bound, by_loops: Sequence[Claim]) -> Answer:
    """The answer to a question, with its notes and any worked solution.

    `by_loops` are the values that loops round the question have supposed for parameters.
    """
    notes: list[str] = []
    supposed: list[ast.Statement | Claim] = list(by_loops)
    for fact in question.suppositions:
        notes += workspace.state(fact, bound)
        stated = next((each.content for each in reversed(workspace.model.facts) if each.span == fact.span), None)
        supposed.append(stated if isinstance(stated, Claim) else fact)
    scope = workspace.scope(bound, may_create=False)
    query = query_of(workspace, scope, question.claim, bound)
    _refuse_solving_for_a_value(query, supposed, question.claim.span)
    notes += scope.notes
    notes += workspace.check_facts()
    engine, draft = _answered(workspace, query, notes, question.span)
    if workspace.model.smoothed:
        notes += smoothing_used(engine.facts)
    shown = workspace.model.families.as_written(query) if workspace.model.families else query
    found = draft(span=question.span, reading=Unparsed(shown, tuple(supposed)), notes=tuple(notes))
    if _is_left_open(found):
        found = replace(found, notes=(*suspects(workspace.model, engine.facts, query), *found.notes))
    if isinstance(found, Undefined):
        found = replace(found, reason=found.reason + zero_counts(engine.model, query))
    if question.explain:
        from symprob.teaching.explain.solutions import work_for

        return replace(found, work=work_for(workspace, engine, query, found))
    return found


def _refuse_solving_for_a_value(query: Query, supposed: Sequence[ast.Statement | Claim], span: Span) -> None:
    """`t where P(T > t) = 0.3` looks like an equation for one t, but supposes a fact about every t."""
    if isinstance(query, Term) and not has_probability(query):
        stated = {each for claim in supposed if isinstance(claim, Relation) for each in free_symbols(claim.formula)}
        for symbol in filter(stated.__contains__, free_symbols(query)):
            message = f"`{text_of(symbol)}` stands for each value of `{symbol.variable}`, so it cannot be solved for"
            raise NamingError(message, span, "for one unknown number, use another letter")


def query_of(workspace: Workspace, scope: Scope, claim: ast.Statement, bound: Bound) -> Query:
    """What a question asks, also where it has a family of unknown size or a free index."""
    query: Query | None = None
    if workspace.may_be_generic(claim, bound):
        from symprob.resolve.generic_members import generic_query

        query = generic_query(workspace, scope, claim)
    if query is None and (turns := workspace.for_each_member(claim, bound)):
        query = statements.query_of_all(scope, turns)
    return query or statements.query(scope, claim)


def _answered(workspace: Workspace, query: Query, notes: list[str], span: Span) -> tuple[Engine, Draft]:
    """A claim about families that no engine decides may yet be decided by the rules for every size."""
    try:
        engine = workspace.about(query)
        draft = answer(engine, query, notes, partial(suspects, workspace.model, engine.facts, query))
    except UnsupportedError:
        if general := _about_families(workspace, query):
            return workspace.about(), _for_every_size(workspace, general, span)
        if (simpler := _simpler(workspace, query, span)) is None:
            raise
        return _answered(workspace, simpler, notes, span)
    if _is_undecided(draft) and (general := _about_families(workspace, query)):
        with suppress(ModelError):
            return engine, draft if _is_undecided(other := _for_every_size(workspace, general, span)) else other
    return engine, draft


def _about_families(workspace: Workspace, query: Query) -> Claim | None:
    """The query, if it is a claim on which some family of unknown size bears."""
    families = workspace.model.families
    return query if families and isinstance(query, Claim) and families.bear_on(workspace.model, query) else None


def _for_every_size(workspace: Workspace, claim: Claim, span: Span) -> Draft:
    from symprob.teaching.check.general_claims import verdict_for_every_size

    verdict, reason = verdict_for_every_size(workspace, claim, span)
    return partial(results.Verdict, verdict=verdict, reason=reason)


def _is_undecided(draft: Draft) -> bool:
    return isinstance(draft, partial) and draft.keywords.get("verdict") == "undecided"


def _simpler(workspace: Workspace, query: Query, span: Span) -> Term | None:
    """The same quantity with a random sum written out, its values listed, or its sizes tried one by one."""
    from symprob.model.member_values import with_listed_values
    from symprob.size_search import with_sizes_tried

    if not isinstance(query, Term):
        return None
    if workspace.model.chains:
        from symprob.model.random_lengths import refuse_long_sums, with_sums_unrolled

        refuse_long_sums(workspace.model, query)
        if (unrolled := with_sums_unrolled(workspace.model, query, span)) != query:
            return unrolled
    return with_listed_values(workspace.model, query) or with_sizes_tried(workspace, query, span)


def _is_left_open(found: Answer) -> bool:
    """Whether the facts fell short of one number or verdict, as they would if a name in them were misspelt."""
    match found:
        case ValueAnswer(exact=exact):
            return bool(parameters(exact))
        case Table(rows=rows):
            return any(row.parts for row in rows)
        case Verdict(verdict=verdict):
            return verdict == "depends"
    return isinstance(found, Range)


def answer(engine: Engine, query: Query, notes: list[str], suspects: Suspects = list) -> Draft:
    """The answer to the question. Hints, and the independence that it assumes, are added to `notes`."""
    question = _Question(engine, notes, suspects)
    try:
        draft = question.draft(query)
    except UndefinedValue as fault:
        draft = partial(results.Undefined, reason=fault.reason)
    except Underdetermined as gap:
        raise ModelError(str(gap), hint="give a draw for each value of its parents") from None
    except Unsupported as why:
        hint = "there may be an answer, but symprob gives only what it can prove"
        raise UnsupportedError(str(why), hint=hint) from None
    except Undecided as why:
        raise LimitError(f"the solver could not settle this exactly: {why}", hint="state more of the numbers") from None
    notes += independence_used(engine, question.tables_used())
    notes += map(aside_text, engine.asides(query))
    return draft


class _Question:
    """Finds the kind of answer that a query calls for, and gathers the tables that it rests on."""

    def __init__(self, engine: Engine, notes: list[str], suspects: Suspects) -> None:
        self._engine, self._inquiry, self._notes, self._suspects = engine, Inquiry(engine), notes, suspects
        self._decisions: list[Decision[Finding]] = []

    def tables_used(self) -> list[Sequence[CPT]]:
        return [*self._inquiry.tables_used(), *(tables for each in self._decisions for tables in each.tables_used())]

    def draft(self, query: Query) -> Draft:
        if isinstance(query, Claim):
            return self._verdict(query)
        if self._engine.model.entropies and (found := self._inquiry.fixed_by_shannon(query)) is not None:
            return partial(results.ValueAnswer, exact=found)
        for name in self._engine.model.unlisted(query):
            raise not_listed(name)
        if isinstance(query, Best) or is_argmax(query):
            return self._choice(query)
        return self._table(query) if self._columns(query) else self._value(query)

    def _columns(self, term: Term) -> list[ValueSymbol]:
        """The symbols whose values a table lists. The answer is a formula in any others."""
        return [symbol for symbol in free_symbols(term) if not self._engine.model.is_endless(symbol)]

    def _found(self, term: Term, symbols: Symbols) -> Found:
        found = self._inquiry.value(term, symbols)
        if isinstance(found, str):
            raise ModelError(f"`{found}` is not a number", hint="ask for its probability")
        return found if isinstance(found, tuple) else self._engine.tidied(found)

    def _hint(self, term: Term) -> None:
        from symprob.render.hint_text import hint_text

        self._notes += self._suspects() or map(hint_text, self._inquiry.what_would_settle(term))

    def _value(self, term: Term) -> Draft:
        if not isinstance(found := self._found(term, {}), tuple):
            return partial(results.ValueAnswer, exact=found)
        self._hint(term)
        return partial(results.Range, parts=found)

    def _table(self, term: Term) -> Draft:
        """A row for each value of the symbols at which the quantity is defined."""
        model, symbols, rows, fault = self._engine.model, self._columns(term), [], None
        require_distinct_values(model, [symbol.variable for symbol in symbols if not symbol.among])
        for values in symbol_values(model, symbols):
            try:
                found = self._found(term, values)
            except UndefinedValue as undefined:
                fault = undefined
                continue
            labels = tuple(map(label, values.values()))
            if isinstance(found, tuple):
                rows.append(results.Row(labels, None, found))
            elif found != 0 or self._can_occur(values):
                rows.append(results.Row(labels, found))
        if not rows:
            raise fault or UndefinedValue("it has no rows")
        if any(row.parts for row in rows):
            self._hint(term)
        return partial(results.Table, variables=tuple(symbol.heading for symbol in symbols), rows=tuple(rows))

    def _can_occur(self, values: Symbols) -> bool:
        """False where a `let` takes its value with probability 0."""
        variables, joint = self._engine.model.variables, self._inquiry.evaluator.joint
        lets = (symbol for symbol in values if not symbol.among and variables[symbol.variable].definition)
        with suppress(Underdetermined):
            return all((values[symbol],) in joint((RandomVar(symbol.variable),), TRUE).weights for symbol in lets)
        return True

    def _choice(self, query: Best | Aggregate) -> Draft:
        """`map`, `mle` and `argmax`: all the maximisers, where the facts fix them."""
        term = self._inquiry.evaluator.scores(query) if isinstance(query, Best) else query
        if symbols := free_symbols(term):
            raise ModelError(f"`{symbols[0].variable}` needs a value here", hint=f"write `{symbols[0].variable} = …`")
        require_distinct_values(
            self._engine.model, [symbol.variable for symbol in term.symbols if symbol.has_a_variable]
        )
        try:
            found, witnesses = self._inquiry.best(query) if isinstance(query, Best) else self._inquiry.maximisers(term)
            if not found:
                with budget.allow(Share.VERDICT):
                    return _no_fixed_choice(term, witnesses)
        except Plateau as level:
            self._notes.append("each value in this range is as good as any other")
            return partial(results.Range, parts=level.parts)
        except Unsupported:
            raise
        except Undecided as why:
            return partial(results.Verdict, verdict="undecided", reason=str(why))
        if has_probability(term) and (sizes := _sizes_in(self._engine.model, term, found)):
            self._notes.append(f"this holds where {listed(sizes)} makes the evidence possible")
        variables = tuple(symbol.heading for symbol in term.symbols)
        return partial(results.Choice, variables=variables, best=_labels(found), numbers=_irrational(found))

    def _verdict(self, claim: Claim) -> Draft:
        """`yes` if the claim is proved, `no` if its denial is, and `depends` if both are refuted."""
        from symprob.inference.propositions import Asserted
        from symprob.render import evidence

        affirmed = self._decided(Asserted(claim))
        if affirmed.verdict == "proved" and affirmed.paths and affirmed.paths.open_path is None:
            return partial(results.Verdict, verdict="yes", reason=evidence.blocked_paths(affirmed.paths))
        verdict: Literal["yes", "no", "depends", "undecided"] = "undecided"
        examples: list[results.Example] = []
        if affirmed.verdict == "proved":
            verdict, reason = "yes", self._why(claim, affirmed)
        elif affirmed.failure is None:
            reason = evidence.why_undecided(affirmed.obstacle)
        elif affirmed.witness is None or (denied := self._decided(Asserted(claim, is_affirmed=False))).holds:
            verdict, reason = "no", self._why(claim, affirmed)
        elif denied.witness is None:
            reason = evidence.why_undecided(denied.obstacle)
        else:
            verdict, reason = "depends", evidence.EITHER_WAY
            examples = [evidence.example("holds", denied.witness, claim)]
            examples.append(evidence.example("fails", affirmed.witness, claim))
        reason = evidence.with_open_path(reason, affirmed.paths, holds=verdict == "yes")
        return partial(results.Verdict, verdict=verdict, reason=reason, examples=tuple(examples))

    def _decided(self, asserted: "Asserted") -> "Decision[Finding]":
        from symprob.inference.decide import decide

        self._decisions.append(found := decide(self._engine, asserted))
        if isinstance(found.obstacle, UndefinedValue | Underdetermined):
            raise found.obstacle
        return found

    def _why(self, claim: Claim, decision: "Decision[Finding]") -> str:
        """The reason for a `yes` or a `no`. It quotes numbers only if they are the same in every distribution."""
        from symprob.inference.judge import Compared
        from symprob.render import evidence

        finding = decision.finding
        if finding and decision.is_by_the_tables:
            return evidence.finding_text(finding)
        quoted = finding.quoted if finding else self._sides(claim)
        values = [self._engine.fixed_value(term, Share.QUOTED_VALUE) for term in quoted]
        if quoted and all(value is not None for value in values):
            return evidence.finding_text(finding or Compared(True, quoted, tuple(values)))
        return evidence.always_false(finding) if finding else evidence.always_true(claim)

    def _sides(self, claim: Claim) -> Terms:
        from symprob.inference.judge import sides_of

        if not isinstance(claim, Relation) or free_symbols(claim.formula):
            return ()
        return sides_of(self._engine.with_thresholds(claim.formula))


def _sizes_in(model: FactBase, term: Term, choices: Sequence[Values]) -> list[str]:
    """The whole parameters in these formulas, other than the data that the term observes."""
    free = {name for values in choices for it in values if not isinstance(it, str) for name in parameters(it)}
    data = {side for part in walk(term) if is_op(part, "=") for side in part.operands}
    return [name for name in model.whole if name in free and Param(name) not in data]


def _labels(choices: Sequence[Values]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(map(label, values)) for values in choices)


def _irrational(choices: Sequence[Values]) -> tuple[tuple[Exact, ...], ...]:
    """The choices as numbers, if they all are and some would read badly as labels."""
    flat = [value for values in choices for value in values]
    if any(isinstance(value, str) for value in flat) or all(map(is_rational, flat)):
        return ()
    return tuple(tuple(tidied(as_number(value)) for value in values) for values in choices)


def _no_fixed_choice(term: Aggregate, witnesses: Sequence[Witness]) -> Draft:
    from symprob.render.evidence import example, side_value_text

    shown = tuple(
        example(f"{side_value_text(each.evaluator().maximisers(term))} wins", each, term) for each in witnesses
    )
    reason = f"the facts do not fix which is {'least' if minimised(term) else 'greatest'}"
    return partial(results.Verdict, verdict="depends", reason=reason, examples=shown)
