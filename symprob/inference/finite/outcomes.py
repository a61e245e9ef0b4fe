"""The values of a `let` that some outcome gives.

Gates are worked out one at a time, so they list -5 for `max(X, Y) - min(X, Y)`. An outcome is a combination of values
that the draws list, whatever its probability: no card comes twice from an urn, and `Y ~ uniform(1..X)` never passes X.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise, product

from symprob.errors import ModelError
from symprob.inference.finite.network import Network
from symprob.inference.tables import CPT
from symprob.maths.numbers import is_rational, parameters, subtract, tidied
from symprob.model.distributions import Values, WeightRow
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED
from symprob.model.terms import LOGIC, TRUE, RandomVar, is_op, walk
from symprob.model.variables import Kind
from symprob.source import NOWHERE


def attained(model: FactBase, name: str) -> Values:
    """The values that a symbol for this variable ranges over, in order."""
    variable = model.variables[name]
    if variable.definition is None:
        return model.values(name)
    if model.rests_on_infinite(name):
        return _distinct(name, model.values(name))
    found, key = model.circuit.attained, (name, len(model.facts))
    if key not in found:
        listed = _distinct(name, tuple(value for value in model.values(name) if value is not UNDEFINED))
        if variable.kind is not Kind.EVENT and not _has_unrelated_parts(model, name):
            network = Network(model, _outcome_tables(model, model.bases([name])))
            possible = network.joint([RandomVar(name)], TRUE).weights
            listed = tuple(value for value in listed if (value,) in possible)
        found[key] = listed
    return found[key]


def _distinct(name: str, values: Values) -> Values:
    for parameter in separating_parameters(values):
        raise needs_a_number(name, parameter)
    return values


def separating_parameters(values: Values) -> list[str]:
    """The parameters that decide whether the values differ: those of `a X` coincide where a is 0, unlike `X + a`."""
    numbers = list(dict.fromkeys(value for value in values if not isinstance(value, str) and value is not UNDEFINED))
    if all(map(is_rational, numbers)):
        return []
    return [name for a, b in pairwise(numbers) for name in parameters(tidied(subtract(a, b)))]


def needs_a_number(name: str, parameter: str) -> ModelError:
    """The error for a `let` whose values cannot be listed until the parameter is stated."""
    hint = f"state it, as in `{parameter} = 2`"
    return ModelError(f"the values of `{name}` need a number for `{parameter}`", hint=hint)


def _has_unrelated_parts(model: FactBase, name: str) -> bool:
    """Whether it is arithmetic on free variables, each used once, so that every value that its gates list can occur."""
    parts = list(walk(*filter(None, (model.variables[each].definition for each in model.under([name])))))
    used = [part.name for part in parts if isinstance(part, RandomVar)]
    compares = any(is_op(part, *LOGIC, "count_distinct") for part in parts)
    return not compares and len(set(used)) == len(used) and all(_is_free(model, each) for each in model.bases([name]))


def _is_free(model: FactBase, name: str) -> bool:
    """Whether the variable can take each of its values, whatever the others take."""
    for draw in model.draws.get(name, ())[:1]:
        if draw.parents or len(draw.targets) > 1:
            return False
        (row,) = draw.rows(model.values).values()
        return isinstance(row, dict) and len(row) == len(model.values(name))
    return True


def _outcome_tables(model: FactBase, bases: Sequence[str]) -> dict[str, CPT]:
    """Tables for the variables and their ancestors, in which each outcome has some weight."""
    tables: dict[str, CPT] = {}
    pending = list(bases)
    while pending:
        if (name := pending.pop()) not in tables:
            table = _outcome_table(model, name)
            tables |= dict.fromkeys(table.targets, table)
            pending += model.bases(table.parents)
    return tables


def _outcome_table(model: FactBase, name: str) -> CPT:
    draws = model.draws.get(name, ())
    parents = tuple(dict.fromkeys(parent for draw in draws for parent in draw.parents))
    table = CPT(draws[0].targets, parents, draws[0].from_urn) if draws else CPT((name,), ())
    for draw in draws:
        list(table.add_draw(model, draw, NOWHERE, {}))
    rows = {id(row): row if table.from_urn else _evenly(list(row)) for row in table.rows.values()}
    filled = {key: rows[id(row)] for key, row in table.rows.items()}
    if not table.is_complete(model):
        anything = _any_row(model, table)
        filled = {key: filled.get(key, anything) for key in product(*map(model.values, parents))}
    return CPT(table.targets, parents, table.from_urn, rows=filled)


def _any_row(model: FactBase, table: CPT) -> WeightRow:
    """A row in which every outcome can occur, for parents' values that no draw covers."""
    if table.from_urn:
        return {(value,): len(table.targets) for value in model.values(table.targets[0])}
    return _evenly(list(product(*map(model.values, table.targets))))


def _evenly(outcomes: Sequence[Values]) -> WeightRow:
    return dict.fromkeys(outcomes, Fraction(1, len(outcomes)))
