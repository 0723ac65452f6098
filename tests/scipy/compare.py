#!/usr/bin/env python3
"""Compare each operation's CPU results with SciPy's, on the matrices that an index.tsv lists.

usage: compare.py SPBENCH FOLDER
"""

import csv
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

TOLERANCE = 1e-12
MOST_PRODUCTS = 100_000_000  # beyond this, the default B is thinned
FORMATS = {
    "spmv": ["csr", "csc", "coo", "sell", "bsr", "tuned"],
    "spmm": ["csr", "csc", "coo", "bsr"],
    "spgemm": ["csr"],
    "spsv": [],
}


@dataclass
class Check:
    op: str
    trans: str
    backend: str
    format: str
    layout: str
    is_lower: bool


def load(path: Path) -> Any:
    if not path.name.endswith(".tar.gz"):
        return scipy.sparse.csr_array(scipy.io.mmread(path, spmatrix=False)) * 1.0
    name = path.name.removesuffix(".tar.gz")
    with tarfile.open(path) as archive:
        member = archive.extractfile(f"{name}/{name}.mtx")
        return scipy.sparse.csr_array(scipy.io.mmread(member, spmatrix=False)) * 1.0


def checks_for(turn: int, is_complex: bool) -> Iterator[Check]:
    """Every operation and transpose, on ref or cpu. Formats, layouts and triangles take turns."""
    for op, formats in FORMATS.items():
        kernels = [("ref", "csr")] + [("cpu", name) for name in formats]
        for step, trans in enumerate("nth" if is_complex else "nt"):
            backend, name = kernels[(turn + step) % len(kernels)]
            layout = ["row", "col"][(turn // 2 + step) % 2]
            yield Check(op, trans, backend, name, layout, turn % 2 == 0)


def transposed(matrix: Any, trans: str) -> Any:
    return {"n": matrix, "t": matrix.T, "h": matrix.conj().T}[trans].tocsr()


def with_values(matrix: Any, values: Any) -> Any:
    return scipy.sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def pattern(matrix: Any) -> Any:
    return with_values(matrix, np.ones(matrix.nnz))


def thinned(matrix: Any) -> Any:
    """The first three entries of each row."""
    coo = matrix.tocoo()
    kept = np.arange(coo.nnz) - matrix.indptr[coo.row] < 3
    entries = (coo.data[kept], (coo.row[kept], coo.col[kept]))
    return scipy.sparse.csr_array(entries, shape=matrix.shape)


def sparse_agrees(got: Any, a: Any, b: Any) -> bool:
    """SciPy drops entries that cancel, so the pattern comes from a product of ones."""
    reached = (pattern(a) @ pattern(b)).sorted_indices()
    if not (
        np.array_equal(got.indptr, reached.indptr) and np.array_equal(got.indices, reached.indices)
    ):
        return False
    excess = abs(got - a @ b) - TOLERANCE * (abs(a) @ abs(b))
    return bool(np.all(excess.data <= 0))


def solve_agrees(command: list[str], matrix: Any, check: Check, x: Any, saved: Path) -> bool:
    """A dominant diagonal keeps the forward error small, so the solutions can be compared."""
    is_lower = check.is_lower
    part = scipy.sparse.tril(matrix, -1) if is_lower else scipy.sparse.triu(matrix, 1)
    part = transposed(part, check.trans)
    system = (part + scipy.sparse.diags_array(1 + abs(part).sum(axis=1))).tocsr()
    y = scipy.sparse.linalg.spsolve_triangular(system, x, lower=is_lower == (check.trans == "n"))
    options = [f"--triangle={'lower' if is_lower else 'upper'}", "--diagonal=dominant"]
    subprocess.run(command + options, check=True, stdout=subprocess.DEVNULL)
    return bool(np.all(abs(scipy.io.mmread(saved) - y) <= TOLERANCE * abs(y).max()))


def agrees(command: list[str], matrix: Any, check: Check, work: Path) -> bool:
    a = transposed(matrix, check.trans)
    saved = work / "result.mtx"
    command = [
        *command,
        f"--op={check.op}",
        f"--trans={check.trans}",
        f"--save-y={saved}",
        f"--backend={check.backend}",
        f"--format={check.format}",
        "--loops=1",
        "--warmup=0",
    ]
    if check.op == "spgemm":
        b = matrix if a.shape[1] == matrix.shape[0] else matrix.T.tocsr()
        if np.diff(b.indptr)[a.indices].sum() > MOST_PRODUCTS:
            b = thinned(b)
            scipy.io.mmwrite(work / "b.mtx", b, symmetry="general")
            command.append(f"--b={work / 'b.mtx'}")
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return sparse_agrees(load(saved), a, b)

    parts = np.random.default_rng(1).uniform(-1, 1, (2, a.shape[1], 5 if check.op == "spmm" else 1))
    x = parts[0] + 1j * parts[1] if np.iscomplexobj(a) else parts[0]
    scipy.io.mmwrite(work / "x.mtx", x)
    command.append(f"--x={work / 'x.mtx'}")
    if check.op == "spsv":
        return solve_agrees(command, matrix, check, x, saved)
    if check.op == "spmm":
        command += [f"--nrhs={x.shape[1]}", f"--layout={check.layout}"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return bool(np.all(abs(scipy.io.mmread(saved) - a @ x) <= TOLERANCE * (abs(a) @ abs(x))))


def main(spbench: str, folder: Path) -> int:
    with (folder / "index.tsv").open() as index:
        paths = [folder / row["file"] for row in csv.DictReader(index, delimiter="\t")]
    count = failures = 0
    with tempfile.TemporaryDirectory() as work:
        for turn, path in enumerate(paths):
            matrix = load(path)
            for check in checks_for(turn, np.iscomplexobj(matrix)):
                if check.op == "spsv" and matrix.shape[0] != matrix.shape[1]:
                    continue
                count += 1
                if not agrees([spbench, str(path)], matrix, check, Path(work)):
                    failures += 1
                    print(f"FAIL {path.name}: {check}", flush=True)
    print(f"{count - failures} of {count} results on {len(paths)} matrices agree with SciPy")
    return int(failures > 0 or count == 0)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
