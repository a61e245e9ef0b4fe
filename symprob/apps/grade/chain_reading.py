"""A student's chains as terms, as far as their sides can be read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice

from symprob import limits
from symprob.apps.grade.event_phrases import probability_mentions
from symprob.apps.grade.extract import Passage, side_text
from symprob.apps.grade.matching import Matching
from symprob.apps.grade.scripted_counts import with_counts_spelt_out
from symprob.apps.grade.standard_normal import with_z_as_phi
from symprob.budget import Undecided
from symprob.errors import LimitError, SymprobError
from symprob.limits import Limits
from symprob.maths.numbers import Scalar, UndefinedValue, is_rational
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.terms import (
    TRUE,
    Calculus,
    Const,
    Moment,
    Prob,
    Term,
    ValueSymbol,
    all_of,
    free_symbols,
    has_probability,
    is_argmax,
    parameters_in,
    walk,
)
from symprob.model.variables import Kind
from symprob.resolve import declarations, statements
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.lexer import tokens
from symprob.syntax.parser import parse
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.rounding.tolerance import as_literal, is_within
from symprob.workspace import Workspace

MOST_SIDES = 40
EQUALITIES = ("=", "≈")
_ENDS_A_PHRASE = re.compile(r"\d+(?: [^\W\d]{3,})?")
_CITES_EQUATIONS = re.compile(r"\(\d\)(?: ?[-+/] ?\(\d\))+|\\d?frac(?:\{\(\d\)\}){2}")
_AT_INFINITY = re.compile(r"(?:\\infty|∞).{0,80}\be\^\{?-\w?(?:\\infty|∞)")
_OF_AN_EVENT = re.compile(r"(?i)\b(?:probability|chance) (?:of|that)(?: the| an?| getting)*$")  # `sum = 7 = 1/6`
_TRUTH = re.compile(r"\b(\w+) ?= ?(T|F|[Tt]rue|[Ff]alse|[Yy]es|[Nn]o)\b")
_CAPITAL = re.compile(r"(?<![^\W\d])(?<!\\)[CK](?![\w^]| ?[(\[])")
_ALL_BUT_EQUAL = Fraction(1, 20)


@dataclass(frozen=True)
class Side:
    """One side of a chain. `term` is None if it cannot be read, and `value` unless it is free of probabilities."""

    text: str
    term: Term | None = None
    value: Scalar | None = None


@dataclass(frozen=True)
class ReadChain:
    """`links` join the sides, in their canonical spellings. The first of them is step `first_step`."""

    sides: tuple[Side, ...]
    links: tuple[str, ...] = ()
    doubts: frozenset[int] = frozenset()  # the sides whose extent was a guess
    line: int = 0
    first_step: int = 1
    within: Term | None = None  # the range of a formula, if the chain is known to be claimed for one

    @property
    def equal_sides(self) -> tuple[Side, ...]:
        """Those up to the first link that is no equality."""
        end = next((at for at, link in enumerate(self.links) if link not in EQUALITIES), len(self.links))
        return self.sides[: end + 1]

    def up_to(self, last: int) -> "ReadChain":
        return ReadChain(self.sides[: last + 1], self.links[:last], self.doubts, self.line)

    def starting_with(self, quantity: Term) -> "ReadChain":
        """The chain of this one's numbers, as a claim about the quantity."""
        sides = [side if side.value is not None else Side(side.text) for side in self.equal_sides]
        links, doubts = ("≈", *self.links[: len(sides) - 1]), frozenset(at + 1 for at in self.doubts)
        return ReadChain((Side("", quantity), *sides), links, doubts, self.line, first_step=0)


def _joined(sides: Sequence[str], links: Sequence[str]) -> str:
    return sides[0] + "".join(f" {link} {each}" for link, each in zip(links, sides[1:], strict=True))


def _with_caption_apart(chain: ReadChain, passage: Passage) -> ReadChain:
    """The 7 in `ways to get 7 = 6` or `sum < 7 = 15/36` ends a phrase, and is no side of the equation."""
    sides, links = chain.sides, chain.links
    is_compared = (
        bool(links)
        and links[0] not in EQUALITIES
        and sides[0].value is None
        and not [*probability_mentions(sides[0].text)]
    )
    is_compared |= len(links) > 1 and sides[0].text.isalpha() and _OF_AN_EVENT.search(passage.context.lead) is not None
    at, is_in_a_phrase = int(is_compared), is_compared or passage.context.lead[-1:].isalpha()
    if not is_in_a_phrase or links[at : at + 1] != ("=",) or not _ENDS_A_PHRASE.fullmatch(sides[at].text):
        return chain
    if sides[at + 1].value in (None, sides[at].value):
        return chain
    doubts = frozenset(each - at for each in chain.doubts if each > at)
    return ReadChain((Side(""), *sides[at + 1 :]), links[at:], doubts, chain.line)


def _with_score_as_joint(chain: ReadChain) -> ReadChain:
    """One class's score, as in `P(spam | x) ∝ 0.2 * 0.9`, is its joint probability with the evidence."""
    head = chain.sides[0]
    if chain.links[:1] != ("∝",) or not isinstance(head.term, Prob) or free_symbols(head.term):
        return chain
    if chain.sides[-1].value is None or not set(chain.links[1:]) <= set(EQUALITIES):
        return chain
    joint = Side(head.text, Prob(all_of([head.term.event, head.term.given]), TRUE))
    return replace(chain, sides=(joint, *chain.sides[1:]), links=("=", *chain.links[1:]))


class ChainReader:
    """Reads one student's chains under one question's facts. It is used inside `Workspace.for_now`."""

    def __init__(self, setting: Workspace, its_limits: Limits, matching: Matching, reads_z: bool = False) -> None:
        self._reads_z = reads_z  # whether a Z that the sheet does not name is the standard normal
        self.setting, self.limits, self.matching = setting, its_limits, matching
        self.is_strained = False  # work was cut off, perhaps halfway through a change
        self._chains: dict[Passage, ReadChain] = {}
        self._times_defined: dict[str, int] = {}

    @contextmanager
    def or_not_at_all(self) -> Iterator[None]:
        """Work that is given up, with all that it stated, if it fails."""
        try:
            with self.setting.all_or_nothing():
                yield
        except (SymprobError, Undecided, UndefinedValue) as error:
            self.is_strained |= isinstance(error, LimitError)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """One such piece of work, under the limits."""
        with self.or_not_at_all(), limits.applied(self.limits):
            yield

    @cached_property
    def _arithmetic(self) -> Numbers:
        return Numbers(self.setting.about())

    def plain(self, term: Term) -> Scalar | None:
        """The value of a term that is only arithmetic on numbers."""
        if isinstance(term, Const):
            return None if isinstance(term.value, str | bool) else term.value
        with self.attempt():
            return self._arithmetic.plain(term)
        return None

    def fixed(self, term: Term) -> Scalar | None:
        """The value that the facts give the quantity."""
        with self.attempt():
            return Numbers(self.setting.about(term)).fixed(term)
        return None

    def define(self, passage: Passage) -> None:
        """Takes in a `let`. A name that is defined twice is not read again, since it would have its first meaning."""
        if passage.name in self._times_defined:
            self._times_defined[passage.name] += 1
            return
        with self.attempt():
            match list(parse(Source(self._readings(passage.text)[0]))):
                case [ast.Let() as statement]:
                    declarations.let(self.setting.scope({}, may_create=False), statement)
                    self._times_defined[passage.name] = 1

    def read(self, passage: Passage) -> ReadChain:
        """The whole chain at once if it can be, since its names then have one role; and else a side at a time."""
        if passage not in self._chains:
            texts = [side_text(side) for side in passage.sides]
            links = tuple(next(tokens(Source(each))).text for each in passage.links)
            terms = self._terms(texts, links) if 1 < len(texts) <= MOST_SIDES else None
            sides = map(self._side, texts, terms) if terms else map(self.side, texts)
            chain = ReadChain(tuple(sides), links, frozenset(passage.doubts), passage.row.line)
            chain = _with_caption_apart(self._with_gloss_apart(chain, passage), passage)
            self._chains[passage] = _with_score_as_joint(chain)
        return self._chains[passage]

    def side(self, text: str) -> Side:
        terms = self._terms([text, "0"], ["="]) if text else None
        return self._side(text, terms[0]) if terms else Side(text)

    def beside(self, head: str, text: str) -> Side:
        """A side of a chain that starts with `head`, which says what its letters stand for."""
        terms = self._terms([head, text], ["="]) if text else None
        return Side(text, terms[1] if terms else None)

    def range_of(self, head: str, condition: str) -> Term | None:
        """A condition on the letters of `head`, such as `0 < y < 1`."""
        with self.attempt():
            match list(parse(Source(f"check {head} = 0 for {condition}"))):
                case [ast.Check() as statement] if statement.within:
                    scope = self.setting.scope({}, may_create=False)
                    return statements.chain_range(scope, statement, statements.chain(scope, statement))
        return None

    def _with_phi(self, text: str) -> str:
        is_free = self._reads_z and not any(map(self.setting.model.names.spelled, "Zz"))
        return with_z_as_phi(text) if is_free else text

    def _with_capitals(self, text: str) -> str:
        """`P(x > 2)` is about X, if X has infinitely many values and nothing else in it is random."""
        model = self.setting.model
        for mention in probability_mentions(text) if model.infinite else ():
            letters = set(re.findall(r"(?<![\w\\])[^\W\d]\w*", mention.inside))
            name = letters.pop() if len(letters) == 1 else ""
            is_a_value = len(name) == 1 and name.upper() in model.variables and name not in model.names.quantities
            if is_a_value and model.has_infinitely_many(name.upper()):
                inside = re.sub(rf"(?<![\w\\]){name}\b", name.upper(), text[mention.start + 1 : mention.end])
                if re.search(r"[<>=≤≥]|\\[lg]eq?\b", inside):
                    text = text[: mention.start + 1] + inside + text[mention.end :]
        return text

    def _with_small_constants(self, text: str) -> str:
        """`K` is the sheet's constant `k`, if no K is known and it stands outside any probability."""
        names = self.setting.model.names

        def as_ours(found: re.Match[str]) -> str:
            is_ours = found[0].lower() in names.quantities and not self._is_a_name(found[0])
            return found[0].lower() if is_ours else found[0]

        return text if [*probability_mentions(text)] else _CAPITAL.sub(as_ours, text)

    def _with_truths(self, text: str) -> str:
        """`B = T` and `B = yes` are `B = 1`, if B is a variable of just 0 and 1, and `B = true` if it is an event."""

        def as_its_value(found: re.Match[str]) -> str:
            variable, holds = self.setting.model.variables.get(found[1]), found[2][0] in "TtYy"
            if variable is None or self._is_a_name(found[2]):
                return found[0]
            if variable.kind is Kind.EVENT:
                return f"{found[1]} = {str(holds).lower()}"
            is_binary = set(islice(variable.support.positions, 3)) == {0, 1}
            return f"{found[1]} = {int(holds)}" if is_binary else found[0]

        return _TRUTH.sub(as_its_value, text)

    def _is_a_name(self, text: str) -> bool:
        return any(map(self.setting.model.names.spelled, (text, text.replace("_", ""))))

    def _readings(self, text: str) -> list[str]:
        return self.matching.readings(
            self._with_truths(self._with_capitals(self._with_small_constants(self._with_phi(text)))),
            has_parameter_p="p" in self.setting.model.names.quantities,
        )

    def _terms(self, texts: Sequence[str], links: Sequence[str]) -> list[Term] | None:
        """None for a name that the problem does not know: as a new event, it would make a true step wrong."""
        text = _joined(texts, links)
        if any(self._times_defined.get(name, 0) > 1 for name in re.findall(r"\w+", text)):
            return None
        counted = _joined([with_counts_spelt_out(each, self._is_a_name) for each in texts], links)
        for reading in (each for spelling in dict.fromkeys([text, counted]) for each in self._readings(spelling)):
            with self.attempt():
                match list(parse(Source(f"check {reading}"))):
                    case [ast.Check() as statement] if len(statement.chain.operands) == len(texts):
                        return statements.chain(self.setting.scope({}, may_create=False), statement)
        return None

    def _side(self, text: str, term: Term) -> Side:
        if isinstance(term, ValueSymbol) or (text in ("e", "pi") and not parameters_in(term)):
            return Side(text)  # more likely a name of the student's
        if _CITES_EQUATIONS.fullmatch(text) or self._is_misread(term):
            return Side(text)
        if has_probability(term) or is_argmax(term) or free_symbols(term):
            return Side(text, term)
        if any(isinstance(part, Calculus) for part in walk(term)) or self._with_phi(text) != text:
            return Side(text, term)  # it is still to be worked out
        if _AT_INFINITY.search(text):
            return Side(text)  # the limit of x e^-x, written as if ∞ were a number
        if not parameters_in(term):
            return Side(text, term, self.plain(term))
        is_unfinished = (
            bool(self.setting.model.infinite) and self.fixed(term) is not None
        )  # as `c/3` is, for a density's c
        return Side(text, term, None if is_unfinished else self._formula(term))

    def _is_misread(self, term: Term) -> bool:
        """Whether the `blue` of `P(no blue)` is any value of a number `Blue`, or `H(P(A), P(B))` that of constants."""
        words = (each.variable for each in free_symbols(term) if len(each.written) > 2)
        if any((found := self.setting.model.variables.get(each)) and found.kind is Kind.NUMBER for each in words):
            return True
        return isinstance(term, Moment) and all(isinstance(each, Prob) for each in term.operands)

    def _formula(self, term: Term) -> Scalar | None:
        """The value of arithmetic on parameters: a number if the facts fix them, and else a formula."""
        if (value := self.fixed(term)) is None:
            with self.attempt():
                formula = outcome_of(term, {})
                return None if isinstance(formula, str) or formula is UNDEFINED else formula
        return value

    def _with_gloss_apart(self, chain: ReadChain, passage: Passage) -> ReadChain:
        """`18/67 (0.27)` is one number in two forms, and no product, if the two are all but equal."""
        start, last = passage.sides[-1][:-1], passage.sides[-1][-1:]
        if not start or not last[0].text.startswith("(") or not last[0].gap or start[-1].kind != "atom":
            return chain
        number, gloss = self.side(side_text(start)), self.side(last[0].text[1:-1].strip(" ~≈="))
        if not is_rational(number.value) or not is_rational(gloss.value) or number.text.strip("()") == gloss.text:
            return chain
        is_a_product = all(re.fullmatch(r"[(\d.)]+", each.text) for each in (number, gloss))
        if is_a_product or not is_within(_ALL_BUT_EQUAL, gloss.value, number.value):
            return chain
        is_worked_after = number.term is not None and as_literal(number.term) is not None and "%" not in gloss.text
        sides = (*chain.sides[:-1], *((gloss, number) if is_worked_after else (number, gloss)))
        return ReadChain(sides, (*chain.links, "≈"), chain.doubts - {len(chain.links)}, chain.line)
