"""What the module leaves as it was in the process that imports it."""

import os
import subprocess
import sys
import unittest

CHECKS_ITS_CORES = """
import os, threading
cores = os.sched_getaffinity(0)
import numpy
os.sched_setaffinity(0, cores)  # NumPy's BLAS may use OpenMP too
import spbench
seen = [os.sched_getaffinity(0)]

def multiply():
    spbench.plan("gen:grid,n=20x20x20", threads=2) @ ([1.0] * 8000)
    spbench.run("gen:grid,n=9x9x9", backend="cpu", format="csr", loops=1, threads=2)
    seen.append(os.sched_getaffinity(0))

multiply()
thread = threading.Thread(target=multiply)
thread.start()
thread.join()
assert seen == [cores] * 3, (seen, cores)
"""

ASKS_FOR_TOO_MANY_THREADS = """
import resource, unittest, numpy, spbench
resource.setrlimit(resource.RLIMIT_AS, (4_000_000_000,) * 2)
for matrix in (numpy.eye(400), "gen:dense,n=400"):
    with unittest.TestCase().assertRaisesRegex(spbench.NoMemoryError, "1000 threads"):
        spbench.plan(matrix, threads=1000)
assert (spbench.plan(numpy.eye(2), threads=2) @ [1, 2]).tolist() == [1, 2]
"""

# threadpoolctl's threadpool_limits(1) makes the same call.
KEEPS_TO_ONE_THREAD = """
import os, spbench
from spbench._library import library
plan = spbench.plan("gen:grid,n=20x20x20")
library.omp_pause_resource_all(1)
library.omp_set_num_threads(1)
threads = set(os.listdir("/proc/self/task"))
plan @ ([1.0] * 8000)
assert set(os.listdir("/proc/self/task")) <= threads
records = spbench.run("gen:grid,n=20x20x20", backend="cpu", format="csr", loops=1)
assert [record["threads_used"] for record in records] == [1]
"""


def python(program, **environment):
    subprocess.run([sys.executable, "-B", "-c", program], env=os.environ | environment, check=True)


class Process(unittest.TestCase):
    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "one core cannot be narrowed")
    def test_openmp_pins_none_of_pythons_threads(self):
        python(CHECKS_ITS_CORES, OMP_PROC_BIND="spread")
        python(CHECKS_ITS_CORES, OMP_PLACES="threads")

    def test_threads_that_cannot_start_are_an_exception(self):
        python(ASKS_FOR_TOO_MANY_THREADS, OPENBLAS_NUM_THREADS="1", OMP_STACKSIZE="8M")

    def test_openmps_limit_holds_for_a_run_and_for_an_existing_plan(self):
        python(KEEPS_TO_ONE_THREAD, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="1")

    def test_a_plan_imports_no_other_package_than_numpy(self):
        python(
            "import sys, numpy, spbench; spbench.plan(numpy.eye(2)).T @ [1, 2];"
            "assert not {'scipy', 'cupy', 'torch'} & set(sys.modules)"
        )
