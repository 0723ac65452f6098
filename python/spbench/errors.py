"""An exception for each status of the library."""

import inspect
import warnings
from collections.abc import Sequence
from typing import Any


class Error(Exception):
    """Any failure of spbench. `records` are those that a run had finished before it."""

    records: Sequence[dict[str, Any]] = ()


class BadInputError(Error, ValueError):
    """A file, an option or an argument is wrong."""


class UnsupportedError(Error):
    """A kernel lacks this combination."""


class NoMemoryError(Error, MemoryError):
    """Memory ran out, on the host or the GPU."""


class UnavailableError(Error):
    """There is no GPU, or a library is missing."""


class CannotWriteError(Error, OSError):
    """An output file cannot be written."""


class FailedError(Error, RuntimeError):
    """A kernel or a library call failed."""


class SpbenchWarning(UserWarning):
    """What the command would say on standard error."""


def warn(message: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, SpbenchWarning, stacklevel=level)
