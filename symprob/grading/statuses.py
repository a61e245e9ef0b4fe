"""From judged chains to a status for each question."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symprob.grading.judging import WHOLE, Answered, Fault, JudgedChain
from symprob.grading.marks import Graded, Mark, Status, StrayLine
from symprob.grading.passage import Passage
from symprob.grading.problem import GradedQuestion

_WORST_FIRST: tuple[Status, ...] = ("wrong", "review", "correct")
_LONGEST_QUOTE = 500
_MOST_REMARKS = 50


@dataclass
class Read:
    """A passage, with a finding for each setting that can read it. If none can, `error` says why."""

    passage: Passage
    findings: dict[int, JudgedChain] = field(default_factory=dict)
    error: str = ""

    @property
    def quote(self) -> str:
        text = self.passage.text
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]} ..."

    def is_a_guess(self, fault: Fault) -> bool:
        return not self.passage.doubts.isdisjoint([fault.step - 1, fault.step])

    @property
    def is_unread(self) -> bool:
        """A chain that fails only where its extent was guessed has not been read as it was meant."""
        faults = [fault for finding in self.findings.values() for fault in finding.faults]
        return bool(self.error) or (self.is_wrong and all(map(self.is_a_guess, faults)))

    @property
    def is_wrong(self) -> bool:
        """Whichever question's facts it was meant for."""
        return bool(self.findings) and all(any(f.is_wrong for f in each.faults) for each in self.findings.values())


def graded(questions: Sequence[GradedQuestion], reads: Sequence[Read]) -> Graded:
    counted = [_counted(at, question, reads) for at, question in enumerate(questions)]
    used = {id(read) for answers in counted for read, _ in answers.values()}
    others = [read for read in reads if id(read) not in used]
    unread = next((read for read in others if read.is_unread), None)
    marks = (
        _mark(question, answers) if answers else _unanswered(question, unread, bool(reads))
        for question, answers in zip(questions, counted, strict=True)
    )
    return Graded(tuple(marks), tuple(_remark(read) for read in others if read.error or read.is_wrong)[:_MOST_REMARKS])


def _counted(at: int, question: GradedQuestion, reads: Sequence[Read]) -> dict[int, tuple[Read, Answered]]:
    """The last chain for the question, or for each row of a table."""
    found = [
        (read, answer)
        for read in reads
        if question.setting in read.findings
        for answer in read.findings[question.setting].answers
        if answer.question == at and not _is_meant_for_another(read, question.setting)
    ]
    if all(answer.row != WHOLE and _answers_a_whole(read) for read, answer in found):
        return {}  # rows that were asked for by themselves
    found.sort(key=lambda each: not each[1].is_weak)
    sound = [(read, answer) for read, answer in found if not read.findings[question.setting].faults]
    if sound and found[-1][0].is_wrong and sum(bool(each.answers) for each in found[-1][0].findings.values()) > 1:
        doubt = f"line {found[-1][0].passage.line} is wrong, and may be meant for this question or for one like it"
        found[-1] = sound[-1][0], replace(sound[-1][1], doubt=doubt)
    last = {answer.row: (read, answer) for read, answer in found}
    return {WHOLE: found[-1]} if found[-1][1].row == WHOLE else {r: each for r, each in last.items() if r != WHOLE}


def _answers_a_whole(read: Read) -> bool:
    return any(answer.row == WHOLE for finding in read.findings.values() for answer in finding.answers)


def _is_meant_for_another(read: Read, setting: int) -> bool:
    """A question may be asked again under other facts."""
    return bool(read.findings[setting].faults) and any(f.answers and not f.faults for f in read.findings.values())


def _mark(question: GradedQuestion, answers: dict[int, tuple[Read, Answered]]) -> Mark:
    marks = [_of_chain(question, read, answer) for read, answer in answers.values()]
    worst = min(marks, key=lambda mark: (_WORST_FIRST.index(mark.status), mark.line))
    if worst.status == "correct" and WHOLE not in answers and len(answers) < len(question.rows):
        return replace(worst, status="review", reason=f"it gives {len(answers)} of the {len(question.rows)} rows")
    return worst


def _of_chain(question: GradedQuestion, read: Read, answer: Answered) -> Mark:
    """The reason for its status comes first, and then its rounded steps."""
    mark = _by_its_steps(question, read, answer)
    lines = [mark.reason, *read.findings[question.setting].roundings]
    return replace(mark, reason="\n".join(filter(None, lines)))


def _by_its_steps(question: GradedQuestion, read: Read, answer: Answered) -> Mark:
    faults = read.findings[question.setting].faults
    wrong = [fault for fault in faults if fault.is_wrong and not read.is_a_guess(fault)]
    mark = Mark(question.query, "review", line=read.passage.line, chain=read.quote)
    if wrong:
        status: Status = "review" if all(fault.mistake == "early-rounding" for fault in wrong) else "wrong"
        reason = "\n".join(map(_words, wrong))
        first_wrong = None if wrong[0].is_drift else wrong[0].step
        return replace(mark, status=status, reason=reason, first_wrong=first_wrong, mistake=wrong[0].mistake)
    if faults:
        misread = f"step {faults[0].step} fails as it was read, but it is unclear where its text starts or ends"
        return replace(mark, reason=misread if faults[0].is_wrong else _words(faults[0]))
    return replace(mark, status="review" if answer.doubt else "correct", reason=answer.doubt)


def _words(fault: Fault) -> str:
    verdict = f"step {fault.step} is {'wrong' if fault.is_wrong else 'undecided'}"
    return f"{verdict}: {fault.message}" if fault.message else verdict


def _unanswered(question: GradedQuestion, unread: Read | None, has_work: bool) -> Mark:
    if question.start is None and has_work:
        return Mark(question.query, "review", "no chain can answer this kind of question")
    if unread:
        return Mark(question.query, "review", f"nothing answers it, and line {unread.passage.line} could not be read")
    end = "ends in a number" if question.end is None else "ends with the other"
    return Mark(
        question.query, "missing", f"no chain starts with {'it' if question.end is None else 'one side'} and {end}"
    )


def _remark(read: Read) -> StrayLine:
    if read.is_unread:
        reason = f"could not be read: {read.error or 'it is unclear where the chain starts or ends'}"
    else:
        fault = next(fault for fault in read.findings[max(read.findings)].faults if fault.is_wrong)
        reason = f"counts for no question, and its {_words(fault)}"
    return StrayLine(read.passage.line, read.quote, reason[:_LONGEST_QUOTE])
