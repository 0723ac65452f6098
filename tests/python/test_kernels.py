"""Python functions as kernels of spbench.run."""

import gc
import io
import os
import runpy
import signal
import sys
import time
import unittest
import warnings
import weakref
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.sparse.linalg import spsolve_triangular
from support import BACKEND, installed, sparse_dense

import spbench

ON_GPU = BACKEND == "cuda"
cupy, torch = installed("cupy") if ON_GPU else None, installed("torch")
EXAMPLE = Path(__file__).parents[2] / "examples" / "python_kernels.py"
A = sp.csr_array(sparse_dense(np.random.default_rng(1), (60, 50)))


def product(a):
    return lambda x: a @ x


def run(kernels, matrix=A, **options):
    options = {"backend": list(kernels), "format": "csr", "loops": 6, "warmup": 0} | options
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return spbench.run(matrix, kernels=kernels, **options)


def first_result(a):
    results = []

    def multiply(x):
        if not results:
            results.append(a @ x)
        return results[0]

    return multiply


def clears_x(a):
    def multiply(x):
        y = a @ x
        x[0] = 0
        return y

    return multiply


class KernelTest(unittest.TestCase):
    def assert_verified(self, records, count):
        self.assertEqual([(r["status"], r["reason"]) for r in records], [("ok", None)] * count)

    def assert_outcome(self, make, status, reason, **options):
        (record,) = run({"mine": make}, **options)
        self.assertEqual(record["status"], status, record["reason"])
        self.assertIn(reason, record["reason"])

    def assert_example_runs(self, *packages):
        with redirect_stdout(io.StringIO()) as stdout, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.assertEqual(runpy.run_path(str(EXAMPLE))["main"]("gen:dense,n=30", *packages), 0)
        output = stdout.getvalue()
        for package in packages:
            self.assertRegex(output, rf"(?m)^{package} +\w+ +ok +[\d.]+ us$")


class OnTheHost(KernelTest):
    def test_the_example(self):
        self.assert_example_runs("scipy")

    def test_each_case_hands_over_its_own_operands(self):
        operands = set()

        def make(a):
            def multiply(x):
                operands.add((a.shape, a.dtype, a.indices.dtype, x.flags.f_contiguous))
                return a @ x

            return multiply

        options = {"type": ["f64", "f32", "c64", "c128"], "index": [32, 64], "trans": "t"}
        records = run({"mine": make}, op="spmm", nrhs=3, layout=["row", "col"], **options)
        self.assert_verified(records, 16)
        self.assertEqual(len(operands), 16)
        self.assertEqual({shape for shape, *_ in operands}, {(50, 60)})

    def test_the_kind_of_matrix_is_the_users(self):
        self.assert_verified(run({"star": lambda a: lambda x: a * x}, sp.coo_matrix(A)), 1)

    def test_a_solve_a_plan_and_a_result_with_gaps(self):
        solve = {"solve": lambda a: lambda x: spsolve_triangular(a, x)}
        self.assert_verified(run(solve, "gen:dense,n=9", op="spsv"), 1)
        gaps = {"gaps": lambda a: lambda x: np.repeat(a @ x, 2)[::2]}
        self.assert_verified(run({"plan": spbench.plan, **gaps}, timing=["warm", "cold"]), 4)
        self.assert_verified(run({"empty": product}, sp.csr_array((3, 4))), 1)

    def test_an_exception_fails_its_case_only(self):
        def fails_in_call(number):
            calls = iter(range(number))
            return lambda a: lambda x: a @ x if next(calls, None) is not None else {}["<it's |>"]

        kernels = {"set-up": lambda a: 1 / 0, "first": fails_in_call(0), "timed": fails_in_call(3)}
        kernels["sound"] = product
        with self.assertWarnsRegex(spbench.SpbenchWarning, "the kernel timed failed: KeyError"):
            records = spbench.run(A, kernels=kernels, backend=list(kernels), loops=9)
        self.assertEqual([r["status"] for r in records], ["failed"] * 3 + ["ok"])
        self.assertEqual(records[0]["reason"], "ZeroDivisionError: division by zero")
        self.assertEqual(records[2]["reason"], 'KeyError: "<it\'s |>"')

    def test_a_long_message_with_stray_bytes_is_cut(self):
        def make(a):
            raise ValueError("\udcff" + "é" * 5000)

        self.assert_outcome(make, "failed", "ValueError: \\udcffé")

    def test_a_result_of_the_wrong_kind(self):
        for change, reason in (
            (lambda y: y[1:], "shape (59,), not (60,)"),
            (lambda y: y[:, None], "shape (60, 1), not (60,)"),
            (lambda y: y.astype("f4"), "type float32, not float64"),
            (lambda y: y.astype(">f8"), "type >f8, not float64"),
            (list, "not list"),
            (lambda y: None, "not NoneType"),
        ):
            self.assert_outcome(lambda a, f=change: lambda x: f(a @ x), "failed", reason)
        self.assert_outcome(lambda a: a, "failed", "must return a function of x, not csr_array")

    def test_the_audit(self):
        self.assert_outcome(lambda a: lambda x: abs(a) @ x, "wrong", "rows are off")
        self.assert_outcome(first_result, "wrong", "it keeps an old x")
        self.assert_outcome(clears_x, "wrong", "it writes to x")
        self.assert_outcome(product, "unsupported", "no alpha and no beta", beta=1)

    def test_a_result_that_is_stored_for_each_new_x(self):
        def make(a):
            latest = {}

            def multiply(x):
                if x.tobytes() not in latest:
                    time.sleep(0.01)
                    latest.clear()
                    latest[x.tobytes()] = a @ x
                return latest[x.tobytes()]

            return multiply

        self.assert_outcome(make, "wrong", "it skips work while x stays the same")

    def test_ctrl_c_and_exit_stop_the_run(self):
        # A shell's background job inherits an ignored SIGINT.
        old_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, old_handler)

        def interrupts(a):
            os.kill(os.getpid(), signal.SIGINT)
            return product(a)

        for make, exception in ((interrupts, KeyboardInterrupt), (sys.exit, SystemExit)):
            later_cases = []
            with self.assertRaises(exception):
                run({"first": make, "second": later_cases.append}, loops=10**7)
            self.assertEqual(later_cases, [])

    def test_bad_kernels_are_refused(self):
        for name in ("a|b", 'a"b', "it's", "a,b", "", "x" * 32):
            with self.assertRaises(spbench.BadInputError) as refusal:
                spbench.run(A, kernels={name: product})
            self.assertIn(f"unlike the name '{name}'", str(refusal.exception))
        for kernels, text in (
            ({"cpu": product}, "spbench's own"),
            ({"a\0b": product}, "NUL"),
            ({1: product}, "a name is text"),
            ({"a": A}, "needs a function"),
            ({"a": spbench.Kernel(product, "jax")}, "not 'jax'"),
            ([product], "maps names"),
        ):
            self.assertRaisesRegex(spbench.BadInputError, text, spbench.run, A, kernels=kernels)
        self.assertRaisesRegex(spbench.BadInputError, "spgemm", run, {"a": product}, op="spgemm")

    def test_nothing_outlasts_the_run_but_what_the_user_keeps(self):
        operands, functions = [], []

        def make(a):
            def multiply(x):
                operands[:] = a, x, x.copy()
                return a @ x

            functions.append(weakref.ref(multiply))
            return multiply

        self.assert_verified(run({"mine": make}), 1)
        gc.collect()
        self.assertEqual([function() for function in functions], [None])
        self.assertRaisesRegex(spbench.BadInputError, "mine", spbench.run, A, backend="mine")
        self.assert_verified(run({"mine": product}), 1)
        assert_array_equal(operands[0].toarray(), A.toarray())
        assert_array_equal(abs(operands[1]), abs(operands[2]))


@unittest.skipUnless(torch, "there is no PyTorch")
class WithPyTorchOnTheHost(KernelTest):
    def test_a_tensor_gives_tensors_and_the_threads_are_the_cases(self):
        counts, earlier_count = [], torch.get_num_threads()

        def make(a):
            counts.append(torch.get_num_threads())
            return a.mv

        matrix = torch.from_numpy(A.toarray()).to_sparse_csr()
        self.assert_verified(run({"torch": make}, matrix, threads=[1, 2]), 2)
        self.assertEqual((counts, torch.get_num_threads()), ([1, 2], earlier_count))


@unittest.skipUnless(cupy and torch, "there is no GPU, no CuPy or no PyTorch")
class OnTheGpu(KernelTest):
    def test_the_example(self):
        self.assert_example_runs("cupy", "torch", "torch-cuda")

    def test_types_layouts_and_timings(self):
        kernels = {name: spbench.Kernel(product, name) for name in ("cupy", "torch-cuda")}
        records = run(kernels, op="spmm", nrhs=3, layout=["row", "col"], type=["f32", "c128"])
        self.assert_verified(records, 8)
        records = run(kernels, backend=["cuda", *kernels], timing=["warm", "cold"])
        self.assert_verified(records, 6)
        self.assertEqual([r["timing"] for r in records[::2]], ["warm", "stream", "stream"])
        records = run(kernels, backend=["cuda", *kernels])
        self.assertEqual([r["timing"] for r in records], ["stream"] * 3)

    def test_a_matrix_of_cupy_gives_its_arrays(self):
        records = run({"mine": product}, installed("cupyx.scipy.sparse").csr_matrix(A))
        self.assert_verified(records, 1)
        self.assertEqual(records[0]["device"], 0)

    def test_work_on_another_stream_is_waited_for(self):
        """No GPU's clock reaches 5 GHz, so the spin gives the time a lower bound on any machine."""
        stream, cycles = torch.cuda.Stream(), 5_000_000

        def make(a):
            def multiply(x):
                with torch.cuda.stream(stream):
                    torch.cuda._sleep(cycles)
                    return a @ x

            return multiply

        records = run({"mine": spbench.Kernel(make, "torch-cuda")}, timing=["stream", "cold"])
        self.assert_verified(records, 2)
        self.assertGreater(min(r["time_min_us"] for r in records), cycles / 5000)

    def test_mistakes(self):
        for package in ("cupy", "torch-cuda"):
            self.assert_outcome(spbench.Kernel(first_result, package), "wrong", "keeps an old x")
            self.assert_outcome(spbench.Kernel(clears_x, package), "wrong", "it writes to x")
        self.assert_outcome(lambda a: lambda x: cupy.asarray(a @ x), "failed", "spbench.Kernel")
        downloads = spbench.Kernel(lambda a: lambda x: (a @ x).get(), "cupy")
        self.assert_outcome(downloads, "failed", "returned an array on the host")
