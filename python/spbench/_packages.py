"""The packages in whose arrays a Python kernel gets its operands."""

import ctypes
import importlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._arrays import Order, as_array, is_instance
from ._library import Arrays
from ._streams import copy_on_gpu
from .errors import UnavailableError


class Scipy:
    """SciPy's matrices go with NumPy's arrays. The other packages override what differs."""

    module_name = "scipy.sparse"
    on_gpu = False
    is_threaded = False
    index_types: tuple[type, ...] = (np.int32, np.int64)

    def __init__(self, matrix: object) -> None:
        """The import comes before the run, so that it does not count as set-up."""
        try:
            self.module = importlib.import_module(self.module_name)
        except ImportError as failure:
            raise UnavailableError(f"a kernel needs {self.module_name}: {failure}") from failure
        self.class_name = self.csr_class_name(matrix)

    def csr_class_name(self, matrix: object) -> str:
        """`*` multiplies by an spmatrix, but not by an array, so the user's kind is kept."""
        return "csr_matrix" if is_instance(matrix, "scipy.sparse", "spmatrix") else "csr_array"

    def empty(self, count: int, dtype: np.dtype[Any]) -> Any:
        return np.empty(count, dtype)

    def csr(self, values: Any, columns: Any, offsets: Any, shape: tuple[int, int]) -> Any:
        matrix = getattr(self.module, self.class_name)((values, columns, offsets), shape=shape)
        matrix.indices, matrix.indptr = columns, offsets  # The constructor may narrow them.
        return matrix

    @contextmanager
    def using_threads(self, count: int) -> Iterator[None]:
        yield

    def copy(self, target: int, source: int, size: int) -> None:
        if size > 0:
            (copy_on_gpu if self.on_gpu else ctypes.memmove)(target, source, size)

    def matrix_from(self, a: Arrays, dtype: np.dtype[Any]) -> Any:
        """The matrix is a copy, because the user may keep it after spbench has freed its own."""
        index = np.dtype(self.index_types[a.index])
        parts = []
        for source, count, part_type in (
            (a.values, a.nnz, dtype),
            (a.col_index, a.nnz, index),
            (a.offsets, a.rows + 1, index),
        ):
            parts.append(self.empty(count, part_type))
            self.copy(as_array(parts[-1]).address, source, count * part_type.itemsize)
        return self.csr(parts[0], parts[1], parts[2], (a.rows, a.cols))

    def dense(self, shape: tuple[int, ...], dtype: np.dtype[Any], order: Order) -> Any:
        """The result is a view, so that a function cannot resize it under the library."""
        values = self.empty(math.prod(shape), dtype)
        return values.reshape(shape) if order == "C" else values.reshape(shape[::-1]).T


class Cupy(Scipy):
    module_name = "cupyx.scipy.sparse"
    on_gpu = True
    index_types = (np.int32,)

    def csr_class_name(self, matrix: object) -> str:
        return "csr_array" if is_instance(matrix, self.module_name, "sparray") else "csr_matrix"

    def empty(self, count: int, dtype: np.dtype[Any]) -> Any:
        return importlib.import_module("cupy").empty(count, dtype)


class Torch(Scipy):
    module_name = "torch"
    is_threaded = True

    def empty(self, count: int, dtype: np.dtype[Any]) -> Any:
        device = "cuda" if self.on_gpu else "cpu"
        return self.module.empty(count, dtype=getattr(self.module, dtype.name), device=device)

    def csr(self, values: Any, columns: Any, offsets: Any, shape: tuple[int, int]) -> Any:
        return self.module.sparse_csr_tensor(
            offsets, columns, values, shape, check_invariants=False
        )

    @contextmanager
    def using_threads(self, count: int) -> Iterator[None]:
        earlier_count = self.module.get_num_threads()
        self.module.set_num_threads(count if self.is_threaded else earlier_count)
        try:
            yield
        finally:
            self.module.set_num_threads(earlier_count)


class TorchOnGpu(Torch):
    on_gpu = True
    is_threaded = False


PACKAGES = {"scipy": Scipy, "cupy": Cupy, "torch": Torch, "torch-cuda": TorchOnGpu}


def package_name_of(matrix: Any) -> str:
    if is_instance(matrix, "torch", "Tensor"):
        return "torch-cuda" if matrix.is_cuda else "torch"
    return "cupy" if is_cupy_matrix(matrix) else "scipy"


def is_cupy_matrix(matrix: object) -> bool:
    return any(is_instance(matrix, Cupy.module_name, name) for name in ("spmatrix", "sparray"))
