"""Which statements are about a chain. These tests are cheap, and load nothing that reads one."""

from collections.abc import Mapping

from symprob.model.facts import FactBase
from symprob.model.names import family_of
from symprob.model.terms import DummyVariable
from symprob.records import slotted_record
from symprob.syntax import ast
from symprob.syntax.tokens import INFINITY


@slotted_record
class EveryTime(DummyVariable):
    """The t of `for t in 1..:`."""

    first: int


def is_endless_range(expr: ast.Expr) -> bool:
    """Whether it is like `1..`."""
    return isinstance(expr, ast.IntegerRange) and isinstance(expr.last, ast.Name) and expr.last.text in INFINITY


def law_name(draw: ast.Draw) -> str:
    """The name right of `~`, in lower case; or empty."""
    name = draw.distribution.name if isinstance(draw.distribution, ast.Call) else draw.distribution
    return name.text.lower() if isinstance(name, ast.Name) else ""


def time_in(bound: Mapping[str, object]) -> EveryTime | None:
    """The index of the loop without end that these indices are under, if any."""
    return next((each for each in bound.values() if isinstance(each, EveryTime)), None)


def makes_a_chain(model: FactBase, statement: ast.Statement, bound: Mapping[str, object]) -> bool:
    """Whether it gives a chain's rows or its stationary start."""
    if time_in(bound):
        return True
    if isinstance(statement, ast.Loop):
        return is_endless_range(statement.values) or any(makes_a_chain(model, each, bound) for each in statement.body)
    if not isinstance(statement, ast.Draw):
        return False
    ranges = (it.group.items[0] for it in statement.targets if isinstance(it, ast.Call))
    ends = [it.last.text for it in ranges if isinstance(it, ast.IntegerRange) and isinstance(it.last, ast.Name)]
    is_endless = any(end in INFINITY or end in model.variables for end in ends)
    return is_endless or law_name(statement) in ("markov", "stationary")


def is_about_a_chain(model: FactBase, statement: ast.Statement, bound: Mapping[str, object]) -> bool:
    """Whether it makes a chain, or names one or a member of one."""
    names = ast.names_under(statement) if model.chains else ()
    families = (each for name in names for each in (name, family_of(name), name.rpartition("_")[0]))
    return makes_a_chain(model, statement, bound) or not {*model.chains, *model.chains.totals}.isdisjoint(families)
