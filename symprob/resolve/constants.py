"""`e`, `pi` and `oo`, which are the constants unless something else has their names."""

from collections.abc import Iterable

from symprob.errors import NamingError
from symprob.model.names import family_of
from symprob.model.terms import Op, Term
from symprob.resolve.scope import Scope
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.tokens import INFINITY

PI = ("pi", "π")
CONSTANTS = ("e", *PI, *INFINITY)


def is_free(scope: Scope, text: str) -> bool:
    """Whether the text spells a constant whose name is not taken. An answer writes both `pi` and `π` as `pi`."""
    spellings = PI if text in PI else (text,)
    return text in CONSTANTS and not any(each in scope.bound or scope.names.spelled(each) for each in spellings)


def mark_constants(scope: Scope, parts: Iterable[ast.Node]) -> None:
    """Take each free `e`, `pi` and `oo` as the constant, in parts that no survey of the roles looks at."""
    names = (node for part in parts for node in ast.walk(part) if isinstance(node, ast.Name))
    scope.roles.constants.update(name.span for name in names if name.text in CONSTANTS and is_free(scope, name.text))


def constant(scope: Scope, text: str, span: Span) -> Term:
    """The term for `e`, `pi` or `oo`. Refuses a `pi` that may be `p` with the index `i`."""
    if text == "pi" and ("i" in scope.bound or "i" in scope.names.quantities):
        if "p" in scope.bound or "p" in scope.names.quantities:
            raise NamingError("`pi` may be the constant, or `p` times `i`", span, readings=["π", "p i"])
        if any(family_of(name) == "p" for name in (*scope.names.quantities, *scope.roles.names)):
            raise NamingError("`pi` may be the constant, or member `i` of `p`", span, readings=["π", "p_i"])
    if text in PI and "pi" not in scope.model.constants:
        scope.model.journal.put(scope.model.constants, "pi", span)
    return Op("pi" if text in PI else "oo" if text in INFINITY else "e", ())


def refuse_parameter(scope: Scope, text: str, span: Span) -> None:
    """Refuse a parameter `pi` once the constant is in use, since a formula could not tell them apart.

    So too `φ` or `cos` after a fact that calls it, where a product may have been meant.
    """
    if text != "pi" and (use := scope.model.constants.get(text)):
        hint = f"for a product, declare `param {text}` above that line; otherwise give the parameter another name"
        raise NamingError(f"line {use.line} uses `{text}` as a function", span, hint)
    if text == "pi" and (use := scope.model.constants.get("pi")):
        raise NamingError(f"line {use.line} uses `pi` as the constant", span, "give the parameter another name")
