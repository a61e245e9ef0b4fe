"""Whether a student's chains prove a comparison: one chain, several that meet, or equations that lead to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, takewhile
from typing import TypeAlias

from symprob.apps.grade.chain_reading import ReadChain
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.sameness import are_one_quantity, are_same, normal_form
from symprob.apps.grade.working import Checker, Findings
from symprob.inference.propositions import Step
from symprob.maths.numbers import is_rational
from symprob.model.claims import Independence, Query, Relation
from symprob.model.facts import FactBase
from symprob.model.terms import (
    LINKS,
    MIRRORED,
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Prob,
    RandomVar,
    Term,
    all_of,
    is_op,
    minus,
    op,
    with_children,
)
from symprob.model.variables import Kind
from symprob.teaching.check.rules import needs_no_rule, rules_needed

_MOST_LINES = 60
_Linear: TypeAlias = dict[int | None, Fraction]  # how much of each line, and the constant


@dataclass(frozen=True)
class Attempt:
    """The chains that are offered as a proof. `doubt` is why a person should look even if every step holds."""

    passages: tuple[Passage, ...]
    doubt: str = ""


def as_comparison(model: FactBase, claim: Query) -> Step | None:
    """The one comparison that the claim is. Two events are independent if `P(A, B) = P(A) P(B)`."""
    match claim:
        case Relation(Op(link, (left, right))) if link in LINKS:
            return Step(left, link, right)
        case Independence(((one,), (other,)), (), condition) if model.kind(one) is model.kind(other) is Kind.EVENT:
            return Step(
                Prob(all_of([one, other]), condition), "=", op("*", Prob(one, condition), Prob(other, condition))
            )
    return None


class ProofReader:
    """Looks for a proof of one claim among some chains."""

    def __init__(self, checker: Checker, claim: Step, passages: Sequence[Passage]) -> None:
        self.checker, self.claim, self.model = checker, claim, checker.setting.model
        self.chains = {each: checker.read(each) for each in passages if each.links and each.row.kind != "table"}
        self._lines: list[Term] = []
        self._is_by_spelling = are_one_quantity(self.model, claim.left, claim.right)  # as in De Morgan's laws
        self.left, self.right = self._place(claim.left), self._place(claim.right)

    def _place(self, term: Term) -> int:
        """A number for the line, which lines that are the same share."""
        form = normal_form(self.model, term)
        found = (
            at
            for at, each in enumerate(self._lines[:_MOST_LINES])
            if form == each or (not self._is_by_spelling and are_same(self.model, form, each))
        )
        if (at := next(found, len(self._lines))) == len(self._lines):
            self._lines.append(form)
        return at

    def _places(self, chain: ReadChain) -> list[int | None]:
        return [None if side.term is None else self._place(side.term) for side in chain.sides]

    def attempt(self) -> Attempt | None:
        """The best that there is, or None if no chain has a side of the claim."""
        ends = {self.left, self.right}
        touching = [each for each, chain in self.chains.items() if not ends.isdisjoint(self._places(chain))]
        if not touching:
            return None
        restating = [each for each in touching if set(self._places(self.chains[each])) <= ends]
        arguing = [each for each in self.chains if each not in restating]
        sound = [each for each in arguing if not self.findings(each).faults]
        if found := self._through_chains(sound) or self._through_chains(arguing):
            return found
        if run := self._run_of_equations():
            return run
        if restating and (combined := self._by_combining(sound, restating[-1])):
            return combined
        if len(restating) == len(touching):
            return Attempt(tuple(restating), "the proof only restates the claim")
        return Attempt(tuple(touching), "no chain of its steps leads from one side of the claim to the other")

    def _through_chains(self, passages: Sequence[Passage]) -> Attempt | None:
        """The chains along a path of steps from the left side to the right, whose links add up to the claim's."""
        steps = [step for each in passages for step in self._steps(each)]
        wanted = self.claim.link
        for direction in ("<", ">") if wanted == "!=" else (wanted[0],):
            allowed = {"=", direction, f"{direction}=", *(["!="] if wanted == "!=" else [])}
            for path in _paths(self.left, self.right, [step for step in steps if step[1] in allowed]):
                others = [link for _, link, _, _ in path if link != "="]
                if _adds_up(others, wanted):
                    used = tuple(dict.fromkeys(passage for *_, passage in path))
                    return Attempt(used, "the proof rests on rounded numbers" if self._leans_on_rounding(used) else "")
        return None

    def _by_combining(self, passages: Sequence[Passage], conclusion: Passage) -> Attempt | None:
        """Equations above the conclusion, if adding and subtracting them gives it."""
        above = set(takewhile(lambda each: each is not conclusion, self.chains))
        used = [each for each in passages if each in above]
        steps = [step for each in used for step in self._steps(each) if step[1] == "=" and step[0] < step[2]]
        equations = [self._linear(minus(self._lines[start], self._lines[end])) for start, _, end, _ in steps]
        claim = self._linear(minus(self._lines[self.left], self._lines[self.right]))
        is_shown = self.claim.link == "=" and any(claim.values()) and _is_a_combination(claim, equations)
        return Attempt((*used, conclusion)) if is_shown and not self._leans_on_rounding(used) else None

    def _linear(self, term: Term, factor: int = 1) -> _Linear:
        """The term as a sum, whose other parts are known by their places."""
        total: _Linear = defaultdict(Fraction)
        if is_op(term, "+", "-"):
            for at, part in enumerate(term.operands):
                is_taken_off = term.operator == "-" and (at > 0 or len(term.operands) == 1)
                for place, amount in self._linear(part, -factor if is_taken_off else factor).items():
                    total[place] += amount
        elif isinstance(term, Const) and is_rational(term.value):
            total[None] = factor * Fraction(term.value)
        else:
            total[self._place(term)] = Fraction(factor)
        return total

    def _steps(self, passage: Passage) -> Iterator[tuple[int, str, int, Passage]]:
        """Each step in both directions, but for one that is the claim itself."""
        chain = self.chains[passage]
        for at, (link, (start, end)) in enumerate(zip(chain.links, pairwise(self._places(chain)), strict=True)):
            is_read = chain.doubts.isdisjoint([at, at + 1])
            if (
                is_read
                and start is not None
                and end is not None
                and not self._is_the_claim(self._lines[start], self._lines[end])
            ):
                link = "=" if link == "≈" else link
                yield from ((start, link, end, passage), (end, MIRRORED.get(link, link), start, passage))

    def _is_the_claim(self, left: Term, right: Term) -> bool:
        """Whether the step says no more and no less than the claim, once complements and bars are written out."""
        if {self._place(left), self._place(right)} == {self.left, self.right}:
            return True
        claim = _by_definition(minus(self.claim.left, self.claim.right))
        steps = (_by_definition(minus(*sides)) for sides in ((left, right), (right, left)))
        is_alike = not self._is_algebra(claim, ZERO) and (
            any(self._is_algebra(claim, step) for step in steps) or self._is_the_claim_scaled(left, right)
        )
        return is_alike and not self._is_a_law_with_independence(left, right)

    def _is_the_claim_scaled(self, left: Term, right: Term) -> bool:
        """Whether it is the claim with both sides divided by one thing, as `P(A | B) = P(A)` is for independence."""
        one, other = _by_definition(self.claim.left), _by_definition(self.claim.right)
        left, right = _by_definition(left), _by_definition(right)
        if ZERO in (one, other):
            return False
        return any(self._is_algebra(op("*", one, a), op("*", other, b)) for a, b in ((right, left), (left, right)))

    def _is_a_law_with_independence(self, left: Term, right: Term) -> bool:
        """Whether it is one law with `P(A) P(B)` for `P(A, B)`, which the claim is not."""
        stated, written = _unfactored(minus(self.claim.left, self.claim.right)), minus(left, right)
        if (step := _unfactored(written)) == written or self._is_algebra(_by_definition(stated), ZERO):
            return False
        return self._rules(_unfactored(left), _unfactored(right)) == 1 and not self._is_algebra(step, stated)

    def _leans_on_rounding(self, passages: Sequence[Passage]) -> bool:
        if not any(step.rounding for each in passages for step in self.findings(each).steps):
            return False
        left, right = self.checker.fixed(self.claim.left), self.checker.fixed(self.claim.right)
        return left is None or left != right or self.claim.link != "="

    @cached_property
    def _identities(self) -> list[ReadChain]:
        """The equations between events, each as one between their probabilities."""
        unread = (
            each for each in self.chains.values() if set(each.links) == {"="} and not any(s.term for s in each.sides)
        )
        found = (replace(each, sides=tuple(self.checker.side(f"P({s.text})") for s in each.sides)) for each in unread)
        return [each for each in found if all(side.term for side in each.sides)]

    def line_of_a_false_identity(self) -> int | None:
        """Where the proof says that two events are equal, though they do not even have one probability."""
        return next((each.line for each in self._identities if self.checker.judge(each).faults), None)

    def findings(self, passage: Passage) -> Findings:
        return self.checker.judge(self.chains[passage])

    def _run_of_equations(self) -> Attempt | None:
        """Equations of which the first is one rule, each next follows by one rule, and only the last is the claim."""
        ends = {self.left, self.right}
        equations = [(each, chain) for each, chain in self.chains.items() if set(chain.links) == {"="}]
        last = next(
            (
                at
                for at, (_, chain) in enumerate(equations)
                if {self._places(chain)[0], self._places(chain)[-1]} == ends
            ),
            None,
        )
        if self.claim.link != "=" or not last:
            return None
        run: list[Passage] = []
        later: tuple[Term, Term] | None = None
        for passage, chain in reversed(equations[: last + 1]):
            left, right = chain.sides[0].term, chain.sides[-1].term
            if left is None or right is None or (needed := self._rules(left, right)) == 0:
                continue
            if later and not self._follows((left, right), later):
                continue
            run, later = [passage, *run], (left, right)
            is_shown = len(chain.sides) > 2 and None not in self._places(chain)
            is_given = is_shown or needed == 1
            if len(run) > 1 and is_given and (self._identities or not self._is_the_claim(left, right)):
                return Attempt(tuple(run))
        return None

    def _follows(self, earlier: tuple[Term, Term], later: tuple[Term, Term]) -> bool:
        """Whether one rule leads from the earlier equation to the later, once terms may change sides or be cleared."""
        (a, b), (c, d) = earlier, later
        pairs = [(minus(a, b), minus(c, d)), (minus(a, b), minus(d, c))]
        pairs += [(op("/", a, b), op("/", c, d)), (op("/", a, b), op("/", d, c))]
        return any(self._rules(*pair) in (0, 1) for pair in pairs)

    def _is_algebra(self, left: Term, right: Term) -> bool:
        with self.checker.attempt():
            return needs_no_rule(self.checker.setting.about(left, right), Step(left, "=", right))
        return False

    def _rules(self, left: Term, right: Term) -> int | None:
        with self.checker.attempt():
            return rules_needed(self.checker.setting.about(left, right), Step(left, "=", right))
        return None


def _by_definition(term: Term) -> Term:
    """The term with `P(A | B)` as `P(A, B) / P(B)`, and `P(not A)` as `1 - P(A)`."""
    match term:
        case Prob(event, given) if given != TRUE:
            return op("/", Prob(all_of([event, given]), TRUE), _by_definition(Prob(given, TRUE)))
        case Prob(Op("not", (event,))):
            return minus(ONE, Prob(event, TRUE))
    return term if isinstance(term, Prob) else with_children(term, _by_definition)


def _unfactored(term: Term) -> Term:
    """The term with `P(A) P(B)` as `P(A, B)`."""
    match term:
        case Op("*", (Prob(RandomVar() as one, given), Prob(RandomVar() as other, also))) if given == also:
            return Prob(all_of([one, other]), given)
    return term if isinstance(term, Prob) else with_children(term, _unfactored)


def _paths(
    start: int, end: int, steps: Sequence[tuple[int, str, int, Passage]]
) -> Iterator[list[tuple[int, str, int, Passage]]]:
    """A shortest path with each set of links."""
    reached: dict[tuple[int, frozenset[str]], list[tuple[int, str, int, Passage]]] = {(start, frozenset()): []}
    waiting = list(reached)
    for place, links in waiting:
        if place == end:
            yield reached[place, links]
            continue
        for step in (each for each in reversed(steps) if each[0] == place):
            if (state := (step[2], links | {step[1]} - {"="})) not in reached:
                reached[state] = [*reached[place, links], step]
                waiting.append(state)


def _is_a_combination(wanted: _Linear, sums: Sequence[_Linear]) -> bool:
    """Whether multiples of the sums add up to the wanted one, by elimination."""
    rows = [*sums[:_MOST_LINES], wanted]
    while len(rows) > 1:
        pivot = rows.pop(0)
        for place in [each for each, amount in pivot.items() if amount][:1]:
            shares = [row.get(place, 0) / pivot[place] for row in rows]
            rows = [
                {each: row.get(each, 0) - share * pivot.get(each, 0) for each in {*row, *pivot}}
                for row, share in zip(rows, shares, strict=True)
            ]
    return not any(rows[0].values())


def _adds_up(links: Sequence[str], wanted: str) -> bool:
    """Whether links that point one way, with any number of `=` between, give the wanted one."""
    if wanted == "!=":
        return links == ["!="] or ("!=" not in links and not {"<", ">"}.isdisjoint(links))
    return wanted in links or wanted not in ("<", ">")
