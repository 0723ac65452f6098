"""Plan once, multiply many times."""

import importlib
import os
import weakref
from collections.abc import Callable, Mapping
from ctypes import byref, c_void_p
from typing import Any, NoReturn, TypeVar

import numpy as np

from ._arrays import Array, as_array, detached
from ._entries import is_sparse, storage_of
from ._library import Trans, call, library, option_array
from ._matrix import Csr, Matrix, read, wrap
from ._product import as_operand, as_output, check_output, check_x, multiply
from ._source import Source, watch
from ._streams import refuse_capture, wait_for_streams
from ._values import STORAGE_NAMES, TYPE_NAMES, rounded
from .errors import BadInputError, Error

READING_OPTIONS = (
    "tile",
    "seed",
    "from",
    "from_",
    "variable",
    "base",
    "undirected",
    "columns",
    "first_line",
    "rectangular",
    "renumber",
    "petsc_scalar",
    "petsc_storage",
    "reader",
)
PlanMaker = Callable[..., int]  # This is spb_spmv_prepare, or a function like it.
AnyPlan = TypeVar("AnyPlan", bound="Plan")


def release(handle: c_void_p, _matrix: Csr) -> None:
    """Holds the matrix, which must outlive its plan."""
    library.spb_spmv_free(handle)


class PlanFamily:
    """A family owns the spb_spmv_plan that a Plan shares with its transposes."""

    def __init__(
        self, maker: PlanMaker, matrix: Csr, source: Source | None, options: Mapping[str, object]
    ) -> None:
        self.handle = c_void_p()
        call(maker, matrix.handle, option_array(options), byref(self.handle))
        weakref.finalize(self, release, self.handle, matrix).atexit = False
        self.matrix, self.source = matrix, source
        info = library.spb_spmv_describe(self.handle).contents
        self.on_gpu, self.trans = bool(info.place), Trans(info.trans)
        if self.trans == Trans.H and matrix.dtype.kind != "c":
            self.trans = Trans.T
        self.siblings = {self.trans: self.handle}

    def sibling(self, trans: Trans, stream: int | None) -> c_void_p:
        """Returns the plan for op(A), which is built at the first request."""
        if trans not in self.siblings:
            if self.on_gpu:
                refuse_capture("use this transpose once before the capture", stream)
            handle = c_void_p()
            call(library.spb_spmv_for_trans, self.handle, trans, byref(handle))
            self.siblings[trans] = handle
        return self.siblings[trans]

    def update_values(self, values: Array) -> None:
        if values.on_gpu and not np.can_cast(values.dtype, self.matrix.dtype):
            refuse_capture("the values must have the plan's type", values.stream)
        new = rounded(self.matrix.order.gather(values), self.matrix.dtype)
        self.wait_if_on_host(new)
        call(
            library.spb_spmv_update, self.handle, new.address, new.shape[0], new.on_gpu, new.stream
        )
        self.wait_if_on_host(new)
        new.finish_reading()

    def update_from(self, matrix: Matrix) -> None:
        """A matrix in the plan's own order is spared a sort, which costs as much as a new plan."""
        storage = storage_of(matrix)
        if self.on_gpu:
            refuse_capture("give update the values alone, which need no check of the pattern")
        if storage and self.source and self.source.has_order_of(storage):
            self.update_values(storage.data)
        else:
            csr = wrap(matrix, None, self.matrix.dtype)
            call(library.spb_spmv_update_from, self.handle, csr.handle)

    def wait_if_on_host(self, operand: Array) -> None:
        if self.on_gpu and not operand.on_gpu:
            wait_for_streams()


class Plan:
    """A matrix made ready for `plan @ x`. `spbench.plan` makes one."""

    ndim = 2
    __array_ufunc__ = None  # NumPy and CuPy then leave `x @ plan` to the plan.

    def __init__(self, family: PlanFamily, transposed: bool, conjugated: bool) -> None:
        self._family = family
        self._transposed = transposed
        self._conjugated = conjugated and self.dtype.kind == "c"
        # The library has no plan for the conjugate alone, so that takes the matrix's own.
        self._trans = Trans.N if not transposed else Trans.H if self._conjugated else Trans.T

    def _handle(self, stream: int | None = None) -> c_void_p:
        return self._family.sibling(self._trans, stream)

    @property
    def shape(self) -> tuple[int, int]:
        rows, cols = self._family.matrix.shape
        return (cols, rows) if self._transposed else (rows, cols)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._family.matrix.dtype

    @property
    def variant(self) -> str:
        """The layout or algorithm that was chosen."""
        return os.fsdecode(library.spb_spmv_variant(self._handle()))

    @property
    def method(self) -> dict[str, str | int]:
        """What runs, as options: `plan(a, **other.method)` repeats what "fastest" chose."""
        info = library.spb_spmv_describe(self._handle()).contents
        method: dict[str, str | int] = {
            name: os.fsdecode(getattr(info, name)) for name in ("backend", "format", "alg")
        }
        if info.block:
            method["slice" if method["format"] == "sell" else "block"] = info.block
        if info.threads:
            method["threads"] = info.threads
        if info.transposes_natively:
            method["transpose"] = "native"
        if info.storage != info.type:
            method["storage"] = STORAGE_NAMES[info.storage]
        return method

    @property
    def storage_used(self) -> str:
        """The type in which `plan @ x` reads the values: the plan's own, or its `storage`."""
        return STORAGE_NAMES[library.spb_spmv_describe(self._handle()).contents.storage_used]

    @property
    def T(self: AnyPlan) -> AnyPlan:
        """The transpose. It shares this plan's updates, and is built when it is first used."""
        return type(self)(self._family, not self._transposed, self._conjugated)

    @property
    def H(self: AnyPlan) -> AnyPlan:
        """The conjugate transpose, as `T`."""
        return type(self)(self._family, not self._transposed, not self._conjugated)

    def transpose(self: AnyPlan) -> AnyPlan:
        return self.T

    def adjoint(self: AnyPlan) -> AnyPlan:
        return self.H

    def dot(self, x: Any, out: Any = None) -> Any:
        """`plan @ x`, for a vector or a matrix, in `out` or in a new array of the package of x."""
        (rows, cols), dtype = self.shape, self.dtype
        output = None if out is None else as_output(out)
        operand = as_operand(x, must_stay_on_gpu=output is not None and output.on_gpu)
        check_x(operand, cols, dtype, self._family.on_gpu)
        if output is not None:
            check_output(output, operand, rows, dtype)
        handle = self._handle(operand.stream)
        self._family.wait_if_on_host(operand)
        try:
            if self._conjugated and not self._transposed:
                y = multiply(handle, rows, dtype, operand.conjugated(), None).conjugated()
            else:
                y = multiply(handle, rows, dtype, operand, output)
        except Error as failure:
            # The traceback would keep the result past the end of a capture. PyTorch aborts when
            # it frees a graph's memory outside the graph, unless that has run.
            raise failure.with_traceback(None) from None
        if output is None:
            return y.raw
        if y is not output:
            output.assign(y)
        return out

    # SciPy's and CuPy's solvers call these names.
    matvec = matmat = dot

    def rmatvec(self, x: Any, out: Any = None) -> Any:
        """`plan.H @ x`, as `dot`."""
        return self.H.dot(x, out)

    rmatmat = rmatvec

    def __matmul__(self, x: Any) -> Any:
        return self.dot(x)

    # A LinearOperator has these too, and SciPy's lobpcg calls its operator if the matrix is small.
    __call__ = __mul__ = __matmul__

    def __rmatmul__(self, x: Any) -> Any:
        left = as_operand(x)
        if len(left.shape) not in (1, 2) or left.shape[-1] != self.shape[0]:
            raise BadInputError(
                f"on the left of a plan, x has {self.shape[0]} columns, not shape {left.shape}"
            )
        return self.T.dot(left.raw) if len(left.shape) == 1 else self.T.dot(left.transposed()).T

    def update(self, values: Any) -> None:
        """Copies new values for the same pattern, from the host or the GPU, also for a transpose.

        `values` is a sparse matrix, whose pattern is checked, or an array with the shape and order
        of the `data` that the plan was made from, duplicates and all.
        """
        family = self._family
        if is_sparse(values):
            family.update_from(detached(values))
            return
        array = as_array(values, must_stay_on_gpu=True)
        matrix = family.source and family.source.changed_matrix(array)
        if matrix is None:
            family.update_values(array)
        else:
            family.update_from(matrix)

    def aslinearoperator(self, operator_class: Any = None) -> Any:
        """Returns the plan as SciPy's `LinearOperator`, or as CuPy's if that class is given."""
        make = operator_class or importlib.import_module("scipy.sparse.linalg").LinearOperator
        products = {"rmatvec": self.rmatvec, "matmat": self.matmat, "rmatmat": self.rmatmat}
        return make(self.shape, self.matvec, dtype=self.dtype, **products)

    def _needs_operator(self, *_: object) -> NoReturn:
        raise BadInputError(
            "a plan only multiplies: for sums, multiples and expm_multiply, "
            "use plan.aslinearoperator()"
        )

    trace = __add__ = __radd__ = __sub__ = __rsub__ = _needs_operator
    __neg__ = __rmul__ = __truediv__ = __pow__ = _needs_operator

    def __reduce__(self) -> NoReturn:
        raise BadInputError(
            "a plan cannot be pickled or copied: keep its matrix and `plan.method`, and call "
            "spbench.plan(matrix, **method) where it is needed"
        )

    def __copy__(self) -> "Plan":
        """A copy would share this plan's updates, and only seem to be another."""
        return self

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<spbench.{type(self).__name__} {rows}x{cols} {self.dtype}, {self.variant}>"


def plan(matrix: Matrix, *, type: str | None = None, **options: object) -> Plan:
    """Chooses and builds a layout for `matrix`, which is copied.

    Options: `backend` (default: "cpu" or "cuda", where the matrix is), `format` (default: "tuned";
    "fastest" times them all), `block`, `slice`, `alg`, `index`, `trans`, `transpose`, `threads`,
    `storage`, `deterministic`, `cusparse` and `plugin`, and for a matrix given by name, `tile`,
    `seed`, `from_`, `variable`, `base`, `undirected`, `columns`, `rectangular`, `renumber`,
    `first_line`, `petsc_scalar`, `petsc_storage` and `reader`.
    """
    return prepare(Plan, library.spb_spmv_prepare, matrix, {**options, "type": type})


def prepare(
    plan_class: type[AnyPlan], maker: PlanMaker, matrix: Matrix, options: dict[str, Any]
) -> AnyPlan:
    type_name = options.pop("type", None)
    if type_name not in (None, *TYPE_NAMES):
        raise BadInputError(f"a plan's type is one of {', '.join(TYPE_NAMES)}, not {type_name!r}")
    index, threads = options.get("index"), options.get("threads")
    if isinstance(matrix, str | os.PathLike):
        reading = {name: options.pop(name, None) for name in READING_OPTIONS}
        csr = read(matrix, {**reading, "type": type_name, "index": index, "threads": threads})
    else:
        csr = wrap(matrix, threads, np.dtype(TYPE_NAMES[type_name]) if type_name else None, index)
    if options.get("backend") not in (None, "cpu", "ref"):
        refuse_capture("make the plan before the capture")
    family = PlanFamily(maker, csr, watch(matrix, csr.borrowed_indices()), options)
    return plan_class(family, family.trans != Trans.N, family.trans == Trans.H)
