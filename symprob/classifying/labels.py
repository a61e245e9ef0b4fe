"""An estimator's `y`: the classes, as the caller's own objects."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy

from symprob.classifying.conventions import InputError
from symprob.learning.frames import frame_rows, is_frame, text_of
from symprob.phrases import counted, shown

_HINT = "give one class for each row"


def labels_in(y: Any) -> list[object]:
    """A table with one column stands for that column, as in scikit-learn."""
    if hasattr(y, "__array__") and not isinstance(y, Iterable):
        y = numpy.asarray(y)
    if not isinstance(y, Iterable) or getattr(y, "ndim", 1) == 0:
        message = "`y` is not a list of classes: y should be a 1d array"
        raise InputError(message, hint=f"{_HINT}, or their column's name")
    rows = [
        row if isinstance(row, list | tuple | numpy.ndarray) else [row] for row in (frame_rows(y) if is_frame(y) else y)
    ]
    if any(len(cells) != 1 for cells in rows):
        raise InputError("`y` does not have exactly one column", hint=_HINT)
    return [cells[0] for cells in rows]


def require_classes(labels: Sequence[object]) -> None:
    """Floats with a fraction are a target for regression. A whole one is a class, and NaN is no class."""
    for label in labels:
        if isinstance(label, float | numpy.floating) and text_of(label) and not label.is_integer():
            message = f"Unknown label type: `y` holds {shown(text_of(label))}, so it is continuous, and not classes"
            raise InputError(message, hint="put its values into ranges, or give them as text")
    if labels and not any(map(text_of, labels)):
        raise InputError("no row has a class in `y`", hint=_HINT)


def require_as_many(rows: int, labels: int) -> None:
    if rows != labels or not rows:
        raise InputError(f"`X` has {counted(rows, 'row')} and `y` has {counted(labels, 'value')}", hint=_HINT)


def sort_key(label: object) -> tuple[bool, Any]:
    """The order of `numpy.unique`, which scikit-learn's metrics assume: 2 before 10, but "10" before "2"."""
    return (False, label) if isinstance(label, Real | Decimal) else (True, str(label))


def as_array(labels: Sequence[object]) -> Any:
    """NumPy would turn a mixture into text."""
    is_mixed = len(set(map(type, labels))) > 1 and not all(isinstance(label, Real) for label in labels)
    return numpy.array(labels, object if is_mixed else None)
