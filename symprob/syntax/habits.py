"""What textbooks print and we do not read. An error inside such a phrase is worded by the phrase, not by its tokens."""

import re
from functools import cache

from symprob.errors import SymprobError
from symprob.source import Span

_LONGEST = 300  # characters of a statement that is looked at
_LAWS = r"(?i:binomial|bernoulli|uniform(?:ly)?|hypergeometric|geometric|poisson|normal(?:ly)?|exponential(?:ly)?)"
_SHORT_LAWS = r"N|U|Bin|Binom|Bern|Geo|Geom|Poi|Pois|Unif"

# The phrase, what is wrong with it, and what to write, which may quote its groups.
# The first that holds the error's place is taken.
_HABITS = (
    (
        r"^(?:\((?:[a-h]|[ivx]{1,4})\)|(?:[a-h]|\d{1,2})\))(?= +[^\W\d])",
        "a label is no part of a statement",
        "put `part a` on the line above, or make the label a comment with `#`",
    ),
    (
        r"^(?i:if) (?!.*\bthen\b.*\belse\b).*\bP(?:r)?[(\[].*, *(?i:find|what|then|compute|calculate)\b.*",
        "this sentence holds both facts and a question",
        "state each fact by itself, and then the question: `P(A) = 0.3; P(B) = 0.5; P(A or B)`",
    ),
    (
        r"^(?i:show|prove|verify) that\b",
        "a claim needs no words before it",
        "end it with `?` to ask whether it holds, or put `check` before a chain of steps",
    ),
    (
        r"^(?i:define) +\w+ *:?=.*|^(?i:let) +\w+ +(?:be|denote)\b.*",
        "this is not how a name is defined",
        "write `S = D1 + D2`",
    ),
    (r"^(?i:let) [^=~]*(?:~|∼|\\sim\b)", "a draw needs no `let`", "write `X ~ binomial(10, 0.3)`"),
    (
        r"^.*(?:\b(?i:iid)\b|\bi\.i\.d\b).*",
        "`iid` is read only beside a distribution",
        "write `X[1..9] ~ bernoulli(0.3)`; with moments alone, `independent X[1..9]; E[X_i] = 5; Var(X_i) = 2`",
    ),
    (
        r"(?<=[~∼]).*\bwith(?:out)? replacement\b.*",
        "a draw does not say in words whether it replaces",
        "`X1, X2 ~ uniform(1..9)` is with replacement, and `X1, X2 ~ draws {1..9}` without",
    ),
    (
        rf"^([A-Z]\w*) *(?:=|\bis\b) *({_SHORT_LAWS}|{_LAWS}) *(\([^()]*\))$",
        "a distribution follows `~`",
        r"write `\1 ~ \2\3`",
    ),
    (
        rf"^\w+ +(?:is|has|follows) .*\b{_LAWS}\b.*|^[A-Z]\w* *= *{_LAWS} *\(.*",
        "a distribution follows `~`",
        "write `X ~ binomial(10, 0.3)` or `X ~ uniform(1..6)`",
    ),
    (
        r"^(?:(?i:let) +)?[^\WfFpP\d]\w*(?:\(\w\))? *:?= *\\begin\{cases\}.*",
        "a brace with cases is read only for a density, a CDF or a mass function",
        "call a density `f(x)`; define a variable by cases as in `W = if X > 0 then X else -1`",
    ),
    (
        r"\\begin\{(?:array|tabular)\}.*\\hline\b.*",
        "a table is read only as a list of its cells",
        "write `(X, Y) ~ {(0, 0): 0.1, (0, 1): 0.4, (1, 1): 0.5}`, or `X ~ {0: 0.3, 1: 0.7}`",
    ),
    (
        r"^(?i:check) +([^=]+(?:⊥|⫫|_\|_|\\perp\b)[^=?]+)$",
        "`check` takes a chain of steps, and independence is a claim",
        r"ask `\1?`",
    ),
    (
        r"\b(?i:least|smallest|minimum|largest|greatest) +([a-z]) +(?:such that|so that|for which|with) +(.+)",
        "a search cannot be described in words",
        r"write `min{\1 >= 1 : \2}`, or `max{…}`",
    ),
    (
        r"\\begin\{cases\}(?!.*(?:[<>≤≥]|\\[lg][et])).*",
        "a brace with cases is read only where its ranges are inequalities",
        "state each case with its range, as in `P(X = x) = x/6 for x = 1..3`",
    ),
    (
        r"(?:\bfor|,) \w+ *(?:=|in\b).*\b0,? +(?:otherwise|elsewhere)\b",
        "the other values need no words",
        "a range gives an undeclared variable no other values, so leave this out",
    ),
    (
        r"^f(?:_\w+)?\(\w\) *=.* for \w *(?:=|in\b).*",
        "a mass function is written with `P`",
        "write `P(X = x) = x/10 for x = 1..4`",
    ),
    (
        r"^(?!.*\bfor\b).*[=~].*(?:,|\bif|\bwhere) +[a-z] *= *-?\d+ *(?:, *(?:-?\d+|\.\.\.|…)|\.\.\d)[\d, .…]*$",
        "a range starts with `for`",
        "write `P(X = x) = x/10 for x = 1, 2, 3, 4`",
    ),
    (
        r"^[^\W\d]\w* *= *\\?\{[^{}:|]*,[^{}:|]*\}\.?$",
        "a set of outcomes has no name of its own",
        "draw the outcome, as in `D ~ uniform({1, 2, 3})`, and define an event by it: `A = D in {1, 3}`",
    ),
    (
        r"^(?!.*\b(?:is|are)\b)\w+(?: and \w+ (?:independent|disjoint|mutually exclusive)| independent of \w+)\.?$",
        "this sentence has no verb",
        "write `A and B are independent` or `A is independent of B`",
    ),
    (
        r"\b[FΦ](?:_\w+|_\{\w+\})?['′]\(\w+\)|\bf(?:_\w+|_\{\w+\})?['′]+\([a-z\d.]+\)",
        "a prime is a complement, and not a derivative",
        "write `d/dx F_X(x)`, or the density, `f_X(x)`",
    ),
    (
        r"\bm_\{?([A-Z]\w*)\}?\((-\d+|[a-ru-z]|\d+(?=\) *= *(?:0?\.\d|1/)))\)",
        "a mass function is written with `P`",
        r"write `P(\1 = \2)`",
    ),
    (
        r"\b[Mm](?:_[A-Z]\w*|_\{[A-Z]\w*\}|(?=['′]*\(t\)))['′]*\(\w+\)",
        "a moment generating function has no name, and states no distribution",
        "ask for it as `E[e^(tX)]`; state `X` by a draw, a density or a mass function",
    ),
    (
        r"(?<=[(|, ])[^\W\d]\w*(?:\^[-+]|\^\{[-+]\}|⁺)(?= *[|,)])",
        "a sign is no part of a name",
        'put the name in quotes: `"T+"`; for a positive part, write `max(X, 0)`',
    ),
    (
        r"\b\w+ +(?:is|are|=) +(?:even|odd)\b",
        "`is even` and `is odd` stand after one number, and end its event",
        "write `P(X is even and Y is odd)`, or `X mod 2 = 0`",
    ),
    (
        r"\b\w+ +(?:xor|Δ|△|⊕) +\w+|(?<=[)'] )(?:xor|Δ)(?= )",
        "there is no sign for exactly one of two",
        "write `(A - B) or (B - A)`",
    ),
    (r"\bneither +\w+ +nor +\w+", "`neither` cannot be read", "write `not A and not B`"),
    (r"\b\w+ +but +not +\w+", "`but` cannot be read", "write `A and not B`"),
    (
        r"\b(?:at +(?:least|most)|exactly) +(?:\d+|one|two|three|four|five)\b[\w ]*",
        "an event cannot be described in words",
        "count what happens, as in `P(count(D[1..4] = 6) >= 1)`",
    ),
    (
        r"(?<=P[(\[])(?:all|both) +[^\W\d]\w*(?=[)\]])",
        "an event cannot be described in words",
        "name the variables, as in `P(F[1..3] = tails)`",
    ),
    (r"^(?:E|Var|SD) +[A-Z]\w*\??$|\bE\^2 *[(\[]", "`E` and `Var` take brackets", "write `E[X]`, `E[X]^2` or `Var(X)`"),
    (r"(?<=\d) *(?:percent|per cent)\b", "a percentage is written with its sign", "write `30%`"),
    (r"= *\d+ +(?:in|out of) +\d[\d,]*\.?$", "a chance is written as a fraction", "write `1/1000`"),
    (r"^odds\(.*= *\d+ *: *\d+\.?$", "odds are written as a fraction", "for 2 to 3, write `odds(A) = 2/3`"),
    (r"= *\d+ *: *\d+\.?$", "odds are not a probability", "for odds of 3 to 1 on, write `P(A) = 3 P(not A)`"),
    (r"(?<!\belse) +if\b(?:(?!\bthen\b).)*\belse\b.*", "the condition comes first", "write `if X > 1 then X else 0`"),
    (
        r"^(?!.*\bthen\b)(?:(?i:let) +)?\w+ *:?=.*[^ =] +if .*",
        "the condition comes first",
        "write `let X = if D = 6 then 5 else 0`",
    ),
    (
        r"\\(?:begin\{)?[pb]?matrix\b.*|^\w+ *= *\[ *\[.*",
        "a matrix is read only as a list of rows, inside a draw",
        "write `W[0..] ~ markov({1, 2}, [[0.9, 0.1], [0.5, 0.5]])`; a table of values is `X ~ {0: 1/3, 1: 2/3}`",
    ),
    (
        r"^(?:\\(?:bar|overline) *\{?([A-Z])\}?|([A-Z])\u0304) *(?:~|∼|\\sim\b|=(?=.*[+/]))",
        "a name that is drawn or defined cannot have a bar",
        r"call it `\1\2bar`; the mean of a family of numbers needs no definition",
    ),
    (
        r"\b(?:b\([^(),;]+[,;][^(),;]+,[^(),;]+\)|(?:[dpq](?:binom|norm|pois|geom|exp)|[a-z]+[pc]df|invNorm)\()",
        "a distribution is no function",
        "draw a variable, and ask about it: `X ~ binomial(10, 0.3); P(X = 3); P(X <= 3); quantile(X, 0.9)`",
    ),
    (
        r"^\|(?:[^|]*\|){3,}$|^\|[^|]*\| *P\(.*\) *\|$",
        "a table is not read from its rows",
        "write `(T, W) ~ {(hot, sun): 0.6, (cold, rain): 0.4}`, or a row at a time: `W | T = hot ~ {sun: 1}`",
    ),
    (
        r"(?<=[=≈]) *(?:α|\\alpha)? *(?:<|⟨|\\langle)[\d./ ]+(?:,[\d./ ]+)+(?:>|⟩|\\rangle)",
        "a list of probabilities does not say which value has which",
        "give each by itself, as in `P(W = sun) = 0.6`, or draw the variable: `W ~ {sun: 0.6, rain: 0.4}`",
    ),
    (r"\bEx\[[A-Z][^\]]*\]", "an expectation is written with `E`", "write `E[X]`"),
    (r"^(?i:check) .*(?:[~∼]|\\sim) *\d*\.\d+$", "a tilde does not mean approximately", "write `≈`"),
    (r"\b(\d+)\{,\}(\d+)\b", "a number cannot hold a comma", r"write `\1\2` or `\1.\2`"),
    (r"\b([^\W\d]\w*)\^\{?\*\}?", "a star is no part of a name", r"call it `\1star`"),
    (r"= *_{2,}\.?$", "a blank cannot be read", "to ask for a value, write `= ?` or nothing"),
)


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern, _, _ in _HABITS]


def reword(error: SymprobError, statement: Span | None) -> None:
    """Give the error the words for the phrase that it is in, if any. With no `statement`, it is looked for by place."""
    place = error.span
    if place is None or (statement and not statement.holds(place)):
        return
    source, start, end = statement or _statement_round(place)
    text = source.text[start:end] if end - start <= _LONGEST else ""
    text = re.sub('"[^"]*"', lambda quoted: "x" * len(quoted[0]), text)
    for pattern, (_, message, hint) in zip(_patterns(), _HABITS, strict=True):
        for found in pattern.finditer(text):
            first, last = start + found.start(), start + found.end()
            if first < place.end and place.start < last:
                first += len(found[0]) - len(found[0].lstrip())
                error.message, error.hint, error.readings, error.hinted = message, found.expand(hint), (), ()
                error.span, error.args = Span(source, first, last), (message,)
                return


def _statement_round(place: Span) -> Span:
    line, column = place.source.line_text(place.line), place.column - 1
    before, after = line[:column].rpartition(";")[2].lstrip(), re.split("[;#]", line[column:], maxsplit=1)[0].rstrip()
    return Span(place.source, place.start - len(before), place.start + len(after))
