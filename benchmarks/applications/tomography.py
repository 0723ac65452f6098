#!/usr/bin/env python3
"""Writes FOLDER/tomography.npz, the projection of a 384 x 384 image along 180 x 384 parallel rays.

A row is a ray, a column is a pixel, and an entry is the ray's length in the pixel (Siddon, 1985).
"""

from functools import partial

import numpy as np
import scipy.sparse as sp  # type: ignore[import-untyped]
from make import missing_matrices, save_all, suite_parser
from parts import Sparse, csr, side


def view(n: int, angle: float) -> Sparse:
    """The n rays at one angle. Each is (x, y) + t (dx, dy), and the grid's lines cut it up."""
    lines = np.arange(n + 1) - n / 2
    offsets = lines[:-1, None] + 0.5
    dx, dy = np.cos(angle), np.sin(angle)
    x, y = -offsets * dy, offsets * dx
    t = np.sort(np.hstack([(lines - x) / dx, (lines - y) / dy]))
    middles, lengths = (t[:, 1:] + t[:, :-1]) / 2, np.diff(t)
    i, j = np.floor(x + middles * dx + n / 2), np.floor(y + middles * dy + n / 2)
    inside = (np.minimum(i, j) >= 0) & (np.maximum(i, j) < n) & (lengths > 0)
    return csr(np.nonzero(inside)[0], (j * n + i)[inside], lengths[inside], (n, n * n))


def tomography(shrink: int) -> Sparse:
    n, views = side(384**3 // shrink, 3), side(180**3 // shrink, 3)
    # No ray is parallel to the grid's lines.
    angles = (np.arange(views) + 0.25) * np.pi / views
    return sp.vstack([view(n, angle) for angle in angles], "csr")


def main() -> None:
    parser = suite_parser(__doc__)
    arguments = parser.parse_intermixed_args()
    names = missing_matrices(parser, arguments, ["tomography"])
    save_all(parser, arguments.folder, dict.fromkeys(names, partial(tomography, arguments.shrink)))


if __name__ == "__main__":
    main()
