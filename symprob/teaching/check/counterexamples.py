"""A distribution in which a step fails, as a table to read and as a `.prob` file to run."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from graphlib import TopologicalSorter
from itertools import combinations_with_replacement, islice, product

from symprob import budget, results
from symprob.budget import Share, Undecided
from symprob.inference.constraints.problem import Problem, pieces_of
from symprob.inference.constraints.unknowns import Subproblem
from symprob.inference.constraints.witness import Witness, is_satisfied, samples
from symprob.inference.decide import Decision
from symprob.inference.evaluate import Evaluator
from symprob.inference.examples import example
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.cpts import CPT
from symprob.inference.finite.network import Underdetermined
from symprob.inference.steps import Evaluation, Step
from symprob.maths.graphs import Groups
from symprob.maths.numbers import UndefinedValue, exact_text, tidied
from symprob.model.terms import Const, Let, Op, Param, RandomVar, Value, has_probability, with_values
from symprob.model.unparse import text_of
from symprob.model.variables import MESSAGE_MARK, label

_MOST_CELLS = 1024
_MOST_FACTS = 300

_MOST_CELLS_TO_SHRINK = 32
_MOST_JOINTS = 30
_COARSE = (2,) * 6
_IRRATIONAL = 10**9  # counts as a denominator that large


def side_text(value: object) -> str:
    """A number; or for an `argmax`, its maximisers."""
    if isinstance(value, list):
        return " or ".join(", ".join(map(label, values)) for values in value)
    return exact_text(tidied(value))


def counterexample(
    knowledge: CompiledModel, step: Step, ruling: Decision, is_fixed: bool
) -> results.Counterexample | None:
    """None where the model is too large to write out."""
    with suppress(Undecided, Underdetermined, UndefinedValue), budget.allow(Share.COUNTEREXAMPLE):
        piece = pieces_of(knowledge).touched_by(step.sides) if ruling.distribution else Subproblem((), ())
        world = _whole_world(ruling.distribution or Witness(knowledge, []), piece, knowledge)
        reading, needed = step.read(Evaluator(world), thorough=False), knowledge.model.subjects(Op("=", step.sides))
        lines = list(_model_lines(world, {*needed, *names_in(piece)}))
        if not reading.holds and not any("CRootOf" in line for line in lines):
            shown = [name for name in names_in(piece) if name in world.model.variables]
            title = "chance" if any(map(has_probability, step.sides)) else "value"
            table = None if is_fixed else example(title, ruling.distribution or world, Op("=", step.sides), shown)
            text = "\n".join([*lines, *_comments(step, reading)]) + "\n"
            return results.Counterexample(text, side_text(reading.left), side_text(reading.right), table)
    return None


def names_in(piece: Subproblem) -> list[str]:
    named = [each.name for each in piece.unknowns if isinstance(each, RandomVar | Param)]
    return named + [name for table in piece.tables for name in table.targets]


def _whole_world(found: Witness, piece: Subproblem, own: CompiledModel) -> Witness:
    """The counterexample, with values for everything else that the facts mention."""
    model, mine = found.model, set(names_in(piece))
    knowledge = CompiledModel(model, model.facts if len(model.facts) <= _MOST_FACTS else own.facts)
    solved = []
    for other in pieces_of(knowledge).all():
        if mine.isdisjoint(names_in(other)) and (other.constraints or knowledge.facts_about(other.outside)):
            problem = Problem(knowledge, (), other)
            if (point := problem.example(plain=True)) is None:
                raise Undecided("the other facts need other numbers of values")
            solved.append((problem, point))
    tables = {name: found.filled(found.tables[name]) for name in mine if name in found.tables}
    unset = {name: Fraction(1, 2) for name, each in model.names.quantities.items() if isinstance(each, Param)}
    chosen = {name: value for name, value in unset.items() if name not in knowledge.known}
    return Witness(knowledge, solved, tables=tables, chosen=chosen | found.chosen)


def _model_lines(world: Witness, needed: set[str]) -> Iterator[str]:
    """One joint table for each set of variables that depend on each other."""
    model, groups = world.model, Groups[str]()
    of_text = {name for name in world.tables if name.partition(MESSAGE_MARK)[0] in model.texts}
    if not of_text.isdisjoint(needed):
        raise Undecided("a message cannot be written as a draw")
    for table in dict.fromkeys(table for name, table in world.tables.items() if name not in of_text):
        groups.join(model.bases([*table.targets, *table.parents]))
    order = {name: at for at, name in enumerate(TopologicalSorter(model.parents).static_order())}
    place = {name: (order.get(name, len(order)), at) for at, name in enumerate(model.variables)}
    written = set(world.known)
    yield from (f"{name} = {_number(value)}" for name, value in world.known.items())
    for group in sorted(groups.all(), key=lambda names: min(place[name][1] for name in names)):
        names = group if model.cell_count(group) <= _MOST_CELLS else [name for name in group if name in needed]
        if model.cell_count(names) > _MOST_CELLS:
            raise Undecided("the table is too large to write")
        written.update(names)
        yield from [_draw(world, sorted(names, key=place.__getitem__))] if names else ()
    lets = {name: variable.definition for name, variable in model.variables.items()}
    lets |= {name: each.term for name, each in model.names.quantities.items() if isinstance(each, Let)}
    for name in model.names.in_order():
        if (definition := lets.get(name)) is not None and written.issuperset(model.subjects(definition)):
            written.add(name)
            yield f"let {text_of(RandomVar(name))} = {text_of(definition)}"


def _number(value: Value) -> str:
    return exact_text(tidied(value)).replace("**", "^")


def _draw(world: Witness, names: Sequence[str]) -> str:
    model, cells = world.model, world.joint(names)

    def listed(texts: Sequence[str]) -> str:
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"

    def value_text(value: Value) -> str:
        needs_quotes = isinstance(value, str) and model.names.spelled(value)
        return text_of(Const(value, '"' if needs_quotes else getattr(value, "text", "")))

    keys = product(*map(model.values, names))
    rows = [f"{listed(list(map(value_text, key)))}: {_number(cells.get(key, 0))}" for key in keys]
    inside = ", ".join(rows) if len(names) == 1 else "".join(f"\n  {row}," for row in rows) + "\n"
    return f"{listed([text_of(RandomVar(name)) for name in names])} ~ {{{inside}}}"


def _comments(step: Step, reading: Evaluation) -> Iterator[str]:
    for side, value in zip(step.sides, (reading.left, reading.right), strict=True):
        yield f"# {text_of(with_values(side, reading.at))} is {side_text(value)}".replace("\n", " ")


# § A counterexample with smaller fractions than the one that happened to be found.


def plainest(knowledge: CompiledModel, step: Step, ruling: Decision) -> Decision:
    if ruling.verdict != "wrong" or ruling.distribution is None:
        return ruling
    model = ruling.distribution.model
    knowledge = knowledge if model is knowledge.model else CompiledModel(model, knowledge.facts)
    piece = pieces_of(knowledge).touched_by(step.sides)
    names = [name for name in names_in(piece) if name in model.variables]
    if model.cell_count(names) > _MOST_CELLS_TO_SHRINK:
        return ruling
    with suppress(Undecided), budget.allow(Share.PLAINER_EXAMPLE):
        found = list(islice(_failures(step, ruling, _nearly_even(knowledge, piece)), 1))
        found = found or list(_failures(step, ruling, samples(knowledge, step.sides, _COARSE)))
        return min([*found, ruling], key=lambda each: _denominator(each.distribution, names))
    return ruling


def _failures(step: Step, ruling: Decision, distributions: Iterator[Witness]) -> Iterator[Decision]:
    for distribution in distributions:
        with suppress(UndefinedValue):
            if not (reading := step.read(Evaluator(distribution))).holds:
                yield replace(ruling, failure=reading, distribution=distribution)


def _nearly_even(knowledge: CompiledModel, piece: Subproblem) -> Iterator[Witness]:
    """Equally likely outcomes, one in each cell and up to three more: the smallest fractions that have no zero."""
    names = tuple(piece.outside)
    if knowledge.tables or not names or len(names) < len(piece.unknowns):
        return
    claims = [each.claim for each in (*piece.constraints, *knowledge.facts_about(names))]
    cells = list(product(*map(knowledge.model.values, names)))
    extras = (extra for count in range(4) for extra in combinations_with_replacement(cells, count))
    for extra in islice(extras, _MOST_JOINTS):
        table, counts = CPT(names, ()), Counter([*cells, *extra])
        table.rows[()] = {cell: Fraction(count, counts.total()) for cell, count in counts.items()}
        distribution = Witness(knowledge, [], tables=dict.fromkeys(names, table))
        if all(is_satisfied(Evaluator(distribution), claim) for claim in claims):
            yield distribution


def _denominator(distribution: Witness | None, names: Sequence[str]) -> int:
    numbers = [*distribution.joint(names).values(), *distribution.chosen.values()] if distribution else []
    return math.lcm(*(each.denominator if isinstance(each, Fraction) else _IRRATIONAL for each in numbers))
