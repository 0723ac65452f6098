#include "device/runtime/stopwatch.h"

#include "base/error.h"
#include "device/runtime/check.h"
#include "device/runtime/small_kernels.h"

/* In this time the host can queue a graph, so that the GPU never waits for it on the clock. */
enum { HEAD_START_US = 100 };

static spb_status repeat(callback work, int64_t repeats, spb_error *error) {
    for (int64_t i = 0; i < repeats; i++)
        RETURN_IF_FAILED(work.call(work.context, error));
    return SPB_OK;
}

spb_status gpu_time(callback work, int64_t repeats, callback at_stop, void *stream,
                    double *microseconds, spb_error *error) {
    spb_status status;
    cudaEvent_t start = NULL, stop = NULL;
    float milliseconds;
    TRY(CUDA_CALL(error, cudaEventCreate, &start));
    TRY(CUDA_CALL(error, cudaEventCreate, &stop));
    TRY(CUDA_CALL(error, cudaEventRecord, start, stream));
    TRY(repeat(work, repeats, error));
    TRY(CUDA_CALL(error, cudaEventRecord, stop, stream));
    if (at_stop.call)
        TRY(at_stop.call(at_stop.context, error));
    TRY(CUDA_CALL(error, cudaEventSynchronize, stop));
    TRY(CUDA_CALL(error, cudaEventElapsedTime, &milliseconds, start, stop));
    *microseconds = 1e3 * milliseconds;
done:
    if (start)
        cudaEventDestroy(start);
    if (stop)
        cudaEventDestroy(stop);
    return status;
}

spb_status gpu_capture(callback work, int64_t repeats, void *stream, void **graph,
                       spb_error *error) {
    spb_status status;
    cudaGraph_t capture = NULL;
    *graph = NULL;
    TRY(CUDA_CALL(error, cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal));
    spb_status work_status = repeat(work, repeats, error);
    if (CUDA_CALL(error, cudaStreamEndCapture, stream, &capture) != SPB_OK || work_status != SPB_OK)
        TRY(FAIL(error, SPB_UNSUPPORTED, "the kernel cannot be captured in a graph"));
    TRY(CUDA_CALL(error, cudaGraphInstantiateWithFlags, (cudaGraphExec_t *)graph, capture, 0));
    TRY(CUDA_CALL(error, cudaGraphUpload, *graph, stream));
done:
    if (capture)
        cudaGraphDestroy(capture);
    return status;
}

spb_status gpu_launch_graph(void *graph, void *stream, spb_error *error) {
    return CUDA_CALL(error, cudaGraphLaunch, graph, stream);
}

typedef struct {
    void *graph, *stream;
} graph_launch;

static spb_status launch_graph(void *context, spb_error *error) {
    const graph_launch *launch = context;
    return gpu_launch_graph(launch->graph, launch->stream, error);
}

spb_status gpu_time_graph(void *graph, callback at_stop, void *stream, double *microseconds,
                          spb_error *error) {
    callback launch = {.call = launch_graph,
                       .context = &(graph_launch){.graph = graph, .stream = stream}};
    RETURN_IF_FAILED(gpu_pause(HEAD_START_US, stream, error));
    return gpu_time(launch, 1, at_stop, stream, microseconds, error);
}

void gpu_free_graph(void *graph) {
    if (graph)
        cudaGraphExecDestroy(graph);
}
