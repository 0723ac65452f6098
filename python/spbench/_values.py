"""The types that the library has, and rounding to them without a silent loss."""

from typing import Any

import numpy as np

from ._arrays import Array
from .errors import BadInputError, warn

# The numbers are those of spb_type. NumPy has no bf16.
TYPES = {"float64": 0, "float32": 1, "float16": 2, "complex64": 4, "complex128": 5}
STORAGE_NAMES = ("f64", "f32", "f16", "bf16", "c64", "c128")
TYPE_NAMES = {"f64": "f8", "f32": "f4", "f16": "f2", "c64": "c8", "c128": "c16"}

UNDERFLOW = "are too small for {}, and became 0; scale them, or use a wider type"


def own_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Integers and truth values become f64, in which their duplicates add up without wrapping."""
    if dtype.kind not in "biufc":
        raise BadInputError(f"a matrix holds numbers, not {dtype}")
    return np.dtype(dtype.name if dtype.name in TYPES else "c16" if dtype.kind == "c" else "f8")


def count_nonzero(values: Array) -> int:
    return int(values.package.count_nonzero(values.raw))


def count_finite(values: Array) -> int:
    return int(values.package.count_nonzero(values.package.isfinite(values.raw)))


def rounded(values: Array, dtype: np.dtype[Any]) -> Array:
    """Returns a matrix's values as `dtype` without gaps, and copies them only if it must."""
    if own_type(values.dtype).kind == "c" and dtype.kind != "c":
        raise BadInputError(f"the matrix is complex, and {dtype} is not")
    if np.can_cast(values.dtype, dtype):
        return values.packed(dtype)
    with np.errstate(over="ignore", under="ignore"):
        narrow = values.copy(dtype)
    if count_finite(narrow) < count_finite(values):
        raise BadInputError(f"a value overflows {dtype}")
    if lost := count_nonzero(values) - count_nonzero(narrow):
        warn(f"{lost:,} of {values.shape[0]:,} values {UNDERFLOW.format(dtype)}")
    return narrow


def warn_if_x_underflows(x: Array, narrow: Array) -> None:
    """The text has no count, so that Python shows it only once for a solver's loop."""
    if x.on_gpu or np.can_cast(x.dtype, narrow.dtype):  # Looking would stall the GPU's stream.
        return
    if count_nonzero(narrow) < count_nonzero(x):
        warn(f"some values of x {UNDERFLOW.format(narrow.dtype)}")
