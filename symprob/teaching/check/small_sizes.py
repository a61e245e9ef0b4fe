"""A chain about families of unknown size: proved for every size, or refuted at the least size that is found."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple, Protocol

from symprob import budget, limits
from symprob.budget import Share, Undecided
from symprob.errors import InconsistentError, ModelError, UnsupportedError
from symprob.inference.any_n.every_size import index_bounds, is_a_choice, least_size, prove_for_every_size
from symprob.inference.decision import Decision, Proof
from symprob.inference.engine import Engine
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Query
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.index_forms import affine
from symprob.model.rewrite import product_of_logs
from symprob.model.terms import (
    TRUE,
    Indexed,
    MemberAggregate,
    MemberValue,
    Param,
    Prob,
    Term,
    Value,
    free_symbols,
    has_probability,
    is_argmax,
    minus,
    op,
    parameters_in,
    walk,
)
from symprob.model.unparse import Unparsed
from symprob.model.unrolling import NoSuchMember, unrolled
from symprob.phrases import with_and
from symprob.render.evidence import BASES
from symprob.results import CheckedStep
from symprob.source import Span
from symprob.teaching.check.chain import Judged, judge_chain, step_between
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.mistakes import WORDS
from symprob.teaching.check.reporting import check, checked_step
from symprob.teaching.laws import NAMES

LARGEST_SIZE = 6  # at which a counterexample is looked for
_USUAL_SIZE = 3  # whose rules are those of the general step
_BY_DEFAULT = {"independence": "independence", "numbers": "given"}  # the rule, by what the proof rests on
_SET_IT = "if they hold at a larger size, set that first, as in `n = 20`"
_NO_VALUE = "a side has no value at the sizes that were tried: a condition is impossible, or a divisor is 0"
_NO_ZEROS = "it is proved provided that no combination of values has probability 0"
_FARTHEST_START = 12  # where the facts rule out the small sizes


class Sized(Protocol):
    """What this needs of a workspace."""

    model: FactBase

    def about(self, *said: Query) -> Engine: ...

    def fixed(self, term: Term) -> Value | None: ...

    def at_sizes(self, sizes: Mapping[str, int], span: Span) -> AbstractContextManager[None]: ...


def sizes_in(model: FactBase, *terms: Term) -> list[str]:
    """The sizes that the terms may depend on."""
    schemas = model.families.about(model, *terms)
    ends = (end for schema in schemas for each in schema.ranges for end in each[1:])
    own = model.subjects(op("=", *terms, *ends, *(term for schema in schemas for term in schema.terms)))
    tied = {*own, *(name for topic in model.topics.about(own) for name in topic.names)}
    return [name for name in model.families.sizes if name in tied]


def visit_small_sizes(
    workspace: Sized, terms: Sequence[Term], within: Term, span: Span, visit: Callable[[dict[str, int]], bool]
) -> None:
    """Calls `visit` with each value of the sizes and free indices, the smallest first, for as long as it gives True.

    Meanwhile the model is unrolled. Raises if the facts rule out every size that is tried.
    """
    model, first, conflicts = workspace.model, None, list[InconsistentError]()
    own, bounds = sizes_in(model, *terms, within), index_bounds(model, terms, within)
    free = sorted({it.name for term in (*terms, within) for it in free_dummies(term)})
    least = {name: _least(workspace, name, terms, within) for name in model.families.sizes}
    for more in range(_FARTHEST_START):
        if first is not None and more >= first + LARGEST_SIZE:
            return
        for extra in sorted(
            (it for it in product(range(more + 1), repeat=len(own)) if max(it, default=0) == more), key=sum
        ):
            sizes = {name: least[name] + its for name, its in zip(own, extra, strict=True)}
            with ExitStack() as stack:
                try:
                    stack.enter_context(workspace.at_sizes(least | sizes, span))
                except InconsistentError as conflict:
                    conflicts.append(conflict)
                    continue
                except ModelError:
                    continue
                top = max((least | sizes).values()) + 1
                for indices in product(range(-top, 2 * top), repeat=len(free)):
                    values = sizes | dict(zip(free, indices, strict=True))
                    exist = all((form.at(least | values).number or 0) >= 0 for form in bounds)
                    with suppress(NoSuchMember):
                        if exist and fold(unrolled(model, within, values), {}) == TRUE:
                            if not visit(values):
                                return
                            first = more if first is None else first
    if first is None and len(conflicts) >= _FARTHEST_START:
        places = [place for place in conflicts[0].facts if place != span]
        raise InconsistentError(
            f"these facts cannot all hold at any of the first {_FARTHEST_START} sizes", places, _SET_IT
        )
    if first is None:
        message = f"none of the first {_FARTHEST_START} sizes has these members and is allowed by the facts"
        raise ModelError(message, span, _SET_IT)


def _least(workspace: Sized, size: str, terms: Sequence[Term], within: Term) -> int:
    """A number that the size cannot be under: its value, if the facts fix it."""
    known = workspace.fixed(Param(size))
    return int(known) if isinstance(known, int | Fraction) else least_size(workspace.model, size, terms, within)


def check_every_size(
    workspace: Sized, lines: Sequence[Term], links: Sequence[str], spans: Sequence[Span], hints: bool, within: Term
) -> list[CheckedStep]:
    """As `reporting.check`. A step that only holds at the sizes that were tried is undecided."""
    # No size settles a range such as `for x > 0`, so only formulas can judge the chain on it.
    is_on_a_line = bool(free_symbols(within) or set(parameters_in(within)) - set(workspace.model.families.sizes))
    by_rules = cache(lambda: _by_rules(workspace, lines, links, spans, hints, within))
    # A bound in n and another parameter splits into many cases, where a small size may refute it at once.
    is_a_bound = within == TRUE and links[0] in ("<", "<=", ">", ">=") and len(links) == 1
    if is_a_bound and set(parameters_in(*lines)) - set(workspace.model.families.sizes) and has_probability(lines[0]):
        with suppress(UnsupportedError, ModelError):
            if by_rules()[0].verdict == "wrong":
                return by_rules()
    by_formulas = _by_formulas(workspace, lines, links, spans, hints, within) if within == TRUE or is_on_a_line else []
    sides = list(pairwise(lines))
    if by_formulas and (is_on_a_line or not any(map(_may_gain, by_formulas, sides, links))):
        return by_formulas
    found = by_rules()
    return [
        other if _may_gain(step, its, link) and step.verdict in ("undecided", other.verdict) else step
        for step, other, its, link in zip(by_formulas or found, found, sides, links, strict=True)
    ]


def _may_gain(step: CheckedStep, sides: Sequence[Term], link: str) -> bool:
    """Whether it lacks a verdict; or is between probabilities, and lacks a law, or a table that refutes it."""
    if step.verdict == "proved" and link != "=" and not any(isinstance(part, Prob) for part in walk(*sides)):
        return False  # the rules name no bound between moments
    says_little = step.verdict == "wrong" or (step.verdict == "proved" and step.rules in ((), ("given",)))
    return step.verdict == "undecided" or (says_little and all(map(has_probability, sides)))


def _by_formulas(
    workspace: Sized, lines: Sequence[Term], links: Sequence[str], spans: Sequence[Span], hints: bool, within: Term
) -> list[CheckedStep]:
    """The steps as an engine judges them that works with the size itself. Empty if the facts have no such engine."""
    parts = (part for part in walk(*lines) if not (is_argmax(part) and part.symbols[0].is_a_parameter))
    is_plain = not any(isinstance(part, MemberValue | MemberAggregate) or is_a_choice(part) for part in parts)
    with suppress(UnsupportedError, ModelError):  # at a known size, the same error says more
        if is_plain and not any(map(free_dummies, (*lines, within))):
            return check(workspace.about(*lines, *[within] * (within != TRUE)), lines, links, spans, hints, within)
    return []


def _by_rules(
    workspace: Sized, lines: Sequence[Term], links: Sequence[str], spans: Sequence[Span], hints: bool, within: Term
) -> list[CheckedStep]:
    model = workspace.model
    sizes = sizes_in(model, *lines, within)
    steps = [_Step(model, lines, at, link, within) for at, link in enumerate(links)]

    def visit(values: dict[str, int]) -> bool:
        plain = [unrolled(model, line, values) for line in lines]
        instance = _Instance(Numbers(workspace.about(*plain)), values, lines, plain, links, spans, hints)
        # Only the whole chain shows a division by 0 that lets its ends differ.
        is_small = instance.size < _USUAL_SIZE and not any(step.is_hard for step in steps)
        chain = instance.judged(0, len(links)) if is_small else []
        for at, step in enumerate(steps):
            if step.is_settled or (step.is_done and not chain):
                continue
            if step.proof and (step.tried or step.is_hard) and not chain:
                if _is_usual(lines[at : at + 2], values) or instance.size >= LARGEST_SIZE - 1:
                    step.rules = instance.rules(at, step.proof)
                    for refuted in instance.judged(0 if links[at] == "∝" else at, at + 1, Share.QUOTED_VALUE)[-1:]:
                        step.note(instance, refuted)  # a counterexample outranks a proof
            elif judged := chain[at : at + 1] or instance.judged(0 if links[at] == "∝" else at, at + 1)[-1:]:
                step.note(instance, judged[0])
            else:
                step.is_hard = True
        return not all(step.is_done for step in steps)

    # Where the work runs out, the steps keep what was found until then.
    with suppress(Undecided, UnsupportedError), budget.allow(Share.SMALL_SIZES):
        visit_small_sizes(workspace, lines, within, spans[0].to(spans[-1]), visit)
    shown = (Unparsed(model.families.as_written(line)) for line in lines[1:])
    return [
        step.marked(it, link, span, sizes, hints)
        for step, it, link, span in zip(steps, shown, links, spans[1:], strict=True)
    ]


class _Instance(NamedTuple):
    """The chain at one value of each size and free index."""

    numbers: Numbers
    values: Mapping[str, int]
    general: Sequence[Term]
    lines: Sequence[Term]
    links: Sequence[str]
    spans: Sequence[Span]
    hints: bool

    @property
    def size(self) -> int:
        return max(self.values.values(), default=_USUAL_SIZE)

    def judged(self, start: int, stop: int, share: Fraction = Share.PROOF) -> list[Judged]:
        """The steps between these lines; none if the work runs out, or no engine takes them."""
        with suppress(Undecided, ModelError, UnsupportedError), budget.allow(share):
            return judge_chain(self.numbers, self.lines[start : stop + 1], self.links[start:stop])
        return []

    def reported(self, at: int, judged: Judged) -> CheckedStep:
        # A refutation has a budget of its own. The search for mistakes gets little of it where the tables are large.
        share = Share.VERDICT if self.size <= _USUAL_SIZE else Share.QUOTED_VALUE
        own = budget.with_solver_time(limits.current().solver_time * share)
        with nullcontext() if judged.decision.holds else own:
            found = checked_step(self.numbers, judged, self.links[at], self.spans[at + 1], [], self.hints)
        if judged.decision.verdict == "wrong" and (scores := self._scores(at)):
            other = self._replace(general=scores, lines=scores, links=["∝"], spans=self.spans[at:])
            mistakes = [it for each in other.judged(0, 1) for it in other.reported(0, each).mistakes]
            said = [line for line in found.message.splitlines() if not line.startswith("it ")]
            said += [f"it looks like {WORDS[it]}" for it in mistakes[:1]]
            return replace(found, mistakes=tuple(mistakes), message="\n".join(said)) if mistakes else found
        return found

    def _scores(self, at: int) -> list[Term]:
        """For a step between two `argmax` over members, their first scores. It has the names of a `∝` between those."""
        sides = [it for it in self.general[at : at + 2] if isinstance(it, Indexed) and is_a_choice(it)]
        firsts = (with_dummies(it.body, {it.dummy: it.low}) for it in sides)
        return [unrolled(self.numbers.engine.model, it, self.values) for it in firsts]

    def rules(self, at: int, proof: Proof) -> tuple[str, ...]:
        """The rules of a proved step. Sums of logs have those of their products."""
        (left, right), link, first = self.lines[at : at + 2], self.links[at], self.lines[0]
        if scores := self._scores(at):
            (left, right), link, first = scores, "∝", scores[0]
        if (products := [it for it in map(product_of_logs, (left, right)) if it])[1:]:
            left, right = products
        found: Sequence[str] = ()
        with suppress(Undecided, ModelError, UnsupportedError), budget.allow(Share.GROUNDS):
            step = step_between(self.numbers.engine, left, link, right, first, TRUE)
            found = self.reported(at, Judged(step, Decision("proved", proof))).rules
        by_default = _BY_DEFAULT.get(proof.rests_on, "")
        return tuple(filter(None, dict.fromkeys(by_default if it == "given" else it for it in found or ["given"])))


def _is_usual(sides: Sequence[Term], values: Mapping[str, int]) -> bool:
    """Whether every list is long enough here for the step to use the rules that it does in general."""
    ranges = (affine(minus(it.high, it.low)) for it in walk(*sides) if isinstance(it, Indexed))
    lengths = [it.at(values).number for it in ranges if it]
    return (
        min(values.values()) > 1 and max(values.values()) >= _USUAL_SIZE and all(it is None or it > 0 for it in lengths)
    )


def settings(values: Mapping[str, int]) -> str:
    return with_and([f"{name} = {value}" for name, value in values.items()])


class _Step:
    """What is known of one step so far."""

    def __init__(self, model: FactBase, lines: Sequence[Term], at: int, link: str, within: Term) -> None:
        self._at, sides = at, lines[at : at + 2]
        self._is_general = bool(sizes_in(model, *sides)) or any(map(free_dummies, sides))
        self.proof: Proof | None = None
        with suppress(Undecided), budget.allow(Share.VERDICT):
            self.proof = prove_for_every_size(model, lines, at, link, within) if self._is_general else None
        self.result: CheckedStep | None = None  # at a size that settles it
        self.values: Mapping[str, int] = {}
        self.tried: list[Mapping[str, int]] = []  # where it holds
        self.rules: tuple[str, ...] | None = None
        self.is_settled = self.is_hard = self._lacks_a_value = False

    @property
    def is_done(self) -> bool:
        return self.is_settled or (self.rules is not None if self.proof else self.is_hard)

    def note(self, instance: _Instance, judged: Judged) -> None:
        """Takes in its verdict at one size. Where a side is never defined, it claims nothing."""
        decision = judged.decision
        if not self._is_general:
            self.result, self.is_settled = instance.reported(self._at, judged), True
        elif decision.holds:
            self.tried.append(instance.values)
            if self.proof and decision.failure:  # at a zero, where the ends of the chain may differ
                self.proof = replace(self.proof, needs_positive=True)
        elif decision.verdict == "undecided":
            self.is_hard |= instance.size > 1
        elif not isinstance(decision.obstacle, UndefinedValue):
            self.result, self.values, self.is_settled = instance.reported(self._at, judged), instance.values, True
        else:
            self._lacks_a_value = True

    def marked(self, expression: Unparsed, link: str, span: Span, sizes: Sequence[str], hints: bool) -> CheckedStep:
        blank = CheckedStep(
            span=span,
            link=link,
            expression=expression,
            verdict="undecided",
            rules=(),
            mistakes=(),
            message="",
            rests_on=None,
            counterexample=None,
        )
        every = f"every {with_and(list(sizes))}"
        if self.result:
            where = f"with {settings(self.values)}: " if self.values and not hints else ""
            return replace(self.result, expression=expression, message=where + self.result.message)
        if self._lacks_a_value and not (self.tried or self.is_hard):
            return replace(blank, message=_NO_VALUE)
        if not (self.proof and (self.tried or self.is_hard)):
            return replace(blank, message=f"no proof was found for {every}{held_at(self.tried, sizes)}")
        rules = self.rules or ()
        by = f"by {with_and([NAMES[rule] for rule in rules])}; " if rules else ""
        found = replace(
            blank,
            verdict="proved",
            rules=rules,
            message=f"{by}true for {every}{BASES[self.proof.rests_on]}",
            rests_on=self.proof.rests_on,
        )
        if self.proof.needs_positive:
            return replace(found, verdict="provided", message=f"{found.message}\n{_NO_ZEROS}")
        return found


def held_at(tried: Sequence[Mapping[str, int]], sizes: Sequence[str]) -> str:
    """The end of a sentence, on the sizes at which no counterexample was found."""
    ends = {name: (min(each[name] for each in tried), max(each[name] for each in tried)) for name in sizes if tried}
    shown = [f"{name} = {low}" if low == high else f"{name} from {low} to {high}" for name, (low, high) in ends.items()]
    return f"; no counterexample was found with {with_and(shown)}, but that proves nothing" if shown else ""
