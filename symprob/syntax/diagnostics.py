"""Syntax errors, each with its likeliest cause and what to write instead.

There are four kinds: a token out of place, a character or command that is never right, a run of tokens that would parse
but likely not as its writer meant, and a bracket that is never closed.
"""

import re
import unicodedata
from collections.abc import Collection
from itertools import pairwise

from symprob.deferred import regex
from symprob.errors import Edit, NotationError, closest
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.headings import FORMS
from symprob.syntax.postlexer import KEYWORDS
from symprob.syntax.quantifiers import FORM
from symprob.syntax.tokens import Token, is_probability

_EXPECTED = {
    "NUMBER": "a number, a name or a bracket",
    "NAME": "a name",
    "STRING": "a file's name in quotes",
    "THEN": "`then`",
    "ELSE": "`else`",
    "CLOSE": "a closing bracket",
    "COLON": "`:`",
    "DRAWN": "`~` and a distribution",
    "FROM": "`from`",
    "IN": "`in`",
    "LINK": "`=`",
    "PROSE": "a statement in quotes",
}
_FORMS = {
    "FOR": "a loop is written `for i in 1..3: …`, on one line",
    "LET": "a definition is written `let S = D1 + D2`",
    "VAR": "a variable is declared as `var Weather in {sun, rain}`",
    "CONVENTION": "write `convention normal = var, exponential = rate`",
    "LOAD": 'write `load "file.prob"`',
    "DATA": 'write `data "people.csv"`',
    "LEARN": 'write `learn from "people.csv"`',
    "NAIVE_BAYES": 'write `naive_bayes Play from "tennis.csv"`',
    "FORALL": FORM,
    **{word.upper(): form for word, form in FORMS.items()},
}
_WHEN_FOUND = {
    "PRIME": "quote a name with double quotes",
    "SEMICOLON": "close the bracket first; inside brackets, a comma means `and`",
    "FORALL": FORM,
    "COLON": "a fact is written with `=`, as in `P(A) = 0.3`",
    "PERP": "independence is a statement of its own: `A ⊥ B | C`, or `independent A, B, C`",
    "ARROW": "edges are a statement of their own: `A -> B`",
    "QUESTION": "one `?` ends an expression, an equation or an independence",
    "DRAWN": "a draw is a statement of its own: `X ~ uniform(1..6)`",
}

STRAYS = frozenset(["UNKNOWN", "COMMAND", "LONG_OVERLINE", "LONG_NAME"])
LONGEST_NAME = 1000  # without quotes, since each way to cut such a name in two is tried

_HINTS = {
    spelling: hint
    for spellings, hint in {
        '" “ ” „': "close the quotes on the same line",
        "%": "a percent sign follows a number; a remainder is `mod`, and a comment starts with `#`",
        "\\": "for `A` but not `B`, write `A - B`; for `A` given `B`, write `A | B`",
        r"⊂ ⊆ \subset \subseteq": "say that `A` is inside `B` with `P(A, not B) = 0`",
        r"∅ \emptyset \varnothing": "say that `A` and `B` cannot both happen with `disjoint A, B`",
        r"\tilde \widetilde": "for a complement, write `\\bar{A}` or `not A`",
        r"\not": "ask the claim itself, as in `A ⊥ B?`; the answer may be `no`",
        r"∬ \iint": "write one integral inside another, each with its limits: `int_0^1 int_0^x 8xy dy dx`",
        r"∂ \partial": "write `d/dx`",
        r"⇒ ⟹ \Rightarrow \implies": "put each statement on its own line; an edge is written `A -> B`",
        "∑ ∏": "say what it ranges over, as in `sum_y`",
        r"\sum \prod": "say what it ranges over, as in `\\sum_y`",
        "\x1b": "this starts a terminal's colour code; copy the text again without colours",
        "`": "quote a name with double quotes",
    }.items()
    for spelling in spellings.split()
}
_COMMANDS = "frac binom sqrt cap cup mid neg overline cdot times le ge ne in sum prod perp approx setminus text Pr log"
_COMMANDS += " int infty"

_TWO_NUMBERS = r"(?<![\w.])\d+,\d+(?![\w.])"
_HEAD_OF_A_NUMBER = regex(r"(?:(?<![\w.])|(?<=\.\.))[1-9][0-9]{0,2}$")
_THREE_DIGITS = regex(r"[0-9]{3}(?![0-9])")
_MIXED_NUMBER = regex(r"(?<![/^])(?<![/^] )\d+(?!\d) *(\d+/\d+(?![\d.])|\\[dt]?frac\{\d+\}\{\d+\}|[¼-¾⅐-⅞])")
_PAIRS = regex(r".\s*-?\d+,\d+(?:, +-?\d+,\d+)+\s*.")

CLOSERS = {"(": ")", "[": "]", "{": "}"}
HALF_OPEN = ("[)", "(]")

_OPERATORS = frozenset(["LINK", "PLUS", "MINUS", "TIMES", "DOT", "DIVIDE", "POWER", "AMPERSAND"])
_SEPARATORS = frozenset(["COMMA", "BAR", "AND", "OR"])
_SEPARATING_WORDS = ("and", "or", "given")
_MOMENTS = ("E", "Var", "SD", "Cov", "Corr")
_LONGEST_QUOTE = 60


def unexpected(tokens: list[Token], at: int, expected: Collection[str]) -> NotationError:
    """The error for a token out of place, or for an early end if `at` is past the last. `expected` are types."""
    wanted = _wanted(expected)
    hint = _likely_cause(tokens, at)
    if at == len(tokens):
        source, _, end = tokens[-1].span
        return NotationError(f"expected {wanted} after `{tokens[-1].span.text}`", Span(source, end, end + 1), hint)
    return NotationError(f"expected {wanted}, but found `{tokens[at].span.text[:40]}`", tokens[at].span, hint)


def _wanted(expected: Collection[str]) -> str:
    if "NUMBER" in expected and "PLUS" not in expected:
        return _EXPECTED["NUMBER"]
    if "$END" in expected or "PLUS" in expected:
        return "an operator, or the end of the expression"
    return next((words for kind, words in _EXPECTED.items() if kind in expected), "something else")


def _likely_cause(tokens: list[Token], at: int) -> str:
    found = tokens[at].type if at < len(tokens) else ""
    before = tokens[at - 1] if at else Token("", "", tokens[0].span)
    bars = sum(token.type == "BAR" for token in tokens[: at + 1])
    if before.type in ("SIGN", "PLUS", "MINUS") and found in ("BAR", "CLOSE", "COMMA", "COLON"):
        return 'if the sign is part of a name, put the name in quotes: `"T+"`'
    if before.span.text == "~" and before.type == "NOT":
        return "here `~` means `not`; for a space in LaTeX, write `\\,`"
    if before.span.text == "~" and found == "LINK":
        return "here `~` means `is drawn from`; for a space in LaTeX, write `\\,`"
    if tokens[0].type in _FORMS:
        return _FORMS[tokens[0].type]
    if found == "BAR":
        is_a_second = bars > 1 and _follows_a_bar_of_events(tokens, at)
        return "one bar is enough: `P(A | B, C)`" if is_a_second else "an absolute value is written `abs(x)`"
    if before.type == found == "LINK":
        return "the comparisons are `=`, `!=`, `<`, `<=`, `>` and `>=`"
    if before.type == found == "DIVIDE":
        return "a comment starts with `#`"
    if not found and bars and not any(token.type in ("OPEN", "PERP", "DRAWN") for token in tokens):
        return "a conditional probability is written `P(A | B)`"
    if not found and before.type in ("PLUS", "MINUS", "TIMES", "DOT", "DIVIDE"):
        return "a statement goes on into the next line only inside brackets"
    return _WHEN_FOUND.get(found, "")


def _follows_a_bar_of_events(tokens: list[Token], at: int) -> bool:
    """False for the second bar of `c|x - 2|`, which no brackets hold, and of `E[2|X|]`, which no operand follows."""
    depth = sum((token.type == "OPEN") - (token.type == "CLOSE") for token in tokens[:at])
    is_about_events = depth > 0 or any(token.type in ("PERP", "DRAWN") for token in tokens)
    return is_about_events and at + 1 < len(tokens) and tokens[at + 1].type not in ("CLOSE", "LINK", "DIVIDE")


def keywords_like(word: str) -> list[str]:
    """The nearest keywords with the same first letter. Without that, `Rain` would look like `in`."""
    return closest(word, (each for each in KEYWORDS if each[0] == word[0].lower())) if len(word) > 2 else []


def misspelt_keyword(tokens: list[Token]) -> str:
    """The keyword, if the statement starts with a near miss for one and then a name; otherwise empty."""
    for first, second in pairwise(tokens[:2]):
        near = keywords_like(first.text) if first.type == "NAME" else []
        if near and near[0] != first.text.lower() and second.type in ("NAME", "CALLED", "STRING"):
            return near[0]
    return ""


def stray(token: Token) -> NotationError:
    """The error for a character or command that is never right, with what its writer may have wanted."""
    if token.type == "LONG_NAME":
        return NotationError(
            f"this name has over {LONGEST_NAME:,} letters and accents",
            token.span,
            "shorten it, or put it in double quotes",
        )
    if token.type == "LONG_OVERLINE":
        letters = re.findall(r"[A-Z]\d*", unicodedata.normalize("NFD", token.text)) or [token.text]
        readings = [f"not ({' and '.join(letters)})", " and ".join(f"not {letter}" for letter in letters)]
        return NotationError("this may be one bar, or a bar on each letter", token.span, readings=readings)
    hint = _about_a_dot(token) if token.text == "." else _HINTS.get(token.text)
    if token.type == "COMMAND":
        near = closest(token.text[1:], _COMMANDS.split())
        edits = [Edit(token.span, f"\\{each}") for each in near[:1] if not hint]
        hint = hint or (f"did you mean `{edits[0].text}`?" if edits else "write it in plain notation")
        return NotationError(f"cannot read the command `{token.text[:40]}`", token.span, hint, hinted=edits)
    shown = f"`{token.span.text}`" if token.span.text.isprintable() else f"character U+{ord(token.span.text):04X}"
    return NotationError(f"unexpected {shown}", token.span, hint or "a name with this in it needs quotes")


def _about_a_dot(dot: Token) -> str:
    line = dot.span.source.line_text(dot.span.line)
    before, after = line[: dot.span.column - 1], line[dot.span.column :]
    if after[:1].isalpha():
        return 'a name with a dot in it needs quotes, as in `load "alarm.bif"`'
    if after.strip() and before.strip().isalnum():
        return "put `part a` on the line above, or make the label a comment with `#`"
    if after.startswith(" ") and re.match(r"[^\W\d]", after.strip()):
        return "a full stop may end a line; between two statements, write `;`"
    return "remove it: a decimal point needs a digit after it, and a full stop may only end a line"


def refuse_slips(tokens: list[Token]) -> None:
    """Refuse runs of tokens that have two readings, such as `5!=120`, `0,8` and `10 % n`."""
    first = tokens[0]
    if first.type in ("LINK", "TIMES", "DOT", "DIVIDE") or (first.type, first.text) == ("SIGN", "+"):
        hint = "a statement takes one line; only a `check` goes on into the next"
        raise NotationError(f"a line cannot start with `{first.span.text}`", first.span, hint)
    opened: list[int] = []
    for at, token in enumerate(tokens):
        match token.type:
            case "OPEN":
                opened.append(at)
            case "CLOSE":
                start = opened.pop()
                if not opened:
                    _after_brackets(tokens, start, at)
            case "NUMBER":
                if at and token.text[0] == "." and not _may_be_times(tokens, at - 1):
                    _refuse_split_decimal(tokens[at - 1], token)
                _after_a_number(token, tokens[at + 1 : at + 3], len(opened))
            case "SIGN" | "PLUS" | "MINUS":
                _refuse_plus_or_minus(tokens, at)
                _refuse_sign_in_a_subscript(tokens, at)
            case "FACTORIAL" if tokens[at - 1].type == "FACTORIAL":
                span, hint = tokens[at - 1].span.to(token.span), "write `(3!)!`, or a product such as `5 * 3 * 1`"
                raise NotationError("this may be two factorials, or a double factorial", span, hint)
            case "SQRT" if tokens[at + 1 : at + 2] and tokens[at + 1].text == "[":
                raise NotationError("this root cannot be read", token.span, r"write `x^(1/3)` or `\sqrt[3]{x}`")
            case "SQRT" | "LOG" if token.span.text != r"\sqrt":  # which takes one character
                _refuse_glued_argument(token, tokens[at + 1 : at + 4])


def _may_be_times(tokens: list[Token], at: int) -> bool:
    """Whether it is the `x0` of `0.5x0.3`, for which the resolver has a better message."""
    return bool(at) and tokens[at].text.startswith("x") and tokens[at - 1].type in ("NUMBER", "CLOSE")


def _refuse_split_decimal(before: Token, decimals: Token) -> None:
    """In `log2.5` and `5C2.5`, the 2 ends a name, and may also start the number 2.5."""
    if before.type != "NUMBER" and before.span.text[-1:].isdecimal() and before.touches(decimals):
        hint = f"leave a space where the number starts, or put it in brackets, as in `(0{decimals.span.text})`"
        raise NotationError("it is not clear where this number starts", before.span.to(decimals.span), hint)


def _refuse_plus_or_minus(tokens: list[Token], at: int) -> None:
    """`+-1` and `5 +- 2` are typed for `±`. In `5+-2` and `5 + -2`, a negative number is added."""
    match tokens[at : at + 3]:
        case [plus, minus, following] if plus.text + minus.text == "+-" and plus.touches(minus):
            is_added = tokens[at - 1].type in ("NUMBER", "NAME", "CLOSE") and minus.touches(following)
            if not (is_added and tokens[at - 1].touches(plus)):
                hint = "list both values, as in `X in {-1, 1}`, or write one sign"
                raise NotationError("`+-` may mean plus or minus, or only minus", plus.span.to(minus.span), hint)


def _refuse_sign_in_a_subscript(tokens: list[Token], at: int) -> None:
    """`X_n+1` may be the next member, in `P(X_n+1 = 2)` or beside another `X_n`. `2X_i-1` and `(X_i-1)` are sums."""
    match tokens[max(at - 1, 0) : at + 2]:
        case [name, sign, step] if name.touches(sign) and sign.touches(step) and re.fullmatch("[1-9]", step.text):
            if not (found := re.fullmatch(r"([^\W\d]\w*)_([ijkmnt])", name.span.text)) or name.type != "NAME":
                return
        case _:
            return
    before, after = (tokens[it].type if 0 <= it < len(tokens) else "" for it in (at - 2, at + 2))
    is_a_sum = before == "NUMBER" or after == "DIVIDE" or (before, after) == ("OPEN", "CLOSE")
    is_repeated = sum(each.span.text == name.span.text for each in tokens) > 1
    if not is_a_sum and (is_repeated or after == "LINK"):
        readings = [f"{found[1]}_{{{found[2]}{sign.text}{step.text}}}", f"{name.span.text} {sign.text} {step.text}"]
        raise NotationError("it is not clear where this subscript ends", name.span.to(step.span), readings=readings)


def _refuse_glued_argument(function: Token, ahead: list[Token]) -> None:
    """`√2π` and `ln 2x` may take the letter too, and `log2 1/8` and `log2 3/4` all of what looks like a chance."""
    match [each.type for each in ahead]:
        case ["NUMBER", "NAME", *_]:
            parts = ahead[:2]
        case ["NUMBER", "DIVIDE", "NUMBER" | "NAME" | "CALLED" | "OPEN"] if ahead[0].text == "1":
            parts = ahead
        case ["NUMBER", "DIVIDE", "NUMBER"] if function.type == "LOG" and _is_less(ahead[0].text, ahead[2].text):
            parts = ahead
        case _:
            return
    if all(first.touches(second) for first, second in pairwise(parts)):
        name, number, rest = function.span.text, parts[0].span.text, parts[1].span.to(parts[-1].span).text
        span, message = function.span.to(parts[-1].span), f"it is not clear how far this `{name}` reaches"
        if parts[-1].type in ("CALLED", "OPEN"):
            raise NotationError(message, span, f"put its argument in brackets, as in `{name}(1/P(A))`")
        raise NotationError(message, span, readings=[f"{name}({number}{rest})", f"{name}({number}) {rest}"])


def _is_less(first: str, second: str) -> bool:
    return (first + second).isdecimal() and (len(first), first) < (len(second), second)


def _after_brackets(tokens: list[Token], start: int, end: int) -> None:
    if end + 1 < len(tokens) and (start == 0 or tokens[start - 1].type != "CALLED"):
        _refuse_factorial_or_unequal(tokens[start].span.to(tokens[end].span), tokens[end + 1])


def _refuse_factorial_or_unequal(operand: Span, link: Token) -> None:
    if link.span.text == "!=" and operand.end == link.span.start:
        readings = [f"{operand.text}! =", f"{operand.text} !="]
        raise NotationError("this may be a factorial or `!=`", operand.to(link.span), readings=readings)


def _after_a_number(number: Token, ahead: list[Token], depth: int) -> None:
    match [token.type for token in ahead]:
        case ["ELLIPSIS", *rest] if "." in number.text and number.touches(ahead[0]) and rest != ["NUMBER"]:
            hint = "write a repeating decimal as a fraction, such as `1/3`"
            raise NotationError("dots cannot end a number", ahead[0].span, hint)
        case ["LINK", *_]:
            _refuse_factorial_or_unequal(number.span, ahead[0])
        case ["COMMA", "NUMBER"] if depth == 0 and number.touches(ahead[0]) and ahead[0].touches(ahead[1]):
            raise _decimal_comma(number.span.to(ahead[1].span))
        case ["NAME" | "OPEN", *_] if _may_be_a_remainder(number, ahead[0]):
            hint = "for a percentage, write `*` after it; a remainder is `mod`, and a comment starts with `#`"
            raise NotationError("this `%` has several readings", number.span.to(ahead[0].span), hint)


def _may_be_a_remainder(number: Token, following: Token) -> bool:
    """`10 % n` and `10%n`, but not `10% n` or `10 % x 3`."""
    if not number.text.endswith("%") or "\\" in number.span.text or following.text == "x":
        return False
    return number.span.text.endswith(" %") or (following.type == "NAME" and number.touches(following))


def _decimal_comma(span: Span) -> NotationError:
    whole, _, part = span.text.partition(",")
    readings = [f"{whole}.{part}", *([whole + part] if len(part) == 3 and whole != "0" else [])]
    return NotationError("a number cannot hold a comma", span, readings=readings)


def refuse_decimal_comma(span: Span) -> None:
    """Refuse a comma between digits. Call this where a comma left something unusable, to name the cause."""
    if found := re.search(r"(?<![\w.])0,\d+(?![\w.])", span.text) or re.search(_TWO_NUMBERS, span.text):
        raise _decimal_comma(Span(span.source, span.start + found.start(), span.start + found.end()))


def refuse_thousands(items: ast.Exprs) -> None:
    """In a list that may have any length, `1,000` may be one number or two."""
    for before, after in pairwise(items):
        source, comma = before.span.source, before.span.end
        if source.text[comma : after.span.start] != "," or not _THREE_DIGITS.match(source.text, comma + 1):
            continue
        if head := _HEAD_OF_A_NUMBER.search(source.text, max(comma - 3, 0), comma):
            span = Span(source, head.start(), comma + 4)
            readings = [span.text.replace(",", ""), span.text.replace(",", ", ")]
            raise NotationError("this comma may be inside a number, or between two", span, readings=readings)


def refuse_list_of_decimal_commas(brackets: Span) -> None:
    """The spacing of `{0,5, 1,5}` shows two numbers, not four."""
    if _PAIRS.fullmatch(brackets.source.text, brackets.start, brackets.end):
        refuse_decimal_comma(brackets)


def number_after_number(first: Span, second: Span, has_a_power: bool) -> NotationError:
    """The error for `10 000`, `2 1/2` or `0.5^3 0.5^5`, with its readings."""
    before, after = first.text, second.text
    if before.endswith("%"):
        readings = [f"{before.rstrip(' %')} mod {after}", f"{before} * {after}"]
    elif re.match(r"\d{3}(?![\d.])", after) and before.isdecimal():
        readings = [before + after, *([f"{before} * {after}"] if after[0] != "0" else [])]
    elif mixed := _MIXED_NUMBER.match(first.source.text, first.start):
        readings = [f"({before} + {mixed[1]})", f"{before} * {mixed[1]}"]
        second = second._replace(end=mixed.end())
    else:
        readings = [f"{before} {sign} {after}" for sign in ("*" if has_a_power else "+*")]
    return NotationError("a number cannot follow a number", first.to(second), readings=readings)


def mismatched(opened: Span, opener: str, closed: Span, closer: str) -> NotationError:
    """The error for a bracket that another kind closes."""
    message = f"the `{opener}` in column {opened.column} is closed by `{closer}`"
    return NotationError(message, closed, f"write `{CLOSERS[opener]}`", hinted=_closing(opened, closed))


def _closing(opened: Span, place: Span) -> list[Edit]:
    """Only for a plain bracket, since `⌊` and `\\{` have closers of their own."""
    return [Edit(place, CLOSERS[opened.text])] if opened.text in CLOSERS else []


def never_closed(tokens: list[Token], opened: Token) -> NotationError:
    """The error, with where the bracket most likely closes. `tokens` run from the statement to the text's end."""
    at = next(at for at, token in enumerate(tokens) if token is opened)
    closer, last = CLOSERS[opened.text], _likely_last(tokens, at)
    while last > at and tokens[last].type in _OPERATORS:
        last -= 1
    message = f"this `{opened.text}` is never closed"
    if last == at:
        return NotationError(message, opened.span, f"add `{closer}`")
    end = tokens[last].span
    inside = tokens[at - _is_a_call(tokens, at - 1)].span.to(end).text.rpartition("\n")[2].strip()
    shown = inside if len(inside) <= _LONGEST_QUOTE else "…" + inside[-_LONGEST_QUOTE:]
    hint = f"it most likely closes in line {end.line}, column {end.column + len(end.text)}: `{shown}{closer}`"
    after = len(end.source.text) - len(end.source.text[end.end :].lstrip("}"))  # past the end of a `\text{…}`
    return NotationError(message, opened.span, hint, hinted=_closing(opened.span, Span(end.source, after, after)))


def _likely_last(tokens: list[Token], start: int) -> int:
    """The place of the last token that can still be inside the bracket at `start`."""
    holds_events = _is_a_call(tokens, start - 1)
    depth, comparisons = 0, 0
    for at in range(start + 1, len(tokens)):
        token, before = tokens[at], tokens[at - 1]
        if token.span.line > before.span.line and before.type not in ("COMMA", "OPEN") and token.type != "CLOSE":
            goes_on = before.type in _OPERATORS or token.type in _OPERATORS
            if token.type == "LINK" or not goes_on:
                return at - 1
        if depth == 0 and (token.type == "SEMICOLON" or (holds_events and _is_a_probability(tokens, at))):
            return at - 1
        if depth == 0 and token.type == "LINK":
            if not holds_events or _ends_the_event(tokens, at, comparisons):
                return at - 1
            comparisons += token.text == "="
        elif token.type in _SEPARATORS or token.text in _SEPARATING_WORDS:
            comparisons = 0
        depth += (token.type == "OPEN") - (token.type == "CLOSE")
    return len(tokens) - 1


def _is_a_call(tokens: list[Token], at: int) -> bool:
    return at >= 0 and tokens[at].type == "NAME" and (is_probability(tokens[at].text) or tokens[at].text in _MOMENTS)


def _is_a_probability(tokens: list[Token], at: int) -> bool:
    return is_probability(tokens[at].text) and at + 1 < len(tokens) and tokens[at + 1].type == "OPEN"


def _ends_the_event(tokens: list[Token], at: int, comparisons: int) -> bool:
    """Whether the link at `at` gives the probability its value, as in `P(A = 0.3` and `P(X = 1 = 1/6`."""
    if tokens[at].text != "=":
        return tokens[at].text in ("≈", "∝")
    following = tokens[at + 1 : at + 3]
    is_a_number = bool(following) and following[0].type in ("NUMBER", "FRAC", "VULGAR")
    is_a_fraction = is_a_number and not (
        following[0].text.isdecimal() and following[-1].type not in _OPERATORS - {"LINK"}
    )
    is_second = comparisons > 0 or tokens[at - 2].type == "LINK"
    return is_a_fraction or is_second
