"""Practice with a sheet: its problems as the handout has them, and the marks that `grade --hints` gives to the work.

The page has a box for each question, so no label has to be found. Nothing here gives an answer away.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from symprob.apps.grade.answers import names
from symprob.apps.grade.assignment import Assignment, GradedQuestion, headings_of
from symprob.apps.grade.candidate import Candidate
from symprob.apps.grade.chain_reading import Side
from symprob.apps.grade.choice import answer_for
from symprob.apps.grade.closeness import Fit, ValueJudge
from symprob.apps.grade.event_phrases import without_mentions
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.grader import MOST_PASSAGES, agreed, matchings_in, work_under
from symprob.apps.grade.loose_typing import is_loosely_typed
from symprob.apps.grade.marking import marks_for
from symprob.apps.grade.marks import Mark
from symprob.apps.grade.matching import MOST_MATCHINGS
from symprob.apps.grade.part_finder import PartRows
from symprob.apps.grade.problem_work import PartWork, ProblemWork, QuestionWork
from symprob.apps.grade.rows import TextRow, rows_of
from symprob.apps.grade.vocabulary import NUMBER
from symprob.apps.grade.working import Fault
from symprob.apps.handouts import printout_of
from symprob.apps.web.requests import Message
from symprob.errors import FileError
from symprob.io.documents import bounds
from symprob.io.documents.block_writer import BlockWriter, cleaned_text
from symprob.io.documents.blocks import Document
from symprob.io.documents.tex_formulas import typed_formula_rows
from symprob.io.documents.tex_stream import TexStream
from symprob.io.documents.typed_formulas import FORMULA, formula_in
from symprob.limits import Limits
from symprob.model.terms import Prob
from symprob.model.unparse import Unparsed, text_of
from symprob.render.captions import caption
from symprob.render.decimals import DEFAULT_DIGITS
from symprob.render.html import heading_html, prose_html, question_html, step_html
from symprob.render.layout import Block, Line, Phrase, QueryPiece, Remark, SignPiece, WordsPiece
from symprob.render.printout import PrintedFacts, PrintedQuestion
from symprob.results import SheetHeading, ValueAnswer
from symprob.source import Source
from symprob.syntax import ast
from symprob.syntax.parser import parse

_MOST_NAMES = 12
_VERDICTS = {
    "correct": "Your answer is right.",
    "carried": "Your answer is right, given your earlier answer, which is wrong.",
    "wrong": "Your answer is wrong.",
    "review": "Your answer could not be judged.",
    "missing": "No answer yet.",
}
_PAST_A_LIMIT = "judging this is past a limit"
_IN_ONE_CHAIN = "Put the steps in one chain that ends in your answer, or compare your work with the hints."
_BY_THE_HINTS = "Compare your work with the hints."
_NOT_AS_READ = "This is not the answer as it was read."
_NEARLY = {
    Fit.ONE_DIGIT: "Close: give more digits, or a fraction.",
    Fit.UNIT_OFF: "Close: check the last digit, or give a fraction.",
    Fit.EARLY_ROUNDING: "Close, but not right: keep more digits on the way, or give a fraction.",
    Fit.OTHER_SCALE: "This is off by a factor of 100: look at the percent sign.",
    Fit.APPROXIMATE: "This is an approximation, and the exact value is asked for.",
    Fit.OTHER_METHOD: "This is not the approximation that is asked for.",
}
# Without `2 1/3`, which may be a mixed number, and `4.520`, whose point may part the thousands.
_ARITHMETIC = re.compile(r"(?![1-9]\d*\.\d{3}$)(?!.*[\d.]\s+[\d.(])[-−+*×·/^()\d.% ]+")
_SPELLING = str.maketrans("×·−", "**-", " \t\n")
_SAID_BETTER = re.compile(r"^$|^step \d|^a step is in doubt|a person will look")


def problems(source: Source, limits: Limits) -> Message:
    """The sheet's title, and each problem with a text that has it alone. No question is answered."""
    headings = headings_of(source, limits)
    starts = [each for each in headings if each.level == "problem"]
    groups: list[list[ast.Statement]] = [[]]
    statements, text = list(parse(source)), source.text
    for statement in statements:
        if isinstance(statement, ast.ProblemLine):
            groups.append([])
        checks = [each.span for each in ast.innermost(statement) if isinstance(each, ast.Check)]
        if len(checks) < len(ast.innermost(statement)):  # a loop's facts and questions stay, without its checks
            groups[-1].append(statement)
            for span in checks:
                text = text[: span.start] + re.sub(".", " ", span.text) + text[span.end :]
    shared = [each for each in groups[0] if isinstance(each, ast.TitleLine | ast.Vary | ast.Convention)]
    found = [
        {
            "label": heading.place.problem if heading else "",
            "caption": caption(heading) if heading else "The questions",
            "text": _only([*shared, *group] if heading else group, statements, text),
        }
        for heading, group in zip([None, *starts], groups, strict=True)
        if any(isinstance(inner, ast.Question) for each in group for inner in ast.innermost(each))
    ]
    return {"kind": "problems", "title": title_among(headings), "problems": found}


def title_among(headings: Sequence[SheetHeading]) -> str:
    """The sheet's, if it has one."""
    return next((caption(each) for each in headings if each.level == "sheet"), "")


def _only(kept: Sequence[ast.Statement], statements: Sequence[ast.Statement], sheet: str) -> str:
    """The text of these statements, each in its own line of the sheet."""
    starts = {each.span.start for each in kept}
    cuts = sorted({0, *(each.span.start for each in statements)} | {len(sheet)})
    pieces = ((start in starts, sheet[start:end]) for start, end in pairwise(cuts))
    return "".join(text if is_kept else "\n" * text.count("\n") for is_kept, text in pieces).rstrip()


def problem_statement(source: Source, limits: Limits) -> Message:
    """One problem as pieces of HTML, among which stands the place of each question's box."""
    (problem,) = Assignment(source, limits).problems
    waiting, pieces = list(problem.questions), list[Message]()

    def box() -> Iterator[Message]:
        question = waiting.pop(0)
        alike = [each for each in problem.questions if each.heading.part == question.heading.part]
        if question.rows:
            advice = f"Type the table with a row on each line, as in `{text_of(question.rows[0])} = …`."
            yield {"html": f"<p>{prose_html(advice)}</p>"}
        yield {"part": question.heading.part, "turn": alike.index(question), "line": question.key.line}

    for item in printout_of(source, limits, "", False, DEFAULT_DIGITS)[0].items:
        match item:
            case SheetHeading():
                pieces.append({"html": heading_html(item)})
                worded = [each for each in waiting if item.statement and each.heading.part == item.place.part]
                for question in worded:
                    if worded[1:]:  # the words alone do not say which box is for which
                        pieces.append({"html": question_html(question.key)})
                    pieces += box()
            case PrintedFacts(phrases, tables):
                pieces.append({"html": step_html([*map(Line, phrases), *tables], False)})
            case PrintedQuestion(phrase):
                pieces += [{"html": step_html([Line(phrase)], False)}, *box()]
    known = [name for name, each in problem.model.variables.items() if not each.definition]
    return {"kind": "problem", "pieces": pieces, "names": known if len(known) <= _MOST_NAMES else []}


class _JudgedStep(NamedTuple):
    """A step of the student's as it was read, with its mark and a remark."""

    mark: str
    shown: Phrase
    remark: str = ""


class _Outcome(NamedTuple):
    """A box under one reading of the student's names. `words` say more of a review than that it is one."""

    mark: Mark
    words: str
    steps: list[_JudgedStep]


def marks(source: Source, limits: Limits, texts: Sequence[str]) -> Message:
    """For each question of one problem and the text in its box, a verdict on each step and on the answer."""
    sheet = Assignment(source, limits)
    (problem,) = sheet.problems
    rows: list[TextRow] = []
    parts = []
    try:
        for question, text in zip(problem.questions, texts, strict=True):
            own = _rows(text, sheet, rows[-1].block + 1 if rows else 0)
            parts.append(PartWork.of(PartRows((question,), own), problem))
            rows += own
    except FileError as error:
        return {"kind": "error", "text": f"Your work could not be judged: {error.message}."}
    if sum(len(part.passages) for part in parts) > MOST_PASSAGES:
        return {"kind": "error", "text": f"Your work could not be judged: it has over {MOST_PASSAGES:,} formulas."}
    found = []
    for matching in matchings_in(problem, parts, rows, limits):
        with work_under(matching, problem, parts, sheet, explain=False) as work:
            found.append(list(_outcomes(work, texts)))
    verdicts = map(_verdict, zip(*found, strict=True), parts)
    return {"kind": "marks", "verdicts": list(verdicts)}


def _document(typed: str) -> Document:
    """Paragraphs, with any formulas in LaTeX. The reader of files needs lxml, which does not run in a browser."""
    bounds.require_at_most(len(typed), bounds.MOST_CHARACTERS, "characters")
    writer, stream, line = BlockWriter(keeps_spaces=True), TexStream(), 1
    for paragraph in re.split(r"(?<=\n)(?=[ \t]*\n)", cleaned_text(typed)):
        writer.line, copied = line + paragraph.count("\n") - paragraph.lstrip().count("\n"), 0
        for found in re.finditer(FORMULA, paragraph):
            if formula := formula_in(found):
                writer.write(paragraph[copied : found.start()])
                writer.formula(typed_formula_rows(formula[0], stream), is_display=formula[1])
                copied = found.end()
        writer.write(paragraph[copied:])
        writer.end_paragraph()
        line += paragraph.count("\n")
    return writer.document()


def _rows(text: str, sheet: Assignment, first_block: int) -> list[TextRow]:
    """Without any words that are copied from the sheet."""
    rows = [replace(row, block=first_block + row.block) for row in rows_of(_document(text), ())]
    return [row if row.kind == "table" else replace(row, text=sheet.wording.sorted(row.text).own) for row in rows]


def _outcomes(whole: ProblemWork, texts: Sequence[str]) -> Iterator[_Outcome]:
    may_carry = False
    for question, mark, typed in zip(whole.problem.questions, marks_for(whole), texts, strict=True):
        words = ""
        with whole.checkers[question].or_not_at_all():
            mark, words = _in_its_own_box(QuestionWork(whole, question), mark, typed, may_carry)
        steps = _steps(whole, question, mark, typed)
        if mark.status == "review" and mark.reason.startswith("the number is right"):
            is_wrong = any(step.mark == "✗" for step in steps)
            words = f"The number is right, but a step is {'wrong' if is_wrong else 'in doubt'}."
        may_carry |= mark.status not in ("correct", "missing")
        yield _Outcome(mark, words, steps)


def _in_its_own_box(work: QuestionWork, mark: Mark, typed: str, may_carry: bool) -> tuple[Mark, str]:
    """The mark of a number whose part is in no doubt, and what can be said of it if that is still a review."""
    question, key = work.question, work.question.key
    if not isinstance(key, ValueAnswer) or question.quantity is None or question.asks_for_a_function:
        return mark, ""
    if not mark.answer or (read := answer_for(work)) is None or not read.forms:
        return mark, ""
    judge, form = ValueJudge(work.checker, work.problem, question, question.quantity, key.exact), read.forms[0]
    if any(each.text == mark.answer and judge.as_meant(each).value != each.value for each in read.forms):
        mark = replace(mark, answer=f"{mark.answer}%" if NUMBER.fullmatch(mark.answer) else f"({mark.answer})%")
    if mark.status != "review" or read.doubt:
        return mark, ""
    if read.rivals or form.passage.context.lead.casefold() == "or":
        return replace(mark, hint="more than one value may be your answer, so give only one"), ""
    is_certain = isinstance(question.query, Prob) and form.value in (0, 1)
    is_far = judge.fit(form) is Fit.UNIT_OFF and form.literal is not None and form.literal.significant_digits <= 1
    if form.is_worked and (is_far or (is_certain and work.checker.plain(form.working) == form.value)):
        form = replace(form, literal=None)  # neither `35/48 = 0.6` nor `6 × 1/6 = 1` is a rounding
    fit = judge.fit(form)
    if fit is Fit.RIGHT or any(judge.fit(each) is Fit.RIGHT for each in read.forms):
        return mark, ""
    if fit is Fit.WRONG and not may_carry and _is_only_arithmetic(work, form, typed):
        return replace(mark, status="wrong", hint=""), ""
    is_unrounded = is_certain or is_far or (form.literal is None and "." not in form.passage.text)
    if fit is Fit.WRONG or (is_unrounded and fit in (Fit.ONE_DIGIT, Fit.UNIT_OFF, Fit.EARLY_ROUNDING)):
        return (replace(mark, hint=mark.reason) if "earlier part" in mark.reason else mark), _NOT_AS_READ
    return mark, _NEARLY.get(fit, "")


def _is_only_arithmetic(work: QuestionWork, form: Candidate, typed: str) -> bool:
    """Whether the box has nothing but one chain of plain arithmetic, which may start with the quantity asked."""
    if form.chain is None or form.passage.text.translate(_SPELLING) != typed.translate(_SPELLING):
        return False
    sides = work.checker.read(form.passage).sides[names(form, work.question) :]
    return form.chain.sides[-1].text == sides[-1].text and all(
        side.value is not None and _ARITHMETIC.fullmatch(side.text) and not is_loosely_typed(side.text)
        for side in sides
    )


def _steps(whole: ProblemWork, question: GradedQuestion, mark: Mark, typed: str) -> list[_JudgedStep]:
    """Those of each chain in the question's box, under one reading of the student's names."""
    with whole.checkers[question].or_not_at_all():
        work = QuestionWork(whole, question)
        return [step for passage in work.part.chains for step in _chain(work, passage, mark, typed)]
    return [_JudgedStep("?", (WordsPiece("your steps"),), _PAST_A_LIMIT)]


def _chain(work: QuestionWork, passage: Passage, mark: Mark, typed: str) -> Iterator[_JudgedStep]:
    findings, last = work.findings(passage), None
    first, *rest = work.checker.read(passage).sides
    is_a_label = first.text.isidentifier() or (mark.status == "correct" and not without_mentions(first.text))
    if first.text and not first.term and not is_a_label:
        yield _unread(first)
    for judged in findings.steps:
        step, link = judged.step, "≈" if judged.is_about else judged.step.link
        left = () if step.left == last else (QueryPiece(Unparsed(step.left)),)
        shown, last = (*left, WordsPiece(f" {link} "), QueryPiece(Unparsed(step.right))), step.right
        fault = next((each for each in findings.faults if each.judged is judged), None)
        if fault is None:
            yield _JudgedStep("≈" if judged.decision.verdict in ("rounded", "approximated") else "✓", shown)
        elif _is_surely_wrong(fault, work, passage, mark, typed):
            yield _JudgedStep("✗", shown, fault.hint)
        else:
            yield _JudgedStep("?", shown, _doubt(fault, mark))
    if findings.is_cut_short:
        yield _JudgedStep("?", (WordsPiece(passage.quote),), _PAST_A_LIMIT)
    yield from map(_unread, (side for side in rest if not side.term and side.text))


def _unread(side: Side) -> _JudgedStep:
    return _JudgedStep("?", (WordsPiece(side.text),), "this could not be read, so it was not judged")


def _is_surely_wrong(fault: Fault, work: QuestionWork, passage: Passage, mark: Mark, typed: str) -> bool:
    """Whether the answer is marked wrong for it, or the facts alone refute it as it was typed."""
    if not fault.is_wrong or fault.may_be_rounding or mark.status in ("correct", "carried"):
        return False
    question = work.question
    is_as_typed = passage.text.translate(_SPELLING) in typed.translate(_SPELLING)  # an `x` may have become `*`
    if question.takes_calculus and (not is_as_typed or is_loosely_typed(passage.text)):
        return False
    if mark.status == "wrong" and mark.line == passage.row.line:
        return True
    is_a_number = isinstance(question.key, ValueAnswer) and not question.asks_for_a_function
    may_suppose = any(map(str.isalpha, passage.context.before + passage.context.after)) or work.misgiving()
    return is_a_number and is_as_typed and not may_suppose and fault.judged.decision.witness is None


def _doubt(fault: Fault, mark: Mark) -> str:
    if not fault.is_wrong:
        return "this could not be judged"
    if mark.status == "carried":
        return "this may only carry on your earlier answer"
    if fault.may_be_rounding:
        return "this may be off only by rounding too early"
    return "; ".join(
        filter(None, ["look at this again: as it was read, it does not follow from the facts", fault.hint])
    )


def _verdict(outcomes: Sequence[_Outcome], part: PartWork) -> Message:
    """The steps have marks only if every reading of the student's names gives the same."""
    mark, readings = agreed([each.mark for each in outcomes]), [each.steps for each in outcomes]
    is_agreed = len({each.words for each in outcomes}) == 1 and len(outcomes) <= MOST_MATCHINGS
    steps, verdict = readings[0], (is_agreed and outcomes[0].words) or _VERDICTS[mark.status]
    if len({tuple(step.mark for step in each) for each in readings}) > 1 or len(readings) > MOST_MATCHINGS:
        steps = [_JudgedStep("?", (WordsPiece("your steps"),), "your names can be read in several ways")]
    shown: list[Block] = [Remark((f"Your names were read so: {mark.names}",))] if mark.names else []
    for step in steps:
        shown.append(Line((SignPiece(step.mark, ""), *step.shown)))
        if step.remark:
            shown.append(Remark((step.remark,)))
    remarks = [f"It was read as `{mark.answer}`."] if mark.answer else []
    if mark.status in ("wrong", "review"):  # the steps say the rest, and nobody will look at it
        remarks += [f"{each[0].upper()}{each[1:]}." for each in mark.hint.splitlines() if not _SAID_BETTER.search(each)]
    if mark.status == "review" and verdict in (_VERDICTS["review"], _NOT_AS_READ):
        remarks.append(_IN_ONE_CHAIN if len(part.chains) > 1 else _BY_THE_HINTS)
    words = f"<p><strong>{verdict}</strong> {prose_html(' '.join(remarks))}</p>"
    return {"status": mark.status, "html": (step_html(shown, False) if shown else "") + words}
