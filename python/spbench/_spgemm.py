"""Products of sparse matrices, and new values for them."""

import os
import sys
import threading
import weakref
from collections.abc import Mapping
from ctypes import byref, c_void_p
from typing import Any, NoReturn

import numpy as np

from ._arrays import Array, detached, is_instance
from ._entries import is_sparse, storage_of
from ._library import FactorValues, call, library, option_array
from ._matrix import LARGEST_INT32, Csr, wrap
from ._source import watch
from ._streams import refuse_capture
from ._values import TYPE_NAMES, rounded
from .errors import BadInputError, UnsupportedError

CAPTURE_ADVICE = "a product of sparse matrices waits, so keep it outside the graph"
PRODUCT_TYPES = {name: code for name, code in TYPE_NAMES.items() if name != "f16"}


def home_of(matrix: Any) -> str:
    """Names a factor's package and, for PyTorch, its device."""
    if is_sparse(matrix):
        if is_instance(matrix, "torch", "Tensor"):
            return f"PyTorch on {matrix.device}"
        for name, module in (("SciPy", "scipy.sparse"), ("CuPy", "cupyx.scipy.sparse")):
            if module in sys.modules and sys.modules[module].issparse(matrix):
                return name
    raise BadInputError(
        f"a factor is a sparse matrix of SciPy, CuPy or PyTorch, not a {type(matrix).__name__} "
        "that is dense or of another package"
    )


def csr_class_for(matrix: Any) -> Any:
    """Returns None for a tensor."""
    if is_instance(matrix, "torch", "Tensor"):
        return None
    module = "scipy.sparse" if home_of(matrix) == "SciPy" else "cupyx.scipy.sparse"
    is_array = is_instance(matrix, module, "sparray")
    return getattr(sys.modules[module], "csr_array" if is_array else "csr_matrix")


class NewValues:
    """NewValues keep alive what an spb_factor_values points to."""

    def __init__(self, owner: "Array | Csr | Stage") -> None:
        self.owner = owner
        self.stream = owner.stream if isinstance(owner, Array) else None
        self.fields = (
            FactorValues(None, owner.address, owner.shape[0], owner.on_gpu)
            if isinstance(owner, Array)
            else FactorValues(owner.handle)
        )


class Factor:
    """A Factor has the library's copy of a matrix, and remembers the order of its entries."""

    def __init__(self, matrix: Any, csr: Csr) -> None:
        self.csr, self.source = csr, watch(matrix, csr.borrowed_indices())

    def values_of(self, matrix: Any) -> NewValues:
        """A matrix in the first one's order is spared a sort, and the library checks any other."""
        storage = storage_of(detached(matrix))
        if storage and self.source and self.source.has_order_of(storage):
            return NewValues(rounded(self.csr.order.gather(storage.data), self.csr.dtype))
        return NewValues(wrap(matrix, None, self.csr.dtype))


def release(plan: c_void_p, *_factors: object) -> None:
    """Holds the factors, which must outlive their product."""
    library.spb_spgemm_free(plan)


class Stage:
    """A Stage owns the spb_spgemm_plan of two factors. Its `handle` is the spb_csr of C."""

    def __init__(self, left: Csr, right: "Csr | Stage", options: Mapping[str, object]) -> None:
        self.plan, self.handle = c_void_p(), c_void_p()
        words = option_array(options)
        call(library.spb_spgemm_prepare, left.handle, right.handle, words, byref(self.plan))
        weakref.finalize(self, release, self.plan, left, right).atexit = False
        call(library.spb_spgemm_result, self.plan, byref(self.handle))

    def update(self, left: NewValues | None, right: NewValues | None) -> None:
        stream = (left and left.stream) or (right and right.stream)
        fields = left and left.fields, right and right.fields
        call(library.spb_spgemm_update, self.plan, *fields, stream)


class Product:
    """A product of sparse matrices that can take new values. `spbench.product` makes one."""

    def __init__(
        self, matrices: tuple[Any, ...], csrs: list[Csr], options: Mapping[str, object]
    ) -> None:
        *outer, left, right = csrs
        # The transpose is that of the first factor.
        self._inner = Stage(left, right, {**options, "trans": None}) if outer else None
        self._last = Stage(csrs[0], self._inner or right, options)
        self._factors = [*map(Factor, matrices, csrs)]
        self._home, self._csr_class = home_of(matrices[0]), csr_class_for(matrices[0])
        storage = storage_of(matrices[0])
        self._allocator = storage.data.new((0,), left.dtype) if storage else Array(np.empty(0))
        self._arrays = library.spb_csr_arrays(self._last.handle).contents
        self._unfinished: set[int] = set()  # These factors were in an update that failed.
        self._locks: dict[int, threading.Lock] = {}  # A forked child needs a lock of its own.

    @property
    def shape(self) -> tuple[int, int]:
        return self._arrays.rows, self._arrays.cols

    @property
    def nnz(self) -> int:
        return int(self._arrays.nnz)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._factors[0].csr.dtype

    def _refuse_capture(self) -> None:
        if self._allocator.on_gpu or self._arrays.place:
            refuse_capture(CAPTURE_ADVICE)

    def result(self) -> Any:
        """Returns a new CSR matrix of the factors' package, sorted and with entries that cancel."""
        self._refuse_capture()
        index = np.dtype(np.int64 if self._arrays.index else np.int32)
        offsets = self._allocator.new((self.shape[0] + 1,), index)
        columns = self._allocator.new((self.nnz,), index)
        values = self._allocator.new((self.nnz,), self.dtype)
        addresses = offsets.address, columns.address, values.address
        call(
            library.spb_spgemm_copy_result,
            self._last.plan,
            *addresses,
            values.on_gpu,
            values.stream,
        )
        if self._csr_class is None:
            return csr_tensor(offsets, columns, values, self.shape)
        matrix = self._csr_class((values.raw, columns.raw, offsets.raw), shape=self.shape)
        if self.nnz > LARGEST_INT32 and matrix.indptr.dtype != index:
            raise UnsupportedError(f"this {self._home} cannot index {self.nnz:,} entries")
        matrix.has_canonical_format = True
        return matrix

    def update(self, *factors: Any) -> None:
        """Computes the values anew, from factors with the same patterns in any format and order.

        A factor that is given as None keeps its values.
        """
        if len(factors) != len(self._factors):
            raise BadInputError(
                f"the product has {len(self._factors)} factors, not {len(factors)}: "
                "give None for one that keeps its values"
            )
        positions = {at for at, matrix in enumerate(factors) if matrix is not None}
        check_homes([factors[at] for at in positions], self._home)
        self._refuse_capture()
        updates = [
            None if matrix is None else factor.values_of(matrix)
            for factor, matrix in zip(self._factors, factors, strict=True)
        ]
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if missing := self._unfinished - positions:
                raise BadInputError(
                    f"factor {min(missing) + 1} was in an update that failed, so give it again"
                )
            self._unfinished = positions
            if self._inner:
                self._inner.update(*updates[1:])
                updates[1] = NewValues(self._inner) if any(updates[1:]) else None
            self._last.update(*updates[:2])
            self._unfinished = set()

    def __reduce__(self) -> NoReturn:
        raise BadInputError("a product cannot be pickled or copied: keep its result() or factors")

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<spbench.Product {rows}x{cols} {self.dtype}, {self.nnz:,} entries>"


def csr_tensor(offsets: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Any:
    """Not all of PyTorch's operations take 32-bit indices."""
    torch = sys.modules["torch"]
    starts, inner, data = (
        array.raw if array.on_gpu else torch.from_numpy(array.raw)
        for array in (offsets, columns, values)
    )
    return torch.sparse_csr_tensor(
        starts.long(), inner.long(), data, shape, device=data.device, check_invariants=False
    )


def check_homes(matrices: Any, home: str) -> None:
    for matrix in matrices:
        if home_of(matrix) != home:
            raise BadInputError(f"factors of {home} and of {home_of(matrix)} do not mix")


def product(*factors: Any, type: str | None = None, **options: object) -> Product:
    """Computes `A @ B` or `R @ (A @ P)`, for sparse matrices of one package, which are copied.

    `type` defaults to the one that holds every factor's values. Options: `backend` (default: "cpu"
    or "cuda", where the factors are), `trans` (of the first factor), `alg`, `index`, `threads` and
    `deterministic`.
    """
    if len(factors) not in (2, 3):
        raise BadInputError(f"a product has two or three factors, not {len(factors)}")
    if type not in (None, *PRODUCT_TYPES):
        raise BadInputError(f"a product's type is one of {', '.join(PRODUCT_TYPES)}, not {type!r}")
    check_homes(factors, home_of(factors[0]))
    if options.get("backend") == "cuda":
        refuse_capture(CAPTURE_ADVICE)
    threads, index = options.get("threads"), options.get("index")
    dtype = np.dtype(PRODUCT_TYPES[type]) if type else None
    matrices = {id(matrix): matrix for matrix in factors}  # A square needs only one copy.
    csrs = {key: wrap(matrix, threads, dtype, index) for key, matrix in matrices.items()}
    dtype = np.result_type(np.float32, *(csr.dtype for csr in csrs.values()))
    for key, matrix in matrices.items():
        if csrs[key].dtype != dtype:
            csrs[key] = wrap(matrix, threads, dtype, index)
    return Product(factors, [csrs[id(matrix)] for matrix in factors], options)
