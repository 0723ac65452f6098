/* Brings a dense x to a kernel, and its dense y back. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "device/place.h"
#include "ops/dense_inputs.h"

static spb_status alloc_zeros(spb_place place, size_t bytes, void **memory, spb_error *error) {
    if (!*memory) /* An earlier attempt may have made x, and failed at y. */
        RETURN_IF_FAILED(place_alloc(place, memory, bytes, error));
    return place_fill(place, *memory, 0, bytes, error);
}

static spb_status place_operands(spb_problem *placed, spb_matrix *c, spb_error *error) {
    (void)c;
    spb_place place = placed->a->place;
    RETURN_IF_FAILED(alloc_zeros(place, dense_bytes(dense_x(placed)), (void **)&placed->x, error));
    return alloc_zeros(place, dense_bytes(dense_y(placed)), &placed->y, error);
}

static spb_status place_scratch(spb_problem *placed, void **memory, spb_error *error) {
    enum { ALLOCATION_ALIGNMENT = 256 };
    size_t y_start = round_up((int64_t)dense_bytes(dense_x(placed)), ALLOCATION_ALIGNMENT);
    RETURN_IF_FAILED(
        alloc_zeros(placed->a->place, y_start + dense_bytes(dense_y(placed)), memory, error));
    placed->x = *memory;
    placed->y = (char *)*memory + y_start;
    return SPB_OK;
}

/* Copies between `place` and the host, which has no padding. With no `from`, fills with `byte`. */
static spb_status copy_dense(spb_place place, dense_shape padded, bool to_host, char *to,
                             const char *from, int byte, spb_error *error) {
    bool has_gaps = padded.layout == SPB_COLUMN_MAJOR && padded.stored_rows != padded.rows;
    size_t size = type_size(padded.type), stride = padded.stored_rows * size;
    size_t bytes = padded.rows * (has_gaps ? 1 : padded.cols) * size;
    for (int64_t col = 0; col < (has_gaps ? padded.cols : 1); col++) {
        char *target = to + col * (to_host ? bytes : stride);
        RETURN_IF_FAILED(
            from ? place_copy(place, target, from + col * (to_host ? stride : bytes), bytes, error)
                 : place_fill(place, target, byte, bytes, error));
    }
    return SPB_OK;
}

static spb_status hand_over_x(const spb_problem *host, const spb_problem *placed,
                              spb_error *error) {
    return copy_dense(placed->a->place, dense_x(placed), false, (void *)placed->x, host->x, 0,
                      error);
}

static spb_status reset_result(const spb_problem *host, const spb_problem *placed,
                               const spb_plan *plan, int byte, spb_error *error) {
    (void)plan;
    return copy_dense(placed->a->place, dense_y(placed), false, placed->y,
                      scalar_is_zero(placed->beta) ? NULL : host->y, byte, error);
}

static value_span result_values(const spb_problem *placed) {
    dense_shape y = dense_y(placed);
    return (value_span){.place = placed->a->place,
                        .type = y.type,
                        .data = placed->y,
                        .count = y.stored_rows * y.cols};
}

static spb_status fetch_result(const spb_problem *placed, op_result *result, spb_error *error) {
    dense_shape y = dense_y(placed);
    result->shape = dense_packed(y, y.layout);
    /* All threads take the page faults, which would take the copy longer than its own work. */
    result->y = memory_zeroed((int64_t)dense_bytes(result->shape), 1, error);
    if (!result->y)
        return SPB_NO_MEMORY;
    return copy_dense(placed->a->place, y, true, result->y, placed->y, 0, error);
}

static double bytes_beside_a(const spb_problem *placed) {
    dense_shape x = dense_x(placed), y = dense_y(placed);
    x.stored_rows = min64(x.rows, placed->a->nnz);
    y.stored_rows = y.rows;
    return (double)dense_bytes(x) + (double)dense_bytes(y) * (scalar_is_zero(placed->beta) ? 1 : 2);
}

const operand_handling dense_operands = {
    .place = place_operands,
    .place_scratch = place_scratch,
    .hand_over = hand_over_x,
    .reset_result = reset_result,
    .result_values = result_values,
    .fetch_result = fetch_result,
    .bytes_beside_a = bytes_beside_a,
};
