"""Plans with the arrays of CuPy and PyTorch, where those are installed."""

import contextlib
import gc
import importlib
import itertools
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from support import BACKEND, DTYPES, IN_PLACE, VIEWS, installed, sparse_dense, whole_numbers

import spbench

ON_GPU = BACKEND == "cuda"
cupy, torch = installed("cupy") if ON_GPU else None, installed("torch")
cupy_sparse = cupy and importlib.import_module("cupyx.scipy.sparse")
cupy_solvers = cupy and importlib.import_module("cupyx.scipy.sparse.linalg")
SPIN_CYCLES = 50_000_000


class OnTheGpu:
    """For either package. A subclass says how that one does each thing."""

    def setUp(self):
        self.rng = np.random.default_rng(1)
        self.a = sp.csr_array(sparse_dense(self.rng, (700, 700), density=0.02))

    def random(self, shape, dtype=np.float64):
        return self.upload(whole_numbers(self.rng, shape, dtype))

    def assert_product(self, y, a, x):
        self.assertIs(type(y), type(x))
        assert_array_equal(self.download(y), a @ self.download(x))

    def test_every_view_of_x_and_of_out(self):
        for turn, (of_x, of_out) in enumerate(itertools.product(self.views, repeat=2)):
            dtype, (rows, cols) = DTYPES[turn % 4], self.rng.integers(1, 90, 2).tolist()
            a = sp.csr_array(sparse_dense(self.rng, (rows, cols), dtype))
            plan, make = spbench.plan(self.upload_csr(a)), partial(self.random, dtype=dtype)
            self.assertEqual((plan.method["backend"], plan.dtype), ("cuda", dtype))
            for nrhs in (1, 4, int(self.rng.integers(2, 40))):
                with self.subTest(x=of_x, out=of_out, nrhs=nrhs):
                    x, out = VIEWS[of_x](make, cols, nrhs), VIEWS[of_out](make, rows, nrhs)
                    self.assert_product(plan @ x, a, x)
                    self.assert_product(plan @ x[:, -1], a, x[:, -1])
                    self.assertIs(plan.dot(x, out=out), out)
                    self.assert_product(out, a, x)
                    self.assert_product(plan.rmatmat(out), a.conj().T, out)
                    self.assert_product(plan.T.H @ x, a.conj(), x)
                    self.assert_product((out.T @ plan).T, a.T, out)

    def test_operands_and_new_values_are_not_copied(self):
        matrix, values = self.upload_csr(self.a), self.random(self.a.nnz)
        plan = spbench.plan(matrix)
        with self.allocations() as made:
            plan.update(values)
        self.assertEqual(made, [0])
        for name in self.views:
            x, out = (VIEWS[name](self.random, 700, 4) for _ in range(2))
            with self.allocations() as made:
                plan.dot(x, out=out)
            self.assertEqual(made == [0], name in IN_PLACE, name)

    def test_a_plan_outlives_its_matrix(self):
        plan, x = spbench.plan(self.upload_csr(self.a), format="csr"), self.random(700)
        gc.collect()
        _reusing = [self.random(n) for n in (self.a.nnz, self.a.nnz // 2, 351) * 3]
        self.assert_product(plan @ x, self.a, x)

    def test_values_changed_in_place_or_on_the_host(self):
        methods = ("tuned", "csr", "packed", "fastest")
        for method in [{"format": name} for name in methods] + [
            {"backend": "cusparse", "format": "csr"},
            {"format": "bsr", "block": 3},
            {"index": 32},
            {"index": 64},
        ]:
            with self.subTest(**method):
                a, matrix, x = self.a.copy(), self.upload_csr(self.a), self.random(700)
                plan, values = spbench.plan(matrix, **method), self.values_of(matrix)
                values *= 3
                plan.update(values)
                self.assert_product(plan @ x, 3 * a, x)
                self.assert_product(plan.T @ x, 3 * a.T, x)
                a.data = whole_numbers(self.rng, a.nnz)
                plan.update(a.data)
                self.assert_product(plan @ x, a, x)
                self.assert_product(plan.T @ x, a.T, x)
                assert_array_equal(self.download(values), 3 * self.a.data)

    def test_every_product_has_the_values_of_the_last_update(self):
        for method in ({}, {"format": "csr"}, {"backend": "cusparse", "format": "csr"}):
            matrix, x = self.upload_csr(self.a), self.random((700, 3))
            plan, values = spbench.plan(matrix, **method), self.values_of(matrix)
            for scale in (1, 3):
                values *= 3
                self.assert_product(plan @ x[:, 0], scale * self.a, x[:, 0])
                self.assert_product(plan @ x, scale * self.a, x)
                self.assert_product(plan.T @ x, scale * self.a.T, x)
                plan.update(values)
            self.columns_of(matrix)[...] = 0
            self.assert_product(plan @ x, 9 * self.a, x)

    def test_a_matrix_updates_a_plan_wherever_either_is(self):
        x, other = self.random(700), self.upload_csr(sp.csr_array(self.a.T))
        for first in (self.upload_csr(self.a), self.a.tocoo()):
            plan = spbench.plan(first, backend="cuda")
            for scale, form in enumerate((self.upload_csr, sp.csc_array, self.upload_csr), 2):
                plan.update(form(scale * self.a))
                self.assert_product(plan @ x, scale * self.a, x)
            with self.assertRaisesRegex(spbench.BadInputError, "new pattern"):
                plan.update(other)

    def test_duplicates_must_not_overflow(self):
        zeros, large = np.zeros(2, int), self.upload(np.full(2, 3e38, np.float32))
        plan = spbench.plan(self.upload_coo(0 * large, zeros, zeros, (1, 1)))
        for attempt in (
            lambda: spbench.plan(self.upload_coo(large, zeros, zeros, (1, 1))),
            lambda: plan.update(large),
        ):
            with self.assertRaisesRegex(spbench.BadInputError, "overflows"):
                attempt()

    def test_a_new_thread_can_use_a_plan(self):
        plan, x = spbench.plan(self.upload_csr(self.a)), self.random((700, 2))
        vector, y, values = self.random(700), self.random(700), self.upload(2 * self.a.data)
        for work in (
            lambda: plan.dot(vector, out=y),
            lambda: plan.update(values),
            lambda: plan.T @ x,
            lambda: plan @ np.ones(700),
            lambda: plan @ vector,
        ):
            with ThreadPoolExecutor(1) as pool:
                result = pool.submit(work).result()
        self.assert_product(y, self.a, vector)
        self.assert_product(result, 2 * self.a, vector)

    def test_a_change_of_stream_keeps_the_order_of_calls(self):
        plan, x = spbench.plan(self.upload_csr(self.a)), self.random(700)
        for scale in (2, 3, 4):
            values, y = self.upload(scale * self.a.data), self.random(700)
            with self.busy_stream():
                plan.update(values)
                with self.idle_stream():
                    plan.dot(x, out=y)
                    self.assert_product(y, scale * self.a, x)

    def test_a_graph_may_allocate_the_result(self):
        plan, x = spbench.plan(self.upload_csr(self.a)), self.random((700, 4))
        results = [plan @ x, plan @ x[:, 0]]
        replay = self.captured(lambda: results.extend((plan @ (plan @ x), plan @ x[:, 0])))
        x *= 2
        replay()
        self.assert_product(results[2], self.a @ self.a, x)
        self.assert_product(results[3], self.a, x[:, 0])
        self.assert_product(plan @ results[2], self.a, results[2])

    def test_a_refusal_leaves_the_graph_whole(self):
        matrix, values = self.upload_csr(self.a), self.upload(self.a.data)
        plan, garbage = spbench.plan(matrix), [spbench.plan(matrix)]
        x, y, many = self.random(700), self.random(700), self.random((700, 3))

        def work():
            for attempt in (
                lambda: plan.T @ x,
                lambda: plan.rmatvec(x),
                lambda: repr(plan.T),
                lambda: plan @ many,
                lambda: plan @ np.ones(700),
                lambda: plan.update(values),
                lambda: plan.update(self.a.data),
                lambda: plan.update(matrix),
                lambda: spbench.plan(matrix),
                lambda: spbench.plan(self.a, backend="cuda"),
            ):
                with self.assertRaisesRegex(spbench.BadInputError, "being captured"):
                    attempt()
            garbage.clear()
            plan.T.T.dot(x, out=y)

        self.captured(work)()
        self.assert_product(y, self.a, x)
        self.assert_product(plan.T @ x, self.a.T, x)

    def test_a_refusal_may_outlive_a_graph_that_never_runs(self):
        plan, x, refusals = spbench.plan(self.upload_csr(self.a)), self.random((700, 3)), []

        def work():
            try:
                plan @ x
            except spbench.BadInputError as refusal:
                refusals.append(refusal)

        self.captured(work)
        self.assertIn("being captured", str(refusals.pop()))
        gc.collect()
        self.assert_product(plan @ x, self.a, x)

    def test_unsorted_duplicates(self):
        rows, columns = self.rng.integers(0, 9, (2, 300))
        values, x = self.random(300), self.random(9)
        plan = spbench.plan(self.upload_coo(values, rows, columns, (9, 9)))
        for _ in range(2):
            a = sp.coo_array((self.download(values), (rows, columns)), shape=(9, 9))
            self.assert_product(plan @ x, a, x)
            plan.update(values := self.random(300))

    def test_other_types_are_converted_there(self):
        plan, x = spbench.plan(self.upload_csr(self.a), type="f16"), self.random((700, 3), np.int32)
        self.assert_product(plan @ x, self.a, x)
        self.assertEqual(self.download(plan @ x).dtype, np.float32)
        with self.assertRaisesRegex(spbench.BadInputError, "overflows"):
            plan.update(self.upload(1e9 * self.a.data))
        with self.assertWarnsRegex(spbench.SpbenchWarning, "too small"):
            plan.update(self.upload(1e-9 * self.a.data))

    def test_work_goes_to_the_current_stream(self):
        # Twice, since the stream falls idle while kernels are first compiled and loaded.
        for method in ({}, {"backend": "cusparse", "format": "csr"}) * 2:
            plan = spbench.plan(self.upload_csr(self.a), **method)
            x, values = self.random((700, 4)), self.upload(self.a.data)
            plan.update(values)
            first = self.download(plan @ x), self.download(plan @ x[:, 0])
            with self.busy_stream():
                x *= 2
                values *= 3
                plan.update(values)
                later = self.download(plan @ x), self.download(plan @ x[:, 0])
            for y, earlier in zip(later, first, strict=True):
                assert_array_equal(y, 6 * earlier)

    def test_operands_on_the_host_wait_for_the_current_stream(self):
        plan, x = spbench.plan(self.upload_csr(self.a)), self.random(700)
        values, on_host = self.upload(2 * self.a.data), self.download(x)
        plan.update(self.a.data)
        with self.busy_stream():
            plan.update(values)
            assert_array_equal(plan @ on_host, 2 * self.a @ on_host)
        with self.busy_stream():
            y = plan @ x
            plan.update(self.a.data)
            self.assert_product(y, 2 * self.a, x)

    def test_a_graph_captures_products(self):
        plan = spbench.plan(self.upload_csr(self.a))
        x, y, many_x, many_y = (self.random(shape) for shape in (700, 700, (700, 8), (700, 8)))

        def multiply():
            plan.dot(x, out=y)
            plan.dot(many_x, out=many_y)

        multiply()
        replay = self.captured(multiply)
        x *= 2
        many_x *= 2
        replay()
        self.assert_product(y, self.a, x)
        self.assert_product(many_y, self.a, many_x)

    def test_a_graph_captures_an_update_before_many_columns(self):
        for method in ({"format": "csr"}, {"format": "bsr", "block": 2}):
            with self.subTest(**method):
                self.check_captured_update(spbench.plan(self.upload_csr(self.a), **method))

    def check_captured_update(self, plan):
        values, x, y = self.upload(self.a.data), self.random((700, 8)), self.random((700, 8))

        def step():
            plan.update(values)
            plan.dot(x, out=y)

        # The second update meets the SpMM that the first step has added.
        step()
        step()
        replay = self.captured(step)
        values *= 3
        replay()
        self.assert_product(y, 3 * self.a, x)

    def test_a_run_takes_the_matrix(self):
        options = {"backend": "cuda", "format": "csr", "loops": 1}
        (theirs,), (ours,) = (spbench.run(a, **options) for a in (self.upload_csr(self.a), self.a))
        self.assertEqual((theirs["status"], theirs["nnz"]), ("ok", ours["nnz"]))

    def test_places_that_do_not_match_are_refused(self):
        plan, x = spbench.plan(self.upload_csr(self.a)), self.random(700)
        for cause, attempt in (
            ("runs on the CPU", lambda: spbench.plan(self.a) @ x),
            ("in its place", lambda: plan.dot(x, out=np.ones(700))),
            ("in its place", lambda: plan.dot(np.ones(700), out=x)),
        ):
            with self.assertRaisesRegex(spbench.BadInputError, cause):
                attempt()


class Exported:
    """An array of a package that spbench does not know."""

    def __init__(self, array, **changes):
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


@unittest.skipUnless(cupy, "needs a GPU and CuPy")
class CuPy(OnTheGpu, unittest.TestCase):
    views = tuple(VIEWS)

    def upload(self, array):
        return cupy.asarray(array)

    def download(self, array):
        return array.get()

    def upload_csr(self, a):
        return cupy_sparse.csr_matrix(a)

    def upload_coo(self, values, rows, columns, shape):
        positions = cupy.asarray(rows), cupy.asarray(columns)
        return cupy_sparse.coo_matrix((values, positions), shape=shape)

    def values_of(self, matrix):
        return matrix.data

    def columns_of(self, matrix):
        return matrix.indices

    def idle_stream(self):
        return cupy.cuda.Stream(non_blocking=True)

    def spin(self):
        loop = f"for (auto start = clock64(); clock64() - start < {SPIN_CYCLES};) {{}}"
        cupy.RawKernel(f'extern "C" __global__ void spin() {{ {loop} }}', "spin")((1,), (1,), ())

    @contextlib.contextmanager
    def allocations(self):
        made = [0]

        def allocate(size):
            made[0] += 1
            return cupy.get_default_memory_pool().malloc(size)

        with cupy.cuda.using_allocator(allocate):
            yield made

    @contextlib.contextmanager
    def busy_stream(self):
        cupy.cuda.runtime.deviceSynchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            self.spin()
            yield
        stream.synchronize()

    def captured(self, work):
        cupy.cuda.runtime.deviceSynchronize()
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            work()
            return stream.end_capture().launch

    def test_columns_and_diagonals(self):
        for form, source in (
            (cupy_sparse.csc_matrix, self.a.tocsc()),
            (cupy_sparse.dia_matrix, sp.diags([1.0, 2, 3], [-5, 0, 9], (700, 700))),
        ):
            data = cupy.asarray(source.data)
            names = ("offsets",) if source.format == "dia" else ("indices", "indptr")
            arrays = data, *(cupy.asarray(getattr(source, name)) for name in names)
            plan, x = spbench.plan(form(arrays, shape=source.shape)), self.random(700)
            self.assert_product(plan @ x, source, x)
            source.data = whole_numbers(self.rng, source.data.shape)
            plan.update(cupy.asarray(source.data))
            self.assert_product(plan @ x, source, x)

    def test_any_array_with_the_cuda_array_interface(self):
        plan = spbench.plan(self.a, backend="cuda")
        x, y, values = self.random((700, 3)), self.random((700, 3)), self.upload(2 * self.a.data)
        plan.update(Exported(values))
        plan.dot(Exported(x), out=Exported(y))
        self.assert_product(y, 2 * self.a, x)
        with self.assertRaisesRegex(spbench.BadInputError, "pass `out`"):
            plan @ Exported(x)

    def test_an_array_without_a_stream_is_complete_on_return(self):
        plan, values = spbench.plan(self.a, backend="cuda"), self.upload(self.a.data)
        x, y = self.random(700), self.random(700)
        for work in 2 * (
            lambda: plan.dot(Exported(x, stream=None), out=Exported(y, stream=None)),
            lambda: plan.update(Exported(values, stream=None)),
        ):
            self.spin()
            work()
            self.assertTrue(cupy.cuda.Stream.null.done)
        self.assert_product(y, self.a, x)

    def test_a_matrix_that_cupy_has_sorted(self):
        b, x = abs(self.a) @ abs(self.a).T, self.random(700)
        arrays = (cupy.asarray(array) for array in (b.data, b.indices, b.indptr))
        matrix = cupy_sparse.csr_matrix(tuple(arrays), shape=b.shape)
        plan = spbench.plan(matrix)
        self.assertFalse(matrix.has_sorted_indices)
        matrix.sort_indices()
        with self.assertRaisesRegex(spbench.BadInputError, "give update the matrix"):
            plan.update(2 * matrix.data)
        matrix.data *= 2
        plan.update(matrix.data)
        self.assert_product(plan @ x, 2 * b, x)

    def test_its_solvers_take_a_plan(self):
        a = (self.a + self.a.T) / 100 + sp.diags(np.linspace(1, 3, 700) ** 4)
        plan, b = spbench.plan(self.upload_csr(a)), cupy.ones(700)
        for name in ("cg", "gmres", "cgs", "bicgstab", "minres", "lsmr"):
            with self.subTest(name):
                x = getattr(cupy_solvers, name)(plan, b, maxiter=3000)[0]
                expected = getattr(cupy_solvers, name)(self.upload_csr(a), b, maxiter=3000)[0]
                assert_allclose(x.get(), expected.get(), atol=1e-3)
        largest = np.linalg.eigvalsh(a.toarray())[-2:]
        assert_allclose(cupy_solvers.eigsh(plan, 2)[0].get(), largest)
        start = self.upload(self.rng.random((700, 2)))
        for operator in (plan, plan.aslinearoperator(cupy_solvers.LinearOperator)):
            found = cupy_solvers.lobpcg(operator, start.copy(), tol=1e-5, maxiter=500)[0]
            assert_allclose(np.sort(found.get()), largest, rtol=1e-6)


@unittest.skipUnless(torch and ON_GPU, "needs a GPU and PyTorch")
class PyTorch(OnTheGpu, unittest.TestCase):
    views = tuple(name for name in VIEWS if name != "backwards")

    def upload(self, array):
        return torch.tensor(array, device="cuda")

    def download(self, array):
        return array.resolve_conj().cpu().numpy()

    def upload_csr(self, a):
        arrays = a.indptr.astype(np.int64), a.indices.astype(np.int64), a.data
        return torch.sparse_csr_tensor(*map(self.upload, arrays), a.shape)

    def upload_coo(self, values, rows, columns, shape):
        return torch.sparse_coo_tensor(self.upload(np.array([rows, columns])), values, shape)

    def values_of(self, matrix):
        return matrix.values()

    def columns_of(self, matrix):
        return matrix.col_indices()

    def idle_stream(self):
        return torch.cuda.stream(torch.cuda.Stream())

    @contextlib.contextmanager
    def allocations(self):
        made = [-torch.cuda.memory_stats()["allocation.all.allocated"]]
        yield made
        made[0] += torch.cuda.memory_stats()["allocation.all.allocated"]

    @contextlib.contextmanager
    def busy_stream(self):
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(SPIN_CYCLES)
            yield
        torch.cuda.synchronize()

    def captured(self, work):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            work()
        return graph.replay

    def test_autograd_notices_that_out_is_overwritten(self):
        plan, x = spbench.plan(self.upload_csr(self.a)), self.random((700, 2))
        for name in self.views:
            weights, out = self.random((700, 2)).requires_grad_(), VIEWS[name](self.random, 700, 2)
            loss = (weights * out).sum()
            plan.dot(x, out=out)
            with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
                loss.backward()
        with torch.inference_mode():
            self.assert_product(plan.dot(x, out=torch.empty_like(x)), self.a, x)

    def test_lazy_conjugates_and_bfloat16(self):
        plan, x = spbench.plan(1j * self.a, backend="cuda"), self.random(700, np.complex128)
        self.assert_product(plan @ x.conj(), 1j * self.a, x.conj())
        self.assert_product(plan @ x.conj().imag, 1j * self.a, x.conj().imag.resolve_neg())
        self.assert_product(plan @ x.real.bfloat16(), 1j * self.a, x.real)
        with self.assertRaisesRegex(spbench.BadInputError, "cannot be written"):
            plan.dot(x, out=torch.empty_like(x).conj())


@unittest.skipUnless(torch, "needs PyTorch")
class Tensors(unittest.TestCase):
    """On the GPU if there is one."""

    def setUp(self):
        self.dense = torch.tensor(sparse_dense(np.random.default_rng(2), (12, 18)), device=BACKEND)
        self.x = torch.arange(18.0, dtype=torch.float64, device=BACKEND)

    def test_every_layout_and_its_updates(self):
        for name in ("coo", "csr", "csc", "bsr", "bsc"):
            with self.subTest(name):
                layout, block = getattr(torch, f"sparse_{name}"), (2, 3) if "b" in name else None
                a = self.dense.to_sparse(layout=layout, blocksize=block)
                plan = spbench.plan(a)
                self.assertEqual((plan @ self.x).tolist(), (self.dense @ self.x).tolist())
                a.values().copy_(torch.arange(a.values().numel()).reshape(a.values().shape))
                plan.update(a.values())
                self.assertEqual((plan @ self.x).tolist(), (a.to_dense() @ self.x).tolist())

    def test_types_that_numpy_lacks_are_widened(self):
        plan, x = spbench.plan(self.dense.to_sparse()), self.x % 4
        for dtype in (torch.bfloat16, torch.float8_e4m3fn):
            self.assertEqual((plan @ x.to(dtype)).tolist(), (self.dense @ x).tolist())

    def test_gradients_are_not_dropped_in_silence(self):
        a = self.dense.to_sparse()
        plan, x = spbench.plan(a), self.x.clone().requires_grad_()
        for attempt in (lambda: plan @ x, lambda: spbench.plan(a.clone().requires_grad_())):
            with self.assertRaisesRegex(spbench.BadInputError, "no gradients"):
                attempt()
        with torch.no_grad():
            self.assertEqual((plan @ x).tolist(), (self.dense @ self.x).tolist())

    def test_dense_and_sparse_are_not_mixed_up(self):
        plan = spbench.plan(self.dense.to_sparse())
        with self.assertRaisesRegex(spbench.BadInputError, "to_sparse_csr"):
            spbench.plan(self.dense)
        with self.assertRaisesRegex(spbench.BadInputError, "dense tensor is needed"):
            plan @ self.x.to_sparse()
