"""A distribution in which a step fails, as a table to read and as a `.prob` file to run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import product

from symprob import budget, results
from symprob.budget import Share, Undecided
from symprob.inference.decision import Decision
from symprob.inference.engine import Engine, Witness
from symprob.inference.propositions import Evaluation, Step
from symprob.inference.tables import Underdetermined
from symprob.maths.graphs import Groups
from symprob.maths.numbers import UndefinedValue, exact_text, tidied
from symprob.model.terms import Const, Let, Op, RandomVar, Value, has_probability, with_values
from symprob.model.unparse import text_of
from symprob.model.variables import MESSAGE_MARK
from symprob.render.evidence import example, side_value_text

_MOST_CELLS = 1024


def shrink(engine: Engine, step: Step, decision: Decision[Evaluation]) -> Decision[Evaluation]:
    """The same decision, with a counterexample in smaller fractions than the one that happened to be found."""
    if decision.verdict != "wrong" or decision.witness is None:
        return decision
    failures = {decision.witness: decision.finding}

    def refutes(witness: Witness) -> bool:
        with suppress(UndefinedValue):
            failures[witness] = reading = step.read(witness.evaluator())
            return not reading.holds
        return False

    witness = engine.simplest(decision.witness, step.sides, refutes)
    return replace(decision, finding=failures[witness], witness=witness)


def counterexample(
    engine: Engine, step: Step, decision: Decision[Evaluation], is_fixed: bool
) -> results.Counterexample | None:
    """A whole model in which the step fails, or None if it is too large or cannot be written out.

    It comes with a table too, unless the facts fix both sides (`is_fixed`). A model that takes calculus has no
    tables to write, and the message gives the values of its parameters.
    """
    if not engine.has_tables and not (decision.witness and decision.witness.tables):
        return None
    with suppress(Undecided, Underdetermined, UndefinedValue), budget.allow(Share.COUNTEREXAMPLE):
        unknowns = engine.unknowns(*step.sides) if decision.witness else []
        witness = engine.completed(decision.witness, step.sides)
        reading, needed = step.read(witness.evaluator(), thorough=False), engine.model.subjects(Op("=", step.sides))
        lines = list(_model_lines(witness, {*needed, *unknowns}, _left_out(engine, needed)))
        if not reading.holds and not any("CRootOf" in line or "nsolve" in line for line in lines):
            shown = [name for name in unknowns if name in witness.model.variables]
            title = "chance" if any(map(has_probability, step.sides)) else "value"
            table = None if is_fixed else example(title, decision.witness or witness, Op("=", step.sides), shown)
            text = "\n".join([*lines, *_comments(step, reading)]) + "\n"
            return results.Counterexample(text, side_value_text(reading.left), side_value_text(reading.right), table)
    return None


def _left_out(engine: Engine, needed: Sequence[str]) -> set[str]:
    """A model that takes calculus elsewhere cannot be written whole, so only what bears on the step is."""
    model = engine.model
    if not model.calculus_facts:
        return set()
    own = {*needed, *(name for fact in engine.facts for name in model.subjects(fact.content))}
    return {*model.variables, *model.names.quantities} - own


def _model_lines(witness: Witness, needed: set[str], left_out: set[str]) -> Iterator[str]:
    """The witness as `.prob` text: its parameters, one joint draw for each connected component, and the `let`s."""
    model, groups = witness.model, Groups[str]()
    of_text = {name for name in witness.tables if name.partition(MESSAGE_MARK)[0] in model.texts}
    if not of_text.isdisjoint(needed):
        raise Undecided("a message cannot be written as a draw")
    skipped = of_text | left_out
    for table in dict.fromkeys(table for name, table in witness.tables.items() if name not in skipped):
        groups.join(model.bases([*table.targets, *table.parents]))
    order = {name: at for at, name in enumerate(TopologicalSorter(model.parents).static_order())}
    place = {name: (order.get(name, len(order)), at) for at, name in enumerate(model.variables)}
    known = {name: value for name, value in witness.known.items() if name not in left_out}
    written = set(known)
    yield from (f"{name} = {_number(value)}" for name, value in known.items())
    for group in sorted(groups.all(), key=lambda names: min(place[name][1] for name in names)):
        names = group if model.cell_count(group) <= _MOST_CELLS else [name for name in group if name in needed]
        if model.cell_count(names) > _MOST_CELLS:
            raise Undecided("the table is too large to write")
        written.update(names)
        if names:
            yield _draw(witness, sorted(names, key=place.__getitem__))
    lets = {name: variable.definition for name, variable in model.variables.items()}
    lets |= {name: each.term for name, each in model.names.quantities.items() if isinstance(each, Let)}
    for name in model.names.in_order():
        if (definition := lets.get(name)) is not None and written.issuperset(model.subjects(definition)):
            written.add(name)
            yield f"let {text_of(RandomVar(name))} = {text_of(definition)}"


def _number(value: Value) -> str:
    return exact_text(tidied(value)).replace("**", "^")


def _draw(witness: Witness, names: Sequence[str]) -> str:
    model, cells = witness.model, witness.joint(names)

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
        yield f"# {text_of(with_values(side, reading.at))} is {side_value_text(value)}".replace("\n", " ")
