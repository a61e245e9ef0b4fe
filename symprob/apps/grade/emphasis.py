"""How plainly the words around a value offer it as an answer."""

import re
from dataclasses import replace
from itertools import pairwise

from symprob.apps.grade.assignment import SheetProblem
from symprob.apps.grade.candidate import Candidate, Strength, moments_in
from symprob.apps.grade.labels import SPELT
from symprob.apps.grade.phrasing import CONCLUDES, SO, THEREFORE
from symprob.apps.grade.vocabulary import content_words, stems_in, words_in

_ANSWER = re.compile(r"(?i)\b(?:answers?|ans|final|respuesta|resposta|ответ|antwort|réponse)\b|답|答")
_ON_HOW_TO_ANSWER = re.compile(r"(?i)\byour (?:final )?answers?\b|\banswer (?:the|these) (?:following|questions)")
_TOPIC = re.compile(
    r"(?i)pro?b|chance|likel|odds|percent|share|fraction|proportion|rate\b|expect|average|mean\b|deviation|varia|result|adding"
    rf"|\b(?:{SO})\b|вероятн|wahrscheinl|확률|概率|機率"
)
_LEADS_TO_A_VALUE = re.compile(
    r"(?i)(?:\b(?:is|are|be|was|equals?|to|given by|gives?|gets?|got|have|yields?|of|at|es|é|est|ist|равна)|[:≈~])"
    r"(?: (?:an?|the|only|just|still|also|about|approx\w*|around|roughly|nearly|exactly|then|therefore|now|[:~≈]))*\W*$"
)
_REJECTS = re.compile(
    r"(?i)\b(?:not|never|n ' t|isn ' t|than|vs|versus|instead of|compared (?:to|with)|who (?:got|get|said)|unlike|above"
    r"|below|over|under|least|most|within|between|from|(?<!given )by|per|after|(?:up|answer|solution) to|out of"
    r"|parts?|problem"
    r"|question|exercise|section|chapter|page|figure|table|equation|eqn?|fig|slide|lecture|theorem|step)"
    r"(?: (?:the|a|about|just|only|be|equal|to|\.))*\s*$"
)
_ENDS_A_RANGE = re.compile(r"(?i)\bbetween [-\d. %/]+ and$")
_COUNTS_SOMETHING = re.compile(r"(?i)(?:decimal|places?|digits?)\b")
_TIME_SPENT = re.compile(r"(?i)\b(?:hour|minute)s?\b")
_POINTS_EARNED = re.compile(r"(?i)\bpoints?\b")
_GIVES_A_REASON = re.compile(
    r"(?i)(?:\b(?:because|since|whereas|while|although|we know|are told)|^\W*(?:if|given|note|recall))\b[^,]*$"
)
_ENDS_A_REASON = re.compile(r"(?<=[\d%)]) we (?=obtain|get|find|conclude)")  # where its comma is left out
_OPENS_A_REASON = re.compile(r"(?i)\W*(?:because|since)\b")
_IS_BESIDE_THE_POINT = re.compile(r"(?i)\b(?:remaining|the rest|conversely|check(?:ed|ing| that)|sanity|verif\w+)\b")
_IS_UNCHANGED = re.compile(r"(?i)\b(?:still|same|remains?|simply|original)\b")
_LIST = re.compile(r"(?<![\d.])\d+(?: \d+){0,20} (?:or|and|to) \d+")  # in words without their commas
_FILLERS = """
about approximately approx roughly around or only just equal equals get gives dollars dollar
finally ans answer final total result
"""
_FILLER = frozenset([*THEREFORE, *_FILLERS.split()])
_LONGEST_STRESS = 20  # characters beside the value, in bold or in a box


class Weigher:
    """Weighs the values in the work on one problem."""

    def __init__(self, problem: SheetProblem) -> None:
        self._topic = frozenset(each for each in stems_in(problem.text) if each.isalpha())
        # Those that are asked, and not told.
        self._moments = set(moments_in(" ".join(problem.statements.values()))).difference(moments_in(problem.setup))
        self._lists = set(_LIST.findall(" ".join(words_in(problem.text))))
        told = (str(SPELT.index(each) + 1) if each in SPELT else each for each in words_in(problem.setup))
        self._counts = {(count, noun) for count, noun in pairwise(told) if count.isdecimal() and content_words(noun)}
        self._numbers = set(words_in(problem.text))
        cues = _ANSWER, _IS_BESIDE_THE_POINT, _TIME_SPENT, _POINTS_EARNED
        self._cues = [cue for cue in cues if not cue.search(_ON_HOW_TO_ANSWER.sub("", problem.text))]

    def _says(self, cue: re.Pattern[str], text: str) -> bool:
        """A word that the problem itself uses is no cue."""
        return cue in self._cues and cue.search(text) is not None

    def is_called_the_answer(self, variable: str) -> bool:
        return self._says(_ANSWER, variable.replace("_", " ").replace(".", " "))

    def weighed(self, found: Candidate) -> Candidate:
        passage, context = found.passage, found.passage.context
        before = context.lead if passage.links or not context.sentence[1] else context.before
        after = "" if _OPENS_A_REASON.match(context.after) else context.after
        words = (each for each in content_words(f"{before} {after}") if each.isalpha())
        is_led_to = bool(_TOPIC.search(context.lead) and _LEADS_TO_A_VALUE.search(context.lead))
        is_led_to |= not context.lead and re.match("(?i)prob|chance", context.trail) is not None
        # As `4 dice` and `3 out of 8 shots` are.
        is_told = not passage.links and (found.text.split("/")[-1], *words_in(context.trail)[:1]) in self._counts
        is_told &= "/" not in found.text or (found.text.partition("/")[0] in self._numbers and not is_led_to)
        found = replace(
            found, is_alone=_FILLER.issuperset(words), is_led_to=is_led_to, is_given=found.is_given or is_told
        )
        return replace(found, strength=self._strength(found))

    def _strength(self, found: Candidate) -> Strength:
        passage, context = found.passage, found.passage.context
        is_denied = re.search(r"(?i)\bis not\s*$", context.lead) if passage.links else _REJECTS.search(context.lead)
        unit = context.trail.partition(" ")[0]
        if (
            is_denied
            or _ENDS_A_RANGE.search(context.before)
            or self._is_in_a_copied_list(found)
            or _COUNTS_SOMETHING.match(unit)
            or self._says(_TIME_SPENT, unit)
            or self._says(_POINTS_EARNED, unit)
        ):
            return Strength.NONE
        clause = _ENDS_A_REASON.split(CONCLUDES.split(context.before)[-1])[-1]
        is_displayed = bool(passage.links) and not context.lead and not context.sentence[1]
        if passage.row.kind == "table" or passage.is_aside or (_GIVES_A_REASON.search(clause) and not is_displayed):
            return Strength.MENTIONED
        is_led_to = not context.lead or _LEADS_TO_A_VALUE.search(context.lead) is not None
        is_in_a_long_sentence = len(content_words(context.lead)) > 6 and found.is_given
        if is_led_to and self._says(_ANSWER, f"{clause} {found.name}") and not is_in_a_long_sentence:
            return Strength.STATED
        if found.name and found.moment in self._moments and found.passage.links:
            return Strength.OFFERED
        if self._says(_IS_BESIDE_THE_POINT, context.before) or (found.is_given and (found.name or passage.links)):
            return Strength.MENTIONED
        longest = len(found.text) + _LONGEST_STRESS
        is_stressed = not found.is_given and any(
            found.text in each and len(each) < longest for each in passage.row.stressed
        )
        is_offered = (
            found.is_alone or is_stressed or (passage.links and not found.is_given) or self._is_the_point(found)
        )
        return Strength.OFFERED if is_offered else Strength.MENTIONED

    def _is_in_a_copied_list(self, found: Candidate) -> bool:
        """Whether it is one of the numbers in a phrase of the statement, such as `5, 6 or 7`."""
        if not self._lists or found.passage.links or not found.text.isdecimal():
            return False
        before, after = (
            " ".join(words_in(each)) for each in (found.passage.context.before, found.passage.context.after)
        )
        lists = _LIST.finditer(f"{before} {found.text} {after}")
        return any(each[0] in self._lists and each.start() <= len(before) + 1 < each.end() for each in lists)

    def _is_the_point(self, found: Candidate) -> bool:
        """Whether its sentence is about what was asked, and is there to give this value."""
        context = found.passage.context
        lead, sentence = context.lead or context.before, f"{context.before} {context.after}"
        is_led_to = _LEADS_TO_A_VALUE.search(lead) is not None
        if found.is_given:
            is_direct = CONCLUDES.search(lead) is not None or len(content_words(lead)) < 2
            return _TOPIC.search(lead) is not None and (
                (is_led_to and is_direct) or _IS_UNCHANGED.search(lead) is not None
            )
        is_whole = found.literal is not None and found.literal.is_whole
        is_on_topic = _TOPIC.search(sentence) is not None or len(stems_in(sentence) & self._topic) > 1
        return is_on_topic and (is_led_to or not is_whole)
