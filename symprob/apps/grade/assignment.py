"""The sheet as one student gets it: its problems, and each question with its facts and its right answer."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import groupby

from symprob import limits
from symprob.apps.grade.marks import SheetQuestion
from symprob.apps.grade.own_words import Statements
from symprob.apps.grade.phrasing import sentences_in
from symprob.apps.grade.vocabulary import numbers_in_text, with_decimal_points
from symprob.errors import ModelError, UnsupportedError
from symprob.inference.unroll import symbol_values
from symprob.limits import Limits
from symprob.maths.numbers import Scalar, exact_text, is_rational, parameters, to_sympy, with_decimals
from symprob.model.claims import Best, Query
from symprob.model.facts import FactBase
from symprob.model.terms import APPROXIMATIONS, Moment, Op, Prob, Term, free_symbols, walk, with_values
from symprob.questions import query_of
from symprob.resolve.parameter_indices import parameters_set
from symprob.results import Answer, Choice, Failure, Result, SheetHeading, Table, ValueAnswer, Verdict
from symprob.runner import Runner
from symprob.sheets import SheetPlace
from symprob.source import Source
from symprob.syntax import ast
from symprob.teaching.check.rounding.normal_table import needs_a_table
from symprob.workspace import Bound, Workspace

_MOST_ROWS = 200  # of a table that may be answered a row at a time
_IN_GENERAL = re.compile(
    r"(?i)\b(?:in general|generally|always|necessarily|guaranteed|implied by|asserted by|must it|does it follow"
    r"|true ?(?:or|/) ?false)\b"
)
_ASKS = re.compile(r"(?i)[?？]|\b(?:find|calculate|compute|determine)\b")
_ASKS_FOR_A_CHANCE = re.compile(
    r"(?i)\b(?:(?:what is|what's|find|calculate|compute) the (?:probability|chance)|how likely)\b"
)
_ASKS_FOR_MORE = re.compile(
    r"(?i)\b(?:how (?:many|much|long)|(?:the|what) (?:number|value|odds|ratio)|expect|mean\b|times)"
)
_HAS_A_THIRD_ANSWER = re.compile(
    r"(?i)\b(?:sometimes|never|depends|possible|ever|(?:cannot|can't|can not) (?:be|say|tell)|undetermined|unknown"
    r"|(?:enough|insufficient) information|always false)\b"
)


@dataclass(frozen=True, eq=False)
class GradedQuestion:
    """A question of the sheet. Its `setting` has the facts that stand where it is asked."""

    heading: SheetQuestion
    setting: Workspace
    query: Query
    key: Answer
    wording: str  # the sentences of the statement that ask it
    rows: tuple[Term, ...] = ()  # of a table, which may be answered one at a time
    approximation: str = ""  # the one of `APPROXIMATIONS` that is asked for; `query` is then the exact probability

    @cached_property
    def asks_for_a_probability(self) -> bool:
        """By its query; or by its words, where the sheet works it out as arithmetic such as `1/5!`."""
        words = self.heading.statement or self.heading.setup
        if isinstance(self.query, Op) and _ASKS_FOR_A_CHANCE.search(words):
            return not _ASKS_FOR_MORE.search(words) and not any(isinstance(x, Moment) for x in walk(self.query))
        return isinstance(self.query, Prob)

    @property
    def takes_calculus(self) -> bool:
        """Whether it is an approximation, or its problem has a continuous or an unbounded variable."""
        return bool(self.approximation or self.setting.model.infinite)

    @property
    def asks_for_a_function(self) -> bool:
        """Whether its key is a formula in a variable's value, or is in pieces."""
        if not (self.takes_calculus and isinstance(self.key, ValueAnswer) and isinstance(self.query, Term)):
            return False
        return bool(free_symbols(self.query)) or bool(to_sympy(self.key.exact).is_Piecewise)

    @property
    def quantity(self) -> Term | None:
        """What a chain that answers it starts with. A claim has none."""
        if isinstance(self.query, Best):
            return self.query.as_argmax()
        return self.query if isinstance(self.query, Term) else None

    @property
    def holds(self) -> bool | None:
        """Whether the answer to a claim is yes. One that may fail is false, if asked whether it always holds."""
        if not isinstance(self.key, Verdict):
            return None
        words = f"{self.heading.setup} {self.heading.statement}"
        if self.key.verdict == "depends" and _IN_GENERAL.search(words) and not _HAS_A_THIRD_ANSWER.search(words):
            return False
        return {"yes": True, "no": False}.get(self.key.verdict)


@dataclass(frozen=True, eq=False)
class SheetProblem:
    """The questions that share a model. A file without `problem` lines is one, with no label."""

    label: str
    setup: str
    questions: tuple[GradedQuestion, ...]
    facts: str  # as they are written

    @cached_property
    def statements(self) -> dict[str, str]:
        """The statement of each part, by its label."""
        return {each.heading.part: each.heading.statement for each in self.questions}

    @property
    def text(self) -> str:
        """All that the student is told."""
        return "\n".join([self.setup, *self.statements.values()])

    @cached_property
    def givens(self) -> frozenset[Fraction]:
        return frozenset(numbers_in_text(f"{self.text}\n{self.facts}\n{with_decimal_points(self.text)}"))

    @cached_property
    def is_normal(self) -> bool:
        """Whether an answer is read from the normal distribution."""
        return any(isinstance(each.key, ValueAnswer) and needs_a_table(each.key.exact) for each in self.questions)

    @cached_property
    def names_of_numbers(self) -> frozenset[str]:
        """The names that are mathematics even among words."""
        model = self.model
        if not any(each.takes_calculus for each in self.questions):
            return frozenset(model.names.quantities)
        letters = {name.lower() for name in model.variables if len(name) == 1 and model.has_infinitely_many(name)}
        return frozenset({*model.names.quantities, *(letters - {"a", "i"}), "∞", "oo", "π"})

    @property
    def model(self) -> FactBase:
        """The one with all the problem's names."""
        return self.questions[-1].setting.model


@dataclass(frozen=True)
class _Asked:
    statement: ast.Question
    bound: Bound
    answer: Answer
    place: SheetPlace
    facts: Hashable


@dataclass
class _Written:
    """What has been asked so far, and the text of each problem's facts."""

    asked: list[_Asked] = field(default_factory=list)
    facts: dict[int, list[str]] = field(default_factory=dict)


class _Listing(Runner):
    """Runs the whole file, so that a fault in it shows before any student is marked."""

    def __init__(self, its_limits: Limits, student: str) -> None:
        super().__init__(its_limits, student)
        self.written = _Written()

    def execute(self, statement: ast.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        if not bound and not isinstance(statement, ast.Question | ast.SheetLine):
            self.written.facts.setdefault(self.place.problem_number, []).append(statement.span.text)
        return super().execute(statement, bound, asks)

    def ask(self, question: ast.Question | ast.Check, bound: Bound) -> Result:
        if isinstance(question, ast.Check):
            hint = "write a claim to prove as an equation followed by `?`"
            raise ModelError("a problem file cannot hold a `check`", question.span, hint)
        result = super().ask(question, bound)
        if isinstance(result, Answer):
            supposes = question.suppositions or parameters_set(self.workspace.model, bound)
            supposed = len(self.written.asked) if supposes else None
            facts = self.place.problem_number, self.workspace.model.journal.mark(), supposed
            self.written.asked.append(_Asked(question, bound, result, self.place, facts))
        return result


class _Replay(Runner):
    """Runs the facts above one question, and no others."""

    def __init__(self, its_limits: Limits, student: str, questions_above: int) -> None:
        super().__init__(its_limits, student)
        self._to_pass = questions_above

    def execute(self, statement: ast.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        if isinstance(statement, ast.Question) and asks:
            self._to_pass -= 1
        elif self._to_pass >= 0:
            yield from super().execute(statement, bound, asks)


class _Picking(Runner):
    """Runs only the sheet's own lines, which is enough to pick a student's numbers."""

    def execute(self, statement: ast.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        return super().execute(statement, bound, asks) if isinstance(statement, ast.SheetLine) else iter(())


def picks_for(source: Source, its_limits: Limits, student: str) -> Hashable:
    """What `vary` picks. Students with equal picks have one sheet."""
    picking = _Picking(its_limits, student)
    _run(picking, source)
    return picking.varied


def headings_of(source: Source, its_limits: Limits) -> list[SheetHeading]:
    """The sheet's title, problems and parts, with no fact stated and no question asked."""
    return [each for each in _run(_Picking(its_limits), source) if isinstance(each, SheetHeading)]


class Assignment:
    """A problem file that has been run for one student. Any error in it is raised.

    `doubts` are notes for the instructor, on questions that no student could get right.
    """

    def __init__(self, source: Source, its_limits: Limits, student: str = "") -> None:
        self.source, self.limits, self._student = source, its_limits, student
        listing = _Listing(its_limits, student)
        _run(listing, source)
        if not (all_asked := listing.written.asked):
            hint = "add one such as `P(A | B)`, or a claim that ends in `?`; the problem file comes first"
            raise ModelError(f"`{source.name}` asks no question", hint=hint)
        self.picks = listing.varied
        self._settings: dict[Hashable, Workspace] = {}
        self.problems: list[SheetProblem] = []
        for number, group in groupby(enumerate(all_asked), lambda each: each[1].place.problem_number):
            parts = (list(part) for _, part in groupby(group, lambda each: each[1].place.part))
            questions = tuple(
                self._question(at, asked, wording)
                for part in parts
                for (at, asked), wording in zip(part, _wordings(part[0][1].place, len(part)), strict=True)
            )
            facts = "\n".join(listing.written.facts.get(number, ()))
            self.problems.append(
                SheetProblem(questions[0].heading.problem, questions[0].heading.setup, questions, facts)
            )
        self.doubts = [doubt for each in self.problems for question in each.questions for doubt in _doubts(question)]

    @property
    def varies(self) -> bool:
        return bool(self.picks)

    @property
    def questions_as_set(self) -> list[SheetQuestion]:
        return [question.heading for problem in self.problems for question in problem.questions]

    def keys_beside(self, problem: SheetProblem) -> list[Scalar]:
        """The right values in the sheet's other problems."""
        keys = (question.key for each in self.problems if each is not problem for question in each.questions)
        return [key.exact for key in keys if isinstance(key, ValueAnswer)]

    @cached_property
    def wording(self) -> Statements:
        """Every statement of the sheet, to know a copy of one by."""
        texts = [text for each in self.problems for text in (each.setup, *each.statements.values())]
        return Statements(texts, frozenset().union(*(each.givens for each in self.problems)))

    def _setting(self, at: int, asked: _Asked) -> Workspace:
        if asked.facts not in self._settings:
            replay = _Replay(self.limits, self._student, at)
            _run(replay, self.source)
            with limits.applied(self.limits):
                settings = parameters_set(replay.workspace.model, asked.bound)
                replay.workspace.set_parameters(settings, asked.statement.span)
                for fact in asked.statement.suppositions:
                    replay.workspace.state(fact, asked.bound)
                replay.workspace.check_facts()
            self._settings[asked.facts] = replay.workspace
        return self._settings[asked.facts]

    def _question(self, at: int, asked: _Asked, wording: str) -> GradedQuestion:
        setting, place, key = self._setting(at, asked), asked.place, asked.answer
        with limits.applied(self.limits):
            query = query_of(setting, setting.scope(asked.bound, may_create=False), asked.statement.claim, asked.bound)
            rows: tuple[Term, ...] = ()
            if isinstance(query, Term) and isinstance(key, Table) and len(key.rows) <= _MOST_ROWS:
                symbols = free_symbols(query)
                cases = () if any(map(setting.model.is_endless, symbols)) else symbol_values(setting.model, symbols)
                rows = tuple(with_values(query, case) for case in cases)
            method = query.kind if isinstance(query, Moment) and query.kind in APPROXIMATIONS else ""
            if method and isinstance(query, Moment):
                query = Prob(query.operands[0], query.given)
            text = _key_text(key, as_in_a_book=bool(method or setting.model.infinite))
            heading = SheetQuestion(
                key.query, place.problem, place.part, place.points, place.setup, place.statement, text
            )
        return GradedQuestion(heading, setting, query, key, wording, rows, method)


def _wordings(place: SheetPlace, count: int) -> list[str]:
    """For each question of a part, a sentence if as many ask something; else its statement or the problem's last."""
    sentences = sentences_in(place.statement or place.setup)
    asking = [each for each in sentences if _ASKS.search(each)]
    return asking if len(asking) == count > 1 else [place.statement or (asking or sentences)[-1]] * count


def _key_text(key: Answer, as_in_a_book: bool) -> str:
    match key:
        case ValueAnswer() if as_in_a_book and not is_rational(key.exact):
            from symprob.render.formulas import formula_cases, formula_text

            cases = "; ".join(map(" ".join, formula_cases(key.exact))) or formula_text(key.exact)
            return cases if parameters(key.exact) or key.decimal is None else f"{cases} (about {key.decimal:.5g})"
        case ValueAnswer():
            return with_decimals(key.exact)[0]
        case Verdict():
            return key.verdict
        case Choice():
            return " or ".join(", ".join(values) for values in key.best)
        case Table() if len(key.rows) <= _MOST_ROWS:
            rows = (row for row in key.rows if row.exact is not None)
            return "; ".join(f"{', '.join(row.values)}: {exact_text(row.exact or 0)}" for row in rows)
    return ""


def _doubts(question: GradedQuestion) -> Iterator[str]:
    """Notes on an answer that the facts leave open, since a slip in the problem would cost the whole class."""
    answer = question.key
    is_open = isinstance(answer, Verdict) and question.holds is None
    if is_open or answer.kind in ("range", "undefined"):
        yield f"the facts do not settle `{answer.query}`, so every answer to it goes to review"


def _run(runner: Runner, source: Source) -> list[Result]:
    results = []
    for result in runner.stream(source):
        if isinstance(result, Failure):
            if isinstance(result.error, UnsupportedError):
                result.error.hint = (
                    "nothing was graded, since a question has no key; take it off the sheet, and mark it yourself"
                )
            raise result.error
        results.append(result)
    return results
