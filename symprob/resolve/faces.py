"""The ranks and suits of a deck where they meet other names and values."""

from symprob.errors import ModelError, NamingError
from symprob.model.cards import NAMED_RANKS, RANK_LETTERS, RANKS, SUITS
from symprob.model.terms import Const, Let, Term, Value, is_op
from symprob.resolve.scope import Scope
from symprob.source import Span
from symprob.syntax import ast

RANK_HINT = "its values are 1 to 13, which `ace` (1), `jack`, `queen` and `king` also name"


def is_a_rank(scope: Scope, term: Term) -> bool:
    """Whether its value is always the rank of some card, as that of `Rank[K]` or `max(Rank)` is."""
    return all(
        is_op(source, "rank_of")
        or (is_op(source, "min", "max") and all(is_a_rank(scope, each) for each in source.operands))
        for source in scope.model.sources(term)
    )


def rank_named(scope: Scope, subject: Term, name: ast.Name) -> Const | None:
    """The rank that `King` names beside a rank. None for any other name, and for a known number that is some rank."""
    rank = NAMED_RANKS.get(name.text.lower())
    if rank is None or not is_a_rank(scope, subject):
        return None
    if name.quoted:
        return Const(rank)
    number = scope.names.quantities.get(name.text)
    if number and scope.facts.fixed(number) in RANKS:
        return None
    if number or name.text in scope.model.variables:
        what = "a number" if number else "a variable"
        hint = f'write `"{name.text}"` for the rank; to compare with {what}, give it another name with `let`'
        raise NamingError(f"`{name.text}` is both a value of a card's rank and {what}", name.span, hint)
    return Const(rank)


def refuse_rank_or_label(scope: Scope, name: ast.Expr) -> None:
    """Where a label may stand by itself, `ace` may be the deck's number, or the label that a variable has."""
    if not isinstance(name, ast.Name) or name.quoted or name.text not in NAMED_RANKS or name.text in scope.bound:
        return
    number, rank = scope.names.quantities.get(name.text), NAMED_RANKS[name.text]
    if isinstance(number, Let) and number.term == Const(rank):
        for variable, value in scope.names.values_in_any_case(name.text):
            message = f"`{name.text}` may be the rank {rank}, or the value of `{variable}`"
            raise NamingError(message, name.span, readings=[str(rank), f'"{value}"'])


def has_a_deck(scope: Scope) -> bool:
    """Whether some cards have been dealt."""
    return any(is_op(variable.definition, "rank_of") for variable in scope.model.variables.values())


def refuse_high_ace(scope: Scope, bound: ast.Expr, value: Term) -> None:
    """As an upper bound, in `2..ace` or `Rank < ace`, an ace is meant to be high, and a deck's is low."""
    if not isinstance(name := ast.lone(bound), ast.Name) or name.text.lower() != "ace" or name.text in scope.bound:
        return
    if (value.term if isinstance(value, Let) else value) == Const(NAMED_RANKS["ace"]) and has_a_deck(scope):
        hint = "name the ace apart, as in `Rank1 in {10..king, ace}` or `Rank1 != ace`; for the number, write `1`"
        raise ModelError(
            f"`{name.text}` is the lowest rank, 1, and here it may be meant as the highest", name.span, hint
        )


def refuse_other_spellings(scope: Scope, face: Term, values: set[Value], span: Span) -> None:
    """Refuses to compare a rank or a suit with values that spell cards in another way, and so never equal it."""
    labels = sorted(value for value in values if isinstance(value, str))
    if is_a_rank(scope, face):
        named = [each for each in labels if each.lower() in NAMED_RANKS or each in RANK_LETTERS]
        for each in named or (labels if len(labels) == len(values) else ()):
            hint = "give it ranks as numbers from 1 (ace) to 13 (king)"
            raise ModelError(f"one side has the label `{each}`, which the rank of a card never equals", span, hint)
    elif labels and values.isdisjoint(SUITS) and all(is_op(each, "suit_of") for each in scope.model.sources(face)):
        message = f"one side has the label `{labels[0]}`, which the suit of a card never equals"
        raise ModelError(message, span, f"the suits are {', '.join(SUITS)}")
