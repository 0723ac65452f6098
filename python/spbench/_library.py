"""spbench.h, as ctypes sees it."""

import ctypes
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_void_p,
)
from enum import IntEnum
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from . import errors

StrPath = str | os.PathLike[str]

# These are in the order of spb_status, after SPB_OK.
EXCEPTIONS = (
    errors.BadInputError,
    errors.UnsupportedError,
    errors.NoMemoryError,
    errors.UnavailableError,
    errors.CannotWriteError,
    errors.FailedError,
)
FLAGS = ("deterministic", "energy", "real", "rectangular", "renumber", "undirected")
ERROR_BYTES = 2048
OMP_PAUSE_SOFT = 1
FORMATS = {"csr": 0, "csc": 1, "coo": 2}
LAYOUTS = {"C": 0, "F": 1}


class Trans(IntEnum):
    N = 0
    T = 1
    H = 2


class Scalar(Structure):
    _fields_ = (("re", c_double), ("im", c_double))


class Arrays(Structure):
    """This mirrors spb_matrix."""

    _fields_ = (
        *((name, c_int) for name in ("format", "place", "type", "index")),
        *((name, c_int64) for name in ("rows", "cols", "nnz", "stored", "block")),
        ("column_blocks", c_bool),
        *((name, c_void_p) for name in ("offsets", "row_index", "col_index", "values")),
    )


class View(Structure):
    """This mirrors spb_sparse_view."""

    _fields_ = (
        *((name, c_int) for name in ("format", "place", "type", "index", "base")),
        *((name, c_int64) for name in ("rows", "cols", "nnz")),
        *((name, c_void_p) for name in ("offsets", "row_index", "col_index", "values")),
    )


class Info(Structure):
    """This mirrors spb_spmv_info."""

    _fields_ = (
        *((name, c_int) for name in ("place", "type", "trans")),
        *((name, c_int64) for name in ("rows", "cols", "value_count")),
        *((name, c_char_p) for name in ("backend", "format", "alg")),
        ("block", c_int64),
        ("threads", c_int),
        ("transposes_natively", c_bool),
        *((name, c_int) for name in ("storage", "storage_used")),
    )


class FactorValues(Structure):
    """This mirrors spb_factor_values."""

    _fields_ = (("matrix", c_void_p), ("values", c_void_p), ("count", c_int64), ("place", c_int))


OnRecord = CFUNCTYPE(c_bool, c_void_p, POINTER(c_char_p))  # A record starts with its JSON.
OnWarning = CFUNCTYPE(None, c_void_p, c_char_p)


class Listener(Structure):
    _fields_ = (("on_record", OnRecord), ("on_warning", OnWarning), ("context", c_void_p))


@contextmanager
def keeping_affinity() -> Iterator[None]:
    """With OMP_PROC_BIND, OpenMP pins each thread that loads or enters it to one core for good.

    All else that the thread does, and each thread and process that it starts, would stay there.
    """
    cores = os.sched_getaffinity(0)
    try:
        yield
    finally:
        if os.sched_getaffinity(0) != cores:
            os.sched_setaffinity(0, cores)


with keeping_affinity():
    library = ctypes.CDLL(
        os.environ.get("SPBENCH_LIBRARY") or str(Path(__file__).parent / "lib" / "libspbench.so.1")
    )
BINDS_THREADS = bool(library.omp_get_proc_bind())

# SpMV's parameters from the plan to y, and SpMM's to ldy, are the same for the host and the GPU.
SPMV = c_void_p, Scalar, c_void_p, Scalar, c_void_p
SPMM = c_void_p, c_int, c_int64, Scalar, c_void_p, c_int64, Scalar, c_void_p, c_int64
Options, Handle, ListenerPointer = POINTER(c_char_p), POINTER(c_void_p), POINTER(Listener)
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "spb_version": (c_char_p,),
    "spb_cusparse_version": (c_int, c_char_p, c_char_p, c_char_p),
    "spb_csr_read": (c_int, c_char_p, Options, ListenerPointer, Handle, c_char_p),
    "spb_csr_assemble": (c_int, POINTER(View), Options, Handle, c_char_p),
    "spb_csr_arrays": (POINTER(Arrays), c_void_p),
    "spb_csr_free": (None, c_void_p),
    "spb_spmv_prepare": (c_int, c_void_p, Options, Handle, c_char_p),
    "spb_spsv_prepare": (c_int, c_void_p, Options, Handle, c_char_p),
    "spb_gauss_seidel_prepare": (c_int, c_void_p, Options, Handle, c_char_p),
    "spb_spmv_variant": (c_char_p, c_void_p),
    "spb_spmv_describe": (POINTER(Info), c_void_p),
    "spb_spmv_for_trans": (c_int, c_void_p, c_int, Handle, c_char_p),
    "spb_spmv": (c_int, *SPMV, c_void_p, c_char_p),
    "spb_spmv_host": (c_int, *SPMV, c_char_p),
    "spb_spmm": (c_int, *SPMM, c_void_p, c_char_p),
    "spb_spmm_host": (c_int, *SPMM, c_char_p),
    "spb_spmv_update": (c_int, c_void_p, c_void_p, c_int64, c_int, c_void_p, c_char_p),
    "spb_spmv_update_from": (c_int, c_void_p, c_void_p, c_char_p),
    "spb_spmv_free": (None, c_void_p),
    "spb_spgemm_prepare": (c_int, c_void_p, c_void_p, Options, Handle, c_char_p),
    "spb_spgemm_result": (c_int, c_void_p, Handle, c_char_p),
    "spb_spgemm_copy_result": (c_int, *[c_void_p] * 4, c_int, c_void_p, c_char_p),
    "spb_spgemm_update": (c_int, c_void_p, *[POINTER(FactorValues)] * 2, c_void_p, c_char_p),
    "spb_spgemm_free": (None, c_void_p),
    "spb_run_with_plugin": (c_int, c_char_p, *[c_void_p] * 3, Options, ListenerPointer, c_char_p),
}
for function_name, (result, *parameters) in SIGNATURES.items():
    getattr(library, function_name).restype = result
    getattr(library, function_name).argtypes = parameters

# A forked child, as in multiprocessing, would wait for ever for OpenMP's threads. A hard pause
# leads to a crash in LLVM's runtime, which conda installs under the name of GCC's.
os.register_at_fork(before=lambda: library.omp_pause_resource_all(OMP_PAUSE_SOFT))


def call(function: Callable[..., int], *arguments: object) -> None:
    """Adds the spb_error that comes last, and raises what the status stands for."""
    message = ctypes.create_string_buffer(ERROR_BYTES)
    with keeping_affinity() if BINDS_THREADS else nullcontext():
        status = function(*arguments, message)
    if status:
        raise EXCEPTIONS[status - 1](os.fsdecode(message.value))


def encode(text: StrPath) -> bytes:
    name_bytes = os.fsencode(text)
    if b"\0" in name_bytes:
        raise errors.BadInputError(f"{text!r} holds a NUL")
    return name_bytes


def option_value(name: str, value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Number):
        return str(value).strip("()").replace("j", "i")
    if isinstance(value, list | tuple | range):
        return ",".join(option_value(name, item) for item in value)
    raise errors.BadInputError(
        f"{name} takes text, a path, a number or a list, not {type(value).__name__}"
    )


def option_words(name: str, value: object) -> Iterable[str]:
    flag = "--" + name.removesuffix("_").replace("_", "-")  # Python reserves `from`.
    if value is None:
        return []
    if name in FLAGS and isinstance(value, bool | np.bool_):
        return [flag] if value else []
    if name == "label" and isinstance(value, Mapping):
        return [f"{flag}={key}={option_value(name, text)}" for key, text in value.items()]
    values = value if name in ("plugin", "label") and isinstance(value, list | tuple) else [value]
    return [f"{flag}={option_value(name, item)}" for item in values]


def option_array(options: Mapping[str, object]) -> "ctypes.Array[c_char_p]":
    words = [encode(word) for option in options.items() for word in option_words(*option)]
    return (c_char_p * (len(words) + 1))(*words)


class Messages:
    """Collects what a call has to tell, as Python cannot raise through the library."""

    def __init__(self) -> None:
        self.records: list[bytes] = []
        self.warnings: list[bytes] = []
        self.wants_more = True
        self.interruption: BaseException | None = None  # A kernel raised this to end the run.

    def listener(self) -> Listener:
        def on_record(_: object, record: "ctypes._Pointer[c_char_p]") -> bool:
            self.records.append(record[0])
            return self.wants_more

        return Listener(OnRecord(on_record), OnWarning(lambda _, text: self.warnings.append(text)))

    def warn(self) -> None:
        for message in self.warnings:
            errors.warn(os.fsdecode(message))


def version() -> str:
    """Returns the version of libspbench."""
    return os.fsdecode(library.spb_version())


def cusparse_version(path: StrPath | None = None) -> str:
    """Returns the version that `run` would load with `cusparse=path`. It needs no GPU."""
    version_text = ctypes.create_string_buffer(32)
    call(library.spb_cusparse_version, None if path is None else encode(path), version_text)
    return version_text.value.decode()
