"""Runs a sheet, and gathers what its handout or its key shows. A handout is given no answer, so it can show none."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import groupby, zip_longest
from string import ascii_lowercase

from symprob.api import Model
from symprob.errors import ModelError
from symprob.limits import Limits
from symprob.model.names import canonical
from symprob.pictures import pictures_for
from symprob.render.captions import points_words
from symprob.render.layout import Grid, Phrase, QueryPiece, WordsPiece
from symprob.render.printout import Illustration, PrintedFacts, PrintedItem, PrintedQuestion, Printout, WorkedAnswer
from symprob.resolve.new_names import letters
from symprob.results import Answer, Chain, Derivation, Failure, Result, SheetHeading, Verdict, WorkPart
from symprob.runner import Runner
from symprob.sheets import Picked, SheetPlace
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.printer import to_latex, to_text
from symprob.workspace import Bound

_SAMPLE = "Sample only: the numbers vary"
_ON_A_SAMPLE = (
    "this is a sample, with the first value of each `vary`; "
    "for the numbers that `grade` will mark, write each student's sheet with --student ID"
)
_TALLEST_PICTURE = 560  # pixels


@dataclass(frozen=True)
class _Typed:
    """A fact as it was read."""

    statement: ast.Statement

    @property
    def text(self) -> str:
        return to_text(self.statement)

    @property
    def latex(self) -> str:
        return to_latex(self.statement)


@dataclass
class _Answered:
    answer: Answer
    is_a_claim: bool
    pictures: list[Illustration] = field(default_factory=list)


@dataclass
class _Passage:
    """A problem's heading or a part's, with the facts and questions up to the next. The first has no heading."""

    place: SheetPlace
    heading: SheetHeading | None
    entries: list[ast.Statement | _Answered] = field(default_factory=list)

    @property
    def questions(self) -> list[_Answered]:
        """Those that `grade` marks, which a `check` is not."""
        answered = (each for each in self.entries if isinstance(each, _Answered))
        return [each for each in answered if not isinstance(each.answer, Derivation)]

    @property
    def points(self) -> Fraction:
        """A heading that states its points keeps them with no question, for work that is marked by hand."""
        count = len(self.questions)
        return Fraction(count) if self.place.points is None else max(count, 1) * self.place.points


class _Gathering(Runner):
    """Keeps each fact and each answer under its heading. For a key, it explains every question."""

    def __init__(self, its_limits: Limits, student: str, is_key: bool) -> None:
        super().__init__(its_limits, student)
        self.is_key = is_key
        self.passages = [_Passage(self.place, None)]

    @property
    def facts_at_hand(self) -> list[ast.Statement]:
        own = (each for each in self.passages if each.place.problem_number == self.place.problem_number)
        return [entry for each in own for entry in each.entries if isinstance(entry, ast.Statement)]

    def execute(self, statement: ast.Statement, bound: Bound, asks: bool) -> Iterator[Result]:
        if asks and not bound and (facts := _facts_in(statement)):
            entries = self.passages[-1].entries
            last = next((each for each in reversed(entries) if isinstance(each, ast.Statement)), None)
            if last is None or last.span != facts.span:
                entries.append(facts)
        return super().execute(statement, bound, asks)

    def ask(self, question: ast.Question | ast.Check, bound: Bound) -> Result:
        if isinstance(question, ast.Question):
            question = replace(question, explain=self.is_key)
        if isinstance(result := super().ask(question, bound), Answer):
            is_a_claim = isinstance(result, Verdict) and not result.query.startswith(("map(", "mle(", "argm"))
            self.passages[-1].entries.append(_Answered(result, is_a_claim))
        return result


def _facts_in(statement: ast.Statement) -> ast.Statement | None:
    """What it states, if anything. A loop may ask as well."""
    if isinstance(statement, ast.Loop):
        body = tuple(filter(None, map(_facts_in, statement.body)))
        return replace(statement, body=body) if body else None
    return None if isinstance(ast.innermost(statement)[0], ast.Question | ast.Check | ast.SheetLine) else statement


def printout_of(
    source: Source, its_limits: Limits, student: str, is_key: bool, digits: int
) -> tuple[Printout, list[str]]:
    """The handout or the key, and notes for the teacher. Any error in the sheet is raised."""
    runner = _Gathering(its_limits, student, is_key)
    notes = list(_run(runner, source))
    if not any(each.questions for each in runner.passages):
        hint = "add one such as `P(A | B)`, or a claim that ends in `?`"
        raise ModelError(f"`{source.name}` asks no question", hint=hint)
    problems = [list(group) for _, group in groupby(runner.passages, lambda each: each.place.problem_number)]
    if not any(each.questions for each in problems[0]):  # of what stands above the first problem, only these hold
        top = problems[0][0]
        is_in_symbols = is_key or not all(each[0].place.setup for each in problems[1:])
        top.entries = [each for each in top.entries if isinstance(each, ast.Convention) and is_in_symbols]
    items = [item for problem in problems for item in _items(_lettered(problem), runner.varied, is_key, digits)]
    details = [f"Total: {points_words(sum((each.points for each in runner.passages), Fraction()))}"]
    if student:
        details.append(f"Student: {student}")
    elif runner.varied:
        details.append(_SAMPLE)
        notes.append(_ON_A_SAMPLE)
    title = " ".join(runner.place.title.split()) or "Problem sheet"
    return Printout(title, tuple(details), is_key, tuple(items)), list(dict.fromkeys(notes))


def _run(runner: _Gathering, source: Source) -> Iterator[str]:
    """Yields the notes. A picture is drawn as its answer arrives, while the facts are as they were asked."""
    model = Model.with_runner(runner)
    drawn: set[tuple[int, str]] = set()
    for result in model.stream(source):
        if isinstance(result, Failure):
            raise result.error
        if isinstance(result, SheetHeading) and result.level != "sheet":
            runner.passages.append(_Passage(result.place, result))
        elif isinstance(result, Derivation):
            yield "a `check` is shown only in the key, and `grade` takes no sheet that has one"
        elif isinstance(result, Answer):
            yield from result.notes
            if runner.is_key and not (result.work and result.work.is_derivation):
                yield f"line {result.line}: the key has the answer to `{result.query}`, but not all of its working"
            for picture in (
                pictures_for(model, result, _helpful_pictures(runner.facts_at_hand)) if runner.is_key else ()
            ):
                # Only the shading of a distribution, and the path behind a verdict, are worth a second look.
                is_new = picture.kind in ("region", "distribution") or isinstance(result, Verdict)
                mark = runner.place.problem_number, picture.svg if is_new else picture.kind
                if mark not in drawn and picture.height <= _TALLEST_PICTURE:
                    drawn.add(mark)
                    runner.passages[-1].questions[-1].pictures.append(Illustration(picture.title, picture.svg))
    yield from model.take_notes()


def _helpful_pictures(facts: Sequence[ast.Statement]) -> list[str]:
    """The kinds, best first. A tree helps only if the facts come in stages, and a graph only if they state one."""
    nodes = [node for fact in facts for node in ast.walk(fact)]
    has_a_graph = any(isinstance(each, ast.Edges | ast.Load) for each in nodes)
    has_stages = any(isinstance(each, ast.Group | ast.Draw) and each.given for each in nodes)
    has_an_urn = any(isinstance(each, ast.Draw) and each.urn == "draws" for each in nodes)
    helps = {"tree": has_stages or has_an_urn, "graph": has_a_graph}
    return ["region", "distribution", "transitions", *filter(helps.get, helps)]


def _lettered(problem: list[_Passage]) -> list[_Passage]:
    """Where a problem has no words and no parts, its questions become (a), (b), …, as `grade` takes them."""
    first, *parts = problem
    if parts or first.place.setup or len(first.questions) < 2:
        return problem
    passages, waiting = [replace(first, entries=[])], list[ast.Statement | _Answered]()
    for entry in first.entries:
        (waiting if passages[1:] else passages[0].entries).append(entry)
        if isinstance(entry, _Answered) and not isinstance(entry.answer, Derivation):
            waiting = waiting or [passages[0].entries.pop()]
            at = len(passages)
            place = replace(first.place, part=ascii_lowercase[at - 1] if at <= len(ascii_lowercase) else str(at))
            passages.append(_Passage(place, SheetHeading(level="part", span=entry.answer.span, place=place), waiting))
            waiting = []
    passages[-1].entries += waiting
    return passages


def _items(problem: Sequence[_Passage], varied: Sequence[Picked], is_key: bool, digits: int) -> Iterator[PrintedItem]:
    """The facts of a passage that has words are for the key alone, and its questions are left to those words."""
    unshown = {each.name: each.text for each in varied if each.problem in ("", problem[0].place.problem)}
    stated = ast.names_under(*(each for part in problem for each in part.entries if isinstance(each, ast.Statement)))

    def picks(names: set[str]) -> list[Phrase]:
        names = names.union(*(name.split("_") for name in names))  # the `n` of `X_n`
        products = [parts for name in names if (stated | unshown.keys()).issuperset(parts := letters(name))]  # as `np`
        used = [name for name in unshown if name in map(canonical, names.union(*products))]
        lines = (ast.Comparison((ast.Name(name), ast.Number(unshown.pop(name))), ("=",)) for name in used)
        return [(QueryPiece(_Typed(ast.Relation(line))),) for line in lines]

    worked: set[Hashable] = set()
    for passage in problem:
        heading = passage.heading
        has_words = bool(heading and heading.statement)
        if heading:
            points = passage.points if heading.level == "part" else sum((each.points for each in problem), Fraction())
            yield replace(heading, place=replace(heading.place, points=points or heading.place.points))
        for are_facts, entries in groupby(passage.entries, lambda each: isinstance(each, ast.Statement)):
            if are_facts and (is_key or not has_words):
                facts = [each for each in entries if isinstance(each, ast.Statement)]
                yield from _facts(picks(ast.names_under(*facts)), facts)
            for each in (each for each in entries if isinstance(each, _Answered)):
                if not has_words and not isinstance(each.answer, Derivation):
                    if numbers := picks(set(re.findall(r"\w+", each.answer.query))):
                        yield PrintedFacts(tuple(numbers))
                    opening, end = ("Is it true that ", "?") if each.is_a_claim else ("Find ", ".")
                    yield PrintedQuestion((WordsPiece(opening), QueryPiece(each.answer.reading), WordsPiece(end)))
                if is_key:
                    yield from each.pictures
                    yield WorkedAnswer.of(_without_repeats(each.answer, worked), digits)


def _facts(phrases: list[Phrase], facts: Sequence[ast.Statement]) -> Iterator[PrintedFacts]:
    """The facts run on after the phrases, as far as each table that is typed in the sheet."""
    for fact in facts:
        tables = [each.table for each in ast.innermost(fact) if isinstance(each, ast.Data) and each.inline]
        words = to_text(fact) if tables else ""
        for table in tables:
            words = words.replace(f'"""{table}"""', "(the table below)")
        phrases.append((WordsPiece(words) if tables else QueryPiece(_Typed(fact)),))
        if tables:
            yield PrintedFacts(tuple(phrases), tuple(map(_grid, tables)))
            phrases = []
    if phrases:
        yield PrintedFacts(tuple(phrases))


def _grid(table: str) -> Grid:
    from symprob.io.data.delimited import Delimited, TextFile
    from symprob.io.data.table import Inline

    records = Delimited(TextFile(Inline(table)), has_header=False).records()
    columns = zip_longest(*(cells for _, cells in records if "".join(cells).strip()), fillvalue="")
    head, *rows = zip(*([(WordsPiece(cell.strip()),) for cell in column] for column in columns), strict=True)
    return Grid(head, tuple(rows), len(head))


def _without_repeats(answer: Answer, worked: set[Hashable]) -> Answer:
    """Leaves out a chain that an earlier part has shown, unless it is the last.

    A sentence may bear on later chains too, so one goes with its chain only where that just states what it solved for.
    """
    if answer.work is None:
        return answer
    kept: list[WorkPart] = []
    for at, part in enumerate(answer.work.parts, 1):
        lead = [each for each in kept[-1:] if not isinstance(each, Chain)]
        kept.append(part)
        if isinstance(part, Chain):
            shown = (*lead, *(line.expression.text for line in part.lines))
            if shown in worked and at < len(answer.work.parts) and (not lead or len(part.lines) <= 2):
                del kept[-1 - len(lead) :]
            worked.add(shown)
    return replace(answer, work=replace(answer.work, parts=tuple(kept)))
