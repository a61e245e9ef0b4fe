"""New names that are one slip of the finger away from a known name or a keyword."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from symprob.errors import NamingError, NotationError
from symprob.model.claims import Claim, Edges, Fact, Query, terms_of
from symprob.model.draws import Draw, law_terms
from symprob.model.stated import FactBase
from symprob.model.terms import Param, RandomVar, walk
from symprob.model.wording import text_of
from symprob.syntax import tree
from symprob.syntax.context import KEYWORDS, OPENING_KEYWORDS

_FEWEST_LETTERS = 4  # shorter names, such as `Ill` and `All`, differ by one letter on purpose
_LONGEST_NAME = 200
_ONCE = "occurs only once"


def is_a_slip(written: str, meant: str) -> bool:
    """Whether one letter was added, dropped or changed, or two were swapped. `Test1` is no slip for `Test2`."""
    if written == meant or abs(len(written) - len(meant)) > 1 or len(meant) > _LONGEST_NAME:
        return False
    if re.findall(r"\d+", written) != re.findall(r"\d+", meant):
        return False
    a, b = written.casefold(), meant.casefold()
    at = next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[at:], b[at:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or a[1::-1] + a[2:] == b


def meant_by(written: str, known: Iterable[str]) -> str | None:
    """The first known name for which this one may be a slip."""
    near = (name for name in known if is_a_slip(written, name))
    return next((name for name in near if len(re.sub(r"[\d_]", "", name)) >= _FEWEST_LETTERS), None)


def refuse_in_a_claim(model: FactBase, name: tree.Name) -> None:
    """As a new name it would be free, and make a true step wrong."""
    if model.facts and (meant := meant_by(name.text, model.names.everything())):
        hint = f"did you mean `{text_of(RandomVar(meant))}`? If it is new, declare it with `event`, `var` or `param`"
        raise NamingError(f"`{name.text}` is not known", name.span, hint)


def refuse_misspelt_keyword(name: tree.Name, opens: bool) -> None:
    """`chek P(A) = 1` would be a fact about a parameter `chek`. `opens` says that the name starts its statement."""
    keywords = (word for word in sorted(KEYWORDS) if (word in OPENING_KEYWORDS) == opens)
    for keyword in (word for word in keywords if opens or len(word) >= _FEWEST_LETTERS):
        if len(name.text) > 1 and is_a_slip(name.text.lower(), keyword):
            hint = f"did you mean `{keyword}`? For an unknown number, write `*` after it"
            raise NotationError(f"`{name.text}` is no keyword, and is not known", name.span, hint)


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
        if counts[name] == 1 and (meant := meant_by(name, others)) and not (name in asked and meant not in at_hand):
            place = f"line {span.line}, column {span.column}"
            notes.append(f"`{name}` {_ONCE}, at {place}; did you mean `{text_of(RandomVar(meant))}`?")
    return notes


def is_on_a_suspect(note: str) -> bool:
    return f"` {_ONCE}," in note


def _names_in(fact: Fact) -> set[str]:
    match fact.content:
        case Edges(pairs):
            return {name for pair in pairs for name in pair}
        case Draw(targets, _, law, _, parents):
            return {*targets, *parents, *(part.name for part in walk(*law_terms(law)) if isinstance(part, Param))}
    terms = terms_of(fact.content) if isinstance(fact.content, Claim) else ()
    return {part.name for part in walk(*terms) if isinstance(part, RandomVar | Param)}
