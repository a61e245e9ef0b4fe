"""Matches a student's names for events with the problem's, by their words and by the givens that they restate."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice

from symprob.apps.grade.event_phrases import EventPhrase, in_our_language, phrases_of, probability_mentions
from symprob.apps.grade.phrasing import LONGEST_SEARCHED
from symprob.apps.grade.tidying import BREAK
from symprob.apps.grade.vocabulary import content_words, stem, words_in
from symprob.maths.numbers import Scalar
from symprob.model.facts import FactBase
from symprob.model.names import canonical
from symprob.model.terms import RandomVar, Value, taking
from symprob.model.unparse import text_of
from symprob.model.variables import Kind, label

MOST_MATCHINGS = 6
_MOST_VARIABLES = 30
_MOST_VALUES = 8
_MOST_FREE = 7  # names that only the givens can place
_MOST_TRIED = 1_500

_NEGATIONS = frozenset(
    [
        "not",
        "no",
        "non",
        "t",
        "negative",
        "free",
        "absent",
        "doesnt",
        "dont",
        "isnt",
        "without",
        "never",
        "cannot",
        "ne",
        "не",
        "nicht",
        "kein",
    ]
)
# These make another event of the one that a phrase names.
_QUALIFIERS = frozenset(
    [
        "only",
        "both",
        "neither",
        "either",
        "all",
        "none",
        "any",
        "exactly",
        "least",
        "most",
        "more",
        "less",
        "fewer",
        "first",
        "second",
        "third",
        "last",
        "other",
        "same",
        "next",
        "true",
        "false",
        "twice",
        "again",
        "nor",
        "after",
        "before",
        "then",
        "if",
        "when",
        "or",
        "and",
    ]
)
_OPPOSITES = {"negative": "positive", "tails": "heads", "ham": "spam", "lose": "win", "absent": "present", "no": "yes"}
_ANY_EVENTS = ("AB", "XY")  # as a law is written, whatever the problem
_ILL = ("disease", "ill", "sick", "infected")
_SIGNS = {"+": "positive", "-": "negative", "−": "negative"}
_SYMBOL = r"(?<![\w\\(|])(?P<name>[A-Za-z]{1,3}(?:_?\{?\d\}?)?|[+-])"
_STANDS_FOR = r"[-–]|be|for|that|denotes?|represents?|means|(?:is )?the event"
_MEASURE = re.compile(r"(?<![^\W\d])((?:Pr?|p|E|Var|V|SD) ?(?:[(\[]|\\?\{)[^()\[\]]{1,80}[)\]}])")
_TAKES = re.compile(r"(\w*?) ?(?:^|=) ?(-?\d+)")
_DEFINITIONS = [
    re.compile(
        rf"{_SYMBOL}[\s{BREAK}]*+(?:[:=]|(?<=[\s{BREAK}])(?:{_STANDS_FOR})\s)"
        rf"(?P<words>[^.,;=()]{{3,120}}?)(?=[.,;(]|\s+and [\s{BREAK}]*(?:let )?[A-Z]\w?\b|$)"
    ),
    re.compile(rf"(?P<words>(?:[^\W\d]+ ){{1,3}})\((?:event )?{BREAK}?(?P<name>[A-Z]{{1,3}}\d?){BREAK}?\)"),
]


@dataclass(frozen=True)
class _Target:
    """An event of the problem that a name may stand for, or its complement."""

    variable: str
    value: Value
    holds: bool = True

    @property
    def text(self) -> str:
        event = text_of(taking((RandomVar(self.variable),), (self.value,)))
        return event if self.holds else f"not {event}" if self.value is True else f"not ({event})"

    @property
    def words(self) -> list[str]:
        if isinstance(self.value, bool):
            return [word for word in words_in(self.variable) if len(word) == 1 or content_words(word)] or [
                self.variable
            ]
        return words_in(label(self.value) if isinstance(self.value, str) else f"{self.variable} {label(self.value)}")

    def negated(self, times: int = 1) -> "_Target":
        return _Target(self.variable, self.value, self.holds == (times % 2 == 0))


@dataclass(frozen=True)
class Restated:
    """A probability that the student sets equal to one of the problem's numbers."""

    event: EventPhrase
    value: Fraction


@dataclass(frozen=True)
class Matching:
    """One way to read the student's names. A name that it lacks is the problem's own, or unknown."""

    meanings: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)

    def with_variables(self, text: str) -> str:
        """The text with the problem's names for the student's variables, in its probabilities and moments."""
        for theirs, ours in self.variables.items():
            name = rf"(?<![^\W\d])(?<!\\){re.escape(theirs)}(?!\w)"
            pieces = _MEASURE.split(text)
            pieces[1::2] = [re.sub(name, f" {ours}", each) for each in pieces[1::2]]
            text = "".join(pieces)
        return text

    def readings(self, text: str, has_parameter_p: bool) -> list[str]:
        """The text in our language: as it may be meant, the likeliest first."""
        kept, rebuilt, at, text = "", "", 0, self.with_variables(text)
        for mention in probability_mentions(text):
            if has_parameter_p and text.startswith("p", mention.start):
                continue
            ours = in_our_language(mention.event, lambda phrase: self.meanings.get(phrase, phrase))
            is_renamed = any(phrase in self.meanings for phrase in phrases_of(mention.event))
            kept += f"{text[at : mention.start]} P({ours if is_renamed else mention.inside})"
            rebuilt += f"{text[at : mention.start]} P({ours})"
            at = mention.end
        return list(dict.fromkeys([kept + text[at:], rebuilt + text[at:]]))

    def described(self, text: str) -> str:
        """How the names in the text were read."""
        used = dict.fromkeys(phrase for mention in probability_mentions(text) for phrase in phrases_of(mention.event))
        read = {phrase: self.meanings[phrase] for phrase in used if phrase in self.meanings}
        read = read if self.with_variables(text) == text else dict(self.variables)
        return ", ".join(f"`{theirs}` as {ours}" for theirs, ours in read.items())


def matchings(
    model: FactBase, texts: Sequence[str], restated: Sequence[Restated], value_of: Callable[[str], Scalar | None]
) -> list[Matching]:
    """Each way to read the names in `texts` that fits, and one more than `MOST_MATCHINGS` if there are more.

    `value_of` gives the value of a probability in our language.
    """
    targets = list(_targets(model))
    phrases = dict.fromkeys(
        each for text in texts for mention in probability_mentions(text) for each in phrases_of(mention.event)
    )
    definitions = _definitions(texts, phrases)
    own = [each for each in phrases if not _is_known(model, each)]
    restated = [
        each
        for each in restated
        if not any(_is_qualified(phrase) for phrase in phrases_of(each.event) if phrase in own)
    ]
    worded = {each: found for each in own if (found := _by_words(definitions.get(canonical(each), each), targets))}
    in_a_law = "".join(pair for pair in _ANY_EVENTS if all(each in phrases for each in pair))
    letters = [each for each in own if len(each) == 1 and each not in in_a_law and each not in definitions]
    counts = {takes[1].casefold() for each in own if (takes := _TAKES.fullmatch(each)) and takes[2] not in "01"}
    attempts = [(worded, own), ({}, own)]
    if len(set(restated)) > 1:  # the student may use the problem's letters for other events
        attempts.append(({}, [each for each in phrases if each in own or len(each) == 1]))
    for fixed, free in attempts:
        if fitting := _Search(targets, restated, value_of, counts).fitting(fixed, free):
            best = max(map(_initials, fitting))
            likeliest = [worded | each for each in fitting if _initials(each) == best][: MOST_MATCHINGS + 1]
            return [_matching(_with_initials(each, letters, targets)) for each in likeliest]
    return [_matching(_with_initials(worded, letters, targets))]


def _with_initials(found: dict[str, _Target], letters: Sequence[str], targets: Sequence[_Target]) -> dict[str, _Target]:
    """Also each letter that is left and starts the name of just one event, which no other letter stands for."""
    taken = {target.variable for phrase, target in found.items() if len(phrase) == 1 and phrase.isalpha()}
    events = [each for each in targets if each.value is True and each.variable not in taken and len(each.variable) > 2]
    starting = {
        letter: [each for each in events if each.variable[0].casefold() == letter.casefold()] for letter in letters
    }
    return {letter: its[0] for letter, its in starting.items() if len(its) == 1} | found


def _matching(found: Mapping[str, _Target]) -> Matching:
    return Matching({phrase: target.text for phrase, target in found.items() if phrase != target.text})


def _targets(model: FactBase) -> Iterator[_Target]:
    for name, variable in islice(model.variables.items(), _MOST_VARIABLES):
        if variable.kind is Kind.EVENT:
            yield _Target(name, True)
        elif len(values := variable.support.positions) <= _MOST_VALUES:
            yield from (_Target(name, value) for value in values)


def _is_known(model: FactBase, phrase: str) -> bool:
    """Whether the phrase is written in the problem's own names."""
    names = re.findall(r"[^\W\d]\w*", re.sub(r"\\[A-Za-z]+", " ", phrase))
    known = (
        bool(model.names.spelled(each)) or any(v == each for _, v in model.names.values_in_any_case(each))
        for each in names
    )
    return bool(names) and all(known)


def _definitions(texts: Iterable[str], phrases: Iterable[str]) -> dict[str, str]:
    """The words that each short name is brought in with. One that is given two meanings has none."""
    wanted, found = {canonical(each) for each in phrases}, dict[str, set[str]]()
    for text in texts:
        for each in (each for pattern in _DEFINITIONS for each in pattern.finditer(text[:LONGEST_SEARCHED])):
            name = canonical(re.sub("[{}]", "", each["name"]))
            if name in wanted and re.search(r"[^\W\d]{3}", words := each["words"]):
                found.setdefault(name, set()).add(words.strip())
    return {name: min(words) for name, words in found.items() if len(words) == 1}


def _by_words(phrase: str, targets: Sequence[_Target]) -> _Target | None:
    """The one event that the phrase names, if its other words do not make it another."""
    phrase = re.sub(r"(?<!\w)[-+−](?!\w)", lambda sign: f" {_SIGNS[sign[0]]} ", phrase)
    phrase = re.sub(r"(?<=\w{3})_c$", " not", phrase)  # the complement's c, set too low
    words = words_in(
        re.sub(r"(?<=\w )a(?= )|^[aA](?= (?!is|was|has|draw)[a-z]{2})", "", phrase)
    )  # the article names nothing
    if re.search(r"[=<>≤≥^\\]", phrase) or not words:
        return None
    named = [(target, 0) for target in targets if all(any(_is_like(w, each) for w in words) for each in target.words)]
    named += [(target, 1) for target in targets if any(_is_opposite(word, target) for word in words)]
    if not named and (content := content_words(phrase)) and len(content[0]) > 2:
        named = [(each, 0) for each in targets if all(any(_is_like(w, name) for name in each.words) for w in content)]
    fullest = [each for each in named if not any(set(each[0].words) < set(other.words) for other, _ in named)]
    if len(fullest) != 1:
        return None
    target, flips = fullest[0]
    others = [word for word in words if not any(_is_like(word, each) for each in target.words)]
    if not _QUALIFIERS.isdisjoint(others) or any(word.isdecimal() for word in others):
        return None
    return target.negated(flips + sum(word in _NEGATIONS and not _is_opposite(word, target) for word in others))


def _is_qualified(phrase: str) -> bool:
    return not _QUALIFIERS.isdisjoint(words_in(phrase))


def _is_like(word: str, name: str) -> bool:
    is_cut_short = len(word) > 2 and word not in _NEGATIONS and name.startswith(word)
    return stem(word) == stem(name) or is_cut_short or (name in ("pos", "neg") and word.startswith(name))


def _is_opposite(word: str, target: _Target) -> bool:
    if target.value is not True or len(target.words) != 1:
        return False
    if word in ("healthy", "well"):
        return any(_is_like(each, target.words[0]) for each in _ILL)
    return any(_is_like(word, one) and _is_like(other, target.words[0]) for one, other in _OPPOSITES.items())


def _initials(found: Mapping[str, _Target]) -> int:
    """How many of the names start as their events do."""
    return sum(target.holds and phrase[:1].casefold() == target.words[0][0] for phrase, target in found.items())


class _Search:
    """Tries each event for each name, and keeps the choices under which every restated given is true."""

    def __init__(
        self,
        targets: Sequence[_Target],
        restated: Sequence[Restated],
        value_of: Callable[[str], Scalar | None],
        counts: Collection[str],
    ) -> None:
        self.counts = counts  # the student's variables that are more than 0 or 1
        self.choices = [
            each for target in targets for each in (target, target.negated()) if each.holds or target.value is True
        ]
        self.restated, self.value_of, self.tries = list(dict.fromkeys(restated)), value_of, _MOST_TRIED

    def fitting(self, fixed: Mapping[str, _Target], own: Sequence[str]) -> list[dict[str, _Target]]:
        used = dict.fromkeys(each for given in self.restated for each in phrases_of(given.event))
        free = [each for each in used if each in own and each not in fixed]
        if len(free) > _MOST_FREE:
            return []
        found = list(islice(self._extended(dict(fixed), free, self.restated), 50))
        return found if self.tries > 0 else []

    def _extended(
        self, chosen: dict[str, _Target], free: Sequence[str], waiting: Sequence[Restated]
    ) -> Iterator[dict[str, _Target]]:
        ready = [each for each in waiting if set(free).isdisjoint(phrases_of(each.event))]
        if not all(self._holds(each, chosen) for each in ready):
            return
        if not free:
            yield chosen
            return
        taken = {target for phrase, target in chosen.items() if len(phrase) < 4}
        choices = (each for each in self.choices if self._may_mean(free[0], each))
        for target in (each for each in choices if each not in taken or len(free[0]) > 3):
            yield from self._extended(
                chosen | {free[0]: target}, free[1:], [each for each in waiting if each not in ready]
            )

    def _may_mean(self, phrase: str, target: _Target) -> bool:
        """`X = 2` may be a label or another variable's 2, but no other number or event. `X > 2` is no number."""
        if re.search(r"[<>≤≥]|\\[lg]eq?\b", phrase) and target.value not in (0, 1):
            return isinstance(target.value, str)
        found = _TAKES.fullmatch(phrase)
        if not found or found[1].casefold() not in self.counts:
            return True
        return isinstance(target.value, str) or label(target.value) == found[2]

    def _holds(self, given: Restated, chosen: Mapping[str, _Target]) -> bool:
        self.tries -= 1
        text = in_our_language(given.event, lambda phrase: chosen[phrase].text if phrase in chosen else phrase)
        return self.tries > 0 and self.value_of(f"P({text})") == given.value
