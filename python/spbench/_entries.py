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
    """A ValueOrder says how a user's value array gives the values that the library takes."""

    shape: tuple[int, ...]
    positions: Any = None  # They index the flattened array. None takes it as it is.
    run_starts: Any = None  # Each run of `positions` is summed to one value.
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
        selection = given.flat().take(self.positions)
        if self.others_are_zero and count_nonzero(selection) < count_nonzero(given):
            raise BadInputError("a value that was 0 no longer is: a new pattern needs a new plan")
        return selection if self.run_starts is None else sum_runs(selection.raw, self.run_starts)


def sum_runs(values: Any, starts: Any) -> Array:
    wide = np.result_type(own_type(values.dtype), np.float64)
    return Array(np.add.reduceat(values, starts, dtype=wide))


@dataclass(frozen=True)
class Entries:
    format: str
    shape: tuple[int, int]
    indices: dict[str, Any]  # The keys are those of spb_sparse_view that the format has.
    values: Array
    order: ValueOrder


def checked_entries(
    format: str, shape: Any, indices: dict[str, Any], data: Array, order: ValueOrder
) -> Entries:
    values = order.gather(data)
    if any(part.shape != values.shape for name, part in indices.items() if name != "offsets"):
        raise BadInputError(WRONG_LENGTHS)
    return Entries(format, shape, indices, values, order)


def coordinates(shape: Any, rows: Any, columns: Any, data: Any, positions: Any = None) -> Entries:
    values = as_array(data)
    indices = {"row_index": rows.reshape(-1), "col_index": columns.reshape(-1)}
    return checked_entries("coo", shape, indices, values, ValueOrder(values.shape, positions))


def compressed(format: str, shape: Any, offsets: Any, inner: Any, data: Any) -> Entries:
    """The arrays may have room to spare, after the last offset."""
    values = as_array(data)
    if len(offsets) != shape[format == "csc"] + 1:
        raise BadInputError(WRONG_LENGTHS)
    used_part = slice(int(offsets[-1]))
    indices = {
        "offsets": offsets,
        "row_index" if format == "csc" else "col_index": inner[used_part],
    }
    order = ValueOrder(values.shape, None if used_part.stop == len(data) else used_part)
    return checked_entries(format, shape, indices, values, order)


def from_dense(dense: Any) -> Entries:
    rows, columns = np.nonzero(dense)
    indices = {"offsets": np.searchsorted(rows, np.arange(len(dense) + 1)), "col_index": columns}
    order = ValueOrder(dense.shape, rows * dense.shape[1] + columns, others_are_zero=True)
    return checked_entries("csr", dense.shape, indices, Array(dense), order)


def from_diagonals(matrix: Any) -> Entries:
    """Stored zeros stay, since an update may change them. Padding outside the matrix goes."""
    package, (height, width) = as_array(matrix.data).package, matrix.shape
    columns = package.broadcast_to(package.arange(matrix.data.shape[1]), matrix.data.shape)
    rows = columns - matrix.offsets[:, None]
    is_inside = (rows >= 0) & (rows < height) & (columns < width)
    positions = package.flatnonzero(is_inside)
    if package is not np:
        positions = positions.get()  # An update may come from the host.
    return coordinates(matrix.shape, rows[is_inside], columns[is_inside], matrix.data, positions)


def from_sparse(matrix: Any) -> Entries:
    format = getattr(matrix, "format", None)
    if format == "dia":
        return from_diagonals(matrix)
    if format in ("coo", "bsr") and hasattr(matrix, "tocoo"):
        pattern = matrix.tocoo(copy=False)  # This neither sorts nor sums.
        return coordinates(matrix.shape, pattern.row, pattern.col, matrix.data)
    if format not in ("csr", "csc"):
        format, matrix = "csr", matrix.tocsr()
    return compressed(format, matrix.shape, matrix.indptr, matrix.indices, matrix.data)


def tensor_arrays(tensor: Any) -> tuple[str, Any, Any, Any]:
    """Returns the format, the offsets or COO's rows, the other indices, and the values."""
    format = str(tensor.layout).removeprefix("torch.sparse_")
    if format == "coo":
        rows, columns = tensor._indices()  # indices() would have the duplicates summed first.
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


def is_sparse(candidate: Any) -> bool:
    if is_instance(candidate, "torch", "Tensor"):
        return bool(candidate.layout != sys.modules["torch"].strided)
    return hasattr(candidate, "tocsr") and hasattr(candidate, "shape")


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
    except AttributeError as failure:  # Another package's matrix only resembles SciPy's.
        raise unknown_kind from failure


@dataclass(frozen=True)
class Storage:
    """Storage has a matrix's own arrays, its format, its shape and that of its `data`."""

    layout: tuple[str, tuple[int, ...], tuple[int, ...]]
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
    """Returns None for a matrix that keeps its values in no array of entries."""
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
    """Returns None if the offsets are broken, which is for the library to explain."""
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
    """Sums before rounding to a narrower type, since the library could sum only afterwards."""
    pattern = rows_and_columns(entries)
    if pattern is None or strictly_rise(*pattern) or strictly_rise(*pattern[::-1]):
        return entries
    by_position = np.lexsort(pattern[::-1])
    rows, columns = (part[by_position] for part in pattern)
    starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])])
    if len(starts) == len(rows):
        return entries
    first_positions = entries.order.positions  # A slice starts at 0, and so moves nothing.
    positions = (
        first_positions[by_position] if isinstance(first_positions, np.ndarray) else by_position
    )
    return Entries(
        "coo",
        entries.shape,
        {"row_index": rows[starts], "col_index": columns[starts]},
        sum_runs(entries.values.raw[by_position], starts),
        replace(entries.order, positions=positions, run_starts=starts),
    )
