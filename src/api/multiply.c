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

/* The lines of x or y are its rows, or its columns if it is column-major. Sizes are in bytes. */
typedef struct {
    strided memory;
    size_t item, line, lines, extent;
} dense_lines;

typedef struct {
    spb_problem call; /* It has no matrix. */
    dense_lines x, y;
} dense_product;

static spb_status check_plan_and_shape(const spb_spmv_plan *plan, spb_layout layout, int64_t nrhs,
                                       spb_error *error) {
    RETURN_IF_FAILED(plan_check_values(plan, error));
    if ((unsigned)layout > SPB_COLUMN_MAJOR)
        return FAIL(error, SPB_BAD_INPUT, "`layout` has no such value");
    if (nrhs < 0 || nrhs > INT32_MAX)
        return FAIL(error, SPB_BAD_INPUT, "`nrhs` is negative or too large");
    return SPB_OK;
}

static spb_status describe_lines(const spb_problem *call, const char *name, const void *start,
                                 int64_t leading, spb_type type, int64_t rows, dense_lines *operand,
                                 spb_error *error) {
    bool by_rows = call->layout == SPB_ROW_MAJOR;
    int64_t length = by_rows ? call->nrhs : rows, lines = by_rows ? rows : call->nrhs, value_count;
    int64_t item = (int64_t)type_size(type), step = leading ? leading : length;
    if (step < length)
        return FAIL(error, SPB_BAD_INPUT,
                    "`ld%s` is %" PRId64 ", but a %s of %s has %" PRId64 " values", name, leading,
                    by_rows ? "row" : "column", name, length);
    if (__builtin_mul_overflow(step, max64(lines, 1), &value_count) ||
        value_count > INT64_MAX / 4 / item)
        return FAIL(error, SPB_BAD_INPUT, "`nrhs` or `ld%s` is too large", name);
    *operand = (dense_lines){.memory = {(void *)start, step * item},
                             .item = item,
                             .line = length * item,
                             .lines = lines,
                             .extent = lines && length ? (value_count - step + length) * item : 0};
    return start || operand->extent == 0 ? SPB_OK : FAIL(error, SPB_BAD_INPUT, "x or y is NULL");
}

/* Two blocks of columns of one row-major array lie in each other's gaps, and do not overlap. */
static bool overlap(const dense_lines *one, const dense_lines *other) {
    if ((uintptr_t)one->memory.start > (uintptr_t)other->memory.start) {
        const dense_lines *swap = one;
        one = other;
        other = swap;
    }
    size_t distance = (uintptr_t)other->memory.start - (uintptr_t)one->memory.start,
           pitch = one->memory.pitch;
    if (other->extent == 0 || distance >= one->extent)
        return false;
    return pitch != other->memory.pitch || distance % pitch < one->line ||
           distance % pitch + other->line > pitch;
}

/* Checks a product's arguments, and fills in its x and y. */
static spb_status check_product(const spb_spmv_plan *plan, dense_product *product,
                                spb_error *error) {
    const spb_problem *call = &product->call;
    RETURN_IF_FAILED(check_plan_and_shape(plan, call->layout, call->nrhs, error));
    const spb_spmv_info *a = &plan->info;
    RETURN_IF_FAILED(
        describe_lines(call, "x", call->x, call->ldx, a->type, a->cols, &product->x, error));
    RETURN_IF_FAILED(describe_lines(call, "y", call->y, call->ldy, type_of_result(a->type), a->rows,
                                    &product->y, error));
    if (overlap(&product->x, &product->y))
        return FAIL(error, SPB_BAD_INPUT, "x and y overlap");
    if (!type_is_complex(a->type) && (call->alpha.im != 0 || call->beta.im != 0))
        return FAIL(error, SPB_BAD_INPUT, "alpha or beta is complex, but the matrix is real");
    if (plan->family->kind != PLAN_PRODUCT && !scalar_is_zero(call->beta))
        return FAIL(error, SPB_BAD_INPUT, "a solve reads no y, so beta must be 0");
    return SPB_OK;
}

/* A kernel's order of sums may depend on the number of columns that it was built for. */
static bool serves_fewer_columns(const multiplier *spmm, spb_layout layout) {
    const spb_problem *shape = spmm->runnable.problem;
    return shape && shape->layout == layout && !shape->deterministic &&
           multiplier_takes_any_columns(spmm);
}

/* Returns the slot of the SpMM that serves this shape, or -1. */
static int find_spmm(const spb_spmv_plan *plan, spb_layout layout, int64_t nrhs) {
    for (int slot = 0; slot < MOST_SPMM_SHAPES; slot++) {
        const spb_problem *shape = plan->spmm[slot].runnable.problem;
        if (shape && shape->layout == layout &&
            (shape->nrhs == nrhs ||
             (shape->nrhs > nrhs && serves_fewer_columns(&plan->spmm[slot], layout))))
            return slot;
    }
    return -1;
}

/* A new SpMM replaces a narrower one, or else takes a free slot or the one unused for longest. */
static int choose_slot(const spb_spmv_plan *plan, spb_layout layout) {
    int choice = 0;
    for (int slot = 0; slot < MOST_SPMM_SHAPES; slot++) {
        if (serves_fewer_columns(&plan->spmm[slot], layout))
            return slot;
        bool is_older = plan->spmm_last_calls[slot] < plan->spmm_last_calls[choice];
        if (plan->spmm[choice].csr && (!plan->spmm[slot].csr || is_older))
            choice = slot;
    }
    return choice;
}

static bool is_prepared(const spb_spmv_plan *plan, spb_layout layout, int64_t nrhs) {
    return find_spmm(plan, layout, nrhs) >= 0 ||
           (plan->declined_nrhs[layout] == nrhs && plan->spmv.runnable.placed.y);
}

static spb_status prepare_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs,
                               spb_error *error) {
    RETURN_IF_FAILED(check_plan_and_shape(plan, layout, nrhs, error));
    if (nrhs == 0 || is_prepared(plan, layout, nrhs))
        return SPB_OK;
    RETURN_IF_FAILED(refuse_capture(plan->info.place, NULL, PREPARE_FIRST, error));
    int slot = choose_slot(plan, layout);
    multiplier *spmm = &plan->spmm[slot];
    multiplier_free(spmm);
    plan->spmm_last_calls[slot] = ++plan->spmm_calls;
    spb_status status = plan_build_spmm(plan, layout, nrhs, spmm, error);
    if (status == SPB_UNSUPPORTED) {
        plan->declined_nrhs[layout] = nrhs;
        return multiplier_allow_gaps(&plan->spmv, error);
    }
    if (status == SPB_OK)
        status = multiplier_allow_gaps(spmm, error);
    if (status != SPB_OK)
        multiplier_free(spmm);
    return status;
}

spb_status spb_spmm_prepare(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs,
                            spb_error *error) {
    api_call call;
    plan_call_begin(&call, plan);
    return call_end(&call, prepare_spmm(plan, layout, nrhs, &call.error), error);
}

static spb_status run_stages(const spb_spmv_plan *plan, const spb_problem *column,
                             spb_error *error) {
    if (plan->family->kind != PLAN_SWEEP)
        return multiplier_run(&plan->spmv, column, error);
    spb_problem first = *column, second = *column;
    second.x = first.y = plan->spmv.runnable.placed.y;
    second.ldx = first.ldy = 0;
    second.alpha = (spb_scalar){1, 0};
    RETURN_IF_FAILED(multiplier_run(&plan->spmv, &first, error));
    return multiplier_run(&plan->second_stage, &second, error);
}

/* To SpMV, a column is a row-major matrix of one column. */
static spb_status multiply_by_columns(const spb_spmv_plan *plan, const dense_product *product,
                                      spb_error *error) {
    bool by_rows = product->call.layout == SPB_ROW_MAJOR;
    spb_problem column = product->call;
    column.nrhs = 1;
    column.ldx = by_rows ? (int64_t)(product->x.memory.pitch / product->x.item) : 0;
    column.ldy = by_rows ? (int64_t)(product->y.memory.pitch / product->y.item) : 0;
    for (int64_t rhs = 0; rhs < product->call.nrhs; rhs++) {
        if (product->x.extent > 0)
            column.x = (char *)product->x.memory.start +
                       rhs * (by_rows ? product->x.item : product->x.memory.pitch);
        column.y = (char *)product->y.memory.start +
                   rhs * (by_rows ? product->y.item : product->y.memory.pitch);
        RETURN_IF_FAILED(run_stages(plan, &column, error));
    }
    return SPB_OK;
}

static bool has_gaps(const dense_lines *operand) {
    return operand->extent > operand->line * operand->lines;
}

static spb_status multiply(spb_spmv_plan *plan, const dense_product *product, spb_error *error) {
    const spb_problem *call = &product->call;
    if (product->y.extent == 0)
        return SPB_OK;
    if (call->nrhs == 1 && !has_gaps(&product->x) && !has_gaps(&product->y))
        return multiply_by_columns(plan, product, error);
    if (!is_prepared(plan, call->layout, call->nrhs)) {
        RETURN_IF_FAILED(refuse_capture(plan->info.place, call->stream, PREPARE_FIRST, error));
        RETURN_IF_FAILED(spb_spmm_prepare(plan, call->layout, call->nrhs, error));
    }
    int slot = find_spmm(plan, call->layout, call->nrhs);
    if (slot < 0)
        return multiply_by_columns(plan, product, error);
    plan->spmm_last_calls[slot] = ++plan->spmm_calls;
    return multiplier_run(&plan->spmm[slot], call, error);
}

static spb_status multiply_on_gpu(spb_spmv_plan *plan, const dense_product *product,
                                  spb_error *error) {
    /* A wrong pointer would fault in the kernel, and end the caller's whole CUDA context. */
    if (product->x.extent > 0)
        RETURN_IF_FAILED(
            gpu_check_array(product->call.x, product->x.item, "x", product->call.stream, error));
    if (product->y.extent > 0)
        RETURN_IF_FAILED(
            gpu_check_array(product->call.y, product->y.item, "y", product->call.stream, error));
    stream_order *streams = &plan->family->streams;
    RETURN_IF_FAILED(stream_order_begin(streams, product->call.stream, error));
    spb_status status = multiply(plan, product, error);
    stream_order_end(streams);
    return status;
}

static dense_lines without_gaps(dense_lines operand, void *start) {
    operand.memory = (strided){start, operand.line};
    operand.extent = operand.line * operand.lines;
    return operand;
}

static spb_status copy_lines(const dense_lines *to, const dense_lines *from, spb_error *error) {
    return place_copy_lines(SPB_DEVICE, to->memory, from->memory, to->line, to->lines, NULL, error);
}

static spb_status make_room_on_gpu(spb_spmv_plan *plan, const dense_product *host,
                                   dense_product *copy, spb_error *error) {
    size_t y_start = round_up((int64_t)(host->x.line * host->x.lines), ALLOCATION_ALIGNMENT);
    size_t bytes = y_start + host->y.line * host->y.lines;
    if (!plan->host_operands || plan->host_operand_bytes < bytes) {
        gpu_free(plan->host_operands);
        RETURN_IF_FAILED(gpu_alloc(&plan->host_operands, bytes, error));
        plan->host_operand_bytes = bytes;
    }
    *copy = (dense_product){host->call, without_gaps(host->x, plan->host_operands),
                            without_gaps(host->y, (char *)plan->host_operands + y_start)};
    copy->call.x = copy->x.memory.start;
    copy->call.y = copy->y.memory.start;
    copy->call.ldx = copy->call.ldy = 0;
    return SPB_OK;
}

static spb_status multiply_from_host(spb_spmv_plan *plan, const dense_product *product,
                                     spb_error *error) {
    dense_product copy;
    RETURN_IF_FAILED(refuse_capture(SPB_DEVICE, NULL, "x and y must be on the GPU", error));
    RETURN_IF_FAILED(make_room_on_gpu(plan, product, &copy, error));
    RETURN_IF_FAILED(copy_lines(&copy.x, &product->x, error));
    if (!scalar_is_zero(product->call.beta))
        RETURN_IF_FAILED(copy_lines(&copy.y, &product->y, error));
    RETURN_IF_FAILED(multiply_on_gpu(plan, &copy, error));
    RETURN_IF_FAILED(copy_lines(&product->y, &copy.y, error));
    return gpu_wait_for_stream(NULL, error);
}

/* A product takes only the plan's lock, because all of plan_call_begin would slow a solver down. */
static spb_status multiply_in_turn(spb_spmv_plan *plan, dense_product product, bool is_from_host,
                                   spb_error *error) {
    spb_error ignored_error;
    error = error ? error : &ignored_error;
    if (!plan)
        return plan_check(plan, error);
    pthread_mutex_lock(&plan->family->lock.mutex);
    spb_status status = check_product(plan, &product, error);
    if (status == SPB_OK)
        status = plan->info.place == SPB_HOST ? multiply(plan, &product, error)
                 : is_from_host               ? multiply_from_host(plan, &product, error)
                                              : multiply_on_gpu(plan, &product, error);
    pthread_mutex_unlock(&plan->family->lock.mutex);
    return status;
}

/* spb_spmm and spb_spmm_host have these parameters in common. */
#define SPMM_OPERANDS                                                                              \
    .layout = layout, .nrhs = nrhs, .alpha = alpha, .x = x, .ldx = ldx, .beta = beta, .y = y,      \
    .ldy = ldy

spb_status spb_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, spb_scalar alpha,
                    const void *x, int64_t ldx, spb_scalar beta, void *y, int64_t ldy, void *stream,
                    spb_error *error) {
    return multiply_in_turn(plan, (dense_product){.call = {SPMM_OPERANDS, .stream = stream}}, false,
                            error);
}

spb_status spb_spmm_host(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, spb_scalar alpha,
                         const void *x, int64_t ldx, spb_scalar beta, void *y, int64_t ldy,
                         spb_error *error) {
    return multiply_in_turn(plan, (dense_product){.call = {SPMM_OPERANDS}}, true, error);
}

spb_status spb_spmv(spb_spmv_plan *plan, spb_scalar alpha, const void *x, spb_scalar beta, void *y,
                    void *stream, spb_error *error) {
    return spb_spmm(plan, SPB_COLUMN_MAJOR, 1, alpha, x, 0, beta, y, 0, stream, error);
}

spb_status spb_spmv_host(spb_spmv_plan *plan, spb_scalar alpha, const void *x, spb_scalar beta,
                         void *y, spb_error *error) {
    return spb_spmm_host(plan, SPB_COLUMN_MAJOR, 1, alpha, x, 0, beta, y, 0, error);
}

static spb_status refuse_product(const spb_spmv_plan *plan, spb_error *error) {
    if (!plan || plan->family->kind != PLAN_PRODUCT)
        return SPB_OK;
    return FAIL(error ? error : &(spb_error){""}, SPB_BAD_INPUT,
                "the plan multiplies: make one with spb_spsv_prepare or spb_gauss_seidel_prepare");
}

spb_status spb_spsv(spb_spmv_plan *plan, spb_scalar alpha, const void *x, void *y, void *stream,
                    spb_error *error) {
    RETURN_IF_FAILED(refuse_product(plan, error));
    return spb_spmv(plan, alpha, x, (spb_scalar){0, 0}, y, stream, error);
}

spb_status spb_spsv_host(spb_spmv_plan *plan, spb_scalar alpha, const void *x, void *y,
                         spb_error *error) {
    RETURN_IF_FAILED(refuse_product(plan, error));
    return spb_spmv_host(plan, alpha, x, (spb_scalar){0, 0}, y, error);
}
