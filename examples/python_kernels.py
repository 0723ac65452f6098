#!/usr/bin/env python3
"""Times the sparse products of SciPy, CuPy and PyTorch beside spbench's own.

python3 python_kernels.py MATRIX [scipy] [cupy] [torch] [torch-cuda]
"""

import sys
from collections.abc import Callable
from typing import Any

import spbench


def make(a: Any) -> Callable[[Any], Any]:
    """This is the set-up. Each of the packages spells the product in the same way."""
    return lambda x: a @ x


def main(matrix: str = "gen:grid,n=40x40x40", *packages: str) -> int:
    kernels = {package: spbench.Kernel(make, package) for package in packages or ["scipy"]}
    records = spbench.run(matrix, kernels=kernels, format="csr")
    for record in records:
        outcome = f"{record['time_us']:.1f} us" if record["status"] == "ok" else record["reason"]
        print(f"{record['backend']:12}{record['timing']:8}{record['status']:8}{outcome}")
    verified = {record["backend"] for record in records if record["status"] == "ok"}
    return 0 if verified >= set(kernels) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
