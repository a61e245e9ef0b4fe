"""A document as rows: its lines with their labels apart, and its code as the values that it comes to."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from typing import Literal, TypeAlias

from symprob.apps.grade.code.computed import Comment, Computed
from symprob.apps.grade.code.consoles import with_consoles_as_code
from symprob.apps.grade.code.session import CodeSession, is_code
from symprob.apps.grade.labels import HOMEWORK, Atoms, Label, counter_of, leading_labels, split_at_labels
from symprob.apps.grade.tidying import BREAK, LINK, decimal_sign, tidied_text
from symprob.apps.grade.vocabulary import content_words
from symprob.io.documents.blocks import CODE_CLOSE, CODE_OPEN, MATH_CLOSE, PERCENT_OR_COMMENT, Block, Document
from symprob.io.documents.problem_words import PROBLEM_WORDS
from symprob.maths.numbers import Scalar, enclosure, is_rational

LONGEST_ROW = 20_000
UNKNOWN_VALUE = "\ufffc"  # in place of inline code that could not be worked out
_LONGEST_LEADER = 40  # characters before a page number

RowKind: TypeAlias = Literal["text", "heading", "table", "comment", "value", "code", "picture", "rule"]

_INLINE_CODE = re.compile(f"{CODE_OPEN}([^{CODE_CLOSE}]*){CODE_CLOSE}")
_MAY_COMPUTE = re.compile(
    r"(?m)^(?!.*(?:seed|options|opts_|library|import |rcParams|par\())[^\n#]*(?:\b\d|source\(|%run)"
)
_RULE = re.compile(r"\s*(?:[-=_*~]\s*){3,}")
_WRAPPED = re.compile(r"\s*(?![a-z]{1,4}[.):=(\[]|\S+\s*[=:])[^\W\d_]")
_CLOSES = re.compile(r"\s*\w\)")  # the rest of `P(B |` above, and no label
_NEW_EQUATION = re.compile(rf"[\s{BREAK}]*+[^\s&{BREAK}][^&]*&\s*(?:{LINK})")
_DRAWN_CELLS = re.compile(r"\s*+\|( .*\|.* |[-:| ]+)\|\s*")
_EQUATION_NUMBER = re.compile(r"\s*\(\d{1,2}\)\s*")
_SHARE = re.compile(r"\s*(?:0?\.\d+|[\d.]+ ?%|\d+/\d+)\s*")
_OF_LABELS = re.compile(rf"(?i)(?:{'|'.join(PROBLEM_WORDS)}|q|part|no|#)\W*(?:no|number)?\W*")  # a column's heading
_OF_ANSWERS = re.compile(r"(?i)(?:my |your |final )?(?:answer|ans|solution|result|probability)s?\W*")
_NO_CODE = re.compile(r"[^\W\d]{4,12} \d[\w.():]{0,8}\s*$|\d{0,2}[a-h]\)(?: |$)")
_CONTENTS = re.compile(r"(?i)\W*(?:table of )?contents\W*")
_PAGE_NUMBER = re.compile(r"(?:\.\s?\.\s*|\s\s|\t)\d{1,3}\s*$")
_MARGIN = re.compile(r"\s*+(?:(?:In ?|Out ?)?\[\d{1,3}\]: |(?:[>|](?!=)\s?)*)")  # a notebook's prompt, or a quotation's


@dataclass(frozen=True)
class TextRow:
    """A line of a submission, a row of a display, or one value in its code. `text` is without its labels.

    A plot, or code that has numbers but comes to no value, is one empty row of the kind `code`.
    """

    kind: RowKind
    text: str
    line: int
    block: int  # the place of its block in the document
    labels: tuple[Label, ...] = ()
    level: int = 0  # of a heading
    depth: int = 0  # how far it is indented, or inside lists
    is_titled: bool = False  # it is a heading, or starts in bold
    starts_anew: bool = False  # it cannot be the rest of the line above
    is_unclear: bool = False  # in LaTeX, `5%` may be a percentage, or 5 and a comment
    stressed: tuple[str, ...] = ()
    result: Computed | None = None
    written: str = ""  # all its text, with labels and copied statements
    cells: tuple[tuple[str, str], ...] = ()  # of a table's row, each after the heading of its column

    @property
    def place(self) -> tuple[int, int]:
        """What puts rows in reading order."""
        return self.block, self.line


def rows_of(document: Document, known: Collection[Atoms]) -> list[TextRow]:
    """The rows in reading order. `known` are the labels of the sheet's problems."""
    reader = _RowReader(known, decimal_sign("\n".join(each.text for each in document.blocks if each.kind != "code")))
    rows = [row for at, block in _rejoined(with_consoles_as_code(document.blocks)) for row in reader.rows(at, block)]
    rows = list(_without_contents(rows))
    titles = {label for row in rows for label in row.labels if label.shape == HOMEWORK}
    if len(titles) != 1:
        return rows
    return [replace(row, labels=(), text=row.written) if titles & {*row.labels} else row for row in rows]


def _without_contents(rows: Iterable[TextRow]) -> Iterator[TextRow]:
    """The rows but for the entries of a table of contents, whose page numbers would look like answers."""
    is_listing = False
    for row in rows:
        if not (is_listing and _PAGE_NUMBER.search(row.written[-_LONGEST_LEADER:])):
            is_listing = _CONTENTS.fullmatch(row.written) is not None or (is_listing and not row.written.strip())
            yield row


class _RowReader:
    def __init__(self, known: Collection[Atoms], its_decimal_sign: re.Pattern[str] | None) -> None:
        self.known, self.code, self.decimal_sign = known, CodeSession(), its_decimal_sign

    def rows(self, at: int, block: Block) -> Iterator[TextRow]:
        if block.kind in ("picture", "rule"):
            labels = leading_labels(f"{block.label} ", False, self.known)[0]
            yield TextRow("code" if block.is_plot else block.kind, "", block.line, at, tuple(labels))
        elif block.kind == "code" and (block.language in ("r", "python") or block.is_run or is_code(block.text)):
            yield from self._code(at, block)
        else:
            yield from self._text(at, block)

    def _code(self, at: int, block: Block) -> Iterator[TextRow]:
        if block.label:
            yield self._row(TextRow("text", f"{block.label} ", block.line, at))
        lines = list(map(self._with_label_as_comment, block.text.split("\n")))
        found = self.code.read(replace(block, text="\n".join(lines)))
        start, has_a_value = 0, False  # since the last comment
        for each in (*found, Comment(len(lines), "")):
            if isinstance(each, Comment):
                if not has_a_value and _MAY_COMPUTE.search("\n".join(lines[start : each.line])[:LONGEST_ROW]):
                    yield TextRow("code", "", block.line + start, at)
                start = each.line + 1
            has_a_value = isinstance(each, Computed)
            if each.line == len(lines):
                break
            row = TextRow("comment", "", block.line + each.line, at)
            if isinstance(each, Comment):
                yield self._row(replace(row, text=each.text.lstrip("# "), is_titled=len(each.text) < 40))
            else:
                labels, _ = leading_labels(each.before or each.comment.lstrip("# "), False, self.known)
                written = f"{each.before} {each.source} {each.printed} {each.comment}"
                yield replace(row, kind="value", labels=tuple(labels), result=each, written=written)

    def _with_label_as_comment(self, line: str) -> str:
        """A line of code, with any `Problem 2` or `b)` that starts it moved to a comment."""
        label = _NO_CODE.match(line)
        if label and leading_labels(label[0], False, self.known)[0]:
            return f"{line[label.end() :]} # {label[0]}".lstrip()
        return line

    def _text(self, at: int, block: Block) -> Iterator[TextRow]:
        kind: RowKind = block.kind if block.kind in ("heading", "table") else "text"
        text = _INLINE_CODE.sub(lambda code: self._inline(code[1], block.language), block.text)
        text = self.decimal_sign.sub(r"\1.", text) if self.decimal_sign else text
        headings: list[str] = []
        for offset, line in _unwrapped(text.split("\n")):
            if drawn := _DRAWN_CELLS.fullmatch(line):
                line = " | ".join(cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", drawn[1]))
            cells = _cells(line, len(headings)) if kind == "table" or drawn else []
            headings = (headings or cells) if cells else []
            its_kind, line = _two_cells(line, headings) if kind == "table" or drawn else (kind, line)
            margin = _MARGIN.match(line)
            indent = margin.end() if margin and its_kind != "table" else 0
            stressed = tuple(each for each in block.stressed if each in line)
            start = line[indent:].lstrip(BREAK)
            row = TextRow(
                "rule" if _RULE.fullmatch(line) else its_kind,
                line[indent:],
                block.line + offset,
                at,
                level=block.level if kind == "heading" else 0,
                depth=0 if kind == "heading" else 4 * block.level + indent,
                is_titled=kind == "heading"
                or any(start.startswith(each) and not each.isdecimal() for each in stressed),
                starts_anew=_NEW_EQUATION.match(line[:LONGEST_ROW]) is not None,
                is_unclear=PERCENT_OR_COMMENT in line,
                stressed=stressed,
                cells=tuple(zip(headings, cells, strict=True)) if len(cells) == len(headings) else (),
            )
            if not offset and block.label:
                row = replace(row, text=f"{block.label} {row.text}")
            yield from (
                self._row(replace(row, text=part)) for part in split_at_labels(row.text[: LONGEST_ROW + 1], self.known)
            )

    def _row(self, row: TextRow) -> TextRow:
        if len(row.text) > LONGEST_ROW:
            return row
        labels, rest = leading_labels(row.text, row.is_titled, self.known)
        if rest.count(MATH_CLOSE) > rest.count(BREAK):
            rest = BREAK + rest
        text = "" if row.kind == "rule" else tidied_text(rest)
        written = text if rest == row.text or row.kind == "rule" else tidied_text(row.text)
        starts_anew = row.starts_anew or bool(labels)
        return replace(row, text=text, labels=tuple(labels), starts_anew=starts_anew, written=written)

    def _inline(self, code: str, language: str) -> str:
        """Inline code as the number that the document shows."""
        found = self.code.inline(code, language or "r")
        if found is None or isinstance(found.value, bool):
            return " "
        if found.value is None or found.is_random:
            return UNKNOWN_VALUE
        return f"{found.before}{as_printed(found.value, found.places)}{found.after}"


def as_printed(number: Scalar, places: int | None = None, digits: int = 12) -> str:
    """A value of code in digits: to the `places` that the code has rounded it to, or else to so many `digits`."""
    value = Fraction(number) if is_rational(number) else enclosure(number)[0]
    precision = Context(digits + (places or 0) + int(value).bit_length() // 3 * (places is not None))
    decimal = precision.divide(Decimal(value.numerator), Decimal(value.denominator))
    return f"{decimal:.{places}f}" if places and places > 0 else f"{decimal:f}"


def _is_wrapped(above: str, line: str) -> bool:
    """Whether the line goes on with a sentence."""
    is_cut = above.rstrip()[-1:].isalpha() or above.rstrip().endswith((",", "%"))
    return is_cut and bool(_WRAPPED.match(line)) and line.lstrip()[0].islower() and len(above.split()) > 6


def _rejoined(blocks: Iterable[tuple[int, Block]]) -> list[tuple[int, Block]]:
    """The blocks, with each line that goes on from the paragraph above moved there, as a PDF's wide lines need."""
    found: list[tuple[int, Block]] = []
    last = 0  # the place of the last block that has kept some text
    for at, block in blocks:
        first, end, rest = block.text.partition("\n")
        place, above = found[last] if found else (at, block)
        line = above.text[-LONGEST_ROW:].rpartition("\n")[2]
        is_prose = found and above.kind == block.kind == "text" and above.language == block.language
        is_prose = is_prose and not block.label and "=" not in line + first and len(above.text) < LONGEST_ROW // 2
        is_unfinished = "?" in first or not content_words(line.rpartition(" ")[2])  # else it may be the answer
        if is_prose and is_unfinished and _is_wrapped(line, first):
            found[last] = place, replace(above, text=f"{above.text} {first}", stressed=above.stressed + block.stressed)
            block = replace(block, text=end + rest)
        last = len(found) if block.text or block.kind != "text" or block.label else last
        found.append((at, block))
    return found


def _unwrapped(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each line after its place, with a sentence that was wrapped over several on one."""
    start, held = 0, lines[0]
    for at, line in enumerate(lines[1:], 1):
        if _EQUATION_NUMBER.fullmatch(line) and re.match(rf"\s*(?:{LINK})", "".join(lines[at + 1 : at + 2])):
            continue
        closes = _CLOSES.match(line) and held.rfind("(") > held.rfind(")") and re.search(r"[\\|∩∪,]\s*$", held[-9:])
        if (closes or _is_wrapped(held, line)) and len(held) < LONGEST_ROW // 2:
            held = f"{held.rstrip()} {line.lstrip()}"
        else:
            yield start, held
            start, held = at, line
    yield start, held


def _cells(line: str, count: int) -> list[str]:
    """The cells of a table's row. Where there are more than `count`, the first has a bar in it, as `A ⊥ B | C` has."""
    return [cell.strip() for cell in line.rsplit(" | ", count - 1)]


def _two_cells(line: str, headings: Sequence[str]) -> tuple[RowKind, str]:
    """A table's row is a line of work if it is a label, a quantity or a phrase beside its answer."""
    first, _, second = line.rpartition(" | ")
    is_a_name = first.isupper() or re.fullmatch(r"\.?\d+|[j-uw-z]", first.strip())  # as heads the table `x | P(x)`
    if counter_of(first.strip("(). ").casefold()) and not is_a_name:
        return "text", f"({first.strip('(). ')}) {second}"
    if headings and _OF_LABELS.fullmatch(headings[0]) and _OF_ANSWERS.fullmatch(headings[-1]):
        label, *work = _cells(line, len(headings))
        if number := re.search(r"\d.*", label):
            return "text", f"Problem {number[0]}: {' ; '.join(work)}"
    if re.fullmatch(rf"{BREAK}?Pr?\([^()]*\){MATH_CLOSE}?\s*", first) and "P(" not in second:
        return "text", f"{first} = {second}"
    if " | " not in first and len(re.findall(r"[^\W\d]{2,}", first)) > 2 and _SHARE.fullmatch(second):
        return "text", f"{first}: {second}"
    return "table", line
