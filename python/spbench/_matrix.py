"""From Python's matrices to the library's."""

import weakref
from collections.abc import Mapping
from ctypes import byref, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, as_array
from ._entries import Sparse, ValueOrder, entries_of, storage_of, with_duplicates_summed
from ._library import FORMATS, Messages, StrPath, View, call, encode, library, option_array
from ._streams import refuse_capture
from ._values import TYPES, own_type, rounded

Matrix = StrPath | Sparse | NDArray[Any] | Any  # Any stands for PyTorch's tensor.
LARGEST_INT32 = np.iinfo(np.int32).max


class Csr:
    """A Csr owns an spb_csr and the arrays that it borrows."""

    def __init__(
        self,
        handle: c_void_p,
        order: ValueOrder | None = None,
        copies: dict[str, Array] | None = None,
    ) -> None:
        self.handle = handle
        # Python may exit while another thread still multiplies.
        weakref.finalize(self, library.spb_csr_free, handle).atexit = False
        arrays = library.spb_csr_arrays(handle).contents
        borrows = copies and (arrays.values or 0) == copies["values"].address
        self.borrowed = copies if copies and borrows else {}
        self.order = order or ValueOrder((arrays.nnz,))
        self.shape: tuple[int, int] = (arrays.rows, arrays.cols)
        self.dtype = np.dtype(next(name for name, code in TYPES.items() if code == arrays.type))

    def borrowed_indices(self) -> list[Array]:
        """Returns the offsets and the columns, unless the library had to sort them into its own."""
        return [array for name, array in self.borrowed.items() if name != "values"]


def read(matrix: StrPath, options: Mapping[str, object]) -> Csr:
    handle, messages = c_void_p(), Messages()
    words = option_array(options)
    call(library.spb_csr_read, encode(matrix), words, messages.listener(), byref(handle))
    csr = Csr(handle)
    messages.warn()
    return csr


def fits_32_bits(indices: Array) -> bool:
    if np.can_cast(indices.dtype, np.int32) or 0 in indices.shape:
        return True
    return max(-int(indices.raw.min()), int(indices.raw.max())) <= LARGEST_INT32


def index_type(indices: list[Array], sizes: tuple[int, ...], index_bits: object) -> np.dtype[Any]:
    """Returns the narrowest type that will do, unless `index_bits` names 64 bits."""
    if str(index_bits) == "64":
        return np.dtype(np.int64)
    fits = max(sizes) <= LARGEST_INT32 and all(map(fits_32_bits, indices))
    return np.dtype(np.int32 if fits else np.int64)


def wrap(
    matrix: object, threads: object, dtype: np.dtype[Any] | None = None, index_bits: object = None
) -> Csr:
    """The library gets a copy, so nothing that is later done to `matrix` reaches it."""
    if (storage := storage_of(matrix)) and storage.data.on_gpu:
        refuse_capture("give spbench the matrix before the capture")
    entries = entries_of(matrix)
    on_gpu, own = entries.values.on_gpu, own_type(entries.values.dtype)
    dtype = own if dtype is None else dtype
    if not on_gpu and not np.can_cast(own, dtype):
        entries = with_duplicates_summed(entries)
    values = rounded(entries.values, dtype)
    nnz = values.shape[0]
    originals = {name: as_array(part) for name, part in entries.indices.items()}
    index = index_type(list(originals.values()), (*entries.shape, nnz), index_bits)
    parts = {name: part.packed(index) for name, part in originals.items()} | {"values": values}
    borrows = entries.format == "csr"
    if borrows:
        originals["values"] = entries.values
        parts = {
            name: part.copy(part.dtype) if part is originals[name] else part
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
