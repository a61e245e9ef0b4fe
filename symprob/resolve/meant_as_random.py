"""Undeclared parameters that may have been meant as variables.

With X new, `Y = 2X + 1` is a fact about two unknown numbers. Whoever then asks for `Var(Y)` means a definition, and
would get 0. The equation cannot show which is meant, so such a name is refused where it meets `P( )` or a moment.
"""

from collections.abc import Iterable

from symprob.errors import NamingError
from symprob.model.claims import Fact, Relation
from symprob.model.facts import FactBase
from symprob.model.terms import Param, Term, conjuncts, has_probability, is_op, is_random, parameters_in
from symprob.model.variables import Kind, Origin
from symprob.resolve.new_names import letters
from symprob.resolve.scope import Scope
from symprob.source import Span


def refuse_parameters_meant_as_random(scope: Scope, terms: Iterable[Term], span: Span, are_averaged: bool) -> None:
    """`terms` are the operands of a moment, or else events or the members of an independence."""
    model = scope.model
    if not model.names.quantities:
        return
    for term in terms:
        for name in model.subjects(term):
            if name not in model.undeclared or name in model.variables or name in scope.new_parameters:
                continue
            tied = _tied_to(model, name)
            is_a_capital, is_constant = name[0].isupper(), not is_random(term)
            is_in_doubt = (is_a_capital and (is_constant or (are_averaged and bool(tied)))) or (
                len(tied) > 1 and (is_constant or any(each[0].isupper() or _namesake(model, each) for each in tied))
            )
            if is_in_doubt and scope.facts.fixed(Param(name)) is None:
                raise _two_readings(model, name, tied or [name], span)


def _tied_to(model: FactBase, name: str) -> list[str]:
    """The name and those that equations tie it to, without any that the facts show to be a number.

    A number is declared, or stands in a draw or beside a probability, or is the only other name in an equation.
    """
    numbers: set[str] = set()
    equations: list[list[str]] = []
    for _, fact in (entry for topic in model.topics.about([name]) for entry in topic.facts):
        if (links := _plain_links(fact)) is not None:
            equations += [list(parameters_in(link)) for link in links if is_op(link, "=")]
            continue
        numbers.update(model.subjects(fact.content))
        if name in numbers:
            return []
    holding: dict[str, list[set[str]]] = {}
    unknowns = [{each for each in names if each in model.undeclared} - numbers for names in equations]
    for names in unknowns:
        for each in names:
            holding.setdefault(each, []).append(names)
    while unknowns:
        if len(names := unknowns.pop()) == 1:
            if (number := names.pop()) == name:
                return []
            for others in holding.pop(number):
                others.discard(number)
                unknowns.append(others)
    tied, pending = {name}, [name]
    while pending:
        fresh = set().union(*holding.pop(pending.pop(), ())) - tied
        tied |= fresh
        pending += fresh
    return sorted(tied)


def _plain_links(fact: Fact) -> list[Term] | None:
    """The comparisons of a fact that could be about variables, such as `X > 0` or `Y = X - E[W]`; or None."""
    if not isinstance(fact.content, Relation):
        return None
    links = list(conjuncts(fact.content.formula))
    are_plain = (
        not has_probability(link) or (is_op(link, "=") and isinstance(link.operands[0], Param)) for link in links
    )
    return links if all(are_plain) else None


def _namesake(model: FactBase, name: str) -> str | None:
    """The X beside a parameter `x`, if arithmetic on it is likely."""
    alike = (model.variables[each] for each in model.names.variables_in_any_case(name))
    return next(
        (each.name for each in alike if each.kind in (Kind.NUMBER, Kind.OPEN) or each.origin is Origin.DRAWN), None
    )


def _two_readings(model: FactBase, name: str, tied: list[str], span: Span) -> NamingError:
    message = (
        f"line {model.undeclared[name].line} makes `{name}` an unknown number, and here it may be meant to be random"
    )
    as_random = "declare or draw the variables above that line"
    if tied == [name]:
        as_random = f"declare or draw it above that line, and give a bound as in `var {name} >= 0`"
    for each in tied:
        if (parts := letters(each)) and parts[0].islower() and all(part in model.variables for part in parts[1:]):
            as_random = f"for `{' '.join(parts)}`, declare `param {parts[0]}` above that line"
        if variable := _namesake(model, each):
            as_random = f"for the variable, write `{variable}` in place of `{each}`, below its draw or declaration"
    return NamingError(message, span, f"{as_random}; for a number, first declare `param {name}`")
