"""Finds the formulas that are typed among other text, between dollars, brackets or `\\begin` and `\\end`."""

import re

from symprob.io.documents.tex_formulas import DISPLAYS

_IN_PARAGRAPH = r"(?:[^$\\\n]|\\.|\n(?![ \t]*\n))"
_NAMES = "|".join(sorted(DISPLAYS))

# No alternative reads past the next opening of its own kind, so one that never closes costs little.
FORMULA = (
    r"(?<!\\)(?:\$\$(?P<dollars>(?>(?:[^$\\`\n]|\\(?s:.)|\$(?!\$)|`(?!``)|\n(?!#))+))\$\$"
    r"|\\\[(?P<brackets>(?>(?:[^\\]|\\[^\[\]])*))\\\]"
    r"|\\\((?P<parentheses>(?>(?:[^\\]|\\[^()])*))\\\)"
    rf"|(?P<environment>\\begin\{{(?P<display>(?:{_NAMES})\*?)\}}"
    r"(?>(?:[^\\]|\\(?!(?:begin|end)\{(?P=display)\})(?s:.))*)\\end\{(?P=display)\})"
    rf"|\$(?P<dollar>(?>(?:\\text\{{[^{{}}\n]{{0,200}}\}}|`r [^`\n]{{0,500}}`|{_IN_PARAGRAPH})+))\$)"
)
_AMOUNT_THEN_WORDS = re.compile(r" ?\d[\d,.]*+[kKM]?[)!?:;]*+(?:\s++[^\W\d]{2}|/[a-z]{2})")
_WORDS = re.compile(r"(?<![\\\w])[^\W\d]{2,}+ [^\W\d]{2,}+")


def formula_in(found: re.Match[str]) -> tuple[str, bool] | None:
    """What a match of `FORMULA` holds and whether it is a display, or None if its marks are money, code or brackets."""
    before, after = found.string[max(0, found.start() - 1) : found.start()], found.string[found.end() : found.end() + 1]
    if (inline := found["dollar"]) is None:
        content = found["dollars"] or found["brackets"] or found["environment"] or found["parentheses"] or ""
        is_escaped = (
            found["brackets"] is not None
            and not re.search(r"[=\\]", content)
            and (before.isalnum() or len(content) < 3)
        )
        return None if is_escaped else (content, found["parentheses"] is None and not _is_term(found, content))
    has_command = re.search(r"\\[A-Za-z]", inline) is not None
    is_loose = inline[-1].isspace() or after.isdigit()
    if is_loose and _AMOUNT_THEN_WORDS.match(inline) and (after.isalnum() or not has_command):
        return None
    is_next_amount = (
        after.isdigit() and (inline[0].isdigit() or inline[-1].isspace()) and not inline.rstrip().endswith("=")
    )
    is_after_amount = before.isdigit() and not inline[0].isalnum()
    is_column = before.isalpha() and inline[0].isalpha() and after.isalpha()
    is_prose = is_loose and _WORDS.search(inline) and not re.search(r"=|P\(", inline)
    return None if not has_command and (is_next_amount or is_after_amount or is_column or is_prose) else (inline, False)


def _is_term(found: re.Match[str], content: str) -> bool:
    """Whether a display is only part of its line, as in `1 - $$p$$`, which some renderers set inline."""
    before = found.string[max(0, found.start() - 20) : found.start()].rpartition("\n")[2].strip(" \t$>")
    after = found.string[found.end() : found.end() + 20].partition("\n")[0].strip(" \t.,")
    is_operand = re.search(r"\S ?[-+*/×·]$", before) or after.startswith(tuple("-+*/×·"))
    is_among_text = bool(before or (after and after[0] != "$"))
    return "\n" not in content and "\\\\" not in content and bool(is_operand or (is_among_text and "=" not in content))
