"""CUDA streams: those of CuPy and PyTorch, and the driver's answers about any."""

import ctypes
import sys
from functools import cache

from .errors import BadInputError, FailedError

CUDA_ERROR_STREAM_CAPTURE_IMPLICIT = 906


@cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def current_streams() -> list[int]:
    """Returns the current stream of each package that the program has loaded."""
    streams = []
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        streams.append(torch.cuda.current_stream().cuda_stream)
    if (cupy := sys.modules.get("cupy")) and cupy.cuda.is_available():
        streams.append(cupy.cuda.get_current_stream().ptr)
    return streams


def is_capturing(stream: int | None) -> bool:
    """The default stream counts as capturing while any stream that it would wait for is."""
    state = ctypes.c_int(0)
    result = driver().cuStreamIsCapturing(ctypes.c_void_p(stream), ctypes.byref(state))
    return bool(state.value or result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)


def refuse_capture(advice: str, stream: int | None = None) -> None:
    """Call this before work that allocates or waits, which would ruin a capture."""
    if any(is_capturing(handle) for handle in (stream, *current_streams()) if handle):
        raise BadInputError(f"a stream is being captured: {advice}")


def check(result: int) -> None:
    if result:
        raise FailedError(f"a kernel failed, with CUDA's error {result}")


def wait_for_default_stream() -> None:
    check(driver().cuStreamSynchronize(None))


def wait_for_gpu() -> None:
    check(driver().cuCtxSynchronize())


def copy_on_gpu(target: int, source: int, size: int) -> None:
    """The copy follows the work on every stream, and is complete on return."""
    wait_for_gpu()
    check(driver().cuMemcpy(*map(ctypes.c_uint64, (target, source, size))))
    wait_for_gpu()


def wait_for_streams() -> None:
    """Operands on the host use the default stream, which a graph's replay can overtake."""
    refuse_capture("the operands and the values must be on the GPU")
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.synchronize()
    elif cupy := sys.modules.get("cupy"):
        cupy.cuda.runtime.deviceSynchronize()
