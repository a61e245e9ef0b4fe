"""Labels that only their series gives away, in any language: `Soru 1` before `Soru 2`, or `a/` before `b/`."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from symprob.apps.grade.labels import WITH_PART, Atoms, Label, atoms_of, counter_of, leading_labels
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.vocabulary import stems_in

_NUMERALS = (
    "一 二 三 四 五 六 七 八 九 十",
    "I II III IV V VI VII VIII IX X",
    "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth",
)
_NUMBERS = {word: str(at) for words in _NUMERALS for at, word in enumerate(words.split(), 1)}
_SPELT = "|".join(rf"\b{word}\b" if word.isascii() else word for word in _NUMBERS)
_WORD = r"[^\W\d][^\s\d.:#()=]{0,14}?"
_NUMBERED = re.compile(
    rf"[\s*#>-]*(?:[(\[](?=[^\W\d]))?(?P<before>(?:{_WORD}[ .#_-]{{0,3}}){{0,2}}?)(?P<id>(?!0){WITH_PART}|{_SPELT})"
    r"(?P<after>[\u2e80-\ud7ff]{1,2}|(?<=[a-z]) [^\W\d]{4,12})?"
    r"(?:\s*$|\s*[.:)：–—-]+(?![\d.])|(?<=[)、])|(?= [^=<>+*/×-]))"
)
_LETTERED = re.compile(
    rf"[\s*#>-]*(?:(?P<before>{_WORD}) (?=\w\W*$)|(?=[a-h](?:[/,\]>]| ?[-–])\s"
    r"|(?:[A-H] ?[-–]|[a-h]) \d?\.?\d|[a-h](?: +[A-Z]| \ue000|\s*$)))(?P<id>[a-hA-H])(?P<after> ?[-–/,\]>:.)]?)"
)
_DECIMAL = re.compile(r"[\s*#>]*(?P<id>[1-9]\d?\.[1-9])(?: *[:)]| +(?![ =<>≈+*/×%-]))")
_COUNTS_SOMETHING_ELSE = stems_in("step case method option way approach attempt figure fig table page in out")
_LONGEST_SERIES = 500  # rows
_LONGEST_START = 60  # characters


class _Member(NamedTuple):
    """A row whose text up to `end` may be a label."""

    at: int
    atoms: Atoms
    end: int


def with_numbered_series(rows: Sequence[TextRow], known: Collection[Atoms], words: frozenset[str]) -> Sequence[TextRow]:
    """The rows, with labels on the rising series that has most of the `known` numbers. `words` are the sheet's."""

    def known_in(series: Sequence[_Member]) -> int:
        stems = [Label(each.atoms, "", "").stem for each in series]
        places = [[int(atom) for atom in each if atom.isdecimal()] for each in stems]
        return len({*stems} & {*known}) * (places == sorted(places))

    best = max(_series(rows, _NUMBERED, words), key=known_in, default=[])
    if 2 * known_in(best) <= max(len(known), 2):
        return rows
    return _labelled(rows, [(each, Label(each.atoms, "problem", "numbered", is_guessed=True)) for each in best])


def with_lettered_series(rows: Sequence[TextRow], words: frozenset[str]) -> Sequence[TextRow]:
    """The rows, with labels on each series that only goes a, b, c, a, b, …, in problems that have no other letters."""
    lettered = _in_lettered_problems(rows)
    for series in _series(rows, _LETTERED, words):
        members = [each for each in series if each.at not in lettered]
        places = [counter.place for each in members if (counter := counter_of(each.atoms[0]))]
        if 2 in places and all(place in (1, last + 1) for last, place in pairwise([0, *places])):
            return _labelled(rows, [(each, Label(each.atoms, "", "a/", is_guessed=True)) for each in members])
    return rows


def with_decimal_parts(rows: Sequence[TextRow], known: Collection[Atoms]) -> Sequence[TextRow]:
    """The rows, with `2.1`, `2.2`, … as the parts of problem 2, if first numbers count most of the `known` problems."""
    series: dict[Atoms, dict[int, TextRow]] = {}
    counted: list[Atoms] = []
    lettered = _in_lettered_problems(rows)  # where a bare decimal is only a number
    for at, row in enumerate(rows):
        start = _DECIMAL.match(row.written) if row.kind == "text" and not row.labels and at not in lettered else None
        if start and counted[-1:] in ([], [atoms_of(start["id"])[:1]]):
            label = Label(atoms_of(start["id"]), "", "1.1", is_guessed=True)
            row = replace(row, labels=(label,), text=row.written[start.end() :], starts_anew=True)
        for label in row.labels[:1]:
            if len(label.atoms) == 2 and all(map(str.isdecimal, label.atoms)) and label.atoms not in known:
                if not label.is_guessed or _is_next(label, series.get(label.atoms[:1], {})):
                    labels = (replace(label, ends_in_a_part=True), *row.labels[1:])
                    series.setdefault(label.atoms[:1], {})[at] = replace(row, labels=labels)
            elif label.role == "problem" or (row.kind == "heading" and label.stem):
                counted.append(label.stem)
    parts = {stem: its for stem, its in series.items() if stem in known and _counts_from_one(its)}
    if 2 * len({*counted, *parts} & {*known}) <= max(len(known), 2):
        return rows
    relabelled = {at: row for its in parts.values() for at, row in its.items()}
    return [relabelled.get(at, row) for at, row in enumerate(rows)]


def _is_next(label: Label, series: Mapping[int, TextRow]) -> bool:
    last = series[max(series)].labels[0].atoms[-1] if series else "0"
    return int(label.atoms[-1]) == int(last) + 1


def _counts_from_one(series: Mapping[int, TextRow]) -> bool:
    places = {int(row.labels[0].atoms[-1]) for row in series.values()}
    return len(places) > 1 and places == set(range(1, len(places) + 1))


def _in_lettered_problems(rows: Sequence[TextRow]) -> set[int]:
    """The rows from one problem's label to the next, wherever one of them has a letter for its label."""
    starts = [at for at, row in enumerate(rows) if any(label.role == "problem" for label in row.labels)]
    spans = [range(*each) for each in pairwise([0, *starts, len(rows)])]
    is_lettered = [any(each.stem != each.atoms and each.atoms[-1] not in "ivx" for each in row.labels) for row in rows]
    return {at for span in spans if any(is_lettered[each] for each in span) for at in span}


def _series(rows: Sequence[TextRow], pattern: re.Pattern[str], words: frozenset[str]) -> Iterator[list[_Member]]:
    """The rows that start alike but for a counter. A word of the sheet, as in `Urn 2`, counts its things."""
    found: dict[tuple[str, str], list[_Member]] = {}
    for at, row in enumerate(rows):
        is_free = not any(label.stem or label.atoms[-1] not in "iiivx" for label in row.labels)
        if is_free and row.kind != "value" and (start := pattern.match(row.written[:_LONGEST_START])):
            frame = (start["before"] or "").casefold().strip(" .#_-"), (start["after"] or "").casefold().strip()
            member = _Member(at, atoms_of(_NUMBERS.get(start["id"], start["id"])), start.end())
            if any(frame) or not start["id"][0].isdecimal() or row.written.strip() == start["id"]:
                found.setdefault(frame, []).append(member)
    for frame, series in found.items():
        is_a_thing = any(len(each) > 1 for each in stems_in(" ".join(frame)) & (words | _COUNTS_SOMETHING_ELSE))
        if not is_a_thing and len(series) <= _LONGEST_SERIES:
            yield series


def _labelled(rows: Sequence[TextRow], labels: Sequence[tuple[_Member, Label]]) -> list[TextRow]:
    found = list(rows)
    for member, label in labels:
        more, text = leading_labels(rows[member.at].written[member.end :], False, ())
        letters = (each for each in more if not each.stem)
        text = rows[member.at].written[member.end :] if any(each.stem for each in more) else text
        found[member.at] = replace(rows[member.at], labels=(label, *letters), text=text, starts_anew=True)
    return found
