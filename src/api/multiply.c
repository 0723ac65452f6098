/* A plan's products: SpMV is SpMM's case of one column without gaps. */
#include "api/plan.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"
#include "device/place.h"
#include "device/runtime/gpu.h"
#include "device/runtime/user_arrays.h"

#include <inttypes.h>

enum { ALLOCATION_ALIGNMENT = 256 };

static const char PREPARE_FIRST[] =
    "call spb_spmm_prepare for this shape, or multiply by it once, before the capture";

/* x or y as rows, or as columns if it is column-major. The sizes are in bytes. */
typedef struct {
    strided at;
    size_t item, line, lines, extent;
} dense_lines;

typedef struct {
    spb_problem call; /* without a matrix */
    dense_lines x, y;
} product;

static spb_status check_shape(spb_layout layout, int64_t nrhs, spb_error *error) {
    if ((unsigned)layout > SPB_COLUMN_MAJOR)
        return FAIL(error, SPB_BAD_INPUT, "`layout` has no such value");
    if (nrhs < 0 || nrhs > INT32_MAX)
        return FAIL(error, SPB_BAD_INPUT, "`nrhs` is negative or too large");
    return SPB_OK;
}

static spb_status describe_lines(const spb_problem *call, const char *name, const void *start,
                                 int64_t leading, spb_type type, int64_t rows, dense_lines *found,
                                 spb_error *error) {
    bool by_rows = call->layout == SPB_ROW_MAJOR;
    int64_t length = by_rows ? call->nrhs : rows, lines = by_rows ? rows : call->nrhs, all;
    int64_t item = (int64_t)type_size(type), step = leading ? leading : length;
    if (step < length)
        return FAIL(error, SPB_BAD_INPUT,
                    "`ld%s` is %" PRId64 ", but a %s of %s has %" PRId64 " values", name, leading,
                    by_rows ? "row" : "column", name, length);
    if (__builtin_mul_overflow(step, max64(lines, 1), &all) || all > INT64_MAX / 4 / item)
        return FAIL(error, SPB_BAD_INPUT, "`nrhs` or `ld%s` is too large", name);
    *found = (dense_lines){.at = {(void *)start, step * item},
                           .item = item,
                           .line = length * item,
                           .lines = lines,
                           .extent = lines && length ? (all - step + length) * item : 0};
    return start || found->extent == 0 ? SPB_OK : FAIL(error, SPB_BAD_INPUT, "x or y is NULL");
}

/* Two blocks of columns of one row-major array lie in each other's gaps, and do not overlap. */
static bool overlap(const dense_lines *one, const dense_lines *other) {
    if ((uintptr_t)one->at.start > (uintptr_t)other->at.start) {
        const dense_lines *later = one;
        one = other;
        other = later;
    }
    size_t distance = (uintptr_t)other->at.start - (uintptr_t)one->at.start, pitch = one->at.pitch;
    if (other->extent == 0 || distance >= one->extent)
        return false;
    return pitch != other->at.pitch || distance % pitch < one->line ||
           distance % pitch + other->line > pitch;
}

static spb_status check_product(const spb_spmv_plan *plan, product *of, spb_error *error) {
    const spb_problem *call = &of->call;
    RETURN_IF_FAILED(plan_check_values(plan, error));
    RETURN_IF_FAILED(check_shape(call->layout, call->nrhs, error));
    const spb_spmv_info *a = &plan->info;
    RETURN_IF_FAILED(
        describe_lines(call, "x", call->x, call->ldx, a->type, a->cols, &of->x, error));
    RETURN_IF_FAILED(describe_lines(call, "y", call->y, call->ldy, type_of_result(a->type), a->rows,
                                    &of->y, error));
    if (overlap(&of->x, &of->y))
        return FAIL(error, SPB_BAD_INPUT, "x and y overlap");
    if (!type_is_complex(a->type) && (call->alpha.im != 0 || call->beta.im != 0))
        return FAIL(error, SPB_BAD_INPUT, "alpha or beta is complex, but the matrix is real");
    return SPB_OK;
}

/* A kernel's order of sums may depend on the number of columns that it was built for. */
static bool serves_fewer_columns(const spmm_shape *shape, spb_layout layout) {
    const spb_problem *prepared = shape->kernel.ready.problem;
    return prepared && prepared->layout == layout && !prepared->deterministic &&
           multiplier_takes_any_columns(&shape->kernel);
}

static spmm_shape *find_shape(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs) {
    for (spmm_shape *shape = plan->spmm; shape < plan->spmm + MOST_SPMM_SHAPES; shape++) {
        const spb_problem *prepared = shape->kernel.ready.problem;
        if (prepared && prepared->layout == layout &&
            (prepared->nrhs == nrhs ||
             (prepared->nrhs > nrhs && serves_fewer_columns(shape, layout))))
            return shape;
    }
    return NULL;
}

/* Empties the shape that the new one will serve as well, or else the one unused for longest. */
static spmm_shape *make_room(spb_spmv_plan *plan, spb_layout layout) {
    spmm_shape *room = plan->spmm;
    for (spmm_shape *shape = plan->spmm; shape < plan->spmm + MOST_SPMM_SHAPES; shape++) {
        if (serves_fewer_columns(shape, layout)) {
            room = shape;
            break;
        }
        if (room->kernel.csr && (!shape->kernel.csr || shape->last_used < room->last_used))
            room = shape;
    }
    multiplier_free(&room->kernel);
    return room;
}

static bool is_prepared(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs) {
    return find_shape(plan, layout, nrhs) ||
           (plan->declined_nrhs[layout] == nrhs && plan->spmv.ready.placed.y);
}

static spb_status prepare_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs,
                               spb_error *error) {
    if (nrhs == 0 || is_prepared(plan, layout, nrhs))
        return SPB_OK;
    RETURN_IF_FAILED(plan_check_not_capturing(plan->family, NULL, PREPARE_FIRST, error));
    spmm_shape *shape = make_room(plan, layout);
    shape->last_used = ++plan->spmm_calls;
    spb_status status = plan_build_spmm(plan, layout, nrhs, &shape->kernel, error);
    if (status == SPB_UNSUPPORTED) {
        plan->declined_nrhs[layout] = nrhs;
        return multiplier_allow_gaps(&plan->spmv, error);
    }
    if (status == SPB_OK)
        status = multiplier_allow_gaps(&shape->kernel, error);
    if (status != SPB_OK)
        multiplier_free(&shape->kernel);
    return status;
}

spb_status spb_spmm_prepare(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs,
                            spb_error *error) {
    api_call call;
    plan_call_begin(&call, plan);
    spb_status status = plan_check_values(plan, &call.error);
    if (status == SPB_OK)
        status = check_shape(layout, nrhs, &call.error);
    if (status == SPB_OK)
        status = prepare_spmm(plan, layout, nrhs, &call.error);
    return plan_call_end(&call, plan, status, error);
}

static spb_status prepare_in_passing(spb_spmv_plan *plan, const spb_problem *call,
                                     spb_error *error) {
    RETURN_IF_FAILED(plan_check_not_capturing(plan->family, call->stream, PREPARE_FIRST, error));
    return spb_spmm_prepare(plan, call->layout, call->nrhs, error);
}

/* To SpMV, a column is a row-major matrix of one column. */
static spb_status multiply_by_columns(const spb_spmv_plan *plan, const product *of,
                                      spb_error *error) {
    bool by_rows = of->call.layout == SPB_ROW_MAJOR;
    spb_problem column = of->call;
    column.nrhs = 1;
    column.ldx = by_rows ? (int64_t)(of->x.at.pitch / of->x.item) : 0;
    column.ldy = by_rows ? (int64_t)(of->y.at.pitch / of->y.item) : 0;
    for (int64_t rhs = 0; rhs < of->call.nrhs; rhs++) {
        if (of->x.extent > 0)
            column.x = (char *)of->x.at.start + rhs * (by_rows ? of->x.item : of->x.at.pitch);
        column.y = (char *)of->y.at.start + rhs * (by_rows ? of->y.item : of->y.at.pitch);
        RETURN_IF_FAILED(multiplier_run(&plan->spmv, &column, error));
    }
    return SPB_OK;
}

static bool has_gaps(const dense_lines *operand) {
    return operand->extent > operand->line * operand->lines;
}

static spb_status multiply(spb_spmv_plan *plan, const product *of, spb_error *error) {
    const spb_problem *call = &of->call;
    if (of->y.extent == 0)
        return SPB_OK;
    if (call->nrhs == 1 && !has_gaps(&of->x) && !has_gaps(&of->y))
        return multiply_by_columns(plan, of, error);
    if (!is_prepared(plan, call->layout, call->nrhs))
        RETURN_IF_FAILED(prepare_in_passing(plan, call, error));
    spmm_shape *shape = find_shape(plan, call->layout, call->nrhs);
    if (!shape)
        return multiply_by_columns(plan, of, error);
    shape->last_used = ++plan->spmm_calls;
    return multiplier_run(&shape->kernel, call, error);
}

static spb_status multiply_on_gpu(spb_spmv_plan *plan, const product *of, spb_error *error) {
    stream_order *streams = &plan->family->streams;
    RETURN_IF_FAILED(stream_order_begin(streams, of->call.stream, error));
    spb_status status = multiply(plan, of, error);
    stream_order_end(streams);
    return status;
}

static spb_status multiply_in_place(spb_spmv_plan *plan, product of, spb_error *error) {
    RETURN_IF_FAILED(check_product(plan, &of, error));
    if (plan->info.place == SPB_HOST)
        return multiply(plan, &of, error);
    /* A wrong pointer would fault in the kernel, and end the caller's whole CUDA context. */
    if (of.x.extent > 0)
        RETURN_IF_FAILED(gpu_check_array(of.call.x, of.x.item, "x", of.call.stream, error));
    if (of.y.extent > 0)
        RETURN_IF_FAILED(gpu_check_array(of.call.y, of.y.item, "y", of.call.stream, error));
    return multiply_on_gpu(plan, &of, error);
}

static dense_lines without_gaps(dense_lines operand, void *start) {
    operand.at = (strided){start, operand.line};
    operand.extent = operand.line * operand.lines;
    return operand;
}

static spb_status copy_lines(const dense_lines *to, const dense_lines *from, spb_error *error) {
    return place_copy_lines(SPB_DEVICE, to->at, from->at, to->line, to->lines, NULL, error);
}

static spb_status make_room_on_gpu(spb_spmv_plan *plan, const product *host, product *copy,
                                   spb_error *error) {
    size_t y_start = round_up((int64_t)(host->x.line * host->x.lines), ALLOCATION_ALIGNMENT);
    size_t bytes = y_start + host->y.line * host->y.lines;
    if (!plan->host_operands || plan->host_operand_bytes < bytes) {
        gpu_free(plan->host_operands);
        RETURN_IF_FAILED(gpu_alloc(&plan->host_operands, bytes, error));
        plan->host_operand_bytes = bytes;
    }
    *copy = (product){host->call, without_gaps(host->x, plan->host_operands),
                      without_gaps(host->y, (char *)plan->host_operands + y_start)};
    copy->call.x = copy->x.at.start;
    copy->call.y = copy->y.at.start;
    copy->call.ldx = copy->call.ldy = 0;
    return SPB_OK;
}

static spb_status multiply_from_host(spb_spmv_plan *plan, product of, spb_error *error) {
    product copy;
    RETURN_IF_FAILED(check_product(plan, &of, error));
    if (plan->info.place == SPB_HOST)
        return multiply(plan, &of, error);
    RETURN_IF_FAILED(call_check_not_capturing(NULL, "x and y must be on the GPU", error));
    RETURN_IF_FAILED(make_room_on_gpu(plan, &of, &copy, error));
    RETURN_IF_FAILED(copy_lines(&copy.x, &of.x, error));
    if (!scalar_is_zero(of.call.beta))
        RETURN_IF_FAILED(copy_lines(&copy.y, &of.y, error));
    RETURN_IF_FAILED(multiply_on_gpu(plan, &copy, error));
    RETURN_IF_FAILED(copy_lines(&of.y, &copy.y, error));
    return gpu_wait_for_stream(NULL, error);
}

static product product_of(spb_layout layout, int64_t nrhs, spb_scalar alpha, const void *x,
                          int64_t ldx, spb_scalar beta, void *y, int64_t ldy, void *stream) {
    return (product){.call = {.x = x,
                              .y = y,
                              .alpha = alpha,
                              .beta = beta,
                              .stream = stream,
                              .nrhs = nrhs,
                              .layout = layout,
                              .ldx = ldx,
                              .ldy = ldy}};
}

spb_status spb_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, spb_scalar alpha,
                    const void *x, int64_t ldx, spb_scalar beta, void *y, int64_t ldy, void *stream,
                    spb_error *error) {
    spb_error unwanted;
    plan_enter(plan);
    spb_status status =
        multiply_in_place(plan, product_of(layout, nrhs, alpha, x, ldx, beta, y, ldy, stream),
                          error ? error : &unwanted);
    plan_leave(plan);
    return status;
}

spb_status spb_spmm_host(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, spb_scalar alpha,
                         const void *x, int64_t ldx, spb_scalar beta, void *y, int64_t ldy,
                         spb_error *error) {
    spb_error unwanted;
    plan_enter(plan);
    spb_status status =
        multiply_from_host(plan, product_of(layout, nrhs, alpha, x, ldx, beta, y, ldy, NULL),
                           error ? error : &unwanted);
    plan_leave(plan);
    return status;
}

spb_status spb_spmv(spb_spmv_plan *plan, spb_scalar alpha, const void *x, spb_scalar beta, void *y,
                    void *stream, spb_error *error) {
    return spb_spmm(plan, SPB_COLUMN_MAJOR, 1, alpha, x, 0, beta, y, 0, stream, error);
}

spb_status spb_spmv_host(spb_spmv_plan *plan, spb_scalar alpha, const void *x, spb_scalar beta,
                         void *y, spb_error *error) {
    return spb_spmm_host(plan, SPB_COLUMN_MAJOR, 1, alpha, x, 0, beta, y, 0, error);
}
