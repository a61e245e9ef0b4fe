"""`Rank[1..5], Suit[1..5] ~ deck`: cards drawn from an urn of 52, with a `let` for the rank and the suit of each."""

from collections.abc import Sequence

from symprob.errors import ModelError, NotationError
from symprob.model.cards import CARDS, NAMED_RANKS
from symprob.model.distributions import Listed
from symprob.model.names import family_of
from symprob.model.support import Derived
from symprob.model.terms import ONE, Const, Let, RandomVar, op
from symprob.model.variables import Origin, Variable
from symprob.resolve import new_names
from symprob.resolve.faces import has_a_deck
from symprob.resolve.lists import names_in
from symprob.resolve.lookup import exactly
from symprob.resolve.scope import Scope
from symprob.syntax import ast

DECK = Listed(tuple(((Const(card),), ONE) for card in CARDS), relative=True)
_EXAMPLE = "write `Rank[1..5], Suit[1..5] ~ deck`"


def is_a_deal(statement: ast.Draw) -> bool:
    """Whether it draws from `deck`."""
    law = statement.distribution
    return isinstance(law, ast.Name) and not law.quoted and law.text.lower() == "deck"


def ranks_and_suits(scope: Scope, statement: ast.Draw) -> list[tuple[ast.Name, ast.Name]]:
    """The names for the rank and the suit of each card, in the order dealt."""
    if statement.given:
        raise ModelError("a deck is the same whatever is given", statement.given[0].span, "leave out the condition")
    first = statement.targets[0]
    items = first.items if isinstance(first, ast.Group) and len(statement.targets) == 1 else statement.targets
    span = first.span.to(statement.targets[-1].span)
    if len(items) != 2:
        raise NotationError("a deck deals one list of ranks and one of suits", span, _EXAMPLE)
    ranks, suits = (names_in(scope, (item,)) for item in items)
    if not ranks or len(ranks) != len(suits):
        raise ModelError("each card needs one rank and one suit", span, _EXAMPLE)
    if len(ranks) > len(CARDS):
        raise ModelError(f"{len(ranks)} cards cannot be dealt from {len(CARDS)}", span, "deal fewer")
    if family_of(ranks[0].text) == family_of(suits[0].text):
        raise NotationError("these look like cards, and a deck deals a rank and a suit for each", span, _EXAMPLE)
    one, other = (family_of(names[0].text).lower() for names in (ranks, suits))
    if one.startswith("suit") or other.startswith(("rank", "value")) or (one, other) in (("s", "r"), ("s", "v")):
        readings = [f"{items[1].span.text}, {items[0].span.text}"]
        raise NotationError("a deck deals the ranks first, and then the suits", span, readings=readings)
    if not other.startswith("s") or not one.startswith("r"):
        scope.notes.append(f"`{ranks[0].text}` is the rank of a card, and `{suits[0].text}` is its suit")
    if has_a_deck(scope):
        scope.notes.append(f"each deal is from a full deck of its own; for cards from one deck, {_EXAMPLE}")
    return list(zip(ranks, suits, strict=True))


def card_name(rank: ast.Name, suit: ast.Name) -> ast.Name:
    """The variable for the whole card, which graphs and worked solutions show as `"Rank1 of Suit1"`."""
    return ast.Name(f"{rank.text} of {suit.text}", quoted=True, span=rank.span)


def turn_over(scope: Scope, cards: Sequence[str], names: Sequence[tuple[ast.Name, ast.Name]]) -> None:
    """Defines the rank and the suit of each card, and those of `ace`, `jack`, `queen` and `king` that are free."""
    for card, pair in zip(cards, names, strict=True):
        for name, function in zip(pair, ("rank_of", "suit_of"), strict=True):
            refuse_in_use(scope, name)
            term, text = op(function, RandomVar(card)), new_names.admit(scope, name, implied=False)
            scope.model.put_variable(Variable(text, scope.kind(term), Derived(), Origin.LET, name.span, term))
    for word, rank in NAMED_RANKS.items():
        if not scope.names.spelled(word):
            scope.names.put_quantity(Let(word, Const(rank)))


def refuse_in_use(scope: Scope, name: ast.Name) -> None:
    """Raises `ModelError` unless the name is new."""
    if exactly(scope, name):
        raise ModelError(f"`{name.text}` is already in use", name.span, "deal all the cards at once, to new names")
