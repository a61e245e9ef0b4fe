"""Homework as students write it, with honest roundings and with slips, judged by the checker and by the oracle."""

import math
import random
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from symprob.api import Model
from teaching.check import rounding_oracle as oracle
from teaching.check.rounding_oracle import Facts, Number, Quantity, Root

SLIPS = (
    "wrong given",
    "wrong complement",
    "dropped term",
    "swapped digits",
    "changed digit",
    "wrong operator",
    "too coarse",
)
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}


def text(line, around=0):
    if not isinstance(line, tuple):
        return f"({line.text})" if "/" in line.text and around > 1 else line.text
    if line[0] == "sqrt":
        return f"sqrt({text(line[1])})"
    own = _BINDING[line[0]]
    first, *rest = line[1:]
    whole = f" {line[0]} ".join([text(first, own + (line[0] == "^")), *(text(each, own + 1) for each in rest)])
    return f"({whole})" if own < around else whole


def exactly(number):
    number = Fraction(number)
    return Quantity(str(number), number, is_a_name=False)


def decimal(number, places, is_percent=False, is_cut=False):
    units = oracle.floor(number, 10**places) if is_cut else (oracle.floor(number, 2 * 10**places) + 1) // 2
    is_percent = is_percent and places >= 2
    shown = places - 2 if is_percent else places
    digits = f"{units // 10**shown}.{units % 10**shown:0{shown}}" if shown else str(units)
    return Number(digits + ("%" if is_percent else ""), number)


def places_of(number):
    """Of its shortest decimal, if that is short."""
    return None if isinstance(number, Root) else next((n for n in range(6) if (number * 10**n).denominator == 1), None)


@dataclass
class Problem:
    """`questions` each have a quantity and the formula for it. `given` says how the facts write some of the names."""

    facts: list
    given: dict
    questions: list
    others: tuple = ()  # numbers in the facts that no name has


def a_given(chance, low=1, high=99):
    """A probability as a problem states it."""
    if chance.random() < 0.4:
        bottom = chance.choice([3, 6, 7, 9, 11, 12, 13, 15, 23, 36, 52])
        return exactly(Fraction(min(max(round(chance.randint(low, high) * bottom / 100), 1), bottom - 1), bottom))
    number = Fraction(chance.randint(low, high), chance.choice([100, 100, 100, 100, 1000]))
    number = max(round(number, 1), number / 10) if chance.random() < 0.3 and number < 0.95 else number
    return decimal(
        number, max(places_of(number), 2) if chance.random() < 0.3 else places_of(number), chance.random() < 0.3
    )


def a_screening(chance):
    prior, hit, alarm = a_given(chance, 1, 60), a_given(chance, 50, 99), a_given(chance, 1, 40)
    given = {"P(D)": prior, "P(T | D)": hit, "P(T | not D)": alarm}
    d, td, tn = (Quantity(name, number.value) for name, number in given.items())
    total = "+", ("*", td, d), ("*", tn, Quantity("P(not D)", 1 - d.value))
    t = Quantity("P(T)", oracle.value(total))
    posterior = Quantity("P(D | T)", td.value * d.value / t.value)
    questions = chance.choice(
        [
            [(t, total)],
            [(posterior, ("/", ("*", td, d), total))],
            [(posterior, ("/", ("*", td, d), t))],
            [(t, total), (posterior, ("/", ("*", td, d), t))],
            [(t, total), (posterior, ("/", ("*", td, d), t))],
        ]
    )
    return Problem([f"{name} = {number.text}" for name, number in given.items()], given, questions)


def three_machines(chance):
    first, second = a_given(chance, 10, 40), a_given(chance, 10, 40)
    given = {"P(M1)": first, "P(M2)": second} | {f"P(F | M{n})": a_given(chance, 1, 30) for n in (1, 2, 3)}
    names = {name: Quantity(name, number.value) for name, number in given.items()}
    names["P(M3)"] = Quantity("P(M3)", 1 - first.value - second.value)
    total = "+", *(("*", names[f"P(F | M{n})"], names[f"P(M{n})"]) for n in (1, 2, 3))
    facts = ["partition M1, M2, M3", *(f"{name} = {number.text}" for name, number in given.items())]
    return Problem(facts, given, [(Quantity("P(F)", oracle.value(total)), total)])


def a_union(chance):
    given = {"P(A)": a_given(chance, 25, 45), "P(B)": a_given(chance, 25, 45), "P(A, B)": a_given(chance, 1, 20)}
    a, b, both = (Quantity(name, number.value) for name, number in given.items())
    if both.value > min(a.value, b.value) or a.value + b.value > 1:
        return a_union(chance)
    formula = "-", ("+", a, b), both
    facts = [f"{name} = {number.text}" for name, number in given.items()]
    return Problem(facts, given, [(Quantity("P(A or B)", oracle.value(formula)), formula)])


def a_binomial(chance):
    trials, p = chance.randint(4, 14), a_given(chance, 15, 85)
    miss = decimal(1 - p.value, p.places, "%" in p.text) if isinstance(p, Number) else exactly(1 - p.value)
    k = min(max(round(trials * p.value) + chance.randint(-1, 1), 2), trials - 2)
    ways = Quantity(f"C({trials}, {k})", math.comb(trials, k), is_a_name=False)
    term = "*", ways, ("^", p, exactly(k)), ("^", miss, exactly(trials - k))
    quantity, formula = f"P(X = {k})", term
    if chance.random() < 0.3:
        trials *= chance.choice([1, 10, 50])
        quantity, formula = "SD(X)", ("sqrt", ("*", exactly(trials), p, miss))
    return Problem(
        [f"X ~ binomial({trials}, {p.text})"], {}, [(Quantity(quantity, oracle.value(formula)), formula)], (p,)
    )


def a_payout(chance):
    bottom = chance.choice([7, 9, 12, 13, 20, 36, 100])
    cuts = [0, *sorted(chance.sample(range(1, bottom), chance.randint(2, 3))), bottom]
    shares = [Fraction(b - a, bottom) for a, b in pairwise(cuts)]
    weights = [decimal(share, 2) if bottom in (20, 100) else exactly(share) for share in shares]
    prizes = sorted(chance.sample(chance.choice([range(1, 9), range(10, 900, 10)]), len(shares)))
    given = {f"P(X = {prize})": weight for prize, weight in zip(prizes, weights, strict=True)}
    chances = [Quantity(name, weight.value) for name, weight in given.items()]
    total = "+", *(("*", exactly(prize), each) for prize, each in zip(prizes, chances, strict=True))
    mean = Quantity("E[X]", oracle.value(total))
    square = Quantity("E[X^2]", sum(prize**2 * share for prize, share in zip(prizes, shares, strict=True)))
    spread = "sqrt", ("-", square, ("^", mean, exactly(2)))
    deviation = Quantity("SD(X)", oracle.value(spread)), spread
    facts = ["X ~ {" + ", ".join(f"{prize}: {w.text}" for prize, w in zip(prizes, weights, strict=True)) + "}"]
    return Problem(facts, given, chance.choice([[(mean, total)], [deviation], [(mean, total), deviation]]))


PROBLEMS = (a_screening, a_screening, three_machines, a_union, a_binomial, a_payout)


class Student:
    """Keeps some number of digits, and works on from what was written, from the calculator, or from either."""

    def __init__(self, chance, problem):
        self.chance, self.problem, self.results = chance, problem, {}
        self.digits, self.cuts, self.percents = (
            chance.choice([2, 2, 3, 3, 4]),
            chance.random() < 0.15,
            chance.random() < 0.2,
        )
        self.remembers = chance.choice([0, 0, 1, 0.5])

    def writes(self, number, is_result=False):
        if not isinstance(number, Root) and number < 0:
            raise ArithmeticError
        chance, short = self.chance, places_of(number)
        zeros = next((count for count in range(9) if oracle.floor(number, 10 ** (count + 1))), 0)
        places = self.digits + (zeros if zeros > 1 or chance.random() < 0.5 else 0)
        places -= 2 if number >= 20 else 1 if is_result and chance.random() < 0.2 else 0
        if short is not None and (short <= places or chance.random() < 0.4):
            places = short
        elif not isinstance(number, Root) and number.denominator < 200 and chance.random() < 0.2:
            return exactly(number)
        return decimal(number, places, self.percents and number < 1, self.cuts and places > 0)

    def with_numbers(self, line):
        if isinstance(line, tuple):
            return line[0], *map(self.with_numbers, line[1:])
        if isinstance(line, Number):
            return Number(line.text, line.value)
        if line in self.results:
            return Number(self.results[line].text, line.value)
        given = self.problem.given.get(line.text) if line.is_a_name else line
        if isinstance(given, Number):
            return Number(given.text, given.value)
        is_kept = given is not None and (given.value.denominator == 1 or self.chance.random() < 0.3)
        return given if is_kept else self.writes(line.value)

    def worked_on(self, line, is_whole=True):
        """The line with its innermost operations done, or most of them."""
        if not isinstance(line, tuple):
            return Number(line.text, line.meant) if isinstance(line, Number) else line
        if any(isinstance(each, tuple) for each in line[1:]) and self.chance.random() < 0.85:
            operands = [self.worked_on(each, is_whole=False) for each in line[1:]]
            if line[0] in "+*" and self.chance.random() < 0.1:
                self.chance.shuffle(operands)
            return line[0], *operands
        kept = {n: (n.meant, n.meant) for n in oracle.numbers_in(line) if self.chance.random() < self.remembers}
        return self.writes(oracle.value(line, kept), is_whole)

    def chain(self, quantity, formula, slip):
        """The lines and the links. A slip is made in one line, and mostly carried on from."""
        chance = self.chance
        lines = [quantity, formula] if oracle.names_in(formula) and chance.random() < 0.85 else [quantity]
        line, slip_at = self.with_numbers(formula), chance.choice([0, 0, 1, 2]) if slip else None
        if slip in SLIPS[:2]:
            slip_at = 0
        for turn in range(9):
            is_last = not isinstance(line, tuple)
            slips_here = slip and (turn == slip_at or is_last)
            lines.append(self.slipped(line, slip) if slips_here else line)
            if not isinstance(lines[-1], tuple):
                break
            slip = None if slips_here else slip
            line = self.worked_on(line if slips_here and chance.random() < 0.2 else lines[-1])
        links = ["≈" if oracle.numbers_in(each) and chance.random() < 0.2 else "=" for each in lines[1:]]
        if isinstance(lines[-1], Number):
            self.results[quantity] = lines[-1]
        return lines, links

    def slipped(self, line, slip):
        options = [
            changed for changed in changes(line, lambda node: self._slips(node, slip)) if text(changed) != text(line)
        ]
        if not options:
            raise ArithmeticError
        return self.chance.choice(options)

    def _slips(self, node, slip):
        if isinstance(node, tuple):
            if slip == "dropped term" and node[0] in "+-*":
                rests = (node[1:at] + node[at + 1 :] for at in range(1, len(node)))
                yield from ((node[0], *rest) if len(rest) > 1 else rest[0] for rest in rests)
            if slip == "wrong operator" and node[0] in "+-*/":
                yield from ((other, *node[1:]) for other in "+-*/")
        elif slip == "wrong given" and node.value < 1:
            givens = [*self.problem.given.values(), *self.problem.others, *self.results.values()]
            yield from (
                Number(g.text, g.value) if isinstance(g, Number) else g for g in givens if g.value != node.value
            )
        elif slip == "wrong complement" and node.value < 1:
            givens = [node, *self.problem.given.values(), *self.problem.others]
            yield from (self.writes(1 - each.value) for each in givens if 1 - each.value != node.value)
        elif isinstance(node, Number):
            yield from (Number(each, Number(each).value) for each in self._miswritten(node, slip))

    def _miswritten(self, number, slip):
        written, places = number.text, [at for at, char in enumerate(number.text) if char.isdigit()]
        places = places[1:] if written.startswith("0.") else places
        if slip == "swapped digits":
            pairs = (at for at in places if at + 1 in places and written[at + 1] != "0")
            yield from (written[:at] + written[at + 1] + written[at] + written[at + 2 :] for at in pairs)
        if slip == "changed digit":  # mostly the last, and by little: the hardest to tell from a rounding
            at = self.chance.choice([*places, places[-1], places[-1]])
            digits = (int(written[at]) + change for change in (-2, -1, -1, 1, 1, 2))
            yield from (written[:at] + str(digit) + written[at + 1 :] for digit in digits if 0 <= digit <= 9)
        if slip == "too coarse":
            coarse = (decimal(number.value, places, is_cut=cut) for places in (0, 1, 2) for cut in (False, False, True))
            yield from (each.text for each in coarse if each.digits < 2 and each.value != number.value and each.value)


def changes(line, ways):
    """The line with one piece changed, in each way. An exponent is left alone."""
    yield from ways(line)
    for at in range(1, 2 if line[0] == "^" else len(line)) if isinstance(line, tuple) else ():
        yield from ((*line[:at], each, *line[at + 1 :]) for each in changes(line[at], ways))


def a_sheet(chance, slip):
    """A program, and the oracle's verdict on its last chain, which has the slip if there is one."""
    while True:
        problem = chance.choice(PROBLEMS)(chance)
        student, givens = Student(chance, problem), [*problem.given.values(), *problem.others]
        facts = Facts([each.value for each in givens], {each.spelling for each in givens if isinstance(each, Number)})
        program = list(problem.facts)
        try:
            for question in problem.questions:
                lines, links = student.chain(*question, slip if question is problem.questions[-1] else None)
                expected = oracle.verdict(lines, links, facts)
                steps = (f"{link} {text(line)}" for link, line in zip(links, lines[1:], strict=True))
                program.append(" ".join(["check", text(lines[0]), *steps]))
        except ArithmeticError:  # a negative number, a divisor of 0, or a slip that does not fit
            continue
        return "\n".join(program), expected


def run(count, seed):
    """Judges `count` honest chains that the oracle allows as rounded, and `count` slips that it cannot excuse.

    Returns the counts by kind, oracle's verdict and checker's verdict, and the programs on which they differ.
    """
    chance, tally, programs = random.Random(seed), Counter(), []
    for slips, wanted in (((None,), "rounded"), (SLIPS, "wrong")):
        done = 0
        while done < count:
            program, expected = a_sheet(chance, slip := chance.choice(slips))
            found = Model().run(program)[-1].verdict
            tally[slip or "honest", expected, found] += 1
            done += expected == wanted
            if found != expected:
                programs.append(f"# {slip or 'honest'}: judged {found}, and by the oracle {expected}\n{program}")
    return tally, programs
