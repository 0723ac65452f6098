"""Plans that solve with a triangle of a matrix, or with both."""

from typing import Any

from ._library import library
from ._matrix import Matrix
from ._plan import Plan, prepare


class Solver(Plan):
    """The plan of an inverse, as solvers take for `M`: `solver @ b` is `solver.solve(b)`."""

    def solve(self, b: Any, out: Any = None) -> Any:
        """Solves for a vector, or for each column of a matrix, as `Plan.dot` multiplies."""
        return self.dot(b, out)


def triangular(
    matrix: Matrix, triangle: str = "lower", diagonal: str = "stored", **options: object
) -> Solver:
    """Analyses the "lower" or "upper" triangle of a square `matrix`, which is copied.

    `diagonal` is "stored", "unit" or "dominant". The options are those of `plan`, except `block`,
    `slice`, `storage` and `transpose`.
    """
    options |= {"triangle": triangle, "diagonal": diagonal}
    return prepare(Solver, library.spb_spsv_prepare, matrix, options)


def gauss_seidel(matrix: Matrix, **options: object) -> Solver:
    """Prepares one symmetric Gauss-Seidel sweep from zero, with the options of `triangular`."""
    return prepare(Solver, library.spb_gauss_seidel_prepare, matrix, options)
