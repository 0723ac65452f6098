"""The matrix that a plan was made from, whose order of entries is that of an update's values.

SciPy and CuPy sort a matrix in place inside `abs`, `norm`, `splu` and many more. Values that are
taken from it afterwards have another order than the plan expects.
"""

import math
import weakref
from typing import Any

from ._arrays import Array
from ._entries import Storage, storage_of
from ._streams import is_capturing
from .errors import BadInputError


class Source:
    """Remembers the matrix's indices, so as to notice when they change."""

    def __init__(self, matrix: Any, storage: Storage, sorted_csr: list[Array]) -> None:
        """`sorted_csr` is the plan's copy of the offsets and columns, if they were sorted."""
        self.is_sorted_csr = bool(sorted_csr)
        # Values may outlive a matrix that has sorted them, so only a sorted one is let go.
        self.matrix = weakref.ref(matrix) if self.is_sorted_csr else lambda: matrix
        self.layout, self.value_count = storage.layout, math.prod(storage.data.shape)
        self.addresses = storage.addresses()
        is_shared = [array.shape for array in sorted_csr] == [a.shape for a in storage.indices]
        self.indices = sorted_csr if is_shared else [a.copy(a.dtype) for a in storage.indices]

    def has_order_of(self, storage: Storage) -> bool:
        return storage.layout == self.layout and all(
            map(Array.equals, self.indices, storage.indices)
        )

    def is_unchanged(self, storage: Storage) -> bool:
        """To compare indices on the GPU takes a wait, which sorted CSR and a capture are spared."""
        data = storage.data
        is_in_place = storage.layout == self.layout and storage.addresses() == self.addresses
        if data.on_gpu and is_in_place and self.is_sorted_csr:
            return True
        if data.on_gpu and is_capturing(data.stream):
            return is_in_place
        return self.has_order_of(storage)

    def changed_matrix(self, values: Array) -> Any:
        """Returns the matrix if it has changed and `values` is its data, and else None."""
        matrix = self.matrix()
        storage = None if matrix is None else storage_of(matrix)
        if storage is None or self.is_unchanged(storage):
            return None
        if values.is_view_of(storage.data):
            return matrix
        # COO sums its duplicates into new arrays, so longer values are still in the first order.
        count = math.prod(values.shape)
        if self.layout[0] == "coo" and count == self.value_count != math.prod(storage.data.shape):
            return None
        raise BadInputError(
            "the matrix has been sorted or changed since the plan was made, as SciPy does inside "
            "norm, abs and more, so the order of these values is unknown: give update the matrix "
            "itself, or call its sum_duplicates() before making the plan"
        )


def watch(matrix: Any, sorted_csr: list[Array]) -> Source | None:
    """Returns None for a matrix that has no array of values to reorder."""
    storage = storage_of(matrix)
    return Source(matrix, storage, sorted_csr) if storage else None
