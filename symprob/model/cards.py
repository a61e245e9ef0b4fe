"""The 52 cards of a deck. A card is a label such as `king of spades`."""

from symprob.maths.numbers import UndefinedValue
from symprob.model.terms import Value

SUITS = ("clubs", "diamonds", "hearts", "spades")
RANKS = tuple(range(1, 14))
NAMED_RANKS = {"ace": 1, "jack": 11, "queen": 12, "king": 13}
RANK_LETTERS = ("A", "J", "Q", "K")
_RANK_NAMES = {rank: name for name, rank in NAMED_RANKS.items()}
CARDS = {f"{_RANK_NAMES.get(rank, rank)} of {suit}": (rank, suit) for rank in RANKS for suit in SUITS}


def _face(card: Value) -> tuple[int, str]:
    if not isinstance(card, str) or card not in CARDS:
        raise UndefinedValue("only a card has a rank and a suit")
    return CARDS[card]


def rank_of(card: Value) -> int:
    """From 1 for an ace to 13 for a king."""
    return _face(card)[0]


def suit_of(card: Value) -> str:
    """One of `SUITS`."""
    return _face(card)[1]
