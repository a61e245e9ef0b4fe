"""Exact answers to probability problems, typed as a textbook states them."""

from typing import TYPE_CHECKING, Any

from symprob.errors import (
    FileError,
    InconsistentError,
    LimitError,
    ModelError,
    NamingError,
    NotationError,
    SymprobError,
)
from symprob.limits import Limits
from symprob.version import VERSION as __version__

if TYPE_CHECKING:
    from symprob.api import Model, load

__all__ = [
    "FileError",
    "InconsistentError",
    "LimitError",
    "Limits",
    "Model",
    "ModelError",
    "NamingError",
    "NotationError",
    "SymprobError",
    "__version__",
    "load",
]


def __getattr__(name: str) -> Any:
    """The engine is imported on first use, so that `symprob --help` answers at once."""
    if name not in __all__:
        raise AttributeError(f"module 'symprob' has no attribute {name!r}")
    from symprob import api

    return getattr(api, name)
