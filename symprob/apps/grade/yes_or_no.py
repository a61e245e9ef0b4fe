"""Reads a yes or a no from a student's sentences, such as `They are dependent` for `A ⊥ B?`.

Only plain forms count. A sentence that has the claim's word in any other way makes the answer unclear.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from symprob.apps.grade.misgivings import NEGATION
from symprob.apps.grade.phrasing import LONGEST_SEARCHED, SO, STOPS, sentences_in
from symprob.apps.grade.rows import TextRow
from symprob.apps.grade.tidying import BREAK
from symprob.model.claims import Disjoint, Independence, Query, Relation
from symprob.model.terms import Op

_CLAUSE_END = re.compile(
    rf"(?i)[,:(]|\s[-–—]\s|\b(?=(?:because|since|{SO}|but|which|meaning|making"
    r"|and (?:that|this|they|are|is|the events))\b)"
)
_REASON = re.compile(r"(?i),? (?:because|since|as)\b")
_NAMED_IN_BRACKETS = re.compile(r" \(\W{0,2}\w{1,6}(?:\(\w{1,6}\))?\W{0,2}\)")  # the `(A)` of `rain (A)`
_SUPPOSES = re.compile(
    r"(?i)\b(?:if|iff|whether|when|where|unless|provided|in case|requires?|H0|decide|would|were"
    r"|hypothes\w*|at first|initially|^\W*(?:show|prove)"
    r"|assum\w*|suppos\w*|in order|(?<!appear )(?<!seem )(?<!s )(?<!said )to be \w+(?:dent|joint))\b"
)
_IS_GENERAL = re.compile(r"(?i)\b(?:check|test|must|need|defin\w+|rule for|for example)\b|^\W*(?:any )?two events\b")
_OPENS_A_CONCLUSION = re.compile(rf"(?i)\W*(?:{SO}|but|which means|meaning|making)\b")
_CASTS_DOUBT = re.compile(
    r"(?i)\b(?:no (?:way|reason)|false|reject|none|unlikely|hardly|rather than|necessarily"
    r"|may|might|could|who|in one sense)\b"
)
_BARE = re.compile(
    rf"(?i)\W*(?:(?:{SO}|the|my|answer|ans|solution|is)\b\W*)*"
    r"(?:(?P<yes>yes|true|guaranteed to be true|да|sí|oui|ja)|no|nope|нет|nein"
    r"|(?:guaranteed to be )?false|not guaranteed(?: to be true)?"
    r"|not (?:always|necessarily|in general)(?: true)?|not true(?: in general)?)"
    r"(?:\W*$|\s+(?=(?:they|it|the|these|this|those|because|since|as|we|there|both|not)\b|\.?\d|P\())"
)
_VERDICT = re.compile(
    r"(?i)(?:\b(?:statement|claim|equation|identity)(?:(?: that)? [“\"][^”\"]{1,200}[”\"])?|(?:⊥|\\perp)[^=]{1,30})"
    r" (?:(?P<yes>is true|holds)|is false)(?:\W*$|,? (?:as|because|since)\b)"
)
_COPULA = (
    r"\b(?:are|is|be|being|seems?|appears?|looks?|them|aren|isn|arent|isnt|son|são|sont|sind|события|они|являются)\b"
    r"|['’]re\b"
)
_BETWEEN = (
    r"(?:\W+(?:t|not|non|pas|nicht|не|to|be|an?|also|indeed|therefore|thus|in|fact|\w+ly"
    r"|pairwise|conditional|considered)\b)*"
)
_AUXILIARY = re.compile(r"(?i)(?:\b(?:(?:do|does|can|could) ?not|(?:do|does|ca)n['’]?t|não|no|ne|не)\s+)?$")
_AFFECTS = re.compile(
    r"(?i)\b(?:(?P<un>un)?(?:related|correlated|associated)|depends?|[ae]ffects?|influences?|relationship)\b"
)
_OVERLAP = re.compile(r"(?i)^\D*\b(?:both (?:can )?(?:happen|occur)|same time|overlap)\D*$")  # with no numbers
_EXPLAINS = re.compile(r"(?i)\b(?:not|n['’]t) (?:\w+ )?(?:affect|influence|depend|change|mean|disjoint|mutually)")
_DENIES_OUTRIGHT = re.compile(
    r"(?i)(?:\bnot|n['’]t)(?:\W*$| ?[.,;!]| (?:\w+ )?(?:equal|same|hold|true|match|the case|\w*dependent|\d|P\())"
)
_TURNS_ROUND = re.compile(r"(?i)\\not|\b(?:wrong|fail|against|not (?:in)?depend|not disjoint|not mutually)")
_OPPOSED = {"=": r"differ|change|affect|\bdepend", ">": r"less|smaller|lower", "<": r"more|greater|larger|higher"}
_NAMES_INDEPENDENCE = re.compile(r"(?i)⊥|⫫|\\perp|d-sep|ind[eé]pend|unabh|независ|독립|独立|獨立")
_NAMES_DEPENDENCE = re.compile(r"(?i)\b(?:depend|associated|related)")
_PAIR_ASKED = re.compile(r"(?:disjoint )?(\w+)(?: ⊥|,) (\w+)")
_LONE_WORD = re.compile(r"\W*[^\W\d]+\W*")
_PAIR_SAID = re.compile(
    rf"(?i:\W*(?:yes|no|{SO}|the|events)\b)*[\s,:•*-]*(\w+)(?: +and +| ?[,&] *)(\w+) +are (?:not )?(?:mutually )?\w+"
    r"(?:\W*$|,? (?:because|since|as)\b(?! well)(?!.*(?:dependent|disjoint|exclusive)))"
)


class Stance(Enum):
    """What some words say of the claim."""

    AFFIRMS = auto()
    DENIES = auto()
    UNCLEAR = auto()

    @classmethod
    def of(cls, holds: bool) -> "Stance":
        return cls.AFFIRMS if holds else cls.DENIES


@dataclass(frozen=True)
class Said:
    stance: Stance
    row: TextRow
    sentence: str = ""


@dataclass(frozen=True)
class _Wording:
    """The words that affirm a claim, and those that deny it."""

    affirms: str
    denies: str

    @cached_property
    def word(self) -> str:
        return rf"\b(?:(?P<yes>{self.affirms})|{self.denies})\b"

    @cached_property
    def after_a_copula(self) -> re.Pattern[str]:
        return re.compile(rf"(?i)(?:{_COPULA}){_BETWEEN}\W+{self.word}")

    @cached_property
    def alone(self) -> re.Pattern[str]:
        return re.compile(
            rf"(?i)[^\w¬!~]*(?:(?:{SO}|no\b(?! )|yes|answer|and|not|conditionally|statistically)\b\W*)*"
            rf"{self.word}(?: events)?\s*"
        )


_INDEPENDENT = _Wording(
    r"ind[eié]?p[ea]n?di?[ae]n?t\w{0,2}|d-separated|unabhängig|независим\w*",
    r"d[eé]p[ea]ndi?[ae]nt\w{0,2}|d-connected|abhängig|зависим\w*",
)
_DISJOINT = _Wording(r"disjoint(?:ed)?|mutually exclusive|exclusive", r"joint(?! prob)|overlapping")
_WORDINGS: dict[type, _Wording] = {Independence: _INDEPENDENT, Disjoint: _DISJOINT}


def said_of(claim: Query, statement: str, rows: Sequence[TextRow], is_alone: bool) -> list[Said]:
    """Every yes and no about the claim. A bare one counts only if the claim `is_alone` in being asked there."""
    wording, texts = _WORDINGS.get(type(claim)), _texts(rows)
    asked = [each for row in rows for each in sentences_in(row.written[:LONGEST_SEARCHED]) if "?" in each]
    if checklist := next((row for row, text in texts if re.search(r"\[[ xX]\]|[☐☑☒✗✘]", text)), None):
        return [Said(Stance.UNCLEAR, checklist)]
    asserted = assertions_in(rows, type(claim)) if wording else []
    asserted += _in_columns(rows, wording) if wording and is_alone else []
    meanings = {_yes_means(claim, wording, each) for each in (statement, *asked[-1:]) if each.strip()} or {True}
    yes_means = meanings.pop() if is_alone and len(meanings) == 1 else None
    bare = [
        Said(Stance.of(is_yes == yes_means), row)
        for at, (row, text) in enumerate(texts if yes_means is not None else ())
        for is_yes in _bare_words(text, is_first=not at)
    ]
    if bare and not asserted:
        bare += [Said(each, row) for row, text in texts for each in _implied(text, wording)]
    return [*bare, *asserted]


def are_verdicts(rows: Sequence[TextRow]) -> bool:
    """Whether all the rows open with a yes or a no, or all with a lone word such as `Independent`."""
    openings = [_CLAUSE_END.split(_statements(text)[0])[0] for _, text in _texts(rows)]
    styles = (_BARE.match, _INDEPENDENT.alone.fullmatch, _DISJOINT.alone.fullmatch)
    return len(openings) == len(rows) and any(all(map(style, openings)) for style in styles)


def said_of_its_pair(question: str, rivals: Sequence[str], said: Sequence[Said], rows: Sequence[TextRow]) -> list[Said]:
    """What is said of the two events that the question names.

    Nothing, if a sentence may be about several pairs, or may be an option that a word such as `False` answers.
    """
    sentences = (each for _, text in _texts(rows) for each in _statements(text) if not _PAIR_SAID.match(each))
    if any(_BARE.match(_CLAUSE_END.split(each)[0]) or _LONE_WORD.fullmatch(each) for each in sentences):
        return []
    asked = [
        frozenset(found.groups()) if (found := _PAIR_ASKED.fullmatch(each)) else None for each in (question, *rivals)
    ]
    named = [frozenset(found.groups()) if (found := _PAIR_SAID.match(each.sentence)) else None for each in said]
    is_plain = None not in asked and asked.count(asked[0]) == 1 and {*named} <= {*asked}
    return [each for each, pair in zip(said, named, strict=True) if is_plain and pair == asked[0]]


def _in_columns(rows: Sequence[TextRow], wording: _Wording) -> Iterator[Said]:
    """What a table's labelled row has under a heading such as `Independent?`."""
    for row in (each for each in rows if each.labels):
        answers = [(heading, bare) for heading, cell in row.cells if cell.isalpha() and (bare := _BARE.fullmatch(cell))]
        for heading, bare in answers:
            if asked := wording.alone.fullmatch(heading.rstrip("?")):
                affirms = bool(asked["yes"]) != bool(NEGATION.search(heading))
                is_the_only_one = len(answers) == sum(bool(re.search(wording.word, h, re.I)) for h, _ in row.cells) == 1
                yield Said(Stance.of(bool(bare["yes"]) == affirms) if is_the_only_one else Stance.UNCLEAR, row)


def assertions_in(rows: Sequence[TextRow], kind: type) -> list[Said]:
    """What the sentences say in so many words, of `Independence` or of being `Disjoint`."""
    return [
        Said(stance, row, sentence)
        for row, text in _texts(rows)
        for sentence in _statements(text)
        for stance in _assertions(sentence, _WORDINGS[kind], row)
    ]


def _texts(rows: Sequence[TextRow]) -> list[tuple[TextRow, str]]:
    """The words of each row, with a row that only finishes the sentence above joined to that."""
    texts: list[tuple[TextRow, str]] = []
    for row in (each for each in rows if each.kind in ("text", "heading")):
        text = row.text.replace(BREAK, " ")[:LONGEST_SEARCHED].strip()
        if texts and text[:1].islower() and re.search(r"[^\W\d]-?$", texts[-1][1]):
            row, above = texts.pop()
            text = f"{above} {text}"
        if text:
            texts.append((row, re.sub(r"(?i)\bin-? ?(?=dependent)", "in", text)))
    return texts


def _statements(text: str) -> list[str]:
    """The sentences without their stops, cut also at each semicolon."""
    return [each.rstrip(f" {STOPS}") for sentence in sentences_in(text) for each in sentence.split(";")]


def _yes_means(claim: Query, wording: _Wording | None, statement: str) -> bool | None:
    """Whether a bare yes affirms the claim, as it does not after `Are they dependent?`. None if that is unclear."""
    question = sentences_in(statement.partition("?")[0])[-1]
    if _TURNS_ROUND.search(question):
        return None
    if wording is None:
        link = claim.formula.operator if isinstance(claim, Relation) and isinstance(claim.formula, Op) else ""
        return None if NEGATION.search(question) or re.search(_OPPOSED.get(link[:1], "^$"), question, re.I) else True
    if wording is _DISJOINT:
        return True if re.search(_DISJOINT.affirms, question, re.I) else None
    affirms, denies = _NAMES_INDEPENDENCE.search(question), _NAMES_DEPENDENCE.search(question)
    return None if bool(affirms) == bool(denies) else bool(affirms)


def leans_the_other_way(stance: Stance, rows: Sequence[TextRow]) -> bool:
    """Whether anything in the work, such as a `≠` beside a yes, suggests that the opposite is meant."""
    text = " ".join(text for _, text in _texts(rows))
    is_spelt_out = _INDEPENDENT.after_a_copula.search(text) or _DISJOINT.after_a_copula.search(text)
    denies = (_DENIES_OUTRIGHT if is_spelt_out else NEGATION).search(_EXPLAINS.sub("", text))
    denies = denies or re.search(r"(?i)≠|\\neq?\b|!=|\bfalse\b|\bF\b$", text)
    return re.search(r"(?i)\b(?:but|contradict\w*|neither|none)\b", text) is not None or (
        stance is Stance.AFFIRMS and denies is not None
    )


def _bare_words(text: str, is_first: bool) -> Iterator[bool]:
    """Each yes or no that opens the work, is a row by itself, or is drawn as a conclusion."""
    clauses = [each for sentence in _statements(text) for each in _CLAUSE_END.split(sentence) if each.strip()]
    for at, clause in enumerate(clauses):
        follows = at > 0 and re.search(rf"(?i)\b(?:{SO}|ans(?:wer)?|sol(?:ution|n)?)\W*$", clauses[at - 1])
        is_concluded = follows or _OPENS_A_CONCLUSION.match(clause) or "answer" in clause.casefold()
        if (found := _BARE.match(clause)) and (is_concluded or (not at and (is_first or "I " not in text))):
            yield bool(found["yes"])
    if (found := _VERDICT.search(text)) and not _SUPPOSES.search(text) and not re.search(r"\\not|\bnot\b", text):
        yield bool(found["yes"])


def _implied(text: str, wording: _Wording | None) -> Iterator[Stance]:
    """What the reason for a bare yes or no says, which may be the opposite, or be about another property."""
    other = _DISJOINT if wording is _INDEPENDENT else _INDEPENDENT
    if wording is None:
        yield from [Stance.UNCLEAR] if re.search(r"(?i)\b(?:more|less) likely", text) else ()
    elif other.after_a_copula.search(text) or (wording is _INDEPENDENT and _OVERLAP.search(text)):
        yield Stance.UNCLEAR
    yield from _of_influence(text) if wording is _INDEPENDENT else ()


def influences_in(rows: Sequence[TextRow]) -> list[Said]:
    """What the sentences say of independence in other words, such as `it does not depend on`."""
    sentences = ((row, sentence) for row, text in _texts(rows) for sentence in _statements(text))
    return [Said(stance, row, sentence) for row, sentence in sentences for stance in _of_influence(sentence)]


def _of_influence(text: str) -> Iterator[Stance]:
    for clause in _CLAUSE_END.split(text):
        if (found := _AFFECTS.search(clause)) and not _SUPPOSES.search(clause):
            is_negated = NEGATION.search(clause[: found.start()]) or re.search(r"(?i)\b(?:is|has) no\b", clause)
            yield Stance.of(bool(found["un"]) != bool(is_negated))


def _assertions(sentence: str, wording: _Wording, row: TextRow) -> Iterator[Stance]:
    """What each clause asserts. A supposition lasts until a conclusion is drawn."""
    verdict = _REASON.split(sentence)[0]
    if (found := wording.alone.fullmatch(verdict)) and not re.search(rf"{re.escape(sentence)}\s*;", row.text, re.I):
        if row.kind != "heading" or "events" not in sentence:  # or else it is a title
            yield Stance.of(bool(found["yes"]) != bool(NEGATION.search(verdict)))
        sentence = sentence[len(verdict) :]
    is_supposed = has_asserted = False
    for clause in _CLAUSE_END.split(_NAMED_IN_BRACKETS.sub("", sentence)):
        is_supposed = (is_supposed and not _OPENS_A_CONCLUSION.match(clause)) or bool(_SUPPOSES.search(clause))
        if has_asserted and re.match(r"(?i)\W*but\b(?! also)", clause):
            yield Stance.UNCLEAR
        elif not is_supposed and not _IS_GENERAL.search(clause):
            stances = list(_in_clause(clause, wording))
            has_asserted |= bool(stances)
            yield from stances


def _in_clause(clause: str, wording: _Wording) -> Iterator[Stance]:
    if (found := wording.alone.fullmatch(clause)) and (_OPENS_A_CONCLUSION.match(clause) or NEGATION.search(clause)):
        yield Stance.of(bool(found["yes"]) != bool(NEGATION.search(clause)))
    for found in wording.after_a_copula.finditer(clause):
        auxiliary = _AUXILIARY.search(clause[: found.start()])
        start = auxiliary.start() if auxiliary else found.start()
        subject, verb, rest = clause[:start], clause[start : found.end()], clause[found.end() :]
        if (
            NEGATION.search(subject)
            or _CASTS_DOUBT.search(clause)
            or re.match(r"\s+or\b(?! (?:mutual|disjoint))", rest)
        ):
            yield Stance.UNCLEAR
        else:
            is_negated = bool(NEGATION.search(verb)) or verb.casefold().startswith("no ")
            yield Stance.of(bool(found["yes"]) != is_negated)
