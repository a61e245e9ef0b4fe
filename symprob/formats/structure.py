"""Checks on a network's variables and arrows, whatever its format. They run before any table is built."""

import math
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from symprob import budget, limits
from symprob.errors import FileError, LimitError
from symprob.formats.drafts import DraftFamily, DraftName, DraftVariable, Heading, suggestion
from symprob.phrases import shown
from symprob.source import Source

MOST_PARENTS = 63  # a NumPy array has at most 64 axes
_SHOWN_STEPS = 10

_States = dict[str, tuple[str, ...]]


def check_structure(
    source: Source, variables: Sequence[DraftVariable], headings: Sequence[Heading]
) -> list[DraftFamily]:
    """The family of each heading."""
    if not variables:
        raise FileError(f"`{source.name}` declares no variables", hint="check that it is the network, and all of it")
    states = _declare(variables)
    families = [_family(heading, states) for heading in headings]
    _require_tables(variables, families)
    _require_no_cycle(families)
    _require_room(families)
    return families


def require_few_states(variable: DraftVariable) -> None:
    """A reader may call this early, rather than read on through an endless list."""
    name, states = variable
    if len(states) > limits.current().max_values:
        raise limits.exceeded("max_values", f"{shown(name.text)} has too many states", name.span)


def _declare(variables: Sequence[DraftVariable]) -> _States:
    declared: _States = {}
    for variable in variables:
        budget.check_timeout()
        name, states = variable.name, _states(variable)
        if not name.text:
            raise FileError("this variable has an empty name", name.span, "give it a name")
        if declared.setdefault(name.text, states) != states:
            message = f"{shown(name.text)} is declared twice, with different states"
            raise FileError(message, name.span, "remove or rename one of the two")
    return declared


def _states(variable: DraftVariable) -> tuple[str, ...]:
    name, states = variable
    if not states:
        raise FileError(f"{shown(name.text)} has no states", name.span, "list at least one")
    require_few_states(variable)
    if twice := _repeated(states):
        message = f"{shown(name.text)} has the state {shown(twice.text)} twice"
        raise FileError(message, twice.span, "give each state its own name")
    return tuple(state.text for state in states)


def _repeated(names: Sequence[DraftName]) -> DraftName | None:
    seen = set()
    for name in names:
        if name.text in seen:
            return name
        seen.add(name.text)
    return None


def _family(heading: Heading, states: _States) -> DraftFamily:
    budget.check_timeout()
    child, parents = heading
    for name in (child, *parents):
        if name.text not in states:
            hint = suggestion(name.text, states, "declare it with its states")
            raise FileError(f"{shown(name.text)} is not a variable of this network", name.span, hint)
    if twice := _repeated(parents):
        raise FileError(f"{shown(child.text)} has the parent {shown(twice.text)} twice", twice.span, "list it once")
    if len(parents) > MOST_PARENTS:
        message = f"{shown(child.text)} has {len(parents):,} parents, and a table can have {MOST_PARENTS}"
        raise LimitError(message, child.span, "combine some of them in a variable of their own")
    return DraftFamily(heading, states[child.text], tuple(states[parent.text] for parent in parents))


def _require_tables(variables: Sequence[DraftVariable], families: Sequence[DraftFamily]) -> None:
    children = {family.name for family in families}
    for name, _ in variables:
        if name.text not in children:
            hint = "add its probabilities, or check whether the file was cut short"
            raise FileError(f"{shown(name.text)} has no table", name.span, hint)


def _require_no_cycle(families: Sequence[DraftFamily]) -> None:
    try:
        TopologicalSorter({family.name: family.parents for family in families}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        span = next(family.heading.child.span for family in families if family.name == cycle[0])
        steps = cycle if len(cycle) <= _SHOWN_STEPS else [*cycle[: _SHOWN_STEPS - 2], "…", cycle[-1]]
        message = f"the network has the cycle {' -> '.join(map(shown, steps))}"
        raise FileError(message, span, "remove one of these arrows") from None


def _require_room(families: Sequence[DraftFamily]) -> None:
    """One short row may fill a table of any size, so the limit on the file's bytes does not cover this."""
    total = 0
    for family in families:
        cells = math.prod(family.parent_sizes) * len(family.states)
        total += cells
        if total > limits.current().max_cells:
            child = family.heading.child
            limits.require("max_cells", cells, f"the table of {shown(child.text)}", child.span)
            limits.require("max_cells", total, f"holding every table as far as {shown(child.text)}", child.span)
