"""The spellings of densities and CDFs: `f(x)`, `f_X(2)`, `f_{Y|X}(y | x)`, `F_X(x)` and `F_X^{-1}(p)`."""

import re
from dataclasses import replace
from typing import NamedTuple

from symprob.errors import NamingError, NotationError
from symprob.model.names import case_folded
from symprob.model.variables import Kind
from symprob.resolve.calls import at_a_random_value
from symprob.resolve.joining_signs import refuse_slash_in_a_moment
from symprob.resolve.lists import families_in, holds_a_variable, plain_name
from symprob.resolve.lookup import exactly, is_known, variable_named
from symprob.resolve.new_names import letters
from symprob.resolve.scope import Scope
from symprob.resolve.subscripts import has_members, spelled_out
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.printer import to_text

_NAME = re.compile(r"(Pr|[fFpP])(?:_([^\W\d_]\w*)|(?<=[fF])([A-Z]))?")
_MOST_READINGS = 3
INVERSE = ast.bracketed(ast.Prefix("-", ast.Number("1")))


class Subscripted(NamedTuple):
    """A letter such as `f`, with what its subscript lists before and after a bar."""

    name: ast.Name
    letter: str
    subjects: ast.Exprs = ()
    given: ast.Exprs = ()

    def pairs(self, values: ast.Group) -> list[tuple[ast.Expr | None, ast.Expr]]:
        """Each value that it is taken at, after its random term if that is written."""
        subjects = self.subjects
        if len(subjects) == 1 < len(values.items) and isinstance(only := subjects[0], ast.Name):
            subjects = tuple(ast.Name(letter, span=only.span) for letter in letters(only.text)) or subjects
        if subjects and len(subjects) != len(values.items):
            hint = "write `f_X(x)`, `f_{X,Y}(x, y)` or `f_{Y|X}(y | x)`"
            raise NotationError("expected one value for each variable in the subscript", values.span, hint)
        if subjects:
            return [(it, value_for(it, value)) for it, value in zip(subjects, values.items, strict=True)]
        return [_sides(item) or (None, item) for item in values.items]

    def conditions(self, scope: Scope, values: ast.Group) -> ast.Exprs:
        """What stands after the bar, with `X = 2` for the `2` of `f_{Y|X}(y | 2)`."""
        if len(self.given) != len(values.given):
            return self.given + values.given
        found = [_condition(scope, written, value) for written, value in zip(self.given, values.given, strict=True)]
        told = {_spelling(scope, node) for each in found for node in ast.walk(each) if isinstance(node, ast.Expr)}
        return (*(each for each in self.given if _spelling(scope, _subject(each)) not in told), *found)


def _condition(scope: Scope, written: ast.Expr, value: ast.Expr) -> ast.Expr:
    """What the brackets are given, where the subscript has `written` in the same place."""
    subject = _subject(written)
    if ast.is_a_claim(value) or value == subject or holds_a_variable(scope, value):
        return value
    if not ast.is_a_claim(subject):
        return ast.Comparison((subject, value), ("=",), span=value.span)
    if not any(_spelling(scope, value) == _spelling(scope, side) for side in _sides(written) or ()):
        message = f"the subscript is given `{written.span.text}`, and the brackets `{value.span.text}`"
        raise NotationError(message, value.span, "write all that is given in the brackets, as in `f_X(x | Y = 2)`")
    return written


def _spelling(scope: Scope, expr: ast.Expr) -> str:
    """The same for `X[1]`, `X_1` and `x1`."""
    name = None if any(families_in(expr)) else plain_name(scope, expr)
    return case_folded(name.text if name else to_text(expr))


def _subject(written: ast.Expr) -> ast.Expr:
    """The `X` of `X = x`, which says no more than `X` does. Anything else as it is."""
    match _sides(written):
        case subject, ast.Name(text) if text[0].islower():
            return subject
    return written


def value_for(subject: ast.Expr, value: ast.Expr) -> ast.Expr:
    """The 2 of `F_X(2)` or `F_X(x = 2)`. Refuses any other comparison, and a slash that may be a bar."""
    match subject, value:
        case ast.Name(text), ast.Comparison((ast.Name(symbol), number), ("=",)) if symbol == text.lower():
            return number
        case ast.Product((ast.Name(text), _), ("/",)), ast.Product((ast.Name(symbol), _), ("/",)):
            if symbol == text.lower():
                hint = "for given, write `f_{X|Y}(x | y)`; for the ratio, write `f_{X/Y}((x/y))`"
                raise NotationError("this `/` may mean given, or divide", value.span, hint)
    if ast.is_a_claim(value):
        hint = f"for the chance of an event, write `P({value.span.text})`"
        raise NotationError(f"a value of `{subject.span.text}` belongs here", value.span, hint)
    return value


def _sides(item: ast.Expr) -> tuple[ast.Expr, ast.Expr] | None:
    match item:
        case ast.Comparison((subject, value), ("=",)):
            return subject, value
    return None


def subscripted(scope: Scope, callee: ast.Expr) -> Subscripted | None:
    """The parts of `f`, `F_X` or `p_{X,Y}`. None for anything else, and for a name that the model has."""
    match callee:
        case ast.Name(text, False) if (found := _NAME.fullmatch(text)) and not _is_taken(scope, callee, found[1]):
            variable = ast.Name(found[2] or found[3] or "", span=callee.span)
            return Subscripted(callee, found[1], (spelled_out(scope, variable),) if variable.text else ())
        case ast.Call(ast.Name("f" | "F" | "p" | "P" | "Pr" as letter, False) as name, ast.Group("[") as inner):
            if name.span.source.text.startswith("_", name.span.end) and not has_members(scope, letter):
                if isinstance(inner.items[0], ast.Group) and not (inner.items[1:] or inner.given):
                    inner = inner.items[0]
                return Subscripted(replace(name, span=callee.span), letter, inner.items, inner.given)
    return None


def _is_taken(scope: Scope, name: ast.Name, letter: str) -> bool:
    if name.text in scope.bound or letter not in "fF":
        return name.text in scope.bound
    if scope.names.spelled(spelled_out(scope, name).text):
        return True
    if scope.model.infinite:
        return False
    # With no density in the model, `f` may be an event F, and `f_i` a member of a family.
    is_a_member = name.text.startswith(f"{letter}_") and name.text[2:].islower() and has_members(scope, letter)
    return is_a_member or bool(scope.names.variables_in_any_case(name.text))


class Densities(NamedTuple):
    """Writes out the densities and CDFs of one statement."""

    scope: Scope
    alone: set[str]  # the names that stand somewhere without brackets, and so are numbers
    random_parts: list[Span]  # where a random term may stand, as it may inside `E[ ]`

    def applied(self, callee: ast.Expr, values: ast.Expr) -> ast.Call | None:
        """The call that these make, if the first spells a density, a CDF or the inverse of a CDF."""
        is_inverse = isinstance(callee, ast.Power) and callee.exponent == INVERSE
        found = subscripted(self.scope, callee.base if isinstance(callee, ast.Power) and is_inverse else callee)
        if not found or found.letter not in ("F" if is_inverse else "fF"):
            return None
        is_a_number = isinstance(callee, ast.Name) and callee.text in self.alone
        if not isinstance(values, ast.Group) or values.bracket != "(" or is_a_number:
            return None
        span = callee.span.to(values.span)
        if "_" not in found.name.span.text and found.subjects and not self.scope.model.infinite:
            return None  # `FN` may count false negatives
        if found.subjects and not any(self._holds_a_number(each) for each in found.subjects):
            self._refuse_unknown_subscript(found)
            return None
        for subject in found.subjects:
            refuse_slash_in_a_moment(self.scope, subject)
        if is_inverse and found.subjects and len(values.items) == 1:
            given = found.conditions(self.scope, values)
            arguments = replace(values, items=(*found.subjects, *values.items), given=given)
            return ast.Call(ast.Name("quantile", span=callee.span), arguments, span=span)
        if self.scope.model.infinite and any(part.holds(span) for part in self.random_parts):
            for value in (value for subject, value in found.pairs(values) if subject is None):
                self._refuse_random_value(found, value)
        pairs = [self._paired(*pair) for pair in found.pairs(values)]
        if is_inverse or None in pairs:
            self._refuse_missing_subscript(found, callee, values)
            return None
        link = "=" if found.letter == "f" else "<="
        events = tuple(ast.Comparison(pair, (link,), span=pair[1].span) for pair in pairs if pair)
        group = replace(values, items=events, given=found.conditions(self.scope, values))
        kind, name = (ast.Density, "f") if found.letter == "f" else (ast.Call, "P")
        return kind(ast.Name(name, span=callee.span), group, span=span)

    def _variable(self, name: ast.Name) -> str | None:
        """The variable that the name spells in some letter case, if its values may be numbers."""
        variable = variable_named(self.scope, spelled_out(self.scope, name))
        is_numeric = variable and self.scope.model.variables[variable].kind in (Kind.NUMBER, Kind.OPEN)
        return variable if is_numeric else None

    def _holds_a_number(self, subject: ast.Expr) -> bool:
        texts = [part for text in ast.names_under(subject) for part in (text, *letters(text))]
        return any(self._variable(ast.Name(text)) for text in texts) or any(
            isinstance(node, ast.Call) and has_members(self.scope, node.name.text) for node in ast.walk(subject)
        )

    def _paired(self, subject: ast.Expr | None, value: ast.Expr) -> tuple[ast.Expr, ast.Expr] | None:
        if subject is None:
            if not isinstance(value, ast.Name) or not (variable := self._variable(value)):
                return None
            is_itself = exactly(self.scope, value) == variable and value.text not in self.scope.bound
            return ast.Name(variable, span=value.span), replace(value, text=value.text.lower()) if is_itself else value
        if isinstance(subject, ast.Name) and (variable := self._variable(subject)):
            subject = replace(subject, text=variable)
        return subject, value

    def _refuse_random_value(self, found: Subscripted, value: ast.Expr) -> None:
        """Inside `E[ ]`, `F(X)` is a random variable, and not the CDF at each value."""
        scope = self.scope
        glued = (
            ast.Name(part) for text in ast.names_under(value) if not scope.names.spelled(text) for part in letters(text)
        )
        is_plain = not any(isinstance(node, ast.Call) for node in ast.walk(value))
        if holds_a_variable(scope, value) or (is_plain and any(holds_a_variable(scope, part) for part in glued)):
            raise at_a_random_value("a CDF" if found.letter == "F" else "a density", value.span)

    def _refuse_unknown_subscript(self, found: Subscripted) -> None:
        subject = found.subjects[0]
        if self.scope.model.infinite and isinstance(subject, ast.Name) and subject.text[:1].isupper():
            what = "takes no numbers as its values" if is_known(self.scope, subject) else "is not known"
            hint = "draw it, state its density or define it with `let`, above this line"
            raise NamingError(f"`{subject.text}` {what}", found.name.span, hint)

    def _refuse_missing_subscript(self, found: Subscripted, callee: ast.Expr, values: ast.Group) -> None:
        """With no such variable in the model, `f(1 - p)` is a product with a new parameter."""
        model = self.scope.model
        if not model.infinite:
            return
        names = [name for name in model.variables if model.has_infinitely_many(name)][:_MOST_READINGS]
        letter = Span(found.name.span.source, found.name.span.start, found.name.span.start + 1)
        readings = [f"{found.letter}_{name}" for name in names] if len(values.items) == 1 and not found.subjects else []
        hint = "" if readings else "write `f_{X,Y}(1, 2)`"
        raise NotationError(
            f"`{callee.span.to(values.span).text}` does not say which variable it is about", letter, hint, readings
        )
