"""Random small models as program text, each with its joint distribution worked out by plain enumeration."""

import operator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from hypothesis import strategies as st


@dataclass
class World:
    text: str
    sizes: dict  # each variable takes the values 0 to size - 1
    parents: dict
    joint: dict  # by the variables' values, in the order of `sizes`

    def outcomes(self):
        return ((dict(zip(self.sizes, values, strict=True)), chance) for values, chance in self.joint.items())

    def chance(self, *events):
        return sum((p for outcome, p in self.outcomes() if all(event(outcome) for event in events)), Fraction(0))


@dataclass
class Expression:
    text: str
    on: object

    def __call__(self, outcome):
        return self.on(outcome)


def distributions(size, least=0):
    weights = st.lists(st.integers(least, 4), min_size=size, max_size=size).filter(any)
    return weights.map(lambda counts: [Fraction(count, sum(counts)) for count in counts])


def _row_text(name, condition, row, as_draw):
    bar = f" | {condition}" if condition else ""
    if as_draw:
        return [f"{name}{bar} ~ {{{', '.join(f'{value}: {chance}' for value, chance in enumerate(row))}}}"]
    return [f"P({name} = {value}{bar}) = {chance}" for value, chance in enumerate(row[:-1])]


@st.composite
def networks(draw, most_nodes=5, least=0):
    """Each table is given by draws or by facts."""
    sizes = {f"V{at}": draw(st.integers(2, 3)) for at in range(draw(st.integers(2, most_nodes)))}
    names = list(sizes)
    parents = {name: [each for each in names[:at] if draw(st.booleans())] for at, name in enumerate(names)}
    lines = [f"var {name} in 0..{size - 1}" for name, size in sizes.items()]
    lines += [f"{parent} -> {name}" for name in names for parent in parents[name]]
    in_edges = {name for name in names if parents[name]} | {each for its in parents.values() for each in its}
    tables = {}
    for name in names:
        as_draw = name not in in_edges or draw(st.booleans())
        for key in product(*(range(sizes[parent]) for parent in parents[name])):
            tables[name, key] = draw(distributions(sizes[name], least))
            condition = ", ".join(f"{parent} = {value}" for parent, value in zip(parents[name], key, strict=True))
            lines += _row_text(name, condition, tables[name, key], as_draw)
    joint = {}
    for values in product(*map(range, sizes.values())):
        outcome, joint[values] = dict(zip(names, values, strict=True)), Fraction(1)
        for name in names:
            joint[values] *= tables[name, tuple(outcome[parent] for parent in parents[name])][outcome[name]]
    return World("\n".join(lines), sizes, parents, joint)


def _combined(pattern, function):
    return lambda a, b: Expression(pattern.format(a.text, b.text), lambda outcome: function(a(outcome), b(outcome)))


_ARITHMETIC = {"({} + {})": operator.add, "({} - {})": operator.sub, "({} * {})": operator.mul, "max({}, {})": max}
_LINKS = {"({} = {})": operator.eq, "({} != {})": operator.ne, "({} < {})": operator.lt, "({} >= {})": operator.ge}
_LOGIC = {"({} and {})": lambda a, b: a and b, "({} or {})": lambda a, b: a or b, "({} and not {})": operator.gt}


def _any_of(operators, left, right):
    return st.one_of([st.builds(_combined(*each), left, right) for each in operators.items()])


def constants():
    return st.integers(0, 3).map(lambda value: Expression(str(value), lambda _: value))


def numbers(world):
    variables = st.sampled_from([Expression(name, operator.itemgetter(name)) for name in world.sizes])
    return st.recursive(variables, lambda inner: _any_of(_ARITHMETIC, inner, inner | constants()), max_leaves=3)


def events(world):
    comparisons = _any_of(_LINKS, numbers(world), constants() | numbers(world))
    return st.recursive(comparisons, lambda inner: _any_of(_LOGIC, inner, inner), max_leaves=3)
