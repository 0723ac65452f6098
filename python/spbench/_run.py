"""The benchmark."""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from ._entries import Sparse, is_sparse
from ._library import Messages, call, encode, library, option_array
from ._matrix import Matrix, wrap
from .errors import Error


def interruptibly(benchmark: Callable[[], None], messages: Messages) -> None:
    """On the main thread, Ctrl-C would strike inside a callback, where ctypes drops it."""
    with ThreadPoolExecutor(1) as pool:
        try:
            # OpenMP's limit, which threadpoolctl sets, belongs to the calling thread alone.
            pool.submit(library.omp_set_num_threads, library.omp_get_max_threads())
            pool.submit(benchmark).result()
        finally:
            messages.wants_more = False


def run(matrix: Matrix, **options: object) -> list[dict[str, Any]]:
    """Times and verifies as the command does, and returns a record for each case.

    Options are the command's, with `_` for `-`: `run(a, format="bsr", block=[4, 8], loops=100)`.
    A case that is wrong or cannot run raises nothing: its record's `status` says so.
    """
    if isinstance(matrix, str | os.PathLike):
        name, csr = encode(matrix), None
    else:
        if is_sparse(matrix) and getattr(matrix, "format", None) == "dia":
            # Only a plan's updates need the stored zeros, which CSR drops.
            matrix = cast(Sparse, matrix).tocsr()
        name, csr = b"array", wrap(matrix, options.get("threads"))
    words, messages = option_array(options), Messages()

    def benchmark() -> None:
        call(library.spb_run, name, csr and csr.handle, words, messages.listener())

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
