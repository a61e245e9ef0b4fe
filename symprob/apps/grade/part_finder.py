"""Shares a problem's rows among its parts, by their labels and by their statements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise

from symprob.apps.grade.assignment import GradedQuestion, SheetProblem
from symprob.apps.grade.event_phrases import probability_mentions, without_mentions
from symprob.apps.grade.labels import ANSWER_TO, LOOSE, Atoms, Counter, CounterKind, Label, atoms_of, counter_of
from symprob.apps.grade.own_words import ALIKE, PartStatements, Statements, announces_a_claim, heads_the_work
from symprob.apps.grade.phrasing import sentences_in
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.sections import Placing, Section
from symprob.apps.grade.tidying import BREAK, LINK
from symprob.apps.grade.vocabulary import NUMBER, numbers_in_text, share_of, stems_in, words_in

_A_PARAGRAPH = 15  # words
_A_QUESTION = 4  # content words; a doubt about an answer has fewer
_INDENT = 1  # that may be by chance
_MOST_STEPS = 3  # that are taken to match the number of parts by chance
_LONGEST_LABEL = 60  # characters
_SAYS_SOMETHING = re.compile(rf"[^\s.,:;*_•●#>=–—{BREAK}-]")
_MAY_ANSWER = re.compile(r"[\d=]|\b(?i:yes|no|not)\b")
_PRECISION = re.compile(r"\d+ (?=decimal|places|digits|significant)")
_EXTRA = re.compile(r"(?i)\W*(?:bonus|extra credit)\b")
_MOST_SKIPPED = 6  # parts in a row; a letter further on is a name, as in `(x)`


@dataclass(eq=False)
class PartRows:
    """Rows that answer some questions and no others. Their text is only the student's own words.

    `later` are rows that may still belong to it, such as those under a heading that may start something else.
    """

    questions: tuple[GradedQuestion, ...]
    rows: list[TextRow] = field(default_factory=list)
    later: list[TextRow] = field(default_factory=list)
    again: list[TextRow] = field(default_factory=list)  # under its label once more, with no statement of their own
    is_sure: bool = True
    is_labelled: bool = True  # otherwise it is what stands under no part's label
    holds_other_parts: bool = False  # which the sheet does not ask
    is_repeated: bool = False  # its label stands twice in a row, with work under each
    follows_a_list: bool = False  # of the statements of its questions
    may_be_answered: bool = False  # though no answer is read in it: by work that has no sure place, or was passed over

    @property
    def has_work(self) -> bool:
        return any(map(is_work, self.rows))


def is_work(row: TextRow) -> bool:
    """Whether the row says anything of its own."""
    return row.kind in ("picture", "value") or _SAYS_SOMETHING.search(row.text) is not None


@dataclass
class _Run:
    """The rows under one label or statement of a part. With no `path`, those before the first."""

    path: tuple[Counter, ...] = ()
    part: str | None = None  # the sheet's label, if the sheet asks it
    rows: list[TextRow] = field(default_factory=list)
    later: list[TextRow] = field(default_factory=list)
    is_sure: bool = True
    is_broken: bool = False
    is_opened: bool = True
    has_work: bool = False
    may_answer: bool = False  # it has a number that the problem does not give
    may_hide_work: bool = False  # in code with no value, or in what was taken for a statement
    has_formulas: bool = False
    has_asked: bool = False  # it holds a question
    is_asked_in_code: bool = False
    has_a_statement: bool = False
    has_a_sublist: bool = False
    is_joined: bool = False  # its statement is in one row with that of the run before


def stretches_of(
    problem: SheetProblem, placing: Placing, rows: Sequence[TextRow], statements: Statements
) -> list[PartRows]:
    """A stretch for each part that is found, and last the one for the rest of the problem, which may be empty."""
    parts, sections = _parts(problem), placing.sections
    found: dict[str, PartRows] = {}
    shared: list[PartRows] = []
    rest = PartRows((), is_labelled=False, is_sure=all(each.is_sure for each in sections))
    for section in sorted(sections, key=lambda each: not each.is_sure):
        runs = _Walk(problem, parts, section, rows[section.start : section.end], statements).runs()
        for at, run in enumerate(runs):
            listed = _listed_before(runs, at)
            if not run.is_opened:
                _add(rest, run, section.is_sure)
                rest.holds_other_parts |= not parts and len(runs) > 1
            elif len(listed) > 1:
                asked = tuple(question for each in listed if each.part is not None for question in parts[each.part])
                has_others = any(each.part is None for each in listed)
                shared.append(
                    PartRows(
                        asked,
                        run.rows,
                        run.later,
                        is_sure=section.is_sure,
                        is_labelled=False,
                        holds_other_parts=has_others,
                        follows_a_list=run.part is not None,
                    )
                )
            elif run.part is not None:
                _add(found.setdefault(run.part, PartRows(parts[run.part])), run, section.is_sure)
            elif not parts:
                _add(rest, run, section.is_sure)
            else:
                shared.append(PartRows((), run.rows, run.later, is_labelled=True))
    answered = {question for each in found.values() if each.has_work for question in each.questions}
    for each in reversed(shared):
        each.questions = tuple(question for question in each.questions if question not in answered)
        answered.update(each.questions)
    placed = {question for each in (*found.values(), *shared) for question in each.questions}
    rest.questions = tuple(question for question in problem.questions if question not in placed)
    unanswered = {question for each in shared for question in each.questions}
    stretches = [*(each for each in found.values() if unanswered.isdisjoint(each.questions)), *shared, rest]
    _doubt_the_empty(stretches, placing.is_whole)
    return stretches


def _doubt_the_empty(stretches: Sequence[PartRows], is_whole: bool) -> None:
    """A part is surely unanswered only if all the work has its place, or the parts after it are answered in theirs.

    Lines of work under only one label may also be for the empty labels above it.
    """
    worked = [each for each in stretches if each.has_work and each.is_labelled]
    is_orderly = all(each.is_sure and not each.is_repeated and not each.again for each in worked)
    last = max((each.rows[0].line for each in worked), default=0)
    answered = [each for each in worked if each.questions]
    below = (row for each in answered for row in each.rows[1:] if row.result or NUMBER.search(row.text))
    is_all_last = len(answered) == 1 and len(list(below)) > 1
    for each in (each for each in stretches if each not in worked):
        is_passed_over = each.is_labelled and any(row.line < last for row in each.rows)
        each.may_be_answered |= not (is_orderly and (is_whole or is_passed_over)) or (is_passed_over and is_all_last)


def _add(stretch: PartRows, run: _Run, is_sure: bool) -> None:
    is_sure &= run.is_sure
    stretch.may_be_answered |= run.may_hide_work
    if stretch.has_work and not is_sure:
        (stretch.later if run.has_a_statement else stretch.again).extend(run.rows)
        stretch.later += run.later
        return
    stretch.is_repeated |= stretch.has_work and run.has_work and run.is_opened
    if run.has_work:
        stretch.is_sure = is_sure and (stretch.is_sure or not stretch.has_work)
    stretch.rows += run.rows
    stretch.later += run.later


def _listed_before(runs: Sequence[_Run], at: int) -> Sequence[_Run]:
    """A whole list of statements, if this run is its last and has work, which may then be for any of them."""
    run, following = runs[at], runs[at + 1 : at + 2]
    is_stated_again = any(each.part == following[0].part for each in runs[:at]) if following else False
    goes_on = bool(following) and (following[0].path > run.path if run.path else not is_stated_again)
    start = at
    while start and runs[start - 1].is_opened and not runs[start - 1].has_work:
        if runs[start].path and runs[start - 1].path >= runs[start].path:
            break
        start -= 1
    is_from_the_first = not runs[start - 1].is_opened or runs[start - 1].path >= runs[start].path > ()
    has_statements = all(each.has_a_statement for each in runs[start : at + 1])
    is_whole = run.has_work and not goes_on and is_from_the_first and has_statements
    first_in_its_row = next(place for place in range(at, -1, -1) if not runs[place].is_joined)
    return runs[start if is_whole else first_in_its_row if run.has_work else at : at + 1]


def _parts(problem: SheetProblem) -> dict[str, tuple[GradedQuestion, ...]]:
    """The questions by their part's label. Several with no labels answer to (a), (b), … in order."""
    if list(problem.statements) != [""]:
        return {
            label: tuple(each for each in problem.questions if each.heading.part == label)
            for label in problem.statements
        }
    several = problem.questions if len(problem.questions) > 1 or not problem.label else ()
    return {chr(ord("a") + at) if at < 26 else f"part {at}": (each,) for at, each in enumerate(several)}


def _path(label: str, after: Counter | None = None) -> tuple[Counter, ...]:
    return tuple(filter(None, (counter_of(atom, None if at else after) for at, atom in enumerate(atoms_of(label)))))


def _shapes_of_steps(labels: Sequence[Label], problem: Atoms) -> set[str]:
    """Beside `(a)`, the label `a:` is no part's. Nor is `1.` beside the `2.1` of problem 2.

    Nor is an `A.` that no `B.` follows, which stands for "answer".
    """
    has_letters = any(not each.stem and each.shape != LOOSE for each in labels)
    has_decimals = any(each.atoms[:-1] == problem != () and each.atoms[-1].isdecimal() for each in labels)
    numbers = (each.shape for each in labels if has_decimals and len(each.atoms) == len(each.stem) == 1)
    capitals = [each for each in labels if not each.stem and "A" in each.shape]
    is_an_answer = {each.atoms for each in capitals} == {("a",)} and sum(not each.stem for each in labels) > 1
    return {*numbers, *[LOOSE] * has_letters, *(each.shape for each in capitals if is_an_answer)}


def _is_a_guessed_part(label: Label) -> bool:
    return label.is_guessed and (label.ends_in_a_part or not label.stem)


def _are_of_one_list(one: TextRow, other: TextRow) -> bool:
    return [each.shape for each in one.labels] == [each.shape for each in other.labels]


class _Walk:
    """Goes down one section, and starts a run at each part."""

    def __init__(
        self,
        problem: SheetProblem,
        parts: dict[str, tuple[GradedQuestion, ...]],
        section: Section,
        rows: Sequence[TextRow],
        statements: Statements,
    ) -> None:
        self.section, self.statements, self.own = section, statements, atoms_of(problem.label)
        self.paths = {label: self._in_problem(_path(label)) for label in parts}
        if (eighth := (Counter("letter", 8),)) in self.paths.values():  # so `i` is the next letter
            self.paths = {label: self._in_problem(_path(label, *eighth)) for label in parts}
        named = ((tuple(words_in(label)), path) for label, path in self.paths.items())
        self._worded = {words: path for words, path in named if path and len(words[0]) > 3}  # such as `Step 1`
        self.wordings = PartStatements(problem.setup, problem.statements)
        self.topic = stems_in(f"{problem.label} {problem.text}") | stems_in(rows[0].written if rows else "")
        self.problem, self.parts, self.givens = problem, parts, problem.givens
        self.rows, self.counters = rows, list(self._counters(rows))
        wanted: CounterKind = next((path[0].kind for path in self.paths.values() if path), "letter")
        self.kind = self._kind_of_parts(wanted)
        self.is_by_place = self.kind != wanted and list(problem.statements) != [""]
        places = [counter.place for each in self.counters for counter in each if counter.kind == self.kind]
        is_one_for_each = places == [path[0].place for path in self.paths.values() if len(path) == 1]
        self.is_counted_alike = is_one_for_each and (self.kind != "arabic" or len(places) > _MOST_STEPS)
        self.found = [_Run(is_opened=False)]

    def _kind_of_parts(self, wanted: CounterKind) -> CounterKind:
        """How the file counts the parts. Where it copies their statements, other lists are only steps."""
        used = [counter.kind for each in self.counters for counter in each]
        if wanted in used or not used or not self.parts:
            return wanted
        stated = [
            at for at, row in enumerate(self.rows) if self.wordings.part_of(self.statements.sorted(row.text).copied)
        ]
        labelled = (at if self.counters[at] or self.rows[at - 1].text.strip() else at - 1 for at in stated)
        kinds = [self.counters[at][-1].kind for at in labelled if self.counters[at]]
        is_each_followed = all(later - at > 1 for at, later in pairwise(stated[-len(self.parts) :]))
        return kinds[0] if kinds else wanted if len(stated) > 1 and is_each_followed else used[0]

    def _in_problem(self, path: tuple[Counter, ...]) -> tuple[Counter, ...]:
        """The part `2a` of problem 2 is its part `a`."""
        own = _path(" ".join(self.own))
        return path[len(own) :] if len(path) > len(own) and path[: len(own)] == own else path

    def _counters(self, rows: Sequence[TextRow]) -> Iterator[list[Counter]]:
        """For each row, the counters of its labels that are not the problem's own."""
        letter, opener = None, self.section.label
        furthest = max((each.place for path in self.paths.values() for each in path), default=0)
        steps = _shapes_of_steps([label for row in rows[1:] for label in row.labels], self.section.stem)
        for at, row in enumerate(rows):
            words = words_in(row.written[:_LONGEST_LABEL])
            found = next((list(path) for name, path in self._worded.items() if tuple(words[: len(name)]) == name), [])
            first = next((place for place, each in enumerate(row.labels) if each.role == "problem"), 0)
            for label in () if found else row.labels[first:]:
                is_lone = label.shape == LOOSE and row.written.strip() == label.atoms[0]
                atoms = () if at and label.shape in steps and not is_lone else label.atoms
                if label.shape == ANSWER_TO and label.stem in (self.own, self.section.stem):
                    atoms = atoms[len(label.stem) :]
                elif opener and (at == 0 or label.role == "problem" or len(atoms) > 1 or label.shape == opener.shape):
                    starts = (
                        self.section.stem,
                        opener.stem,
                        opener.atoms if opener.atoms[-1:] == self.own[-1:] and not opener.ends_in_a_part else (),
                    )
                    own = max((each for each in starts if atoms[: len(each)] == each), key=len, default=())
                    is_a_step = at > 0 and len(atoms) == 1 and not label.role and atoms[0].isdecimal()
                    atoms = atoms if is_a_step else atoms[len(own) :]
                    if at == 0 and row.labels.index(label) < row.labels.index(opener):
                        continue
                elif len(atoms) > 1:
                    atoms = atoms[-1:]
                for counter in filter(None, (counter_of(atom, letter) for atom in atoms)):
                    if counter.kind == "arabic" or counter.place <= furthest + _MOST_SKIPPED:
                        letter = counter if counter.kind == "letter" else letter
                        furthest = furthest if counter.kind == "arabic" else max(furthest, counter.place)
                        found.append(counter)
            yield found

    def runs(self) -> list[_Run]:
        is_the_claim = False
        for at, (row, counters) in enumerate(zip(self.rows, self.counters, strict=True)):
            own, copied = self.statements.sorted(row.text) if row.kind != "table" else (row.text, "")
            if is_the_claim and len(re.findall(LINK, own)) == 1:
                own, copied = "", row.text
            if self._only_lists_a_question(at):
                own, copied = "", row.text
            is_the_claim = announces_a_claim(row.text)
            statement = copied or (row.text if row.kind == "heading" else "")
            several = list(dict.fromkeys(filter(None, map(self.wordings.part_of, sentences_in(statement)))))
            stated = self.wordings.part_of(statement) if len(several) < 2 else None
            is_set_again = not own and not self.found[-1].path
            path = self._labelled(counters)
            if (
                path is not None
                and not self._is_an_echo(row, path)
                and (stated or not self._is_in_a_sublist(row, path))
            ):
                self._open(path, stated)
                own = "" if self.found[-1].part and (own.strip(),) in [x.atoms for x in row.labels] else own
                self.found[-1].is_sure &= bool(stated) or not any(map(_is_a_guessed_part, row.labels))
            elif len(several) > 1 and not self.found[-1].path and not any(map(self._is_answered, several)):
                self.found += (_Run(part=part, has_a_statement=True, is_joined=part != several[0]) for part in several)
            elif stated not in (None, self.found[-1].part) and (is_set_again or not self._is_answered(stated)):
                self._open((), stated)
            elif following := self._next_part(copied):
                self.found.append(_Run(part=following, is_sure=False))
            elif at and self._may_end_the_part(at, copied):
                self.found[-1].is_broken = True
            elif row.is_titled and heads_the_work(row.text):
                self.found[-1].is_broken = False
            elif at and row.labels and not row.text.strip() and re.search(r"\d", row.written):
                own = row.written  # what looked like a label may be the answer
            is_a_title = row.kind == "heading" and (not at or stated is not None) and not _MAY_ANSWER.search(own)
            self._take(replace(row, text="" if is_a_title else own), copied)
        return self.found

    def _only_lists_a_question(self, at: int) -> bool:
        """Whether it is a lone `P( )` between two labels, or one of a list of cases in comments."""
        row, following = self.rows[at], self.rows[at + 1 : at + 2]
        if row.labels and row.kind == "comment":
            beside = (*self.rows[max(at - 1, 0) : at], *following)
            is_listed = any(each.kind == "comment" and _are_of_one_list(each, row) for each in beside)
            return is_listed and len(stems_in(row.text)) > 2 and not _MAY_ANSWER.search(row.text)
        if not (row.labels and following and following[0].labels) or len(list(probability_mentions(row.text))) != 1:
            return False
        return not _SAYS_SOMETHING.search(without_mentions(row.text))

    def _take(self, row: TextRow, copied: str) -> None:
        run = self.found[-1]
        run.has_asked |= "?" in copied
        run.is_asked_in_code |= "?" in copied and row.kind == "comment"
        run.has_a_statement |= bool(copied)
        run.may_hide_work |= row.kind == "code" or (bool(copied) and self._has_other_numbers(copied, run.part))
        run.may_hide_work |= self._runs_on(copied, run.part)
        if run.is_broken:
            run.later.append(row)
            return
        run.rows.append(row)
        run.has_work |= is_work(row)
        run.may_answer = run.may_answer or self._may_answer(row)
        run.has_formulas |= row.kind == "value" or re.search(LINK, row.text) is not None

    def _runs_on(self, copied: str, part: str | None) -> bool:
        """Whether a sentence goes on past the last words of the statement, perhaps with the answer."""
        ending = " ".join(words_in(self.problem.statements.get(part or "") or self.problem.setup)[-2:])
        told = (" ".join(words_in(each)) for each in sentences_in(copied) if "?" not in each)
        return bool(ending) and any(f" {ending} " in each and not each.endswith(ending) for each in told)

    def _has_other_numbers(self, copied: str, part: str | None) -> bool:
        """Whether it tells a number that the statement in this place lacks, or asks about one that is no given."""
        copied, setup = _PRECISION.sub("", copied), set(numbers_in_text(self.problem.setup))
        told = set(numbers_in_text(self.problem.statements.get(part or "") or self.problem.text))
        told |= setup if setup <= set(numbers_in_text(copied)) else set()
        return any(
            not (self.givens if each.rstrip().endswith("?") else told).issuperset(numbers_in_text(each))
            for each in sentences_in(copied)
        )

    def _is_answered(self, part: str | None) -> bool:
        listed = (
            _listed_before(self.found, at) for at, run in enumerate(self.found) if run.part == part and run.has_work
        )
        return any(len(each) == 1 for each in listed)

    def _labelled(self, counters: Sequence[Counter]) -> tuple[Counter, ...] | None:
        """The path of the part that these labels open, if they do."""
        path, before = self.found[-1].path, self.found[-1].path
        for counter in counters:
            if counter.kind == self.kind:
                path, before = (counter,), ()
            elif path and any(
                each[:1] == path[:1] and each[1:2] and each[1].kind == counter.kind for each in self.paths.values()
            ):
                path = (path[0], counter)
        return None if path == before else path

    def _is_an_echo(self, row: TextRow, path: tuple[Counter, ...]) -> bool:
        """Whether code only repeats the label that it stands under, in a comment or in what it prints."""
        run = self.found[-1]
        return path == run.path and row.kind in ("comment", "value") and run.rows[0].kind != row.kind

    def _is_in_a_sublist(self, row: TextRow, path: tuple[Counter, ...]) -> bool:
        """Whether the row is an item of a list that is indented in a part's work, and is lettered from the start."""
        run = self.found[-1]
        if not run.path or len(path) > 1 or not run.has_work or row.depth <= run.rows[0].depth + _INDENT:
            return False
        run.has_a_sublist |= path[0].place == 1 and len(_listed_before(self.found, len(self.found) - 1)) == 1
        return run.has_a_sublist

    def _part_at(self, path: tuple[Counter, ...]) -> str | None:
        places = [counter.place for counter in path]
        return next((label for label, its in self.paths.items() if [each.place for each in its] == places), None)

    def _next_part(self, question: str) -> str | None:
        """The part after an answered one that has no label, if the question is much like its statement."""
        run, order = self.found[-1], list(self.wordings.stems)
        if run.path or run.part not in order[:-1] or not (run.may_answer and run.has_a_statement):
            return None
        part = order[order.index(run.part) + 1]
        is_alike = share_of(self.wordings.stems[part], stems_in(question)) >= ALIKE
        return part if is_alike and all(each.part != part for each in self.found) else None

    def _open(self, path: tuple[Counter, ...], stated: str | None) -> None:
        before = self.found[-1]
        part = self._part_at(path) if path else stated
        if not path and before.path and not before.has_work and not before.has_a_statement:
            before.part = stated if self.is_by_place else before.part
            return  # the statement of the part that was just labelled
        is_sure = not path or not self.is_by_place or stated == part or self.is_counted_alike
        if path and stated is not None and stated != part and self.is_by_place:
            part, is_sure = stated, True
        elif path and stated and stated != part and not self._has_its_label(stated):
            part, is_sure = stated, False  # the label is miscounted, or the statement is only like that part's
        if self.is_by_place and stated is None:  # a list of the statements may have told what the label means
            listed = (each for each in self.found if each.path == path and each.is_sure and each.has_a_statement)
            part, is_sure = next(((each.part, True) for each in listed), (part, is_sure))
        earlier = (at for at, each in enumerate(self.found[:-1]) if each.has_work and each.path == path)
        is_again = bool(path) and any(len(_listed_before(self.found, at)) == 1 for at in earlier)
        is_after_a_break = before.is_broken and not before.path < path[:1] and stated is None and before.has_work
        is_foreign = is_again or is_after_a_break or (not before.is_sure and not self.is_by_place)
        self.found.append(_Run(path, part, is_sure=is_sure and not (is_foreign and stated is None)))

    def _has_its_label(self, part: str) -> bool:
        return any(self.paths[part][-len(each) :] == (*each,) for each in self.counters)

    def _may_end_the_part(self, at: int, copied: str) -> bool:
        """Whether what follows may be about something else: a new title or another question, after an answer."""
        row, run, opener = self.rows[at], self.found[-1], self.rows[0]
        if self.section.start + at == self.section.lapse:
            return True
        if _EXTRA.match(row.text) and not row.labels and self.topic.isdisjoint(["bonu", "extra"]):
            return True
        if self._is_out_of_turn(at):
            return True
        if not (run.may_answer or (run.is_opened and run.has_work and run.has_asked)):
            return False
        stems = stems_in(row.text)
        if row.kind == "rule":
            following = next((each for each in self.rows[at + 1 :] if each.kind != "rule"), row)
            return len(following.text.split()) > _A_PARAGRAPH and not re.search(LINK, following.text)
        if row.kind == "heading" and not re.search(r"[\d=]|:\s*$", row.text):
            is_inside = 0 < opener.level < row.level
            return not is_inside and not heads_the_work(row.text) and not stems <= self.topic
        asked = self.parts.get(run.part or "", () if run.is_opened else self.problem.questions)
        is_set = run.has_asked and len(stems) > _A_QUESTION and not re.search(rf"\b(?:I|[Ww]e)\b|{LINK}", row.text)
        question = row.text if is_set else copied
        is_a_question = question.rstrip(" *").endswith("?") and len(stems) > 2
        is_a_question &= row.kind != "comment" or run.is_asked_in_code
        is_the_first = not run.has_asked and not run.has_formulas
        if not is_a_question or len(asked) > 1 or (is_the_first and not run.is_opened):
            return False
        return share_of(stems_in(question), self.topic) < Fraction(4, 5)

    def _is_out_of_turn(self, at: int) -> bool:
        """Whether a number that goes on from no step heads the row's words, and so may be another problem's."""
        kind, place = self.counters[at][0] if self.counters[at] else ("", 0)
        if kind != "arabic" or place < 2 or len(stems_in(self.rows[at].text)) <= _A_QUESTION:
            return False
        return not any(Counter("arabic", place - 1) in each for each in self.counters[:at])

    def _may_answer(self, row: TextRow) -> bool:
        """Whether the row has a number that the problem does not give."""
        numbers = (
            each
            for each in numbers_in_text(row.text)
            if self.givens.isdisjoint([each, each / 100, 1 - each, 1 - each / 100])
        )
        return bool(row.result and row.result.is_shown) or (row.kind != "table" and any(True for _ in numbers))
