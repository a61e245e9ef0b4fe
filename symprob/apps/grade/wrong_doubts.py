"""Why a number that is not right may not be marked wrong: it may be misread, unfinished, or for something else."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import dropwhile, islice, takewhile

from symprob.apps.grade.answers import is_an_alternative, may_answer, moment_asked
from symprob.apps.grade.candidate import Candidate, Strength, is_finite_constant, is_one_number
from symprob.apps.grade.carrying import is_carried, may_be_carried, may_rest_on_another_part
from symprob.apps.grade.closeness import Fit
from symprob.apps.grade.descriptions import caption_of, is_called_the_answer, is_concluded, is_said_of_another_range
from symprob.apps.grade.event_phrases import Joined, probability_mentions
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.judged_answer import JudgedAnswer
from symprob.apps.grade.loose_typing import is_loosely_typed, may_have_lost_a_caret
from symprob.apps.grade.marks import FROM_AN_EARLIER_PART
from symprob.apps.grade.misgivings import OPPOSITE
from symprob.apps.grade.part_finder import is_work
from symprob.apps.grade.tidying import LINK
from symprob.apps.grade.vocabulary import NUMBER, numbers_in_text, share_of, stems_in
from symprob.maths.numbers import Scalar, add, divide, is_integer, is_rational, multiply, parameters, subtract
from symprob.model.terms import TRUE, Const, Moment, Prob, Term, all_of, op, walk
from symprob.results import ValueAnswer
from symprob.teaching.check.rounding.tolerance import is_within

_GOES_ON = re.compile(
    r"(?i)\b(?:divided? by|subtract|add (?:them|these)|minus|the rest|out of th"
    r"|(?:one|two|three|four|a)[ -](?:half|third|quarter|fifth))"
)
_BREAKS_OFF = re.compile(r"(?i)(?:[:=]|\b(?:is|then|so|and|next))[\s.…]*$")
_DERIVED = re.compile(r"(?i)(?<![a-z])(?:log|ln) ?\(?P|\bodds\b|unnormali|proportional to")  # from the quantity asked
_OF_ONE_PIECE = re.compile(r"(?i)\b(?:each|first|single|numerator|denominator)\b")
_RATIO = re.compile(r"(\d{1,9})/(\d{1,9})")
_IS_TYPESET = re.compile(r"\\[dt]?(?:frac|binom)|\bC\(")
_MOST_NUMBERS_IN_A_ROW = 50
_MOST_STEPS = 12
_A_SCENE = 3  # words that say what it is about
_OF_ANY_WORK = stems_in("total number outcomes ways possible favourable cases sample space use rule formula answer")
_NEAR = Fraction(1, 100)  # how far roundings on the way may move an answer


def doubts_of_wrong(answer: JudgedAnswer) -> Iterator[str]:
    """Why a number that is not right may not be the answer, or may not be for this question."""
    work, read, best = answer.work, answer.read, answer.best
    if not read.is_plain or not (work.stretch.is_sure or (read.is_named and not work.problem.label)):
        yield f"it is unclear whether {best.text} is meant as the answer"
    if all(form.is_stored for form in read.forms):
        yield f"{best.text} is the output of code that is not plain arithmetic"
    is_worked = any(form.is_worked for form in read.forms)
    for other in (
        each for each in read.rivals if not is_worked or is_an_alternative(each, read.forms, answer.question)
    ):
        yield f"two different answers are offered: {other.text} and {best.text}"
    if _may_be_misread(answer) or _may_be_unfinished(answer):
        yield f"{best.text} may not be all that is meant"
    for other in work.everywhere:
        if other not in read.forms and other.passage is not best.passage and _may_be_right(answer, other):
            yield f"line {other.passage.row.line} has {other.text}, which may be the answer"
    yield from (f"line {line} has a number that may be the answer" for line in _lines_with_the_key(answer))
    yield from _unread(answer)
    if (
        may_be_carried(answer.judge, best, answer.earlier)
        or may_rest_on_another_part(answer.judge, best, work.own, answer.earlier, work.whole.open_keys)
        or _uses_an_open_table(answer)
    ):
        yield FROM_AN_EARLIER_PART
    if not read.is_named:
        yield from _doubts_of_its_place(answer)


def _uses_an_open_table(answer: JudgedAnswer) -> bool:
    """Whether its working takes several entries from an earlier table that was not marked correct."""
    used = {each for form in answer.read.forms for each in form.inputs if not is_integer(each)}
    return len((used & answer.work.whole.open_entries) - answer.work.problem.givens) > 1


def _may_be_misread(answer: JudgedAnswer) -> bool:
    """Whether it is typed loosely, is one of several numbers in its sentence, or may be of the opposite event."""
    work, key, last = answer.work, answer.judge.key, answer.last
    meant, context = answer.judge.as_meant(last), last.passage.context
    if meant.is_a_rounding_of(multiply(key, -1)):
        return True
    is_the_complement = meant.is_a_rounding_of(subtract(1, key))
    may_be_another = last.outline is not None and not last.quantities and not _is_worded_as_asked(answer, last)
    if is_the_complement and (may_be_another or OPPOSITE.search(last.words)):
        return True
    if _DERIVED.search(f"{last.name} {last.clause} {context.after}") and not _DERIVED.search(work.problem.text):
        return True
    if _may_stand_for(last, key):
        return True
    if answer.question.takes_calculus and not last.is_in_code and may_have_lost_a_caret(last.passage.text):
        return True
    if last.is_in_code or any(form.is_in_code for form in answer.read.forms):
        return False
    assert last.chain and last.chain.sides[-1].term
    is_clear = _IS_TYPESET.search(last.text) or (answer.question.takes_calculus and not is_loosely_typed(last.text))
    if not is_one_number(last.chain.sides[-1].term) and not is_clear and not parameters(key):
        return True
    beside = (
        each
        for each in work.own
        if each.passage.context.sentence == context.sentence and each not in answer.read.forms
        if not (each.literal and each.literal.is_whole and is_rational(last.value) and 0 < last.value < 1)
    )
    is_a_piece = re.match(r"\s*[:,]\s*[\d.]", context.after) or re.search(
        r"[\d%]\s*(?:[:,]|to|of|in)\s*$", context.before
    )
    is_said_twice = sum(each.passage.context.sentence == context.sentence for each in answer.read.forms) > 1
    return bool(is_a_piece and not ((last.name or is_said_twice) and "," in is_a_piece[0])) or (
        not last.passage.links
        and not last.moment
        and any(not (each.is_given or each.name or each.moment) for each in beside)
    )


def _is_worded_as_asked(answer: JudgedAnswer, found: Candidate) -> bool:
    """Whether the event in its `P( )` has only words of the question, and neither denies anything."""
    asked, event = answer.question.wording, next(probability_mentions(found.name)).event
    event = event.operands[0] if isinstance(event, Joined) and event.operator == "|" else event
    if not isinstance(event, str) or not re.fullmatch(r"(?:[^\W\d]| )+", event) or OPPOSITE.search(f"{event} {asked}"):
        return False
    return frozenset() < stems_in(event) <= stems_in(asked) and not re.search(r"(?i)\b(?:none|least|most)\b", asked)


def _may_be_unfinished(answer: JudgedAnswer) -> bool:
    """Whether the words go on from it or break off, or one more operation with a later number gives the key."""
    work, last = answer.work, answer.last
    following = [*takewhile(lambda each: each is not last.passage.row, reversed(work.part.rows))][::-1]
    prose = (each.text for each in following if each.kind == "text" and not NUMBER.search(each.text))
    if _GOES_ON.search(" ".join([last.passage.context.after, *prose])) and not _GOES_ON.search(work.problem.text):
        return True
    is_called_so = answer.read.is_named or (last.name and last.moment and last.moment == moment_asked(answer.question))
    if is_called_so or last.strength is Strength.STATED or last not in work.own:
        return False
    if _BREAKS_OFF.search(last.passage.span.text_after(work.part.rows)[-200:]) or work.misgiving(last.passage.row):
        return True
    value, key = answer.judge.as_meant(last).value, answer.judge.key
    later = [each.value for each in work.own[work.own.index(last) + 1 :] if is_rational(each.value) and each.value]
    if not is_rational(value) or not is_rational(key) or not value:
        return False
    pairs = (pair for each in later for pair in ((value, each), (each, value)))
    return any(is_within(_NEAR, do(*pair), key) for pair in pairs for do in (add, subtract, multiply, divide))


def _unread(answer: JudgedAnswer) -> Iterator[str]:
    """What could not be read and may hold the answer. Nothing before a worked answer does, but for a picture."""
    work, read = answer.work, answer.read
    is_worked = read.is_named or any(form.is_worked for form in read.forms)
    following = dropwhile(lambda each: is_worked and each not in read.forms, work.own)
    for other in (*following, *work.later, *(each for each in work.own if each.passage.row.kind == "picture")):
        is_another = read.is_named and bool(other.name) and not other.quantities
        if other.doubt and may_answer(other, answer.question) and not is_another:
            yield other.doubt


def _doubts_of_its_place(answer: JudgedAnswer) -> Iterator[str]:
    """For an answer that does not name its quantity, and so rests on where it stands."""
    work, best = answer.work, answer.best
    before = takewhile(lambda each: each not in answer.read.forms, work.own)
    leading = [each for each in before if each.strength >= Strength.OFFERED and each.value is not None]
    if not any(map(partial(_is_on_topic, answer), [*answer.read.forms, *leading])):
        yield f"{best.text} may belong to something else"
    if line := _line_of_another_problem(answer):
        yield f"line {line} may start another problem"
    if _is_of_another_event(answer):
        yield f"{best.text} may be the probability of another event"
    if (
        is_rational(best.value)
        and 1 - best.value in work.problem.givens
        and not any(map(_is_put_forward, answer.read.forms))
    ):
        yield f"{best.text} may only be the complement of a given"
    if _may_be_a_step(answer):
        yield f"{best.text} may only be a step to the answer"
    if any(each.strength >= Strength.OFFERED and not each.is_given for each in work.later):
        yield "more work follows, which may hold the answer"
    if any(map(is_work, work.stretch.again)):
        yield "its label stands again, with other work"
    keys = [each.key.exact for each in work.other_questions if isinstance(each.key, ValueAnswer)]
    keys += () if best.is_worked else work.whole.other_keys
    is_a_number = is_rational(best.value) or answer.question.takes_calculus
    if is_a_number and any(answer.judge.as_meant(best).is_a_rounding_of(key) for key in keys):
        yield f"{best.text} answers another part"


def _line_of_another_problem(answer: JudgedAnswer) -> int | None:
    """Where the part's own words open with a question or a scene that is not this problem's, nor are its numbers."""
    work, problem = answer.work, answer.work.problem
    topic, first = stems_in(f"{problem.text} {problem.facts}"), answer.read.forms[0].passage.row
    used = {each for found in work.own if found.is_worked for each in found.inputs if each != found.value}
    ties = {each for each in problem.givens - {0, 1, 2, 100} if not used.isdisjoint([each, 1 - each])}
    if len(stems_in(problem.text)) <= _A_SCENE or any(each.denominator > 1 for each in ties) or len(ties) > 1:
        return None
    for row in takewhile(lambda each: each.place < first.place, work.stretch.rows):
        text = row.text or row.written
        stems = {each for each in stems_in(text) if each.isalpha() and len(each) > 2} - _OF_ANY_WORK
        is_set = "?" in text or any(each not in problem.givens for each in numbers_in_text(row.text))
        if is_set and "=" not in text and len(stems) >= _A_SCENE and share_of(stems, topic) < Fraction(1, 4):
            return row.line
    return None


def _is_of_another_event(answer: JudgedAnswer) -> bool:
    """Whether it is said of other values, or shares its part and has a number in its `P( )` that the question lacks."""
    heading, forms = answer.question.heading, answer.read.forms
    asked = set(numbers_in_text(f"{heading.statement} {heading.query}"))
    has_another = any(each.outline is not None and not asked.issuperset(numbers_in_text(each.name)) for each in forms)
    return is_said_of_another_range(forms, answer.question) or (has_another and not answer.work.is_alone)


def _may_be_a_step(answer: JudgedAnswer) -> bool:
    """Whether it is no probability though one is asked, or is on the way to the key and is not called the answer."""
    question, forms, meant = answer.question, answer.read.forms, answer.judge.as_meant(answer.best)
    if question.asks_for_a_probability and is_rational(meant.value) and not 0 <= meant.value <= 1:
        is_a_count = meant.value.denominator == 1 and not any(each.is_led_to or is_concluded(each) for each in forms)
        return answer.best.outline is None and (question.takes_calculus or is_a_count)
    if any(is_called_the_answer(each, question) for each in forms):
        return False
    captions = " ".join(f"{each.passage.context.lead} {caption_of(each)}" for each in forms)
    if _OF_ONE_PIECE.search(captions) and not _OF_ONE_PIECE.search(question.wording):
        return True
    rows = [row for row in answer.work.part.rows if is_work(row) and row.kind == "text"]
    if not (re.search(r"[^\W\d]{3}", captions) or (answer.work.is_alone and len(rows) > 1)):
        return False  # bare arithmetic is offered as the answer, as `P(A, B)` often is for `P(A | B)`
    values = map(answer.work.checker.fixed, islice(_steps_to(answer.judge.quantity), _MOST_STEPS))
    return any(value is not None and meant.is_a_rounding_of(value) for value in values)


def _steps_to(quantity: Term) -> Iterator[Term]:
    """What is usually worked out before it."""
    for part in walk(quantity, stop=(Prob, Moment)):
        match part:
            case Prob(event, given) if given == TRUE:
                yield Prob(op("not", event), TRUE)
            case Prob(event, given):
                yield from (Prob(given, TRUE), Prob(all_of([event, given]), TRUE))
            case Moment("Var" | "SD", (operand,), given):
                yield from (Moment("E", (each,), given) for each in (operand, op("*", operand, operand)))
        if part is not quantity and not isinstance(part, Const):
            yield part


def _is_on_topic(answer: JudgedAnswer, found: Candidate) -> bool:
    """Whether it is tied to this problem by more than its place: by the givens, or by its words."""
    work, problem = answer.work, answer.work.problem
    givens = {*problem.givens, *numbers_in_text(answer.question.heading.query)} - {0, 1, 2, 100}
    results = {each.value for each in work.everywhere if each is not found and each.is_worked}
    if found.is_worked and not found.inputs.isdisjoint({*givens, *(1 - each for each in givens), *results}):
        return True
    topic = {each for each in stems_in(f"{problem.text} {problem.facts}") if each.isalpha() and len(each) > 2}
    shared = len(stems_in(f"{found.words} {found.name}") & topic)
    shared += bool(found.moment) and found.moment == moment_asked(answer.question)
    above = takewhile(lambda row: row is not found.passage.row, filter(is_work, work.stretch.rows))
    is_first = not found.is_in_code and all(row.kind == "text" and re.search(LINK, row.text) for row in above)
    is_bare = re.fullmatch(r"(?i)\W*(?:(?:the|so|it|is|a|about|probability|chance)\W*)+", found.words) is not None
    if found.outline is not None and not shared and any(len(each) > 2 for each in stems_in(caption_of(found))):
        return False  # its event is in words that the problem lacks
    is_the_first_value = found.outline is not None and found is work.own[0] and work.is_placed
    is_plain = found.is_alone or found.strength is Strength.STATED or is_bare or shared > 0
    return shared > 1 or is_the_first_value or (is_first and is_plain)


def _may_be_right(answer: JudgedAnswer, other: Candidate) -> bool:
    """Whether another value in the problem's work would get a better mark."""
    work, key, is_own = answer.work, answer.judge.key, other in answer.work.own
    is_passing = other.strength < Strength.OFFERED and (bool(other.name) or other.place < answer.last.place)
    is_restated = other.is_given and (not is_own or bool(other.quantities) or is_passing)
    if other.value is None or is_restated or (other in work.whole.credited and work.is_placed and not is_own):
        return False
    is_a_step = any(other.is_used_by(each) for each in work.own if each.strength >= Strength.OFFERED)
    if is_a_step and other.is_in_code and other.strength < Strength.OFFERED:
        return False
    if is_own and other.strength >= Strength.OFFERED and may_answer(other, answer.question) and not is_a_step:
        return answer.judge.fit(other) is not Fit.WRONG or is_carried(answer.judge, other, answer.earlier)
    is_coarse = other.literal is not None and other.literal.significant_digits < 2
    passes_through = other.chain is not None and any(side.value == key for side in other.chain.sides)
    is_a_number = is_rational(key) or (
        answer.question.takes_calculus and all(map(is_finite_constant, (key, other.value)))
    )
    is_near = is_a_number and may_answer(other, answer.question) and is_within(_NEAR, other.value, key)
    return passes_through or (not is_coarse and (other.stands_for(key) or (is_own and is_near and not is_a_step)))


def _lines_with_the_key(answer: JudgedAnswer) -> Iterator[int]:
    """Those with the right number where no candidate is read: in comments and tables."""
    for row in (*answer.work.stretch.rows, *answer.work.stretch.later):
        text = row.result.comment if row.result else row.text if row.kind in ("comment", "table") else ""
        for number in NUMBER.findall(text)[:_MOST_NUMBERS_IN_A_ROW]:
            found = Candidate.of_number(Passage(row), answer.work.checker.side(number))
            if found.literal and found.literal.significant_digits > 1 and found.stands_for(answer.judge.key):
                yield row.line


def _is_put_forward(found: Candidate) -> bool:
    return found.is_alone or found.is_led_to or found.is_worked or found.strength is Strength.STATED


def _may_stand_for(found: Candidate, key: Scalar) -> bool:
    """Whether it is a fraction that is not meant as one: `2 out of 20` may be a count, and `1 in 15` a rounding."""
    if found.is_worked or not (ratio := _RATIO.fullmatch(found.text)) or not is_rational(key) or key <= 0:
        return False
    top, bottom = int(ratio[1]), int(ratio[2])
    is_rough = bottom > 9 or re.search("(?i)about|approx|rough", found.clause) is not None
    return top == key if top > 1 else is_rough and round(1 / Fraction(key)) == bottom
