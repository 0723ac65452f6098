"""From Python's matrices to the library's."""

import weakref
from collections.abc import Mapping
from ctypes import byref, c_void_p
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ._library import Audience, StrPath, View, call, encode, library, option_array
from .errors import BadInputError

# The spb_type of each; NumPy has no bf16.
TYPES = {"float64": 0, "float32": 1, "float16": 2, "complex64": 4, "complex128": 5}
TYPE_NAMES = {"f64": "f8", "f32": "f4", "f16": "f2", "c64": "c8", "c128": "c16"}


@runtime_checkable
class Sparse(Protocol):
    """Any of SciPy's sparse matrices and arrays."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def tocsr(self) -> Any: ...


Matrix = StrPath | Sparse | NDArray[Any]


class Csr:
    """An spb_csr, with the arrays that it borrows."""

    def __init__(self, handle: c_void_p, borrowed: object = None) -> None:
        self.handle = handle
        self.borrowed = borrowed
        # Python may exit while another thread still multiplies.
        weakref.finalize(self, library.spb_csr_free, handle).atexit = False
        arrays = library.spb_csr_arrays(handle).contents
        self.shape: tuple[int, int] = (arrays.rows, arrays.cols)
        self.dtype = np.dtype(next(name for name, code in TYPES.items() if code == arrays.type))


def read(matrix: StrPath, options: Mapping[str, object]) -> Csr:
    handle, audience = c_void_p(), Audience()
    words = option_array(options)
    call(library.spb_csr_read, encode(matrix), words, audience.listener(), byref(handle))
    csr = Csr(handle)
    audience.warn(stacklevel=3)
    return csr


def csr_parts(matrix: Sparse | NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    if isinstance(matrix, Sparse):
        csr = matrix.tocsr()
        return csr.indptr, csr.indices[: csr.nnz], csr.data[: csr.nnz]
    dense = np.asarray(matrix)
    rows, columns = np.nonzero(dense)
    return np.searchsorted(rows, np.arange(len(dense) + 1)), columns, dense[rows, columns]


def typed_copy(values: NDArray[Any], type_name: str | None) -> NDArray[Any]:
    if values.dtype.kind not in "biufc":
        raise BadInputError(f"a matrix holds numbers, not {values.dtype}")
    is_complex = values.dtype.kind == "c"
    own = values.dtype.name if values.dtype.name in TYPES else "c16" if is_complex else "f8"
    dtype = np.dtype(TYPE_NAMES[type_name] if type_name else own)
    if is_complex and dtype.kind != "c":
        raise BadInputError(f"the matrix is complex, and {type_name} is not")
    with np.errstate(over="raise"):
        try:
            return values.astype(dtype, order="C")
        except FloatingPointError:
            raise BadInputError(f"a value overflows {dtype}") from None


def wrap(matrix: object, threads: object, type_name: str | None = None) -> Csr:
    """Copies, so that nothing done to `matrix` later can reach the library."""
    if not isinstance(matrix, Sparse | np.ndarray) or isinstance(matrix, np.ma.MaskedArray):
        kind = type(matrix).__name__
        raise BadInputError(f"a matrix is a name, a SciPy matrix or a NumPy array, not {kind}")
    shape = matrix.shape
    if len(shape) != 2:
        raise BadInputError(f"a matrix has two dimensions, not {len(shape)}")
    offsets, columns, values = csr_parts(matrix)
    if len(offsets) != shape[0] + 1 or len(columns) != len(values):
        raise BadInputError("the matrix's arrays do not have the lengths of its shape")
    extremes = (
        int(end(part, initial=0)) for part in (offsets, columns) for end in (np.min, np.max)
    )
    wide = max(*shape, *map(abs, extremes)) > np.iinfo(np.int32).max
    index = np.int64 if wide else np.int32
    parts = offsets.astype(index), columns.astype(index), typed_copy(values, type_name)
    view = View(type=TYPES[parts[2].dtype.name], index=int(wide), nnz=len(values))
    view.rows, view.cols = shape
    view.offsets, view.columns, view.values = (part.ctypes.data for part in parts)
    handle = c_void_p()
    call(library.spb_csr_wrap, view, option_array({"threads": threads}), byref(handle))
    return Csr(handle, parts)
