"""Lines of text from the places of a page's glyphs and rules, with fractions, bars and scripts written as in LaTeX."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, TypeAlias

from symprob import budget
from symprob.io.documents.block_writer import script
from symprob.source import composed

Style: TypeAlias = Literal["", "bold", "typewriter"]

_AXIS = 0.25  # the height of a fraction's bar above the baseline, in units of the font's size like the other lengths
_ACCENTS = {"¯": "\u0304", "ˉ": "\u0304", "´": "\u0301", "¨": "\u0308", "ˆ": "\u0302", "\u0338": "\u0338"}


@dataclass(frozen=True, eq=False)
class Glyph:
    """A character, or a fraction that has been put together. Heights grow up the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    reach: float = 0.0  # how far a fraction's parts stand above and below the baseline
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
    for rule in sorted(rules, key=lambda rule: rule.right - rule.left):
        budget.check_timeout()
        page.apply(rule)
    return _lines(page.glyphs)


def _baseline(glyph: Glyph) -> float:
    return glyph.baseline


class _Page:
    def __init__(self, glyphs: list[Glyph], rules: list[PageRule]) -> None:
        self.glyphs = sorted(glyphs, key=_baseline)
        self._rules = rules

    def apply(self, rule: PageRule) -> None:
        """Use the rule as a line through text, a fraction's bar or a bar over text, if it fits one of these."""
        first = bisect_left(self.glyphs, rule.height - 40, key=_baseline)
        near = self.glyphs[first : bisect_right(self.glyphs, rule.height + 40, key=_baseline)]
        within = [glyph for glyph in near if rule.left < (glyph.left + glyph.right) / 2 < rule.right]
        crossed = [glyph for glyph in within if 0.15 < (rule.height - glyph.baseline) / glyph.size < 0.45]
        above = _nearest([g for g in within if 0 < g.baseline - rule.height < 1.5 * g.size + g.reach], rule)
        if above and above[0].baseline - rule.height >= above[0].size + above[0].reach:
            above = []  # only a script stands so high
        below = _nearest(
            [g for g in within if 0.45 * g.size <= rule.height - g.baseline < 1.25 * g.size + g.reach], rule
        )
        if crossed:
            if _fills(crossed, rule):
                self._replace(crossed, None)
        elif self._is_fraction(above, below, rule, near):
            size = max(glyph.size for glyph in above + below)
            text = f"\\frac{{{_text(above)}}}{{{_text(below)}}}"
            reach = max(abs(glyph.baseline - rule.height) + glyph.reach for glyph in above + below)
            self._replace(above + below, Glyph(text, rule.left, rule.right, rule.height - _AXIS * size, size, reach))
        elif below and _fills(below, rule) and rule.right - rule.left < 8 * below[0].size:
            main = max(below, key=lambda glyph: glyph.size)
            if rule.height - main.baseline < 0.95 * main.size and not (
                above and _fills(above, rule) and len(above) > 1
            ):
                roots = [glyph for glyph in near if glyph.text == "√" and abs(glyph.right - rule.left) < 1]
                text = ("\\sqrt" if roots else "\\overline") + f"{{{_text(below)}}}"
                left = min([rule.left, *(root.left for root in roots)])
                self._replace(below + roots, replace(main, text=text, left=left, right=rule.right))

    def _is_fraction(self, above: list[Glyph], below: list[Glyph], rule: PageRule, near: list[Glyph]) -> bool:
        """A rule close under text underlines it, unless the rule is also halfway up a line of text."""
        if not (self._is_term(above, rule, near) and self._is_term(below, rule, near)):
            return False
        if any(0.1 < (rule.height - glyph.baseline) / glyph.size < 0.45 for glyph in near):
            return _fills(above + below, rule, margin=0.55)
        return above[0].baseline - rule.height > 0.3 * above[0].size and _fills(above + below, rule)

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
            and rule.left - 0.7 * main.size < other.right
            and other.left < rule.right + 0.7 * main.size
            and other not in glyphs
        )

    def _replace(self, parts: list[Glyph], whole: Glyph | None) -> None:
        for part in parts:
            del self.glyphs[self.glyphs.index(part, bisect_left(self.glyphs, part.baseline, key=_baseline))]
        if whole:
            self.glyphs.insert(bisect_left(self.glyphs, whole.baseline, key=_baseline), whole)


def _nearest(glyphs: list[Glyph], rule: PageRule) -> list[Glyph]:
    """Those of the line that is nearest to the rule, with their scripts."""
    lines = _grouped(glyphs)
    return min(lines, key=lambda line: abs(line[0].baseline - rule.height)) if lines else []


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
