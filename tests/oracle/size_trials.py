"""Asks the questions of `spellings` with the size unknown, given and random, and holds each answer to enumeration.

For a long run: `PYTHONPATH=tests python -m oracle.size_trials FIRST_SEED LAST_SEED`.
"""

import re
import sys
from collections import Counter
from functools import cache
from random import Random

import sympy

from oracle.spellings import NO_VALUE, Speller
from symprob import Model, limits
from symprob.errors import SymprobError
from symprob.model.unrolling import NoSuchMember, unrolled
from symprob.resolve.generic_members import generic_query
from symprob.source import Source
from symprob.syntax.parser import parse

SIZES = (1, 2, 3)


def facts(first, last, is_markov):
    events = f"A[{first}..{last}] ~ bernoulli(1/3)"
    if not is_markov:
        return f"X[{first}..{last}] ~ {{1: 1/2, 2: 1/3, 4: 1/6}}; {events}"
    rows = "X[u] | X[u-1] = 1 ~ {1: 1/4, 2: 3/4}; X[u] | X[u-1] = 2 ~ {1: 2/5, 2: 3/5}"
    return f"{events}; X[{first}] ~ {{1: 1, 2: 0}}\nfor u in {first + 1}..{last}: {rows}\n"


def with_size(text, size):
    return re.sub(r"(?<![A-Za-z])n\b", str(size), text)


@cache
def last_answer(text):
    try:
        return Model().run(text)[-1]
    except SymprobError as error:
        return error


def answer(text, size):
    """The last answer, at that size if it is a formula. Raises if it states a condition that leaves the size out."""
    if isinstance(found := last_answer(text), SymprobError):
        raise found
    if found.kind != "value":
        return found.to_dict()
    exact = sympy.sympify(found.exact)
    value = exact.subs(dict.fromkeys(exact.free_symbols, size)).doit().expand()
    least = re.search(r"takes `n` to be (\d+) or more", " ".join(found.notes))
    if (value is sympy.nan and exact.has(sympy.Piecewise)) or (least and size < int(least[1])):
        raise NoSuchMember
    return value


def as_tried_by_a_check(stated, question, size):
    """The value of the term for any n, written out at one size. Few such terms have a formula."""
    model = Model(stated)
    workspace, (asked,) = model.workspace, parse(Source(question))
    with limits.applied(model.limits):
        term = generic_query(workspace, workspace.scope({}, may_create=False), asked.claim)
        with workspace.at_sizes({"n": size}, asked.span):
            plain = unrolled(workspace.model, term, {"n": size})
            return workspace.about(plain).evaluator().value(plain, {})


def trials(seed):
    """Each way to ask one question: its name, its text, the size, the right value, and how to get the answer."""
    random = Random(seed)
    first, is_markov, with_an_end = random.choice([0, 1, 1]), random.random() < 0.25, random.random() < 0.6
    speller = Speller(random, first, is_markov, with_an_end)
    number = speller.number() if random.random() < 0.4 else None
    question = speller.mean("E[%s]", number) if number else speller.quantity()
    asked, stated = question.text, facts(first, "n" if with_an_end else "", is_markov)
    if not number and random.random() < 0.4:
        definition, question = speller.through_a_definition("n" if with_an_end else "")
        asked, stated = question.text, f"{stated}\n{definition}"
    chosen = random.choice(SIZES)  # for the ways that have a text for each size
    for size in SIZES:
        try:
            right = question.value({"n": size})
        except NO_VALUE:
            continue
        texts = {
            "formula": f"{stated}\n{asked}",
            "where": f"{stated}\n{asked} where n = {size}",
            "given": f"n = {size}\n{stated}\n{asked}",
        }
        if not re.search(r"\.\.\.|…|dots", texts["formula"]):  # `X_2, …, X_1` would run downwards
            texts["written"] = with_size(texts["formula"], size)
        if number and with_an_end:
            texts["let"] = f"{stated}\nlet S = {number.text}\nn = {size}\nE[S]"
        if number and not with_an_end:
            texts["total"] = f"{stated}\nfor t in 1..: let S[t] = {with_size(number.text, 't')}\nE[S[{size}]]"
            for name, last in (("random", ""), ("bounded", 3)):
                drawn = f"N ~ uniform(1..3); {facts(first, last, is_markov)}"
                texts[name] = f"{drawn}\nE[{with_size(number.text, 'N')} | N = {size}]"
        for way, text in texts.items() if size == chosen else [("formula", texts["formula"])]:
            yield way, text, size, right, lambda text=text, size=size: answer(text, size)
        if with_an_end:
            yield "unrolled", texts["formula"], size, right, lambda size=size: as_tried_by_a_check(stated, asked, size)


def outcomes(seeds):
    """For each trial, its way, whether it was right, refused or wrong, and what to show."""
    for seed in seeds:
        for way, text, size, right, ask in trials(seed):
            try:
                found = ask()
                outcome = "right" if found == right else "wrong"
            except (SymprobError, NoSuchMember) as error:
                found, outcome = error, "refused"
            except Exception as error:
                found, outcome = repr(error), "wrong"
            yield way, outcome, f"seed {seed}, {way}, n = {size}: {found} for {right}\n{text}"


if __name__ == "__main__":
    counts = Counter()
    for way, outcome, shown in outcomes(range(int(sys.argv[1]), int(sys.argv[2]) + 1)):
        counts[way, outcome] += 1
        if outcome == "wrong":
            print(shown, flush=True)
    print(*(f"{way} {outcome}: {count}" for (way, outcome), count in sorted(counts.items())), sep="\n")
