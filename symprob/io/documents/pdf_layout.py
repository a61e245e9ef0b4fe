"""Lines of text from the places of a page's glyphs and rules, with fractions, bars and scripts written as in LaTeX."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import Literal, NamedTuple, TypeAlias

from symprob import budget
from symprob.io.documents.block_writer import script
from symprob.source import composed

Style: TypeAlias = Literal["", "bold", "typewriter"]

_AXIS = 0.25  # the height of a fraction's bar above the baseline, in units of the font's size like the other lengths
_MOST_LARGE_SIGNS = 2000  # on a page
_MOST_EQUATIONS = 50  # on a page
_ACCENTS = {"¯": "\u0304", "ˉ": "\u0304", "´": "\u0301", "¨": "\u0308", "ˆ": "\u0302", "\u0338": "\u0338"}


@dataclass(frozen=True, eq=False)
class Glyph:
    """A character, or a fraction that has been put together. Heights grow up the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    reach: float = 0.0  # how far a fraction's parts, or a large sign's scripts, stand above and below the baseline
    style: Style = ""


@dataclass(frozen=True)
class PageRule:
    left: float
    right: float
    height: float


@dataclass(frozen=True)
class PageLine:
    text: str
    baseline: float
    size: float
    style: Style  # that all its glyphs have


def page_lines(glyphs: list[Glyph], rules: list[PageRule]) -> list[PageLine]:
    """From the top of the page down."""
    page = _Page(glyphs, rules)
    large = [glyph for glyph in glyphs if glyph.reach][:_MOST_LARGE_SIGNS]
    spans: list[PageRule | _Brackets] = [*rules, *_bracket_pairs(large)]
    for each in sorted(spans, key=_width):
        budget.check_timeout()
        if isinstance(each, PageRule):
            page.apply(each)
        else:
            page.fill(each)
    for operator in (glyph for glyph in large if glyph.text.startswith(("\\", "|"))):
        page.add_limits(operator)
    return _lines(page.glyphs)


def without_equation_numbers(glyphs: list[Glyph], width: float) -> list[Glyph]:
    """Takes out each `(3)` that stands apart at the right. It is no label, and would draw scripts into its own line."""
    at_right = [glyph for glyph in glyphs if glyph.left > 0.7 * width]
    found = re.finditer(r"\(\d{1,3}(?:\.\d{1,3})?\)", "".join(glyph.text[:1] or " " for glyph in at_right))
    numbers = [at_right[each.start() : each.end()] for each in islice(found, _MOST_EQUATIONS)]
    others = set(glyphs).difference(*numbers)

    def is_apart(first: Glyph) -> bool:
        beside = (each for each in others if abs(each.baseline - first.baseline) < 1.4 * first.size)
        return all(each.right < first.left - first.size for each in beside)

    dropped = {glyph for number in numbers if is_apart(number[0]) for glyph in number}
    return [glyph for glyph in glyphs if glyph not in dropped]


class _Brackets(NamedTuple):
    opening: Glyph
    closing: Glyph
    left: float
    right: float


def _width(each: PageRule | _Brackets) -> float:
    """What is narrower may stand inside, and is put together first. A bar may be as narrow as its brackets."""
    return each.right - each.left + isinstance(each, PageRule)


def _bracket_pairs(large: list[Glyph]) -> Iterator[_Brackets]:
    opened: list[Glyph] = []
    for glyph in sorted(large, key=lambda glyph: glyph.left):
        if glyph.text in ("(", "["):
            opened.append(glyph)
        elif glyph.text in (")", "]"):
            level = (each for each in reversed(opened) if abs(each.baseline - glyph.baseline) < 0.1 * glyph.size)
            if opening := next(level, None):
                opened.remove(opening)
                yield _Brackets(opening, glyph, opening.left, glyph.right)


def _baseline(glyph: Glyph) -> float:
    return glyph.baseline


class _Page:
    def __init__(self, glyphs: list[Glyph], rules: list[PageRule]) -> None:
        self.glyphs = sorted(glyphs, key=_baseline)
        self._rules = rules

    def apply(self, rule: PageRule) -> None:
        """Use the rule as a line through text, a fraction's bar or a bar over text, if it fits one of these."""
        near = self._near(rule.height)
        within = [glyph for glyph in near if rule.left < (glyph.left + glyph.right) / 2 < rule.right]
        crossed = [glyph for glyph in within if 0.15 < (rule.height - glyph.baseline) / glyph.size < 0.45]
        above, below = _term(within, rule, 1, 0, 1), _term(within, rule, -1, 0.45, 1.25)
        if root := next((glyph for glyph in near if _is_a_root_with(glyph, rule)), None):
            depth = rule.height - root.baseline + root.reach if root.reach else root.size
            if radicand := [glyph for glyph in within if 0 < rule.height - glyph.baseline < depth]:
                text, main = f"\\sqrt{{{_text(radicand)}}}", _grouped(radicand)[0][0]
                self._replace([root, *radicand], replace(main, text=text, left=root.left, right=rule.right))
        elif self._is_fraction(above, below, rule, near):
            size = max(glyph.size for glyph in above + below)
            text = f"\\frac{{{_text(above)}}}{{{_text(below)}}}"
            reach = max(abs(glyph.baseline - rule.height) + glyph.reach for glyph in (above[0], below[0]))
            self._replace(above + below, Glyph(text, rule.left, rule.right, rule.height - _AXIS * size, size, reach))
        elif crossed:
            if _fills(crossed, rule):
                self._replace(crossed, None)
        elif below and _fills(below, rule) and rule.right - rule.left < 8 * below[0].size:
            is_underlining = above and _fills(above, rule) and len(above) > 1
            if rule.height - below[0].baseline < 0.95 * below[0].size and not is_underlining:
                text = f"\\overline{{{_text(below)}}}"
                self._replace(below, replace(below[0], text=text, left=rule.left, right=rule.right))

    def fill(self, brackets: _Brackets) -> None:
        """Make one glyph of large brackets, with what is in them and their power. Two lines are a binomial."""
        opening, closing = brackets.opening, brackets.closing
        near = self._within_reach(closing)
        inside = [glyph for glyph in near if opening.right < (glyph.left + glyph.right) / 2 < closing.left]
        top = [glyph for glyph in inside if glyph.baseline > closing.baseline + 0.2 * closing.size]
        bottom = [glyph for glyph in inside if glyph not in top]
        if opening not in near or closing not in near or not bottom:
            return
        if all(glyph.baseline < closing.baseline - 0.2 * closing.size for glyph in _grouped(bottom)[-1][:1]) and top:
            text = f"\\binom{{{_text(top)}}}{{{_text(bottom)}}}"
        elif len(_grouped(inside)) == 1:
            text = opening.text + _text(inside) + closing.text
        else:
            return
        whole, margin = replace(closing, text=text, left=opening.left), 0.1 * closing.size
        self._replace([opening, *inside, closing], whole)
        self._add_scripts(whole, closing.right - margin, closing.right + margin)

    def add_limits(self, operator: Glyph) -> None:
        """Join to a sum, an integral or a tall bar the small lines that stand under it, over it or at its side."""
        if operator in self._within_reach(operator):
            self._add_scripts(
                operator, operator.left, operator.right + 0.5 * operator.size * (operator.text != "|") + 1
            )

    def _add_scripts(self, owner: Glyph, left: float, right: float) -> None:
        near, margin = self._within_reach(owner), 0.15 * owner.size
        low = _script_at([each for each in near if each.baseline < owner.baseline - margin], left, right, owner)
        high = _script_at([each for each in near if each.baseline > owner.baseline + margin], left, right, owner)
        text = owner.text + script("_", _text(low)) + script("^", _text(high))
        end = max(each.right for each in (owner, *low, *high))
        self._replace([owner, *low, *high], replace(owner, text=text + " " * text[-1].isalpha(), right=end))

    def _within_reach(self, sign: Glyph) -> list[Glyph]:
        return [each for each in self._near(sign.baseline) if abs(each.baseline - sign.baseline) <= sign.reach]

    def _near(self, height: float) -> list[Glyph]:
        first = bisect_left(self.glyphs, height - 40, key=_baseline)
        return self.glyphs[first : bisect_right(self.glyphs, height + 40, key=_baseline)]

    def _is_fraction(self, above: list[Glyph], below: list[Glyph], rule: PageRule, near: list[Glyph]) -> bool:
        """A rule close under text underlines it, unless the rule is also halfway up a line of text."""
        if not (self._is_term(above, rule, near) and self._is_term(below, rule, near)):
            return False
        is_on_a_line = any(0.1 < (rule.height - glyph.baseline) / glyph.size < 0.45 for glyph in near)
        if is_on_a_line or self._is_nested(rule, above[0].size):
            return _fills(above + below, rule, margin=0.55)
        return above[0].baseline - rule.height > 0.3 * above[0].size and _fills(above + below, rule)

    def _is_nested(self, rule: PageRule, size: float) -> bool:
        """Whether a wider bar is close above or below it, as in a fraction of fractions."""
        wider = (bar for bar in self._rules if bar.left < rule.left and rule.right < bar.right < bar.left + 30 * size)
        return any(0.5 * size < abs(bar.height - rule.height) < 1.5 * size for bar in wider)

    def _is_term(self, glyphs: list[Glyph], rule: PageRule, near: list[Glyph]) -> bool:
        """Whether the glyphs are centred on the rule, and are not part of a longer line."""
        if not glyphs:
            return False
        main = max(glyphs, key=lambda glyph: glyph.size)
        before, after = min(g.left for g in glyphs) - rule.left, rule.right - max(g.right for g in glyphs)
        if min(before, after) < -0.15 * main.size or abs(before - after) > 0.35 * main.size:
            return False
        return all(
            any(bar.left - 1 < other.left < bar.right and abs(bar.height - rule.height) < 1 for bar in self._rules)
            for other in near
            if abs(other.baseline - main.baseline) < 0.05 * main.size
            and other.size > 0.9 * main.size
            and rule.left - 0.7 * main.size < other.right
            and other.left < rule.right + 0.7 * main.size
            and other not in glyphs
        )

    def _replace(self, parts: list[Glyph], whole: Glyph | None) -> None:
        for part in parts:
            del self.glyphs[self.glyphs.index(part, bisect_left(self.glyphs, part.baseline, key=_baseline))]
        if whole:
            self.glyphs.insert(bisect_left(self.glyphs, whole.baseline, key=_baseline), whole)


def _term(glyphs: list[Glyph], rule: PageRule, side: int, least: float, most: float) -> list[Glyph]:
    """The line on one side of the rule, with its scripts, if its baseline is within these distances."""
    lines = _grouped(each for each in glyphs if 0 < side * (each.baseline - rule.height) < 2 * each.size + each.reach)
    for line in lines[::side][:1]:
        reach = max(glyph.reach for glyph in line)
        if least * line[0].size <= abs(line[0].baseline - rule.height) < most * line[0].size + reach:
            return line
    return []


def _is_a_root_with(glyph: Glyph, rule: PageRule) -> bool:
    is_level = -0.1 * glyph.size < rule.height - glyph.baseline < glyph.size + glyph.reach
    return glyph.text == "√" and abs(glyph.right - rule.left) < 1 and is_level


def _script_at(glyphs: list[Glyph], left: float, right: float, owner: Glyph) -> list[Glyph]:
    """The first run of small glyphs, with no gap in it, that has one starting between `left` and `right`."""
    runs: list[list[Glyph]] = []
    for glyph in sorted((each for each in glyphs if each.size < 0.9 * owner.size), key=lambda each: each.left):
        if runs and glyph.left - runs[-1][-1].right < 0.2 * owner.size:
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
    return next((run for run in runs if any(left <= glyph.left <= right for glyph in run)), [])


def _fills(glyphs: list[Glyph], rule: PageRule, margin: float = 0.35) -> bool:
    slack = margin * max(glyph.size for glyph in glyphs)
    left, right = min(glyph.left for glyph in glyphs), max(glyph.right for glyph in glyphs)
    return abs(left - rule.left) < slack and abs(right - rule.right) < slack


def _grouped(glyphs: Iterable[Glyph]) -> list[list[Glyph]]:
    """The glyphs of each line, from the bottom up. Its first is one of its largest, whose baseline is the line's."""
    lines: list[list[Glyph]] = []
    baselines: list[float] = []
    for glyph in sorted(glyphs, key=lambda glyph: (not glyph.text.isalnum() and glyph.text != "=", -round(glyph.size))):
        at = bisect_left(baselines, glyph.baseline)
        around = range(max(0, at - 1), min(at + 1, len(lines)))
        best = min(around, key=lambda line: abs(baselines[line] - glyph.baseline), default=None)
        if best is not None and abs(baselines[best] - glyph.baseline) <= 0.5 * max(lines[best][0].size, glyph.size):
            lines[best].append(glyph)
        else:
            lines.insert(at, [glyph])
            baselines.insert(at, glyph.baseline)
    return lines


def _lines(glyphs: Iterable[Glyph]) -> list[PageLine]:
    return [
        PageLine(_line_text(line), line[0].baseline, line[0].size, _style(line)) for line in reversed(_grouped(glyphs))
    ]


def _style(line: list[Glyph]) -> Style:
    return line[0].style if all(glyph.style == line[0].style for glyph in line) else ""


def _text(glyphs: list[Glyph]) -> str:
    return " ".join(line.text for line in _lines(glyphs))


def _line_text(line: list[Glyph]) -> str:
    main = line[0]

    def sign(glyph: Glyph) -> str:
        """A digit off the baseline is marked whatever its size, so that it never joins another number."""
        rise = (glyph.baseline - main.baseline) / main.size
        if glyph.text in "′'" or (glyph.reach and abs(rise) < 0.25):
            return ""
        if glyph.size < 0.9 * main.size or (glyph.text.isdigit() and abs(rise) > 0.2):
            return "^" if rise > 0.15 else "_" if rise < -0.08 else ""
        return ""

    parts = []
    last: Glyph | None = None
    for kind, run in groupby(_with_accents(sorted(line, key=lambda glyph: glyph.left)), sign):
        text = ""
        for glyph in run:
            gap = (glyph.left - last.right) / main.size if last else 0
            is_tight = last is not None and (last.text.isalpha() and glyph.text in "()|" and gap < 0.19)
            text += ("   " if gap > 0.9 else " " if gap > 0.13 and not is_tight else "") + glyph.text
            last = glyph
        parts.append(script(kind, text) if kind else text)
    return composed("".join(parts))


def _with_accents(glyphs: list[Glyph]) -> list[Glyph]:
    """An accent goes to the glyph that it stands on, and a glyph that is printed twice for boldness counts once."""
    result: list[Glyph] = []
    for glyph in glyphs:
        last = result[-1] if result else None
        if (
            last
            and last.text == glyph.text
            and abs(last.left - glyph.left) + abs(last.baseline - glyph.baseline) < 0.08 * glyph.size
        ):
            continue
        if last and glyph.text in _ACCENTS and glyph.left < last.right - 0.1 * glyph.size:
            result[-1] = replace(last, text=last.text + _ACCENTS[glyph.text])
        elif last and last.text in _ACCENTS and glyph.left < last.right + 0.05 * glyph.size:
            result[-1] = replace(glyph, text=glyph.text + _ACCENTS[last.text])
        else:
            result.append(glyph)
    return result
