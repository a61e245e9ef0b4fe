"""Labels as people type them: `Problem 2`, `Q3`, `2.8`, `(a)`, `Part B`, `2(a)`, `ii.`."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from symprob.apps.grade.phrasing import cites
from symprob.apps.grade.tidying import POINTS
from symprob.io.documents.problem_words import PROBLEM_WORDS

Atoms: TypeAlias = tuple[str, ...]  # `2.08(a)` is ("2", "8", "a")
CounterKind: TypeAlias = Literal["arabic", "letter", "roman"]

LOOSE = "a"  # the shape of a letter without its bracket or point, which may also be a name
ANSWER_TO = "answer"  # the shape of `Answer 2:`
HOMEWORK = "homework"  # the shape of `Homework 2.3`, which may also be the file's title

_ALPHABETS = ("abcdefghijklmnopqrstuvwxyz", "абвгдежзик", "αβγδεζ", "가나다라마바")
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
SPELT = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

_PROBLEM = "|".join([*PROBLEM_WORDS, "q"])
_SOLUTION = r"(?:solution|answer|ans|sol)s?(?: to| for| of)?"
_LETTER = r"[a-zабвгдежзикαβγδ가나다라마]"
_COUNTER = rf"(?:{'|'.join(reversed(_ROMAN))}|{_LETTER})"
_NUMBERED = r"\d{1,3}(?:[.-]\d{1,3}){0,3}(?:[A-Z]\d{1,2})?"
_SPACED_PART = rf"\s{_LETTER}(?=[.):])|\s(?-i:[A-H](?=\s[A-Z][a-z]))"
WITH_PART = rf"{_NUMBERED}(?:\s?\({_COUNTER}\)|[._-]?{_COUNTER}(?![\w(])|{_SPACED_PART})?"
_END = r"(?![\w%]|[.,]\d|\s*[=/*×<>≈])[.:)]*"
_NOISE = re.compile(rf"(?:- \[[ x]\]|[^\w([{{\\$=<>≈+.¬~!|√-]|[-+](?=\s+\S{{1,4}}[.)]\s)|{POINTS})*")
_WORDED = {
    "problem": re.compile(
        rf"(?i)(?<![\w\\])(?P<word>{_PROBLEM})(?: statement)?[.:]?\s?(?:#|№|no\.?|number|-)?\s?"
        rf"\(?(?P<id>{WITH_PART}|(?<=\s)(?:{'|'.join(SPELT)}|(?-i:[A-H]|[IVX]{{1,4}}))){_END}"
    ),
    "part": re.compile(
        rf"(?i)(?<!\w)(?P<word>part[eie]*|teil|item|(?:sub-?)?(?:{_PROBLEM})(?= \(?(?-i:[a-h])[.):]))"
        rf"\s?-?\s?\(?(?P<id>(?<!\w){_COUNTER}|{WITH_PART}){_END}"
    ),
}
_ENDS_A_TITLE = re.compile(
    rf"[A-Z][\w .#]{{2,40}}(?: [-–—|]|[:,]) (?=[A-Z])(?i:{_PROBLEM}|part) #?[\w.]{{1,6}}(?<!\.):?\s*"
)
_SOLUTION_TO = re.compile(rf"(?i)(?P<word>{_SOLUTION})\s(?P<id>{WITH_PART})[.:)]*\s*$")
_ANSWER_TO = re.compile(rf"(?i){_SOLUTION}\.? ?(?P<id>(?!0){WITH_PART}) ?(?::-?|\))(?!\d)")
_BEFORE_A_LABEL = re.compile(
    rf"(?i)(?:(?:final )?{_SOLUTION}|for|in|correction to|going back to)\s?[:.]?\s(?=\(?{_COUNTER}\)|part\b|{_PROBLEM})"
    rf"|\d{{1,2}}\s+(?=(?:{_PROBLEM}) \d)"  # the number of its section
)
_STEP = re.compile(r"(?i)(?:step|case|method|option|way|approach)\s?\d{1,2}\b[.:)]?")
_CODE = r"(?![CP]\d+ ?[=x(])(?-i:[A-Z])\d\d?"  # the rest of `2H1`, but not of `10C3 = 120`
_BARE = re.compile(
    rf"(?i)(?:[(（\[](?P<closed>{_COUNTER}|[1-9]\d?)[)）\]][.:]?"
    rf"|(?P<id>{_COUNTER}|(?!0){WITH_PART})(?:\.?\)\.?|\.-|\.(?!\d)|(?<=[a-h])\.(?=\d+[./]\d)|(?<![A-Z\d]):"
    r"|(?:(?<=\d[a-h])|(?<=\d [a-h])):|(?<=\d):(?=\s*$))"
    rf"|(?P<glued>[1-9]\d?(?:\.\d\d?){{0,2}}(?:\s?\({_COUNTER}\)|\.?[a-h]|{_CODE})|\d+(?:\.\d+){{2,}}))"
    r"(?=[\s\ue000]++(?![\s*/+×·^])|\s*$|(?<=\))(?:[^\W\d]|\([a-z]{1,4}\))|(?<=[a-z\d]\.)(?-i:[A-ZÀ-ÞА-Я\u0590-\ud7ff])"
    r"|Pr?\("
    r"|(?<=[a-h][.)])\ue000?\.?\d)"
    r"(?!(?<=\d\))[\s\ue000]++-(?!\s))"  # the `(2) -1` of a sum
)
_HASHED = re.compile(rf"[\s#]*[#№] ?(?P<id>(?!0){WITH_PART}){_END}")
_LONE_LETTER = re.compile(r"[a-f]:(?=\s|$)|[a-fA-F] ?:-(?=\s|$)")
_PROMINENT_LETTER = re.compile(rf"{_LONE_LETTER.pattern}|[a-f](?=\s+[A-Z])|[a-fA-Fабвгд]\s*$")
_NUMBER_FIRST = re.compile(rf"(?i)(?P<id>[1-9]\d?)(?:-?[^\W\d]{{1,2}})? (?P<word>{_PROBLEM})[.:\s]*")
_DOTTED = re.compile(
    rf"(?P<id>[1-9]\d?(?:\.\d{{1,3}})*)(?P<after>(?:\s*{POINTS})?[\s—]*$|(?:\s+[-–:(]?|\s*[—:])\s*[^\W\d])"
)
_SUBTRACTS = re.compile(r"\d+\s*[-–]\s*(?:[^\W\d](?![^\W\d])|\w+\(|\w+\s*[=≈])(?![ ']\w)")  # the `1 - p` of a formula
_LETTERED = re.compile(rf"\(?(?P<id>[A-Z][.-]?\d{{1,2}}(?:\.\d{{1,2}})?){_END}(?=\s*$|\s+(?:[-–—] )?[A-Z(\[])")
_DASHED = re.compile(r"([1-9]\d?) ?[-–] (?=\(?[A-ZÀ-Þ][^\W\d]*,?(?: [^\W\d]+,?){2})")
_CITED = re.compile(r"[^=()]{0,60}\((?P<id>\d{1,2}\.\d{1,3})(?P<page>, ?p[^)]{0,12})?\)")
_CODED = re.compile(r"(?i)(?:ch(?:ap(?:ter)?)?|hw|p)[\s_.]*\d[\w.]*")
_HOMEWORK = re.compile(r"(?i)(?:home ?work|assignment|hw) ?#?(?P<id>\d{1,2}(?:[.-]\d{1,2})+)[.:\s]*")
_INLINE = re.compile(
    rf"(?<=[\s;,])(?:(?:\d{{1,2}}\.? ?)?\(?[a-hа-е]\)\.?|\d{{1,2}}\)|(?i:{_PROBLEM}) ?\d{{1,2}}:)(?=\s)"
)
_OPENS_A_LIST = re.compile(r"[.:?] +(?=\(?[aа]\)\.? +\w)")
_MEASURE = re.compile(r"\b(?:Pr?|p)\}? $")  # of `P (b)`, as a PDF or a macro spaces it
_CIRCLED = {chr(0x2460 + at): f"({at + 1}) " for at in range(20)}


class Counter(NamedTuple):
    """A place in a list: `b`, `ii` and `2` are each the second."""

    kind: CounterKind
    place: int


@dataclass(frozen=True)
class Label:
    """`role` is what its word says it labels, if it has one. Labels of one list have one `shape`."""

    atoms: Atoms
    role: Literal["problem", "part", ""]
    shape: str
    is_guessed: bool = False  # only its series gives it away, which may count something else
    ends_in_a_part: bool = False  # as `2.1` does, where it is the first part of problem 2

    @property
    def stem(self) -> Atoms:
        """The `2` of `2(a)`. A label that is only a letter has none."""
        return self.atoms[:-1] if self.ends_in_a_part or not self.atoms[-1].isdecimal() else self.atoms


def atoms_of(label: str) -> Atoms:
    """The numbers and counters in a label, without words such as `Part`."""
    found = re.findall(r"\d{1,6}|[^\W\d_]+", label.casefold())
    numbered = (str(SPELT.index(each) + 1) if each in SPELT else each for each in found)
    atoms = tuple(str(int(each)) if each.isdecimal() else each for each in numbered if counter_of(each))
    return atoms[1:] if len(atoms) > 1 and atoms[0] in ("q", "p") else atoms


def counter_of(atom: str, after: Counter | None = None) -> Counter | None:
    """The atom's place in its list. `i` is a letter only `after` an `h`."""
    if atom.isdecimal():
        return Counter("arabic", int(atom))
    letter = next((Counter("letter", each.index(atom) + 1) for each in _ALPHABETS if atom in [*each]), None)
    if atom in _ROMAN and (letter is None or after != ("letter", letter.place - 1)):
        return Counter("roman", _ROMAN.index(atom) + 1)
    return letter


def leading_labels(text: str, is_prominent: bool, known: Collection[Atoms]) -> tuple[list[Label], str]:
    """The labels that a row starts with, and the rest of its text.

    In a row that `is_prominent`, such as a heading, a label may stand anywhere. `known` are the labels of the sheet's
    problems, which tell the label `4.3` from the number.
    """
    labels: list[Label] = []
    rest = _CIRCLED.get(text.lstrip()[:1], "") + text.lstrip()[1:] if text.lstrip()[:1] in _CIRCLED else text
    while len(labels) < 3:
        noise = _NOISE.match(rest)
        start = rest[noise.end() :] if noise else rest
        if step := _STEP.match(start):
            rest = start[step.end() :]
            break
        if hashed := _HASHED.match(rest):
            labels, rest = [*labels, Label(atoms_of(hashed["id"]), "", "#1")], rest[hashed.end() :]
            continue
        found = _first_label(start, is_prominent, known, labels)
        if found is None:
            break
        label, rest = found
        labels = (
            [label]
            if label.role == "problem" and [each.atoms for each in labels] == [label.atoms]
            else [*labels, label]
        )
        if label.stem == label.atoms and re.fullmatch(r"\s*[a-h]\s*", rest):  # kept, since it may be a chosen option
            return [*labels, Label((rest.strip(),), "", "a.")], rest
    if (is_prominent or _ENDS_A_TITLE.fullmatch(rest)) and not any(label.role == "problem" for label in labels):
        labels, rest = _with_inner_labels(labels, rest)
    return labels, rest


def split_at_labels(text: str, known: Collection[Atoms]) -> list[str]:
    """A row cut at each label that comes next in order: `(a) 0.3 (b) 0.5` is two rows, and `Find: a) … b) …` three."""
    labels, rest = leading_labels(text, False, known)
    last: dict[str, int] = {
        counter.kind: counter.place for label in labels for counter in filter(None, map(counter_of, label.atoms))
    }
    if "letter" not in last and (first := _OPENS_A_LIST.search(rest)) and text.endswith(rest):
        start = len(text) - len(rest) + first.end()
        if len(items := split_at_labels(text[start:], known)) > 1:
            return [text[:start], *items]
    cuts = [0]
    for found in _INLINE.finditer(text, len(text) - len(rest)) if labels and text.endswith(rest) else ():
        counters = list(filter(None, map(counter_of, atoms_of(found[0]))))
        is_next = counters[-1].place == last.get(counters[-1].kind, -1) + 1 or (
            len(counters) > 1 and counters[-1].place == 1
        )
        is_next |= found[0].endswith(":")  # it has its word
        before = text[cuts[-1] : found.start()]
        is_an_event = found[0].startswith("(") and _MEASURE.search(before) is not None
        if is_next and not is_an_event and not cites(before) and before.count("(") <= before.count(")"):
            cuts.append(found.start())
            last |= {"letter": 0} | {each.kind: each.place for each in counters}
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


def _first_label(
    text: str, is_prominent: bool, known: Collection[Atoms], before: list[Label]
) -> tuple[Label, str] | None:
    lead = _BEFORE_A_LABEL.match(text)
    start = text[lead.end() :] if lead else text
    for role in ("problem", "part"):
        if (found := _WORDED[role].match(start)) and not _is_a_mention(start[found.end() :], found[0], is_prominent):
            return _worded(role, found), start[found.end() :]
    if is_prominent and (found := _SOLUTION_TO.match(text)):
        return _worded("problem", found), ""
    if found := _ANSWER_TO.match(text):
        return Label(atoms_of(found["id"]), "", ANSWER_TO), text[found.end() :]
    if found := _BARE.match(start):
        written, rest = found["closed"] or found["id"] or found["glued"], start[found.end() :]
        is_an_answer = bool(before) and written[0].isdecimal() and (not rest.strip() or "." in written)
        is_an_answer |= (
            bool(before) and written.isalpha() and len(written) == 1 and written not in "iv" and not before[-1].stem
        )
        is_a_decimal = bool(re.fullmatch(r"\d+\.\d+\.", found[0])) and not rest.strip() and not is_prominent
        if atoms_of(written) in known or not (is_an_answer or is_a_decimal):
            return Label(atoms_of(written), "", _shape(found[0])), rest
    return None if before else _unpunctuated(text, is_prominent, known)


def _is_a_mention(rest: str, label: str, is_prominent: bool) -> bool:
    """Whether a sentence only speaks of a problem or a part, as `Part a shows that …` does."""
    return not is_prominent and label[-1] not in ".:)" and re.match(r",? [a-z]{2,} [a-z]", rest) is not None


def _unpunctuated(text: str, is_prominent: bool, known: Collection[Atoms]) -> tuple[Label, str] | None:
    """`2.6 Dice rolls`, `Dice rolls (2.6, p. 92)`, `A.3`, `b:` and `ch2_p06`."""
    if (found := _LETTERED.match(text)) and any(_is_like(atoms_of(found["id"]), each) for each in known):
        return Label(atoms_of(found["id"]), "problem", "lettered"), text[found.end() :]
    if found := (_PROMINENT_LETTER if is_prominent else _LONE_LETTER).match(text):
        return Label((text[0].lower(),), "", LOOSE), text[found.end() :]
    if found := _NUMBER_FIRST.fullmatch(text):
        return _worded("problem", found), ""
    if found := _DASHED.match(text):
        return Label(atoms_of(found[1]), "", "1-"), text[found.end() :]
    if (found := _DOTTED.match(text)) and not _SUBTRACTS.match(text):
        atoms, is_titled = atoms_of(found["id"]), found["after"][-1:].isupper()
        is_known = len(atoms) > 1 and any(each[: len(atoms)] == atoms for each in known)
        is_like_known = len(atoms) > 1 and any(atoms[:-1] in (each[:-1], each) for each in known)
        is_named = is_known and (is_titled or is_prominent or not found["after"].strip(" —"))
        is_a_number_of = len(atoms) == 1 and not found["after"].strip() and any(len(each) == 1 for each in known)
        is_set_off = is_prominent and (is_titled or is_like_known or is_a_number_of or atoms in known)
        if is_named or is_set_off or (is_titled and is_like_known):
            return Label(atoms, "", _shape(found["id"])), text[found.end("id") :]
    if (found := _CITED.match(text)) and (found["page"] or (is_prominent and atoms_of(found["id"]) in known)):
        return Label(atoms_of(found["id"]), "problem", "cited"), text[: found.start("id") - 1] + text[found.end() :]
    if is_prominent and (found := _CODED.fullmatch(text.strip())):
        atoms = atoms_of(" ".join(re.findall(r"\d+|(?<=\d)[a-h]$", found[0])))
        if len(atoms) > 1:
            return Label(atoms, "problem", "coded"), ""
    if (found := _HOMEWORK.fullmatch(text)) and any(each[:-1] == atoms_of(found["id"])[:-1] for each in known):
        return Label(atoms_of(found["id"]), "problem", HOMEWORK), ""
    return None


def _is_like(atoms: Atoms, other: Atoms) -> bool:
    """Whether two labels have their letters and their numbers in the same places, as `A.1` and `B.4` do."""
    return len(atoms) > 1 and [each.isdecimal() for each in atoms] == [each.isdecimal() for each in other]


def _with_inner_labels(labels: list[Label], text: str) -> tuple[list[Label], str]:
    """A title's label may follow other words, as in `Chapter 3, Problem 18`."""
    for role in ("problem", "part"):
        found = None if any(label.role == role for label in labels) else _WORDED[role].search(text[:80])
        if found and len(text) - found.end() < 40 and not cites(text[: found.start()]):
            labels, text = [*labels, _worded(role, found)], text[: found.start()] + text[found.end() :]
    return labels, text


def _worded(role: Literal["problem", "part"], found: re.Match[str]) -> Label:
    return Label(atoms_of(found["id"]), role, found["word"][0].casefold() + role)


def _shape(written: str) -> str:
    """`(b)` and `(c)` have one shape, and `2.` and `2.8` another each."""
    counted = re.sub(r"(?i)\b[ivx]+\b", "i", re.sub(r"\d+", "1", written))
    return re.sub(r"[^\W\di]", lambda letter: "A" if letter[0].isupper() else "a", counted).replace(" ", "")
