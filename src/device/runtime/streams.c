#include "device/runtime/streams.h"

#include "base/error.h"
#include "device/runtime/check.h"
#include "device/runtime/gpu.h"

spb_status gpu_wait_for_stream(void *stream, spb_error *error) {
    return CUDA_CALL(error, cudaStreamSynchronize, stream);
}

spb_status gpu_is_capturing(void *stream, bool *captures, spb_error *error) {
    enum cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    cudaError_t result = cudaStreamIsCapturing(stream, &state);
    spb_status status = cuda_check(result, "cudaStreamIsCapturing", error);
    *captures = result == cudaErrorStreamCaptureImplicit || state != cudaStreamCaptureStatusNone;
    return *captures ? SPB_OK : status;
}

/*
 * An event after each call would slow down the usual program, which has one stream. So the first
 * change of stream waits for the whole GPU, and only the calls after it leave an event.
 */
spb_status stream_order_begin(stream_order *order, void *stream, spb_error *error) {
    bool is_same_stream =
        order->has_work && stream == order->stream &&
        (stream != cudaStreamPerThread || pthread_equal(pthread_self(), order->thread));
    if (is_same_stream && !order->event)
        return SPB_OK;
    RETURN_IF_FAILED(gpu_is_capturing(stream, &order->is_captured, error));
    if (order->is_captured)
        return SPB_OK;
    if (order->event && !is_same_stream) {
        RETURN_IF_FAILED(CUDA_CALL(error, cudaStreamWaitEvent, stream, order->event, 0));
    } else if (!order->event && order->has_work) {
        RETURN_IF_FAILED(gpu_wait(error));
        RETURN_IF_FAILED(CUDA_CALL(error, cudaEventCreateWithFlags, (cudaEvent_t *)&order->event,
                                   cudaEventDisableTiming));
    }
    order->stream = stream;
    order->thread = pthread_self();
    order->has_work = true;
    return SPB_OK;
}

void stream_order_end(stream_order *order) {
    if (order->event && !order->is_captured)
        cudaEventRecord(order->event, order->stream);
}

void stream_order_free(stream_order *order) {
    if (order->event)
        cudaEventDestroy(order->event);
}
