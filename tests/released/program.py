"""This program follows the manual of release 0.2.0. It must go on running as it is.

Its arguments are a Matrix Market file and a plug-in.
"""

import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg

import spbench

path, plugin = sys.argv[1:]
for record in spbench.run(
    "gen:grid,n=4x4x4,dof=4", backend="cpu", format="bsr", block=[2, 4], loops=3
):
    print(record["backend"], record["block"], record["gflops"] > 0, record["status"])
print(spbench.run(np.eye(2), backend="ref", loops=1, seed=None)[0]["matrix"])

plan = spbench.plan(np.array([[1, 0, 2], [0, 3, 0]]))
print(plan @ [1, 1, 1], plan.shape, plan.dtype, plan.ndim, bool(plan.variant))
print(plan.T @ [1, 2], np.ones(2) @ plan, plan.rmatvec([1, 2]), plan.H.shape)
out = np.empty((2, 2), order="F")
print(plan.dot(np.ones((3, 2)), out=out) is out, out.tolist(), plan([1, 0, 0]), plan * [0, 1, 0])
print(spbench.plan(Path(path), type="f32") @ np.ones(3))

a = sp.csr_array(np.array([[4.0, 1], [1, 3]]))
for options in ({"format": "fastest", "max_time": 0.001}, {"plugin": plugin, "backend": "copier"}):
    plan = spbench.plan(a, **options)
    plan.update(2 * a.data)
    print(scipy.sparse.linalg.cg(plan, [10, 8])[0].round(3), (2 * plan.aslinearoperator()) @ [1, 0])
print(spbench.plan(a, **spbench.plan(a, format="sell", slice=4).method).method["slice"])

try:
    spbench.plan("absent.mtx")
except spbench.BadInputError as failure:
    print(isinstance(failure, ValueError), isinstance(failure, spbench.Error))
