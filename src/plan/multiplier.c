#include "plan/multiplier.h"

#include "base/error.h"
#include "base/value.h"
#include "device/place.h"

static bool is_padded(dense_shape shape) {
    return shape.stored_rows != shape.rows;
}

static bool may_need_copies(const runnable *instance) {
    return instance->plan->alignment > 0 || is_padded(dense_x(instance->problem)) ||
           is_padded(dense_y(instance->problem));
}

/* A benchmark never changes the operands, so a plug-in can pass it with those of its `prepare`. */
static spb_status check_follows_operands(const runnable *instance, spb_error *error) {
    spb_status status;
    spb_place place = instance->kernel->place;
    spb_problem scratch = *instance->problem;
    dense_shape y = dense_y(&scratch);
    spb_scalar first_value = {0, 0};
    void *memory = NULL;
    if (y.rows == 0)
        return SPB_OK;
    scratch.beta = (spb_scalar){instance->op->takes & OP_TAKES_Y ? 2 : 0, 0};
    value_set(y.type, &first_value, 0, (spb_scalar){3, 0});
    TRY(instance->op->operands->place_scratch(&scratch, &memory, error));
    TRY(place_copy(place, scratch.y, &first_value, type_size(y.type), error));
    TRY(runnable_call(instance, &scratch, error));
    TRY(place_wait(place, error));
    TRY(place_copy(place, &first_value, scratch.y, type_size(y.type), error));
    if (islessgreater(value_get(y.type, &first_value, 0).re,
                      3 * scratch.beta.re)) /* The matrix may hold NaN. */
        status =
            FAIL(error, SPB_UNSUPPORTED,
                 "%s %s cannot serve a plan: its `run` must take x, y, alpha and beta from the "
                 "problem that it is handed",
                 instance->kernel->backend, instance->kernel->alg);
done:
    place_free(place, memory);
    return status;
}

spb_status multiplier_build(multiplier *self, runnable_request request, spb_error *error) {
    spb_status status;
    *self = (multiplier){.csr = request.problem.a,
                         .matrices = staging_of(&request.problem, CONVERT_AUTO, NAN)};
    TRY(runnable_build(&self->matrices, &request, &self->runnable, error));
    if (may_need_copies(&self->runnable))
        TRY(multiplier_allow_gaps(self, error));
    if (kernel_is_plugin(self->runnable.kernel))
        TRY(check_follows_operands(&self->runnable, error));
    TRY(place_wait(self->csr->place, error));
done:
    if (status != SPB_OK)
        multiplier_free(self);
    return status;
}

void multiplier_free(multiplier *self) {
    runnable_free(&self->runnable);
    staging_free(&self->matrices);
    value_map_free(&self->to_format);
    *self = (multiplier){0};
}

bool multiplier_takes_any_columns(const multiplier *self) {
    return (self->runnable.op->takes & OP_TAKES_COLUMNS) &&
           (self->runnable.kernel->flags & SPB_KERNEL_ANY_COLUMNS) &&
           !may_need_copies(&self->runnable);
}

spb_status multiplier_allow_gaps(multiplier *self, spb_error *error) {
    if (multiplier_takes_any_columns(self) || self->runnable.placed.y)
        return SPB_OK;
    RETURN_IF_FAILED(runnable_add_operands(&self->runnable, error));
    return place_wait(self->csr->place, error);
}

/* A caller's operand, and the kernel's copy if it cannot take that as it is. */
typedef struct {
    strided original, copy;
    size_t line_bytes, lines;
    bool is_copied;
} operand;

static operand operand_of(dense_shape shape, const void *original, int64_t leading,
                          const void *copy, int alignment) {
    bool by_rows = shape.layout == SPB_ROW_MAJOR;
    size_t size = type_size(shape.type), line_bytes = (by_rows ? shape.cols : shape.rows) * size;
    operand result = {.original = {(void *)original, leading > 0 ? leading * size : line_bytes},
                      .copy = {(void *)copy, dense_leading(shape) * size},
                      .line_bytes = line_bytes,
                      .lines = by_rows ? shape.rows : shape.cols};
    result.is_copied = is_padded(shape) ||
                       (result.lines > 1 && result.original.pitch != line_bytes) ||
                       (alignment > 0 && (uintptr_t)original % alignment != 0);
    return result;
}

static spb_status run_through_copies(const runnable *instance, const spb_problem *call,
                                     spb_problem *problem, spb_error *error) {
    spb_place place = instance->kernel->place;
    operand x = operand_of(dense_x(problem), call->x, call->ldx, instance->placed.x,
                           instance->plan->alignment);
    operand y = operand_of(dense_y(problem), call->y, call->ldy, instance->placed.y,
                           instance->plan->alignment);
    if (x.is_copied)
        RETURN_IF_FAILED(place_copy_lines(place, x.copy, x.original, x.line_bytes, x.lines,
                                          call->stream, error));
    if (y.is_copied && !scalar_is_zero(problem->beta))
        RETURN_IF_FAILED(place_copy_lines(place, y.copy, y.original, y.line_bytes, y.lines,
                                          call->stream, error));
    problem->x = x.is_copied ? x.copy.start : call->x;
    problem->y = y.is_copied ? y.copy.start : call->y;
    RETURN_IF_FAILED(runnable_call(instance, problem, error));
    return y.is_copied ? place_copy_lines(place, y.original, y.copy, y.line_bytes, y.lines,
                                          call->stream, error)
                       : SPB_OK;
}

spb_status multiplier_run(const multiplier *self, const spb_problem *call, spb_error *error) {
    spb_problem problem = *self->runnable.problem;
    spb_type type = type_of_result(problem.a->type);
    problem.alpha = value_rounded(type, call->alpha);
    problem.beta = value_rounded(type, call->beta);
    problem.stream = call->stream;
    if (!multiplier_takes_any_columns(self))
        return run_through_copies(&self->runnable, call, &problem, error);
    problem.x = call->x;
    problem.y = call->y;
    problem.nrhs = call->nrhs;
    problem.ldx = call->ldx;
    problem.ldy = call->ldy;
    return runnable_call(&self->runnable, &problem, error);
}

bool multiplier_may_update(const multiplier *self) {
    return self->runnable.kernel->update || !self->runnable.kernel->prepare;
}

static bool is_handed_csr(const multiplier *self) {
    return format_starts_from_csr(self->runnable.kernel->format);
}

bool multiplier_copies_values(const multiplier *self) {
    return !is_handed_csr(self) || self->runnable.plan->holds_values;
}

static spb_status update_staged_matrix(multiplier *self, void *stream, spb_error *error) {
    const spb_matrix *csr = self->csr, *staged = &self->runnable.a->matrix;
    if (is_handed_csr(self)) {
        self->matrices.csr[csr->place].matrix.values = csr->values;
        return SPB_OK;
    }
    if (staged->format == SPB_COO) /* COO has CSR's order. */
        return place_copy_lines(csr->place, (strided){.start = staged->values},
                                (strided){.start = csr->values}, csr->nnz * type_size(csr->type), 1,
                                stream, error);
    format_spec spec = {
        .format = staged->format, .block = staged->block, .column_blocks = staged->column_blocks};
    if (!self->to_format.origins)
        RETURN_IF_FAILED(conversion_map(csr, spec, &self->to_format, error));
    return value_map_apply(&self->to_format, csr->type, false, staged->values, csr->values, stream,
                           error);
}

spb_status multiplier_update(multiplier *self, void *stream, spb_error *error) {
    const spb_kernel *kernel = self->runnable.kernel;
    if (!multiplier_may_update(self))
        return FAIL(error, SPB_UNSUPPORTED, "the kernel has no `update`");
    RETURN_IF_FAILED(update_staged_matrix(self, stream, error));
    RETURN_IF_FAILED(runnable_narrow_values(&self->runnable, stream, error));
    spb_problem problem = *self->runnable.problem;
    problem.stream = stream;
    error_set_fallback(error);
    return kernel->update ? kernel->update(&problem, self->runnable.plan->state, error) : SPB_OK;
}

bool multiplier_returns_values(const multiplier *self) {
    const spb_kernel *kernel = self->runnable.kernel;
    return is_handed_csr(self) && self->runnable.plan->holds_values && kernel->update &&
           kernel->read_values;
}

spb_status multiplier_read_values(const multiplier *self, void *values, spb_error *error) {
    RETURN_IF_FAILED(self->runnable.kernel->read_values(self->runnable.problem,
                                                        self->runnable.plan->state, values, error));
    return place_wait(self->csr->place, error);
}
