"""Where books disagree on a distribution: the `convention` statement, and which reading a draw has."""

import re
from dataclasses import replace
from fractions import Fraction

from symprob.errors import Edit, NotationError
from symprob.model.distributions import DISTRIBUTIONS, NamedDistribution, distribution_called
from symprob.model.functions import fold
from symprob.model.infinite_distributions import InfiniteDistribution, LogNormal, Normal, Unbounded
from symprob.model.terms import ONE, Term
from symprob.phrases import with_and
from symprob.resolve.scope import Scope
from symprob.syntax import ast
from symprob.syntax.printer import to_text

COUNTING = "counting"
_GREEK = re.compile(r"([α-ω]|sigma|lambda|mu)(?:\d+|_(?!.*σ)\w+)?")
_A_POWER = re.compile(r"(?:σ|sigma)(?:_[^\W\d]+)?2|sigma_2|(?:σ|sigma)_\{?(\w)\1\}?|\w+_(?i:sq\w*|var\w*|inv\w*)")
_IN_WORDS = {"sd": "an SD", "var": "a variance", "rate": "a rate", "mean": "a mean", "scale": "a scale"}
# The letter that decides a reading, and the power of it that the argument then is.
_SPELLINGS = {"sd": (("σ", "sigma"), 1), "var": (("σ", "sigma"), 2), "rate": (("λ", "lambda"), 1)}


def readings_of(family: type[NamedDistribution]) -> list[str]:
    """The ways in which books read its arguments. Empty where they agree."""
    return list(family.readings) if issubclass(family, InfiniteDistribution) else []


def reading_called(family: type[NamedDistribution], word: str) -> str | None:
    """The reading with this name or symbol."""
    readings = family.readings if issubclass(family, InfiniteDistribution) else {}
    return next((each for each, symbols in readings.items() if word.lower() in (each, *symbols)), None)


def without_subscript(name: str) -> str:
    """The `σ` of `σ_X` or `σ1`. A name that is no Greek letter is unchanged."""
    return found[1] if (found := _GREEK.fullmatch(name)) else name


def may_name_a_power(scope: Scope, name: ast.Name, call: ast.Call) -> bool:
    """Whether it is like `sigma2`, `σ_XX` or `λ_inv`, which may be σ² or 1/λ. Beside `σ1` or `μ2`, `σ2` is not."""
    if not _A_POWER.fullmatch(name.span.text):
        return False
    first, others = name.text[:-1] + "1", ast.names_under(call.group) - {name.text}
    is_numbered = scope.names.spelled(first) or first in others or any(each.endswith("2") for each in others)
    return not (name.text.endswith("2") and is_numbered)


def is_a_square(expr: ast.Expr) -> bool:
    return isinstance(expr, ast.Power) and expr.exponent == ast.Number("2")


def adopt(scope: Scope, statement: ast.Convention) -> None:
    """Sets the reading of the bare draws below."""
    chosen: dict[str, str] = {}
    for choice in statement.choices:
        name, reading = _choice(choice)
        if chosen.setdefault(name, reading) != reading:
            raise NotationError(f"this line gives `{name}` two readings", choice.span, "keep one of them")
        scope.model.journal.put(scope.model.conventions, name, reading)
    scope.laws.clear()


def _choice(choice: ast.Expr) -> tuple[str, str]:
    if not isinstance(choice, ast.Comparison) or choice.operators != ("=",):
        hint = "write `convention normal = var, exponential = rate`"
        raise NotationError("expected a distribution, `=` and its reading", choice.span, hint)
    left, right = choice.operands
    family = distribution_called(to_text(left).replace(" ", "_"))
    if family is None or not readings_of(family):
        disputed = [f"`{name}`" for name, each in DISTRIBUTIONS.items() if readings_of(each)]
        hint = f"books disagree on {with_and(disputed)}"
        raise NotationError(f"`{left.span.text}` has no convention to choose", left.span, hint)
    if not isinstance(right, ast.Name) or (reading := reading_called(family, right.text)) is None:
        readings = [f"{family.name} = {each}" for each in readings_of(family)]
        raise NotationError(f"`{right.span.text}` is no reading of `{family.name}`", choice.span, readings=readings)
    return family.name, reading


def reading_of(scope: Scope, family: type[NamedDistribution], call: ast.Call, last: Term) -> str:
    """The reading of a draw that names none. The call has its arguments by position, and `last` is the last one."""
    if not (readings := readings_of(family)):
        return ""
    convention, spelt = _convention(scope, family), _spelt(readings, call.group.items[-1])
    names = (node for node in ast.walk(call.group.items[-1]) if isinstance(node, ast.Name))
    if spelt != "var" and any(may_name_a_power(scope, name, call) for name in names):
        spelt = None
    if not issubclass(family, Unbounded) and fold(last, {}) == ONE:  # 1 is its own square, and its own inverse
        return convention or spelt or readings[0]
    if spelt:
        require_agreement(scope, family, call, spelt)
    if reading := spelt or convention:
        return reading
    either = " or ".join(_IN_WORDS.get(each, each) for each in readings)
    message = f"books disagree on whether this {'counts' if issubclass(family, Unbounded) else 'takes'} {either}"
    edits = [Edit.above(call.span, f"convention {family.name} = {each}") for each in readings]
    hint = f"to choose once, write {' or '.join(f'`{each.text}`' for each in edits)} above"
    raise NotationError(message, call.span, hint, _in_each_reading(family, call), edits)


def require_agreement(scope: Scope, family: type[NamedDistribution], call: ast.Call, spelt: str) -> None:
    """Refuses a draw whose spelling gives another reading than the convention does."""
    if (convention := _convention(scope, family)) and convention != spelt:
        message = f"this is spelt as {_IN_WORDS[spelt]}, and the convention above makes it {_IN_WORDS[convention]}"
        raise NotationError(message, call.span, readings=_in_each_reading(family, call))


def _in_each_reading(family: type[NamedDistribution], call: ast.Call) -> list[str]:
    """The call, which has its arguments by position, as text that says which reading is meant."""
    *others, last = call.group.items
    texts = []
    for reading in readings_of(family):
        if issubclass(family, Unbounded):
            items = (*others, last, ast.Comparison((ast.Name(COUNTING), ast.Name(reading)), ("=",)))
        else:
            items = (*others, ast.Comparison((ast.Name(reading), last), ("=",)))
        texts.append(to_text(replace(call, group=ast.Group("(", items))))
    return texts


def _convention(scope: Scope, family: type[NamedDistribution]) -> str | None:
    """A lognormal's arguments are those of a normal."""
    conventions = scope.model.conventions
    return conventions.get(family.name) or (conventions.get(Normal.name) if family is LogNormal else None)


def _spelt(readings: list[str], argument: ast.Expr) -> str | None:
    """The reading that the argument's letters or its square show, as in `σ^2/n`, `2σ`, `λ1 + λ2` and `15^2`."""
    if "var" in readings and is_a_square(ast.lone(argument)):
        return "var"
    decided = (each for each in readings if each in _SPELLINGS)
    return next((each for each in decided if _degree(argument, _SPELLINGS[each][0]) == _SPELLINGS[each][1]), None)


def _degree(expr: ast.Expr, letters: tuple[str, ...]) -> Fraction | None:
    """The power of these letters that the expression is a multiple of. None if its terms differ in that."""
    if not any(_is_among(node, letters) for node in ast.walk(expr)):
        return Fraction(0)
    match ast.lone(expr):
        case ast.Name() | ast.Call(ast.Name(), ast.Group("[")) as named if _is_among(named, letters):
            return Fraction(1)
        case ast.Call(ast.Name("sqrt"), inside):
            return _scaled(_degree(inside, letters), Fraction(1, 2))
        case ast.Power(base, ast.Number("2")):
            return _scaled(_degree(base, letters), Fraction(2))
        case ast.Sum(operands):
            degrees = {_degree(each, letters) for each in operands}
            return degrees.pop() if len(degrees) == 1 else None
        case ast.Product(operands, operators):
            signs = (Fraction(-1 if each == "/" else 1) for each in ("*", *operators))
            parts = [_scaled(_degree(each, letters), sign) for each, sign in zip(operands, signs, strict=True)]
            return None if None in parts else sum(filter(None, parts), Fraction(0))
    return None


def _scaled(degree: Fraction | None, factor: Fraction) -> Fraction | None:
    return None if degree is None else degree * factor


def _is_among(node: ast.Node, letters: tuple[str, ...]) -> bool:
    name = node.name if isinstance(node, ast.Call) else node
    return isinstance(name, ast.Name) and without_subscript(name.text) in letters
