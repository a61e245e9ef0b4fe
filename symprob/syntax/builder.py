"""Builds statements as Lark reduces the rules: one method for each rule of the grammar."""

import re
from typing import Any

from symprob.errors import NotationError
from symprob.syntax import tree
from symprob.syntax.expression_builder import ExpressionBuilder, Parts, span_of
from symprob.syntax.slips import refuse_decimal_comma
from symprob.syntax.tree import Group
from symprob.syntax.words import Token


class Builder(ExpressionBuilder):
    """The parser gives each statement its span."""

    def given(self, parts: Parts) -> Any:
        return parts[1]

    def relation(self, parts: Parts) -> tree.Statement:
        items, span = parts[0], span_of(parts[0])
        if len(items) == 1:
            return tree.Relation(items[0], span=span)
        return tree.Relation(Group("", items, span=span), span=span)

    def independence(self, parts: Parts) -> tree.Statement:
        left, _, right, given = parts
        return tree.Independence(left, right, given or (), span=span_of([*left, *(given or right)]))

    def mutual_independence(self, parts: Parts) -> tree.Statement:
        keyword, items, given = parts
        return tree.Independence(_members(items), (), given or (), span=span_of([keyword, *(given or items)]))

    def disjoint(self, parts: Parts) -> tree.Statement:
        return tree.Disjoint(_members(parts[1]), parts[0].type == "PARTITION", span=span_of([parts[0], *parts[1]]))

    def question(self, parts: Parts) -> tree.Statement:
        explain, mark, rest = parts[0], parts[2], parts[3:]
        claim: tree.Statement = parts[1]
        is_a_value = isinstance(claim, tree.Relation) and not tree.is_a_claim(claim.expression)
        if len(listed := _separately(claim)) > 1:
            raise _commas_between(listed)
        if mark and mark.text == "=" and not is_a_value:
            hint = "end it with `?` to ask whether it holds, or ask for the value of one side"
            raise NotationError("a claim has no value to fill in", mark.span, hint)
        suppositions = tuple(each for part in rest if not isinstance(part, Token) for each in _separately(part))
        return (
            tree.Question(claim, suppositions, bool(explain))
            if explain or mark or suppositions or is_a_value
            else claim
        )

    def edges(self, parts: Parts) -> tree.Statement:
        arrows = tuple(arrow.text for arrow in parts[1::2])
        return tree.Edges(tuple(parts[::2]), arrows, span=span_of([*parts[0], *parts[-1]]))

    def draw(self, parts: Parts) -> tree.Statement:
        targets, given, _, urn, distribution = parts
        return tree.Draw(
            targets, given or (), urn.text if urn else "", distribution, span=span_of([*targets, distribution])
        )

    def declaration(self, parts: Parts) -> tree.Statement:
        keyword, (*names, last) = parts[0].type.lower(), parts[1]
        if keyword == "var" and isinstance(last, tree.Comparison) and last.operators == ("in",):
            return tree.Declaration(keyword, (*names, last.operands[0]), last.operands[1])
        return tree.Declaration(keyword, parts[1], None)

    def let(self, parts: Parts) -> tree.Statement:
        _, name, link, definition = parts
        if link.text != "=":
            raise NotationError("expected `=`", link.span, "a definition is written `let Big = D >= 3`")
        return tree.Let(name, definition)

    def check(self, parts: Parts) -> tree.Statement:
        chain = tree.lone(parts[1])
        if not isinstance(chain, tree.Comparison):
            raise NotationError("there is no step to check", chain.span, "write a chain: `check a = b = c`")
        return tree.Check(chain)

    def loop(self, parts: Parts) -> tree.Statement:
        return tree.Loop(self.name(parts[1:]), parts[3], ())

    def load(self, parts: Parts) -> tree.Statement:
        return tree.Load(parts[1].text)

    def options(self, parts: Parts) -> Any:
        return parts[1] if parts else ()

    def data(self, parts: Parts) -> tree.Statement:
        keyword, *_, table, options = parts
        target = parts[1] if keyword.type == "NAIVE_BAYES" else None
        return tree.Data(keyword.type.lower(), target, table.text, table.type == "TABLE", options)


def _separately(supposition: tree.Statement) -> list[tree.Statement]:
    """After `where`, a comma can only mean one more fact."""
    if (
        isinstance(supposition, tree.Relation)
        and isinstance(listed := supposition.expression, Group)
        and not listed.bracket
    ):
        return [tree.Relation(item, span=item.span) for item in listed.items]
    return [supposition]


def _commas_between(statements: list[tree.Statement]) -> NotationError:
    span = span_of(statements)
    refuse_decimal_comma(span)
    if span.text.lower().endswith(("independent", "disjoint")):
        return NotationError("the keyword comes first", span, "write `independent A, B` or `disjoint A, B`")
    one_each = "; ".join(statement.span.text for statement in statements)
    return NotationError("statements are not separated by commas", span, readings=[one_each])


def _members(items: tree.Exprs) -> tree.Exprs:
    """The list after `independent` or `disjoint`. It may stand in brackets, but not end as a list in prose does."""
    if len(items) == 1 and isinstance(items[0], Group) and len(items[0].items) > 1 and not items[0].given:
        items = items[0].items
    *others, last = items
    if not isinstance(last, tree.Conjunction) or any(isinstance(each, tree.Conjunction) for each in others):
        return items
    if re.search(r"(?i)\band\b", last.span.text):
        readings = [", ".join(each.span.text for each in last.operands), *[f"({last.span.text})"] * bool(others)]
        raise NotationError("this `and` may end the list, or join two events", last.span, readings=readings)
    return items
