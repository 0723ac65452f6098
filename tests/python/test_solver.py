"""Triangular solves and Gauss-Seidel sweeps."""

import importlib
import itertools
import unittest
from functools import partial

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as solvers
from numpy.testing import assert_allclose, assert_array_equal
from support import BACKEND, DTYPES, VIEWS, installed, sparse_dense, whole_numbers

import spbench

triangular = partial(spbench.triangular, backend=BACKEND)
gauss_seidel = partial(spbench.gauss_seidel, backend=BACKEND)
pyamg, cupy = installed("pyamg"), installed("cupy") if BACKEND == "cuda" else None


def exact_system(rng, size, dtype):
    dense = sparse_dense(rng, (size, size), dtype)
    np.fill_diagonal(dense, rng.choice([-1, 2, 2j if dense.dtype.kind == "c" else 4], size))
    return dense


def dominant_system(rng, size, dtype):
    dense = sparse_dense(rng, (size, size), dtype) * rng.random((size, size))
    phase = 0.6 + 0.8j if dense.dtype.kind == "c" else 1
    np.fill_diagonal(dense, phase * (1 + abs(dense).sum(axis=1)))
    return sp.csr_matrix(dense.astype(dtype))


def laplacian(side):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return sp.csr_matrix(sp.kronsum(line, line))


def plain_sweep(a, b):
    forward = solvers.spsolve_triangular(sp.tril(a, format="csr"), b)
    return solvers.spsolve_triangular(sp.triu(a, format="csr"), a.diagonal() * forward, lower=False)


def iterations(cg, a, b, preconditioner):
    steps = []
    _, unfinished = cg(a, b, M=preconditioner, callback=steps.append)
    assert not unfinished
    return len(steps)


class Triangles(unittest.TestCase):
    def test_each_triangle_diagonal_and_transpose(self):
        rng = np.random.default_rng(1)
        sides = {"lower": np.tril, "upper": np.triu}
        for dtype, side, diagonal in itertools.product(DTYPES, sides, ("stored", "unit")):
            with self.subTest(dtype=dtype, side=side, diagonal=diagonal):
                dense = exact_system(rng, 40, dtype)
                t, y = sides[side](dense), whole_numbers(rng, 40, dtype)
                if diagonal == "unit":
                    np.fill_diagonal(t, 1)
                solver = triangular(sp.csr_array(dense), triangle=side, diagonal=diagonal)
                assert_array_equal(solver.solve(t @ y), y, strict=True)
                assert_array_equal(solver.T.solve(t.T @ y), y)
                assert_array_equal(solver.H.solve(t.conj().T @ y), y)

    def test_a_dominant_diagonal_needs_no_pivots(self):
        rng = np.random.default_rng(2)
        for dtype in DTYPES:
            dense, y = sparse_dense(rng, (50, 50), dtype), whole_numbers(rng, 50, dtype)
            t = np.triu(dense, 1)
            t += np.diag(1 + abs(t).sum(axis=1))
            assert_allclose(triangular(dense, "upper", "dominant").solve(t @ y), y, atol=1e-5)
        with self.assertRaisesRegex(spbench.BadInputError, "pivot of row .* is missing"):
            triangular(dense)

    def test_pivots_whose_squares_or_inverses_overflow(self):
        for dtype, power in zip(DTYPES, (1023, 127, 100, 900), strict=True):
            pivots = np.array([2.0**power, 2.0**-power], dtype)
            pivots *= 1j if pivots.dtype.kind == "c" else 1
            assert_array_equal(triangular(np.diag(pivots)).solve(pivots), [1, 1])

    def test_many_right_hand_sides_in_every_view(self):
        rng = np.random.default_rng(3)
        a = dominant_system(rng, 30, np.float64)
        for solver, view in itertools.product((triangular(a), gauss_seidel(a)), VIEWS.values()):
            b, out = view(rng.random, 30, 3), view(np.zeros, 30, 3)
            self.assertIs(solver.solve(b, out=out), out)
            assert_array_equal(out.T, [solver @ column for column in b.T])
            solver.solve(b, out=b)
            assert_array_equal(b, out)

    def test_the_fastest_method_can_be_repeated(self):
        a, b = laplacian(9), np.ones(81)
        solver = triangular(a, "upper", format="fastest", max_time=0.001)
        assert_allclose(spbench.triangular(a, "upper", **solver.method) @ b, solver @ b)
        assert_allclose(sp.triu(a) @ solver.solve(b), b)


class Sweeps(unittest.TestCase):
    @unittest.skipUnless(pyamg, "there is no PyAMG")
    def test_a_sweep_is_pyamgs_also_after_an_update(self):
        rng = np.random.default_rng(4)
        for dtype in DTYPES:
            a, b = dominant_system(rng, 200, dtype), whole_numbers(rng, 200, dtype)
            sweep = gauss_seidel(a)
            for _ in range(2):
                x = np.zeros_like(b)
                pyamg.relaxation.relaxation.gauss_seidel(a, x, b, sweep="symmetric")
                assert_allclose(sweep @ b, x, atol=20 * np.finfo(dtype).eps * abs(x).max())
                a.data *= 1 + rng.random(a.nnz)
                sweep.update(a.data)

    def test_the_adjoint_is_the_sweep_of_the_adjoint(self):
        a = dominant_system(np.random.default_rng(5), 20, np.complex128)
        sweep, identity = gauss_seidel(a), np.eye(20)
        assert_allclose(sweep.H @ identity, (sweep @ identity).conj().T, atol=1e-15)

    def test_scipys_cg_converges_as_with_a_plain_sweep(self):
        a, b = laplacian(30), np.ones(900)
        plain = solvers.LinearOperator(a.shape, partial(plain_sweep, a), dtype=a.dtype)
        count = iterations(solvers.cg, a, b, gauss_seidel(a))
        self.assertEqual(count, iterations(solvers.cg, a, b, plain))
        self.assertLess(count, 0.7 * iterations(solvers.cg, a, b, None))

    @unittest.skipUnless(cupy, "there is no CuPy, or no GPU")
    def test_cupys_cg_converges_as_scipys(self):
        a, b = laplacian(30), np.ones(900)
        on_gpu = importlib.import_module("cupyx.scipy.sparse").csr_matrix(a)
        cg = importlib.import_module("cupyx.scipy.sparse.linalg").cg
        self.assertEqual(
            iterations(cg, on_gpu, cupy.asarray(b), spbench.gauss_seidel(on_gpu)),
            iterations(solvers.cg, a, b, spbench.gauss_seidel(a)),
        )
