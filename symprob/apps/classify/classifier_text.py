"""What `symprob classify` shows to people: the learned tables, one row's factors, and the accuracy."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING

from symprob.apps.classify.scoring import Chances, Classifier, Confusion, Posterior, natural_log, score_factors
from symprob.maths.bignum import Rational, as_fraction, fraction_text
from symprob.render.decimals import DEFAULT_DIGITS, Rounded, decimal_of
from symprob.render.screen import Screen, in_columns

if TYPE_CHECKING:
    from symprob.apps.classify.normals import Recorded
    from symprob.maths.bell_products import BellProduct, ByLog

_LONGEST_FRACTION = 100  # bits of a denominator that still fits in a column
_LOG_PLACES = 4


def tables_text(classifier: Classifier, screen: Screen) -> str:
    """The prior and each feature's chances or normals, with a column for each class."""
    target = classifier.target
    rows = [[target.table.name, *classifier.classes], ["prior", *map(_number, (target.rows[0] or {}).values())]]
    for feature in classifier.features:
        for value in feature.table.states:
            rows.append(
                [f"{feature.table.name} = {value}", *(_number(row[value] if row else None) for row in feature.rows)]
            )
    for column in classifier.learned.gaussians:
        means, variances = zip(*map(column.normal, classifier.classes), strict=True)
        rows.append([f"{column.name}: mean", *map(_with_decimal, means)])
        rows.append([f"{column.name}: variance", *map(_with_decimal, variances)])
    text = classifier.text
    return _grid(rows, screen) + (
        screen.safe(f"{text.name}: {len(text.counted.vocabulary):,} words") + "\n" if text else ""
    )


def row_text(classifier: Classifier, cells: Sequence[str], screen: Screen) -> str:
    """Each factor of one row's score, its posterior, and the MAP and MLE classes."""
    parts, prediction = score_factors(classifier, cells), classifier.predict(cells)
    normals, posterior = classifier.normals, prediction.posterior
    numbers = normals.recorded(cells) if normals else ()
    densities, bells = (normals.factors(numbers), normals.bells(numbers)) if normals and numbers else ([], [])
    each_class: Sequence[BellProduct | None] = bells or [None] * len(parts.prior)
    rows = [
        [classifier.target.table.name, *classifier.classes],
        *([label, *map(_number, chances)] for label, chances in parts.factors),
        *([f"{label} (density)", *(_score(Fraction(1), bell) for bell in each)] for label, each in densities),
        ["likelihood", *map(_score, parts.likelihood, each_class)],
        ["prior", *map(_number, parts.prior)],
        ["score", *map(_score, parts.score, each_class)],
        ["ln score", *map(_logarithm, parts.score, each_class)],
        ["posterior", *(map(_chance, posterior) if posterior else ["undefined"] * len(parts.prior))],
    ]
    lines = [
        f"MAP, by score: {_winners(prediction.best)}",
        f"MLE, by likelihood alone: {_winners(_likeliest(classifier, parts.likelihood, numbers))}",
        *(f"note: {note}" for note in prediction.notes),
    ]
    return _grid(rows, screen) + "\n" + "".join(screen.safe(line) + "\n" for line in lines)


def accuracy_text(confusion: Confusion, screen: Screen) -> str:
    """The accuracy, that of always guessing the commonest class, and the confusion matrix."""

    def line(label: str, count: int) -> str:
        share = _with_decimal(confusion.share(count))
        return screen.safe(f"{label}: {share} ({count:,} of {confusion.counts.total():,} rows)") + "\n"

    has_undecided = any(best is None for _, best in confusion.counts)
    columns: list[str | None] = [*confusion.classes, *([None] if has_undecided else [])]
    rows = [["true \\ predicted", *(best or "(tie or none)" for best in columns)]]
    rows += [[truth, *(f"{confusion.counts[truth, best]:,}" for best in columns)] for truth in confusion.truths]
    baseline = line(f"baseline, always {confusion.commonest}", confusion.right_by_commonest)
    return f"{line('accuracy', confusion.right)}{baseline}\nconfusion matrix:\n{_grid(rows, screen)}"


def _likeliest(classifier: Classifier, chances: Chances, numbers: "Recorded") -> list[str]:
    top = 0 if None in chances else max(chance or 0 for chance in chances)
    if top and numbers and classifier.normals:
        return classifier.normals.weigh([Rational(chance or 0) for chance in chances], numbers)[0]
    return [state for state, chance in zip(classifier.classes, chances, strict=True) if top and chance == top]


def _winners(best: Sequence[str]) -> str:
    if len(best) > 1:
        return f"{', '.join(best)} (a tie)"
    return best[0] if best else "none"


def _number(number: Fraction | None) -> str:
    if number is None:
        return "unknown"
    return fraction_text(number) if number.denominator.bit_length() < _LONGEST_FRACTION else _decimal(number)


def _decimal(number: Fraction) -> str:
    rounded = decimal_of(number)
    return f"{'=' if rounded.exact else '≈'} {rounded.text}" if rounded else ""


def _with_decimal(number: Fraction | None) -> str:
    if number is None or number.denominator == 1 or number.denominator.bit_length() >= _LONGEST_FRACTION:
        return _number(number)
    return f"{_number(number)} {_decimal(number)}"


def _score(number: Fraction | None, bell: "BellProduct | None") -> str:
    """The number, times the densities if there are any."""
    if not number or bell is None:
        return _with_decimal(number)
    return f"≈ {rounded_to(bell.weighted(Rational(number)).value(), DEFAULT_DIGITS).text}"


def _chance(chance: Posterior) -> str:
    """One that would round to 1 is shown by what it lacks, so that likely never reads as certain."""
    if isinstance(chance, Rational):
        return _with_decimal(as_fraction(chance))
    rounded = rounded_to(chance, DEFAULT_DIGITS)
    return f"≈ 1 - {rounded_to(chance.rest(), DEFAULT_DIGITS).text}" if rounded.looks_like_one else f"≈ {rounded.text}"


def _logarithm(number: Fraction | None, bell: "BellProduct | None") -> str:
    """Only for show: the scores themselves are compared exactly."""
    if not number:
        return "unknown" if number is None else "-oo"
    if bell is not None:
        scaled = bell.weighted(Rational(number)).value().scaled_log(10**_LOG_PLACES)
        return f"≈ {Decimal(f'{scaled}e-{_LOG_PLACES}'):f}"
    return "0" if number == 1 else f"≈ {natural_log(number):.{_LOG_PLACES}f}"


def _grid(rows: Sequence[Sequence[str]], screen: Screen) -> str:
    return "".join(f"{line}\n" for line in in_columns([list(map(screen.safe, row)) for row in rows], gap=3))


def rounded_to(number: "ByLog", count: int) -> Rounded:
    return Rounded(False, *number.figures(count), exact=False)
