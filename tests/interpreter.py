"""A plain interpreter for a small part of the language. It shares no code with symprob, and lists every outcome.

Draws are `uniform(a..b)`, `bernoulli(p)` and `draws a..b`. The rest is Python's own syntax, apart from `=`, `^`,
`E[ ]`, the bar and `sum_x`.
"""

import ast
import operator
import re
from fractions import Fraction
from itertools import permutations

_BINARY = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow}
_LINKS = {ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt}


class Undefined(Exception):
    pass


def _parsed(text):
    text = re.sub(r"(?<![<>!=])=(?!=)", "==", text).replace("^", "**").replace("|", ",")
    text = re.sub(r"\(if (.+?) then (.+?) else ", r"pick(\1, \2, ", text.replace("E[", "E(").replace("]", ")"))
    return ast.parse(text.strip(), mode="eval").body


class Interpreter:
    def __init__(self, text):
        self.outcomes, self.lets, self.numbers = [({}, Fraction(1))], {}, {}
        for line in text.splitlines():
            self._state(line)

    def _state(self, line):
        if found := re.fullmatch(r"let (\w+) = (.+)", line):
            self.lets[found[1]] = _parsed(found[2])
        elif found := re.fullmatch(r"(.+) ~ (\w+) ?\(?(.+?)\)?", line):
            names, arguments = found[1].split(", "), [_parsed(each) for each in found[3].split("..")]
            self.outcomes = [
                (outcome | dict(zip(names, values, strict=True)), weight * chance)
                for outcome, weight in self.outcomes
                for values, chance in _drawn(found[2], len(names), *(self._value(each, outcome) for each in arguments))
            ]
        elif not line.startswith("param "):
            name, number = line.split(" = ")
            self.numbers[name] = self._value(_parsed(number), {})

    def values(self, name):
        """Those that some outcome gives."""
        found = set()
        for outcome, _ in self.outcomes:
            try:
                found.add(self._value(ast.Name(name), outcome))
            except Undefined:
                continue
        return sorted(found)

    def answer(self, text, **symbols):
        """A number, or `Undefined` is raised. `sum_x` starts the text, and runs over the values of X."""
        if found := re.fullmatch(r"sum_(\w) (.+)", text):
            return sum(self.answer(found[2], **{found[1]: value}) for value in self.values(found[1].upper()))
        return self._value(_parsed(text), symbols)

    def _value(self, node, at):
        match node:
            case ast.Constant(number):
                return Fraction(number)
            case ast.Name(name):
                return self._value(self.lets[name], at) if name in self.lets else (self.numbers | at)[name]
            case ast.UnaryOp(_, operand):
                return -self._value(operand, at)
            case ast.BinOp(left, ast.Div(), right):
                top, bottom = self._value(left, at), self._value(right, at)
                if not bottom:
                    raise Undefined
                return top / bottom
            case ast.BinOp(left, sign, right):
                return _BINARY[type(sign)](self._value(left, at), self._value(right, at))
            case ast.Compare(left, [link], [right]):
                return Fraction(_LINKS[type(link)](self._value(left, at), self._value(right, at)))
            case ast.Call(ast.Name("pick"), [test, then, otherwise]):
                return self._value(then if self._value(test, at) else otherwise, at)
            case ast.Call(ast.Name("P" | "E"), [term, *given]):
                return self._mean(term, given, at)
            case ast.Call(ast.Name(name), arguments):
                return {"min": min, "max": max, "abs": abs}[name](*(self._value(each, at) for each in arguments))

    def _mean(self, term, given, at):
        kept = [(at | each, weight) for each, weight in self.outcomes if all(self._value(g, at | each) for g in given)]
        if not kept:
            raise Undefined
        return sum(self._value(term, each) * weight for each, weight in kept) / sum(weight for _, weight in kept)


def _drawn(law, count, first, last=None):
    if law == "bernoulli":
        return [((Fraction(1),), first), ((Fraction(0),), 1 - first)]
    hands = list(permutations(map(Fraction, range(int(first), int(last) + 1)), count))
    return [(hand, Fraction(1, len(hands))) for hand in hands]
