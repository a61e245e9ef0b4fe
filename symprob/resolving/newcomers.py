"""Names that a fact brings in without a declaration. A new name that is more likely a slip is refused."""

import keyword
import re
from dataclasses import replace

from symprob.errors import NamingError
from symprob.model.names import canonical
from symprob.model.terms import Param, Ref
from symprob.model.variables import EVENT_VALUES, MESSAGE_MARK, Kind, Origin, Variable
from symprob.resolving.scope import Place, Scope, Want
from symprob.syntax import tree

_LETTER = r"[^\W\d_](?:_?\d+)?"
_NEGATIONS = (r"(?i:not|non)_?(.+)", r"[Nn]o_?([A-Z].*)", r"no_(.+)", r"(.+?)_?(?:c|bar|comp)")
_CONNECTIVES = {"U": "or", "u": "or", "or": "or", "n": "and", "and": "and", "given": "|"}
_GLUED = re.compile(
    r"(?i:not|non|no)_?([A-Z].*)|(?i:not|non|no)_(.+)|no[tn]([a-z]{3,})|([A-Z]\d*)_?(?:c|bar)|(.+)_(?:c|bar|comp)"
    r"|([A-Z][a-z\d]*?)_?(?:or|and|given)_?([A-Z].*)|([A-Z]\d*)_?[nu]_?([A-Z]\d*)"
)
_CONSTANTS = ("e", "pi", "π")
_RESERVED = frozenset(["sqrt", "log", "Abs", "oo"])  # what an answer's text means by these


def letters(text: str) -> list[str]:
    """The one-letter names that the text would be if they were run together."""
    parts = re.findall(_LETTER, text)
    return parts if len(parts) > 1 and "".join(parts) == text else []


def settle(scope: Scope, name: str) -> None:
    """Once a fact uses a name as an event, it stays one."""
    variable = scope.model.variables[name]
    if scope.may_create and variable.origin is Origin.PROVISIONAL:
        scope.model.put_variable(replace(variable, origin=Origin.IMPLIED))


def new_event(scope: Scope, name: tree.Name, want: Want) -> Ref:
    if not name.quoted and (hint := likely_meaning(scope, name)):
        declare = f"if it is a new event, declare `event {name.text}`"
        raise NamingError(f"`{name.text}` is new, and looks like known events", name.span, f"{hint}; {declare}")
    text = admit(scope, name, implied=True)
    if want is Want.NUMBER:
        scope.notes.append(f"`{text}` is new, so it is an event, worth 1 or 0; for other values, declare it with `var`")
    scope.model.put_variable(Variable(text, Kind.EVENT, EVENT_VALUES, Origin.IMPLIED, name.span))
    return Ref(text)


def new_parameter(scope: Scope, name: tree.Name, implied: bool = True) -> Param:
    if not name.text.isidentifier() or keyword.iskeyword(name.text) or name.text in _RESERVED:
        hint = "write `λ`" if name.text == "lambda" else "a parameter has a plain name, such as `p` or `rate`"
        raise NamingError(f"`{name.text}` cannot name a parameter", name.span, hint)
    if implied and name.text in _CONSTANTS:
        scope.notes.append(f"`{name.text}` is a parameter, an unknown number, and not the constant of that name")
    alike = scope.names.variables_in_any_case(name.text) if implied and scope.place is Place.LAW else []
    if alike and scope.model.variables[alike[0]].kind is Kind.NUMBER:
        hint = f"write `{alike[0]}` for the variable, or declare `param {name.text}`"
        raise NamingError(f"`{name.text}` is new, and differs from `{alike[0]}` in letter case only", name.span, hint)
    parameter = Param(admit(scope, name, implied))
    scope.names.put_quantity(parameter)
    return parameter


def admit(scope: Scope, name: tree.Name, implied: bool) -> str:
    """The canonical form of a new name, once it is clear that it changes the meaning of no earlier one."""
    text = canonical(name.text)
    if not text:
        raise NamingError("a name cannot be empty", name.span, "put something between the quotes")
    if MESSAGE_MARK in text:
        raise NamingError("a name cannot hold the character U+0000", name.span, "remove it")
    for earlier in scope.names.run_together.get(text, ()):
        if all(canonical(part) == text or scope.names.spelled(part) for part in _parts(earlier)):
            parts = ", ".join(dict.fromkeys(_parts(earlier)))
            hint = f"declare `event {parts}` first, or `event {earlier}` if it is one name"
            raise NamingError(
                f"`{earlier}` above was read as one name, but with `{text}` it would not be", name.span, hint
            )
    if implied and not name.quoted:
        for part in _parts(text):
            scope.model.journal.append_at(scope.names.run_together, canonical(part), text)
    return text


def _parts(text: str) -> list[str]:
    """The names that this one would be built from, were they known."""
    if glued := _GLUED.fullmatch(text[:200]):
        return [part for part in glued.groups() if part]
    parts = letters(text)
    return [part for at, part in enumerate(parts) if not (part == "U" and 0 < at < len(parts) - 1)]


def likely_meaning(scope: Scope, name: tree.Name) -> str:
    """What to write, if the name looks like an operator glued to known events, or like a repeat."""
    text, variables = name.text, scope.model.variables

    def is_event(part: str) -> bool:
        return any(known in variables and variables[known].kind is Kind.EVENT for known in scope.names.spelled(part))

    for pattern in _NEGATIONS:
        if (found := re.fullmatch(pattern, text)) and is_event(found[1]):
            return f"for the complement, write `not {found[1]}`"
    for glue, word in _CONNECTIVES.items():
        for found in re.finditer(f"_?{glue}_?", text[:200]):
            if is_event(left := text[: found.start()]) and is_event(right := text[found.end() :]):
                return f"write `{left} {word} {right}`"
    parts = letters(text)
    if len(set(parts)) < len(parts) and all(map(is_event, parts)):
        return f"repeated trials are different events: name them `{parts[0]}1`, `{parts[0]}2`, …"
    return ""
