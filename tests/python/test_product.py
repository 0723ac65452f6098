"""Products of sparse matrices, against SciPy. CuPy, PyTorch and PyAMG are used where installed."""

import gc
import pickle
import unittest
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from support import BACKEND, DTYPES, installed, whole_numbers

import spbench

ON_GPU = BACKEND == "cuda"
cupy, torch, pyamg = installed("cupy") if ON_GPU else None, installed("torch"), installed("pyamg")
cupy_sparse = cupy and installed("cupyx.scipy.sparse")


def random_factor(rng, shape, dtype=np.float64):
    """It is unsorted COO, with duplicates and stored zeros."""
    count = rng.integers(4 * sum(shape)) if min(shape) else 0
    rows, columns = (rng.integers(max(length, 1), size=count) for length in shape)
    return sp.coo_array((whole_numbers(rng, count, dtype), (rows, columns)), shape)


def with_values(matrix, values):
    return sp.coo_array((values, (matrix.row, matrix.col)), matrix.shape)


def redrawn(rng, matrix):
    return with_values(matrix, whole_numbers(rng, matrix.nnz, matrix.dtype))


def unsorted_csr(matrix):
    order = np.argsort(matrix.row, kind="stable")
    offsets = np.searchsorted(matrix.row[order], np.arange(matrix.shape[0] + 1))
    return sp.csr_array((matrix.data[order], matrix.col[order], offsets), matrix.shape)


def chained(factors):
    return factors[0] @ chained(factors[1:]) if factors[1:] else factors[0]


class InAnyPackage:
    """A subclass gives its `forms` of a SciPy COO array, and `to_scipy` for a result."""

    rounds = 40

    def setUp(self):
        self.rng = np.random.default_rng(3)

    def any_form(self, matrix):
        return self.forms[self.rng.integers(len(self.forms))](matrix)

    def product(self, *factors, **options):
        return spbench.product(*map(self.any_form, factors), backend=BACKEND, **options)

    def assert_result(self, result, *factors):
        """Factors of ones give the pattern, since SciPy drops the entries that cancel."""
        pattern = chained([with_values(m, np.ones(m.nnz)).tocsr() for m in factors])
        pattern.sort_indices()
        c = self.to_scipy(result)
        assert_array_equal(c.indptr, pattern.indptr)
        assert_array_equal(c.indices, pattern.indices)
        assert_array_equal(c.toarray(), chained([m.toarray() for m in factors]), strict=True)

    def test_random_products_and_their_updates(self):
        for seed in range(self.rounds):
            with self.subTest(seed=seed):
                rng = self.rng = np.random.default_rng(seed)
                sizes, dtype = rng.integers(1, 50, 3 + seed % 2).tolist(), DTYPES[seed // 2 % 4]
                factors = [random_factor(rng, s, dtype) for s in pairwise(sizes)]
                options = {"index": 64 if seed % 5 == 0 else None, "deterministic": seed % 3 == 0}
                p = self.product(*factors, **options)
                history = [(p.result(), factors)]
                for _ in range(4):
                    news = [redrawn(rng, m) if rng.random() < 0.6 else None for m in factors]
                    p.update(*(None if m is None else self.any_form(m) for m in news))
                    factors = [
                        m if new is None else new for m, new in zip(factors, news, strict=True)
                    ]
                    history.append((p.result(), factors))
                self.assertEqual((p.shape, p.dtype), ((sizes[0], sizes[-1]), dtype))
                del p
                for result, factors in history:
                    self.assert_result(result, *factors)

    def test_the_first_factor_transposed(self):
        a, p = (random_factor(self.rng, (30, cols), np.complex128) for cols in (30, 7))
        for trans, op in (("t", lambda m: m.T), ("h", lambda m: m.conj().T)):
            coarse = self.product(p, a, p, trans=trans)
            self.assert_result(coarse.result(), op(p), a, p)
            p = redrawn(self.rng, p)
            coarse.update(self.any_form(p), None, self.any_form(p))
            self.assert_result(coarse.result(), op(p), a, p)

    def test_a_product_without_entries(self):
        a, b = random_factor(self.rng, (5, 9)), sp.coo_array((9, 4))
        p = self.product(a, b)
        p.update(self.any_form(a), self.any_form(b))
        self.assert_result(p.result(), a, b)

    def test_another_pattern_is_refused(self):
        a = sp.coo_array(([1.0, 2, 3], ([0, 1, 2], [1, 2, 0])))
        for wrong in (a.T, sp.coo_array(([1.0, 2, 3], ([0, 1, 2], [1, 2, 0])), (3, 4))):
            for at in range(3):
                p, factors = self.product(a, a, a), [2 * a] * 3
                with self.assertRaisesRegex(spbench.BadInputError, "another pattern"):
                    p.update(*map(self.any_form, [*factors[:at], wrong, *factors[at + 1 :]]))
                self.assert_result(p.result(), a, a, a)
                with self.assertRaisesRegex(spbench.BadInputError, "factor 2 .* give it again"):
                    p.update(self.any_form(a), None, self.any_form(a))
                p.update(*map(self.any_form, factors))
                self.assert_result(p.result(), *factors)

    @unittest.skipUnless(pyamg, "needs PyAMG")
    def test_a_multigrid_hierarchy(self):
        poisson = pyamg.gallery.poisson((40, 40), format="csr")
        elasticity, modes = pyamg.gallery.linear_elasticity((15, 15))
        for matrix, near_null in ((poisson, None), (elasticity, modes)):
            fine, coarse = pyamg.smoothed_aggregation_solver(matrix, near_null, max_levels=2).levels
            r, a, p = map(self.from_pyamg, (fine.R, fine.A, fine.P))
            galerkin, tolerance = (
                spbench.product(r, a, p, backend=BACKEND),
                1e-12 * abs(matrix).max(),
            )
            c = self.to_scipy(galerkin.result())
            assert_allclose(c.toarray(), coarse.A.toarray(), atol=tolerance)
            fine.A.data *= self.rng.uniform(0.5, 2, fine.A.data.shape)
            galerkin.update(r, self.from_pyamg(fine.A), p)
            c = self.to_scipy(galerkin.result())
            assert_allclose(c.toarray(), (fine.R @ fine.A @ fine.P).toarray(), atol=tolerance)

    def from_pyamg(self, matrix):
        return self.forms[0](matrix.tocoo())


class SciPy(InAnyPackage, unittest.TestCase):
    forms = (sp.csr_array, sp.csc_array, sp.coo_array, sp.csr_matrix, sp.coo_matrix, unsorted_csr)
    rounds = 200

    def to_scipy(self, result):
        self.assertEqual(result.format, "csr")
        return result

    def from_pyamg(self, matrix):
        return matrix

    def test_the_result_is_a_matrix_or_an_array_as_the_first_factor_is(self):
        for kind in ("array", "matrix"):
            for name in ("csr", "csc", "coo", "bsr", "dia", "lil", "dok"):
                a = getattr(sp, f"{name}_{kind}")(np.array([[1, 2], [0, 3]]))
                p = spbench.product(a, a, backend=BACKEND)
                p.update(2 * a, None)
                self.assertIs(type(p.result()), getattr(sp, f"csr_{kind}"))
                assert_array_equal(p.result().toarray(), [[2.0, 16], [0, 18]], strict=True)

    def test_empty_shapes(self):
        for rows, inner, cols in ((0, 3, 4), (3, 0, 4), (3, 4, 0)):
            a, b = random_factor(self.rng, (rows, inner)), random_factor(self.rng, (inner, cols))
            self.assert_result(self.product(a, b).result(), a, b)

    def test_types_are_promoted(self):
        for left, right, expected in ("fdd", "fFF", "dFD", "ifd", "?DD"):
            a, b = (sp.coo_array(np.ones((2, 2), code)) for code in (left, right))
            assert_array_equal(
                self.product(a, b).result().data, np.full(4, 2, expected), strict=True
            )
        self.assertEqual(self.product(a, a, type="f32").result().dtype, np.float32)

    def test_factors_are_copied_and_may_be_sorted_in_place(self):
        first = random_factor(self.rng, (20, 20))
        for a in (unsorted_csr(first), first.tocsr()):
            p, second = spbench.product(a, a, backend=BACKEND), with_values(first, 2 * first.data)
            a.sum_duplicates()
            a.data *= 2
            p.update(a, None)
            a.data[:] = 0
            self.assert_result(p.result(), second, first)
            p.update(None, second)
            gc.collect()
            self.assert_result(p.result(), second, second)

    def test_threads_take_turns(self):
        a = sp.csr_array(np.ones((40, 40)))
        p = spbench.product(a, a, a, backend=BACKEND)

        def scaled(scale):
            p.update(scale * a, scale * a, scale * a)
            return set(np.cbrt(p.result().data / 1600).round(9))

        with ThreadPoolExecutor(4) as pool:
            for scales in pool.map(scaled, [1, 2, 3, 5] * 50):
                self.assertIn(scales, ({1}, {2}, {3}, {5}))

    def test_wrong_arguments(self):
        a = sp.csr_array(np.ones((2, 3)))
        p = spbench.product(a, a.T, backend=BACKEND)
        for text, attempt in {
            "two or three factors": lambda: spbench.product(a),
            "3 columns cannot multiply one with 2 rows": lambda: spbench.product(a, a),
            "a factor is a sparse matrix": lambda: spbench.product(a, np.ones((3, 2))),
            "type is one of": lambda: spbench.product(a, a.T, type="f16"),
            "--format does not apply": lambda: spbench.product(a, a.T, format="bsr"),
            "has 2 factors, not 1": lambda: p.update(a),
            "not a ndarray": lambda: p.update(a.data, None),
            "is complex": lambda: p.update(1j * a, None),
            "cannot be pickled": lambda: pickle.dumps(p),
        }.items():
            with self.assertRaisesRegex(spbench.BadInputError, text):
                attempt()

    def test_a_run_takes_an_array_for_b(self):
        a, b = sp.csr_array(np.ones((4, 3), "f")), np.ones((3, 5))
        for matrix in (a, "gen:dense,n=3"):
            for right, type_name in ((b, "f64"), (sp.coo_array(1j * b), "c128")):
                (record,) = spbench.run(matrix, op="spgemm", b=right, backend=BACKEND, loops=1)
                fields = [record[name] for name in ("status", "b", "type", "c_nnz")]
                self.assertEqual(fields, ["ok", "array", type_name, 5 * record["rows"]])
        with self.assertRaisesRegex(spbench.BadInputError, "B has 5 rows"):
            spbench.run(a, op="spgemm", b=b.T)
        with self.assertRaisesRegex(spbench.BadInputError, "--b"):
            spbench.run(a, b=b)


def cupy_compressed(matrix):
    arrays = tuple(map(cupy.asarray, (matrix.data, matrix.indices, matrix.indptr)))
    return getattr(cupy_sparse, f"{matrix.format}_matrix")(arrays, shape=matrix.shape)


def cupy_coo(matrix):
    values, rows, columns = map(cupy.asarray, (matrix.data, matrix.row, matrix.col))
    return cupy_sparse.coo_matrix((values, (rows, columns)), shape=matrix.shape)


@unittest.skipUnless(cupy, "needs a GPU and CuPy")
class CuPy(InAnyPackage, unittest.TestCase):
    forms = (
        lambda matrix: cupy_compressed(matrix.tocsr()),
        lambda matrix: cupy_compressed(matrix.tocsc()),
        lambda matrix: cupy_compressed(unsorted_csr(matrix)),
        cupy_coo,
    )

    def to_scipy(self, result):
        self.assertIsInstance(result, cupy_sparse.csr_matrix)
        return result.get()

    def test_a_stream_of_its_own_and_a_capture(self):
        first = random_factor(self.rng, (60, 60))
        a = self.forms[0](first)
        p = spbench.product(a, a)
        with cupy.cuda.Stream(non_blocking=True) as stream:
            a.data *= 2
            p.update(a, None)
            self.assert_result(p.result(), with_values(first, 2 * first.data), first)
            stream.begin_capture()
            for attempt in (p.result, lambda: p.update(a, a), lambda: spbench.product(a, a)):
                with self.assertRaisesRegex(spbench.BadInputError, "being captured"):
                    attempt()
            stream.end_capture()

    def test_packages_do_not_mix(self):
        a = random_factor(self.rng, (9, 9))
        with self.assertRaisesRegex(spbench.BadInputError, "of CuPy and of SciPy do not mix"):
            spbench.product(cupy_coo(a), a)


def csr_tensor(matrix):
    arrays = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data
    tensors = (torch.tensor(array, device=BACKEND) for array in arrays)
    return torch.sparse_csr_tensor(*tensors, matrix.shape, device=BACKEND)


def coo_tensor(matrix):
    indices = torch.tensor(np.array([matrix.row, matrix.col], np.int64))
    return torch.sparse_coo_tensor(indices, torch.tensor(matrix.data), matrix.shape, device=BACKEND)


@unittest.skipUnless(torch, "needs PyTorch")
class PyTorch(InAnyPackage, unittest.TestCase):
    forms = (lambda matrix: csr_tensor(matrix.tocsr()), coo_tensor)

    def to_scipy(self, result):
        self.assertEqual((result.layout, result.device.type), (torch.sparse_csr, BACKEND))
        arrays = result.values(), result.col_indices(), result.crow_indices()
        return sp.csr_array(tuple(array.cpu().numpy() for array in arrays), tuple(result.shape))
