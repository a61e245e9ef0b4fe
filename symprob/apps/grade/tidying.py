"""Mathematics as students type it, respelt so that our lexer reads it. The meaning never changes."""

import re
from fractions import Fraction

from symprob.io.documents.blocks import MATH_CLOSE, MATH_OPEN, PERCENT_OR_COMMENT

BREAK = MATH_OPEN  # where markup ended a formula or began one
LINK = r"[=<>≈≃≠≤≥⩽⩾∝＝]|\\(?:approx|propto|[lg]eq?(?:slant)?|[lg]t|neq?)(?![A-Za-z])"

POINTS = r"[(\[](?:[\d +]{3,30}= ?)?[\d.]{1,4} ?(?i:points?|pts?|marks?)\.?[)\]]"  # what a part is worth

_ARGUMENT = r"\{[^{}\n]*+\}"
_NUMBER = r"(?<![\w.,])(\d+(?:\.\d+)?)"
_FONT = r"\\(?:math(?:bb|rm|bf|cal|sf|it)|text(?:rm|it|sf)?|operatorname)"
_LEFT_ANGLE, _RIGHT_ANGLE = r"(?:[<⟨]|\\langle)", r"(?:[>⟩]|\\rangle)"
_ABOUT = r"(?i:about|approx(?:imately|\.)?|around|roughly|~)"
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        r"[\u200b\u200e\u200f\u2060\ufeff]": "",  # marks of no width, which come with pasted text
        f"{MATH_CLOSE}|`|\\\\q?quad(?![A-Za-z])": BREAK,
        PERCENT_OR_COMMENT: "%",
        rf"[_^]\{{\s*+(?:[_^]\{{\s*+\}})?\}}|(?<=\d )_(?= ?[&{BREAK}])": "",  # a script with nothing in it
        "（": " (",
        "）": ")",
        r"(?<=[\d%])(?=\((?:[^\W\d]{2,20} [^\W\d]{2,20} |(?i:ans|approx|round)))": " ",  # a remark, and no factor
        POINTS: "",
        r"(?i)\((?:to )?\d{1,2} ?(?:d\.? ?p|s\.? ?f|sig\.? ?figs?)\.?\)|\[\^\w{1,9}\]": "",  # precision; a footnote
        r"(?<![_\w])__+(?=[\d.])|(?<=[\d%])__+|(?<=\b[Aa]ns)\.(?=0\.)": " ",  # a blank that is filled in
        r"\\(?:num|numprint)\{([\d.e+-]+)\}": r"\1",
        r"\\(?:SI|qty)\{([\d.]+)\}\{\\percent\}": r"\1%",
        rf"^([\s{BREAK}]*+[\d.()]+(?: ?[-+*×/] ?[\d.()]+)+) ?(?:[-=]{{1,2}}>|[→⇒])(?= ?[\d.]+%?\W*$)": r"\1 ≈",
        r"(?<=\S)(?:\s{2,}|\s?[-_—]{3,40}>?\s?)\(\d{1,2}\)\s*$": "",  # an equation's number
        r"(?<=\S)\s{3,}+\([1-9]\d?(?:\.\d\d?)+\)\s*$": "",  # and with its section's
        r"\*(Pr?|p|E)\*(?=[(\[])": r"\1",
        r"(?<![\w)])\*([^\W\d]+)\*(?![\w(.])": r"\1",  # italics that the document left in a formula
        r"\\(?:[hH]uge|[lL]arge|LARGE|small|normalsize|space|thinspace|[lr]m|bf|it|displaystyle)(?![A-Za-z])": " ",
        r"\\(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])\.?": "",
        rf"\\(?:overset|stackrel)\{{(?>(?:[^{{}}]++|{_ARGUMENT})*)\}}\s*\{{([^{{}}]*+)\}}": r" \1 ",
        rf"{_FONT}\s*(?:\{{\s*(P|Pr|Prob|E|Var|SD)\s*\}}|(P|E)\b)": r" \1\2",
        r"\{\s*(Pr?|Prob|E)\s*\}(?=\s*[(\[])|\\(Pr?|Prob|prob|pr|E|Var)(?![A-Za-z])": r" \1\2",
        r"\\[Cc]ov\{([^{}]*+)\}\{([^{}]*+)\}": r" Cov(\1, \2)",
        r"\\([dtc]?frac|[dt]?binom)\s*(\d)\s*(\d)": r"\\\1{\2}{\3}",
        r"\\([dtc]?frac|[dt]?binom)\s*(\d)(?=\s*\{)": r"\\\1{\2}",
        rf"(?:\\?alpha|α)\s*(?:[*×·]|\\cdot|\\times)?\s*{_LEFT_ANGLE}[^<>⟩]*?{_RIGHT_ANGLE}": " normalised ",
        rf"{_LEFT_ANGLE}\s*([\d.]+)\s*,\s*([\d.]+)\s*{_RIGHT_ANGLE}": r"\1 , and not \2",  # true, then false
        r"(?:\\?[$€£₹¥]|\b(?:R|US)\\?\$|\bRs\b\.?)(?=\s?-?\.?\d)|\\\$|(?<=\d)(?: ?[€₹]|/-(?=\s*$))": "",
        r"\\(?=[*#])|(?<==)\{\}|\{\}(?==)": "",
        r"={1,2}>|-{1,8}>|<=+>|<-{2,}|[⇒⟹⇔⟺→⟶∴]|\\(?:implies|iff|therefore|(?:Long|Left|long)?[Rr]ightarrow)\b": " ; ",
        r"(?<![A-Za-z])([A-Z]|\)) \\ (?=[A-Z](?![A-Za-z])|\()": r"\1 ∖ ",
        r"(?<=\s)#+(?=\s)|\\because\b|∵|(?<=[\d)] )\\&(?= P\()": " ; ",
        "#": "",
        r"(?<=\d)(?:\.{2,}(?!\.*\d)|…|\\[lc]?dots[bc]?\b)": " ",
        r"(\[|(?:\bin|\bon|∈|\b[UN]\}?|[Uu]nif\w{0,3}\}?) ?\()0,(?=\d+[)\]])": r"\g<1>0, ",  # an interval
        r"(?<![\w,.])(0),(\d+)(?![\d,]|\s*[)\]}]\s*(?:$|[.,;])|\s*\\\})": r"\1.\2",  # a decimal comma
        r"(?<=[-=≈+×*/] )0, (?=\d{2,}(?!\d|\s*[)\]}]))": "0.",
        r"(?<![\w,.])(\d\d?),(\d\d?)(?= ?\\?%)": r"\1.\2",
        r"(?<=[-=≈+×*/] )(\d+),(\d+)(?![\d,]|[^(\[{]*[)\]}])": r"\1.\2",
        r"(?<=\d)\{,\}(?=\d{3}\b)": "",
        r"(?<=\d)\{,\}|(?<=(?<![\d.])0)·(?=\d)": ".",
        r"(?<![\w\\])c(?=\(\d+, ?\d+\))": "C",
        r"\\begin\{pmatrix\}\s*(\d+|n)\s*\\\\\s*(\d+|[krx])\s*\\end\{pmatrix\}": r"\\binom{\1}{\2}",
        r"(?<=\d) C (?=\d)": "C",
        r"(?<![\d.])([1-9]\.\d{3,})(?=10\^\{-\d+\})": r"\1 × ",  # knitr's \times, which HTML drops outside a formula
        r"(?<=[\d)]) \. (?=[\d(][-+\d().,/^ ]{0,80}=)": " × ",
        r"(?<![\d/])\d\d?/\d\d?/(?:19|20)\d\d\b(?!\s*[=≈])": " ",  # a date
        r"\bhttps?://\S+": "https:link",
        r'^\s*["“](\d*\.?\d+%?)["”]\s*$': r"\1",
        r"([-+*×=≈] \d+)\. (?=\d+%?(?:\s*$| [-+*×=≈] ))": r"\1.",  # a stray space
        r"(?<![\w.])(\d+)choose(\d+)\b": r"C(\1, \2)",
        r"(?<![A-Za-z\\])ln(?=\d)": "ln ",
        r"\\centerdot(?![A-Za-z])": r"\\cdot",
        r"\\(?:nice|s)frac(?![A-Za-z])": r"\\frac",
        r"(?<=[\d)])\.(?=P\()": " × ",
        r"\b\d+(?:\^\{?)?(?:st|nd|rd|th)\b\}?": "nth",
        r"(?i)(?:^\W*|(?<=\bis )|(?<=\bbe )|(?<== ))zero\b(?!-)": " 0",
        r"(?i)(?:(?<=\bis )|(?<=\bbe ))infinit[ey]\b(?=\s*(?:$|[.,;]|because|since|as\b))": " ∞",
        r"(?<=\d) ?(?i:per ?cent(?!age|ile)|prozent|pour ?cent|por ciento|퍼센트)": "%",
        rf"(?<=\d)(?:{BREAK}\s?\\?%|\s?\\text\{{\s?\\?%\}}|\s\\%)": "%",
        rf"{_NUMBER} (?:out of|chances? in|in) (?:the |every )?(\d+)(?![\d%]|[.,]\d)": r"\1/\2",
        r"(?<=[\d)%])\s?[xX]\s?(?=\((?!x\b|[^()]{0,40}[-+−] ?[\d.]*x ?[)^])|\.?\d|P\()": " × ",  # but not 6x(1 - x)
        r"\b(?:i\.e|e\.g)\.|(?<=\s)-{2,}(?=\s*[^\W\d])": ",",
        rf"=\s*{_ABOUT}(?=\s*\.?\d)|(?<=[\s\d])(?:~|\\sim)(?=\s*(?:\d*\.\d|\d+\\?%))": "≈",
        r"(?<=\s)~=|=~(?=\s)|≒|≅|≐|\\(?:simeq|cong|doteq|approxeq|thickapprox)\b": "≈",
        r"(?<=[\u2e80-\ud7ff])(?=Pr?\(|\d)": " ",  # scripts that leave no space between words
    }.items()
]
_THOUSANDS = re.compile(r"(?<![\w,.])(?<![A-Za-z][(\[])[1-9]\d{0,2}(?>(?:,\d{3})+)(?![\d,]\d|\d)")
# After a plain space they must look like one number: `1 365` may be a fraction without its bar.
_SPACED_DIGITS = re.compile(
    r"(?<![\w,.^])[1-9]\d{0,2}(?>(?:(?:\\,|[\u2009\u202f])\d{3})+)(?!\d)"
    r"|(?<=[=≈] )(?:[1-9]\d{0,2}(?=\s0)|[1-9]\d?(?=\s\d{3}\s\d))(?>(?:\s\d{3})+)(?!\s?\d)"
)
# Each matches what is before the sign. A list `1,2,3`, a pair `(1,2)` and a label `1. 5` hold no decimal.
_DECIMAL_SIGNS = {
    ",": re.compile(r"(?<![\w,.])(?!(?<=[(\[{])\d+,\d+[)\]}])(\d+),(?=\d++(?![,.]\d))"),
    ". ": re.compile(r"((?:[-−=≈+*×·/({]|\bor) *\d+|(?<![\w.])0)\. (?=\d)"),
}
_REPEATING = re.compile(r"(?<![\d.])(\d{0,9})\.(\d{0,9})\\(?:overline|bar|dot)(?:\{(\d{1,9})\}| ?(\d))")
_FORMULA = re.compile(f"{MATH_OPEN}([^{MATH_OPEN}{MATH_CLOSE}]*){MATH_CLOSE}")
_INFIX = re.compile(r"\\(?:over|choose)(?![A-Za-z])")


def tidied_text(text: str) -> str:
    """The text with each formula between two `BREAK`s, and with one spelling for what has several."""
    text = _FORMULA.sub(_with_infix_grouped, text)
    text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    text = _SPACED_DIGITS.sub(lambda number: re.sub(r"\D", "", number[0]), text)
    text = _REPEATING.sub(_as_a_fraction, text)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def decimal_sign(text: str) -> re.Pattern[str] | None:
    """What stands for the decimal point in a file, if most of its decimals below 1 have a comma or a space."""
    counts = {sign: len(re.findall(rf"(?<![\w,.(\[{{])0{re.escape(sign)}\d", text)) for sign in (".", *_DECIMAL_SIGNS)}
    commonest = max(counts, key=counts.__getitem__)
    return _DECIMAL_SIGNS.get(commonest) if counts[commonest] > 1 else None


def _as_a_fraction(decimal: re.Match[str]) -> str:
    r"""`0.1\overline{6}` is 1/6."""
    whole, fixed, period = decimal[1], decimal[2], decimal[3] or decimal[4]
    value = (int(whole + fixed or 0) + Fraction(int(period), 10 ** len(period) - 1)) / 10 ** len(fixed)
    return rf"\frac{{{value.numerator}}}{{{value.denominator}}}"


def _with_infix_grouped(formula: re.Match[str]) -> str:
    r"""`$4 \over 9$` needs no braces in LaTeX, since the formula is its group."""
    infix = _INFIX.search(formula[1])
    if infix and (start := formula[1][: infix.start()]).count("{") == start.count("}"):
        return f"{MATH_OPEN}{{{formula[1]}}}{MATH_CLOSE}"
    return formula[0]
