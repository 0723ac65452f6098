"""From each format of SciPy, CuPy and PyTorch to CSR, CSC or COO, keeping the values' order."""

import math
import sys
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from ._arrays import Array, as_array, detached, is_instance
from ._values import count_nonzero, own_type
from .errors import BadInputError

WRONG_LENGTHS = "the matrix's arrays do not have the lengths of its shape"


class Sparse(Protocol):
    """Any of SciPy's or CuPy's sparse matrices and arrays."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def tocsr(self) -> Any: ...


@dataclass(frozen=True)
class ValueOrder:
    """How a user's value array gives the values that the library takes."""

    shape: tuple[int, ...]
    positions: Any = None  # in the flattened array. None stands for all, as they are
    run_starts: Any = None  # of the runs of `positions` that are summed, each to one value
    others_are_zero: bool = False

    def gather(self, given: Array) -> Array:
        if given.shape not in (self.shape, (math.prod(self.shape),)):
            raise BadInputError(
                f"the values must have shape {self.shape}, like those that the plan was made "
                f"from, not {given.shape}"
            )
        if self.positions is None:
            return given.flat()
        if self.run_starts is not None:
            given = given.to_host()
        taken = given.flat().take(self.positions)
        if self.others_are_zero and count_nonzero(taken) < count_nonzero(given):
            raise BadInputError("a value that was 0 no longer is: a new pattern needs a new plan")
        return taken if self.run_starts is None else sum_runs(taken.raw, self.run_starts)


def sum_runs(values: Any, starts: Any) -> Array:
    wide = np.result_type(own_type(values.dtype), np.float64)
    return Array(np.add.reduceat(values, starts, dtype=wide))


@dataclass(frozen=True)
class Entries:
    format: str
    shape: tuple[int, int]
    indices: dict[str, Any]  # those of offsets, row_index and col_index that the format has
    values: Array
    order: ValueOrder


def gathered(
    format: str, shape: Any, indices: dict[str, Any], data: Array, order: ValueOrder
) -> Entries:
    values = order.gather(data)
    if any(part.shape != values.shape for name, part in indices.items() if name != "offsets"):
        raise BadInputError(WRONG_LENGTHS)
    return Entries(format, shape, indices, values, order)


def coordinates(shape: Any, rows: Any, columns: Any, data: Any, positions: Any = None) -> Entries:
    values = as_array(data)
    indices = {"row_index": rows.reshape(-1), "col_index": columns.reshape(-1)}
    return gathered("coo", shape, indices, values, ValueOrder(values.shape, positions))


def compressed(format: str, shape: Any, offsets: Any, inner: Any, data: Any) -> Entries:
    """The arrays may have room to spare, after the last offset."""
    values = as_array(data)
    if len(offsets) != shape[format == "csc"] + 1:
        raise BadInputError(WRONG_LENGTHS)
    used = slice(int(offsets[-1]))
    indices = {"offsets": offsets, "row_index" if format == "csc" else "col_index": inner[used]}
    order = ValueOrder(values.shape, None if used.stop == len(data) else used)
    return gathered(format, shape, indices, values, order)


def from_dense(dense: Any) -> Entries:
    rows, columns = np.nonzero(dense)
    indices = {"offsets": np.searchsorted(rows, np.arange(len(dense) + 1)), "col_index": columns}
    order = ValueOrder(dense.shape, rows * dense.shape[1] + columns, others_are_zero=True)
    return gathered("csr", dense.shape, indices, Array(dense), order)


def from_diagonals(matrix: Any) -> Entries:
    """Stored zeros stay, since an update may change them. Padding outside the matrix goes."""
    package, (height, width) = as_array(matrix.data).package, matrix.shape
    columns = package.broadcast_to(package.arange(matrix.data.shape[1]), matrix.data.shape)
    rows = columns - matrix.offsets[:, None]
    inside = (rows >= 0) & (rows < height) & (columns < width)
    positions = package.flatnonzero(inside)
    if package is not np:
        positions = positions.get()  # an update may come from the host
    return coordinates(matrix.shape, rows[inside], columns[inside], matrix.data, positions)


def from_sparse(matrix: Any) -> Entries:
    format = getattr(matrix, "format", None)
    if format == "dia":
        return from_diagonals(matrix)
    if format in ("coo", "bsr") and hasattr(matrix, "tocoo"):
        pattern = matrix.tocoo(copy=False)  # this neither sorts nor sums
        return coordinates(matrix.shape, pattern.row, pattern.col, matrix.data)
    if format not in ("csr", "csc"):
        format, matrix = "csr", matrix.tocsr()
    return compressed(format, matrix.shape, matrix.indptr, matrix.indices, matrix.data)


def tensor_arrays(tensor: Any) -> tuple[str, Any, Any, Any]:
    """A sparse tensor's format, its offsets or COO's rows, its other indices, and its values."""
    format = str(tensor.layout).removeprefix("torch.sparse_")
    if format == "coo":
        rows, columns = tensor._indices()  # indices() would have the duplicates summed first
        return format, rows, columns, tensor._values()
    if format in ("csr", "bsr"):
        return format, tensor.crow_indices(), tensor.col_indices(), tensor.values()
    return format, tensor.ccol_indices(), tensor.row_indices(), tensor.values()


def from_tensor(tensor: Any) -> Entries:
    torch, shape = sys.modules["torch"], tuple(tensor.shape)
    if tensor.layout == torch.strided or tensor.dense_dim() > 0:
        raise BadInputError("the tensor is dense, in whole or in part: try to_sparse_csr()")
    format, major, inner, data = tensor_arrays(tensor)
    if format == "coo":
        return coordinates(shape, major, inner, data)
    if format in ("csr", "csc"):
        return compressed(format, shape, major, inner, data)
    outer = torch.repeat_interleave(major.diff())
    rows, columns = (outer, inner) if format == "bsr" else (inner, outer)
    down, across = (torch.arange(length, device=tensor.device) for length in data.shape[1:])
    rows = rows.long()[:, None, None] * len(down) + down[:, None]
    columns = columns.long()[:, None, None] * len(across) + across
    return coordinates(shape, rows.expand(data.shape), columns.expand(data.shape), data)


def is_sparse(thing: Any) -> bool:
    if is_instance(thing, "torch", "Tensor"):
        return bool(thing.layout != sys.modules["torch"].strided)
    return hasattr(thing, "tocsr") and hasattr(thing, "shape")


def entries_of(matrix: Any) -> Entries:
    is_tensor = is_instance(matrix, "torch", "Tensor")
    is_dense = isinstance(matrix, np.ndarray) and not isinstance(matrix, np.ma.MaskedArray)
    kind = f"{type(matrix).__module__}.{type(matrix).__name__}".removeprefix("builtins.")
    unknown_kind = BadInputError(
        "a matrix is a name, a NumPy array, or a sparse matrix of SciPy, CuPy or PyTorch, "
        f"not {kind}"
    )
    if not (is_tensor or is_dense or is_sparse(matrix)):
        raise unknown_kind
    if len(matrix.shape) != 2:
        raise BadInputError(f"a matrix has two dimensions, not {len(matrix.shape)}")
    if is_dense:
        return from_dense(np.asarray(matrix))
    try:
        return from_tensor(detached(matrix)) if is_tensor else from_sparse(matrix)
    except AttributeError as failure:  # another package's matrix only resembles SciPy's
        raise unknown_kind from failure


@dataclass(frozen=True)
class Storage:
    """A matrix's own arrays, which take no time to find."""

    layout: tuple[str, tuple[int, ...], tuple[int, ...]]  # the format, its shape and that of `data`
    indices: list[Array]
    data: Array

    def addresses(self) -> list[int]:
        return [array.address for array in self.indices]


INDEX_ATTRIBUTES = {
    "coo": ("row", "col"),
    "dia": ("offsets",),
    **dict.fromkeys(("csr", "csc", "bsr"), ("indptr", "indices")),
}


def storage_of(matrix: Any) -> Storage | None:
    """None for a matrix that keeps its values in no array of entries."""
    if not is_sparse(matrix) or len(matrix.shape) != 2:
        return None
    if is_instance(matrix, "torch", "Tensor"):
        if matrix.dense_dim() > 0:
            return None
        format, *indices, data = tensor_arrays(matrix.detach())
    else:
        format = getattr(matrix, "format", "")
        names = (*INDEX_ATTRIBUTES.get(format, ()), "data")
        if len(names) == 1 or not all(hasattr(matrix, name) for name in names):
            return None
        *indices, data = (getattr(matrix, name) for name in names)
    values = as_array(data)
    return Storage((format, tuple(matrix.shape), values.shape), [*map(as_array, indices)], values)


def rows_and_columns(entries: Entries) -> tuple[Any, Any] | None:
    """None if the offsets are broken, which is for the library to explain."""
    indices = {name: np.asarray(part) for name, part in entries.indices.items()}
    if entries.format == "coo":
        return indices["row_index"], indices["col_index"]
    offsets = indices["offsets"]
    lengths = np.diff(offsets)
    if offsets[0] != 0 or offsets[-1] != entries.values.shape[0] or np.any(lengths < 0):
        return None
    outer = np.repeat(np.arange(len(lengths)), lengths)
    return indices.get("row_index", outer), indices.get("col_index", outer)


def strictly_rise(major: Any, minor: Any) -> bool:
    ties_rise = (major[1:] == major[:-1]) & (minor[1:] > minor[:-1])
    return bool(np.all((major[1:] > major[:-1]) | ties_rise))


def with_duplicates_summed(entries: Entries) -> Entries:
    """For a narrower type: the library would sum only what rounding has left of them."""
    pattern = rows_and_columns(entries)
    if pattern is None or strictly_rise(*pattern) or strictly_rise(*pattern[::-1]):
        return entries
    by_position = np.lexsort(pattern[::-1])
    rows, columns = (part[by_position] for part in pattern)
    starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])])
    if len(starts) == len(rows):
        return entries
    earlier = entries.order.positions  # a slice starts at 0, and so moves nothing
    positions = earlier[by_position] if isinstance(earlier, np.ndarray) else by_position
    return Entries(
        "coo",
        entries.shape,
        {"row_index": rows[starts], "col_index": columns[starts]},
        sum_runs(entries.values.raw[by_position], starts),
        replace(entries.order, positions=positions, run_starts=starts),
    )
