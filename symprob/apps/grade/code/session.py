"""One submission's code, block by block: what each statement assigns and shows, held against the stored output."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from symprob.apps.grade.code import figures
from symprob.apps.grade.code.code_tree import CodeStatement, Script
from symprob.apps.grade.code.code_values import PrintedValue, UnknownValue
from symprob.apps.grade.code.code_walk import CodeWalk
from symprob.apps.grade.code.computed import Comment, Computed
from symprob.apps.grade.code.effects import CodeVariables
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage
from symprob.apps.grade.code.languages import is_code as is_code
from symprob.apps.grade.code.languages import language_of, read_script, without_prompts
from symprob.apps.grade.code.stored_output import OutputToken, agreeing, aligned, output_lines, tokens_in
from symprob.io.documents.blocks import Block
from symprob.maths.numbers import UndefinedValue

_STEPS_OF_A_STATEMENT = 60_000
_STEPS_OF_A_SUBMISSION = 400_000
_FEWEST_STEPS = 300  # for each statement, once the submission has had its steps
_MOST_SHOWN = 100  # values, from one statement
_MOST_UNTIED = 6  # values in an output that is not a table
_PERCENT = re.compile(r"\s*(?:\\?%|per ?cent\b)", re.IGNORECASE)
_TYPED_ANSWER = re.compile(r"(?<![\w.,/-])(\d*\.\d+|\d+(?= ?%)|\d+/[1-9]\d*)( ?%?[.!]?\s*)$")


@dataclass
class _Line:
    """A line of printed words and values, and the statement that printed it."""

    statement: CodeStatement
    pieces: list[str | PrintedValue]


class CodeSession:
    """Holds one submission's variables, for R and for Python."""

    def __init__(self) -> None:
        self._walks = {language: CodeWalk(CodeVariables(language == "r")) for language in ("r", "python")}
        self._unrun: dict[str, CodeWalk] = {}  # goes on from one block that is only shown to the next
        self._last_language = ""
        self._steps = _STEPS_OF_A_SUBMISSION

    def read(self, block: Block) -> list[Comment | Computed]:
        """The block's comments and values, in the order of its source."""
        language = language_of(block.language) if block.language else is_code(block.text) or self._last_language
        text, pasted = without_prompts(block.text)
        output = block.output if pasted is None else pasted
        script = read_script(text, language)
        if script is None:
            return [Computed(0, block.text, True, None)] if re.search(r"\d", block.text) else []
        self._last_language = language
        walk = self._walk(language, block.is_run)
        is_cell = block.is_run and language == "python" and pasted is None
        assigned: list[tuple[CodeStatement, Comment | Computed]] = []
        lines: list[_Line] = []
        names: list[str] = []
        for statement in script.statements:
            printed = self._run(walk, statement, not is_cell or statement is script.statements[-1])
            lines += _lines(statement, printed)
            names += walk.variables.written
            assigned += [(statement, each) for each in _assignments(walk, statement, printed)]
        is_random = any(walk.variables.unknown(each.node).is_random for each in script.statements if _is_shallow(each))
        shown = list(_shown(lines, output, script, is_random, block.has_failed))
        if block.has_failed:  # it stopped somewhere
            assigned = []
            for name in names:
                if isinstance(walk.variables.get(name), CodeNumber):
                    walk.variables.bind(name, UnknownValue())
        return _in_order(script, assigned + shown)

    def inline(self, text: str, language: str) -> Computed | None:
        """The value that inline code shows, or None if it shows no number."""
        language = language_of(language)
        if (script := read_script(text.strip(), language)) is None:
            return None
        walk = self._walk(language, is_run=True, is_kept=True)
        lines = [line for each in script.statements for line in _lines(each, self._run(walk, each, True))]
        values = [each for _, each in _shown(lines, None, script, False, False) if isinstance(each, Computed)]
        if len(values) > 1:
            return Computed(0, text.strip(), True, None, is_random=any(each.is_random for each in values))
        return values[0] if values else None

    def _walk(self, language: str, is_run: bool, is_kept: bool = False) -> CodeWalk:
        if not is_run:
            if language not in self._unrun:
                self._unrun[language] = self._walks[language].copy()
            return self._unrun[language]
        if not is_kept:
            self._unrun.pop(language, None)
        return self._walks[language]

    def _run(self, walk: CodeWalk, statement: CodeStatement, shows_value: bool) -> list[str | PrintedValue]:
        steps = max(min(_STEPS_OF_A_STATEMENT, self._steps), _FEWEST_STEPS)
        printed = walk.run(statement, steps, shows_value or not statement.is_parsed)
        self._steps -= steps - max(walk.dialect.steps, 0)
        slots = [piece.value for piece in printed if isinstance(piece, PrintedValue)]
        if len(slots) > _MOST_SHOWN:
            return [PrintedValue(UnknownValue(any(isinstance(x, UnknownValue) and x.is_random for x in slots)))]
        return printed


def _is_shallow(statement: CodeStatement) -> bool:
    """Whether its names can be gathered, which for a very deep tree they cannot."""
    with suppress(RecursionError):
        return bool(statement.node.names)
    return False


def _computed(statement: CodeStatement, value: CodeNumber | UnknownValue, is_shown: bool) -> Computed:
    found = Computed(statement.line, statement.source, is_shown, None)
    number = value if isinstance(value, CodeNumber) else next(iter(value.ties), None)
    if number is not None:
        is_truth = number.storage == Storage.TRUTH
        formula = "" if is_truth else (number.unrounded or number).written
        found = replace(found, formula=formula, places=number.places, inputs=(number.unrounded or number).inputs)
    if isinstance(value, UnknownValue):
        return replace(found, is_random=value.is_random)
    return replace(found, value=bool(value.value) if value.storage == Storage.TRUTH else value.value)


def _assignments(walk: CodeWalk, statement: CodeStatement, printed: list[str | PrintedValue]) -> Iterator[Computed]:
    shown = {piece.name for piece in printed if isinstance(piece, PrintedValue)}
    for name in walk.variables.written if statement.is_parsed else ():
        value = walk.variables.get(name)
        is_unknown = isinstance(value, UnknownValue) and not (value.is_numberless or value.is_data)
        if isinstance(value, CodeNumber | UnknownValue) and (is_unknown or isinstance(value, CodeNumber)):
            if name not in shown:
                yield replace(_computed(statement, value, False), name=name)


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
        if isinstance(piece, PrintedValue) and len(joined) > 2 and joined[-1] == "/":
            if isinstance(top := joined[-2], PrintedValue):
                joined[-2:] = [PrintedValue(_quotient(top.value, piece.value), min(top.digits, piece.digits))]
                continue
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


def _shown(
    lines: list[_Line], output: str | None, script: Script, is_random: bool, has_failed: bool
) -> Iterator[tuple[CodeStatement, Comment | Computed]]:
    """What the lines show, and then what the output holds besides."""
    rows = output_lines(output or "")
    found = [token for at, row in enumerate(rows) for token in tokens_in(row, at)]
    expected = _expected(lines)
    pairs = aligned(expected, found)
    tied = set(pairs.values())
    # R prints a vector's names in a row of their own.
    labels = Counter(x.text for at, x in enumerate(expected) if isinstance(x, OutputToken) and at not in pairs)
    untied = []
    for at, token in enumerate(found):
        if token.is_value and at not in tied:
            labels[token.text] -= 1
            untied += [token] * (labels[token.text] < 0)
    is_table = len(untied) > _MOST_UNTIED
    places = (pairs.get(at) for at, each in enumerate(expected) if isinstance(each, PrintedValue))
    has_unknown = False
    for line in lines:
        statement = line.statement
        if len(line.pieces) == 1 and (words := str(line.pieces[0]).strip()):
            yield statement, Comment(statement.line, words)
        for at, slot in enumerate(line.pieces):
            if isinstance(slot, str):
                continue
            place = next(places)
            printed = "" if place is None else found[place].text
            number = agreeing(slot, printed) if printed else None
            is_known = isinstance(slot.value, CodeNumber) or bool(slot.value.ties)
            before, after = str(line.pieces[at - 1]), str(line.pieces[at + 1])
            if slot.is_one_of_many and not before.strip() and not slot.label:
                before = str(line.pieces[0]) if len(line.pieces) > 3 else before
            value = replace(
                _computed(statement, number or slot.value, True),
                name=slot.name,
                before=f"{before.strip()} {slot.label}".strip(),
                after=after.strip(),
                is_percent=bool(_PERCENT.match(after)),
                is_one_of_many=slot.is_one_of_many,
                printed=printed,
                disagrees=is_known and output is not None and number is None,
            )
            if place is not None and not is_known:
                has_unknown = True
                if len(line.pieces) == 3 and not (before + after).strip():
                    value = _with_own_words(value, rows, found[place])
                yield (
                    statement,
                    replace(value, printed="")
                    if is_table
                    else replace(value, is_one_of_many=value.is_one_of_many or bool(untied)),
                )
            elif place is not None or output is None or (is_known and output.strip() and not has_failed):
                yield statement, value
            elif is_known and not has_failed and not slot.is_one_of_many:
                yield statement, replace(value, is_shown=False, disagrees=False)
    if untied and script.statements:
        last = script.statements[-1]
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


def _in_order(script: Script, found: list[tuple[CodeStatement, Comment | Computed]]) -> list[Comment | Computed]:
    """With each comment at its line, but for one that ends a statement with a value, which goes with the value."""
    order = {id(statement): at for at, statement in enumerate(script.statements)}
    taken = {statement.last_line for statement, each in found if isinstance(each, Computed)}
    ranked: list[tuple[int, int, Comment | Computed]] = [
        (line, -1, Comment(line, text))
        for line, text in script.comments.items()
        if line not in taken and text and text[0] != "|"  # `#|` starts a chunk's option
    ]
    for statement, each in found:
        comment = script.comments.get(statement.last_line, "")
        each = replace(each, comment=comment) if isinstance(each, Computed) else each
        ranked.append((statement.line, order[id(statement)], each))
    return [each for _, _, each in sorted(ranked, key=lambda entry: entry[:2])]
