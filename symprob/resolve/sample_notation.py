"""What books write about a sample: the order statistic `X_{(2)}`, and the mean `\\bar{X}_n`."""

import re
from itertools import accumulate
from typing import NamedTuple

from symprob.deferred import regex
from symprob.errors import NamingError, NotationError
from symprob.model.names import family_of
from symprob.model.variables import Kind
from symprob.resolve.families import members_of
from symprob.resolve.lists import is_a_random_family, plain_name
from symprob.resolve.lookup import exactly
from symprob.resolve.scope import Scope
from symprob.syntax import ast
from symprob.syntax.printer import to_text

A_BAR = regex("\\\\bar|\\\\overline|[\u0304\u0305ĀĒĪŌŪȲḠ]")


def has_a_rank(node: ast.Node) -> bool:
    """Whether it has one subscript in round brackets, as `X_(2)` and `X_{(2)}` have."""
    match node:
        case ast.Call(name, ast.Group("[", (_,)) as group) if name.span.source.text.startswith("_", name.span.end):
            found = re.fullmatch(r"(?s)(?:\{\s*(?:\\left)?)?\((.*)\)(?:\s*\})?", group.span.text)
            steps = ((each == "(") - (each == ")") for each in (found[1] if found else ""))
            return found is not None and min(accumulate(steps, initial=0)) == 0  # unlike `X_{(i) + (j)}`
    return False


class RankedMembers(NamedTuple):
    """Writes out the order statistics of one statement."""

    scope: Scope
    statement: ast.Node

    def written_out(self, node: ast.Node) -> ast.Node:
        if not (isinstance(node, ast.Call) and has_a_rank(node)):
            return node
        scope, family, rank = self.scope, node.name.text, node.group.items[0]
        known = [name for name in scope.names.members_in_any_case(family) if family_of(name) == family]
        kinds = {scope.model.variables[name].kind for name in known}
        is_plain = node.group.span.text.startswith("(")
        if not (known or is_plain) and family[0].isupper():
            hint = f"draw it above, as in `{family}[1..5] ~ uniform(0, 1)`; a member is written `{family}_1`"
            raise NamingError(f"an order statistic needs the family `{family}`", node.span, hint)
        if not known or Kind.LABEL in kinds or (is_plain and (kinds == {Kind.EVENT} or self._picks_a_member(node))):
            return node
        members = members_of(scope, node.name)
        if is_plain or not members:
            shown = rank.span.text
            ranked = f"{family}_{{({shown})}}" if members else f"order_statistic({shown}, {', '.join(known)})"
            message = f"this may be an order statistic, or a member of `{family}`"
            raise NotationError(message, node.span, readings=[ranked, f"{family}[{shown}]"])
        arguments = (rank, *(ast.Name(each, span=node.name.span) for each in members.values()))
        group = ast.Group("(", arguments, span=node.span)
        return ast.Call(ast.Name("order_statistic", span=node.name.span), group, span=node.span)

    def _picks_a_member(self, call: ast.Call) -> bool:
        """Plain text has round brackets for braces where it builds a model, as in `X_(t) | X_(t - 1) = 0 ~ …`."""
        match self.statement:
            case ast.Draw(distribution=law):
                return not law.span.holds(call.span) or not ast.names_under(call.group).isdisjoint(self.scope.bound)
            case ast.Let(name):
                return name.span.holds(call.span)
        return isinstance(self.statement, ast.Edges | ast.Declaration)


def refuse_sample_mean(scope: Scope, barred: ast.Expr, operand: ast.Expr) -> None:
    """As a number, the `\\bar{X}` or `\\bar{X}_3` of three trials is more likely their mean than a complement."""
    if not A_BAR.search(barred.span.text):
        return
    model, name = scope.model, plain_name(scope, operand := ast.lone(operand))
    known = name and exactly(scope, name)
    if name is None and isinstance(operand, ast.Call) and operand.name.text in model.chains:  # at an unknown time
        known = to_text(operand)
    if name and known is None and (is_a_random_family(scope, name.text) or name.text in model.families.by_name):
        readings = [f"mean({name.text})"]
    elif known and (sample := _sample_up_to(scope, known)):
        is_a_number = known in model.variables and model.variables[known].kind is Kind.NUMBER
        readings = [f"mean({sample})"] if is_a_number else [f"mean({sample})", f"(not {known})"]
    else:
        return
    raise NotationError("this bar may be a sample's mean, or a complement", barred.span, readings=readings)


def _sample_up_to(scope: Scope, member: str) -> str:
    """`X[1..3]` for `X3`, and `X[1..n]` for `X[n]`. Empty for a first member, and for the `X[i]` of `X[1..n]`."""
    if not (found := re.fullmatch(r"(\D+)(\d+)|(\w+)\[([^,]+)\]", member)):
        return ""
    model, family, last = scope.model, found[1] or found[3], found[2] or found[4]
    is_a_family = f"{family}1" in model.variables or family in model.chains or family in model.families.by_name
    is_a_size = family in model.chains or any(each in model.families.sizes for each in re.findall(r"[^\W\d]\w*", last))
    return f"{family}[1..{last}]" if is_a_family and last not in ("0", "1") and (found[2] or is_a_size) else ""
