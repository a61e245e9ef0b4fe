"""The parts of a statement that say for which values it holds: `for n = 1..5` after it, and `for all x, y:` before."""

from dataclasses import replace
from typing import NamedTuple

from symprob.errors import NotationError
from symprob.syntax import ast
from symprob.syntax.tokens import Token, is_probability, is_word, outside_brackets

FORM = "write `for n = 1..5` or `for n in {1, 2}` after a statement, or `for all x, y:` before it"
_OVER_LISTS = ("sum", "prod", "max", "min", "count", "any", "all", "count_distinct", "all_different")


class Quantified(NamedTuple):
    """The tokens of the indices, and those of the statement under them."""

    indices: list[Token]
    body: list[Token]
    says_all: bool
    is_trailing: bool


def _after_quantifier(words: list[Token], at: int) -> int | None:
    """The place after `∀`, `for all` or `for each`, if one stands here before a name."""
    if words[at].type == "FORALL":
        return at + 1
    match words[at : at + 3]:
        case [first, second, third] if is_word(first, "for") and is_word(second, "all", "each", "every"):
            return at + 2 if third.type == "NAME" and not is_word(third, "in") else None
    return None


def starts_with_a_quantifier(words: list[Token]) -> bool:
    return _after_quantifier(words, 0) is not None


def with_for_supplied(words: list[Token]) -> list[Token]:
    """`P(X = x) = x/6, x = 1, 2, 3` with `for` in place of its first comma, if the letter is on the left too."""
    ends_a_list = len(words) > 9 and (words[-2].type in ("COMMA", "DOTS") or words[-1].text == "}")
    if not ends_a_list or not (words[0].text == "f" or is_probability(words[0].text.partition("_")[0])):
        return words
    signs = [at for at in outside_brackets(words[:-2]) if words[at].type in ("LINK", "COMMA")]
    if [words[at].text for at in signs[:2]] != ["=", ","] or words[signs[1] + 2].text not in ("=", "in"):
        return words
    link, comma = signs[:2]
    index = words[comma + 1].text
    if not (index.islower() and any(word.text == index for word in words[2:link])):
        return words
    return [*words[:comma], Token("NAME", "for", words[comma].span), *words[comma + 1 :]]


def split_quantifier(words: list[Token]) -> Quantified | None:
    lead = words[:1] if words[1:] and is_word(words[0], "explain", "check") else []
    if (start := _after_quantifier(words, len(lead))) is not None:
        colon = next((at for at in outside_brackets(words) if words[at].type == "COLON"), len(words))
        if colon + 1 >= len(words):
            raise NotationError(
                "expected `:` and a statement after these names", words[0].span.to(words[-1].span), FORM
            )
        return Quantified(_indices(words[0], words[start:colon]), lead + words[colon + 1 :], True, False)
    outside = list(outside_brackets(words))
    for at in outside[1:]:
        start = _after_quantifier(words, at)
        if start is not None or _starts_a_range(words, at):
            ends = (
                end for end in outside if end > at and (words[end].type == "QUESTION" or is_word(words[end], "where"))
            )
            end = next(ends, len(words))
            refuse_step_after_range(words, [each for each in outside if at < each < end])
            body = words[: at - (words[at - 1].type == "COMMA")]
            indices = _indices(words[at], words[start or at + 1 : end])
            return Quantified(indices, body + words[end:], start is not None, True)
    return None


def refuse_step_after_range(words: list[Token], places: list[int]) -> None:
    """The next line of a `check` is no part of the `for all x` that ends the line above."""
    for before, word in ((words[at - 1], words[at]) for at in places):
        gap = word.span.source.text[before.span.end : word.span.start]
        if before.type != "COMMA" and word.type != "CLOSE" and ("\n" in gap or "\\\\" in gap):
            hint = "put the `for` after the last step, or before `check`"
            raise NotationError("a chain cannot go on after its range", word.span, hint)


def _starts_a_range(words: list[Token], at: int) -> bool:
    """`for` is a name unless it stands between the end of a statement and an index."""
    before, index = words[at - 1], words[at + 1 : at + 3]
    is_after_an_operand = before.type in ("NAME", "NUMBER", "CLOSE", "STRING", "COMMA", "QUESTION", "PRIME", "BANG")
    if not is_word(words[at], "for") or not (is_after_an_operand or before.type in ("VULGAR", "SUPERSCRIPT")):
        return False
    is_an_index = len(index) == 2 and index[0].type in ("NAME", "NUMBER") and not is_word(index[0], "in", "and", "or")
    return is_an_index and (index[1].type in ("LINK", "IN", "COMMA") or is_word(index[1], "in"))


def _indices(first: Token, words: list[Token]) -> list[Token]:
    """With commas alone between the indices."""
    outside, found = set(outside_brackets(words)), [Token("FORALL", "for", first.span)]
    for at, word in enumerate(words):
        if at not in outside or not (word.type in ("COMMA", "FORALL") or is_word(word, "and", "for")):
            found.append(word)
        elif found[-1].type != "COMMA":
            found.append(Token("COMMA", ",", word.span))
    return found


def ranges_in(items: ast.Exprs) -> list[tuple[ast.Name, ast.Expr | None]]:
    """Each index with its values, if it has any: `x, y in 1..2`, or `n = 1, 2, …, 5, k = 1..n`."""
    ranges: list[tuple[ast.Name, list[ast.Expr], bool]] = []
    names: list[ast.Name] = []
    is_listing = False
    for item in items:
        match item:
            case ast.Comparison((ast.Name() as name, values), ("=" | "in" as link,)):
                refuse_interval(values)
                _refuse_dash(values)
                if any(name == earlier for earlier, *_ in ranges):
                    hint = "list the values of each index once; a range takes no condition"
                    raise NotationError(f"`{name.text}` already has its values", item.span, hint)
                listed, is_listing = [values], link == "=" and not isinstance(values, ast.IntegerRange | ast.Group)
                ranges += [(each, listed, is_listing) for each in (*names, name)]
                names = []
            case ast.Comparison():
                raise unlisted_range(item)
            case _ if is_listing:
                ranges[-1][1].append(item)
            case ast.Name():
                names.append(item)
            case _:
                raise NotationError("expected an index", item.span, FORM)
    return [
        *((name, _as_a_set(listed, is_equated)) for name, listed, is_equated in ranges),
        *((name, None) for name in names),
    ]


def unlisted_range(condition: ast.Expr) -> NotationError:
    """The error for an inequality where the values of an index belong."""
    return NotationError("a range lists its values", condition.span, "for whole numbers, write `n = 1..5`")


def _refuse_dash(values: ast.Expr) -> None:
    match values:
        case ast.Sum((ast.Number(first), ast.Number(last)), ("-",)):
            readings = [f"{first}..{last}", f"({values.span.text})"]
            raise NotationError("this may be a range, or a subtraction", values.span, readings=readings)


def refuse_interval(values: ast.Expr) -> None:
    """As a list, the `[0, 1]` of `for all p in [0, 1]` would be just its ends."""
    match values:
        case ast.Group("(" | "[", (ast.Number() | ast.Prefix() | ast.Product(), _)):
            raise interval_or_pair(values)


def interval_or_pair(values: ast.Group) -> NotationError:
    first, last = (each.span.text for each in values.items)
    hint = f"write `{{{first}, {last}}}` for the two, or `{first}..{last}` for whole numbers; no index takes all reals"
    return NotationError("these may be two values, or the ends of an interval", values.span, hint)


def _as_a_set(items: list[ast.Expr], is_equated: bool) -> ast.Expr:
    """`w = sun` lists one value, and `w in W` those of a variable."""
    is_a_value = is_equated and isinstance(items[0], ast.Name) and items[0].text[:1].islower()
    if len(items) == 1 and isinstance(items[0], ast.IntegerRange | ast.Group | ast.Name | ast.Call) and not is_a_value:
        return items[0]
    return ast.Group("{", tuple(items), span=items[0].span.to(items[-1].span))


def quantified(head: ast.ForAll, body: ast.Statement, written: Quantified) -> ast.Statement:
    """Under `for all`, a claim is one claim. Any other statement is repeated for each value."""
    claim = body.claim if isinstance(body, ast.Question) else body
    is_a_claim = isinstance(claim, ast.Relation) and ast.is_a_claim(claim.expression)
    is_listed = all(values is not None for _, values in head.ranges)
    if written.says_all and isinstance(claim, ast.Relation) and is_a_claim and (claim is not body or not is_listed):
        whole = replace(head, claim=claim, span=claim.span)
        return replace(body, claim=whole) if isinstance(body, ast.Question) else whole
    if written.says_all and written.is_trailing and isinstance(body, ast.Check):
        _refuse_step_as_range(head, written.indices)
    if written.says_all and isinstance(body, ast.Check) and not is_listed:
        return replace(head, claim=body)
    for name, values in reversed(head.ranges):
        if written.is_trailing:
            _refuse_range_of_a_part(name, body)
        if values is None:
            hint = f"give its values, as in `{name.text} in 1..5`; only an equation or an inequality needs none"
            raise NotationError(f"it is not clear what `{name.text}` ranges over", name.span, hint)
        body = ast.Loop(name, values, (body,), lists_values=written.is_trailing, span=body.span)
    return body


def _refuse_step_as_range(head: ast.ForAll, indices: list[Token]) -> None:
    """In `check … for all x = 2/6`, a single value is more likely the next step of the chain."""
    name, values = head.ranges[-1]
    links = [indices[at] for at in outside_brackets(indices) if indices[at].type in ("LINK", "IN")]
    if values is None or not links or links[-1].type != "LINK":
        return
    items = values.items if isinstance(values, ast.Group) else (values,)
    if len(items) == 1 and not isinstance(items[0], ast.IntegerRange):
        hint = f"put the `for` after the last step; for one value, write `{name.text} in {{{items[0].span.text}}}`"
        raise NotationError(f"this may be the next step, or the value of `{name.text}`", values.span, hint)


def _refuse_range_of_a_part(index: ast.Name, body: ast.Statement) -> None:
    """The range may be that of a supposition, or of the `sum` in `sum(P(X = k))`, and not of the whole statement."""
    each = f"to repeat the statement, put `for {index.text} in …:` before it"
    for node in ast.walk(body):
        if rival := _rival_for(index, node, body):
            message = f"this range may go with the statement, or with `{rival[0]}`"
            raise NotationError(message, index.span, f"{each}; {rival[1]}")


def _rival_for(index: ast.Name, node: ast.Node, body: ast.Statement) -> tuple[str, str] | None:
    """The word that may take all the values of the index together, and how to write that."""
    match node:
        case ast.Question(_, (*_, last)) if last.span.start < index.span.start and _picks_by(index, last):
            return "where", "to suppose all the cases at once, list them after `where`, or state them above"
        case ast.Aggregate(operator) if _binds(node, index):
            rest = ast.rebuilt(body, lambda part: ast.Number("0") if _binds(part, index) else part)
            if not _mentions(index, rest):
                return operator, f"to take all the values together, write `{operator}_{{{index.text} in 1..3}}`"
        case ast.Call(ast.Name(name), ast.Group(_, (item,))) if name.lower() in _OVER_LISTS:
            if _mentions(index, item) and not _is_a_list(item) and not _may_hold_a_family(index, item):
                return name, f"to take all the values together, write `sum_{{{index.text}=1}}^{{3}}` or list `X[1..3]`"
        case ast.Disjoint(events, exhaustive) if (exhaustive or len(events) == 1) and _picks_one(index, events):
            word = "partition" if exhaustive else "disjoint"
            return word, f"for all the events together, write `{word} A[1..3]`"
        case ast.Independence((item,), ()) if _picks_one(index, (item,)):
            return "independent", "for all the events together, write `independent A[1..3]`"
        case ast.Draw(targets, given, urn, law) if not _mentions(index, law, *given):
            if urn == "draws" and len(targets) == 1 and _picks_one(index, targets):
                return urn, "for one urn, write `X[1..3] ~ draws {…}`"
            if isinstance(law, ast.Name) and law.text.lower() == "deck" and _picks_one(index, targets[:1]):
                return "deck", "for one deck, write `Rank[1..5], Suit[1..5] ~ deck`"
    return None


def _binds(node: ast.Node, index: ast.Name) -> bool:
    return isinstance(node, ast.Aggregate) and index.text in ast.bound_by(node)


def _mentions(index: ast.Name, *roots: ast.Node) -> bool:
    return any(index.text in (name, *name.split("_")[1:]) for name in ast.names_under(*roots))


def _is_a_list(item: ast.Expr) -> bool:
    return any(isinstance(part, ast.IntegerRange) for part in ast.walk(item))


def _picks_one(index: ast.Name, items: ast.Exprs) -> bool:
    """Whether the index stands in just one of these, which is no list."""
    picked = [item for item in items if _mentions(index, item)]
    return len(picked) == 1 and not _is_a_list(picked[0]) and ast.Dots() not in items


def _may_hold_a_family(index: ast.Name, item: ast.Expr) -> bool:
    """Whether a side has a name that may be a bare family, as in `count(D = Y_i)` and `sum(X^k)`."""
    called = {node.name.text for node in ast.walk(item) if isinstance(node, ast.Call)}
    sides = item.operands if isinstance(item, ast.Comparison) else (item,)
    unpicked = (side for side in sides if not _picks_by(index, side))
    return any(text[:1].isupper() for text in ast.names_under(*unpicked) - called)


def _picks_by(index: ast.Name, root: ast.Node) -> bool:
    """Whether the index stands in a subscript, or inside `P( )`."""
    calls = (node for node in ast.walk(root) if isinstance(node, ast.Call))
    inside = (call.group for call in calls if call.group.bracket == "[" or is_probability(call.name.text))
    subscripts = {part for name in ast.names_under(root) for part in name.split("_")[1:]}
    return index.text in ast.names_under(*inside) | subscripts
