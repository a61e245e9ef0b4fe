"""Formulas with a range: `f(x) = 2x for 0 < x < 1`, `P(N = n) = … for n >= 0`, and `check … for 0 < y < 1`.

A range that lists finitely many values is a loop, and `quantifiers` reads it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import dropwhile, pairwise
from typing import NamedTuple, TypeAlias

from symprob.errors import NotationError, SymprobError
from symprob.syntax import ast
from symprob.syntax.dots import without_dots, without_plain_dots
from symprob.syntax.quantifiers import refuse_step_after_range
from symprob.syntax.tokens import (
    INFINITY,
    Token,
    enclosed,
    is_probability,
    is_word,
    outside_brackets,
    with_bars_paired,
    with_infinity_spelt_out,
)

_Parser: TypeAlias = Callable[[list[Token]], ast.Statement]

_HEAD = re.compile(r"(?:[fFpP]|Pr)(?:_.+)?|[fF][A-Z]|Prob")
_A_MASS = re.compile(r"[pP]_([A-Z].*)")
_BEFORE_AN_INDEX = re.compile(r"(?<=[^\d_])_(?=\d+(?:_\d+)*$)")
_STARTS_A_RANGE = ("for", "if", "when", "where")
_OTHERWISE = ("otherwise", "elsewhere", "else")
_FILLERS = ("all", "each", "every", "any", "real")
_MOST_HELD = 100  # statements that wait for the one after them
_FORM = "write `f(x) = 2x for 0 < x < 1`"


class _Part(NamedTuple):
    """The tokens between two separators, after the separators that stand before them."""

    before: list[Token]
    words: list[Token]

    @property
    def starts_a_range(self) -> bool:
        return any(word.type != "COMMA" for word in self.before)

    @property
    def is_a_condition(self) -> bool:
        words = [self.words[at] for at in outside_brackets(self.words)]
        is_linked = any(word.type in ("LINK", "IN", "ARROW") or is_word(word, "in") for word in words)
        return is_linked and not is_word(words[0], "if")

    @property
    def is_otherwise(self) -> bool:
        return len(self.words) == 1 and is_word(self.words[0], *_OTHERWISE)


def with_a_range(words: list[Token], parse: _Parser) -> ast.Statement | None:
    """The statement, if it is a formula or a `check` with a range that no loop could run through."""
    if is_word(words[0], "check"):
        return _check(words, parse)
    if words[0].type != "NAME" or not _HEAD.fullmatch(words[0].text):
        return None
    outside = list(outside_brackets(words))
    link = next((at for at in outside if words[at].type == "LINK"), 0)
    is_called = words[link - 1].text == ")" or (words[link - 1].type == "CLOSE" and words[0].text in ("P", "Pr"))
    if words[link].text not in ("=", "∝") or not is_called or words[-1].type == "QUESTION":
        return None
    head, is_a_density = words[:link], words[0].text[0] in "fF"
    if any(words[at].type not in ("CLOSE", "SUBSCRIPT", "NAME") for at in outside if at < link):
        return None
    if not is_a_density and not any(word.type in ("LINK", "DOTS", "ELLIPSIS") for word in words[link + 1 :]):
        return None
    parts = _parts(words[link + 1 :], words[: link + 1], _STARTS_A_RANGE[: None if is_a_density else -1])
    if not parts or parts[0].before or parts[0].is_a_condition or _is_a_loop(parts[1:], is_a_density):
        return None
    if len(parts) == 1 and not (is_a_density and any(word.type == "BAR" for word in parts[0].words)):
        return None
    left, cases, span = _expression(head, parse), tuple(_cases(parts, parse)), words[0].span.to(words[-1].span)
    if len(parts) == 1:  # only its bars needed reading
        return ast.Relation(ast.Comparison((left, cases[0].formula), (words[link].text,), span=span), span=span)
    return ast.Piecewise(left, words[link].text, cases, span=span)


def with_masses_joined(statements: Iterable[ast.Statement]) -> Iterator[ast.Statement]:
    """`P(N = 0) = 1/2` or `P(N = n) = … for n = 0..2` is a piece, if the next statement is an endless piece about N.

    Otherwise such statements in a row list the finitely many values of N together.
    """
    held: list[ast.Statement] = []
    try:
        for statement in statements:
            variable = _mass_of(statement)
            if held and variable != _mass_of(held[0]):
                waiting, held = held, []
                yield from _with_all_values(waiting)
            if variable and not isinstance(statement, ast.Piecewise) and len(held) < _MOST_HELD:
                held.append(statement)
                continue
            waiting, held = held, []
            are_pieces = isinstance(statement, ast.Piecewise) and "f" not in ast.names_under(*waiting)
            yield from map(_as_a_piece, waiting) if are_pieces else _with_all_values(waiting)
            yield statement
    except SymprobError:
        yield from _with_all_values(held)
        raise
    yield from _with_all_values(held)


def _with_all_values(masses: list[ast.Statement]) -> list[ast.Statement]:
    """The first that has a range comes first, and knows the values of the others, since it may declare the variable."""
    if len(masses) < 2 or not (first := next((each for each in masses if isinstance(each, ast.Loop)), None)):
        return masses
    others = [each for each in masses if each is not first]
    return [replace(first, more_values=tuple(map(_values_of, others))), *others]


def _values_of(mass: ast.Statement) -> ast.Expr:
    if isinstance(mass, ast.Loop):
        return mass.values
    number = _equation_in(_as_a_piece(mass).head)[1]
    assert number is not None
    return ast.Group("{", (number,), span=number.span)


def _mass_of(statement: ast.Statement) -> str | None:
    """The `N` of a statement that gives `P(N = …)` by a formula, for one number or for a range."""
    match statement:
        case ast.Piecewise(head):
            pass
        case ast.Relation(ast.Comparison((head, formula), ("=",))) if _is_a_plain_formula(formula):
            value = _equation_in(head)[1]
            if not isinstance(value.operand if isinstance(value, ast.Prefix) else value, ast.Number):
                return None
        case ast.Loop(
            index, ast.IntegerRange() | ast.Group("{"), (ast.Relation(ast.Comparison((head, formula), ("=",))),), True
        ):
            if not _is_a_plain_formula(formula):
                return None
            if head == ast.Call(ast.Name("f"), ast.Group("(", (index,))):
                return index.text.upper()
            if _equation_in(head)[1] != index:
                return None
        case _:
            return None
    return _equation_in(head)[0]


def _is_a_plain_formula(formula: ast.Expr) -> bool:
    return not any(isinstance(node, ast.Call) and _HEAD.fullmatch(node.name.text) for node in ast.walk(formula))


def _equation_in(head: ast.Expr) -> tuple[str | None, ast.Expr | None]:
    """The variable and the value of `P(X = 1)` or `p_X(1)`. `X_1` is spelt `X1`."""
    match head:
        case ast.Call(ast.Name("P" | "Pr"), ast.Group(_, (ast.Comparison((ast.Name() as name, value), ("=",)),), ())):
            return _BEFORE_AN_INDEX.sub("", name.text), value
        case ast.Call(ast.Name(text), ast.Group("(", (value,), ())) if found := _A_MASS.fullmatch(text):
            return _BEFORE_AN_INDEX.sub("", found[1]), value
    return None, None


def _as_a_piece(statement: ast.Statement) -> ast.Piecewise:
    conditions: ast.Exprs = ()
    equation = statement
    if isinstance(statement, ast.Loop):
        index, values, equation = statement.index, statement.values, statement.body[0]
        conditions = (ast.Comparison((index, values), ("in",), span=index.span.to(values.span)),)
    assert isinstance(equation, ast.Relation) and isinstance(equation.expression, ast.Comparison)
    head, formula = equation.expression.operands
    return ast.Piecewise(head, "=", (ast.Case(formula, conditions, span=formula.span),), span=statement.span)


def _check(words: list[Token], parse: _Parser) -> ast.Statement | None:
    outside = list(outside_brackets(words))
    start = next((at for at in outside if at > 3 and is_word(words[at], "for")), None)
    if start is None:
        return None
    parts = _parts(words[start:], [], ("for",))
    is_unequal = any(word.text == "!=" for word in words[start:])  # `for i != j` lists no values
    if not is_unequal and not any(part.is_a_condition and _has_no_end(part, parts) for part in parts):
        return None
    refuse_step_after_range(words, [at for at in outside if at > start])
    chain = parse(words[: start - (words[start - 1].type == "COMMA")])
    if not isinstance(chain, ast.Check):
        return None
    return replace(without_plain_dots(chain), within=_conditions(parts, parse), span=words[0].span.to(words[-1].span))


def _parts(words: list[Token], head: list[Token], starts: tuple[str, ...]) -> list[_Part]:
    """The formulas and conditions. A head that is said again before a later formula is left out."""
    outside, parts = set(outside_brackets(words)), [_Part([], [])]
    last_then = max((at for at in outside if is_word(words[at], "then")), default=-1)
    again, at = [word.text for word in head], 0
    while at < len(words):
        word, part = words[at], parts[-1]
        is_a_keyword = at in outside and not (is_word(word, "if", "else") and last_then >= 0)
        if is_a_keyword and (
            word.type in ("COMMA", "FORALL") or is_word(word, *starts) or _joins_cases(words, at, again)
        ):
            separator = Token("COMMA", ",", word.span) if is_word(word, "and") else word
            parts[-1:] = [part, _Part([separator], [])] if part.words else [_Part([*part.before, separator], [])]
        elif is_a_keyword and part.words and is_word(word, *_OTHERWISE):
            parts.append(_Part([word], [word]))
        elif part.before and not part.words and again and [each.text for each in words[at : at + len(again)]] == again:
            at += len(again) - 1
        elif part.words or not (part.starts_a_range and is_word(word, *_FILLERS)):
            part.words.append(word)
        at += 1
    if not parts[-1].words and parts[-1].starts_a_range:
        raise NotationError(f"expected a range after `{words[-1].span.text}`", words[-1].span, _FORM)
    found = (part for part in parts if part.words)
    return [part._replace(words=with_infinity_spelt_out(part.words)) if part.before else part for part in found]


def _joins_cases(words: list[Token], at: int, head: list[str]) -> bool:
    """Whether it is the `and` of `…, and 0 otherwise`."""
    if not is_word(words[at], "and"):
        return False
    ahead = words[at + 1 : at + 1 + max(len(head), 2)]
    is_a_number = len(ahead) > 1 and ahead[0].type == "NUMBER" and is_word(ahead[1], *_OTHERWISE, *_STARTS_A_RANGE)
    return words[at - 1].type == "COMMA" or is_a_number or (bool(head) and [word.text for word in ahead] == head)


def _has_no_end(condition: _Part, parts: list[_Part]) -> bool:
    """Whether it is an inequality or an interval, or starts a list that does not end."""
    words = condition.words
    if any(word.text in ast.ORDERS or word.type == "ARROW" for word in words) or _is_an_interval(words):
        return True
    last = parts[-1].words if parts[-1].words[-1].type == "ELLIPSIS" or _is_infinity(parts[-1].words[0]) else words
    end = last[-2] if last[-1].text == "}" and len(last) > 1 else last[-1]
    return end.type in ("DOTS", "ELLIPSIS") or _is_infinity(end)


def _is_an_interval(words: list[Token]) -> bool:
    is_pair = len(words) > 5 and words[2].text in ("(", "[") and sum(word.type == "COMMA" for word in words) == 1
    return is_pair and (words[1].type == "IN" or is_word(words[1], "in")) and words[3].type in ("NUMBER", "MINUS")


def _is_infinity(word: Token) -> bool:
    return word.type == "NAME" and word.text in INFINITY


def _is_a_loop(parts: list[_Part], is_a_density: bool) -> bool:
    """Whether what follows the first formula is no range of ours: a list of values, or another statement."""
    conditions = [part for part in parts if part.is_a_condition]
    if any(is_probability(part.words[0].text) and part.words[1].type == "OPEN" for part in conditions):
        return True
    if any(_has_no_end(part, parts) for part in conditions):
        return False
    if not is_a_density:
        return True
    is_listed = any(word.text in ("=", "{") or word.type == "DOTS" for part in conditions for word in part.words)
    return is_listed or bool(parts and not conditions and not (parts[0].starts_a_range or parts[0].is_otherwise))


def _cases(parts: list[_Part], parse: _Parser) -> Iterator[ast.Case]:
    starts = [0]
    for at, part in enumerate(parts[2:], 2):
        if at - starts[-1] > 1 and _starts_a_case(part, parts[at + 1 : at + 2]):
            starts.append(at)
    for start, end in pairwise([*starts, len(parts)]):
        formula, *rest = parts[start:end]
        span, is_the_rest = formula.words[0].span.to(parts[end - 1].words[-1].span), any(p.is_otherwise for p in rest)
        if is_the_rest and (len(rest) > 1 or end < len(parts)):
            raise NotationError("`otherwise` goes with one last formula", span, f"{_FORM[:-1]}, 0 otherwise`")
        conditions = () if is_the_rest else _conditions(rest, parse)
        yield ast.Case(_expression(formula.words, parse), conditions, is_the_rest, span=span)


def _starts_a_case(part: _Part, following: list[_Part]) -> bool:
    """False for the `x` of `x, y > 0` and the `1` of `n = 0, 1, …`."""
    if part.is_a_condition or part.starts_a_range or part.is_otherwise or not following:
        return False
    if following[0].starts_a_range or following[0].is_otherwise:
        return True
    first, other = part.words[0], following[0].words[0]
    is_shared = len(part.words) == 1 and first.type == other.type == "NAME" and first.text != other.text
    return following[0].is_a_condition and not is_shared and first.type != "ELLIPSIS"


def _items(words: list[Token], parse: _Parser) -> ast.Exprs:
    statement = parse(enclosed(with_bars_paired(words)))
    statement = statement.claim if isinstance(statement, ast.Question) else statement
    assert isinstance(statement, ast.Relation) and isinstance(statement.expression, ast.Group)
    if statement.expression.given:
        raise NotationError("this bar has no pair", statement.expression.span, "an absolute value is written `abs(x)`")
    return statement.expression.items


def _expression(words: list[Token], parse: _Parser) -> ast.Expr:
    return without_dots(_items(words, parse)[0])


def _conditions(parts: list[_Part], parse: _Parser) -> ast.Exprs:
    """One expression for each condition, with `x, y > 0` as two of them and `n = 1, 2, …` as a range."""
    if not parts:
        return ()
    words = [word for part in parts for word in (Token("COMMA", ",", part.words[0].span), *_unspaced(part.words))]
    runs: list[list[ast.Expr]] = [[]]  # of what only commas separate
    for leading, *rest in map(ast.joined_by_and, _items(words[1:], parse)):
        runs[-1].append(leading)
        runs += ([each] for each in rest)
    for run in runs:
        _refuse_shared_bounds(run)
    items, found = [item for run in runs for item in run], list[ast.Expr]()
    names: list[ast.Expr] = []
    while items:
        match item := items.pop(0):
            case ast.Name():
                names.append(item)
                continue
            case ast.Comparison((ast.Name() as name, first), ("=",)) if items and not ast.is_a_claim(items[0]):
                count = next((at for at, each in enumerate(items) if ast.is_a_claim(each)), len(items))
                listed, items = (first, *items[:count]), items[count:]
                values = ast.Group("{", listed, span=first.span.to(listed[-1].span))
                item = ast.Comparison((name, values), ("in",), span=name.span.to(values.span))
        if names and not (isinstance(item, ast.Comparison) and isinstance(item.operands[0], ast.Name)):
            raise NotationError("expected an inequality", names[0].span, _FORM)
        for each in [*(_about(name, item) for name in names), item]:
            found += map(without_dots, _with_open_list_read(each))
        names = []
    are_letters = all(len(name.span.text.rstrip("0123456789_")) == 1 for name in names)
    if names and (found or not are_letters):  # by themselves, letters are the `for all x` of the whole line
        raise NotationError("expected an inequality", names[0].span, _FORM)
    return tuple(found)


def _unspaced(condition: list[Token]) -> list[Token]:
    """Without the `~` of `, ~x > 0`, which is LaTeX's space. Before a bracket or further on, it may also be `not`."""
    rest = list(dropwhile(lambda word: word.text == "~", condition))
    for word in rest if rest and rest[0].type != "OPEN" else condition:
        if word.type == "TILDE":
            raise NotationError("this `~` may be a space, or `not`", word.span, "remove it, or write `not`")
    return rest


def _about(name: ast.Expr, condition: ast.Expr) -> ast.Expr:
    assert isinstance(condition, ast.Comparison)
    return replace(condition, operands=(name, *condition.operands[1:]))


def _refuse_shared_bounds(items: list[ast.Expr]) -> None:
    """Books write `0 < x, y < 1` for the unit square, and a comma also means "and"."""
    for at, first in enumerate(items):
        if (
            not isinstance(first, ast.Comparison)
            or len(first.operands) > 2
            or not isinstance(first.operands[1], ast.Name)
        ):
            continue
        end = next((end for end in range(at + 1, len(items)) if not isinstance(items[end], ast.Name)), at)
        last = items[end]
        if end == at or not isinstance(last, ast.Comparison) or len(last.operands) > 2:
            continue
        names, links = [first.operands[1], *items[at + 1 : end], last.operands[0]], first.operators + last.operators
        outer = ast.names_under(first.operands[0], last.operands[1])
        are_names = all(isinstance(each, ast.Name) and each.text not in (*outer, *INFINITY) for each in names)
        if are_names and len(set(names)) == len(names) and {link[0] for link in links} in ({"<"}, {">"}):
            low, high, span = first.operands[0].span.text, last.operands[1].span.text, first.span.to(last.span)
            readings = [", ".join(f"{low} {links[0]} {each.span.text} {links[1]} {high}" for each in names)]
            readings += [f"{first.span.text} and {last.span.text}"] if end == at + 1 else []
            raise NotationError("each name may have both these bounds, or only one", span, readings=readings)


def _with_open_list_read(condition: ast.Expr) -> list[ast.Expr]:
    """`n in {1, 2, …}` as `n in 1..`, with a remainder beside it for `1, 3, 5, …`."""
    match condition:
        case ast.Comparison((name, ast.Group("{", (*terms, ast.Dots())) as values), ("in" | "=",)):
            pass
        case ast.Comparison(
            (name, ast.Group("{", (*terms, ast.Dots(), ast.Name("oo" | "∞"))) as values), ("in" | "=",)
        ):
            pass
        case _:
            return [condition]
    places = [_offset(term) for term in terms]
    steps = {after[1] - before[1] for before, after in pairwise(places)} or {1}
    step = steps.pop()
    if steps or len({base for base, _ in places}) != 1 or step < 1 or (step > 1 and len(terms) < 3):
        hint = "list whole numbers that rise in even steps, as in `n = 1, 2, …` or `n = 1, 3, 5, …`"
        raise NotationError("it is not clear how this list goes on", values.span, hint)
    span, first = condition.span, terms[0]
    onwards = ast.IntegerRange(first, ast.Name("∞", span=values.span), span=values.span)
    found: list[ast.Expr] = [ast.Comparison((name, onwards), ("in",), span=span)]
    if step > 1:
        gap = ast.bracketed(ast.Sum((name, ast.bracketed(first)), ("-",), span=span))
        remainder = ast.Product((gap, ast.whole(step, span)), ("mod",), span=span)
        found.append(ast.Comparison((remainder, ast.whole(0, span)), ("=",), span=span))
    return found


def _offset(term: ast.Expr) -> tuple[ast.Expr | None, int]:
    """`r` and 1 for `r + 1`, and nothing and 2 for `2`."""
    match term:
        case ast.Number(text) if text.isdecimal() and len(text) < 30:
            return None, int(text)
        case ast.Prefix("-", ast.Number() as number) if _offset(number)[0] is None:
            return None, -_offset(number)[1]
        case ast.Sum((base, ast.Number() as number), ("+" | "-" as sign,)) if _offset(number)[0] is None:
            return base, _offset(number)[1] * (1 if sign == "+" else -1)
    return term, 0
