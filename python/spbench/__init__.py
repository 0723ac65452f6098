"""Tuned and verified sparse matrix kernels for the CPU and the GPU."""

from ._kernels import Kernel
from ._library import cusparse_version, version
from ._plan import Plan, plan
from ._run import run
from ._solver import Solver, gauss_seidel, triangular
from ._spgemm import Product, product
from .errors import (
    BadInputError,
    CannotWriteError,
    Error,
    FailedError,
    NoMemoryError,
    SpbenchWarning,
    UnavailableError,
    UnsupportedError,
)

__all__ = [
    "BadInputError",
    "CannotWriteError",
    "Error",
    "FailedError",
    "Kernel",
    "NoMemoryError",
    "Plan",
    "Product",
    "Solver",
    "SpbenchWarning",
    "UnavailableError",
    "UnsupportedError",
    "cusparse_version",
    "gauss_seidel",
    "plan",
    "product",
    "run",
    "triangular",
    "version",
]
__version__ = version()
