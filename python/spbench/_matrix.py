"""From Python's matrices to the library's."""

import weakref
from collections.abc import Mapping
from ctypes import byref, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, as_array
from ._entries import Sparse, ValueOrder, entries_of, with_duplicates_summed
from ._library import FORMATS, Audience, StrPath, View, call, encode, library, option_array
from ._values import TYPE_NAMES, TYPES, own_type, rounded

Matrix = StrPath | Sparse | NDArray[Any] | Any  # Any is PyTorch's tensor
LARGEST_INT32 = np.iinfo(np.int32).max


class Csr:
    """An spb_csr, with the arrays that it borrows."""

    def __init__(
        self, handle: c_void_p, order: ValueOrder | None = None, borrowed: object = None
    ) -> None:
        self.handle = handle
        self.borrowed = borrowed
        # Python may exit while another thread still multiplies.
        weakref.finalize(self, library.spb_csr_free, handle).atexit = False
        arrays = library.spb_csr_arrays(handle).contents
        self.order = order or ValueOrder((arrays.nnz,))
        self.shape: tuple[int, int] = (arrays.rows, arrays.cols)
        self.dtype = np.dtype(next(name for name, code in TYPES.items() if code == arrays.type))


def read(matrix: StrPath, options: Mapping[str, object]) -> Csr:
    handle, audience = c_void_p(), Audience()
    words = option_array(options)
    call(library.spb_csr_read, encode(matrix), words, audience.listener(), byref(handle))
    csr = Csr(handle)
    audience.warn()
    return csr


def fits_32_bits(indices: Array) -> bool:
    if np.can_cast(indices.dtype, np.int32) or 0 in indices.shape:
        return True
    return max(-int(indices.raw.min()), int(indices.raw.max())) <= LARGEST_INT32


def index_type(indices: list[Array], sizes: tuple[int, ...], wanted: object) -> np.dtype[Any]:
    """The narrowest that will do, unless `wanted` names 64 bits.

    On the GPU, wide arrays stay wide unless `wanted` names 32 bits, which spares a copy.
    """
    stays_wide = any(part.on_gpu and part.dtype == np.int64 for part in indices)
    if str(wanted) == "64" or (stays_wide and str(wanted) != "32"):
        return np.dtype(np.int64)
    fits = max(sizes) <= LARGEST_INT32 and all(map(fits_32_bits, indices))
    return np.dtype(np.int32 if fits else np.int64)


def wrap(
    matrix: object, threads: object, type_name: str | None = None, index_bits: object = None
) -> Csr:
    """Borrows CSR on the GPU. Nothing that is done to a matrix on the host reaches the library."""
    entries = entries_of(matrix)
    on_gpu, own = entries.values.on_gpu, own_type(entries.values.dtype)
    dtype = np.dtype(TYPE_NAMES[type_name]) if type_name else own
    if not on_gpu and not np.can_cast(own, dtype):
        entries = with_duplicates_summed(entries)
    values = rounded(entries.values, dtype)
    nnz = values.shape[0]
    given = {name: as_array(part) for name, part in entries.indices.items()}
    index = index_type(list(given.values()), (*entries.shape, nnz), index_bits)
    parts = {name: part.packed(index) for name, part in given.items()} | {"values": values}
    borrows = entries.format == "csr"
    if borrows and not on_gpu:
        given["values"] = entries.values
        parts = {
            name: part.copy(part.dtype) if part is given[name] else part
            for name, part in parts.items()
        }
    view = View(
        format=FORMATS[entries.format],
        place=on_gpu,
        type=TYPES[dtype.name],
        index=index == np.int64,
        rows=entries.shape[0],
        cols=entries.shape[1],
        nnz=nnz,
        **{name: part.address for name, part in parts.items()},
    )
    handle = c_void_p()
    call(library.spb_csr_assemble, view, option_array({"threads": threads}), byref(handle))
    return Csr(handle, entries.order, parts if borrows else None)
