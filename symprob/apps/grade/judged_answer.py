"""A number that was read as the answer, held against the key, with the work that leads to it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from symprob.apps.grade.answers import ReadAnswer, names
from symprob.apps.grade.candidate import Candidate
from symprob.apps.grade.closeness import Fit, ValueJudge
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.offered import may_hide_a_value
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.working import Fault


class JudgedAnswer:
    """`best` is the form that decides its `fit`, and `last` the one that stands last."""

    def __init__(self, work: QuestionWork, judge: ValueJudge, read: ReadAnswer) -> None:
        self.work, self.judge, self.read, self.question = work, judge, read, work.question
        self.earlier = work.whole.wrong_results
        self.fits = {form: judge.fit(form) for form in read.forms}
        self.fit = self._overall(list(self.fits.values()))
        alike = [form for form, fit in self.fits.items() if fit is self.fit]
        self.best = next((form for form in alike if form.is_worked), alike[0])
        self.last = max(read.forms, key=lambda form: form.place)
        if self.fit is Fit.WRONG and self.best.passage.doubts and self._is_its_result(self.last):
            self.best = self.last

    def _is_its_result(self, form: Candidate) -> bool:
        """Whether it stands alone under the arithmetic that it is the value of, which thus ends where its row does."""
        has_digits = form.literal is not None and form.literal.significant_digits > 1
        return has_digits and form.is_alone and not form.passage.doubts and self.fits[form] is Fit.WRONG

    @staticmethod
    def _overall(fits: Sequence[Fit]) -> Fit:
        """That of the most exact form. A near one is right if another form, which it rounds to, is."""
        is_rescued = Fit.RIGHT in fits and Fit.WRONG not in fits and fits[0] is not Fit.EARLY_ROUNDING
        return Fit.RIGHT if is_rescued else fits[0]

    @cached_property
    def chains(self) -> list[Passage]:
        """The answer's own chains, and then the others that stand under its part or lead up to it."""
        work, own = self.work, list(dict.fromkeys(form.passage for form in self.read.forms))
        beyond = next((each for each in (work.part.later, work.part.again) if own[0] in each), ())
        around = [*work.part.passages, *beyond]
        if own[0] not in around or not work.is_alone:
            around = around[: around.index(own[0])] if own[0] in around else []
        for_others = {each.passage for each in work.everywhere for other in work.other_questions if names(each, other)}
        if not work.is_alone and not for_others.isdisjoint(around):
            used = {each.passage for each in work.own if any(map(each.is_used_by, self.read.forms))}
            end = max(at for at, each in enumerate(around) if each in for_others)
            for_others |= set(around[:end]) - used
        rest = (each for each in around if each not in own and each not in for_others and each.row.kind != "table")
        return [each for each in (*own, *rest) if each.links]

    def faults(self) -> list[Fault]:
        """The steps in that work which are wrong or undecided."""
        in_order = sorted(self.chains, key=lambda each: each.row.place)  # earlier roundings serve later ones
        found = {each: self.work.findings(each) for each in in_order}
        return [fault for each in self.chains for fault in found[each].faults if fault.casts_doubt]

    def notes_on_unread_working(self) -> Iterator[str]:
        """A right number needs no working, but its mark must not seem to vouch for working that was not judged."""
        for form in self.read.forms:
            if form.chain and any(map(may_hide_a_value, form.chain.sides)):
                yield f"some of the working in line {form.passage.row.line} could not be read, and was not checked"
