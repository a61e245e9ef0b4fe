"""Turns what statements print into values with the words around them, and holds them against the stored output."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from symprob.apps.grade.code import figures
from symprob.apps.grade.code.code_tree import CodeStatement, unparsed
from symprob.apps.grade.code.code_values import PrintedValue, UnknownValue
from symprob.apps.grade.code.computed import Comment, Computed
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage
from symprob.apps.grade.code.stored_output import OutputToken, agreeing, aligned, output_lines, tokens_in
from symprob.maths.numbers import UndefinedValue

_HIDDEN = CodeStatement(unparsed(""), 0, 0, "", is_parsed=False)  # code whose output alone is shown
_MOST_UNTIED = 6  # values in an output that is not a table
_PERCENT = re.compile(r"\s*(?:\\?%|per ?cent\b)", re.IGNORECASE)
_TYPED_ANSWER = re.compile(r"(?<![\w.,/-])(\d*\.\d+|\d+(?= ?%)|\d+/[1-9]\d*)( ?%?[.!]?\s*)$")


Printing: TypeAlias = tuple[CodeStatement, list[str | PrintedValue]]


@dataclass
class _Line:
    """A line of printed words and values, and the statement that printed it."""

    statement: CodeStatement
    pieces: list[str | PrintedValue]


def computed_of(statement: CodeStatement, value: CodeNumber | UnknownValue, is_shown: bool) -> Computed:
    found = Computed(statement.line, statement.source, is_shown, None)
    number = value if isinstance(value, CodeNumber) else next(iter(value.ties), None)
    if number is not None:
        is_truth = number.storage == Storage.TRUTH
        formula = "" if is_truth else (number.unrounded or number).written
        found = replace(found, formula=formula, places=number.places, inputs=(number.unrounded or number).inputs)
    if isinstance(value, UnknownValue):
        return replace(found, is_random=value.is_random)
    return replace(found, value=bool(value.value) if value.storage == Storage.TRUTH else value.value)


def _lines(statement: CodeStatement, printed: list[str | PrintedValue]) -> list[_Line]:
    """The printed lines, each as words and values in turn, with words at both ends."""
    rows: list[list[str | PrintedValue]] = [[""]]
    for piece in printed:
        if isinstance(piece, PrintedValue):
            rows[-1] += [piece, ""]
        else:
            first, *others = piece.split("\n")
            rows[-1][-1] = f"{rows[-1][-1]}{first}"
            rows += [[other] for other in others]
    return [_Line(statement, _with_fractions(_with_typed_answer(row))) for row in rows if row != [""]]


def _with_typed_answer(row: list[str | PrintedValue]) -> list[str | PrintedValue]:
    """Words that end in a decimal, a percentage or a fraction show that number, as in `print("It is 0.45")`."""
    words = row[0]
    if len(row) > 1 or not isinstance(words, str) or len(words) > 500 or not (found := _TYPED_ANSWER.search(words)):
        return row
    before = words[: found.start()]
    if not re.search(r"(?:[=:≈]|\b(?:is|about|approximately|of))\s*$|^\s*$", before):  # not `Exercise 2.1`
        return row
    with suppress(NotWorkedOut):
        top, *bottom = (figures.typed_number(part, Storage.FRACTION) for part in found[1].split("/"))
        return [before, PrintedValue(figures.combined("/", top, bottom[0]) if bottom else top), found[2]]
    return row


def _with_fractions(row: list[str | PrintedValue]) -> list[str | PrintedValue]:
    """A value on either side of a bare `/` is part of one fraction, as in `f"{hits}/{total}"`."""
    spread: list[str | PrintedValue] = []
    for at, piece in enumerate(row):
        if not isinstance(piece, str):
            spread.append(piece)
            continue
        head = re.match(r"/(\d{1,15})(?![.,]?\d)", piece) if at else None
        rest = piece[head.end() :] if head else piece
        tail = re.search(r"(?<![\w.])(\d{1,15})/$", rest) if at < len(row) - 1 else None
        spread += ["/", PrintedValue(figures.typed_number(head[1], Storage.INTEGER))] if head else []
        spread.append(rest[: tail.start()] if tail else rest)
        spread += [PrintedValue(figures.typed_number(tail[1], Storage.INTEGER)), "/"] if tail else []
    joined: list[str | PrintedValue] = []
    for piece in spread:
        top = joined[-2] if len(joined) > 2 and joined[-1] == "/" else None
        if isinstance(piece, PrintedValue) and isinstance(top, PrintedValue):
            joined[-2:] = [PrintedValue(_quotient(top.value, piece.value), min(top.digits, piece.digits))]
        else:
            joined.append(piece)
    return joined


def _quotient(top: CodeNumber | UnknownValue, bottom: CodeNumber | UnknownValue) -> CodeNumber | UnknownValue:
    if isinstance(top, CodeNumber) and isinstance(bottom, CodeNumber):
        with suppress(NotWorkedOut, UndefinedValue):
            return figures.combined("/", top, bottom)
    return UnknownValue(any(isinstance(part, UnknownValue) and part.is_random for part in (top, bottom)))


def _expected(lines: list[_Line]) -> list[OutputToken | PrintedValue]:
    expected: list[OutputToken | PrintedValue] = []
    for line in lines:
        for piece in line.pieces:
            expected += tokens_in(piece) if isinstance(piece, str) else [*tokens_in(piece.label), piece]
    return expected


def _untied(
    expected: list[OutputToken | PrintedValue], found: list[OutputToken], pairs: dict[int, int]
) -> list[OutputToken]:
    """The output's values that nothing accounts for. A name that R prints in a row above its entry is accounted for."""
    names = Counter(x.text for at, x in enumerate(expected) if isinstance(x, OutputToken) and at not in pairs)
    tied, untied = set(pairs.values()), []
    for at, token in enumerate(found):
        if token.is_value and at not in tied:
            names[token.text] -= 1
            untied += [token] * (names[token.text] < 0)
    return untied


def _in_line(line: _Line, at: int, slot: PrintedValue, printed: str) -> Computed:
    """The value at this place in the line, which the output shows as `printed`, if at all."""
    number = agreeing(slot, printed) if printed else None
    before, after = str(line.pieces[at - 1]).strip(), str(line.pieces[at + 1]).strip()
    if slot.is_one_of_many and not before:
        before = str(line.pieces[0]).strip()
    elif at > 1:
        before = before.removeprefix("%").lstrip(",; ")
    return replace(
        computed_of(line.statement, number or slot.value, True),
        name=slot.name,
        before=f"{before} {slot.label}".strip(),
        after=after,
        is_percent=bool(_PERCENT.match(after)),
        is_one_of_many=slot.is_one_of_many,
        printed=printed,
        disagrees=bool(printed) and number is None and _is_known(slot),
    )


def _is_known(slot: PrintedValue) -> bool:
    return isinstance(slot.value, CodeNumber) or bool(slot.value.ties)


def shown_values(
    printings: Sequence[Printing], output: str | None = None, is_random: bool = False, has_failed: bool = False
) -> Iterator[tuple[CodeStatement, Comment | Computed]]:
    """What the statements print, and then what the output holds besides, which is random if `is_random`."""
    lines = [line for printing in printings for line in _lines(*printing)]
    rows = output_lines(output or "")
    found = [token for at, row in enumerate(rows) for token in tokens_in(row, at)]
    expected = _expected(lines)
    pairs = aligned(expected, found)
    untied = _untied(expected, found, pairs)
    is_table, has_unknown = len(untied) > _MOST_UNTIED, False
    places = iter([pairs.get(at) for at, each in enumerate(expected) if isinstance(each, PrintedValue)])
    for line in lines:
        statement = line.statement
        if len(line.pieces) == 1 and (words := str(line.pieces[0]).strip()):
            yield statement, Comment(statement.line, words)
        for at, slot in enumerate(line.pieces):
            if isinstance(slot, str):
                continue
            place = next(places)
            value = _in_line(line, at, slot, "" if place is None else found[place].text)
            if place is not None and not _is_known(slot):
                has_unknown = True
                if is_table:
                    value = replace(value, printed="")
                elif len(line.pieces) == 3 and not (value.before or value.after):
                    value = _with_own_words(value, rows, found[place])
                yield statement, replace(value, is_one_of_many=value.is_one_of_many or bool(untied))
            elif place is not None or output is None:
                yield statement, value
            elif _is_known(slot) and not has_failed:
                is_missing = bool(output.strip())
                if is_missing or not slot.is_one_of_many:
                    yield statement, replace(value, is_shown=is_missing, disagrees=is_missing)
    if untied:
        last = printings[-1][0] if printings else _HIDDEN
        stray = Computed(last.line, last.source, True, None, is_random=is_random)
        if not is_table:
            stray = replace(stray, is_one_of_many=len(untied) + has_unknown > 1)
            yield from ((last, _with_own_words(stray, rows, token)) for token in untied)
        elif not has_unknown:
            yield last, stray


def _with_own_words(value: Computed, rows: list[str], token: OutputToken) -> Computed:
    """The value as the output alone has it."""
    row = rows[token.row]
    before, after = row[: token.start].strip(" \t\"'(["), row[token.start + len(token.text) :].strip(" \t\"')]")
    return replace(value, printed=token.text, before=before, after=after, is_percent=bool(_PERCENT.match(after)))
