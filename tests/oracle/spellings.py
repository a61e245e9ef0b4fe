"""Random questions about the members of families, in every spelling, each with its value by plain enumeration.

It shares no code with symprob.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from random import Random
from typing import NamedTuple

LAW = {1: Fraction(1, 2), 2: Fraction(1, 3), 4: Fraction(1, 6)}
ROWS = {1: {1: Fraction(1, 4), 2: Fraction(3, 4)}, 2: {1: Fraction(2, 5), 2: Fraction(3, 5)}}
CHANCE = Fraction(1, 3)
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}
FUNCTIONS = {
    "sum": sum,
    "prod": math.prod,
    "max": max,
    "min": min,
    "mean": lambda values: Fraction(sum(values), len(values)),
    "count_distinct": lambda values: len(set(values)),
    "all_different": lambda values: len(set(values)) == len(values),
    "count": sum,
    "any": any,
    "all": all,
}
SIGNS = {
    "sum": ["sum", "\\sum", "Σ", "\\sum\\limits"],
    "prod": ["prod", "\\prod"],
    "any": ["⋃", "\\bigcup"],
    "all": ["⋂", "\\bigcap"],
    "max": ["max"],
    "min": ["min"],
}
JOINS = {"sum": [" + "], "prod": [" * ", " \\cdot "], "any": [" or ", " ∪ "], "all": [" and ", " ∩ "]}
NO_VALUE = (KeyError, ValueError, ZeroDivisionError)  # a missing member, the greatest of none, and 0/0


class Piece(NamedTuple):
    """Some text, and its value as a function of the size, the indices and the members, all by name."""

    text: str
    value: Callable


class Index(NamedTuple):
    """A name plus a number; or only the number, if the name is empty."""

    name: str
    shift: int = 0

    def __str__(self):
        return f"{self.name}{self.shift:+}".removesuffix("+0") if self.name else str(self.shift)

    def __add__(self, steps):
        return Index(self.name, self.shift + steps)

    def at(self, names):
        return self.shift + (names[self.name] if self.name else 0)


SIZE = Index("n")


@cache
def outcomes(first, last, is_markov, with_events):
    """Each outcome of X and A, with its probability. A chain starts at 1 and then follows `ROWS`."""
    times, found = range(first, last + 1), []
    for values in product(ROWS if is_markov else LAW, repeat=len(times)):
        steps = [values[0] == 1, *(ROWS[a][b] for a, b in pairwise(values))] if is_markov else map(LAW.get, values)
        weight = Fraction(math.prod(steps))
        for truths in product((0, 1), repeat=len(times) * with_events):
            members = {("X", at): it for at, it in zip(times, values, strict=True)}
            members |= {("A", at): it for at, it in zip(times, truths, strict=False)}
            found.append((members, weight * math.prod(CHANCE if it else 1 - CHANCE for it in truths)))
    return [each for each in found if each[1]]


def combined(pattern, function, *pieces):
    return Piece(pattern % tuple(it.text for it in pieces), lambda at: function(*(it.value(at) for it in pieces)))


class Speller:
    """Writes about the numbers X and the events A, from `first` to n. Only a family `with_an_end` may go bare."""

    def __init__(self, random: Random, first: int, is_markov: bool, with_an_end: bool):
        self.random, self.first, self.is_markov, self.with_an_end = random, Index("", first), is_markov, with_an_end
        self.pick, self.letters = random.choice, random.sample("ijk", 3)
        self.has_events = False  # until then, the outcomes need not list them

    def member(self, family, index):
        self.has_events |= family == "A"
        if isinstance(index, tuple) and not isinstance(index, Index):  # the ends of a list
            return Piece(self.members(family, *index), lambda at: at[family, at["place"]])
        short = [f"{family}_{index}"] * 2 if len(str(index)) == 1 else []
        text = self.pick([f"{family}[{index}]", f"{family}_{{{index}}}", *short])
        return Piece(text, lambda at: at[family, index.at(at)])

    def members(self, family, low, high):
        spellings = [f"{family}[{low}..{high}]"] * 2 + [f"{family}_{{{low}:{high}}}"]
        if low == self.first:
            spellings += [f"{family}_{{<{high + 1}}}", f"{family}_{{<={high}}}"]
        if high == SIZE and self.with_an_end:
            spellings += [family] * 3 if low == self.first else [f"{family}_{{>{low + -1}}}"]
        return self.pick(spellings)

    def ends(self, outer):
        """A range, which may be empty, and may end at one of the `outer` indices."""
        lows = [self.first] * 4 + [self.first + 1, self.first + 2, *(it + step for it in outer for step in (0, 1))]
        highs = [SIZE] * 4 + [SIZE + -1, *(it + step for it in outer for step in (0, -1))]
        return tuple(outer) if outer[1:] and self.random.random() < 0.5 else (self.pick(lows), self.pick(highs))

    def number_at(self, outer, may_use_the_index):
        """A function from an index, or from the ends of a list, to a number about that member."""
        other, by = self.member("X", self.pick([self.first, SIZE, *outer, *outer])), self.pick([2, 3])

        def x(index):
            return self.member("X", index)

        forms = [x] * 5 + [
            lambda i: self.member("A", i),
            lambda i: combined("%s^2", lambda a: a * a, x(i)),
            lambda i: combined(f"{by} %s", lambda a: by * a, x(i)),
            lambda i: combined(f"(%s - {by})", lambda a: a - by, x(i)),
            lambda i: combined("%s * %s", operator.mul, x(i), other),
            lambda i: combined("%s %s", operator.mul, self.member("A", i), x(i)),
            lambda i: combined("(%s + %s)", operator.add, x(i), Piece("n", SIZE.at)),
        ]
        if may_use_the_index:
            forms.append(lambda i: combined("(%s) * %s", operator.mul, Piece(str(i), i.at), x(i)))
        return self.pick(forms)

    def event_at(self, outer):
        (link, holds), bound = self.pick(list(COMPARISONS.items())), self.pick([1, 2])
        other = self.member("X", self.pick([self.first, SIZE, *outer, *outer]))
        return self.pick(
            [
                lambda i: self.member("A", i),
                lambda i: combined("(not %s)", operator.not_, self.member("A", i)),
                lambda i: combined(f"(%s {link} {bound})", lambda a: holds(a, bound), self.member("X", i)),
                lambda i: combined(f"(%s {link} %s)", holds, self.member("X", i), other),
            ]
        )

    def of_a_list(self, function, outer):
        """`max(X[2..n], X_1)` or `count(A_1, ..., A_n)`."""
        low, high = self.ends(outer)
        is_logic = function in ("count", "any", "all")
        term = self.event_at(outer) if is_logic else self.number_at(outer, may_use_the_index=False)
        listed = term((low, high))
        items = [listed.text if self.random.random() < 0.7 else self.dots(term, low, high, ", ")]
        more = [term(self.pick([self.first, SIZE]))] if self.random.random() < 0.25 else []
        items = self.random.sample(items + [it.text for it in more], 1 + len(more))

        def value(at):
            values = [listed.value(at | {"place": place}) for place in range(low.at(at), high.at(at) + 1)]
            return FUNCTIONS[function](values + [it.value(at) for it in more])

        return Piece(f"{function}({', '.join(items)})", value)

    def dots(self, term, low, high, join):
        shown = self.pick([[low, None, high]] * 2 + [[low, low + 1, None, high], [high, None, low]])
        dots = self.pick(["...", "…", "\\dots", "\\cdots"])
        pattern = "(%s)" if join in JOINS["prod"] else "%s"
        return join.join(dots if index is None else pattern % term(index).text for index in shown)

    def over_an_index(self, function, outer, term_under):
        """`sum_{i=1}^{n} X_i`, with its range in any spelling, or as dots.

        `term_under` takes the indices, and gives the term at an index, and whether it holds that one nowhere else.
        """
        (low, high), index = self.ends(outer), Index(self.letters[len(outer)])
        (term, may_be_dots), left_out = term_under((*outer, index)), None
        body = term(index)
        ranges = [f"{index}={low}}}^{{{high}", f"{index} in {low}..{high}", f"{low} <= {index} <= {high}"]
        ranges += [f"{index} = {low}..{high}", f"{low} <= {index} < {high + 1}", f"{low + -1} < {index} <= {high}"]
        if self.with_an_end:
            ranges += [f"{index} < {high + 1}", f"{index} <= {high}"] * (low == self.first)
            ranges += [f"{index} > {low + -1}", f"{index} >= {low}"] * (high == SIZE)
            ranges += [str(index)] * 4 * ((low, high) == (self.first, SIZE))
        text = f"({self.pick(SIGNS[function])}_{{{self.pick(ranges)}}} {body.text})"
        if self.with_an_end and (low, high) == (self.first, SIZE) and self.random.random() < 0.2:
            left_out = self.pick([self.first, SIZE, *outer, *outer])
            high += self.pick([0, 0, 0, -1, -2])
            limit = "" if high == SIZE else f"^{{{high}}}"
            text = f"({self.pick(SIGNS[function])}_{{{index} != {left_out}}}{limit} {body.text})"
        elif function in JOINS and may_be_dots and self.random.random() < 0.25:
            text = f"({self.dots(term, low, high, self.pick(JOINS[function]))})"

        def value(at):
            places = (it for it in range(low.at(at), high.at(at) + 1) if not left_out or it != left_out.at(at))
            return FUNCTIONS[function]([body.value(at | {index.name: place}) for place in places])

        return Piece(text, value)

    def number(self, outer=()):
        if self.random.random() < 0.5:
            return self.of_a_list(
                self.pick(["sum", "sum", "prod", "max", "min", "mean", "count", "count_distinct"]), outer
            )

        def term_under(indices):
            term = self.number_at(outer, may_use_the_index=True)
            if outer[1:] or self.random.random() < 0.65:
                return term, True
            inner = self.number(indices)
            return lambda i: combined("(%s * %s)", operator.mul, term(i), inner), False

        return self.over_an_index(self.pick(["sum"] * 5 + ["prod", "prod", "max", "min"]), outer, term_under)

    def event(self, outer=()):
        kind = self.random.random()
        if kind < 0.4:
            return self.of_a_list(self.pick(["any", "all", "all_different"]), outer)
        if kind < 0.7:
            return self.over_an_index(self.pick(["any", "all"]), outer, lambda _: (self.event_at(outer), True))
        (link, holds), bound = self.pick(list(COMPARISONS.items())), self.pick([1, 2, 4])
        return combined(f"%s {link} {bound}", lambda it: holds(it, bound), self.number(outer))

    def mean(self, pattern, piece, given=None):
        """The expectation of a piece, which is the probability of an event."""
        given = given or Piece("", lambda _: True)

        def value(at):
            space = outcomes(self.first.shift, at["n"], self.is_markov, self.has_events)
            kept = [(at | members, weight) for members, weight in space if given.value(at | members)]
            return Fraction(sum(piece.value(it) * weight for it, weight in kept), sum(weight for _, weight in kept))

        return Piece(pattern % f"{piece.text}{given.text and ' | '}{given.text}", value)

    def through_a_definition(self, last):
        """A loop that defines Y up to the `last` member, and a question about Y whose indices may be named alike."""
        index = Index(self.letters[0])
        defined = self.number((index,))
        self.letters = self.random.sample(self.letters, len(self.letters))

        def member(place):
            return Piece(f"Y[{place}]", lambda at: defined.value(at | {index.name: place.at(at)}))

        number = self.pick([member(SIZE), self.over_an_index("sum", (), lambda _: (member, True))])
        return f"for {index} in {self.first}..{last}: let Y[{index}] = {defined.text}", self.mean("E[%s]", number)

    def quantity(self):
        """A number that is not random."""
        kind = self.random.random()
        if kind < 0.4:
            return self.mean("E[%s]", self.number())
        if kind < 0.65:
            return self.mean("P(%s)", self.event(), self.event() if kind > 0.6 else None)

        def term_under(indices):
            event, is_plain = self.event_at(()), self.random.random() < 0.6
            given = None if is_plain else self.event(indices)
            return lambda i: self.mean("P(%s)", event(i), given), is_plain

        first, second = (self.over_an_index(self.pick(["sum", "prod"]), (), term_under) for _ in range(2))
        if kind < 0.9 or "+" in first.text + second.text:
            return first
        return combined("%s %s", operator.mul, *(it._replace(text=it.text[1:-1]) for it in (first, second)))
