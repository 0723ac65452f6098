"""A plan as a linear operator: many vectors, transposes, `out`, and SciPy's solvers."""

import gc
import itertools
import tracemalloc
import unittest
from functools import partial

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as solvers
from numpy.testing import assert_allclose, assert_array_equal
from support import BACKEND, DTYPES, IN_PLACE, VIEWS, sparse_dense, whole_numbers

import spbench

plan_of = partial(spbench.plan, backend=BACKEND)


class Products(unittest.TestCase):
    def test_every_view_of_x_and_of_out(self):
        rng = np.random.default_rng(1)
        for turn, (of_x, of_out) in enumerate(itertools.product(VIEWS, repeat=2)):
            dtype, (rows, cols) = DTYPES[turn % 4], rng.integers(1, 90, 2)
            dense = sparse_dense(rng, (rows, cols), dtype)
            plan = plan_of(dense)
            for nrhs in (1, 2, rng.integers(3, 40)):
                with self.subTest(x=of_x, out=of_out, nrhs=nrhs):
                    x = VIEWS[of_x](partial(whole_numbers, rng, dtype=dtype), cols, nrhs)
                    assert_array_equal(plan @ x, dense @ x, strict=True)
                    out = VIEWS[of_out](
                        partial(np.full, fill_value=np.nan, dtype=dtype), rows, nrhs
                    )
                    self.assertIs(plan.matmat(x, out=out), out)
                    assert_array_equal(out, dense @ x)
                    whole = out if out.base is None else out.base
                    self.assertEqual(np.isnan(whole).sum(), whole.size - out.size)

    def test_views_that_lie_in_rows_or_columns_are_not_copied(self):
        n, nrhs = 20000, 4
        plan = plan_of(sp.identity(n))
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for name, view in VIEWS.items():
            x, out = view(np.ones, n, nrhs), view(np.zeros, n, nrhs)
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            plan.dot(x, out=out)
            copied = tracemalloc.get_traced_memory()[1] - before >= x.nbytes
            self.assertEqual(copied, name not in IN_PLACE, name)

    def test_the_result_has_the_order_of_x(self):
        plan = plan_of(np.eye(3))
        self.assertTrue((plan @ np.ones((3, 2), order="C")).flags.c_contiguous)
        self.assertTrue((plan @ np.ones((3, 2), np.int8, order="F")).flags.f_contiguous)

    def test_odd_operands(self):
        dense = np.arange(9.0).reshape(3, 3)
        plan, x = plan_of(dense), np.array([[1, 2], [3, 4], [5, 6]])
        unaligned = np.zeros(x.size * 8 + 1, np.uint8)[1:].view(np.float64).reshape(x.shape)
        unaligned[:] = x
        field = np.zeros(x.shape, [("value", "f8"), ("flag", "i1")])["value"]
        field[:] = x
        repeated = np.broadcast_to(np.array([1.0, 2]), x.shape)
        for operand in (x, x.tolist(), x.astype(">f8"), unaligned, field, repeated):
            assert_array_equal(plan @ operand, dense @ operand)
        assert_array_equal(plan_of(dense, type="f16") @ x, (dense @ x).astype("f4"), strict=True)

    def test_empty_operands(self):
        for rows, cols, nrhs in itertools.product((0, 3), repeat=3):
            plan = plan_of(np.ones((rows, cols)))
            for order in "CF":
                y = plan @ np.ones((cols, nrhs), order=order)
                assert_array_equal(y, np.full((rows, nrhs), float(cols)), strict=True)
            assert_array_equal(plan.T @ np.ones(rows), np.full(cols, float(rows)), strict=True)

    def test_out_may_overlap_x(self):
        dense = sparse_dense(np.random.default_rng(2), (30, 30))
        plan, both = plan_of(dense), np.arange(120.0).reshape(30, 4)
        vector = np.arange(30.0)
        for x, out in ((vector, vector), (both[:, :2], both[:, 2:]), (both[:, 0], both[:, 1])):
            expected = dense @ x
            assert_array_equal(plan.dot(x, out), expected)

    def test_transposes_of_transposes(self):
        rng = np.random.default_rng(3)
        steps = {"n": lambda a: a, "t": lambda a: a.T, "h": lambda a: a.conj().T}
        for dtype, trans in itertools.product((np.float64, np.complex64), steps):
            matrix = sparse_dense(rng, (23, 41), dtype)
            plan, dense = plan_of(matrix, trans=trans), steps[trans](matrix)
            for step in "ththht":
                self.assertEqual(plan.shape, dense.shape)
                x, left = (whole_numbers(rng, (n, 3), dtype) for n in dense.shape[::-1])
                assert_array_equal(plan.dot(x, out=np.empty_like(left)), dense @ x)
                assert_array_equal(plan * x, dense @ x)
                assert_array_equal(plan.rmatvec(left[:, 0]), dense.conj().T @ left[:, 0])
                assert_array_equal(plan.rmatmat(left), dense.conj().T @ left)
                assert_array_equal(left.T @ plan, left.T @ dense)
                assert_array_equal(left[:, 0] @ plan, left[:, 0] @ dense)
                plan, dense = plan.T if step == "t" else plan.H, steps[step](dense)

    def test_a_transpose_outlives_its_plan(self):
        transpose = plan_of(np.array([[1, 2, 3]])).T
        gc.collect()
        assert_array_equal(transpose @ [2], [2, 4, 6])

    def test_bad_operands_are_refused(self):
        plan, x = plan_of(np.ones((2, 3))), np.ones(3)
        for cause, attempt in (
            ("matrix of 3 rows", lambda: plan @ np.ones((2, 3))),
            ("matrix of 3 rows", lambda: plan @ np.ones((3, 2, 2))),
            ("matrix of 2 rows", lambda: plan.rmatvec(x)),
            ("x has 2 columns", lambda: x @ plan),
            (r"shape \(2,\), not float64 of shape \(3,\)", lambda: plan.dot(x, np.ones(3))),
            ("not a Plan", lambda: plan @ plan.T),
            ("not a csr_array", lambda: sp.csr_array(np.eye(2)) @ plan),
            ("not float32", lambda: plan.dot(x, np.ones(2, "f4"))),
            ("not list", lambda: plan.dot(x, [0.0, 0.0])),
            ("cannot be written", lambda: plan.dot(x, np.broadcast_to(0.0, 2))),
        ):
            with self.assertRaisesRegex(spbench.BadInputError, cause):
                attempt()


class Methods(unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(4)
        self.a = sp.csr_array(sparse_dense(self.rng, (61, 47)))

    def check(self, plan):
        x, left = whole_numbers(self.rng, (47, 5)), whole_numbers(self.rng, 61)
        assert_array_equal(plan @ x[:, 0], self.a @ x[:, 0])
        assert_array_equal(plan @ x, self.a @ x)
        self.a.data[:] = whole_numbers(self.rng, self.a.nnz)
        plan.update(self.a.data)
        assert_array_equal(plan @ np.asfortranarray(x), self.a @ x)
        assert_array_equal(plan.T @ left, self.a.T @ left)

    def test_every_row_of_the_table_makes_a_plan(self):
        backends = ["ref", "cpu"] if BACKEND == "cpu" else ["cusparse", "cuda"]
        options = {"backend": backends, "format": "all", "block": 3, "loops": 1, "warmup": 0}
        rows = [r for r in spbench.run(self.a, **options) if r["status"] == "ok"]
        self.assertGreater(len(rows), 6)
        for row in rows:
            method = {name: row[name] for name in ("backend", "format", "block", "slice")}
            with self.subTest(**method):
                plan = spbench.plan(self.a, alg=row["alg"], **method)
                self.assertEqual({name: plan.method.get(name) for name in method}, method)
                self.check(plan)

    def test_either_width_of_indices_can_be_asked_for(self):
        for bits in (32, 64):
            self.check(plan_of(self.a, index=bits))
            assert_array_equal(plan_of("gen:dense,n=2", index=bits) @ [0, 0], [0, 0])
        with self.assertRaisesRegex(spbench.BadInputError, "--index"):
            plan_of(sp.csr_array((1, 2**31)), index=32)

    def test_the_fastest_can_be_asked_for_again(self):
        fastest = plan_of(self.a, format="fastest")
        self.assertEqual(spbench.plan(self.a, **fastest.method).method, fastest.method)
        self.check(fastest)

    def test_the_method_names_the_threads_and_a_native_transpose(self):
        on_cpu = {"backend": "cpu", "format": "csc", "trans": "t"}
        method = spbench.plan(self.a, threads=2, transpose="native", **on_cpu).method
        self.assertEqual((method["threads"], method["transpose"]), (2, "native"))
        self.assertEqual(spbench.plan(self.a, trans="t", **method).method, method)
        self.assertEqual(set(spbench.plan(self.a, **on_cpu).method), {"backend", "format", "alg"})

    def test_flags_are_true_or_false(self):
        for real, expected in ((True, "f64"), (False, "c128")):
            options = {"backend": "ref", "loops": 1, "energy": False, "real": real}
            (record,) = spbench.run(np.array([[2 + 3j]]), **options)
            self.assertEqual((record["type"], record["status"]), (expected, "ok"))


class SciPySolvers(unittest.TestCase):
    def setUp(self):
        self.rng = np.random.default_rng(5)
        noise = sp.csr_array(sparse_dense(self.rng, (120, 120), density=0.03)) / 20
        self.general = noise + sp.diags(np.linspace(1, 3, 120) ** 2)
        self.symmetric = self.general + self.general.T
        self.eigenvalues = np.linalg.eigvalsh(self.symmetric.toarray())

    def test_lobpcg(self):
        start = self.rng.random((120, 3))
        found, _ = solvers.lobpcg(plan_of(self.symmetric), start, tol=1e-6, maxiter=400)
        assert_allclose(np.sort(found), self.eigenvalues[-3:])

    def test_lobpcg_with_so_many_vectors_that_it_makes_the_matrix_dense(self):
        with self.assertWarnsRegex(UserWarning, "dense eigensolver"):
            found, _ = solvers.lobpcg(plan_of(self.symmetric), self.rng.random((120, 30)))
        assert_allclose(np.sort(found), self.eigenvalues[-30:])

    def test_eigsh(self):
        found, _ = solvers.eigsh(plan_of(self.symmetric), 3, v0=np.ones(120))
        assert_allclose(np.sort(found), self.eigenvalues[-3:])

    def test_lsqr_and_svds(self):
        tall, b = self.general[:, :70] * (1 + 2j), self.rng.random(120) + 0j
        x = solvers.lsqr(plan_of(tall), b, atol=1e-12, btol=1e-12)[0]
        assert_allclose(x, np.linalg.lstsq(tall.toarray(), b, rcond=None)[0], atol=1e-9)
        found = solvers.svds(plan_of(tall), 2, v0=np.ones(70), return_singular_vectors=False)
        assert_allclose(np.sort(found), np.linalg.svd(tall.toarray())[1][1::-1])

    def test_bicg(self):
        for a in (self.general, self.general + 1j * sp.triu(self.general)):
            x, failure = solvers.bicg(plan_of(a), np.ones(120, a.dtype))
            self.assertEqual(failure, 0)
            assert_allclose(a @ x, 1, atol=1e-3)

    def test_sums_and_products_of_operators(self):
        a, x = plan_of(self.general).aslinearoperator(), self.rng.random((120, 2))
        assert_allclose((a.H @ a - 2 * a) @ x, self.general.T @ (a @ x) - 2 * self.general @ x)
