"""y = A x. An operand is copied only if the library cannot take it as it lies."""

from ctypes import c_void_p
from typing import Any

import numpy as np

from ._arrays import Array, Order, as_array
from ._library import LAYOUTS, Scalar, call, library
from ._values import warn_if_x_underflows
from .errors import BadInputError

ONE, ZERO = Scalar(1), Scalar(0)


def result_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.promote_types(dtype, np.float32)


def as_operand(x: object, *, must_stay_on_gpu: bool = False) -> Array:
    operand = as_array(x, must_stay_on_gpu=must_stay_on_gpu)
    if not operand.shape and getattr(x, "shape", None):  # NumPy took x for a single object.
        raise BadInputError(
            f"x must be a dense array, not a {type(x).__name__}: "
            "for a product of operators, use plan.aslinearoperator()"
        )
    return operand


def check_x(x: Array, cols: int, dtype: np.dtype[Any], plan_on_gpu: bool) -> None:
    if len(x.shape) not in (1, 2) or x.shape[0] != cols:
        raise BadInputError(
            f"x must be one vector of {cols} values, or a matrix of {cols} rows, "
            f"not of shape {x.shape}"
        )
    if x.dtype != dtype and not np.can_cast(x.dtype, dtype, "same_kind"):
        raise BadInputError(f"x is {x.dtype}, which a plan in {dtype} cannot take")
    if x.on_gpu and not plan_on_gpu:
        raise BadInputError('x is on the GPU, but the plan runs on the CPU: try backend="cuda"')


def as_output(out: object) -> Array:
    y = as_array(out, must_stay_on_gpu=True)
    if not y.on_gpu and not isinstance(out, np.ndarray):
        kind = type(out).__name__
        raise BadInputError(f"`out` is a NumPy array or an array on the GPU, not {kind}")
    if not y.is_writable():
        raise BadInputError("`out` cannot be written to as it is")
    return y


def check_output(y: Array, x: Array, rows: int, dtype: np.dtype[Any]) -> None:
    shape, y_type = (rows, *x.shape[1:]), result_type(dtype)
    if y.shape != shape or y.dtype != y_type:
        raise BadInputError(
            f"`out` must be {y_type} of shape {shape}, not {y.dtype} of shape {y.shape}"
        )
    if type(y) is not type(x) or y.stream != x.stream:
        raise BadInputError(
            "`out` must be of the same package as x, in its place and on its stream"
        )


def lies_as(array: Array, order: Order | None) -> bool:
    """An `order` of None stands for a single vector."""
    return array.is_packed() if order is None else array.leading_dimension(order) is not None


def choose_order(x: Array, out: Array | None, dtype: np.dtype[Any]) -> Order | None:
    """Returns the order that needs the fewest copies. A tie goes to x's, and then to rows."""
    if len(x.shape) == 1 or x.shape[1] == 1:
        return None

    def copies_spared(order: Order) -> tuple[int, bool]:
        fits_x = lies_as(x, order)
        return (fits_x and x.dtype == dtype) + (out is not None and lies_as(out, order)), fits_x

    return "F" if copies_spared("F") > copies_spared("C") else "C"


def run_kernel(handle: c_void_p, x: Array, y: Array, order: Order | None) -> None:
    stream = (x.stream,) if x.on_gpu else ()
    if order is None:
        spmv = library.spb_spmv if x.on_gpu else library.spb_spmv_host
        call(spmv, handle, ONE, x.address, ZERO, y.address, *stream)
    else:
        spmm = library.spb_spmm if x.on_gpu else library.spb_spmm_host
        operands = x.address, x.leading_dimension(order), ZERO, y.address
        ldy = y.leading_dimension(order)
        call(spmm, handle, LAYOUTS[order], x.shape[1], ONE, *operands, ldy, *stream)


def multiply(
    handle: c_void_p, rows: int, dtype: np.dtype[Any], x: Array, out: Array | None
) -> Array:
    """Returns `out` if the product could go straight there, and otherwise a new array."""
    order = choose_order(x, out, dtype)
    if x.dtype != dtype or not lies_as(x, order):
        given, x = x, x.copy(dtype, order or "C")
        warn_if_x_underflows(given, x)
    if out is not None and lies_as(out, order) and not out.may_overlap(x):
        y = out
    else:
        y = x.new((rows, *x.shape[1:]), result_type(dtype), order or "C")
    if 0 not in y.shape:
        run_kernel(handle, x, y, order)
        if y is out:
            y.finish_writing()
    return y
