"""Finds each problem of the sheet in a submission, by its label, its statement's words and its numbers."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import groupby, pairwise, takewhile

from symprob.apps.grade.assignment import SheetProblem
from symprob.apps.grade.free_rows import divisions, shared_by_clues
from symprob.apps.grade.label_series import with_decimal_parts, with_lettered_series, with_numbered_series
from symprob.apps.grade.labels import Atoms, Label, atoms_of, counter_of
from symprob.apps.grade.own_words import PartStatements, Statements, heads_the_work
from symprob.apps.grade.phrasing import LONGEST_SEARCHED, sentences_in
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.vocabulary import NUMBER, likeness, numbers_in_text, share_of, stems_in, words_in

_ROWS_WEIGHED = 60  # from the start of a section; a long one would hold every word somewhere
_LOOK_AHEAD = 200
_OPENING = 5  # words, by which a statement is known
_LONGEST_TITLE = 8  # words before those
_COMMON = frozenset(map(Fraction, ["0", "1", "2", "3", "100", "1/2"]))
_ENOUGH = Fraction(1, 2)  # of a problem's words and numbers, to know it without its label
_PLENTY = Fraction(2, 3)  # to be sure of that
_SOME = Fraction(1, 5)
_A_FEW = 3  # words of a problem
_TERSE = 30  # different words; so few cannot be another problem's statement

# How well a label fits.
_UNLIKE, _ENDS_ALIKE, _BARE, _EXACT = range(4)


@dataclass(frozen=True)
class Section:
    """The rows from `start` up to `end`, and the label that opens them. `stem` is its number with those above it."""

    start: int
    end: int
    label: Label | None = None
    stem: Atoms = ()
    is_sure: bool = True  # of the problem that it was chosen for
    lapse: int | None = None  # the row from which it may be about something else

    @property
    def is_worded(self) -> bool:
        """Whether its label calls it a problem."""
        return self.label is not None and self.label.role == "problem"

    @property
    def is_guessed(self) -> bool:
        return self.label is not None and self.label.is_guessed

    def holds(self, other: "Section") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(frozen=True)
class Placing:
    """Where a problem stands. With no sections, `is_absent` says whether it is certainly not in the file."""

    sections: tuple[Section, ...]
    is_absent: bool = False
    is_whole: bool = False  # all other work in the file is surely another problem's


def place_problems(
    rows: Sequence[TextRow], problems: Sequence[SheetProblem], statements: Statements
) -> tuple[Sequence[TextRow], list[Placing]]:
    """The rows with any labels that were learnt from the file, and a placing for each problem."""
    words = stems_in(" ".join(each.text for each in problems))
    known = [atoms_of(each.label) for each in problems]
    rows = with_decimal_parts(with_lettered_series(rows, words), known)
    found = _placings(rows, problems, statements)
    if 2 * sum(any(section.is_sure for section in each.sections) for each in found) > len(found):
        return rows, found
    numbered = with_numbered_series(rows, known, words)
    if numbered is rows or not _counts_problems(_Outline(numbered, problems)):
        return rows, found
    return numbered, _placings(numbered, problems, statements)


def _counts_problems(outline: "_Outline") -> bool:
    """Whether no guessed label heads the work on a problem with another number, as a second try at the first would."""
    searches = [_Search(outline, problem) for problem in outline.sheet]
    for section in (each for each in outline.sections if each.is_guessed):
        own = [search.evidence(section) for search in searches if search.atoms == section.stem]
        if own and max(search.evidence(section) for search in searches) >= max(_SOME, 2 * own[0]):
            return False
    return True


def _placings(rows: Sequence[TextRow], problems: Sequence[SheetProblem], statements: Statements) -> list[Placing]:
    outline = _Outline(rows, problems)
    searches = [_Search(outline, problem) for problem in problems]
    chosen = [search.sections(searches) for search in searches]
    starts = sorted((section.start, at) for at, sections in enumerate(chosen) for section in sections)
    placed = [tuple(_cut(section, at, starts) for section in sections) for at, sections in enumerate(chosen)]
    if sum(any(each.is_guessed and each.is_sure for each in sections) for sections in placed) == 1:  # by chance
        placed = [tuple(replace(each, is_sure=each.is_sure and not each.is_guessed) for each in its) for its in placed]
    placed = _with_the_lost(outline, searches, placed)
    taken = [section for sections in placed for section in sections]
    further = outline.further_problems(taken)
    is_all_placed = all(each.is_sure for each in taken) and not outline.has_work_outside([*taken, *further])
    is_all_placed &= not any(each.is_guessed for each in taken)
    is_whole = is_all_placed and not _has_answers_last(rows, taken, statements)
    found = [
        Placing(sections, is_whole=is_whole and not search.is_numbered_outside(sections))
        if sections
        else Placing((), is_all_placed and search.is_absent(taken, further))
        for sections, search in zip(placed, searches, strict=True)
    ]
    for is_lost, run in groupby(range(len(found)), lambda at: not (placed[at] or found[at].is_absent)):
        first, last = (places := list(run))[0], places[-1] + 1
        if is_lost and (sections := _in_the_gap(outline, placed, first, last)):
            found[first:last] = [Placing((each,)) for each in sections]
    return found


def _with_the_lost(
    outline: "_Outline", searches: Sequence["_Search"], placed: Sequence[tuple[Section, ...]]
) -> list[tuple[Section, ...]]:
    """A problem that neither its label nor its statement has placed gets the free rows that have its numbers."""
    lost = [search for search, sections in zip(searches, placed, strict=True) if not search.is_placed_by(sections)]
    if not lost or not outline.rows:
        return list(placed)
    firm = [each for search, sections in zip(searches, placed, strict=True) if search not in lost for each in sections]
    others = outline.further_problems(firm) if any(each.is_worded for each in firm) else []
    known = {search.atoms for search in lost}
    held = [*firm, *(each for each in others if each.stem not in known and not any(map(each.holds, firm)))]
    free = set(range(len(outline.rows))).difference(*(range(each.start, each.end) for each in held))
    clues = [stems | numbers for stems, numbers in zip(outline.stems, outline.numbers, strict=True)]
    spans = shared_by_clues(outline.rows, clues, [search.clues for search in lost], free)
    found = {lost[at]: Section(start, end, is_sure=False, lapse=lapse) for at, (start, lapse, end) in spans.items()}
    return [
        (found[search],) if search in found and search.is_hinted_at_in(found[search]) else sections
        for search, sections in zip(searches, placed, strict=True)
    ]


def _has_answers_last(rows: Sequence[TextRow], sections: Sequence[Section], statements: Statements) -> bool:
    """Whether only the last of several problems has work under it, which may then be for them all."""
    worked = (
        section
        for section in _outermost(sections)
        for row in rows[section.start : section.end]
        if row.kind in ("picture", "value") or (row.kind == "text" and NUMBER.search(statements.sorted(row.text).own))
    )
    return next(worked, None) in _outermost(sections)[1:][-1:]


def _in_the_gap(outline: "_Outline", placed: Sequence[Sequence[Section]], first: int, last: int) -> list[Section]:
    """Problems that are not found may be the rows between their neighbours, if those divide into one stretch for each.

    Where the file numbers its problems as the sheet does, rows under another number are another problem's.
    """
    before, after = placed[max(first - 1, 0) : first], placed[last : last + 1]
    if not all([*before, *after]) or len(placed) == 1:
        return []
    end = after[0][0].start if after else len(outline.rows)
    start = (before[0][-1].lapse or before[0][-1].end) if before else 0
    known = {atoms_of(each.label) for each in outline.sheet}
    numbered = [each for each in outline.sections if each.stem]
    is_alike = any(each.is_worded or each.stem in known for each in numbered)
    others = [*numbered * is_alike, *(each for its in placed for each in its if each.lapse != start)]
    if start >= end or any(each.start < end and start < each.end for each in others):
        return []
    starts = divisions(outline.rows, range(start, end), last - first)
    return [Section(*each, is_sure=False) for each in pairwise([*starts, end])]


def _cut(section: Section, problem: int, starts: Sequence[tuple[int, int]]) -> Section:
    """The section up to where another problem starts. It is not sure if that claims it, or all but its label."""
    others = [start for start, at in starts if at != problem]
    end = min([section.end, *(start for start in others if start > section.start)])
    is_claimed = section.start in others or section.start + 1 == end < section.end
    return replace(section, end=end, is_sure=section.is_sure and not is_claimed)


def _openings(statement: str) -> list[list[str]]:
    """Its first words, and those after any title that it has, such as a citation."""
    title, *rest = sentences_in(statement)
    texts = [statement, " ".join(rest)] if len(words_in(title)) <= _OPENING else [statement]
    return [words for text in texts if len(words := words_in(text)[:_OPENING]) == _OPENING]


class _Outline:
    """Every stretch of the rows that could be one problem."""

    def __init__(self, rows: Sequence[TextRow], problems: Sequence[SheetProblem]) -> None:
        self.rows = rows
        self.stems = [stems_in(row.written) for row in rows]
        self.numbers = [frozenset(numbers_in_text(row.written)) for row in rows]
        self.sheet = problems
        self._openings = [_openings(each.setup) for each in problems]
        self._opened = [self._statements_opened(row) for row in rows]
        self._statements = [PartStatements(each.setup, each.statements) for each in problems]
        self._has_numbered_headings = any(row.kind == "heading" and label.stem for row in rows for label in row.labels)
        self._lettered = any((atoms_of(each.label) or "0")[-1].isalpha() for each in problems)
        self.marked = [at for at, row in enumerate(rows) if row.labels or row.is_titled]
        self._of_parts = set(filter(self._heads_a_part, self.marked))
        self.marked = [at for at in self.marked if at not in self._of_parts]
        self.sections = self._without_inner_lists(list(self._sections()))
        self.problems = [each for each in self.sections if each.is_worded]

    def _statements_opened(self, row: TextRow) -> list[int]:
        """The problems whose statement starts in the row, perhaps after a title."""
        words = [] if row.kind == "value" else words_in(row.written[:200])
        starts = [words[at : at + _OPENING] for at in range(_LONGEST_TITLE + 1)]
        found = [at for at, each in enumerate(self._openings) if any(opening in starts for opening in each)]
        if len(found) < 2:
            return found
        shared = {at: len(stems_in(row.written) & stems_in(self.sheet[at].setup)) for at in found}
        return [at for at in found if shared[at] == max(shared.values())]

    def _heads_a_part(self, at: int) -> bool:
        """Whether the row is a part's statement, so that its number or its heading starts no problem."""
        row = self.rows[at]
        if self._opened[at] or any(label.role == "problem" for label in row.labels):
            return False
        for number, (problem, statements) in enumerate(zip(self.sheet, self._statements, strict=True)):
            if (part := statements.part_of(row.text[:LONGEST_SEARCHED])) is not None:
                place = next((counter.place for counter in map(counter_of, atoms_of(part)[-1:]) if counter), 0)
                is_counted_so = all(label.atoms[-1] == str(place) for label in row.labels[-1:])
                is_begun = part != next(iter(problem.statements)) or any(number in each for each in self._opened[:at])
                if is_counted_so and is_begun:
                    return True
        return False

    def _sections(self) -> Iterator[Section]:
        above: Atoms = ()
        last, opened = Section(0, 0), [at for at, each in enumerate(self._opened) if each]
        for at, row in enumerate(self.rows):
            for label in () if at in self._of_parts else row.labels:
                goes_on = at < last.end and label.stem == last.stem != label.atoms and label.atoms[-1] != "a"
                if label.stem and not goes_on:
                    above = label.stem if label.role == "problem" or len(label.stem) > 1 else above
                    yield (last := Section(at, self._end(at, label), label, label.stem))
                if self._lettered and label.atoms[-1].isalpha():
                    yield Section(
                        at, self._end(at, label, label.atoms), label, (*(label.stem or above), label.atoms[-1])
                    )
            is_numbered = any(label.stem or self._lettered for label in row.labels)
            if not is_numbered and (self._opened[at] or (not row.labels and self._is_a_title(at))):
                others = (each for each in opened if each > at and self._opened[each] != self._opened[at])
                end = next(others, len(self.rows)) if self._opened[at] else len(self.rows)
                yield Section(at, min(end, self._end(at, None)))

    def _style(self, section: Section) -> tuple[str, int, bool]:
        """What the labels of one list have in common."""
        row = self.rows[section.start]
        return section.label.shape if section.label else "", row.level, row.is_titled

    def _without_inner_lists(self, sections: Sequence[Section]) -> list[Section]:
        """Under a list that plainly counts the sheet's problems, another list's bare number counts something else."""
        known = {atoms_of(each.label)[-1:] for each in self.sheet}
        lists: dict[tuple[str, int, bool], list[Section]] = {}
        for each in sections:
            if each.label and not self._is_plain(each):
                lists.setdefault(self._style(each), []).append(each)
        counting = (its for its in lists.values() if len(known & {each.stem[-1:] for each in its}) > 1)
        outer = [each for its in counting for each in its if len(self._stated_in(each)) < 2]
        around = {at: self._style(each) for each in outer for at in range(each.start + 1, each.end)}
        return [
            each for each in sections if not self._is_plain(each) or around.get(each.start) in (None, self._style(each))
        ]

    @cached_property
    def main_list(self) -> frozenset[Section]:
        """The labelled sections that stand in no other, if they have most of the sheet's numbers and none twice."""
        opened = [each for each in self.sections if each.label or self._opened[each.start]]
        outer = [each for each in _outermost(opened) if each.label]
        numbers, known = {each.stem for each in outer}, {atoms_of(each.label) for each in self.sheet}
        return frozenset(outer if len(numbers) == len(outer) and 2 * len(numbers & known) > len(known) > 2 else ())

    def starts_a_list(self, section: Section, problem: SheetProblem) -> bool:
        """Whether it is the plain `1.` of a list under the problem's statement, which has no number."""
        stated = (each for each in self.sections if not each.label and self.opens_with(each, problem))
        return section.stem == ("1",) and self._is_plain(section) and any(each.holds(section) for each in stated)

    def _stated_in(self, section: Section) -> set[int]:
        return {each for opened in self._opened[section.start : section.end] for each in opened[:1]}

    def opens_with(self, section: Section, problem: SheetProblem) -> bool:
        """Whether the problem's statement is the first thing in it, but for a title."""
        first = self._opened[section.start : min(section.start + 2, section.end)]
        return [self.sheet.index(problem)] in first

    def _is_plain(self, section: Section) -> bool:
        """Whether only a bare number opens it."""
        label, at = section.label, section.start
        is_bare = label is not None and not label.role and len(section.stem) == 1
        is_titled = self.rows[at].is_titled and (self.rows[at].kind != "comment" or not self._has_numbered_headings)
        return is_bare and not (is_titled or any(self._opened[at : at + 2]))

    def further_problems(self, taken: Sequence[Section]) -> list[Section]:
        """Those that are labelled as problems, or as the `taken` ones are, with other numbers than these."""
        styles, numbers = {self._style(each) for each in taken if each.label}, {each.stem[-1:] for each in taken}
        labelled = (each for each in self.sections if each.is_worded or self._style(each) in styles)
        return [each for each in labelled if each.stem[-1:] not in numbers]

    def has_work_outside(self, sections: Sequence[Section]) -> bool:
        covered = {at for each in sections for at in range(each.start, each.end)}
        first = min(covered, default=0)
        return any(
            row.kind in ("picture", "value")
            or "=" in row.text
            or (at > first and row.kind != "heading" and self.numbers[at])
            for at, row in enumerate(self.rows)
            if at not in covered
        )

    def _is_a_title(self, at: int) -> bool:
        row = self.rows[at]
        if row.kind == "heading":
            is_a_statement = len(sentences_in(row.written)) > 1 and "=" not in row.written and len(self.stems[at]) > 6
            is_a_name = not heads_the_work(row.written) and not any(self.numbers[at]) and not row.written.endswith(":")
            return is_a_statement or is_a_name
        return self._is_run_in(at) and not heads_the_work(row.stressed[0])

    def _is_run_in(self, at: int) -> bool:
        """Whether a paragraph starts with a few bold words, and goes on like a statement."""
        row = self.rows[at]
        return row.is_titled and bool(row.stressed) and len(row.stressed[0]) < 50 < len(row.written) // 3

    def _end(self, start: int, label: Label | None, stem: Atoms = ()) -> int:
        stem = stem or (label.stem if label else ())
        inner = 0  # the last number of a list inside that looks like the list of problems
        for at in self.marked[bisect_right(self.marked, start) :]:
            other = next(iter(self.rows[at].labels), None)
            if other is None:
                is_run_in = self._is_run_in(start) and self._is_run_in(at) and self._is_a_title(at)
                if is_run_in or (label is None and self._ends_a_title(start, at)):
                    return at
            elif not stem or other.atoms[: len(stem)] != stem or other.shape.startswith(("1.", "1)", "(1)")):
                is_like_a_problem = self._is_a_sibling(start, label, at, other) if label else self._opened[start]
                if is_like_a_problem and self._is_a_step(start, at, other, inner):
                    inner = int(other.atoms[0])
                elif self._closes(start, label, stem, at, other):
                    return at
        return len(self.rows)

    def _ends_a_title(self, start: int, at: int) -> bool:
        opener, row = self.rows[start], self.rows[at]
        if not self._is_a_title(at) or row.kind != "heading" or (opener.kind == "heading" and row.level > opener.level):
            return False
        return likeness(self.stems[at], self.stems[start]) < _ENOUGH and not self.stems[at] <= self.stems[start]

    def _is_a_sibling(self, start: int, label: Label, at: int, other: Label) -> bool:
        opener, row = self.rows[start], self.rows[at]
        is_alike = other.shape == label.shape or (not label.role and len(other.stem) == len(label.stem) > 1)
        return is_alike and (row.level or 9) <= (opener.level or 9) and row.depth <= opener.depth + 1

    def _is_a_step(self, start: int, at: int, other: Label, inner: int) -> bool:
        """Whether the label counts the steps inside a problem, though it looks like the next problem's."""
        if other.role or len(other.atoms) > 1 or not other.stem or self._opened[at] or self.rows[at].labels[1:]:
            return False
        number, opener = int(other.atoms[0]), self.rows[start]
        if number not in (1, inner + 1) or (opener.is_titled and self.rows[at].is_titled and opener.labels):
            return False
        if not opener.labels or str(number - 1) != opener.labels[0].atoms[0]:
            return True
        later = (label for row in self.rows[at + 1 : at + _LOOK_AHEAD] for label in row.labels[:1])
        following = next((label for label in later if label.shape == other.shape), None)
        return following is not None and following.atoms == other.atoms

    def _closes(self, start: int, label: Label | None, stem: Atoms, at: int, other: Label) -> bool:
        opener, row = self.rows[start], self.rows[at]
        if label and other.atoms[: len(stem)] == stem:
            return False
        if label and len(label.atoms) > 1 and other.stem == label.stem and stem == label.atoms:
            return True
        if label and self._is_a_sibling(start, label, at, other):
            return True
        is_below = opener.kind == "heading" and (row.level or 9) > opener.level
        if other.role == "problem":
            return not is_below or (label is not None and label.shape == other.shape)
        if other.role == "part" or not other.stem:
            return False
        is_a_heading = row.kind == "heading" and not is_below
        return is_a_heading or (not is_below and (len(other.atoms) > 1 or (label is None and not row.depth)))


class _Search:
    """Looks for one problem."""

    def __init__(self, outline: _Outline, problem: SheetProblem) -> None:
        self.outline, self.problem, self.atoms = outline, problem, atoms_of(problem.label)
        told = stems_in(f"{problem.label} {problem.text}")
        named = stems_in(" ".join(problem.model.names.everything())[:LONGEST_SEARCHED])
        self.words = frozenset(
            each for each in (told if problem.text.strip() else named) if len(each) > 2 or each > "\u2e80"
        )
        self.numbers = problem.givens - _COMMON
        name = words_in(problem.label)
        self._name = f" {' '.join(name)} " if len(name) > len(self.atoms) else ""  # such as `Children (II)`
        self._evidence: dict[Section, Fraction] = {}

    def evidence(self, section: Section) -> Fraction:
        """How much of the problem's wording and of its numbers the section has, from 0 to 1."""
        if section not in self._evidence:
            end = min(section.end, section.start + _ROWS_WEIGHED)
            numbers = frozenset().union(*self.outline.numbers[section.start : end])
            found = {each for number in numbers for each in (number, number * 100, number / 100)}
            shares = [share_of(self.numbers, found)] if len(self.numbers) > 1 else []
            if len(self.words) > 3 or not shares:
                shares.append(share_of(self.words, frozenset().union(*self.outline.stems[section.start : end])))
            self._evidence[section] = sum(shares, Fraction(0)) / len(shares)
        return self._evidence[section]

    @property
    def clues(self) -> frozenset[Hashable]:
        """Its words, and its numbers with their complements."""
        return self.words | self.numbers | {1 - each for each in self.numbers if each < 1}

    def is_hinted_at_in(self, section: Section) -> bool:
        """Whether it has two of the problem's numbers, or a third of its words."""
        numbers = self.clues & frozenset().union(*self.outline.numbers[section.start : section.end])
        words = self.words & frozenset().union(*self.outline.stems[section.start : section.end])
        return len(numbers) > 1 or len(words) >= max(_A_FEW, len(self.words) // 3) or self.evidence(section) >= _ENOUGH

    def is_placed_by(self, sections: Sequence[Section]) -> bool:
        """Whether one of them is sure, has its label or its statement, or is all that there is to search."""
        is_all = not self.problem.label or len(self.outline.sheet) == 1
        return any(
            is_all or each.is_sure or self._fit(each) > _ENDS_ALIKE or self.outline.opens_with(each, self.problem)
            for each in sections
        )

    @cached_property
    def _ranked(self) -> list[Section]:
        return sorted(self.outline.sections, key=self.evidence, reverse=True)

    @property
    def best(self) -> Fraction:
        return self.evidence(self._ranked[0]) if self._ranked else Fraction(0)

    def _fit(self, section: Section) -> int:
        label, row = section.label, self.outline.rows[section.start]
        if not self.atoms:
            title = stems_in(self.problem.label)
            return _EXACT if title and row.is_titled and title <= self.outline.stems[section.start] else _UNLIKE
        if self._has_its_name(section):
            return _EXACT
        if label is None:
            return _UNLIKE
        if self.atoms in (section.stem, label.atoms):
            is_firm = label.role or row.is_titled or len(label.atoms) > 1 or section in self.outline.main_list
            return _EXACT if is_firm else _BARE
        shorter, longer = sorted((self.atoms, section.stem or label.atoms), key=len)
        return _ENDS_ALIKE if longer[-len(shorter) :] == shorter or label.atoms == self.atoms[-1:] else _UNLIKE

    def _has_its_name(self, section: Section) -> bool:
        row = self.outline.rows[section.start]
        return row.is_titled and bool(self._name) and self._name in f" {' '.join(words_in(row.written[:200]))} "

    def _division(self, section: Section) -> list[Atoms]:
        """The `Part B` of `Part B, Question 2`."""
        labels = self.outline.rows[section.start].labels
        return [each.atoms for each in takewhile(lambda each: each is not section.label, labels) if each.role == "part"]

    def sections(self, searches: Sequence["_Search"]) -> list[Section]:
        if not self.problem.label:
            return self._without_a_label()
        labelled = [each for each in self.outline.sections if self._fit(each) and not self._is_taken(each, searches)]
        labelled = [each for each in labelled if not self.outline.starts_a_list(each, self.problem)]
        labelled = [each for each in labelled if not self._is_a_chapter(each, labelled)]
        if any(map(self._is_stated, labelled)):
            labelled = [each for each in labelled if self._is_stated(each) or not self._asks_something_else(each)]
        borne_out = self._borne_out(labelled, searches)
        is_all_there_is = len(searches) == 1 and not self.outline.problems
        if not labelled and (not borne_out or (is_all_there_is and self._is_a_part(borne_out[0]))):
            return [Section(0, len(self.outline.rows), is_sure=False)] if is_all_there_is else []
        top = max(map(self._fit, borne_out), default=_UNLIKE)
        fitting = (each for each in borne_out if self._fit(each) == top)
        best = [replace(each, is_sure=False) if self._may_be_a_step(each) else each for each in fitting]
        rest = [*self._by_label_alone(labelled, borne_out), *self._solutions_apart(borne_out)]
        return _outermost([*best, *(each for each in rest if not any(b.holds(each) or each.holds(b) for b in best))])

    def _is_a_part(self, section: Section) -> bool:
        """Whether its label is that of one of the problem's parts."""
        return section.label is not None and section.label.atoms in map(atoms_of, self.problem.statements)

    def _may_be_a_step(self, section: Section) -> bool:
        """Whether only a bare number opens it, which the file also uses for something else."""
        is_bare = self._fit(section) == _BARE and not self.outline.opens_with(section, self.problem)
        is_bare &= len(self.outline.rows[section.start].labels) == 1
        return is_bare and sum(each.label == section.label for each in self.outline.sections) > 1

    def _is_a_chapter(self, section: Section, labelled: Sequence[Section]) -> bool:
        """Whether its number only happens to fit, since it stands again inside, with `Problem` or the statement."""
        inside = (each for each in labelled if section.start < each.start < section.end)
        return not (section.is_worded or self._is_stated(section)) and any(
            (each.is_worded and self._fit(each) == _EXACT) or self._is_stated(each) for each in inside
        )

    def _is_stated(self, section: Section) -> bool:
        return self._fit(section) > _ENDS_ALIKE and self.outline.opens_with(section, self.problem)

    def _asks_something_else(self, section: Section) -> bool:
        """Whether it opens with a question that has next to nothing of this problem."""
        stems = self.outline.stems[section.start]
        is_asked = "?" in self.outline.rows[section.start].written and len(stems) > _OPENING
        return is_asked and share_of(stems, self.words) < _SOME

    def _borne_out(self, labelled: Sequence[Section], searches: Sequence["_Search"]) -> list[Section]:
        """The sections that have enough of the problem's words and numbers, with its label if any do."""
        named = [each for each in labelled if self._has_its_name(each) and self.evidence(each) >= _SOME]
        found = named or [each for each in labelled if self.evidence(each) >= max(_SOME, self._rival(each) * 2 / 3)]
        if found or self.best < _ENOUGH:
            return found
        section = self._by_evidence()
        is_anothers = any(each.holds(section) for other in searches for each in other.own_sections)
        is_stated = not labelled and self.outline.opens_with(section, self.problem)
        return [] if (is_anothers and not is_stated) or self._is_taken(section, searches) else [section]

    def _rival(self, section: Section) -> Fraction:
        """The evidence for its rivals. It has none if it opens with the statement; none holds an exact label."""
        if self.outline.opens_with(section, self.problem):
            return _SOME
        if self._fit(section) < _EXACT:
            return self.best
        return next((self.evidence(each) for each in self._ranked if not each.holds(section)), _SOME)

    def _solutions_apart(self, stated: Sequence[Section]) -> list[Section]:
        """Where the file numbers the problem in its own way, the later sections with that number."""
        labels = {each.label: each.start for each in stated if each.label and self._fit(each) < _BARE}
        again = (each for each in self.outline.sections if each.label in labels and each.start > labels[each.label])
        return [replace(each, is_sure=len(each.stem) > 1) for each in again if not self._has_another_statement(each)]

    def _by_label_alone(self, labelled: Sequence[Section], borne_out: Sequence[Section]) -> list[Section]:
        """Those whose label fits best. Beside sections that are `borne_out`, only such as may go on from them."""
        fit = max(map(self._fit, labelled), default=_UNLIKE)
        found = [each for each in labelled if self._fit(each) == fit and not self._is_inside_another(each)]
        if borne_out:
            is_numbered_so = fit > _ENDS_ALIKE and any(self._fit(each) or not each.label for each in borne_out)
            divisions = [[], *map(self._division, borne_out)]
            alike = (each for each in found if is_numbered_so and self._division(each) in divisions)
            found = [each for each in alike if not self._has_another_statement(each)]
        is_trusted = fit > _ENDS_ALIKE and (len(_outermost(found)) == 1 or (fit == _EXACT and self.atoms[:1] < ("a",)))
        is_trusted &= not any(each.is_guessed for each in found)
        return [replace(each, is_sure=is_trusted and not self._has_another_statement(each)) for each in found]

    def _by_evidence(self) -> Section:
        """The smallest section that has nearly as much of the problem as any, from its statement on if it can be."""
        near = [each for each in self.outline.sections if self.evidence(each) >= self.best * 5 / 6]
        stated = [each for each in near if self.outline.opens_with(each, self.problem)]
        smallest = min(stated or near, key=lambda each: (each.end - each.start, each.start))
        return replace(smallest, is_sure=self.evidence(smallest) >= _PLENTY and (len(self.words) > 3 or bool(stated)))

    def _without_a_label(self) -> list[Section]:
        """The whole file, unless that has several problems which each have their own parts."""
        rows, whole = self.outline.rows, Section(0, len(self.outline.rows))
        worded = _outermost(self.outline.problems)
        has_parts = any(
            not label.stem for each in worded for row in rows[each.start : each.end] for label in row.labels
        )
        is_one_for_each = len(self.problem.questions) > 1 and not has_parts
        if len(worded) < 2 or (is_one_for_each and min(map(self.evidence, worded[:2])) >= _SOME):
            return [whole]
        if (best := max(map(self.evidence, worded))) < _ENOUGH:
            return [replace(whole, is_sure=is_one_for_each and len(worded) <= len(self.problem.questions))]
        return (
            [whole]
            if is_one_for_each and self._are_terse(worded[1:])
            else [each for each in worded if self.evidence(each) >= best * 2 / 3]
        )

    def _are_terse(self, sections: Sequence[Section]) -> bool:
        return all(len(frozenset().union(*self.outline.stems[each.start : each.end])) < 8 for each in sections)

    def _is_taken(self, section: Section, searches: Sequence["_Search"]) -> bool:
        """Whether it is plainly another problem of the sheet."""
        least = max(_PLENTY, 2 * self.evidence(section))
        others = (each for each in searches if each is not self and not each.own_sections)
        return any(other.evidence(section) >= max(least, other.best * 5 / 6) for other in others)

    @cached_property
    def own_sections(self) -> list[Section]:
        """Those that have its exact label, and bear that out."""
        exact = (each for each in self.outline.sections if self._fit(each) == _EXACT)
        return [each for each in exact if self.evidence(each) >= self._rival(each) * 2 / 3]

    def _is_inside_another(self, section: Section) -> bool:
        """Whether a bare label stands under a problem with another number, and so labels a step or a part of that."""
        others = (each for each in self.outline.problems if each.start < section.start)
        return self._fit(section) < _EXACT and any(each.holds(section) and not self._fit(each) for each in others)

    def _has_another_statement(self, section: Section) -> bool:
        words = frozenset().union(*self.outline.stems[section.start : min(section.end, section.start + _ROWS_WEIGHED)])
        is_measured = len(self.words) > 3 or len(self.numbers) > 1
        return is_measured and len(words) > _TERSE and self.evidence(section) < _SOME

    def is_numbered_outside(self, sections: Sequence[Section]) -> bool:
        """Whether the problem's number labels any row outside these sections, as it may in a list of answers."""
        numbers = {self.atoms[-1:], *(each.stem[-1:] for each in sections)} - {()}
        rows = (at for at in self.outline.marked if not any(each.start <= at < each.end for each in sections))
        return any(
            label.stem[-1:] in numbers for at in rows for label in self.outline.rows[at].labels if label.role != "part"
        )

    def is_absent(self, taken: Sequence[Section], further: Sequence[Section]) -> bool:
        """Whether none of the file's problems, which are `taken` by the sheet's or are `further` ones, may be this."""
        if not taken or not all(each.label for each in taken):
            return False
        number = re.compile(rf"\W*[^\W\d]{{0,12}}\W{{0,3}}{re.escape('.'.join(self.atoms))}(?![\d%/]|[.,]\d)")
        if any(not row.labels and number.match(row.written) for row in self.outline.rows):
            return False  # it may be its label, in a form that we do not know
        unclaimed = [each for each in further if not any(other.holds(each) for other in taken)]
        unclaimed = [each for each in unclaimed if each.is_worded or not any(map(each.holds, taken))]
        lengths = [{len(each.stem) for each in its} for its in (taken, unclaimed)]
        is_numbered_alike = len(self.atoms) in lengths[0] and lengths[1] <= {len(self.atoms)}
        return is_numbered_alike and all(self.evidence(each) < _SOME * 2 for each in unclaimed)


def _outermost(sections: Sequence[Section]) -> list[Section]:
    found: list[Section] = []
    for section in sorted(sections, key=lambda each: (each.start, -each.end)):
        if not found or section.start >= found[-1].end:
            found.append(section)
    return found
