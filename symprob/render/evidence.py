"""The evidence for a verdict in words and tables, for a question with `?` and for a step of a `check`."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import islice, pairwise, product
from typing import TYPE_CHECKING, Any

from symprob import limits, results
from symprob.inference.decision import Decision, Proof, SizesUnsettled
from symprob.inference.engine import NeverDefined, Witness
from symprob.inference.judge import (
    Apart,
    ByDensities,
    Compared,
    Exclusive,
    Finding,
    ForEachValue,
    Overlap,
    Unfactorized,
)
from symprob.inference.propositions import Evaluation, Proportion, SameChoice, Step
from symprob.maths.numbers import (
    UndefinedValue,
    compared,
    exact_text,
    multiply,
    number_text,
    order,
    sign,
    tidied,
    with_decimals,
)
from symprob.model.claims import Claim, Goal, Independence, terms_of
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.terms import Const, RandomVar, Term, Value, has_probability, mentioned
from symprob.model.unparse import text_of
from symprob.model.variables import label

if TYPE_CHECKING:
    from symprob.inference.independence import Paths
    from symprob.maths.separation import Path, Separation, Vertex

_MOST_PATHS = 4
_MOST_ROWS = 32
BASES = {"nothing": "", "independence": " with the stated independence", "numbers": " with these particular facts"}


def finding_text(finding: Finding) -> str:
    """What a claim comes to in one distribution."""
    match finding:
        case Compared(sides=sides, values=values):
            pairs = zip(sides, compared(*values), strict=True)
            texts = {text_of(side): value for side, value in pairs if not isinstance(side, Const)}
            quoted = (f"{text} = {value}" for text, value in texts.items() if text != value)
            return " and ".join(quoted) or "by arithmetic"
        case ForEachValue():
            return "it holds for each value"
        case Overlap(term=term, chance=chance, due=due):
            return f"{text_of(term)} = {number_text(chance)}, not {due}"
        case Exclusive(is_exhaustive=True):
            return "no two of them can happen together, and one of them must"
        case Exclusive():
            return "no two of them can happen together"
        case Apart(is_conditional=True):
            return "by the facts: no table or definition joins them but through the given"
        case Apart():
            return "by the facts: no table or definition joins them"
        case ByDensities(holds=holds):
            return f"the joint density or mass function is {'' if holds else 'not '}the product of its parts"
        case Unfactorized(whole=whole, parts=parts, values=values):
            first, second = compared(*values)
            return f"{text_of(whole)} = {first}, but {text_of(parts)} = {second}"
    return "by the numbers: in every cell, the joint probability is the product of its parts"


def always_true(claim: Claim) -> str:
    what = "each joint probability is the product of its parts" if isinstance(claim, Independence) else "it holds"
    return f"{what} in every distribution that the facts allow"


def always_false(finding: Finding) -> str:
    return f"it fails in every distribution that the facts allow; in one of them, {finding_text(finding)}"


EITHER_WAY = "the facts allow a distribution of each kind"


def why_undecided(obstacle: Exception | None) -> str:
    """For a question, which may have been left open by the search for either kind of distribution."""
    if isinstance(obstacle, SizesUnsettled):
        return f"it goes one way for up to {obstacle.most} values, which proves nothing for more"
    return str(obstacle)


def with_open_path(reason: str, paths: "Paths | None", holds: bool) -> str:
    """The reason for a verdict on an independence, followed by the path that the graph leaves open."""
    if paths is None or paths.open_path is None:
        return reason
    though = "though " if holds else ""
    return f"{reason}\n{though}the path {_described(paths, [paths.open_path])[0]}"


def blocked_paths(paths: "Paths") -> str:
    """Why the graph separates the sides."""
    lines = _described(paths, islice(paths.all(_MOST_PATHS + 1), _MOST_PATHS + 1))
    if len(lines) > _MOST_PATHS:
        lines[_MOST_PATHS:] = ["and so is every other path"]
    if len(lines) > 1:
        return "\n".join(["every path is blocked:", *lines])
    return f"the path {lines[0]}" if lines else "no path in the graph joins them"


def every_path(paths: "Paths", most: int) -> list[str]:
    """Up to `most` paths between the sides, each with what blocks or opens it."""
    lines = _described(paths, islice(paths.all(most + 1), most + 1))
    if len(lines) > most:
        lines[most:] = [f"and more; {limits.flag('max_work')} shows more of them"]
    return lines


def _described(paths: "Paths", some: "Iterable[Path]") -> list[str]:
    return [path_text(paths.separation, path, _vertex_text) for path in some]


def path_text(separation: "Separation", path: "Path", name: "Callable[[Vertex], str]") -> str:
    """The path with its arrows, and what blocks or opens it."""
    steps = [f" {'→' if separation.graph.has_edge(a, b) else '←'} {name(b)}" for a, b in pairwise(path)]
    shown = name(path[0]) + "".join(steps if len(steps) < 10 else [*steps[:4], " …", *steps[-4:]])
    colliders = separation.colliders(path)
    for node in path[1:-1]:
        if separation.blocks(node, node in colliders):
            why = "a collider that is not given and has no given descendant" if node in colliders else "which is given"
            return f"{shown} is blocked at {name(node)}, {why}"
    openers = [f"{name(it)} {'is' if it in separation.given else 'has a descendant that is'} given" for it in colliders]
    if not openers:
        return f"{shown} is open"
    return f"{shown} is open, since the collider {' and the collider '.join(openers[:3])}"


def _vertex_text(vertex: "Vertex") -> str:
    return f"({text_of(vertex)})" if isinstance(vertex, Term) else text_of(RandomVar(str(vertex)))


def example(title: str, witness: Witness, goal: Goal, others: Sequence[str] | None = None) -> results.Example:
    """The joint of the goal's variables and, if the table stays small, of `others` or all that were open."""
    model = witness.model
    asked = [name for name in mentioned(*terms_of(goal)) if name not in model.chains]
    place = {name: at for at, name in enumerate(model.variables)}
    others = witness.open_variables if others is None else others
    options = (model.bases([*asked, *others]), model.bases(asked), asked, ())
    listed = (each for each in options if not model.rests_on_infinite(*each))
    names = sorted(next(each for each in listed if model.cell_count(each) <= _MOST_ROWS), key=place.__getitem__)
    cells = witness.joint(names) if names else {}
    combinations = product(*map(model.values, names)) if names else ()
    rows = tuple(results.Row(tuple(map(label, values)), cells.get(values, Fraction(0))) for values in combinations)
    return results.Example(title, tuple(names), rows, tuple(witness.chosen.items()))


def scope_of(proof: Proof | None, step: Step, model: FactBase) -> str:
    """How widely a true step holds, as a clause to follow the name of its rule."""
    if proof is None or not any(map(has_probability, step.sides)):
        return ""
    if not model.any_size.keys().isdisjoint(mentioned(*step.sides)):
        return f"; true for any number of values{BASES[proof.rests_on]}"
    return f"; true{BASES[proof.rests_on] or ' in every distribution'}"


def obstacle_text(decision: Decision[Any]) -> str:
    """Why a step is undecided or has no value; empty if neither."""
    if isinstance(decision.obstacle, NeverDefined):
        return "its sides are never both defined: a condition is impossible, or a divisor is 0"
    if isinstance(decision.obstacle, UndefinedValue):
        return f"a side is undefined, since {decision.obstacle.reason}"
    return decision.reason


def sides_compared(step: Step, failure: Evaluation) -> str:
    """How the two sides of a step differ in one distribution."""
    running = [written for _, written in step.running] if isinstance(step, Proportion) else []
    settings = (f"{text_of(symbol)} = {label(value)}" for symbol, value in failure.at.items() if symbol not in running)
    at = f"at {values}, " if (values := ", ".join(settings)) else ""
    if isinstance(step, Proportion):
        return f"{at}the sides are not in proportion: they are {_ratios(step, failure)}"
    if isinstance(step, SameChoice):
        left, right = side_value_text(failure.left), side_value_text(failure.right)
        return f"{at}the left side picks {left} and the right side picks {right}"
    left, right = with_decimals(failure.left, failure.right)
    return f"{at}the left side is {left} and the right side is {right}"


def _ratios(step: Proportion, failure: Evaluation) -> str:
    """Both sides, at two values where their ratios differ."""
    _, a, b = first = next((run for run in failure.runs if sign(run[2])), failure.runs[0])
    others = [run for run in failure.runs if order(multiply(run[1], b), multiply(a, run[2]))]
    texts = []
    for turn, left, right in [first, *others[:1]]:
        values = ", ".join(f"{name} = {label(value)}" for (name, _), value in zip(step.running, turn, strict=True))
        texts.append(f"{number_text(left)} and {number_text(right)} at {values}")
    return ", but ".join(texts)


def side_value_text(value: Value | list[Values]) -> str:
    """A number; or for an `argmax`, its maximisers."""
    if isinstance(value, list):
        return " or ".join(", ".join(map(label, values)) for values in value)
    return exact_text(tidied(value))
