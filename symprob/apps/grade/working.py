"""The verdicts on the steps of a student's chains."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby, pairwise

from symprob.apps.grade.candidate import is_a_float_for, is_finite_constant, is_one_number
from symprob.apps.grade.chain_reading import EQUALITIES, MOST_SIDES, ChainReader, ReadChain, Side
from symprob.apps.grade.matching import Matching
from symprob.apps.grade.plausibility import is_no_law
from symprob.errors import LimitError
from symprob.inference.decide import decide
from symprob.inference.propositions import Step
from symprob.limits import Limits
from symprob.maths.numbers import Scalar, UndefinedValue, is_rational
from symprob.model.terms import TRUE, Const, Op, Term, free_symbols, has_probability
from symprob.render.evidence import obstacle_text
from symprob.source import NOWHERE
from symprob.teaching.check.chain import Judged, judge_chain
from symprob.teaching.check.feedback import advice, rounding_notes
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.mistakes import WORDS, diagnose
from symprob.teaching.check.reporting import check
from symprob.teaching.check.rounding.candidates import rounded_results
from symprob.teaching.check.rounding.tolerance import as_literal, is_within
from symprob.workspace import Workspace

_SAME_SIZE = Fraction(1, 4)  # a number this close to 100 times another may be its percentage


@dataclass(frozen=True)
class Fault:
    """A step that is wrong or undecided. `step` counts its chain's links from 1; at 0 the chain starts wrongly."""

    line: int
    step: int
    judged: Judged
    mistake: str
    reason: str  # may give right values
    is_a_guess: bool  # it is unclear where its text starts or ends

    @property
    def is_wrong(self) -> bool:
        return self.judged.decision.verdict == "wrong" and not self.is_a_guess

    @property
    def casts_doubt(self) -> bool:
        """A step whose extent was a guess could not be read, unless it looks like arithmetic and its result."""
        step = self.judged.step
        is_arithmetic = not (is_one_number(step.left) or has_probability(step.left) or free_symbols(step.left))
        return not self.is_a_guess or (is_arithmetic and is_one_number(step.right))

    @property
    def may_be_rounding(self) -> bool:
        return self.mistake == "early-rounding" or self.judged.is_rounded_too_early

    @property
    def hint(self) -> str:
        return f"it looks like {WORDS[self.mistake]}" if self.mistake else ""

    def worded(self, detail: str) -> str:
        if self.is_a_guess:
            return f"in line {self.line}, it is unclear where the text of a step starts or ends"
        if self.step:
            verdict = f"step {self.step} in line {self.line} is {'wrong' if self.is_wrong else 'undecided'}"
        elif is_one_number(self.judged.step.right):
            return self.hint
        else:
            verdict = "this is not the quantity asked" if self.is_wrong else "this may not be the quantity asked"
        return f"{verdict}: {detail}" if detail else verdict


@dataclass(frozen=True)
class Findings:
    """What the steps of one chain come to."""

    steps: tuple[Judged, ...] = ()
    faults: tuple[Fault, ...] = ()
    roundings: tuple[str, ...] = ()  # a line of feedback for each rounded step
    is_cut_short: bool = False  # by a limit


class Checker(ChainReader):
    """Also judges the chains. With `explain`, a wrong step gets its two values in words."""

    def __init__(
        self, setting: Workspace, its_limits: Limits, matching: Matching, explain: bool, reads_z: bool = False
    ) -> None:
        super().__init__(setting, its_limits, matching, reads_z)
        self._explain = explain
        self._findings: dict[ReadChain, Findings] = {}

    def judge(self, chain: ReadChain) -> Findings:
        """The verdicts on the steps between its readable sides. Its accepted roundings then serve later chains."""
        if chain not in self._findings:
            found = [
                self._judged(chain, places) for run in _readable_runs(chain) for places in self._claims(chain, run)
            ]
            self._findings[chain] = Findings(
                tuple(step for each in found for step in each.steps),
                tuple(fault for each in found for fault in each.faults),
                tuple(note for each in found for note in each.roundings),
                any(each.is_cut_short for each in found),
            )
        return self._findings[chain]

    def _judged(self, chain: ReadChain, places: Sequence[int]) -> Findings:
        sides = [chain.sides[at] for at in places]
        links = ["≈" if "≈" in chain.links[start:end] else chain.links[start] for start, end in pairwise(places)]
        with self.attempt():
            within = chain.within or TRUE
            said = [*(side.term for side in sides if side.term), *([] if within == TRUE else [within])]
            numbers = Numbers(self.setting.about(*said))
            lines = _on_one_scale(numbers, sides)
            judged = judge_chain(numbers, lines, links, within)
            faults = {
                at: _fault(numbers, chain, places[at : at + 2], each)
                for at, each in enumerate(judged)
                if not each.decision.holds and not _ends_in_a_float(numbers, each.step)
            }
            if self._explain and any(fault.is_wrong for fault in faults.values()):
                with suppress(LimitError):  # fuller words are never worth a verdict
                    steps = check(numbers.engine, lines, links, [NOWHERE] * len(lines), within=within)
                    faults = {at: replace(each, reason=steps[at].message or each.reason) for at, each in faults.items()}
            rounded = [each for each in judged if each.decision.holds and each.rounding]
            if rounded and all(each.decision.verdict in ("proved", "rounded") for each in judged):
                for result in rounded_results(numbers, lines, links):
                    self.setting.model.journal.append(self.setting.model.rounded_results, result)
            notes = (f"≈ {'; '.join(rounding_notes(each))}" for each in rounded)
            return Findings(tuple(judged), tuple(faults.values()), tuple(notes))
        return Findings(is_cut_short=True)

    def _claims(self, chain: ReadChain, run: list[int]) -> list[list[int]]:
        """The run, cut at each equation to be solved: `P(X < x) = 0.95` is no claim about every x."""
        if chain.within is not None:
            return [run]

        def has_a_letter(at: int) -> bool:
            return any(map(self.setting.model.is_endless, free_symbols(chain.sides[at].term or TRUE)))

        return [places for _, group in groupby(run, has_a_letter) if len(places := list(group)) > 1]

    def holds(self, left: Term, right: Term, within: Term) -> bool:
        """Whether the two are equal wherever they are defined in a range."""
        with self.attempt():
            decision = decide(self.setting.about(left, right, within), Step(left, "=", right, within=within))
            return decision.holds or isinstance(decision.obstacle, UndefinedValue)
        return False

    def lawless_step(self, chain: ReadChain) -> int | None:
        """The first step in names that could not be matched which is no law, whatever they mean."""
        for step, (link, (left, right)) in enumerate(zip(chain.links, pairwise(chain.sides), strict=True), 1):
            is_unread = link == "=" and None in (left.term, right.term) and chain.doubts.isdisjoint([step - 1, step])
            if is_unread and is_no_law(left.text, right.text, lambda text: self.side(text).value):
                return step
        return None


def _readable_runs(chain: ReadChain) -> Iterator[list[int]]:
    """The places of the readable sides. An unreadable one is passed over between equalities, and else ends a run."""
    runs: list[list[int]] = []
    for at in (at for at, side in enumerate(chain.sides[:MOST_SIDES]) if side.term):
        between = chain.links[runs[-1][-1] : at] if runs else ()
        if len(between) == 1 or (between and all(link in EQUALITIES for link in between)):
            runs[-1].append(at)
        else:
            runs.append([at])
    return (run for run in runs if len(run) > 1)


def _ends_in_a_float(numbers: Numbers, step: Step) -> bool:
    """Whether the step is off only by the noise in a computer's last digits."""
    literal = as_literal(step.right)
    if step.link not in EQUALITIES or literal is None or not is_a_float_for(literal, literal.value):
        return False
    value = numbers.fixed(step.left)
    return value is not None and is_finite_constant(value) and is_a_float_for(literal, value)


def _on_one_scale(numbers: Numbers, sides: Sequence[Side]) -> list[Term]:
    """The lines, with each percentage that lacks its sign as a share, as in `45 + 35 = 80%`."""
    terms = [side.term for side in sides if side.term]
    shares = [side.value for side in sides if "%" in side.text]
    if has_probability(terms[0]) and any(is_rational(side.value) and side.value > 1 for side in sides):
        shares.append(numbers.fixed(terms[0]))
    elif not shares:
        shares.append(sides[0].value)
    scaled = zip(terms, sides, strict=True)
    return [_as_a_share(term) if _is_a_percentage(side.value, shares) else term for term, side in scaled]


def _is_a_percentage(value: Scalar | None, shares: Sequence[Scalar | None]) -> bool:
    known = (each for each in shares if is_rational(each) and 0 < each <= 1)
    return is_rational(value) and any(is_within(_SAME_SIZE, value, 100 * each) for each in known)


def _as_a_share(term: Term) -> Term:
    if (literal := as_literal(term)) and not literal.text.endswith("%"):
        return Const(literal.value / 100, f"{literal.text}%")
    return Op("/", (term, Const(100)))


def _fault(numbers: Numbers, chain: ReadChain, sides: Sequence[int], judged: Judged) -> Fault:
    step = sides[-1] - 1 + chain.first_step if sides[0] or chain.first_step else 0
    diagnosis = diagnose(numbers, judged)
    if not step:  # the student never claimed that this is arithmetic on the quantity
        diagnosis.mistakes = [each for each in diagnosis.mistakes if each != "arithmetic"]
    mistake = "early-rounding" if "early-rounding" in diagnosis.mistakes else next(iter(diagnosis.mistakes), "")
    reason = "\n".join(advice(judged, replace(diagnosis, assumption=None))) or obstacle_text(judged.decision)
    return Fault(chain.line, step, judged, mistake, reason, not chain.doubts.isdisjoint(sides))
