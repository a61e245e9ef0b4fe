"""Marks a question whose answer is one number or formula.

The key takes no part in choosing the answer. Where a wrong answer may have been misread, it sends the mark to review.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import dropwhile, pairwise, takewhile

from symprob.apps.grade.answers import ReadAnswer, answer_among, is_an_alternative, may_answer, moment_asked, names
from symprob.apps.grade.candidate import Candidate, Strength, is_finite_constant, is_one_number
from symprob.apps.grade.carrying import (
    WrongResult,
    is_a_slip,
    is_carried,
    is_inherited,
    may_be_carried,
    may_rest_on_another_part,
)
from symprob.apps.grade.chain_reading import ReadChain
from symprob.apps.grade.choice import answer_for
from symprob.apps.grade.closeness import Fit, ValueJudge
from symprob.apps.grade.event_phrases import Joined, mentions
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.loose_typing import is_loosely_typed, may_have_lost_a_caret
from symprob.apps.grade.marks import FROM_AN_EARLIER_PART, IN_DOUBT, Mark
from symprob.apps.grade.misgivings import NEGATION, OPPOSITE, draws_at_random, starts_another_try
from symprob.apps.grade.offered import may_hide_a_value
from symprob.apps.grade.part_finder import is_work
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.vocabulary import NUMBER, content_words, numbers_in_text, stem, stems_in
from symprob.apps.grade.working import Fault, Findings
from symprob.maths.numbers import Scalar, add, divide, is_rational, multiply, parameters, subtract
from symprob.model.terms import Prob
from symprob.results import ValueAnswer
from symprob.teaching.check.rounding.tolerance import is_within, rounds

_GOES_ON = re.compile(r"(?i)\b(?:divided? by|subtract|add (?:them|these)|minus|the rest|out of th)")
_BREAKS_OFF = re.compile(r"(?i)(?:[:=]|\b(?:is|then|so|and|next))[\s.…]*$")
_DERIVED = re.compile(r"(?i)(?<![a-z])(?:log|ln) ?\(?P|\bodds\b|unnormali|proportional to")  # from the quantity asked
_RATIO = re.compile(r"(\d{1,9})/(\d{1,9})")
_IS_TYPESET = re.compile(r"\\[dt]?(?:frac|binom)|\bC\(")
_MOST_NUMBERS_IN_A_ROW = 50
_LONGEST_LABEL = 3  # words
_NEAR = Fraction(1, 100)  # how far roundings on the way may move an answer


def value_mark(work: QuestionWork, judge: ValueJudge) -> Mark | None:
    """The mark, or None if nothing is offered as the answer."""
    read = answer_for(work)
    if read is None:
        return None
    return _ValueMarker(work, judge, read).mark() if read.forms else work.mark("review", read.doubt)


def _is_put_forward(found: Candidate) -> bool:
    return found.is_alone or found.is_led_to or found.is_worked or found.strength is Strength.STATED


def _may_stand_for(found: Candidate, key: Scalar) -> bool:
    """Whether it is a fraction that is not meant as one: `2 out of 20` may be a count, and `1 in 15` a rounding."""
    if found.is_worked or not (ratio := _RATIO.fullmatch(found.text)) or not is_rational(key) or key <= 0:
        return False
    top, bottom = int(ratio[1]), int(ratio[2])
    is_rough = bottom > 9 or re.search("(?i)about|approx|rough", found.clause) is not None
    return top == key if top > 1 else is_rough and round(1 / Fraction(key)) == bottom


class _ValueMarker:
    def __init__(self, work: QuestionWork, judge: ValueJudge, read: ReadAnswer) -> None:
        self.work, self.judge, self.read, self.question = work, judge, read, work.question
        self.earlier = work.whole.wrong_results
        self.fits = {form: judge.fit(form) for form in read.forms}
        self.fit = self._overall(list(self.fits.values()))
        alike = [form for form, fit in self.fits.items() if fit is self.fit]
        self.best = next((form for form in alike if form.is_worked), alike[0])
        self.last = max(read.forms, key=lambda x: (x.passage.row.block, x.passage.row.line, -x.passage.span.left))

    @staticmethod
    def _overall(fits: Sequence[Fit]) -> Fit:
        """That of the most exact form. A near one is right if another form, which it rounds to, is."""
        is_rescued = Fit.RIGHT in fits and Fit.WRONG not in fits and fits[0] is not Fit.EARLY_ROUNDING
        return Fit.RIGHT if is_rescued else fits[0]

    def mark(self) -> Mark:
        work, best, faults = self.work, self.best, self._faults()
        if self.read.doubt:
            mark = work.mark("review", self.read.doubt)
        elif self.fit is Fit.RIGHT:
            mark = self._right(faults)
        elif self.fit is not Fit.WRONG:
            mark = work.mark("review", f"{best.text} {self.fit.value}", faults, IN_DOUBT)
        elif Fit.RIGHT in self.fits.values():
            mark = work.mark("review", f"its working gives {best.text}, which only rounds right", faults, IN_DOUBT)
        else:
            mark = self._carried(faults) or self._wrong()
        meant, key = self.judge.as_meant(best), self.judge.key
        if (
            self.fit not in (Fit.RIGHT, Fit.ONE_DIGIT)
            and meant.value is not None
            and not parameters(meant.value)
            and not parameters(key)
        ):
            is_marked = mark.status != "review"
            self.earlier.append(WrongResult(self.judge.quantity, meant, meant.value, key, is_marked))
        return work.read_from(mark, best.passage, best.text)

    def _chains(self) -> list[Passage]:
        """The answer's own chains, and then the others that stand under its part or lead up to it."""
        work, own = self.work, list(dict.fromkeys(form.passage for form in self.read.forms))
        around = [*work.part.passages, *(work.part.later if own[0] in work.part.later else ())]
        if own[0] not in around or not work.is_alone:
            around = around[: around.index(own[0])] if own[0] in around else []
        for_others = {each.passage for each in work.everywhere for other in work.other_questions if names(each, other)}
        if not work.is_alone and not for_others.isdisjoint(around):
            used = {each.passage for each in work.own if any(map(each.is_used_by, self.read.forms))}
            end = max(at for at, each in enumerate(around) if each in for_others)
            for_others |= set(around[:end]) - used
        rest = (each for each in around if each not in own and each not in for_others and each.row.kind != "table")
        return [each for each in (*own, *rest) if each.links]

    def _faults(self) -> list[Fault]:
        """The steps in that work which are wrong or undecided. One whose extent was a guess could not be read."""
        chains = self._chains()
        in_order = sorted(
            chains, key=lambda each: (each.row.block, each.row.line)
        )  # earlier roundings serve later ones
        found = {each: self.work.findings(each) for each in in_order}
        return [fault for each in chains for fault in found[each].faults if not fault.is_a_guess]

    def _right(self, faults: Sequence[Fault]) -> Mark:
        work = self.work
        own = [work.findings(form.passage) for form in self.read.forms if form.passage.links]
        if self._is_by_another_method(own):
            fit = Fit.OTHER_METHOD if self.question.approximation else Fit.APPROXIMATE
            return work.mark("review", f"{self.best.text} {fit.value}", hint=IN_DOUBT)
        if faults:
            return work.mark("review", "the number is right, but a step is in doubt", faults, "a step is in doubt")
        workings = [form for form in self.read.forms if form.is_worked]
        if workings and all(map(self.judge.is_right_by_luck, workings)):
            return work.mark("review", f"the working for {self.best.text} is not the quantity asked", hint=IN_DOUBT)
        if doubt := next(self._doubts_of_credit(), ""):
            return work.mark("review", doubt)
        notes = [*(note for each in own for note in each.roundings), *self._notes_on_unread_working()]
        return work.mark("correct", "\n".join(dict.fromkeys(notes)))

    def _notes_on_unread_working(self) -> Iterator[str]:
        """A right number needs no working, but its mark must not seem to vouch for working that was not judged."""
        for form in self.read.forms:
            if form.chain and any(map(may_hide_a_value, form.chain.sides)):
                yield f"some of the working in line {form.passage.row.line} could not be read, and was not checked"

    def _is_by_another_method(self, own: Sequence[Findings]) -> bool:
        """Whether its working is an approximation that was not asked for, though it rounds to the right number."""
        worked = (self.judge.findings(form) for form in self.read.forms if form.is_worked)
        used = (step.approximation for each in (*own, *worked) for step in each.steps if step.approximation)
        return any(each.method != self.question.approximation and each.value != self.judge.key for each in used)

    def _doubts_of_credit(self) -> Iterator[str]:
        """Why a number that would earn the points may not be the student's own final answer."""
        work, read, best = self.work, self.read, self.best
        for rival in (*read.rivals[::-1], *self._given_again(), *self._earlier_try()):
            if self.judge.fit(rival) not in (Fit.RIGHT, Fit.ONE_DIGIT) and not rival.agrees_with(best):
                yield f"two different answers are offered: {rival.text} and {best.text}"
        if self.last.is_a_percentage and self.fits[self.last] is Fit.OTHER_SCALE:
            yield f"{self.last.text} {Fit.OTHER_SCALE.value}"
        if best.is_given and not (read.is_plain or read.is_named or read.is_a_result):
            yield f"{best.text} may only restate a given"
        if (
            all(form.is_stored and form.value != self.judge.key for form in read.forms)
            and not best.is_as_long_as_printed
        ):
            yield f"{best.text} is the output of code that is not plain arithmetic"
        if self.judge.key == 0 and any(self._notes_on_unread_working()):
            yield "its working could not be read, and much wrong working also comes to 0"
        if not any(form.is_worked for form in read.forms) and draws_at_random(work.part.rows):
            yield f"{best.text} may be from a simulation"
        first = min((form.passage.row for form in read.forms), key=lambda row: (row.block, row.line))
        yield from filter(None, [work.misgiving(first)])
        if not read.is_named and all(map(self._is_said_of_the_opposite, read.forms)):
            yield f"{best.text} may be said of the opposite event"
        if any(map(self._is_said_the_other_way_round, read.forms)):
            yield f"{best.text} may be said with the event and the condition swapped"
        if not read.is_named and (word := next(filter(None, map(self._word_for_another_event, read.forms)), "")):
            yield f"{best.text} is said of `{word}`, which may not be the event that is asked about"
        for passage in self._chains():
            chain = work.checker.read(passage)
            if work.checker.judge(chain).is_cut_short:
                yield f"line {passage.row.line} is past a limit"
            if text := next(self._miscopied(chain), ""):
                yield f"{text} in line {passage.row.line} may be a miscopied given"
            if step := work.checker.lawless_step(chain):
                yield f"step {step} in line {passage.row.line} is no law of probability"

    def _miscopied(self, chain: ReadChain) -> Iterator[str]:
        """The numbers that pass only as a given decimal or its complement cut short, as 0.999 does for 0.9999."""
        givens = self.work.problem.givens
        for rounding in filter(None, (each.rounding for each in self.work.checker.judge(chain).steps)):
            for literal, (value, high) in (rounding.before.meanings | rounding.after.meanings).items():
                if value == high != self.judge.key and is_rational(value) and not rounds(literal, value):
                    is_short = (value / literal.unit * 100).denominator == 1
                    yield from [literal.text] if is_short and not givens.isdisjoint([value, 1 - value]) else ()

    def _earlier_try(self) -> list[Candidate]:
        """What the part had come to, where words such as `alternatively` lead on to the answer."""
        work, end = self.work, self.last.passage.row
        above = (row for row in work.part.rows if is_work(row) and (row.block, row.line) <= (end.block, end.line))
        cue = max(((row.block, row.line) for row in above if starts_another_try(row)), default=(0, 0))
        before = [each for each in work.own if (each.passage.row.block, each.passage.row.line) < cue]
        read = answer_among(before, self.question) if work.is_alone else None
        is_a_try = read is not None and read.is_plain and not any(each.is_used_by(self.best) for each in read.forms)
        return read.forms[:1] if read and is_a_try else []

    def _given_again(self) -> list[Candidate]:
        """The values under the part's label a second time, and those that are called its quantity anywhere after it."""
        work = self.work
        again = answer_among(work.again, self.question) if work.is_alone else None
        following = takewhile(lambda each: each not in self.read.forms, reversed(work.everywhere))
        named = [each for each in following if each.value is not None and names(each, self.question)]
        return [*(again.forms[:1] if again else ()), *(named if work.is_asked_once else ())]

    def _is_said_of_the_opposite(self, found: Candidate) -> bool:
        """Whether the words of its clause deny something, where the question denies nothing."""
        heading = self.question.heading
        clause = found.clause.replace(found.name, "")
        is_asked = NEGATION.search(heading.query) or re.search(r"(?i)\b(?:no|none|only)\b", self.work.problem.text)
        return NEGATION.search(clause) is not None and not (
            is_asked or NEGATION.search(self.work.problem.text) or not heading.statement + heading.setup
        )

    def _is_said_the_other_way_round(self, found: Candidate) -> bool:
        """Whether its clause has only the condition's words before `given`, and only the event's after it."""
        asked, _, known = self.question.heading.query.partition("|")
        event, condition = stems_in(asked), stems_in(known)
        before, after = map(stems_in, found.clause.partition(" given ")[::2])
        return bool(before & condition and after & event) and not (before & event or after & condition)

    def _word_for_another_event(self, found: Candidate) -> str:
        """A word of the problem, and not of the part, that labels it in place of the event asked: `new` for `old`."""
        heading, label = self.question.heading, self._unread_label(found)
        if not isinstance(self.question.query, Prob) or not heading.statement or NEGATION.search(label):
            return ""
        event = {each for each in stems_in(heading.query.partition("|")[0]) if each.isalpha() and len(each) > 1}
        told, context = stems_in(heading.setup), found.passage.context
        words = {stem(each): each for each in content_words(label) if each.isalpha() and each != "one"}
        stated = [stem(each) for each in content_words(heading.statement)]
        own = [each for each in words if each not in stems_in(f"{heading.statement} {heading.query}")]
        is_called_so = found.outline is not None and len(own) == len(words)
        said = stems_in(label if found.outline is not None else f"{re.split('[,;]', context.before)[-1]} {label}")
        if not event.isdisjoint(said) or (event.isdisjoint(stated) and not is_called_so):
            return ""
        is_a_label = told >= set(own) and len(words) <= _LONGEST_LABEL
        nouns = {noun for word, noun in pairwise(stated) if word in event}
        in_its_place = {word for word, noun in pairwise(words) if noun in nouns}
        return next((words[each] for each in own if each in told and (each in in_its_place or is_a_label)), "")

    def _unread_label(self, found: Candidate) -> str:
        """The event in its `P( )`, if that is one unmatched phrase; with no `P( )`, the words of its clause."""
        for mention in mentions(found.name):
            event = mention.event
            event = event.operands[0] if isinstance(event, Joined) and event.operator == "|" else event
            is_read = found.quantities or event in self.work.checker.matching.meanings
            return event if isinstance(event, str) and not is_read else ""
        return found.clause

    def _carried(self, faults: Sequence[Fault]) -> Mark | None:
        found = next((form for form in self.read.forms if is_carried(self.judge, form, self.earlier)), None)
        if found is None:
            return None
        marked = [each for each in self.earlier if each.is_marked]
        is_sound = is_carried(self.judge, found, marked) and all(
            is_inherited(self.judge, each, marked) for each in faults
        )
        if is_sound and self.read.is_plain and not any(self._doubts_of_credit()):
            return self.work.mark("carried", "it rightly uses the wrong answer of an earlier part")
        return self.work.mark("review", FROM_AN_EARLIER_PART)

    def _wrong(self) -> Mark:
        work, best = self.work, self.best
        if doubt := next(self._doubts_of_wrong(), ""):
            return work.mark("review", doubt, hint=IN_DOUBT)
        is_named = names(best, self.question)
        is_named &= not self.question.approximation
        findings = work.findings(best.passage) if is_named else self.judge.findings(best)
        wrong = [fault for fault in findings.faults if fault.is_wrong]
        if findings.is_cut_short or not wrong:
            return work.mark("review", f"{best.text} could not be judged", findings.faults)
        if all(fault.may_be_rounding for fault in wrong):
            return work.mark("review", "it may be off only by rounding too early", wrong, IN_DOUBT)
        return replace(work.mark("wrong", faults=wrong), is_a_slip=is_a_slip(self.judge, findings))

    def _doubts_of_wrong(self) -> Iterator[str]:
        """Why a number that is not right may not be the answer, or may not be for this question."""
        work, read, best = self.work, self.read, self.best
        if not read.is_plain or not (work.stretch.is_sure or (read.is_named and not work.problem.label)):
            yield f"it is unclear whether {best.text} is meant as the answer"
        if all(form.is_stored for form in read.forms):
            yield f"{best.text} is the output of code that is not plain arithmetic"
        is_worked = any(form.is_worked for form in read.forms)
        for other in (
            each for each in read.rivals if not is_worked or is_an_alternative(each, read.forms, self.question)
        ):
            yield f"two different answers are offered: {other.text} and {best.text}"
        if self._may_be_misread() or self._may_be_unfinished():
            yield f"{best.text} may not be all that is meant"
        for other in work.everywhere:
            if other not in read.forms and other.passage is not best.passage and self._may_be_right(other):
                yield f"line {other.passage.row.line} has {other.text}, which may be the answer"
        yield from (f"line {line} has a number that may be the answer" for line in self._lines_with_the_key())
        yield from self._unread()
        if may_be_carried(self.judge, best, self.earlier) or may_rest_on_another_part(
            self.judge, best, work.own, self.earlier, work.whole.open_keys
        ):
            yield FROM_AN_EARLIER_PART
        if not read.is_named:
            yield from self._doubts_of_its_place()

    def _may_be_misread(self) -> bool:
        """Whether it is typed loosely, is one of several numbers in its sentence, or may be of the opposite event."""
        work, key, last = self.work, self.judge.key, self.last
        meant, context = self.judge.as_meant(last), last.passage.context
        if meant.is_a_rounding_of(multiply(key, -1)):
            return True
        is_the_complement = meant.is_a_rounding_of(subtract(1, key))
        if is_the_complement and ((last.outline is not None and not last.quantities) or OPPOSITE.search(last.words)):
            return True
        if _DERIVED.search(f"{last.name} {last.clause} {context.after}") and not _DERIVED.search(work.problem.text):
            return True
        if _may_stand_for(last, key):
            return True
        if self.question.takes_calculus and not last.is_in_code and may_have_lost_a_caret(last.passage.text):
            return True
        if last.is_in_code or any(form.is_in_code for form in self.read.forms):
            return False
        assert last.chain and last.chain.sides[-1].term
        is_clear = _IS_TYPESET.search(last.text) or (self.question.takes_calculus and not is_loosely_typed(last.text))
        if not is_one_number(last.chain.sides[-1].term) and not is_clear and not parameters(key):
            return True
        beside = (
            each
            for each in work.own
            if each.passage.context.sentence == context.sentence and each not in self.read.forms
            if not (each.literal and each.literal.is_whole and is_rational(last.value) and 0 < last.value < 1)
        )
        is_a_piece = re.match(r"\s*[:,]\s*[\d.]", context.after) or re.search(
            r"[\d%]\s*(?:[:,]|to|of|in)\s*$", context.before
        )
        is_said_twice = sum(each.passage.context.sentence == context.sentence for each in self.read.forms) > 1
        return bool(is_a_piece and not ((last.name or is_said_twice) and "," in is_a_piece[0])) or (
            not last.passage.links
            and not last.moment
            and any(not (each.is_given or each.name or each.moment) for each in beside)
        )

    def _may_be_unfinished(self) -> bool:
        """Whether the words go on from it or break off, or one more operation with a later number gives the key."""
        work, last = self.work, self.last
        following = [*takewhile(lambda each: each is not last.passage.row, reversed(work.part.rows))][::-1]
        prose = (each.text for each in following if each.kind == "text" and not NUMBER.search(each.text))
        if _GOES_ON.search(" ".join([last.passage.context.after, *prose])) and not _GOES_ON.search(work.problem.text):
            return True
        if self.read.is_named or last.strength is Strength.STATED or last not in work.own:
            return False
        if _BREAKS_OFF.search(last.passage.span.text_after(work.part.rows)[-200:]) or work.misgiving(last.passage.row):
            return True
        value, key = self.judge.as_meant(last).value, self.judge.key
        later = [each.value for each in work.own[work.own.index(last) + 1 :] if is_rational(each.value) and each.value]
        if not is_rational(value) or not is_rational(key) or not value:
            return False
        pairs = (pair for each in later for pair in ((value, each), (each, value)))
        return any(is_within(_NEAR, do(*pair), key) for pair in pairs for do in (add, subtract, multiply, divide))

    def _unread(self) -> Iterator[str]:
        """What could not be read and may hold the answer. Nothing before a worked answer does, but for a picture."""
        work, read = self.work, self.read
        is_worked = read.is_named or any(form.is_worked for form in read.forms)
        following = dropwhile(lambda each: is_worked and each not in read.forms, work.own)
        for other in (*following, *work.later, *(each for each in work.own if each.passage.row.kind == "picture")):
            is_another = read.is_named and bool(other.name) and not other.quantities
            if other.doubt and may_answer(other, self.question) and not is_another:
                yield other.doubt

    def _doubts_of_its_place(self) -> Iterator[str]:
        """For an answer that does not name its quantity, and so rests on where it stands."""
        work, best = self.work, self.best
        before = takewhile(lambda each: each not in self.read.forms, work.own)
        leading = [each for each in before if each.strength >= Strength.OFFERED and each.value is not None]
        if not any(map(self._is_on_topic, [*self.read.forms, *leading])):
            yield f"{best.text} may belong to something else"
        if not work.is_alone and any(map(self._is_of_another_event, self.read.forms)):
            yield f"{best.text} may be the probability of another event"
        if (
            is_rational(best.value)
            and 1 - best.value in work.problem.givens
            and not any(map(_is_put_forward, self.read.forms))
        ):
            yield f"{best.text} may only be the complement of a given"
        is_no_share = is_rational(value := self.judge.as_meant(best).value) and not 0 <= value <= 1
        if (
            is_no_share
            and isinstance(self.question.query, Prob)
            and self.question.takes_calculus
            and best.outline is None
        ):
            yield f"{best.text} is no probability, and may only be a step to one"
        if any(each.strength >= Strength.OFFERED and not each.is_given for each in work.later):
            yield "more work follows, which may hold the answer"
        if any(map(is_work, work.stretch.again)):
            yield "its label stands again, with other work"
        keys = [each.key.exact for each in work.other_questions if isinstance(each.key, ValueAnswer)]
        keys += () if best.is_worked else work.whole.other_keys
        is_a_number = is_rational(best.value) or self.question.takes_calculus
        if is_a_number and any(self.judge.as_meant(best).is_a_rounding_of(key) for key in keys):
            yield f"{best.text} answers another part"

    def _is_of_another_event(self, found: Candidate) -> bool:
        """Whether it is called a probability with a number in it that the question lacks, such as `P(sum = 4)`."""
        heading = self.question.heading
        asked = set(numbers_in_text(f"{heading.statement} {heading.query}"))
        return found.outline is not None and not asked.issuperset(numbers_in_text(found.name))

    def _is_on_topic(self, found: Candidate) -> bool:
        """Whether it is tied to this problem by more than its place: by the givens, or by its words."""
        work, problem = self.work, self.work.problem
        givens = {*problem.givens, *numbers_in_text(self.question.heading.query)} - {0, 1, 2, 100}
        results = {each.value for each in work.everywhere if each is not found and each.is_worked}
        if found.is_worked and not found.inputs.isdisjoint({*givens, *(1 - each for each in givens), *results}):
            return True
        topic = {each for each in stems_in(f"{problem.text} {problem.facts}") if each.isalpha() and len(each) > 2}
        shared = len(stems_in(f"{found.words} {found.name}") & topic)
        shared += bool(found.moment) and found.moment == moment_asked(self.question)
        is_first = found.passage.row is next(filter(is_work, work.stretch.rows), None) and not found.is_in_code
        is_bare = re.fullmatch(r"(?i)\W*(?:(?:the|so|it|is|a|about|probability|chance)\W*)+", found.words) is not None
        is_the_first_value = found.outline is not None and found is work.own[0] and work.is_placed
        is_plain = found.is_alone or found.strength is Strength.STATED or is_bare or shared > 0
        return shared > 1 or is_the_first_value or (is_first and is_plain)

    def _may_be_right(self, other: Candidate) -> bool:
        """Whether another value in the problem's work would get a better mark."""
        work, key, is_own = self.work, self.judge.key, other in self.work.own
        is_restated = other.is_given and (not is_own or bool(other.quantities) or other.strength < Strength.OFFERED)
        if other.value is None or is_restated:
            return False
        is_a_step = any(other.is_used_by(each) for each in work.own if each.strength >= Strength.OFFERED)
        if is_a_step and other.is_in_code and other.strength < Strength.OFFERED:
            return False
        if is_own and other.strength >= Strength.OFFERED and may_answer(other, self.question) and not is_a_step:
            return self.judge.fit(other) is not Fit.WRONG or is_carried(self.judge, other, self.earlier)
        is_coarse = other.literal is not None and other.literal.significant_digits < 2
        passes_through = other.chain is not None and any(side.value == key for side in other.chain.sides)
        is_a_number = is_rational(key) or (
            self.question.takes_calculus and all(map(is_finite_constant, (key, other.value)))
        )
        is_near = is_a_number and may_answer(other, self.question) and is_within(_NEAR, other.value, key)
        return passes_through or (not is_coarse and (other.stands_for(key) or (is_own and is_near and not is_a_step)))

    def _lines_with_the_key(self) -> Iterator[int]:
        """Those with the right number where no candidate is read: in comments and tables."""
        for row in (*self.work.stretch.rows, *self.work.stretch.later):
            text = row.result.comment if row.result else row.text if row.kind in ("comment", "table") else ""
            for number in NUMBER.findall(text)[:_MOST_NUMBERS_IN_A_ROW]:
                found = Candidate.of_number(Passage(row), self.work.checker.side(number))
                if found.literal and found.literal.significant_digits > 1 and found.stands_for(self.judge.key):
                    yield row.line
