"""Python functions as the kernels of a plug-in."""

import ctypes
import math
import traceback
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from ._arrays import Array, Order, as_array, is_instance
from ._library import Messages, encode
from ._packages import PACKAGES, Scipy, package_name_of
from ._plugin import (
    KERNEL_DEFAULT,
    KERNEL_THREADED,
    OPERATIONS,
    STATUS_FAILED,
    STATUS_UNSUPPORTED,
    CopyResult,
    KernelFields,
    PlanFields,
    Plugin,
    Prepare,
    Problem,
    Release,
    Run,
    RunBatch,
    plugin_of,
)
from ._streams import wait_for_gpu
from ._values import TYPES
from .errors import BadInputError

Make = Callable[[Any], Callable[[Any], Any]]
# The packages lack sparse products from f16 to f32.
DTYPES = {code: np.dtype(name) for name, code in TYPES.items() if name != "float16"}
REASON_BYTES = 400


@dataclass(frozen=True)
class Kernel:
    """`make(A)` returns a function of x, and both get the arrays of `package`.

    That is "scipy", "cupy", "torch" or "torch-cuda".
    """

    make: Make
    package: str


class ContractError(Exception):
    """The user's code ran, but returned something that cannot be used."""


def write_message(error: int, text: bytes) -> None:
    """A record must be able to hold all of the text, or it might end inside a character."""
    text = text[:REASON_BYTES].decode(errors="ignore").encode() + b"\0"
    ctypes.memmove(error, text, len(text))


def describe(failure: BaseException) -> str:
    if isinstance(failure, ContractError):
        return str(failure)
    summary = traceback.TracebackException.from_exception(failure, lookup_lines=False)
    return f"{type(failure).__name__}: {summary}"


class Adapter:
    """An Adapter gives one Kernel the callbacks of an spb_kernel, for one case at a time."""

    def __init__(self, name: str, make: Make, package: Scipy, messages: Messages) -> None:
        self.name, self.make, self.package, self.messages = name, make, package, messages
        self.settings = ExitStack()
        self.function: Any = None
        self.x: Any = None
        self.result: Any = None
        self.run_batch_callback = RunBatch(self.run_batch)
        self.copy_result_callback = CopyResult(self.copy_result)

    def fields(self, op: int) -> KernelFields:
        return KernelFields(
            backend=encode(self.name),
            alg=b"python",
            op=op,
            place=self.package.on_gpu,
            types=sum(1 << code for code in DTYPES),
            indices=(1 << len(self.package.index_types)) - 1,
            flags=KERNEL_DEFAULT | (KERNEL_THREADED if self.package.is_threaded else 0),
            prepare=Prepare(self.prepare),
            run=Run(lambda _, state, error: self.run_batch(state, 1, error)),
            release=Release(self.release),
        )

    def fail(self, failure: BaseException, error: int) -> int:
        """Python cannot raise through the library, so what must end the run waits in `messages`."""
        reason = describe(failure).encode(errors="backslashreplace")
        write_message(error, reason)
        if isinstance(failure, Exception):
            self.messages.warnings.append(b"the kernel %s failed: %s" % (encode(self.name), reason))
        else:
            self.messages.interruption = failure
            self.messages.wants_more = False
        return STATUS_FAILED

    def prepare(self, kernel: Any, problem: Any, plan: Any, error: int) -> int:
        alpha, beta = problem.contents.alpha, problem.contents.beta
        if (alpha.re, alpha.im, beta.re, beta.im) != (1, 0, 0, 0):
            write_message(error, b"a Python function has no alpha and no beta")
            return STATUS_UNSUPPORTED
        plan.contents.state = 1  # Only a plan with a state is released.
        try:
            self.set_up(problem.contents, kernel.contents.op == OPERATIONS["spmm"], plan.contents)
        except BaseException as failure:
            return self.fail(failure, error)
        return 0

    def set_up(self, problem: Problem, has_columns: bool, plan: PlanFields) -> None:
        a = problem.a.contents
        columns = (problem.nrhs,) if has_columns else ()
        self.dtype, self.y_shape = DTYPES[a.type], (a.rows, *columns)
        self.order: Order = "F" if problem.layout else "C"
        self.settings.enter_context(self.package.using_threads(problem.threads))
        # The function may keep x beyond the case, so x is Python's memory and not the library's.
        self.x = self.package.dense((a.cols, *columns), self.dtype, self.order)
        self.function = self.make(self.package.matrix_from(a, self.dtype))
        if not callable(self.function):
            kind = type(self.function).__name__
            raise ContractError(f"make(A) must return a function of x, not {kind}")
        plan.own_x, plan.copy_result = as_array(self.x).address, self.copy_result_callback
        plan.run_batch = self.run_batch_callback

    def run_batch(self, _state: int, calls: int, error: int) -> int:
        """Only this is timed. The loop is here because each callback takes half a microsecond."""
        function, x, messages = self.function, self.x, self.messages
        try:
            for _ in repeat(None, calls):
                self.result = None  # As under timeit, the next result can take its memory.
                self.result = function(x)
                if not messages.wants_more:
                    return STATUS_FAILED
        except BaseException as failure:
            return self.fail(failure, error)
        return 0

    def checked_result(self) -> Array:
        """Other arrays may be lazy, and would do their work only here, outside the timer."""
        kinds = ("numpy", "ndarray"), ("cupy", "ndarray"), ("torch", "Tensor")
        if not any(is_instance(self.result, *kind) for kind in kinds):
            kind = type(self.result).__name__
            raise ContractError(f"it must return an array of NumPy, CuPy or PyTorch, not {kind}")
        y = as_array(self.result)
        if y.on_gpu and not self.package.on_gpu:
            raise ContractError(
                "it got x on the host, but returned an array on the GPU: give "
                "spbench.Kernel(make, 'cupy') or spbench.Kernel(make, 'torch-cuda')"
            )
        if self.package.on_gpu and not y.on_gpu:
            raise ContractError("it got x on the GPU, but returned an array on the host")
        if y.shape != self.y_shape:
            raise ContractError(f"its result has the shape {y.shape}, not {self.y_shape}")
        if y.dtype != self.dtype:
            raise ContractError(f"its result has the type {y.dtype}, not {self.dtype}")
        return y

    def copy_result(self, _state: int, y: int, error: int) -> int:
        try:
            if self.package.on_gpu:
                wait_for_gpu()
            packed_result = self.checked_result().copy(self.dtype, self.order)
            size = math.prod(self.y_shape) * self.dtype.itemsize
            self.package.copy(y, packed_result.address, size)
        except BaseException as failure:
            return self.fail(failure, error)
        return 0

    def release(self, _state: int) -> None:
        self.function = self.x = self.result = None
        self.settings.close()


def adapter_for(name: object, kernel: object, matrix: object, messages: Messages) -> Adapter:
    if not isinstance(name, str):
        raise BadInputError(f"kernels: a name is text, not {name!r}")
    if callable(kernel):
        kernel = Kernel(kernel, package_name_of(matrix))
    if not isinstance(kernel, Kernel) or not callable(kernel.make):
        raise BadInputError(f"kernels: {name!r} needs a function make(A), or an spbench.Kernel")
    if kernel.package not in tuple(PACKAGES):
        raise BadInputError(
            f"kernels: the package of {name!r} is one of {', '.join(PACKAGES)}, "
            f"not {kernel.package!r}"
        )
    return Adapter(name, kernel.make, PACKAGES[kernel.package](matrix), messages)


def as_plugin(kernels: object, matrix: object, op: object, messages: Messages) -> Plugin:
    if not isinstance(kernels, Mapping):
        raise BadInputError(f"kernels maps names to functions, and is no {type(kernels).__name__}")
    if op not in tuple(OPERATIONS):
        raise BadInputError(f"kernels: op is one of {', '.join(OPERATIONS)}, not {op!r}")
    adapters = [adapter_for(name, kernel, matrix, messages) for name, kernel in kernels.items()]
    return plugin_of([adapter.fields(OPERATIONS[str(op)]) for adapter in adapters])
