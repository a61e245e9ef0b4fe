"""Random facts, true chains made from the laws, and slips in them. Nothing here comes from symprob."""

from dataclasses import dataclass
from fractions import Fraction

from teaching.check.oracle import ARITHMETIC, VALUES, joint_of, random_tables, text, value

KINDS = ("no facts", "any number of values", "graph", "independence", "numbers", "some numbers", "numbers")
ONE = ("number", "1")


@dataclass
class Setting:
    kind: str
    declarations: list
    facts: list
    claims: list  # the facts as claims, to ask of a counterexample
    joints: list


def setting(kind, chance):
    order = chance.sample(list(VALUES), len(VALUES))
    density = 1 if kind in KINDS[:2] else 0.5
    parents = {name: [each for each in order[:at] if chance.random() < density] for at, name in enumerate(order)}
    independences = list(independences_of(parents))
    stated = random_tables(parents, chance, 5)
    share = {"numbers": 1, "some numbers": 0.6}.get(kind, 0)
    stated = {key: row for key, row in stated.items() if chance.random() < share}
    numbers = list(_numbers(parents, stated))
    edges = [f"{', '.join(its)} -> {name}" for name, its in parents.items() if its]
    # A variable in no edge is outside the graph, so its independence needs saying.
    is_whole = kind == "graph" and all(name in " ".join(edges) for name in order)
    facts = edges * (kind in ("graph", "numbers", "some numbers")) + independences * (not is_whole) + numbers
    declarations = ["event A, B, C", "var W" if kind == "any number of values" else "var W in 1..3"]
    joints = [joint_of(parents, random_tables(parents, chance, 10**6) | stated) for _ in range(2)]
    return Setting(kind, declarations, facts, independences + numbers, joints)


def independences_of(parents):
    for at, (name, its) in enumerate(parents.items()):
        if others := [each for each in list(parents)[:at] if each not in its]:
            yield f"{name} ⊥ {', '.join(others)}" + (f" | {', '.join(its)}" if its else "")


def _numbers(parents, tables):
    for (name, key), row in tables.items():
        given = tuple(("is", *pair) for pair in zip(parents[name], key, strict=True))
        for each in VALUES[name][:-1]:
            yield f"{text(('P', (('is', name, each),), given))} = {Fraction(row[each], sum(row.values()))}"


def probability(chance, names):
    literals = [("is", name, chance.choice(VALUES[name])) for name in chance.sample(names, chance.randint(1, 3))]
    cut = chance.randint(1, len(literals))
    events = (("or", *literals[:cut]),) if cut > 1 and chance.random() < 0.3 else tuple(literals[:cut])
    return "P", events, tuple(literals[cut:])


def by_a_law(term, values=VALUES):
    """Each way to rewrite a probability that holds in every distribution."""
    _, events, given = term
    first, rest = events[:1], events[1:]
    yield "-", ONE, ("P", (("not", ("and", *events) if rest else events[0]),), given)
    if given:
        seen, kept = given[:1], given[1:]
        yield "/", ("P", events + seen, kept), ("P", seen, kept)
        yield "/", ("*", ("P", seen, events + kept), ("P", events, kept)), ("P", seen, kept)
    if rest:
        yield "*", ("P", first, rest + given), ("P", rest, given)
    if events[0][0] == "or":
        a, b, *more = events[0][1:]
        b = ("or", b, *more) if more else b
        yield "-", ("+", ("P", (a, *rest), given), ("P", (b, *rest), given)), ("P", (a, b, *rest), given)
    for name in (name for name in values if name not in text(term)):
        is_summed = values[name] != (True, False)
        cases = [("is", name, each) for each in ([name.lower()] if is_summed else values[name])]
        total = ("sum", name.lower()) if is_summed else ("+",)
        yield *total, *(("P", (*events, case), given) for case in cases)
        yield *total, *(("*", ("P", events, (case, *given)), ("P", (case,), given)) for case in cases)


def by_independence(term):
    """True under some facts and false under others; the oracle says which."""
    _, events, given = term
    yield from (("P", events, given[:at] + given[at + 1 :]) for at in range(len(given)))
    if len(events) > 1:
        yield "*", ("P", events[:1], given), ("P", events[1:], given)


def by_a_slip(node):
    match node:
        case ("P", events, given):
            yield from by_independence(node)
            yield "P", (("not", events[0]), *events[1:]), given
            if given:
                yield "P", given, events
                yield "P", events + given, ()
                yield "P", events, (("not", given[0]), *given[1:])
        case ("number", written):
            yield from (("number", written[:-1] + digit) for digit in "123456789" if digit != written[-1])
        case ("*" | "/" | "+" | "-", a, b):
            yield from (a, b)


def changes(node, ways):
    """The line with one part changed, in each way."""
    yield from ways(node)
    if node[0] in ARITHMETIC or node[0] == "sum":
        for at in range(2 if node[0] == "sum" else 1, len(node)):
            yield from ((*node[:at], each, *node[at + 1 :]) for each in changes(node[at], ways))


def on_probabilities(ways):
    return lambda node: ways(node) if node[0] == "P" else ()


def filled(node, joint, write):
    if node[0] in ARITHMETIC:
        return node[0], *(filled(operand, joint, write) for operand in node[1:])
    return node if node[0] == "number" else write(value(node, joint))


def next_line(line, facts, chance):
    if facts.kind == "numbers" and chance.random() < 0.6:
        return filled(line, facts.joints[0], lambda number: ("number", str(number)))
    guesses = list(changes(line, on_probabilities(by_independence))) if facts.facts and chance.random() < 0.4 else []
    return chance.choice(guesses or list(changes(line, on_probabilities(by_a_law))))


def steps(facts, chance):
    """The steps of one chain, each followed by the same step with a slip."""
    line = probability(chance, list("ABC" if facts.kind == "any number of values" else VALUES))
    for _ in range(3):
        following = next_line(line, facts, chance)
        yield line, following
        yield line, chance.choice(list(changes(following, by_a_slip)))
        if "P" not in text(following):
            return
        line = following
