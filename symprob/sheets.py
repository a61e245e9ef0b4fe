"""A problem sheet as far as it has been run: the problem and part at hand, and the numbers picked for a student."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from symprob.errors import ModelError, NamingError, NotationError
from symprob.maths.numbers import exact_text, read_decimal
from symprob.model.names import canonical
from symprob.records import record
from symprob.resolve.index_ranges import known_number
from symprob.resolve.lists import numbers_in
from symprob.resolve.scope import Scope
from symprob.resolve.shorthand import in_full
from symprob.resolve.values import set_items
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.printer import to_text
from symprob.syntax.prose import stretches

# A name in braces, and whatever before it would take those braces as its argument in LaTeX.
_BLANK = re.compile(r"(\\[A-Za-z]{1,30}|[\^_]|(?<=\}))?\{([^\W\d]\w{0,99})\}")


@record
class SheetPlace:
    """Where in a sheet a statement stands. Each text is empty if it was not given, and has its numbers filled in."""

    title: str = ""
    problem: str = ""
    setup: str = ""  # the problem's statement
    part: str = ""
    statement: str = ""  # the part's
    points: Fraction | None = None  # what each question here is worth, if the sheet says
    problem_number: int = 0  # how many `problem` lines have run

    def to_dict(self) -> dict[str, Any]:
        """The labels, and the points, that an answer in JSON carries."""
        points = None if self.points is None else exact_text(self.points)
        return {"problem": self.problem or None, "part": self.part or None, "points": points}


class Picked(NamedTuple):
    """What a `vary` line chose. `problem` is empty above the first problem."""

    problem: str
    name: str
    text: str


@record
class Outline:
    """What the sheet's own lines have said so far. Each method gives the outline after one more line."""

    place: SheetPlace = field(default_factory=SheetPlace)
    varied: tuple[Picked, ...] = ()
    carried: tuple[ast.Statement, ...] = ()  # the only lines that hold in each later problem, which states them anew
    shown: Mapping[str, str] = field(default_factory=dict)  # the varied names in force, with their values as written
    problems: Mapping[str, Span] = field(default_factory=dict)
    parts: Mapping[str, Span] = field(default_factory=dict)
    unasked: ast.PartLine | None = None  # the part at hand, until it has a question
    latest: ast.SheetLine | None = None

    def after_sheet(self, line: ast.TitleLine) -> "Outline":
        self.require_a_question()
        if self.latest and self.latest.span.source is line.span.source:
            message = f"a sheet has one title, which comes before line {self.latest.span.line}"
            raise ModelError(message, line.span, "move this line to the top, or start another file")
        return Outline(SheetPlace(line.title, problem_number=self.place.problem_number), self.varied, latest=line)

    def after_problem(self, line: ast.ProblemLine, picks: Iterable[ast.Let]) -> "Outline":
        self.require_a_question()
        shown = _shown([*self.carried, *picks])
        _refuse_repeat("problem", line, self.problems)
        self._refuse_vary_above(line, shown)
        setup, number = filled_in(line.statement, shown), self.place.problem_number + 1
        place = SheetPlace(self.place.title, line.label, setup, points=_points(line), problem_number=number)
        problems = {**self.problems, line.label: line.span}
        return replace(self, place=place, shown=shown, problems=problems, parts={}, latest=line)

    def _refuse_vary_above(self, line: ast.ProblemLine, shown: Mapping[str, str]) -> None:
        vary = self.latest
        if not isinstance(vary, ast.Vary) or canonical(vary.name.text) in shown:
            return
        between = (
            line.span.source.text[vary.span.end : line.span.start] if vary.span.source is line.span.source else "?"
        )
        if not re.sub("#.*", "", between).strip("; \t\n") and f"{{{vary.name.text}}}" in line.statement:
            message = f"this `vary` belongs to problem {self.place.problem}, so problem {line.label} cannot show it"
            raise ModelError(message, vary.span, f"put it under the line of problem {line.label}")

    def after_part(self, line: ast.PartLine, picks: Iterable[ast.Let]) -> "Outline":
        self.require_a_question()
        shown = {**self.shown, **_shown(picks)}
        _refuse_repeat("part", line, self.parts)
        if not self.parts and self.place.points is not None:
            message = f"the points of problem {self.place.problem} may be those of each part, or of all together"
            raise ModelError(message, line.span, "move `points` from the problem to its parts")
        place = replace(self.place, part=line.label, statement=filled_in(line.statement, shown), points=_points(line))
        parts = {**self.parts, line.label: line.span}
        return replace(self, place=place, shown=shown, parts=parts, unasked=line, latest=line)

    def after_vary(self, line: ast.Vary, definition: ast.Let) -> "Outline":
        """Above the first problem, a number is picked for the whole sheet."""
        picked = Picked(self.place.problem, canonical(line.name.text), to_text(definition.definition))
        carried = self.carried if self.place.problem else (*self.carried, definition)
        shown = {**self.shown, picked.name: picked.text}
        return replace(self, varied=(*self.varied, picked), carried=carried, shown=shown, latest=line)

    def after_convention(self, line: ast.Convention) -> "Outline":
        """For one above the first problem, which holds in the whole sheet."""
        return replace(self, carried=(*self.carried, line))

    def shows(self, line: ast.Vary) -> bool:
        return canonical(line.name.text) in self.shown

    def require_a_question(self) -> None:
        """Raises if the part at hand has none."""
        if part := self.unasked:
            hint = "put its question under it, such as `P(A | B)`, or a claim that ends in `?`"
            raise ModelError(f"part {part.label} has no question", part.span, hint)


def _refuse_repeat(kind: str, line: ast.ProblemLine | ast.PartLine, earlier: Mapping[str, Span]) -> None:
    if first := earlier.get(line.label):
        message = f"there is already a {kind} {line.label}, in line {first.line}"
        raise ModelError(message, line.span, f"give each {kind} a label of its own")


def _points(line: ast.ProblemLine | ast.PartLine) -> Fraction | None:
    if not line.points:
        return None
    top, bottom = (Fraction(read_decimal(each.text)) for each in (*line.points, ast.Number("1"))[:2])
    if not bottom or any(each.text.endswith("%") for each in line.points):
        raise NotationError("this is not a number of points", line.points[0].span, "write `points 2` or `points 1.5`")
    return top / bottom


def varied_definition(scope: Scope, line: ast.Vary, student: str, place: SheetPlace) -> ast.Let:
    """The definition that the `vary` line stands for. `scope` is that of an empty model."""
    import hashlib
    import json

    choices = [_choices(scope, item) for item in set_items(in_full(scope, line.values))]
    if not (count := sum(map(len, choices))):
        raise ModelError("there is nothing to choose from", line.values.span, "the range is empty")
    key = [unicodedata.normalize("NFC", student), place.title, place.problem, canonical(line.name.text)]
    at = int.from_bytes(hashlib.sha256(json.dumps(key).encode("ascii")).digest(), "big") % count if student else 0
    for listed in choices:
        if at < len(listed):
            break
        at -= len(listed)
    value = listed[at]
    return ast.Let(line.name, ast.whole(value, line.values.span) if isinstance(value, int) else value, span=line.span)


def _choices(scope: Scope, item: ast.Expr) -> range | list[ast.Expr]:
    """Every value is tried, so that a fault shows whoever the student is."""
    try:
        if isinstance(item, ast.IntegerRange):
            return numbers_in(scope, item)
        known_number(scope, item)
    except NamingError as error:
        hint = "`vary` lists plain numbers; for one that follows from another, use `let`"
        raise ModelError(f"`{item.span.text}` is not a number", error.span, hint) from None
    return [item]


def _shown(definitions: Iterable[ast.Statement]) -> dict[str, str]:
    """The picked values as the sheet writes them: `0.30` and `40%` keep their form."""
    lets = (each for each in definitions if isinstance(each, ast.Let))
    return {canonical(each.name.text): to_text(each.definition) for each in lets if isinstance(each.name, ast.Name)}


def filled_in(text: str, shown: Mapping[str, str]) -> str:
    """The text with `{g}` replaced for each varied name. Any other braces are LaTeX's, and stay."""

    def value(is_mathematics: bool, found: re.Match[str]) -> str:
        before, written = found[1], shown.get(canonical(found[2]))
        if written is None:
            return found[0]
        if not is_mathematics:
            return (before or "") + (f"({written})" if _is_split(found, written) else written)
        written = written.replace("%", r"\%")
        if before is not None:
            return f"{before}{{{written}}}"
        return f"({written})" if _runs_together(found, written) else written

    return "".join(_BLANK.sub(partial(value, each.is_mathematics), each.written) for each in stretches(text))


def _neighbours(blank: re.Match[str]) -> tuple[str, str]:
    start, end = blank.span()
    return blank.string[max(start - 9, 0) : start].rstrip()[-1:], blank.string[end : end + 9].lstrip()[:1]


def _is_split(blank: re.Match[str], written: str) -> bool:
    """Whether a sign beside the value would take only a part of it, as in `{g}^2` and `1/{g}` for -2 or 1/3."""
    before, after = _neighbours(blank)
    return re.fullmatch(r"[\d.]+(?:\\?%)?", written) is None and (before == "/" or after in ("^", "!"))


def _runs_together(blank: re.Match[str], written: str) -> bool:
    """Whether, in mathematics, the value would read as another beside its neighbours, as in `2{n}`."""
    before, _ = _neighbours(blank)
    is_signed_twice = written.startswith("-") and before in ("+", "-")
    return before.isdecimal() or is_signed_twice or _is_split(blank, written)
