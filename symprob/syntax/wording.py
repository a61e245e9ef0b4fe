"""Claims and events in words, such as `A and B are independent` and `X is even`, as the tokens of their usual form."""

import re
from itertools import pairwise

from symprob.deferred import regex
from symprob.errors import NotationError
from symprob.syntax.postlexer import opening_keyword
from symprob.syntax.tokens import Token, enclosed, is_word, outside_brackets

# The patterns run over one word for each token, in which `•` stands for anything but a word outside brackets.
_BEFORE_A_NAME = r"(?!(?:and|or|,|=) |$)"
_INTRODUCTION = (
    rf"(?:(?:assume|suppose) (?:that )?{_BEFORE_A_NAME})?"
    rf"(?:(?:the )?(?:events?|(?:random )?variables?) {_BEFORE_A_NAME})?"
)
_ALIKE = regex(
    r"(?:(?:mutually |conditionally |jointly )?(?P<independent>independent)|"
    r"(?:pairwise |mutually )?(?P<disjoint>disjoint|exclusive)(?P<exhaustive> and (?:collectively )?exhaustive)?) "
    r"(?:events |(?:random )?variables )?(?:of each other |of one another )?(?=given |\? |$)"
)
_PARITY = regex(r"(not )?(even|odd) (?=$|[)\]},|&?] |(?:and|or|given|then) )")
_ONE_OF_ANOTHER = regex(r"(?:conditionally )?independent (?:of|from) ")
_UNREAD = {
    "pairwise independent ": "state each pair, as in `A ⊥ B; A ⊥ C; B ⊥ C`",
    "not independent ": "ask `A ⊥ B?`, or state an inequality: `P(A, B) != P(A) P(B)`",
    "dependent ": "ask `A ⊥ B?`, or state an inequality: `P(A, B) != P(A) P(B)`",
    "not disjoint ": "state `P(A, B) > 0`",
    "not mutually exclusive ": "state `P(A, B) > 0`",
    "equally likely ": "state `P(A) = P(B)`, or draw one: `X ~ uniform({a, b})`",
    "exhaustive ": "state `P(A or B) = 1`, or `partition A, B` if they are also disjoint",
    "iid ": "draw them together, as in `X1, X2 ~ uniform(1..6)`",
}
# Words of the sentence itself, which would be taken for one more event in its list.
_PROSE = regex(
    "again|also|both|clearly|everything|finally|furthermore|hence|however|indeed|itself|moreover|others|similarly|so|"
    "them|themselves|then|therefore|they|thus"
)
# Before a comma these open a sentence, unless the list has their opposite too.
_OPENERS = {"yes": "no", "no": "yes", "now": "later", "next": "first", "here": "there"}
_JOINING = ("and", "or", "not", "given", "in", "mod", "u")


def in_symbols(words: list[Token]) -> list[Token]:
    """The statement with each claim in words rewritten, also after `explain` and `where`."""
    spelt, found, start = _spelt(words), [], 0
    for at, word in enumerate([*spelt, "where"]):
        if word == "where" or (word, at) == ("explain", 0):
            found += [*_claim(words[start:at]), *words[at : at + 1]]
            start = at + 1
    return found


def without_a_last_iid(words: list[Token]) -> list[Token]:
    """`X, Y ~ bernoulli(p), iid` without the word, since separate draws are independent anyway."""
    *draw, last = words
    if not (last.type == "IID" or is_word(last, "iid", "independently")) or words[0].type == "OPEN":
        return words
    draw = draw[:-1] if draw and draw[-1].type == "COMMA" else draw
    is_a_draw = any(draw[at].type == "TILDE" for at in outside_brackets(draw)) and not opening_keyword(words)
    are_tied = any(is_word(word, "draws", "deck", "markov") for word in draw)
    return draw if is_a_draw and draw[-1].type == "CLOSE" and not are_tied else words


def with_parities(words: list[Token]) -> list[Token]:
    """`X + Y is even` as `(X + Y) mod 2 = 0`."""
    found: list[Token] = []
    pending = words[::-1]
    while pending:
        word = pending.pop()
        said = _PARITY.match("".join(f"{each.text} " for each in pending[:-4:-1])) if word.text == "is" else None
        if not said or (start := _start_of_subject(found)) is None:
            found.append(word)
            continue
        while found[start + 1 :] and found[start].text in ("not", "~", "!"):  # it denies the whole claim
            start += 1
        *_, last = (pending.pop() for _ in range(_count(said)))
        link, remainder = "!=" if said[1] else "=", "1" if said[2] == "odd" else "0"
        test = (("MOD", "mod"), ("NUMBER", "2"), ("LINK", link), ("NUMBER", remainder))
        found[start:] = [*enclosed(found[start:]), *(Token(*each, word.span.to(last.span)) for each in test)]
    return found


def _start_of_subject(words: list[Token]) -> int | None:
    """Where the number that ends these starts. None if words before it may share its verb, as in `X or Y is even`."""
    depth, start = 0, None
    for at in reversed(range(len(words))):
        kind, text = words[at].type, words[at].text
        depth += (kind == "CLOSE") - (kind == "OPEN")
        if depth > 0:
            continue
        if depth < 0 or text in ("|", "given", "if") or (text == "=" and at == 1 + (words[0].text == "let")):
            return None if start or not words[at + 1 :] else at + 1
        if kind in ("LINK", "IN") or text == "in":
            return start
        if text in (",", "and", "or", "&"):
            if start or not words[at + 1 :]:
                return None
            start = at + 1
    return None


def _spelt(words: list[Token]) -> list[str]:
    outside = set(outside_brackets(words))
    plain = ("NAME", "COMMA", "QUESTION", "LINK")
    return [
        "•"
        if at not in outside
        else word.text.lower()
        if word.type in plain
        else "given"
        if word.type == "BAR"
        else "•"
        for at, word in enumerate(words)
    ]


def _text(words: list[Token]) -> str:
    return "".join(word.replace(" ", "") + " " for word in _spelt(words))


def _claim(words: list[Token]) -> list[Token]:
    spelt = _spelt(words)
    verb = next((at for at, word in enumerate(spelt) if word in ("is", "are")), None)
    if verb is None:
        return words
    if verb == 0:  # `Are A and B independent?`
        starts = ("independent", "disjoint", "mutually", "conditionally", "pairwise", "jointly", "exclusive")
        end = next((at for at, word in enumerate(spelt) if word in starts), 0)
        end -= spelt[:end][-1:] == ["not"]
        subject, rest = words[1:end], words[end:]
        if spelt[-1] != "?":
            return words
    else:
        subject, rest = words[:verb], words[verb + 1 :]
    if not subject or not rest:
        return words
    subject, text = subject[_count(re.match(_INTRODUCTION, _text(subject))) :] or subject, _text(rest)
    if found := _ALIKE.match(text) or _ONE_OF_ANOTHER.match(text):
        _refuse_phrase(subject)
        _refuse_phrase(rest[_count(found) :])
        if subject[0].text.lower() == "given" or ("conditionally " in found[0] and "given" not in spelt):
            hint = "put it last, as in `A and B are independent given C`"
            raise NotationError("this needs its condition after it", words[0].span.to(words[-1].span), hint)
    if found := _ALIKE.match(text):
        keyword = "independent" if found["independent"] else "partition" if found["exhaustive"] else "disjoint"
        return [Token("NAME", keyword, words[0].span), *_listed(subject), *_unjoined(rest[_count(found) :])]
    if found := _ONE_OF_ANOTHER.match(text):
        return [*_unjoined(subject), Token("PERP", "⊥", rest[0].span), *_unjoined(rest[_count(found) :])]
    for start, hint in _UNREAD.items():
        if text.startswith(start):
            raise NotationError(f"`{start.strip()}` cannot be stated in words", words[0].span.to(words[-1].span), hint)
    return words


def _refuse_phrase(words: list[Token]) -> None:
    """In a sentence, a word beside another is prose, though elsewhere the two would be a product."""
    spelt = _spelt(words)
    opens = spelt[1:2] == [","] and spelt[0] in _OPENERS and _OPENERS[spelt[0]] not in spelt
    for word in words:
        if word.type == "NAME" and (opens or _PROSE.fullmatch(word.text[:1].lower() + word.text[1:])):
            hint = "leave out the prose and name each event; if it is a name, put it in quotes"
            raise NotationError(f"`{word.text}` is more likely prose than a name", word.span, hint)
    for pair in pairwise(words):
        are_names = all(word.type == "NAME" and word.text.lower() not in _JOINING for word in pair)
        if are_names and any(len(word.text) > 1 and word.text.isalpha() for word in pair):
            span, hint = pair[0].span.to(pair[1].span), "leave out the prose, or put a name of several words in quotes"
            raise NotationError("these words are not one name", span, hint)


def _count(found: re.Match[str] | None) -> int:
    return found[0].count(" ") if found else 0


def _listed(words: list[Token]) -> list[Token]:
    """`A, B, and C` with commas alone."""
    spelt = _spelt(words)
    if "and" in spelt and "," in spelt[spelt.index("and") :]:
        _unjoined(words)
    return [
        Token("COMMA", ",", word.span) if text == "and" else word
        for word, text, following in zip(words, spelt, [*spelt[1:], ""], strict=True)
        if (text, following) != (",", "and")
    ]


def _unjoined(words: list[Token]) -> list[Token]:
    """The words, which hold no `and`: in `of B and C` it may list two things, or make one event of them."""
    if "and" in (spelt := _spelt(words)):
        hint = "for the event that both happen, put brackets round it"
        raise NotationError(
            "this `and` may list two things, or join two events", words[spelt.index("and")].span, hint, [","]
        )
    return words
