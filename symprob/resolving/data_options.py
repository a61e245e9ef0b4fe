"""The options after `with`."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from symprob.errors import ModelError, NamingError, NotationError, closest
from symprob.exact.arithmetic import is_rational
from symprob.learning.options import Options
from symprob.model.operations import fold
from symprob.model.terms import Const
from symprob.resolving.lists import names_in
from symprob.resolving.scope import Scope
from symprob.syntax import tree


def _amount(scope: Scope, expr: tree.Expr) -> Fraction:
    with scope.known_names_only():
        number = fold(scope.filled_in(scope.number(expr), expr, keep_parameters=False), {})
    if not isinstance(number, Const) or not is_rational(number.value) or number.value < 0:
        raise ModelError(f"`{expr.span.text}` is not a known fraction of at least 0", expr.span, "write `1` or `1/2`")
    return Fraction(number.value)


def _smoothing(scope: Scope, expr: tree.Expr) -> Fraction | str:
    return "auto" if isinstance(expr, tree.Name) and expr.text.lower() == "auto" else _amount(scope, expr)


def _texts(scope: Scope, expr: tree.Expr) -> tuple[str, ...]:
    """Names, quoted text or numbers as they were written, one or a set of them."""
    items = expr.items if isinstance(expr, tree.Group) and not expr.given else (expr,)
    is_a_number = (isinstance(item, tree.Number | tree.Prefix) for item in items)
    names = (
        [item.span] if number else names_in(scope, (item,)) for item, number in zip(items, is_a_number, strict=True)
    )
    return tuple(name.text for each in names for name in each)


def _text(scope: Scope, expr: tree.Expr) -> str:
    if len(texts := _texts(scope, expr)) != 1:
        raise NotationError("one name belongs here", expr.span, "put a name with a space or a sign in quotes")
    return texts[0]


def _one_of(*words: str) -> Callable[[Scope, tree.Expr], str]:
    def word(scope: Scope, expr: tree.Expr) -> str:
        if (found := _text(scope, expr).lower()) not in words:
            raise NamingError(f"`{found}` is not one of this option's values", expr.span, readings=words)
        return found

    return word


def _true_or_false(scope: Scope, expr: tree.Expr) -> bool:
    return _one_of("true", "false")(scope, expr) == "true"


_READERS: dict[str, Callable[[Scope, tree.Expr], Any]] = {
    "smoothing": _smoothing,
    "beta": _amount,
    "prior_smoothing": _amount,
    "features": _texts,
    "text": _text,
    "model": _one_of("multinomial", "bernoulli"),
    "missing": _texts,
    "case": _one_of("keep", "fold"),
    "encoding": _text,
    "header": _true_or_false,
}
_OTHER_NAMES = {"alpha": "smoothing", "α": "smoothing", "β": "beta"}


def options_of(scope: Scope, items: tree.Exprs) -> Options:
    chosen: dict[str, Any] = {}
    for item in (each for one in items for each in (one.operands if isinstance(one, tree.Conjunction) else (one,))):
        match item:
            case tree.Comparison((tree.Name(written) as name, value), ("=",)):
                option = _OTHER_NAMES.get(written.lower(), written.lower())
            case _:
                raise NotationError("expected an option", item.span, "write `smoothing = 1, features = {A, B}`")
        if option not in _READERS:
            near = closest(option, _READERS)
            hint = f"did you mean `{near[0]}`?" if near else f"the options are {', '.join(_READERS)}"
            raise NamingError(f"`{written}` is not an option", name.span, hint)
        if option in chosen:
            raise ModelError(f"`{option}` is given twice", name.span, "give it once")
        chosen[option] = _READERS[option](scope, value)
    return Options(**chosen)
