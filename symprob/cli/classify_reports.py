"""What `symprob classify` shows to people: the tables, one row's factors, and the accuracy."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import gmpy2

from symprob.classifying.factors import Chances, factors_of
from symprob.classifying.judging import Confusion
from symprob.classifying.scoring import Classifier
from symprob.exact.numbers import exact_text, ratio
from symprob.render.decimals import decimal_of
from symprob.render.screen import Screen, in_columns

_LONGEST_FRACTION = 100  # bits of a denominator that still fits in a column


def spelled(text: str, screen: Screen) -> str:
    return text if screen.can_show("αβ") else text.replace("α", "alpha").replace("β", "beta")


def tables(classifier: Classifier, screen: Screen) -> str:
    target = classifier.target
    rows = [[target.table.name, *classifier.classes], ["prior", *map(_number, (target.rows[0] or {}).values())]]
    for feature in classifier.features:
        for value in feature.table.states:
            rows.append(
                [f"{feature.table.name} = {value}", *(_number(row[value] if row else None) for row in feature.rows)]
            )
    text = classifier.text
    return _grid(rows, screen) + (
        screen.safe(f"{text.name}: {len(text.counted.vocabulary):,} words") + "\n" if text else ""
    )


def one_row(classifier: Classifier, cells: Sequence[str], screen: Screen) -> str:
    parts, prediction = factors_of(classifier, cells), classifier.predict(cells)
    posterior = [ratio(int(chance.numerator), int(chance.denominator)) for chance in prediction.posterior]
    rows = [
        [classifier.target.table.name, *classifier.classes],
        *([label, *map(_number, chances)] for label, chances in parts.factors),
        ["likelihood", *map(_with_decimal, parts.likelihood)],
        ["prior", *map(_number, parts.prior)],
        ["score", *map(_with_decimal, parts.score)],
        ["ln score", *map(_logarithm, parts.score)],
        ["posterior", *(map(_with_decimal, posterior) if posterior else ["undefined"] * len(parts.prior))],
    ]
    lines = [
        f"MAP, by score: {_winners(prediction.best)}",
        f"MLE, by likelihood alone: {_winners(_likeliest(classifier.classes, parts.likelihood))}",
        *(f"note: {note}" for note in prediction.notes),
    ]
    return _grid(rows, screen) + "\n" + "".join(screen.safe(line) + "\n" for line in lines)


def accuracy(confusion: Confusion, screen: Screen) -> str:
    def line(label: str, count: int) -> str:
        share = _with_decimal(confusion.share(count))
        return screen.safe(f"{label}: {share} ({count:,} of {confusion.counts.total():,} rows)") + "\n"

    has_undecided = any(best is None for _, best in confusion.counts)
    columns: list[str | None] = [*confusion.classes, *([None] if has_undecided else [])]
    rows = [["true \\ predicted", *(best or "(tie or none)" for best in columns)]]
    rows += [[truth, *(f"{confusion.counts[truth, best]:,}" for best in columns)] for truth in confusion.truths]
    baseline = line(f"baseline, always {confusion.commonest}", confusion.right_by_commonest)
    return f"{line('accuracy', confusion.right)}{baseline}\nconfusion matrix:\n{_grid(rows, screen)}"


def _likeliest(classes: Sequence[str], chances: Chances) -> list[str]:
    top = 0 if None in chances else max(chance or 0 for chance in chances)
    return [state for state, chance in zip(classes, chances, strict=True) if top and chance == top]


def _winners(best: Sequence[str]) -> str:
    if len(best) > 1:
        return f"{', '.join(best)} (a tie)"
    return best[0] if best else "none"


def _number(number: Fraction | None) -> str:
    if number is None:
        return "unknown"
    return exact_text(number) if number.denominator.bit_length() < _LONGEST_FRACTION else _decimal(number)


def _decimal(number: Fraction) -> str:
    rounded = decimal_of(number)
    return f"{'=' if rounded.exact else '≈'} {rounded.text}" if rounded else ""


def _with_decimal(number: Fraction | None) -> str:
    if number is None or number.denominator == 1 or number.denominator.bit_length() >= _LONGEST_FRACTION:
        return _number(number)
    return f"{_number(number)} {_decimal(number)}"


def _logarithm(number: Fraction | None) -> str:
    """Only for show: the scores themselves are compared exactly."""
    if not number:
        return "unknown" if number is None else "-oo"
    with gmpy2.context(precision=200):
        return "0" if number == 1 else f"≈ {Decimal(str(gmpy2.log(gmpy2.mpq(number)))):.4f}"


def _grid(rows: Sequence[Sequence[str]], screen: Screen) -> str:
    return "".join(f"{line}\n" for line in in_columns([list(map(screen.safe, row)) for row in rows], gap=3))
