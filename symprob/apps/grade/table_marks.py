"""Marks a question whose answer is a table, or a chain to the values that win."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import groupby, zip_longest
from typing import TypeAlias

from symprob.apps.grade.answers import ReadAnswer, answer_among, names
from symprob.apps.grade.candidate import Candidate, Strength
from symprob.apps.grade.carrying import is_carried
from symprob.apps.grade.chain_reading import ReadChain
from symprob.apps.grade.closeness import Fit, ValueJudge
from symprob.apps.grade.event_phrases import probability_mentions
from symprob.apps.grade.extract import Passage, side_text
from symprob.apps.grade.marks import IN_DOUBT, Mark, Status
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.sameness import are_one_quantity
from symprob.apps.grade.tidying import BREAK, LINK
from symprob.apps.grade.vocabulary import NUMBER
from symprob.apps.grade.working import Findings
from symprob.maths.numbers import is_rational, parameters
from symprob.model.terms import Term, has_probability
from symprob.results import Table
from symprob.teaching.check.rounding.tolerance import is_within

Entries: TypeAlias = dict[str, Candidate]  # the number that is offered for each value

_ROUNDINGS = Fraction(2, 100)  # how far they may move a total
_VALUE = r"((?:[-−] ?)?[\w.]+)"
_ROW_NAME = re.compile(rf"(?:[Ppf]|Pr|pmf)(?:_\S+)? ?[(\[]\W*?(?:[\w{{}}]+ ?= ?)?{_VALUE}(?: [a-z]+)?[ \\}}]*[)\]]")
_BEFORE_A_CASE = re.compile(r"[,& ]*(?:[,&]|if|for|when)")
_ROW_BEFORE = re.compile(rf"\b[A-Za-z] = {_VALUE} :$")
_SPACED_ROW = re.compile(r"[^\W\d]\S{0,12}(?:\s+[-−]?[\d./]+){3,}")
_WORST_FIRST: tuple[Status, ...] = ("wrong", "review", "correct")


def table_mark(work: QuestionWork, quantity: Term) -> Mark | None:
    """The mark, or None if nothing is offered as the answer."""
    named = _of_one_chain(work, quantity) or _of_named_rows(work)
    if named and named.status == "wrong" and not work.stretch.is_sure and work.problem.label:
        return named.doubted("it is unclear whether this is the answer", IN_DOUBT)
    if named and named.status == "correct":
        return unless_faulty(work, named)
    readers = [_listed_entries, _drawn_entries, _entries_by_formula, _shown_entries]
    readers = readers if work.is_alone else [] if work.stretch.holds_other_parts else [_drawn_entries]
    if entries := next(filter(None, (read(work) for read in readers)), None):
        listed = _of_entries(work.by_itself(), entries)
        return named if named and (listed.status == "review" or named.status == "wrong") else listed
    return named


def unless_faulty(work: QuestionWork, mark: Mark, judged: Collection[TextRow] = ()) -> Mark:
    """The mark for a right answer, unless the rest of its part is in doubt."""
    if faults := work.faults_beside(judged):
        told = work.mark("review", "the answer is right, but a step is in doubt", faults, "a step is in doubt")
        return mark.doubted(told.reason, told.hint)
    return mark.doubted(doubt) if (doubt := work.misgiving()) else mark


def _is_wrong(findings: Findings) -> bool:
    return any(each.is_wrong and not each.may_be_rounding for each in findings.faults)


def _of_one_chain(work: QuestionWork, quantity: Term) -> Mark | None:
    """A chain from the question to one formula for all its rows, or to the values that win."""
    checker, found = work.checker, list[Passage]()
    for passage in (each for part in work.whole.parts for each in part.chains):
        sides = checker.read(passage).equal_sides
        first, last = sides[0].term, sides[-1].term
        if first and last and not has_probability(last) and are_one_quantity(checker.setting.model, first, quantity):
            found.append(passage)
    if not found:
        return None
    if len({checker.read(each).equal_sides[-1].term for each in found}) > 1:
        return work.mark("review", "two different answers are offered")
    chain = checker.read(found[-1])
    findings, ends = checker.judge(chain), checker.judge(ReadChain((chain.sides[0], chain.equal_sides[-1]), ("=",)))
    is_all = not re.search(r"\d", found[-1].context.after)  # and not the first of a list of rows
    is_right = is_all and bool(ends.steps) and not ends.faults and not findings.faults and not findings.is_cut_short
    status: Status = "correct" if is_right else "wrong" if ends.faults and _is_wrong(findings) and is_all else "review"
    return work.read_from(work.mark(status, faults=findings.faults), found[-1], chain.equal_sides[-1].text)


def _judges(work: QuestionWork) -> list[ValueJudge]:
    keys = {row: work.checker.fixed(row) for row in work.question.rows}
    return [
        ValueJudge(work.checker, work.problem, work.question, row, key) for row, key in keys.items() if key is not None
    ]


def _of_named_rows(work: QuestionWork) -> Mark | None:
    marks, rows = [], work.question.rows
    for judge in _judges(work):
        row = replace(work.question, query=judge.quantity)
        if (read := answer_among([each for each in work.everywhere if names(each, row)], row)) and read.forms:
            marks.append(_of_row(work, judge, read))
    asked_apart = sum(each.query in rows for each in work.other_questions)
    if not marks or (len(marks) <= asked_apart and not (work.stretch.is_labelled and work.stretch.has_work)):
        return None
    worst = min(marks, key=lambda mark: _WORST_FIRST.index(mark.status))
    if worst.status == "correct" and len(marks) < len(rows):
        worst = worst.doubted(f"it gives {len(marks)} of the {len(rows)} rows")
    return replace(worst, answer="; ".join(mark.answer for mark in marks))


def _of_row(work: QuestionWork, judge: ValueJudge, read: ReadAnswer) -> Mark:
    best = read.forms[0]
    fit, findings = judge.fit(best), work.checker.judge(work.checker.read(best.passage))
    if read.rivals or read.doubt or is_carried(judge, best, work.whole.wrong_results):
        mark = work.mark("review", read.doubt or f"{best.text} may not be all that is meant")
    elif fit is Fit.WRONG and _is_wrong(findings):
        mark = work.mark("wrong", faults=findings.faults)
    elif fit is Fit.RIGHT and not findings.faults:
        mark = work.mark("correct")
    else:
        reason = "" if fit in (Fit.RIGHT, Fit.WRONG) else f"{best.text} {fit.value}"
        mark = work.mark("review", reason, findings.faults, hint=IN_DOUBT)
    return work.read_from(mark, best.passage, best.text)


def _of_entries(work: QuestionWork, entries: Entries) -> Mark:
    """Only a whole distribution on the right values is wrong, unless it has the right numbers in another order."""
    values, judges = _values(work), _judges(work)
    rows = {value: judge for value, judge in zip(values, judges, strict=False) if judge.key or value in entries}
    is_whole = len(values) == len(judges) and set(rows) == {v for v, each in entries.items() if each.value or v in rows}
    is_whole &= not any(parameters(each.key) for each in judges) and all(is_rational(e.value) for e in entries.values())
    fits = {judge.fit(entries[value]) for value, judge in rows.items()} if is_whole else set()
    is_swapped = all(any(each.stands_for(judge.key) for each in entries.values()) for judge in rows.values())
    is_final = work.is_placed and not work.whole.open_keys and not any(each.doubt for each in (*work.own, *work.later))
    if fits == {Fit.RIGHT} and not any(judge.findings(entries[value]).faults for value, judge in rows.items()):
        mark = unless_faulty(work, work.mark("correct"), {each.passage.row for each in entries.values()})
    elif Fit.WRONG in fits and is_final and not is_swapped and _is_a_distribution(entries):
        mark = work.mark("wrong")
    else:
        mark = work.mark("review", "not every entry of its table is plainly right", hint=IN_DOUBT)
    return work.read_from(mark, [*entries.values()][-1].passage, "; ".join(each.text for each in entries.values()))


def _values(work: QuestionWork) -> list[str]:
    """What heads each row of the table that is asked for."""
    key = work.question.key
    return [_as_a_head(", ".join(row.values)) for row in key.rows] if isinstance(key, Table) else []


def _as_a_head(text: str) -> str:
    """One spelling for each value, so that `.50` heads the row of 0.5."""
    text = re.sub(r"^[-−] ?", "-", text.casefold())
    return f"{Decimal(text).normalize():f}" if re.fullmatch(r"-?\d{0,9}\.\d{1,9}", text) else text


def _is_a_distribution(entries: Entries) -> bool:
    numbers = [each.value for each in entries.values() if is_rational(each.value)]
    return len(numbers) == len(entries) and is_within(_ROUNDINGS, sum(numbers), 1)


def _listed_entries(work: QuestionWork) -> Entries:
    """Rows in the student's own names, such as `p(2) = 1/4` and `1/4 if y = 2`; none if a value has two numbers."""
    entries: Entries = {}
    numbers = [each for each in work.own if each.value is not None and each.strength > Strength.NONE]
    for each, following in zip_longest(numbers, numbers[1:]):
        named = _ROW_NAME.fullmatch(each.name) or _ROW_BEFORE.search(each.passage.context.before)
        is_a_case = following and len(following.name) == 1 and _BEFORE_A_CASE.fullmatch(following.passage.context.lead)
        value = following.text if is_a_case else named[1] if named else ""
        if value and not entries.setdefault(_as_a_head(value), each).agrees_with(each):
            return {}
    return entries if len(entries) > 1 else {}


def _entries_by_formula(work: QuestionWork) -> Entries:
    """The values of a last formula such as `P(Y = k) = k/6`, if it has no range or the right one."""
    values, last = _values(work), next(reversed(work.part.chains), None)
    heads = (each for each in reversed(work.part.chains) if _letter_in(each))
    if (passage := next(heads, None)) is None or last is None or passage.row is not last.row or not values:
        return {}
    ends = re.findall(r"-?\d+", passage.span.text_after(work.part.rows))
    if set(passage.links) != {"="} or (ends and [ends[0], ends[-1]] != [values[0], values[-1]]):
        return {}
    pieces = re.split(rf"(?<![A-Za-z\\]){_letter_in(passage)}(?![A-Za-z])", side_text(passage.sides[-1]))
    return {each: Candidate.of_number(passage, work.checker.side(f"({each})".join(pieces))) for each in values}


def _letter_in(passage: Passage) -> str:
    """The `k` of a chain that starts with `P(X = k)` or `p(k)`."""
    found = _ROW_NAME.fullmatch(side_text(passage.sides[0]))
    return found[1] if found and re.fullmatch("[a-z]", found[1]) else ""


def _drawn_entries(work: QuestionWork) -> Entries:
    """A table's row or column beside one that has the values: the last that is a distribution, or else the nearest."""
    tables = (list(rows) for has_cells, rows in groupby(work.part.rows, lambda row: len(_cells(row)) > 1) if has_cells)
    found = [
        {head: Candidate.of_number(Passage(rows[-1]), work.checker.side(cell)) for head, cell in line.items()}
        for rows in tables
        if work.is_alone or _is_headed_as_asked(work, rows)
        for line in _lines_beside([_cells(row) for row in rows], _values(work))
    ]
    return max(reversed(found), key=_is_a_distribution, default={})


def _is_headed_as_asked(work: QuestionWork, rows: Sequence[TextRow]) -> bool:
    """Whether the table's only `P( )` is the question's, in either case, and is no other question's."""
    said = [each.inside.replace(" ", "").casefold() for row in rows for each in probability_mentions(row.text)]
    asked = {each: each.heading.query.replace(" ", "").casefold() for each in work.stretch.questions}
    return len(said) == 1 and [each for each, text in asked.items() if text == f"p({said[0]})"] == [work.question]


def _cells(row: TextRow) -> list[str]:
    """Those of a table's row, of a row of a LaTeX array, or of a heading and numbers with only spaces between."""
    if row.kind == "text" and _SPACED_ROW.fullmatch(row.text.strip()):
        return row.text.split()
    is_an_array = row.kind == "text" and not re.search(rf"&\s*(?:{LINK})", row.text)
    sign = " | " if row.kind == "table" else "&" if is_an_array else "\n"
    return [each.replace(BREAK, " ").strip() for each in row.text.split(sign)]


def _lines_beside(cells: Sequence[Sequence[str]], values: Sequence[str]) -> Iterator[dict[str, str]]:
    """Each row or column after one that has the values, the nearest last, by what stands at the end of its cells."""
    if values and len({len(row) for row in cells}) == 1:
        for lines in (cells, list(zip(*cells, strict=True))):
            for at, heads in enumerate(lines):
                names = [_as_a_head(each) for each in heads]
                if all(names.count(value) == 1 for value in values) and len(names) <= len(values) + 2:
                    for line in lines[:at:-1]:
                        pairs = zip(names, line, strict=True)
                        yield {n: re.split("[=≈]", cell)[-1] for n, cell in pairs if n in values or NUMBER.fullmatch(n)}


def _shown_entries(work: QuestionWork) -> Entries:
    """A vector that code shows last, with an entry for each row in turn."""
    shown = [each for each in work.own if each.passage.row.result and each.passage.row.result.is_shown]
    entries = [each for each in shown if each.passage.row.line == shown[-1].passage.row.line and each.value is not None]
    if not entries or len(entries) != len(values := _values(work)):
        return {}
    later = work.own[work.own.index(entries[-1]) + 1 :]
    is_last = not any(each.strength >= Strength.OFFERED and not any(map(each.agrees_with, entries)) for each in later)
    return dict(zip(values, entries, strict=True)) if is_last else {}
