"""What scikit-learn expects of a classifier's errors and tags. It is imported only when it is itself the caller."""

import sys
from functools import cache
from typing import Any

from symprob.errors import ModelError


class InputError(ModelError, ValueError):
    """An `X` or a `y` that cannot be used. scikit-learn expects a ValueError."""


def not_fitted() -> InputError:
    """Where scikit-learn is in use, this is also its own NotFittedError."""
    exceptions = sys.modules.get("sklearn.exceptions")
    kind = _input_error_and(exceptions.NotFittedError) if exceptions else InputError
    return kind("this NaiveBayes is not fitted yet", hint="call `fit` first")


@cache
def _input_error_and(base: type[Exception]) -> type[InputError]:
    return type(base.__name__, (InputError, base), {})


def tags(takes_counts: bool) -> Any:
    """For scikit-learn 1.6 and later."""
    from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

    inputs = InputTags(
        sparse=takes_counts,
        positive_only=takes_counts,
        categorical=not takes_counts,
        string=not takes_counts,
        allow_nan=not takes_counts,
    )
    classifier = ClassifierTags(poor_score=takes_counts)  # as for MultinomialNB: its test data are not counts
    return Tags("classifier", TargetTags(required=True), classifier_tags=classifier, input_tags=inputs)


def old_tags(takes_counts: bool) -> dict[str, object]:
    """The same for scikit-learn 1.5."""
    return {
        "X_types": ["2darray", "sparse"] if takes_counts else ["2darray", "categorical", "string"],
        "requires_positive_X": takes_counts,
        "allow_nan": not takes_counts,
        "poor_score": takes_counts,
        "requires_y": True,
    }
