"""What the tests of plans share. With SPBENCH_BACKEND=cuda, plans use the GPU."""

import importlib.util
import os

import numpy as np

BACKEND = os.environ.get("SPBENCH_BACKEND", "cpu")
DTYPES = (np.float64, np.float32, np.complex64, np.complex128)


def installed(name):
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def whole_numbers(rng, shape, dtype=np.float64):
    """So small that every product and sum is exact, in any order."""
    values = rng.integers(-4, 5, shape) + 1j * rng.integers(-4, 5, shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def sparse_dense(rng, shape, dtype=np.float64, density=0.2):
    return whole_numbers(rng, shape, dtype) * (rng.random(shape) < density)


# Each makes a matrix of `shape` as a view of what `make(shape)` gives.
VIEWS = {
    "rows": lambda make, n, k: make((n, k)),
    "columns": lambda make, n, k: make((k, n)).T,
    "rows with gaps": lambda make, n, k: make((2 * n, k + 3))[::2, 1 : k + 1],
    "columns with gaps": lambda make, n, k: make((2 * k, n + 3))[::2, 1 : n + 1].T,
    "gaps both ways": lambda make, n, k: make((2 * n, 3 * k))[::2, ::3],
    "backwards": lambda make, n, k: make((n, k))[::-1],
}
IN_PLACE = ("rows", "columns", "rows with gaps", "columns with gaps")
