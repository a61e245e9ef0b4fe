"""Why a right number may not earn its points: it may not be the student's own final answer to what was asked."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise, takewhile

from symprob.apps.grade.answers import answer_among, names
from symprob.apps.grade.candidate import Candidate, Strength
from symprob.apps.grade.chain_reading import ReadChain
from symprob.apps.grade.closeness import Fit
from symprob.apps.grade.descriptions import is_called_the_answer, is_said_of_another_range
from symprob.apps.grade.event_phrases import Joined, phrases_of, probability_mentions
from symprob.apps.grade.judged_answer import JudgedAnswer
from symprob.apps.grade.misgivings import NEGATION, OPPOSITE, draws_at_random, misgiving, starts_another_try
from symprob.apps.grade.own_values import OwnValues, are_far_apart
from symprob.apps.grade.part_finder import is_work
from symprob.apps.grade.standard_normal import is_a_z_score
from symprob.apps.grade.vocabulary import content_words, numbers_in_text, stem, stems_in
from symprob.maths.numbers import is_integer, is_rational, parameters, subtract
from symprob.model.terms import Moment, Op, Prob, has_probability
from symprob.teaching.check.rounding.tolerance import MOST_DRIFT, is_within, rounds

_SIMULATES = re.compile(r"(?i)sim(?!pl|ilar)|boot|monte|estimat|empiric|experiment")
_ONE_CALL = re.compile(r"\w+ ?\([^()]*\)")  # as `P(Y > 1)` and `f(2)` are
_TICKED = re.compile(r"[\s*+-]*(?:\[[xX]\]|[☑☒])")
_A_FUNCTION = re.compile(r"[fgF]\([^()]*\)")
_SUPPOSES = re.compile(r"(?i)\b(?:if|assuming|suppos\w+|otherwise|unless|interpret\w*)\b")
_COMPARES = re.compile(r"[<>≤≥]|!=|= ?0\b|\b(?:or|any)\b")  # such an event is often worked out as a complement
_ROUNDED_TERMS = Fraction(1, 50)  # how far they may move their sum
_PRINTED_DIGITS = 6  # R prints 7, less any zero at the end; no simulation gets them all
_TELLING_DIGITS = 3
_LONGEST_LABEL = 3  # words


def doubts_of_credit(answer: JudgedAnswer) -> Iterator[str]:
    """Why a number that would earn the points may not be the student's own final answer."""
    work, read, best = answer.work, answer.read, answer.best
    for rival in (*read.rivals[::-1], *_given_again(answer), *_earlier_try(answer)):
        if answer.judge.fit(rival) not in (Fit.RIGHT, Fit.ONE_DIGIT) and not rival.agrees_with(best):
            yield f"two different answers are offered: {rival.text} and {best.text}"
    yield from (f"line {line} ticks another answer" for line in _lines_with_other_ticks(answer))
    if answer.last.is_a_percentage and answer.fits[answer.last] is Fit.OTHER_SCALE:
        yield f"{answer.last.text} {Fit.OTHER_SCALE.value}"
    if best.is_given and not (read.is_plain or read.is_named or read.is_a_result):
        yield f"{best.text} may only restate a given"
    if all(form.is_stored and form.value != answer.judge.key for form in read.forms) and _may_be_simulated(answer):
        yield f"{best.text} is the output of code that is not plain arithmetic"
    if (
        isinstance(answer.question.query, Prob | Moment)
        and all(form.quantities for form in read.forms)
        and not read.is_named
    ):
        yield f"{best.text} is said to be `{best.name}`, which is not what is asked"
    if answer.judge.key == 0 and any(answer.notes_on_unread_working()):
        yield "its working could not be read, and much wrong working also comes to 0"
    if not any(form.is_worked for form in read.forms) and draws_at_random(work.part.rows):
        yield f"{best.text} may be from a simulation"
    first = min((form.passage.row for form in read.forms), key=lambda row: row.place)
    yield from filter(None, [work.misgiving(first)])
    if not read.is_named and all(map(partial(_is_said_of_the_opposite, answer), read.forms)):
        yield f"{best.text} may be said of the opposite event"
    if any(map(partial(_is_said_the_other_way_round, answer), read.forms)):
        yield f"{best.text} may be said with the event and the condition swapped"
    if is_said_of_another_range(read.forms, answer.question):
        yield f"{best.text} is said of other values than those that are asked about"
    if not read.is_named and (
        word := next(filter(None, map(partial(_word_for_another_event, answer), read.forms)), "")
    ):
        yield f"{best.text} is said of `{word}`, which may not be the event that is asked about"
    own = OwnValues(work)
    for passage in answer.chains:
        chain = work.checker.read(passage)
        if work.checker.judge(chain).is_cut_short:
            yield f"line {passage.row.line} is past a limit"
        if text := next(_miscopied(answer, chain), ""):
            yield f"{text} in line {passage.row.line} may be a miscopied given"
        if step := work.checker.lawless_step(chain):
            yield f"step {step} in line {passage.row.line} is no law of probability"
        if step := own.false_step(chain):
            yield f"step {step} in line {passage.row.line} does not hold with the values that the work gives"
    yield from (f"`{name}` is given two different values" for name in _given_two_values(answer, own))
    for found in _loose_ends(answer) if work.is_alone else ():
        yield f"{found.text} in line {found.passage.row.line} is neither the answer nor used in it"
    if line := _formula_for_something_else(answer) or (work.is_alone and _formula_with_another_value(answer, own)):
        yield f"the formula in line {line} is not the quantity asked"


def _lines_with_other_ticks(answer: JudgedAnswer) -> Iterator[int]:
    """The ticked options of a list that have numbers, none of which is near the answer, even as a percentage."""
    value = answer.judge.as_meant(answer.best).value
    if value is None or parameters(value):
        return
    for row in (each for each in answer.work.part.rows if _TICKED.match(each.written)):
        numbers = list(numbers_in_text(row.written))
        scaled = (each for number in numbers for each in (number, Fraction(number, 100), -number))
        if numbers and not any(is_within(MOST_DRIFT, each, value) for each in scaled):
            yield row.line


def _given_two_values(answer: JudgedAnswer, own: OwnValues) -> Iterator[str]:
    """The probabilities in its working that change their value, in its part or above all the parts."""
    work = answer.work
    yield from own.changed([each for each in work.part.chains if each in answer.chains])
    for part in (each for each in work.whole.parts if not each.stretch.is_labelled and each is not work.part):
        yield from (name for name in own.changed(part.chains) if any(name in each.text for each in answer.chains))


def _loose_ends(answer: JudgedAnswer) -> list[Candidate]:
    """The results in its part that lead nowhere, and so may be second answers or wrong steps."""
    work, best = answer.work, answer.best

    def is_used(found: Candidate) -> bool:
        others = (each for each in work.everywhere if each is not found)
        return any(found.is_used_by(each) or found.text in each.passage.text[1:] for each in others)

    ends = [each for each in work.own if _is_another_result(answer, each) and not is_used(each)]
    total = sum(each.value for each in ends if is_rational(each.value))
    are_its_terms = len(ends) > 1 and is_rational(best.value) and is_within(_ROUNDED_TERMS, total, best.value)
    return [] if are_its_terms else ends


def _is_another_result(answer: JudgedAnswer, found: Candidate) -> bool:
    """Whether it has the answer's name, follows an `if`, or stands as the only working. No other side result counts."""
    work, question, value = answer.work, answer.question, found.value
    if value is None or found.is_in_code or found.strength is Strength.NONE or found.agrees_with(answer.best):
        return False
    if found in answer.read.forms or any(names(found, each) for each in work.other_questions):
        return False
    is_offered = found.strength >= Strength.OFFERED
    namesakes = [each for each in answer.read.forms if found.name and found.name == each.name]
    if is_offered and any(stems_in(found.passage.context.lead) <= stems_in(each.words) for each in namesakes):
        return True
    is_told = value in work.problem.givens or value in set(numbers_in_text(question.heading.query))
    is_no_share = question.asks_for_a_probability and (is_integer(value) or is_a_z_score(found.name))
    if is_told or is_no_share or answer.best.stands_for(subtract(1, value)):
        return False
    if found.passage.links and _SUPPOSES.search(found.passage.context.before):
        return True
    others = [each for each in work.own if each.strength >= Strength.OFFERED and each not in answer.read.forms]
    is_its_working = others == [found] and found.place < answer.last.place and not _has_written_working(answer)
    is_called_so = found.is_alone and (not found.name or _A_FUNCTION.fullmatch(found.name) is not None)
    is_called_so |= found.outline is None and is_called_the_answer(found, question)
    is_unfinished = found.literal is None and (found.is_worked or bool(found.moment))
    return is_its_working and is_called_so and is_unfinished and not found.quantities


def _has_written_working(answer: JudgedAnswer) -> bool:
    return any(each.is_worked and not each.is_in_code for each in answer.read.forms)


def _formula_with_another_value(answer: JudgedAnswer, own: OwnValues) -> int | None:
    """The line of a probability's formula, just above an answer with no written working, that is no part of it."""
    work, best = answer.work, answer.best
    above = [each for each in work.part.chains if each.row.place < answer.last.passage.row.place]
    if not above or _has_written_working(answer) or not is_rational(best.value):
        return None
    is_a_formula = all(each.value is None for each in work.own if each.passage is above[-1])
    chain = work.checker.read(above[-1])
    values = own.values(chain) if is_a_formula and _ONE_CALL.fullmatch(chain.sides[0].text) else []
    mentions = (each.event for side in chain.sides[1:] for each in probability_mentions(side.text))
    if answer.read.is_named and {each.event for each in probability_mentions(best.name)}.intersection(mentions):
        return None  # it is solved for the answer
    parts = map(Fraction, (best.value, 1 - best.value, *best.inputs_in_order))
    return chain.line if values and all(are_far_apart(values[-1], each) for each in parts) else None


def _formula_for_something_else(answer: JudgedAnswer) -> int | None:
    """The line of a formula that stands alone just above bare arithmetic, as its first step, and has another value."""
    passages = answer.work.part.passages
    for above, passage in pairwise(passages):
        forms = [each for each in answer.read.forms if each.passage is passage and each.is_alone and not each.name]
        if forms and not (above.links or above.context.lead or above.context.trail) and above.sides[0]:
            term = answer.work.checker.read(above).sides[0].term
            value = answer.work.checker.fixed(term) if isinstance(term, Op) and has_probability(term) else None
            if value is not None and not forms[0].stands_for(value) and value != answer.judge.key:
                return above.row.line
    return None


def _may_be_simulated(answer: JudgedAnswer) -> bool:
    """Whether a stored output is short enough to be right by chance, or by a simulation in code that we cannot see."""
    digits = answer.best.literal.significant_digits if answer.best.literal else 0
    has_a_sign = any(_SIMULATES.search(row.written) for part in answer.work.whole.parts for row in part.rows)
    return digits < (_PRINTED_DIGITS if has_a_sign else _TELLING_DIGITS)


def _miscopied(answer: JudgedAnswer, chain: ReadChain) -> Iterator[str]:
    """The numbers that pass only as a given decimal or its complement cut short, as 0.999 does for 0.9999."""
    givens = answer.work.problem.givens
    for rounding in filter(None, (each.rounding for each in answer.work.checker.judge(chain).steps)):
        for literal, (value, high) in (rounding.before.meanings | rounding.after.meanings).items():
            if value == high != answer.judge.key and is_rational(value) and not rounds(literal, value):
                is_short = (value / literal.unit * 100).denominator == 1
                yield from [literal.text] if is_short and not givens.isdisjoint([value, 1 - value]) else ()


def _earlier_try(answer: JudgedAnswer) -> list[Candidate]:
    """What the part had come to, where words such as `alternatively` lead on to the answer."""
    work, end = answer.work, answer.last.passage.row
    above = (row for row in work.part.rows if is_work(row) and row.place <= end.place)
    cue = max((row.place for row in above if starts_another_try(row)), default=(0, 0))
    before = [each for each in work.own if each.passage.row.place < cue]
    read = answer_among(before, answer.question) if work.is_alone else None
    is_a_try = read is not None and read.is_plain and not any(each.is_used_by(answer.best) for each in read.forms)
    return read.forms[:1] if read and is_a_try else []


def _given_again(answer: JudgedAnswer) -> list[Candidate]:
    """The values under the part's label a second time, and those that are called its quantity anywhere after it."""
    work = answer.work
    again = answer_among(work.again, answer.question) if work.is_alone else None
    following = takewhile(lambda each: each not in answer.read.forms, reversed(work.everywhere))
    unasked = (part for part in work.whole.parts if part.stretch.is_labelled and not part.stretch.questions)
    apart = {each for part in unasked if not misgiving(part.rows, "", False) for each in work.values[part].own}
    apart = apart if work.is_placed and answer.last in work.own else set()  # as where it is approximated for a change
    named = [
        each for each in following if each.value is not None and each not in apart and names(each, answer.question)
    ]
    return [*(again.forms[:1] if again else ()), *(named if work.is_asked_once else ())]


def _is_said_of_the_opposite(answer: JudgedAnswer, found: Candidate) -> bool:
    """Whether its `P( )` or the words of its clause deny something, where the question denies nothing."""
    heading = answer.question.heading
    clause = found.clause.replace(found.name, "")
    wording, events = answer.question.wording, [each.event for each in probability_mentions(found.name)]
    is_negated = len(events) == 1 and isinstance(events[0], Joined) and events[0].operator == "not"
    if (
        is_negated
        and wording
        and not (OPPOSITE.search(f"{heading.query} {wording}") or _COMPARES.search(heading.query))
    ):
        return True
    is_asked = NEGATION.search(heading.query) or re.search(r"(?i)\b(?:no|none|only)\b", answer.work.problem.text)
    return NEGATION.search(clause) is not None and not (
        is_asked or NEGATION.search(answer.work.problem.text) or not heading.statement + heading.setup
    )


def _is_said_the_other_way_round(answer: JudgedAnswer, found: Candidate) -> bool:
    """Whether only the condition's words or initials stand before its bar or `given`, and only the event's after."""
    asked, _, known = answer.question.heading.query.partition("|")
    event, condition = stems_in(asked), stems_in(known)
    before, after = map(stems_in, found.clause.partition(" given ")[::2])
    if found.outline == "|" and not found.quantities:
        whole = next(probability_mentions(found.name)).event
        if isinstance(whole, Joined) and whole.operator == "|":
            before, after = (_words_or_initials(" ".join(phrases_of(each))) for each in whole.operands[:2])
            event, condition = (each | {word[0] for word in each} for each in (event, condition))
            event, condition = event - condition, condition - event
    return bool(before & condition and after & event) and not (before & event or after & condition)


def _words_or_initials(text: str) -> frozenset[str]:
    return frozenset([text.casefold()]) if len(text) == 1 else stems_in(text)


def _word_for_another_event(answer: JudgedAnswer, found: Candidate) -> str:
    """A word of the problem, and not of the part, that labels it in place of the event asked: `new` for `old`."""
    heading, label = answer.question.heading, _unread_label(answer, found)
    if not isinstance(answer.question.query, Prob) or not answer.question.wording or NEGATION.search(label):
        return ""
    event = {each for each in stems_in(heading.query.partition("|")[0]) if each.isalpha() and len(each) > 1}
    told, context = stems_in(heading.setup), found.passage.context
    words = {stem(each): each for each in content_words(label) if each.isalpha() and each not in ("one", "and")}
    stated = [stem(each) for each in content_words(answer.question.wording)]
    own = [each for each in words if each not in stems_in(f"{answer.question.wording} {heading.query}")]
    is_called_so = found.outline is not None and len(own) == len(words)
    said = stems_in(label if found.outline is not None else f"{re.split('[,;]', context.before)[-1]} {label}")
    if not event.isdisjoint(said) or (event.isdisjoint(stated) and not is_called_so):
        return ""
    beside = {word for pair in pairwise(map(stem, content_words(heading.setup))) if event & {*pair} for word in pair}
    if len(said.intersection(stated)) > _LONGEST_LABEL:
        return ""
    is_a_label = (
        beside.isdisjoint(own) and bool(heading.statement) and told >= set(own) and len(words) <= _LONGEST_LABEL
    )
    nouns = {noun for word, noun in pairwise(stated) if word in event}
    in_its_place = {word for word, noun in pairwise(words) if noun in nouns}
    return next((words[each] for each in own if each in told and (each in in_its_place or is_a_label)), "")


def _unread_label(answer: JudgedAnswer, found: Candidate) -> str:
    """The event in its `P( )`, if that is one unmatched phrase; with no `P( )`, the words of its clause."""
    for mention in probability_mentions(found.name):
        event = mention.event
        event = event.operands[0] if isinstance(event, Joined) and event.operator == "|" else event
        is_read = found.quantities or event in answer.work.checker.matching.meanings
        return event if isinstance(event, str) and not is_read else ""
    return found.clause
