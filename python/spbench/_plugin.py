"""The kernel interface of spbench.h, as ctypes sees it."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_int,
    c_int64,
    c_uint,
    c_uint32,
    c_void_p,
    sizeof,
)

from ._library import Arrays, Scalar

PLUGIN_INTERFACE = 3
STATUS_UNSUPPORTED, STATUS_FAILED = 2, 6
KERNEL_DEFAULT, KERNEL_THREADED = 1, 8
OPERATIONS = {"spmv": 0, "spmm": 1, "spsv": 3}  # These are the ones that take an x.

Run = CopyResult = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
RunBatch = CFUNCTYPE(c_int, c_void_p, c_int64, c_void_p)
Release = CFUNCTYPE(None, c_void_p)


class Problem(Structure):
    """This mirrors the start of spb_problem."""

    _fields_ = (
        ("a", POINTER(Arrays)),
        *((name, c_void_p) for name in ("x", "y")),
        *((name, Scalar) for name in ("alpha", "beta")),
        ("threads", c_int),
        ("stream", c_void_p),
        ("deterministic", c_bool),
        ("trans", c_int),
        ("nrhs", c_int64),
        ("layout", c_int),
    )


class PlanFields(Structure):
    """This mirrors spb_plan."""

    _fields_ = (
        ("state", c_void_p),
        ("variant", c_char * 48),
        *((name, c_int64) for name in ("bytes", "stored")),
        ("deterministic", c_bool),
        ("workspace", c_int64),
        ("candidates", c_int),
        *((name, c_bool) for name in ("depends_on_values", "keeps_pattern", "holds_values")),
        *((name, c_int) for name in ("alignment", "storage")),
        ("own_x", c_void_p),
        ("copy_result", CopyResult),
        ("run_batch", RunBatch),
    )


class KernelFields(Structure):
    """This mirrors spb_kernel. Its fields follow, because one of them refers to it."""


Prepare = CFUNCTYPE(c_int, POINTER(KernelFields), POINTER(Problem), POINTER(PlanFields), c_void_p)
KernelFields._fields_ = (
    *((name, c_char_p) for name in ("backend", "alg")),
    *((name, c_int) for name in ("format", "place")),
    *((name, c_uint) for name in ("types", "indices", "flags")),
    ("parameter", c_int),
    ("prepare", Prepare),
    ("run", Run),
    ("release", Release),
    ("op", c_int),
    *((name, c_void_p) for name in ("update", "read_values")),
)


class Plugin(Structure):
    """This mirrors spb_plugin, and keeps its kernels and their callbacks alive."""

    _fields_ = (
        *((name, c_int) for name in ("interface_version", "count")),
        ("kernels", POINTER(KernelFields)),
        *((f"{name}_size", c_uint32) for name in ("kernel", "problem", "plan", "matrix")),
    )


def plugin_of(kernels: list[KernelFields]) -> Plugin:
    sizes = map(sizeof, (KernelFields, Problem, PlanFields, Arrays))
    return Plugin(PLUGIN_INTERFACE, len(kernels), (KernelFields * len(kernels))(*kernels), *sizes)
