"""Steps of every kind, and what they say in one distribution. Nothing here comes from symprob."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from teaching.check.chains import ONE, by_a_law, by_a_slip, by_independence, changes, on_probabilities
from teaching.check.oracle import LINKS, text, value

VALUES = {"A": (True, False), "B": (True, False), "W": (1, 2, 3), "X": (0, 1)}
ZERO, TWO, HALF = (("number", each) for each in ("0", "2", "1/2"))


@dataclass(frozen=True)
class Claim:
    """`over` is the symbol of an `argmax`, or the one that `∝` runs over."""

    left: tuple
    link: str
    right: tuple
    over: str = ""

    def __str__(self):
        if self.link == "argmax":
            return " = ".join(f"argmax_{self.over} {text(side)}" for side in (self.left, self.right))
        return f"{text(self.left)} {self.link} {text(self.right)}"

    def holds(self, joint):
        """None if it is defined nowhere."""
        free = sorted((symbols(self.left) | symbols(self.right)) - {self.over})
        return min({self._holds_at(joint, at) for at in joint.settings(free)} - {None}, default=None)

    def _holds_at(self, joint, at):
        left, right = (self._column(side, joint, at) for side in (self.left, self.right))
        if self.link == "argmax":
            return _best(left) == _best(right) if left and right else None
        if not (pairs := [(left[row], right[row]) for row in left if row in right]):
            return None
        if self.link == "∝":
            return all(b or not a for a, b in pairs) and all(
                a * d == b * c for (a, b), (c, d) in combinations(pairs, 2)
            )
        return LINKS[self.link](*pairs[0])

    def _column(self, side, joint, at):
        column = {}
        for row, turn in enumerate(joint.settings(self.over)):
            with suppress(ZeroDivisionError):
                column[row] = value(side, joint, at | turn)
        return column


def _best(column):
    return {row for row, score in column.items() if score == max(column.values())}


def symbols(node):
    match node:
        case ("is", _, str(symbol)) | ("symbol", symbol):
            return {symbol}
        case ("sum", symbol, body):
            return symbols(body) - {symbol}
    return set().union(*map(symbols, node)) if isinstance(node, tuple) else set()


class Maker:
    """`unlisted` variables may have any number of values, so no value of theirs is named."""

    def __init__(self, chance, unlisted):
        self.chance, self.unlisted, self.pick = chance, unlisted, chance.choice

    def literal(self, name):
        is_a_symbol = name in self.unlisted or (name in "WX" and self.chance.random() < 0.3)
        return "is", name, name.lower() if is_a_symbol else self.pick(VALUES[name])

    def literals(self, least, most, but=""):
        names = [name for name in VALUES if name not in but]
        return tuple(map(self.literal, self.chance.sample(names, self.chance.randint(least, most))))

    def probability(self):
        first, *rest = self.literals(1, 3)
        if self.chance.random() < 0.15:
            first = self.pick(list(LINKS)), self.random(), ("int", self.pick([0, 1, 2]))
            return "P", (first,), self.literals(0, 1, but=self.unlisted)
        if rest and self.chance.random() < 0.2:
            first = "or", first, rest.pop()
        cut = self.chance.randint(0, len(rest))
        return "P", (first, *rest[:cut]), tuple(rest[cut:])

    def random(self):
        """A number that depends on the outcome, but on no variable with unlisted values."""
        a, b = ("is", "A", True), ("is", "B", self.pick([True, False]))
        listed = [("var", name) for name in "WX" if name not in self.unlisted]
        return self.pick([("count", a, b), ("*", ("int", 2), ("var", "B")), *listed])

    def changed(self, line, ways):
        return self.pick(list(changes(line, ways)) or [line])

    def reworked(self, line):
        """By laws, now and then with independence assumed or with a slip."""
        laws = on_probabilities(lambda term: by_a_law(term, {n: VALUES[n] for n in VALUES if n not in bound}))
        for _ in range(self.chance.randint(1, 2)):
            bound = {name for name in "WX" if f"sum_{name.lower()}" in text(line) or name.lower() in symbols(line)}
            line = self.changed(line, on_probabilities(by_independence) if self.chance.random() < 0.3 else laws)
        return self.changed(line, by_a_slip) if self.chance.random() < 0.2 else line

    def equation(self):
        line = self.probability()
        line = self.pick([line, (self.pick("+-*/"), line, self.probability())])
        for symbol in sorted(symbols(line)):
            line = self.pick([line, ("sum", symbol, line)])
        return Claim(line, "=", self.reworked(line))

    def inequality(self):
        _, events, given = line = self.probability()
        other, more = self.probability(), self.literals(1, 1)
        bounds = [ZERO, ONE, HALF, other, self.reworked(line), ("P", events + given, ()), ("P", events + more, given)]
        bounds += [("P", (("or", events[0], *more),), given), ("-", ("+", line, other), ONE)]
        bounds += [(operation, line, other) for operation in "+*/"]
        bounds += [("sum", symbol, each) for symbol in sorted(symbols(line)) for each in (line, ("*", line, line))]
        sides = self.chance.sample([line, self.pick(bounds)], 2)
        return Claim(sides[0], self.pick(["<=", ">=", "<=", ">=", "<", ">", "!="]), sides[1])

    def moments(self):
        name, other = self.chance.sample("WX", 2)
        x, y, s = ("var", name), self.pick([("var", other), self.random()]), name.lower()
        given, event = self.literals(0, 1, but="WX"), self.literals(1, 1, but="WX")[0]

        def of(kind, *parts, also=()):
            return kind, parts, given + also

        def total(body):
            return "sum", s, ("*", body, of("P", ("is", name, s)))

        def by_cases(kind):
            return "+", *(("*", of(kind, x, also=(case,)), of("P", case)) for case in (event, ("not", event)))

        means, spreads = ("*", of("E", x), of("E", y)), ("+", of("Var", x), of("Var", y))
        left, link, right = self.pick(
            [
                (of("E", x), "=", total(("symbol", s))),
                (of("E", y), "=", total(of("E", y, also=(("is", name, s),)))),
                (of("E", x), "=", by_cases("E")),
                (of("E", x), "=", ("E", (x,), ())),
                (of("Var", x), self.pick(["=", ">="]), by_cases("Var")),
                (of("E", ("+", x, y)), "=", ("+", of("E", x), of("E", y))),
                (of("E", ("*", x, y)), "=", means),
                (of("Cov", x, y), "=", self.pick([ZERO, ("-", of("E", ("*", x, y)), means)])),
                (of("Var", ("+", x, y)), "=", self.pick([spreads, ("+", spreads, ("*", TWO, of("Cov", x, y)))])),
                (of("Var", ("*", ("int", 2), x)), "=", ("*", ("number", self.pick("24")), of("Var", x))),
                (of("Var", y), self.pick([">=", ">", "<="]), self.pick([ZERO, ONE, of("E", ("*", y, y))])),
            ]
        )
        return Claim(left, link, self.changed(right, by_a_slip) if self.chance.random() < 0.2 else right)

    def _scores(self):
        """A posterior's symbol, the posterior, and the factors of something like it."""
        name = self.pick("WX")
        target, seen = (("is", name, name.lower()),), self.literals(1, 2, but=name)
        prior, together = ("P", target, ()), [("P", seen, target)]
        apart, chained = [("P", (each,), target) for each in seen], [("P", seen[:1], target + seen[1:])]
        factors = self.pick([[prior, *together], [prior, *apart], together, [("P", target + seen, ())], [prior]])
        factors = self.pick([factors, factors, [*chained, ("P", target + seen[1:], ())]])
        extra = self.pick([None, None, None, ("P", self.literals(1, 1, but=name), ()), factors[0], TWO])
        return name.lower(), ("P", target, seen), factors + [extra] * bool(extra)

    def _product(self, factors):
        line = factors[0]
        for factor in factors[1:]:
            line = "/" if self.chance.random() < 0.1 else "*", line, factor
        return self.reworked(line) if self.chance.random() < 0.2 else line

    def proportion(self):
        symbol, posterior, factors = self._scores()
        return Claim(posterior, "∝", self._product(factors), symbol)

    def choice(self):
        symbol, posterior, factors = self._scores()
        logs = "logs", *(("-" if self.chance.random() < 0.1 else "+", factor) for factor in factors)
        line = self._product(factors)
        scores = [posterior, line, logs, self.pick([self.reworked(line), ("+", line, self.probability())])]
        left, right = self.chance.sample(scores, 2)
        if self.chance.random() < 0.15 and logs not in (left, right):
            left, right = (("-", ONE, each) for each in (left, right))
        return Claim(left, "argmax", right, symbol)

    def claim(self):
        return self.pick([self.equation, self.inequality, self.moments, self.proportion, self.choice])()
