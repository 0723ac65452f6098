/* The GPU of a build without CUDA: every request is declined with the reason. */
#include "base/error.h"
#include "device/convert/convert.h"
#include "device/cusparse/load.h"
#include "device/runtime/gpu.h"
#include "device/runtime/small_kernels.h"
#include "device/runtime/stopwatch.h"
#include "device/runtime/streams.h"
#include "device/runtime/user_arrays.h"
#include "device/triangle.h"
#include "device/value_map.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): the signatures are the headers' */

static spb_status decline(spb_error *error) {
    return FAIL(error, SPB_UNAVAILABLE, "spbench was built without CUDA (make found no nvcc)");
}

#define DECLINED(function, ...)                                                                    \
    spb_status function(__VA_ARGS__, spb_error *error) {                                           \
        return decline(error);                                                                     \
    }

DECLINED(gpu_count, int *count)
DECLINED(gpu_describe, int device, gpu_facts *facts)
DECLINED(gpu_current, int *device)
DECLINED(gpu_check_array, const void *array, size_t item_size, const char *name, void *stream)
DECLINED(gpu_check_host_array, const void *array, const char *name)
DECLINED(gpu_copy_lines, void *to, size_t to_pitch, const void *from, size_t from_pitch,
         size_t bytes, size_t lines, void *stream)
DECLINED(gpu_wait_for_stream, void *stream)
DECLINED(gpu_is_capturing, void *stream, bool *captures)
DECLINED(gpu_gather, const value_map *map, spb_type type, bool conjugates, void *to,
         const void *from, void *stream)
DECLINED(stream_order_begin, stream_order *order, void *stream)
DECLINED(gpu_find_overflowing_sum, const value_map *map, spb_type type, const void *values,
         int64_t *origin, void *stream)
DECLINED(gpu_find_pivot_fault, const spb_matrix *csr, uint64_t *fault, void *stream)
DECLINED(gpu_triangle_take_pattern, const spb_matrix *a, bool is_upper, spb_matrix *t)
DECLINED(gpu_triangle_take_values, const spb_matrix *a, triangle_spec spec, const spb_matrix *t,
         void *stream)
DECLINED(gpu_csr_is_canonical, const spb_matrix *csr, bool *is_canonical)
DECLINED(gpu_shift_indices, spb_index to_index, void *to, spb_index from_index, const void *from,
         int64_t count, int64_t shift)
DECLINED(gpu_open, int device, void **stream)
DECLINED(gpu_alloc, void **memory, size_t bytes)
DECLINED(gpu_copy, void *to, const void *from, size_t bytes)
DECLINED(gpu_fill, void *memory, int byte, size_t bytes)
DECLINED(gpu_read_through, void *zeros, size_t bytes, void *stream)
DECLINED(gpu_pause, int microseconds, void *stream)
DECLINED(gpu_negate, void *numbers, size_t size, int64_t count, void *stream)
DECLINED(gpu_round, value_span from, spb_type storage, value_span to, double *largest, void *stream)
DECLINED(gpu_checksum, const void *bytes, int64_t size, uint64_t *checksum)
DECLINED(gpu_time, callback work, int64_t repeats, callback at_stop, void *stream,
         double *microseconds)
DECLINED(gpu_capture, callback work, int64_t repeats, void *stream, void **graph)
DECLINED(gpu_launch_graph, void *graph, void *stream)
DECLINED(gpu_time_graph, void *graph, callback at_stop, void *stream, double *microseconds)
DECLINED(cusparse_load, const char *path, cusparse_facts *facts)
DECLINED(cusparse_keep, const char *path)

spb_status gpu_wait(spb_error *error) {
    return decline(error);
}

void gpu_close(void *stream) {}
void gpu_free(void *memory) {}
void gpu_free_graph(void *graph) {}
void stream_order_end(stream_order *order) {}
void stream_order_free(stream_order *order) {}
void cusparse_pin(void) {}
void cusparse_unload(void) {}

/* NOLINTEND(misc-unused-parameters) */

/* These converters are never called: their input would have to be on a GPU. */
const converter device_converter = {.name = "device", .place = SPB_DEVICE};
const converter cusparse_converter = {.name = "cusparse", .place = SPB_DEVICE};
