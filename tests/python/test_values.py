"""A plan's values: duplicates, rounding, and updates."""

import itertools
import tempfile
import unittest
import warnings
import weakref
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg
from numpy.testing import assert_array_equal
from support import BACKEND, DTYPES, sparse_dense, whole_numbers

import spbench

plan_of = partial(spbench.plan, backend=BACKEND)


def at_one_position(values):
    """A 1 x 1 matrix in each format that can hold duplicates."""
    zeros, offsets = np.zeros(len(values), int), [0, len(values)]
    yield sp.coo_array((values, (zeros, zeros)), shape=(1, 1))
    yield sp.csr_array((values, zeros, offsets), shape=(1, 1))
    yield sp.csc_matrix((values, zeros, offsets), shape=(1, 1))
    yield sp.bsr_array((values.reshape(-1, 1, 1), zeros, offsets), shape=(1, 1))


def disorderly(rng, format, dtype):
    """Unsorted, with duplicates and stored zeros, and for diagonals with padding."""
    down, across = rng.integers(1, 4, 2) if format == "bsr" else (1, 1)
    (rows, cols), count = rng.integers(1, 30, 2), rng.integers(1, 200)
    shape, values = (rows * down, cols * across), partial(whole_numbers, rng, dtype=dtype)
    if format == "dia":
        offsets = rng.permutation(np.arange(-rows, cols))[:5]
        return sp.dia_array((values((len(offsets), rng.integers(1, 35))), offsets), shape=shape)
    if format == "coo":
        positions = rng.integers(0, rows, count), rng.integers(0, cols, count)
        return sp.coo_array((values(count), positions), shape=shape)
    outer, inner = (cols, rows) if format == "csc" else (rows, cols)
    offsets = np.r_[0, np.sort(rng.integers(0, count + 1, outer - 1)), count]
    data = values((count, down, across) if format == "bsr" else count)
    return getattr(sp, f"{format}_array")((data, rng.integers(0, inner, count), offsets), shape)


class Duplicates(unittest.TestCase):
    def test_integers_and_truth_values_do_not_wrap_around(self):
        for dtype in map(np.dtype, "?bBhHiIlL"):
            largest = 1 if dtype.kind == "b" else np.iinfo(dtype).max
            for a in at_one_position(np.full(257, largest, dtype)):
                with self.subTest(dtype=dtype, format=a.format):
                    self.assertEqual((plan_of(a) @ [1])[0], 257 * float(largest))

    def test_a_run_sums_them_as_a_plan_does(self):
        def fingerprint(a):
            return spbench.run(a, backend="ref", loops=1, warmup=0)[0]["fingerprint"]

        for a in at_one_position(np.ones(257, np.uint8)):
            self.assertEqual(fingerprint(a), fingerprint(np.array([[257.0]])))

    def test_they_are_summed_before_they_are_rounded(self):
        for type, values, total in (
            ("f32", np.array([1e8 + 1, -1e8]), 1),
            ("f32", np.array([1e300, -1e300]), 0),
            ("c64", np.array([1e8j + 1j, -1e8j]), 1j),
            ("f16", np.ones(3000, bool), 3000),
        ):
            for a in at_one_position(values):
                plan = plan_of(a, type=type)
                self.assertEqual((plan @ [1])[0], total)
                plan.update(2 * a.data)
                self.assertEqual((plan @ [1])[0], 2 * total)

    def test_a_sum_that_overflows_is_refused(self):
        for a in at_one_position(np.full(300, 255, np.uint8)):
            with self.assertRaisesRegex(spbench.BadInputError, "overflows float16"):
                plan_of(a, type="f16")

    def test_a_sum_that_overflows_its_own_type_is_refused(self):
        for large in (np.float32(3e38), np.float64(1e308), np.complex64(3e38j)):
            for a in at_one_position(np.full(2, large)):
                with self.assertRaisesRegex(spbench.BadInputError, "overflows"):
                    plan_of(a)
            for a in at_one_position(np.ones(2, large.dtype)):
                plan = plan_of(a)
                with self.assertRaisesRegex(spbench.BadInputError, "overflows"):
                    plan.update(large * a.data)
                self.assertEqual((plan @ [1])[0], 2)


class Storage(unittest.TestCase):
    def test_only_the_values_are_rounded_also_in_updates_and_transposes(self):
        a = sp.csr_array(np.array([[2049.0, 0], [1, 4098]]))
        plan, x = plan_of(a, storage="f16"), np.array([2049.0, 1])
        assert_array_equal(plan @ x, [2048 * 2049, 2049 + 4096])
        self.assertEqual(a[0, 0], 2049)
        plan.update(2 * a.data)
        assert_array_equal(plan.T @ x, [4096 * 2049 + 2, 8192])
        self.assertEqual(plan.method["storage"], "f16")
        self.assertEqual(plan_of(a, storage="f16", format="bsr").storage_used, "f64")
        self.assertEqual(plan_of(a, storage="bf16", format="fastest").method["storage"], "bf16")
        with self.assertRaisesRegex(spbench.BadInputError, "overflows --storage=f16"):
            plan.update(100 * a.data)


class Underflow(unittest.TestCase):
    def assert_warns(self, text, action):
        with self.assertWarnsRegex(spbench.SpbenchWarning, text) as caught:
            action()
        self.assertEqual(caught.filename, __file__)

    def test_values_that_become_zero_are_counted(self):
        for type, tiny in (("f16", 1e-9), ("f32", 1e-60), ("c64", 1e-60j)):
            a, text = sp.csr_array(np.diag([1, tiny, tiny])), "2 of 3 values are too small"
            self.assert_warns(text, partial(plan_of, a, type=type))
            self.assert_warns(text, partial(plan_of(np.eye(3), type=type).update, a.toarray()))

    def test_those_of_a_file_too(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "a.npz")
            sp.save_npz(path, sp.csr_array(np.diag([1, 1e-9])))
            self.assert_warns("1 of 2 values are too small", partial(plan_of, path, type="f16"))

    def test_those_of_x_too(self):
        plan = plan_of(np.eye(2), type="f16")
        self.assert_warns("values of x are too small", lambda: plan @ [1, 1e-9])

    def test_zeros_and_mere_rounding_pass_in_silence(self):
        a = sp.csr_array(([0, 0.1, 1e-7, np.inf], [0, 1, 2, 3], [0, 3, 4]))
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            self.assertEqual((plan_of(a, type="f16") @ [0, 0.1, 1, 1])[1], np.inf)


class Updates(unittest.TestCase):
    def check(self, plan, a, rng):
        x, left = whole_numbers(rng, (a.shape[1], 2)), whole_numbers(rng, a.shape[0])
        dense = a.toarray() if sp.issparse(a) else a
        assert_array_equal(plan @ x[:, 0], dense @ x[:, 0])
        assert_array_equal(plan @ x, dense @ x)
        assert_array_equal(plan.rmatvec(left), dense.conj().T @ left)

    def test_values_come_in_the_order_of_data_whatever_the_format(self):
        rng = np.random.default_rng(1)
        formats = ("csr", "csc", "coo", "bsr", "dia")
        for format, dtype, narrows in itertools.product(formats, DTYPES, (False, True)):
            with self.subTest(format=format, dtype=dtype, narrows=narrows):
                a = disorderly(rng, format, dtype)
                narrow = "c64" if a.dtype.kind == "c" else "f16"
                first, plan = a.data.copy(), plan_of(a, type=narrow if narrows else None)
                for updated in (plan, plan.T):  # the first update comes before the first use
                    new = whole_numbers(rng, a.data.shape, dtype)
                    updated.update(new)
                    assert_array_equal(a.data, first)
                    a.data, new[:] = new.copy(), 99
                    first = a.data.copy()
                    self.check(plan, a.copy(), rng)

    def test_formats_without_a_value_array_take_that_of_csr(self):
        rng = np.random.default_rng(2)
        a = sp.csr_array(sparse_dense(rng, (20, 30)))
        with tempfile.TemporaryDirectory() as folder:
            sp.save_npz(Path(folder, "a.npz"), a.tocsc())
            plans = [plan_of(m) for m in (a.tolil(), a.tocsc().todok(), Path(folder, "a.npz"))]
        a.data = whole_numbers(rng, a.nnz)
        for plan in plans:
            plan.update(a.data)
            self.check(plan, a, rng)

    def test_a_dense_matrix_takes_a_dense_one(self):
        rng = np.random.default_rng(3)
        dense = sparse_dense(rng, (20, 30))
        plan = plan_of(np.asfortranarray(dense))
        dense *= whole_numbers(rng, dense.shape)
        plan.update(np.asfortranarray(dense))
        self.check(plan, dense, rng)

    def test_any_array_of_numbers_will_do(self):
        plan = plan_of(sp.identity(3, format="csr"))
        for values in ([1, 2, 3], np.arange(6.0)[::-2], np.array([True, False, True])):
            plan.update(values)
            assert_array_equal(plan @ np.ones(3), values)

    def test_arrays_with_room_to_spare(self):
        a = sp.csr_array(np.eye(2))
        a.data, a.indices = np.array([1.0, 2, 99]), np.array([0, 1, 99], a.indices.dtype)
        plan = plan_of(a)
        plan.update(3 * a.data)
        assert_array_equal(plan @ [1, 1], [3, 6])

    def test_a_refused_update_changes_nothing(self):
        a = sp.identity(2, format="csr", dtype=np.float32)
        plan, dense = plan_of(a), plan_of(np.eye(2))
        for cause, attempt in (
            (r"shape \(2,\)", lambda: plan.update(np.ones(3))),
            ("new pattern", lambda: plan.update(sp.csr_array(np.eye(2)[::-1]))),
            ("is complex", lambda: plan.update([1j, 1])),
            ("holds numbers", lambda: plan.update(["1", "2"])),
            ("overflows", lambda: plan.update([7, 1e300])),
            ("new pattern", lambda: dense.update(np.full((2, 2), 7))),
        ):
            with self.assertRaisesRegex(spbench.BadInputError, cause):
                attempt()
        assert_array_equal([plan @ [1, 2], dense @ [1, 2]], [[1, 2], [1, 2]])

    def test_broken_matrices_are_refused_in_any_type(self):
        for type, (format, array, value) in itertools.product(
            (None, "f32"),
            (("csr", "indptr", 9), ("csc", "indptr", -1), ("csc", "indices", 3), ("coo", "row", 3)),
        ):
            a = sp.identity(3, format=format)
            getattr(a, array)[-1] = value
            with self.assertRaises(spbench.BadInputError):
                plan_of(a, type=type)


class ChangedMatrices(unittest.TestCase):
    """SciPy reorders a matrix in place, where its user does not expect that."""

    def setUp(self):
        self.rng = np.random.default_rng(4)

    def check(self, plan, a):
        x, dense = whole_numbers(self.rng, a.shape[1]), a.toarray()
        assert_array_equal(plan @ x, dense @ x)
        assert_array_equal(plan.T @ (dense @ x), dense.T @ (dense @ x))

    def unsorted_product(self):
        b = sp.csr_array(sparse_dense(self.rng, (30, 30)))
        a = b @ b.T
        self.assertFalse(a.has_sorted_indices)
        return a

    def test_its_own_data_stays_right(self):
        changes = (scipy.sparse.linalg.norm, abs, lambda a: a.sum_duplicates())
        for format, change in itertools.product(("csr", "csc", "coo", "bsr"), changes):
            for type in (None, "f32"):
                with self.subTest(format=format, change=change, type=type):
                    a = disorderly(self.rng, format, np.float64)
                    plan = plan_of(a, type=type)
                    change(a)
                    a.data *= 2
                    plan.update(a.data)
                    self.check(plan, a)

    def test_values_of_unknown_order_are_refused(self):
        for view in (lambda a: a, lambda a: a.T, sp.csr_matrix):
            a = self.unsorted_product()
            plan, before = plan_of(view(a)), view(a.copy())
            scipy.sparse.linalg.norm(a)
            values = 2 * a.data
            del a
            with self.assertRaisesRegex(spbench.BadInputError, "give update the matrix"):
                plan.update(values)
            self.check(plan, before)

    def test_an_entry_that_has_moved_is_noticed(self):
        a = sp.csr_array(np.eye(3))
        plan = plan_of(a)
        a.indices[0] = 1
        for cause, values in (("new pattern", a.data), ("new pattern", a), ("order", 2 * a.data)):
            with self.assertRaisesRegex(spbench.BadInputError, cause):
                plan.update(values)

    def test_an_assembly_keeps_its_order_when_coo_sums_its_duplicates(self):
        positions = self.rng.integers(0, 5, (2, 100))
        a = sp.coo_array((np.ones(100), positions), shape=(5, 5))
        plan, values = plan_of(a), whole_numbers(self.rng, 100)
        a.sum_duplicates()
        plan.update(values)
        self.check(plan, sp.coo_array((values, positions), shape=(5, 5)))

    def test_a_matrix_of_any_format_updates_a_plan_of_any(self):
        a = abs(self.unsorted_product())
        forms = (sp.csr_array, sp.csc_matrix, sp.coo_array, sp.lil_array, sp.dok_array)
        with tempfile.TemporaryDirectory() as folder:
            sp.save_npz(Path(folder, "a.npz"), a)
            plans = [plan_of(Path(folder, "a.npz")), plan_of(a.toarray(), type="f32")]
        for plan in plans + [plan_of(form(a.copy())) for form in forms]:
            for form in forms:
                a.data = 5 + whole_numbers(self.rng, a.nnz)
                plan.T.update(form(a))
                self.check(plan, a)

    def test_a_sorted_matrix_is_not_kept_alive(self):
        a = sp.csr_array(np.eye(3))
        plan, reference = plan_of(a), weakref.ref(a)
        del a
        self.assertIsNone(reference())
        plan.update([1, 2, 3])
        assert_array_equal(plan @ np.ones(3), [1, 2, 3])
