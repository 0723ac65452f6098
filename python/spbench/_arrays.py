"""Dense arrays of NumPy, CuPy and PyTorch, as the library must see them.

CuPy and PyTorch are never imported here: whoever has one of their arrays has done that.
"""

import sys
from typing import Any, Literal

import numpy as np

from ._streams import wait_for_default_stream
from .errors import BadInputError

Order = Literal["C", "F"]


class Array:
    """An Array says where the values of `raw` lie, and makes more arrays of its package."""

    on_gpu = False
    package: Any = np
    stream: int | None = None  # This cudaStream_t orders the work on the array.

    def __init__(self, raw: Any) -> None:
        self.raw = raw
        self.dtype: np.dtype[Any] = raw.dtype
        self.shape: tuple[int, ...] = raw.shape
        self.strides: tuple[int, ...] = raw.strides  # Strides count bytes.
        self.address: int = raw.ctypes.data

    def new(self, shape: tuple[int, ...], dtype: np.dtype[Any], order: Order = "C") -> "Array":
        return type(self)(self.package.empty(shape, dtype, order))

    def assign(self, source: "Array") -> None:
        self.raw[...] = source.raw

    def copy(self, dtype: np.dtype[Any], order: Order = "C") -> "Array":
        duplicate = self.new(self.shape, dtype, order)
        duplicate.assign(self)
        return duplicate

    def conjugated(self) -> "Array":
        return type(self)(self.package.conj(self.raw))

    def flat(self) -> "Array":
        return self if len(self.shape) == 1 else type(self)(self.package.ravel(self.raw))

    def take(self, positions: Any) -> "Array":
        """`positions` is a slice or a NumPy array."""
        package = self.package
        index = positions if isinstance(positions, slice) else package.asarray(positions)
        return type(self)(self.raw[index])

    def to_host(self) -> "Array":
        return self

    def is_packed(self) -> bool:
        """Says whether this vector, or matrix of one column, is aligned and has no gaps."""
        size = self.dtype.itemsize
        return self.address % size == 0 and (self.shape[0] < 2 or self.strides[0] == size)

    def packed(self, dtype: np.dtype[Any]) -> "Array":
        return self if self.dtype == dtype and self.is_packed() else self.copy(dtype)

    def leading_dimension(self, order: Order) -> int | None:
        """Returns it as BLAS counts it, or None if this matrix does not lie in that order."""
        if 0 in self.shape:
            return 0
        size = self.dtype.itemsize
        outer, inner = (0, 1) if order == "C" else (1, 0)
        if self.address % size or (self.shape[inner] > 1 and self.strides[inner] != size):
            return None
        if self.shape[outer] < 2:
            return self.shape[inner]
        leading, remainder = divmod(self.strides[outer], size)
        return leading if remainder == 0 and leading >= self.shape[inner] else None

    def span(self) -> tuple[int, int]:
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        before, after = sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0)
        return self.address + before, self.address + after + self.dtype.itemsize

    def may_overlap(self, other: "Array") -> bool:
        (start, end), (other_start, other_end) = self.span(), other.span()
        return start < other_end and other_start < end

    def is_writable(self) -> bool:
        return bool(self.raw.flags.writeable)

    def is_view_of(self, other: "Array") -> bool:
        """Says whether it has all of the other's values, where they lie and in their order."""
        own_values, other_values = self.flat(), other.flat()
        return all(
            getattr(own_values, name) == getattr(other_values, name)
            for name in ("address", "shape", "strides", "dtype")
        )

    def equals(self, other: "Array") -> bool:
        is_alike = type(self) is type(other) and self.shape == other.shape
        return is_alike and bool((self.raw == other.raw).all())

    def transposed(self) -> Any:
        return self.package.swapaxes(self.raw, 0, 1)

    def finish_reading(self) -> None:
        """Does what the array's package expects of a kernel that has been given it."""

    def finish_writing(self) -> None:
        self.finish_reading()


class CudaArray(Array):
    """The CUDA array interface describes an array, but not how to make or copy one."""

    on_gpu = True

    def __init__(self, raw: Any) -> None:
        interface = raw.__cuda_array_interface__
        if interface.get("mask") is not None:
            raise BadInputError("an array on the GPU must not have a mask")
        self.raw = raw
        self.dtype = np.dtype(interface["typestr"])
        self.shape = tuple(interface["shape"])
        self.strides = interface.get("strides") or row_major_strides(self.shape, self.dtype)
        self.address, self.read_only = interface["data"]
        self.stream = interface.get("stream")

    @property
    def package(self) -> Any:
        raise BadInputError(
            f"spbench cannot make or copy a {type(self.raw).__name__}: give arrays of the plan's "
            "type without gaps and pass `out`, or view them with cupy.asarray or torch.as_tensor"
        )

    def to_host(self) -> Array:
        return Array(self.package.asnumpy(self.raw))

    def is_writable(self) -> bool:
        return not self.read_only

    def finish_reading(self) -> None:
        """An array that names no stream has no way to wait, so the work must be complete."""
        if self.stream is None:
            wait_for_default_stream()


class CupyArray(CudaArray):
    """A CuPy array's attributes are quicker to read than its CUDA array interface."""

    read_only = False

    def __init__(self, raw: Any) -> None:
        self.raw, self.dtype, self.shape, self.strides = raw, raw.dtype, raw.shape, raw.strides
        self.address = raw.data.ptr
        self.stream = self.package.cuda.get_current_stream().ptr

    @property
    def package(self) -> Any:
        return sys.modules["cupy"]


class TorchArray(CudaArray):
    """A GPU tensor's CUDA array interface names no stream, and ignores conj()."""

    def __init__(self, raw: Any) -> None:
        self.raw = tensor = plain_tensor(raw)
        self.dtype = np.dtype(str(tensor.dtype).removeprefix("torch."))
        self.shape = tuple(tensor.shape)
        self.strides = tuple(stride * self.dtype.itemsize for stride in tensor.stride())
        self.address = tensor.data_ptr()
        self.stream = self.package.cuda.current_stream(raw.device).cuda_stream
        self.read_only = raw.is_conj() or raw.is_neg() or raw.dtype != self.raw.dtype

    @property
    def package(self) -> Any:
        return sys.modules["torch"]

    def new(self, shape: tuple[int, ...], dtype: np.dtype[Any], order: Order = "C") -> Array:
        if order == "F" and len(shape) == 2:
            return TorchArray(self.new(shape[::-1], dtype).raw.T)
        return TorchArray(self.raw.new_empty(shape, dtype=getattr(self.package, dtype.name)))

    def to_host(self) -> Array:
        return Array(self.raw.cpu().numpy())

    def finish_writing(self) -> None:
        """Autograd refuses a saved tensor whose version has risen, and cannot see a kernel."""
        if not self.raw.is_inference():
            self.package.autograd.graph.increment_version(self.raw)


def row_major_strides(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, ...]:
    strides = [dtype.itemsize] * len(shape)
    for axis in reversed(range(len(shape) - 1)):
        strides[axis] = strides[axis + 1] * shape[axis + 1]
    return tuple(strides)


def is_instance(candidate: object, package: str, name: str) -> bool:
    return isinstance(candidate, getattr(sys.modules.get(package), name, ()))


def detached(tensor: Any) -> Any:
    if not getattr(tensor, "requires_grad", False):
        return tensor
    if sys.modules["torch"].is_grad_enabled():
        raise BadInputError("a plan gives no gradients: detach() the tensor, or use no_grad()")
    return tensor.detach()


def plain_tensor(tensor: Any) -> Any:
    """Returns the tensor with any lazy conjugate or sign applied, in a type that NumPy has."""
    torch, tensor = sys.modules["torch"], detached(tensor)
    if tensor.layout != torch.strided:
        raise BadInputError(f"a dense tensor is needed here, not a {tensor.layout}")
    tensor = tensor.resolve_conj().resolve_neg()
    if tensor.is_complex() and tensor.element_size() < 8:
        return tensor.cfloat()
    is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
    return tensor.float() if is_narrow and tensor.dtype != torch.float16 else tensor


def as_array(candidate: Any, *, must_stay_on_gpu: bool = False) -> Array:
    """Other packages' arrays come to the host if they can, unless they `must_stay_on_gpu`."""
    if type(candidate) is np.ndarray:
        return Array(candidate)
    if is_instance(candidate, "cupy", "ndarray"):
        return CupyArray(candidate)
    if is_instance(candidate, "torch", "Tensor"):
        return (
            TorchArray(candidate)
            if candidate.is_cuda
            else Array(np.asarray(plain_tensor(candidate)))
        )
    stays_on_gpu = must_stay_on_gpu or not hasattr(candidate, "__array__")
    if stays_on_gpu and hasattr(candidate, "__cuda_array_interface__"):
        return CudaArray(candidate)
    try:
        return Array(np.asarray(candidate))
    except (TypeError, ValueError, RuntimeError) as failure:
        raise BadInputError(
            f"NumPy cannot take this {type(candidate).__name__}: {failure}"
        ) from None
