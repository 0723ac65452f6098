"""The benchmark."""

import json
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from ctypes import byref
from typing import Any, cast

from ._entries import Sparse, is_sparse
from ._kernels import Kernel, Make, as_plugin
from ._library import Messages, StrPath, call, encode, library, option_array
from ._matrix import Csr, Matrix, wrap
from .errors import Error


def interruptibly(benchmark: Callable[[], None], messages: Messages) -> None:
    """On the main thread, Ctrl-C would strike inside a callback, where ctypes drops it."""
    with ThreadPoolExecutor(1) as pool:
        try:
            # OpenMP's limit, which threadpoolctl sets, belongs to the calling thread alone.
            pool.submit(library.omp_set_num_threads, library.omp_get_max_threads())
            future = pool.submit(benchmark)
            # A signal that another thread receives does not wake this one.
            while not wait([future], timeout=0.1).done:
                pass
            future.result()
        finally:
            messages.wants_more = False


def named(matrix: Matrix, threads: object) -> tuple[StrPath, Csr | None]:
    """Returns the name that records give the matrix, and its arrays unless it is to be read."""
    if isinstance(matrix, str | os.PathLike):
        return matrix, None
    if is_sparse(matrix) and getattr(matrix, "format", None) == "dia":
        # Only a plan's updates need the stored zeros, which CSR drops.
        matrix = cast(Sparse, matrix).tocsr()
    return "array", wrap(matrix, threads)


def run(
    matrix: Matrix, *, kernels: Mapping[str, Make | Kernel] | None = None, **options: object
) -> list[dict[str, Any]]:
    """Times and verifies as the command does, and returns a record for each case.

    Options are the command's, with `_` for `-`: `run(a, format="bsr", block=[4, 8], loops=100)`.
    For `op="spgemm"`, `b` is a name or an array, as `matrix` is.
    `label={"commit": "3f2a"}` gives each record those labels.
    `kernels={"scipy": make}` adds a back end, where `make(A)` returns a function of x.
    A case that is wrong or cannot run raises nothing: its record's `status` says so.
    """
    name, csr = named(matrix, options.get("threads"))
    b = None
    if options.get("b") is not None:
        options["b"], b = named(options["b"], options.get("threads"))
    messages, plugin = Messages(), None
    if kernels is not None and kernels != {}:
        plugin = as_plugin(kernels, matrix, options.get("op") or "spmv", messages)
        # A graph cannot hold a Python function, and only cases with one timing can be compared.
        if any(kernel.place for kernel in plugin.kernels[: plugin.count]):
            options["timing"] = options.get("timing") or "stream"
    words = option_array(options)

    def benchmark() -> None:
        handles = csr and csr.handle, b and b.handle, plugin and byref(plugin)
        call(library.spb_run_with_plugin, encode(name), *handles, words, messages.listener())
        if messages.interruption:
            raise messages.interruption

    try:
        if threading.current_thread() is threading.main_thread():
            interruptibly(benchmark, messages)
        else:
            benchmark()
    except Error as failure:
        failure.records = [json.loads(record) for record in messages.records]
        raise
    finally:
        messages.warn()
    return [json.loads(record) for record in messages.records]
