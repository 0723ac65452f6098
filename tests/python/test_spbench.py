"""The Python module against SciPy. With SPBENCH_BACKEND=cuda, plans and runs use the GPU."""

import copy
import gc
import inspect
import locale
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg

import spbench

BACKEND = os.environ.get("SPBENCH_BACKEND", "cpu")
FOUR = Path(__file__).parents[1] / "data" / "four.mtx"
FOUR_DENSE = np.array([[1, 0, 2, 3], [0, 4, 0, 0], [5, 0, 6, 7], [0, 8, 0, 9]])
QUICK = {"backend": BACKEND, "loops": 2, "warmup": 0}
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def random_array(rng, shape, dtype):
    values = rng.uniform(-1, 1, shape) + 1j * rng.uniform(-1, 1, shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def written(self, text):
        path = self.folder / "matrix.mtx"
        path.write_text(text)
        return path


class Plans(Case):
    def test_random_products_agree_with_scipy(self):
        rng = np.random.default_rng(1)
        forms = (sp.csr_array, sp.csc_matrix, sp.coo_array, sp.lil_array, np.asfortranarray)
        for turn in range(60):
            dtype = (np.float64, np.float32, np.complex64, np.complex128)[turn % 4]
            shape = rng.integers(1, 400, 2)
            dense = random_array(rng, shape, dtype) * (rng.random(shape) < rng.random() ** 3)
            x = random_array(rng, 2 * shape[1], dtype)[::2]
            plan = spbench.plan(forms[turn % 5](dense), backend=BACKEND)
            y = plan @ x
            self.assertEqual((y.dtype, plan.dtype, plan.shape), (dtype, dtype, dense.shape))
            bound = 2 * shape[1] * np.finfo(dtype).eps * (abs(dense) @ abs(x))
            self.assertTrue(np.all(abs(y - sp.csr_array(dense) @ x) <= bound), turn)

    def test_a_large_product_agrees_with_scipy(self):
        rng = np.random.default_rng(2)
        a = sp.kron(sp.diags([1.0, -2, 1], [-1, 0, 1], (50000, 50000)), rng.random((3, 3)))
        x = rng.random(150000)
        np.testing.assert_allclose(spbench.plan(a, backend=BACKEND) @ x, a @ x, 0, 1e-13)

    def test_a_file_in_each_type(self):
        expected = FOUR_DENSE @ np.arange(4)
        for name, result in (("f16", "f4"), ("f32", "f4"), ("c128", "c16"), (None, "f8")):
            y = spbench.plan(FOUR, type=name, backend=BACKEND) @ [0, 1, 2, 3]
            self.assertEqual((y.dtype, list(y)), (np.dtype(result), list(expected)))

    def test_files_in_other_formats_with_their_options(self):
        sp.save_npz(self.folder / "a.npz", sp.csc_array(FOUR_DENSE))
        plan = spbench.plan(self.folder / "a.npz", backend=BACKEND)
        np.testing.assert_array_equal(plan @ np.ones(4), FOUR_DENSE.sum(axis=1))
        path, options = self.written("1 2 3\n"), {"base": 1, "undirected": True}
        with self.assertWarnsRegex(spbench.SpbenchWarning, "matrix.mtx: assumed: vertices count"):
            plan = spbench.plan(path, from_="edges", backend=BACKEND, **options)
        np.testing.assert_array_equal(plan @ [1, 10], [30, 3])
        record = spbench.run(path, **{"from": "edges"}, **options, **QUICK)[0]
        self.assertEqual((record["reader"], record["nnz"]), ("edges", 2))

    def test_unsorted_duplicates_and_odd_dtypes(self):
        a = sp.csr_array(([1, 2, 4], [2, 0, 2], [0, 3, 3]), shape=(2, 3))
        self.assertEqual(list(spbench.plan(a, backend=BACKEND) @ [1, 10, 100]), [502, 0])
        self.assertEqual(list(a.indices), [2, 0, 2])
        for dense in (np.eye(2, dtype=bool), np.eye(2, dtype=">f8"), np.eye(2, dtype="f2")):
            self.assertEqual(list(spbench.plan(dense) @ [3, 4]), [3, 4])

    def test_empty_matrices(self):
        for rows, cols in ((0, 0), (3, 0), (0, 3), (3, 3)):
            y = spbench.plan(np.zeros((rows, cols)), backend=BACKEND) @ np.ones(cols)
            self.assertEqual(list(y), [0] * rows)

    def test_a_plan_outlives_changes_to_its_matrix(self):
        a = sp.identity(1000, format="csr")
        plan = copy.copy(spbench.plan(a, backend=BACKEND, format="csr"))
        a.data[:], a.indices[:] = 7, 0
        del a
        gc.collect()
        with ThreadPoolExecutor(4) as pool:
            products = list(pool.map(lambda k: plan @ np.full(1000, k), range(40)))
        self.assertEqual([set(y) for y in products], [{k} for k in range(40)])

    def test_a_forked_child_can_use_a_plan_on_the_cpu(self):
        plan = spbench.plan(sp.identity(9999), threads=2)
        fork = multiprocessing.get_context("fork")
        child = fork.Process(
            target=lambda: sys.exit(int((plan @ np.full(9999, 7))[-1])), daemon=True
        )
        child.start()
        child.join(timeout=60)
        self.assertEqual(child.exitcode, 7)

    def test_a_fork_may_come_while_another_thread_multiplies(self):
        plan = spbench.plan(sp.identity(200_000, format="csr"), threads=1)
        x, stop = np.full(200_000, 7.0), threading.Event()

        def multiply():
            while not stop.is_set():
                plan.update(np.ones(200_000))
                plan.T @ x
                spbench.run(FOUR, backend="ref", loops=1, warmup=0)

        def in_child():
            spbench.run(FOUR, backend="ref", loops=1, warmup=0)
            sys.exit(int((plan.T @ (plan @ x))[-1]))

        with ThreadPoolExecutor(2) as pool, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # of a fork among threads
            products = pool.submit(lambda: [(plan @ x)[0] for _ in iter(stop.is_set, True)])
            others = pool.submit(multiply)
            try:
                for _ in range(6):
                    child = multiprocessing.get_context("fork").Process(target=in_child)
                    child.start()
                    child.join(timeout=60)
                    child.kill()
                    self.assertEqual(child.exitcode, 7)
            finally:
                stop.set()
        others.result()
        self.assertEqual(set(products.result()), {7})

    def test_what_a_plan_cannot_do_says_what_to_do(self):
        class Lookalike:
            shape = (3, 3)

            def tocsr(self):
                return self

        plan, b = spbench.plan(np.eye(3)), np.ones(3)
        for advice, attempt in (
            ("plan.method", lambda: pickle.dumps(plan)),
            ("plan.method", lambda: copy.deepcopy([plan.T])),
            ("aslinearoperator", lambda: scipy.sparse.linalg.expm_multiply(plan, b)),
            ("aslinearoperator", lambda: scipy.sparse.linalg.expm_multiply(plan, b, traceA=3)),
            ("aslinearoperator", lambda: 2 * plan),
            ("aslinearoperator", lambda: np.eye(3) - plan),
            ("a matrix is a name.*Lookalike", lambda: spbench.plan(Lookalike())),
            ("a matrix is a name.*Lookalike", lambda: plan.update(Lookalike())),
            ("a matrix is a name.*Plan", lambda: spbench.plan(plan)),
            ("one vector of 3", lambda: plan(object())),
            ("NumPy cannot take this list", lambda: plan([1, [2, 3], 4])),
        ):
            with self.assertRaisesRegex(spbench.BadInputError, advice):
                attempt()
        y = scipy.sparse.linalg.expm_multiply(plan.aslinearoperator(), b, traceA=3)
        np.testing.assert_allclose(y, np.e)

    def test_scipy_solves_with_a_plan(self):
        a = sp.diags([-1.0, 3, -1], [-1, 0, 1], (500, 500))
        x, failure = scipy.sparse.linalg.cg(spbench.plan(a, backend=BACKEND), np.ones(500))
        self.assertEqual(failure, 0)
        np.testing.assert_allclose(a @ x, 1, atol=1e-3)

    def test_a_packed_plan_multiplies(self):
        a = sp.diags([-1.0, 3, -1], [-1, 0, 1], (2_000_000, 2_000_000), format="csr")
        plan, x = spbench.plan(a, backend=BACKEND, format="packed"), np.arange(2e6) % 17
        self.assertIn("+", plan.variant)
        np.testing.assert_array_equal(plan @ x, a @ x)

    def test_bad_input_is_refused(self):
        plan, broken = spbench.plan(np.eye(3)), sp.identity(3, format="csr")
        broken.indices[1] = 9
        large = self.written(BANNER + "1 1 1\n1 1 1e300\n")
        for cause, attempt in (
            ("one vector of 3", lambda: plan @ np.ones(4)),
            ("complex128", lambda: plan @ np.ones(3, complex)),
            ("row 1 has column 9", lambda: spbench.plan(broken)),
            ("two dimensions", lambda: spbench.plan(np.ones(3))),
            ("not list", lambda: spbench.plan([[1]])),
            ("holds numbers", lambda: spbench.plan(np.array([["1"]]))),
            ("is complex", lambda: spbench.plan(1j * np.eye(2), type="f64")),
            ("overflows", lambda: spbench.plan(1e300 * np.eye(2), type="f32")),
            ("overflows", lambda: spbench.plan(large, type="f32")),
            ("bf16", lambda: spbench.plan(np.eye(2), type="bf16")),
            ("does not apply", lambda: spbench.plan(np.eye(2), tile=2)),
        ):
            with self.assertRaisesRegex(spbench.BadInputError, cause):
                attempt()


class Runs(Case):
    def test_every_kind_of_matrix_gives_the_same_case(self):
        a = sp.coo_array(FOUR_DENSE)
        runs = [spbench.run(m, format="csr", **QUICK) for m in (str(FOUR), FOUR, a, a.toarray())]
        seen = {(r["fingerprint"], r["nnz"], r["status"], r["backend"]) for (r,) in runs}
        self.assertEqual(seen, {(runs[0][0]["fingerprint"], 9, "ok", BACKEND)})

    def test_options_take_pythons_values(self):
        options = {"block": range(2, 4), "alpha": 1 - 2j, "max_time": 0.1, "deterministic": True}
        records = spbench.run("gen:dense,n=9", format="bsr", type=["c64"], **options, **QUICK)
        self.assertEqual(
            [(r["block"], r["alpha"], r["type"], r["slice"], r["deterministic"]) for r in records],
            [(2, "1-2i", "c64", None, True), (3, "1-2i", "c64", None, True)],
        )

    def test_reading_options_are_refused_for_arrays(self):
        for option in ({"undirected": True}, {"from_": "edges"}, {"base": 1}, {"variable": "A"}):
            with self.assertRaisesRegex(spbench.BadInputError, "does not apply to arrays"):
                spbench.run(np.eye(2), **option, **QUICK)

    def test_each_status_is_its_own_exception(self):
        unwritable = "/dev/full"  # it opens, so the run comes before the failure
        for kind, attempt in (
            (spbench.BadInputError, lambda: spbench.run(FOUR, format="nope")),
            (spbench.BadInputError, lambda: spbench.run(FOUR, alpha=False)),
            (spbench.BadInputError, lambda: spbench.run(FOUR, x=np.ones(4))),
            (spbench.BadInputError, lambda: spbench.run(f"{FOUR}\0.gz")),
            (spbench.UnsupportedError, lambda: spbench.plan(FOUR, alg="loop")),
            (spbench.NoMemoryError, lambda: spbench.run("gen:dense,n=9000000", **QUICK)),
            (spbench.UnavailableError, lambda: spbench.cusparse_version("absent")),
            (spbench.CannotWriteError, lambda: spbench.run(FOUR, save_y=unwritable, **QUICK)),
        ):
            with self.assertRaises(spbench.Error) as caught:
                attempt()
            self.assertIs(type(caught.exception), kind)
        self.assertEqual(caught.exception.records[0]["status"], "ok")

    def test_the_readers_warnings_are_pythons(self):
        path = self.written(BANNER + "1 1 2\n1 1 nan\n1 1 2\n")
        with self.assertWarnsRegex(spbench.SpbenchWarning, "matrix.mtx:3") as caught:
            records = spbench.run(path, format="csr", **QUICK)
        self.assertEqual((records[0]["status"], caught.filename), ("unverified", __file__))

    def test_a_rebuilt_plugin_is_not_taken_for_the_old_one(self):
        plugin = shutil.copy(Path(os.environ["SPBENCH_TESTS"], "plugin_sample.so"), self.folder)
        for _ in range(2):
            (record,) = spbench.run(FOUR, plugin=[plugin], backend="sample", loops=2)
            self.assertEqual(record["status"], "ok")
        os.utime(plugin, (0, 0))
        with self.assertRaisesRegex(spbench.BadInputError, "has changed"):
            spbench.run(FOUR, plugin=plugin)

    def test_labels_go_into_the_records(self):
        for label in ({"commit": "a,b=c", "run": 7}, ["commit=a,b=c", "run=7"]):
            (record,) = spbench.run(FOUR, backend="ref", loops=2, label=label)
            self.assertEqual(record["labels"], {"commit": "a,b=c", "run": "7"})

    def test_an_interrupt_stops_a_run(self):
        pipe, saved = self.folder / "pipe", self.folder / "y.mtx"
        os.mkfifo(pipe)

        def interrupt_and_feed():
            with pipe.open("w") as feed:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                feed.write(FOUR.read_text())

        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with self.assertRaises(KeyboardInterrupt):
            threading.Thread(target=interrupt_and_feed).start()
            spbench.run(pipe, format="bsr", block=range(1, 200), backend="cpu", save_y=saved)
        self.assertFalse(saved.exists())

    def test_a_decimal_comma_changes_nothing(self):
        self.addCleanup(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
        try:
            locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
        except locale.Error:
            if os.environ.get("SPBENCH_TESTS_SKIP_NOTHING"):
                raise
            self.skipTest("there is no German locale")
        path = self.written(BANNER + "1 1 400000\n" + "1 1 +0.5\n" * 400000)
        self.assertEqual(list(spbench.plan(path) @ [1]), [200000])
        self.assertEqual(spbench.run(FOUR, alpha=0.5, **QUICK)[0]["alpha"], 0.5)
        self.assertEqual(locale.localeconv()["decimal_point"], ",")


class Interface(unittest.TestCase):
    """Programs rely on these: they may grow, but never change."""

    def test_names(self):
        statuses = ("BadInput", "Unsupported", "NoMemory", "Unavailable", "CannotWrite", "Failed")
        for status in statuses:
            self.assertTrue(issubclass(getattr(spbench, f"{status}Error"), spbench.Error))
        for function, parameters in (
            (spbench.run, ["matrix", "kernels", "options"]),
            (spbench.plan, ["matrix", "type", "options"]),
            (spbench.cusparse_version, ["path"]),
        ):
            self.assertEqual(list(inspect.signature(function).parameters), parameters)

    def test_versions(self):
        (record,) = spbench.run(FOUR, format="csr", **QUICK)
        self.assertEqual({spbench.version(), spbench.__version__}, {record["version"]})
        if BACKEND == "cuda":
            (record,) = spbench.run(FOUR, format="csr", backend="cusparse", loops=2)
            self.assertEqual(spbench.cusparse_version(), record["cusparse"])
