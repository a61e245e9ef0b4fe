"""Names that a fact or a claim brings in without a declaration.

A new name that is more likely a slip is refused: known names glued together or to an operator, or a typo for a known
name or a keyword. Taken as new it would be free, and so leave a question open or make a true step wrong.
"""

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import count

from symprob.deferred import regex
from symprob.errors import Edit, NamingError, NotationError
from symprob.model.claims import Claim, Edges, Fact, Query, terms_of
from symprob.model.distributions import Draw, law_terms
from symprob.model.facts import FactBase
from symprob.model.names import canonical
from symprob.model.support import EVENT, AnySize, Support
from symprob.model.terms import Param, RandomVar, walk
from symprob.model.unparse import text_of
from symprob.model.variables import MESSAGE_MARK, Kind, Origin, Variable
from symprob.resolve import constants
from symprob.resolve.scope import Place, Scope
from symprob.resolve.subscripts import member_it_may_be, refuse_hidden_index
from symprob.source import Span
from symprob.syntax import ast
from symprob.syntax.headings import FORMS
from symprob.syntax.latex_text import GREEK
from symprob.syntax.postlexer import KEYWORDS, OPENING_KEYWORDS

_FEWEST_LETTERS = 4  # shorter names, such as `Ill` and `All`, differ by one letter on purpose
_LONGEST_NAME = 200
_ONCE = "occurs only once"

_LETTER = regex(r"[^\W\d_](?:_?\d+)?")  # with its number, if it is a member of a family
_NEGATIONS = (r"(?i:not|non)_?(.+)", r"[Nn]o_?([A-Z].*)", r"no_(.+)", r"(.+?)_?(?:c|bar|comp)")
_CONNECTIVES = {"U": "or", "u": "or", "v": "or", "or": "or", "n": "and", "and": "and", "given": "|"}
_GLUED = regex(
    r"(?i:not|non|no)_?([A-Z].*)|(?i:not|non|no)_(.+)|no[tn]([a-z]{3,})|([A-Z]\d*)_?(?:c|bar)|(.+)_(?:c|bar|comp)"
    r"|([A-Z][a-z\d]*?)_?(?:or|and|given)_?([A-Z].*)|([A-Z]\d*)_?[nu]_?([A-Z]\d*)"
)
_GLUED_LETTERS = regex(r"[A-Z]\d*c?(?:[Uuvn]?[A-Z]\d*c?)+")
_GLUED_FUNCTION = regex(r"(E|Var|SD|Pr?)((?:[A-Z]\d*)+|[A-Z]\w*)")
_RESERVED = frozenset(["sqrt", "log", "Abs", "oo"])  # what an answer's text means by these


def settle_as_event(scope: Scope, variable: str, use: ast.Name) -> None:
    """A name that could have had any values is an event from its first use as one, even through a `let`."""
    for name in scope.model.provisional(variable):
        scope.model.put_variable(Variable(name, Kind.EVENT, EVENT, Origin.IMPLIED, use.span))


def new_event(scope: Scope, name: ast.Name) -> RandomVar:
    """Add an event that a fact or a claim uses without declaring it."""
    return _new(scope, name, Kind.EVENT, EVENT, Origin.IMPLIED)


def new_variable(scope: Scope, name: ast.Name) -> RandomVar:
    """Add a variable that may have any real values, until it is declared, drawn or used as an event."""
    return _new(scope, name, Kind.OPEN, AnySize(), Origin.PROVISIONAL)


def _new(scope: Scope, name: ast.Name, kind: Kind, support: Support, origin: Origin) -> RandomVar:
    if not name.quoted and (meant := likely_meaning(scope, name)):
        hint = f"{meant[0]}; if it is a new event, declare `event {name.text}`"
        edits = [*meant[1], Edit.above(name.span, f"event {name.text}")]
        raise NamingError(f"`{name.text}` is new, and looks like known events", name.span, hint, hinted=edits)
    if scope.is_a_claim and not name.quoted and _shares_a_letter(scope, name.text):
        hint = f"if it is one name, declare `event {name.text}`"
        readings, edits = [" * ".join(letters(name.text))], [Edit.above(name.span, f"event {name.text}")]
        raise NamingError(f"`{name.text}` may be one name or several", name.span, hint, readings, edits)
    if kind is not Kind.EVENT:
        refuse_glued_function(scope, name)
    text = admit(scope, name, implied=True)
    for part in () if name.quoted or kind is not Kind.EVENT else filter(str.islower, parts_of(text)):
        scope.model.journal.append_at(scope.names.run_together, canonical(part).upper(), text)
    scope.model.put_variable(Variable(text, kind, support, origin, name.span))
    return RandomVar(text)


def refuse_glued_function(scope: Scope, name: ast.Name) -> None:
    """Books write `EX` for `E[X]`, and `VarX` and `PA` likewise."""
    if name.quoted or not (found := _GLUED_FUNCTION.fullmatch(name.text)):
        return
    function, operand = found.groups()

    def is_a_variable(text: str) -> bool:
        return text in scope.model.variables or (text in scope.roles.names and text not in scope.names.quantities)

    if is_a_variable(operand) or all(map(is_a_variable, letters(operand) or [operand])):
        meant = f"E[{operand}]" if function == "E" else f"{function}({operand})"
        hint = "if it is one name, declare it with `param` or `var`"
        readings = [meant]
        if name.span.source.text.startswith(("^", "²", "("), name.span.end):  # `EX^2` is seldom `E[X]^2`
            hint, readings = f"write the brackets, with any power or factor that belongs inside them; {hint}", []
        raise NamingError(f"`{name.text}` is new, and looks like `{meant}`", name.span, hint, readings)


def _shares_a_letter(scope: Scope, text: str) -> bool:
    """Whether capitals such as `AB` stand beside `A` or `BA`. Taken as one name, they would make a true step wrong."""
    others = (name for name in scope.roles.names if name != text and name.isupper())
    theirs = {letter for name in others for letter in letters(name) or [name]}
    return text.isupper() and not theirs.isdisjoint(letters(text))


def new_parameter(scope: Scope, name: ast.Name, implied: bool = True) -> Param:
    """Add an unknown number. `implied` says that no `param` declares it, so it may be a slip."""
    if not name.text.isidentifier() or keyword.iskeyword(name.text) or name.text in _RESERVED:
        hint = "write `λ`" if name.text == "lambda" else "a parameter has a plain name, such as `p` or `rate`"
        edits = [Edit(name.span, "λ")] if name.text == "lambda" else []
        raise NamingError(f"`{name.text}` cannot name a parameter", name.span, hint, hinted=edits)
    constants.refuse_parameter(scope, name.text, name.span)
    parts = letters(name.text) if implied else []
    if implied:
        refuse_glued_function(scope, name)
        _refuse_argument_name(scope, name)
    if may_multiply_symbols(scope, parts) or (scope.is_averaging and _may_multiply_variables(scope, parts)):
        raise one_name_or(" ".join(parts), name)
    alike = scope.names.variables_in_any_case(name.text) if implied and scope.place is Place.LAW else []
    if alike and scope.model.variables[alike[0]].kind is Kind.NUMBER:
        raise lookalike(name.text, alike[0], name.span)
    parameter = Param(admit(scope, name, implied))
    scope.names.put_quantity(parameter)
    scope.new_parameters.append(parameter.name)
    require_one_role_for_x(scope)
    return parameter


def one_name_or(product: str, name: ast.Name) -> NamingError:
    """The error for letters that may be a new parameter, or this product."""
    hint = f"for one unknown number, declare `param {name.text}`"
    edits = [Edit.above(name.span, f"param {name.text}")]
    return NamingError(f"`{name.text}` may be one name, or a product", name.span, hint, [product], edits)


def _refuse_argument_name(scope: Scope, name: ast.Name) -> None:
    """After `poisson(λ = 2)`, a claim about `λ` most likely means 2. As one about any number, it would be wrong."""
    factors = letters(name.text) if len(name.text) <= len("npq") else []
    for text in [name.text, *factors] if scope.is_a_claim else ():
        if argument := scope.names.argument_names.get(text):
            hint = f"state `{argument.text}` on a line above, or declare `param {name.text}` for any number"
            raise NamingError(f"`{argument.text}` names an argument, and gives `{text}` no value", name.span, hint)


def lookalike(name: str, variable: str, span: Span) -> NamingError:
    """The error for a new name in a draw that may be a parameter, or the variable."""
    hint = f"write `{variable}` for the variable, or declare `param {name}`"
    edits = [Edit(span, variable), Edit.above(span, f"param {name}")]
    return NamingError(f"`{name}` is new, and differs from `{variable}` in letter case only", span, hint, hinted=edits)


def may_multiply_symbols(scope: Scope, parts: list[str]) -> bool:
    """Whether these letters hold an index or a value symbol, and spell no word: `xk` and `abx`, but not `tax`."""
    others = [part for part in parts if not is_a_symbol(scope, part)]
    if len(others) == len(parts) or len(set(parts)) < len(parts) or "".join(parts) in GREEK:
        return False
    is_one_new = sum(part not in scope.names.quantities for part in others) <= 1
    return is_one_new or (parts[: len(others)] == others and len(others) <= 3 and set(others[1:]).isdisjoint("aeiouy"))


def _may_multiply_variables(scope: Scope, parts: list[str]) -> bool:
    """Whether these letters may be coefficients and variables, as in `E[aX]` and `E[abX]`."""
    is_one_coefficient = len(parts) > 1 and all(part[0].isupper() for part in parts[1:])
    return is_one_coefficient or any(part[0].isupper() and part in scope.model.variables for part in parts)


def require_one_role_for_x(scope: Scope) -> None:
    """Refuse a statement in which `x` is both the sign for times and a new parameter."""
    if scope.times_x and "x" in scope.new_parameters:
        hint = "write `*`, or declare `param x`"
        edits = [Edit(span := scope.times_x.span, "*"), Edit.above(span, "param x")]
        raise NotationError("`x` is both times and a parameter here", span, hint, hinted=edits)


def admit(scope: Scope, name: ast.Name, implied: bool) -> str:
    """The canonical form of a new name, once it is clear that it changes the meaning of no earlier one."""
    text = canonical(name.text)
    if not text:
        raise NamingError("a name cannot be empty", name.span, "put something between the quotes")
    if MESSAGE_MARK in text:
        raise NamingError("a name cannot hold the character U+0000", name.span, "remove it")
    refuse_hidden_index(scope, name, implied)
    for earlier in scope.names.run_together.get(text, ()):
        _refuse_new_reading(scope, earlier, text, name)
    if implied and scope.is_a_claim:
        _refuse_in_a_claim(scope.model, name)
    if implied:
        scope.model.journal.put(scope.model.undeclared, text, name.span)
    if implied and not name.quoted:
        for part in filter(None, [*parts_of(text), member_it_may_be(scope, text)]):
            scope.model.journal.append_at(scope.names.run_together, canonical(part), text)
    return text


def _refuse_new_reading(scope: Scope, earlier: str, text: str, name: ast.Name) -> None:
    """Refuse the new name `text` if it is the last of those that the name `earlier` could be built from."""
    message = f"`{earlier}` above was read as one name, but with `{text}` it would not be"
    if member_it_may_be(scope, earlier) == text:
        raise NamingError(message, name.span, f"write `{text}` there too, or declare `{earlier}` if it is one name")
    parts = parts_of(earlier)
    spellings = [(part, part.upper()) if earlier in scope.model.variables else (part,) for part in parts]
    if all(any(canonical(each) == text or scope.names.spelled(each) for each in its) for its in spellings):
        several, one = f"event {', '.join(dict.fromkeys(parts))}", f"event {earlier}"
        hint = f"declare `{several}` first, or `{one}` if it is one name"
        first = scope.model.undeclared.get(earlier)
        edits = [Edit.above(first, each) for each in (several, one) if first and not _under_a_tilde(earlier)]
        if _under_a_tilde(earlier):
            hint = f"for the complement, write `not {name.text}` there; otherwise declare `event {earlier}` first"
        raise NamingError(message, name.span, hint, hinted=edits)


def fresh_indices(scope: Scope, taken: Collection[str], order: str) -> Iterator[str]:
    """Names for the index of a list, which are these letters and then longer ones, and mean nothing else."""
    names = scope.names
    factors = {part for text in taken if len(text) == 2 and text != "pi" for part in letters(text)}  # the `i` of `ai`
    for text in (letter + "x" * more for more in count() for letter in order):
        is_known = names.spelled(text) or names.values_in_any_case(text) or names.variables_in_any_case(text)
        if not (is_known or text in taken or text in factors or text in scope.bound):
            yield text


def letters(text: str) -> list[str]:
    """The one-letter names, such as `A` and `B2`, that the text runs together; empty if it is no such run."""
    parts = _LETTER.findall(text)
    return parts if len(parts) > 1 and "".join(parts) == text else []


def factors_of(scope: Scope, text: str) -> list[str]:
    """The one-letter names that a new name is the product of, if it is one.

    All are known, but the first may be a new coefficient: of value symbols, as in `kx`, or of variables, as in `E[aX]`.
    """
    parts = letters(text)
    if not parts or len(set(map(canonical, parts))) < len(parts):
        return []
    if all(is_a_symbol(scope, part) or scope.names.spelled(part) or _is_pi(scope, part) for part in parts):
        return parts
    first, *rest = parts
    are_averaged = scope.is_averaging and first.islower() and all(part in scope.model.variables for part in rest)
    return parts if len(first) == 1 and (are_averaged or all(is_a_symbol(scope, part) for part in rest)) else []


def is_a_symbol(scope: Scope, text: str) -> bool:
    """Whether it is an index, or stands for each value of a variable."""
    return text in scope.bound or scope.roles.is_a_value(text)


def _is_pi(scope: Scope, text: str) -> bool:
    return text == "π" and constants.is_free(scope, text)


def parts_of(text: str) -> list[str]:
    """The names that this one would be built from, were they known."""
    if plain := _under_a_tilde(text):
        return [plain]
    if glued := _GLUED.fullmatch(text[:_LONGEST_NAME]):
        return [part for part in glued.groups() if part]
    parts = letters(text)
    if _GLUED_LETTERS.fullmatch(text[:_LONGEST_NAME]):
        parts = [part for part in parts if part[0].isupper()]
    return [part for at, part in enumerate(parts) if not (part == "U" and 0 < at < len(parts) - 1)]


def _under_a_tilde(text: str) -> str:
    """The `A` of `Ã`, which some books write for the complement; otherwise empty."""
    found = None if text.isascii() else re.fullmatch("([A-Z])\u0303(_?[0-9]+)?", unicodedata.normalize("NFD", text))
    return found[1] + (found[2] or "") if found else ""


def likely_meaning(scope: Scope, name: ast.Name) -> tuple[str, list[Edit]] | None:
    """A hint and its edits, if the name looks like known events glued together or to operators, or like a repeat."""
    text = name.text
    if len(text) > _LONGEST_NAME or (_LETTER.fullmatch(text) and not _under_a_tilde(text)):
        return None
    if negated := _negated_event(scope, text):
        return f"for the complement, write `not {negated}`", [Edit(name.span, f"not {negated}")]
    parts = letters(text)
    if len(set(parts)) < len(parts) and all(_event_named(scope, part) == part for part in parts):
        return f"repeated trials are different events: name them `{parts[0]}1`, `{parts[0]}2`, …", []
    logic = _as_logic(scope, text)
    return (f"write `{logic}`", [Edit(name.span, logic)]) if logic and " " in logic else None


def _event_named(scope: Scope, text: str) -> str | None:
    """The known name that is or may become an event. One letter may be in the other case."""
    names, variables = scope.names, scope.model.variables
    found = names.spelled(text) or (names.variables_in_any_case(text) if _LETTER.fullmatch(text) else [])
    events = (variables[known] for known in found if known in variables)
    return next((each.name for each in events if each.kind is Kind.EVENT or each.origin is Origin.PROVISIONAL), None)


def _negated_event(scope: Scope, text: str) -> str | None:
    """The `A` of `notA`, `Ac` or `Ã`."""
    matches = (re.fullmatch(pattern, text) for pattern in _NEGATIONS)
    operands = (_under_a_tilde(text), *(found[1] for found in matches if found))
    return next((each for each in operands if each and scope.names.spelled(each) and _event_named(scope, each)), None)


def _as_logic(scope: Scope, text: str) -> str | None:
    """`AcUB` as `not A or B`, and `ab` as `A and B`. Only names of one letter may stand with nothing between."""

    @cache
    def read_from(start: int, one_letter: bool) -> str | None:
        for end in range(len(text), start, -1):
            negated = _negated_event(scope, text[start:end])
            if not (event := negated or _event_named(scope, text[start:end])):
                continue
            is_a_letter = _LETTER.fullmatch(event) is not None
            if one_letter and not is_a_letter:
                continue
            operand = f"not {event}" if negated else event
            if end == len(text):
                return operand
            for glue, word in _CONNECTIVES.items():
                found = re.match(f"_?{glue}_?", text[end:])
                is_a_word = glue in ("u", "n") and text.islower() and text.isalpha() and text[start:end] != event
                if found and not is_a_word and (rest := read_from(end + found.end(), False)):  # `bus` is no `B or S`
                    return f"{operand} {word} {rest}"
            if is_a_letter and (rest := read_from(end, True)):
                return f"{operand} and {rest}"
        return None

    return read_from(0, False)


def _is_a_slip(written: str, meant: str) -> bool:
    """Whether one letter was added, dropped or changed, or two were swapped. `Test1` is no slip for `Test2`."""
    if written == meant or abs(len(written) - len(meant)) > 1 or len(meant) > _LONGEST_NAME:
        return False
    if re.findall(r"\d+", written) != re.findall(r"\d+", meant):
        return False
    a, b = written.casefold(), meant.casefold()
    at = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[at:], b[at:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or a[1::-1] + a[2:] == b


def _meant_by(written: str, known: Iterable[str]) -> str | None:
    """The first known name for which this one may be a slip."""
    near = (name for name in known if _is_a_slip(written, name))
    return next((name for name in near if len(re.sub(r"[\d_]", "", name)) >= _FEWEST_LETTERS), None)


def _refuse_in_a_claim(model: FactBase, name: ast.Name) -> None:
    """Refuse a typo for a known name, in a claim that has facts above it."""
    if model.facts and (meant := _meant_by(name.text, model.names.everything())):
        hint = f"did you mean `{text_of(RandomVar(meant))}`? If it is new, declare it with `event`, `var` or `param`"
        edits = [Edit(name.span, text_of(RandomVar(meant)))]
        raise NamingError(f"`{name.text}` is not known", name.span, hint, hinted=edits)


def refuse_misspelt_keyword(scope: Scope, name: ast.Name, opens: bool) -> None:
    """Refuse the `chek` of `chek P(A) = 1`. `opens` says that the name starts its statement."""
    if opens and (form := FORMS.get(word := name.text.lower())) and (word == "vary" or not scope.may_create):
        raise NotationError(f"this `{name.text}` line cannot be read", name.span, form)
    keywords = (word for word in sorted(KEYWORDS) if (word in OPENING_KEYWORDS) == opens)
    for meant in (word for word in keywords if opens or len(word) >= _FEWEST_LETTERS):
        if len(name.text) > 1 and _is_a_slip(name.text.lower(), meant):
            hint = f"did you mean `{meant}`? For an unknown number, write `*` after it"
            edits = [Edit(name.span, meant)]
            raise NotationError(f"`{name.text}` is no keyword, and is not known", name.span, hint, hinted=edits)


def suspects(model: FactBase, facts: Sequence[Fact], query: Query) -> list[str]:
    """Notes on names that occur once and look like slips, where they may be why these facts leave a question open."""
    asked = model.subjects(query)
    at_hand = {*asked, *(name for fact in facts for name in model.subjects(fact.content))}
    counts = Counter(name for fact in model.facts for name in _names_in(fact))
    counts.update(part for variable in model.variables.values() for part in variable.parts)
    notes = []
    for name, span in model.undeclared.items():
        others = (
            model.names.everything()
            if name in at_hand
            else (each for each in model.names.in_order() if each in at_hand)
        )
        if counts[name] == 1 and (meant := _meant_by(name, others)) and not (name in asked and meant not in at_hand):
            place = f"line {span.line}, column {span.column}"
            notes.append(f"`{name}` {_ONCE}, at {place}; did you mean `{text_of(RandomVar(meant))}`?")
    return notes


def is_on_a_suspect(note: str) -> bool:
    """Whether the note is one that `suspects` gave."""
    return f"` {_ONCE}," in note


def _names_in(fact: Fact) -> set[str]:
    match fact.content:
        case Edges(pairs):
            return {name for pair in pairs for name in pair}
        case Draw(targets, _, law, _, parents):
            return {*targets, *parents, *(part.name for part in walk(*law_terms(law)) if isinstance(part, Param))}
    terms = terms_of(fact.content) if isinstance(fact.content, Claim) else ()
    return {part.name for part in walk(*terms) if isinstance(part, RandomVar | Param)}
