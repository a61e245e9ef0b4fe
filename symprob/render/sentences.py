"""The sentences of a solution. Formulas are found by their signs and typeset; what does not parse stays words."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from symprob.errors import SymprobError
from symprob.render.screen import visible
from symprob.render.typesetting import query_latex, words_latex
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.parser import parse
from symprob.syntax.printer import to_latex, to_text
from symprob.syntax.prose import Stretch

_LONGEST = 1_000  # characters, in a sentence whose formulas are looked for
_OPENING_WORDS = ("it", "its", "the", "every", "no", "there", "this", "for", "in")
_CHARACTER = re.compile(r'"(?:[^"\\]|\\.)*"|.', re.DOTALL)  # a quoted name counts as one
_GAP = re.compile(r"[ `]|[.,;:](?= |$)")
_ASIDE = re.compile(r"\((?!not |if )[a-z]{2,} [A-Za-z]")  # a bracket that opens with words
_SIGN = re.compile(r"[-+−×*/·=≠≈<>≤≥⊥|∈∩∪→←~∝]|[<>!]=|->|<-")
_OPERAND = re.compile(r"[-−]?(?:[b-zA-HJ-Zα-ωΑ-Ω]'?|d[tuvxyz]|.*[\d^(\[{√∞²³].*|\w_\w+)")
_NUMBER = re.compile(r"[\d.,]+%?(?:-[\d.]+)*")  # or a label such as 18-24
_COEFFICIENT = re.compile(
    r"(?:^|(?<=[-+=<>] )|(?<=\())(\d+) ?/ ?(\d+)(?= (?:\\,|[-+]) )"
)  # `1/6 p` would look like 1/(6p)
_LINKS = {"~": r"\sim", "→": r"\to", "←": r"\gets"}  # a draw or a path cannot be parsed as a question
_NO_CLAIM = re.compile(f" ([{''.join(_LINKS)}]) ")
_POWER_OF_TEN = re.compile(r"(?<![\w.{])([\d.]+)e([-+]?\d+)")
_DIFFERENTIAL = re.compile(r"\\text\{(d[tuvxyz])\}")


def as_sentence(clause: str) -> str:
    """With a full stop. A clause may open with a name, so only the usual opening words get a capital."""
    first, space, rest = clause.replace("`", "").partition(" ")
    sentence = (first.capitalize() if first in _OPENING_WORDS and rest[:1].isalpha() else first) + space + rest
    return sentence if sentence.endswith((":", ".", "?")) else f"{sentence}."


def sentence_latex(sentence: str) -> str:
    """For use inside mathematics."""
    return "".join(map(_latex, _stretches(sentence))) or "{}"


def _latex(stretch: Stretch) -> str:
    """A line ends after a word sooner than inside a formula."""
    if stretch.is_mathematics:
        return query_latex(stretch.text, stretch.written).replace(r"\allowbreak", r"\penalty800 ")
    return words_latex(stretch.text) + (r"\allowbreak " if stretch.text.endswith(" ") else "")


def sentence_html(sentence: str) -> str:
    from html import escape

    from symprob.render.mathml import UnknownLatex, mathml

    def html(stretch: Stretch) -> str:
        with suppress(UnknownLatex, RecursionError):
            if stretch.is_mathematics:
                return mathml(stretch.text)
        return escape(stretch.written)

    return "".join(map(html, _stretches(sentence)))


def _stretches(sentence: str) -> Iterator[Stretch]:
    """The words and the formulas in turn. A formula's `text` is its LaTeX."""
    sentence, end = visible(sentence), 0
    for start, stop in _runs(sentence) if len(sentence) <= _LONGEST else ():
        if latex := _latex_of(sentence[start:stop]):
            if words := sentence[end:start].removesuffix("`").removeprefix("`" if end else ""):
                yield Stretch(words, words, False)
            yield Stretch(sentence[start:stop], latex, True)
            end = stop
    if words := sentence[end:].removeprefix("`" if end else ""):
        yield Stretch(words, words, False)


def _runs(sentence: str) -> Iterator[tuple[int, int]]:
    """Where each run of signs and operands starts and ends. A word beside a sign is an operand."""
    for clause in _clauses(sentence):
        words = [sentence[start:end] for start, end in clause]
        signs = [bool(_SIGN.fullmatch(word)) for word in words]
        inside = [any(signs[max(at - 1, 0) : at + 2]) or bool(_OPERAND.fullmatch(it)) for at, it in enumerate(words)]
        for is_inside, group in groupby(range(len(words)), inside.__getitem__):
            run = list(group)
            start, end = clause[run[0]][0], clause[run[-1]][1]
            is_an_article = sentence[start:end] == "A" and run[0] == 0 and len(words) > 1
            is_a_number = _NUMBER.fullmatch(sentence[start:end]) and not sentence.startswith("`", end)
            if is_inside and not is_an_article and not is_a_number:
                yield start, end


def _clauses(sentence: str) -> Iterator[list[tuple[int, int]]]:
    """The places of the words between punctuation marks. What stands in brackets belongs to one word."""
    clause: list[tuple[int, int]] = []
    start = depth = 0
    for found in _CHARACTER.finditer(sentence + "."):
        at, char = found.start(), found[0]
        is_aside = char == ")" or (at == start and _ASIDE.match(sentence, at))
        if at == len(sentence) or (not depth and (is_aside or _GAP.match(sentence, at))):
            clause += [(start, at)] * (start < at)
            start = at + 1
            if char != " ":
                yield clause
                clause = []
        else:
            depth = max(depth + (char in "([{") - (char in ")]}"), 0)


def _latex_of(formula: str) -> str:
    """Empty unless it parses, and prints with the letters, digits and marks that it was written with."""
    if link := _NO_CLAIM.search(formula):
        left, right = _latex_of(formula[: link.start()]), _latex_of(formula[link.end() :])
        return left and right and f"{left} {_LINKS[link[1]]} {right}"
    with suppress(SymprobError, RecursionError):
        match list(parse(Source(formula + "?"))):
            case [ast.Question(claim, (), False)] if _letters(to_text(claim)) == _letters(formula):
                latex = _COEFFICIENT.sub(r"\\frac{\1}{\2}", _DIFFERENTIAL.sub(r" \1", to_latex(claim)))
                latex = _POWER_OF_TEN.sub(r"(\1 \\times 10^{\2})", latex)
                return "\\ell " + latex[1:] if formula.startswith("ℓ") else latex  # the parser takes it for an l
    return ""


def _letters(text: str) -> list[str]:
    return re.findall(r"[^\W_]|[.$#;&@%\\`]", unicodedata.normalize("NFKC", text.replace("√", "sqrt")))
