#include "plan/multiplier.h"

#include "base/error.h"
#include "base/value.h"
#include "device/place.h"
#include "ops/operation.h"

#include <math.h>
#include <string.h>

static bool is_padded(dense_shape shape) {
    return shape.stored_rows != shape.rows;
}

static bool may_need_copies(const runnable *ready) {
    return ready->plan->alignment > 0 || is_padded(dense_x(ready->problem)) ||
           is_padded(dense_y(ready->problem));
}

static spb_status run_kernel(const runnable *ready, const spb_problem *problem, spb_error *error) {
    static const char silence[] = "the kernel gave no reason";
    memcpy(error->message, silence, sizeof silence);
    return ready->kernel->run(problem, ready->plan->state, error);
}

/* A benchmark never changes the operands, so a plug-in can pass it with those of its `prepare`. */
static spb_status check_follows_operands(const runnable *ready, spb_error *error) {
    spb_status status;
    spb_place place = ready->kernel->place;
    spb_problem probe = *ready->problem;
    dense_shape y = dense_y(&probe);
    spb_scalar first = {0, 0};
    void *memory = NULL;
    if (y.rows == 0)
        return SPB_OK;
    probe.beta = (spb_scalar){2, 0};
    value_set(y.type, &first, 0, (spb_scalar){3, 0});
    TRY(operations[ready->kernel->op]->place_scratch(&probe, &memory, error));
    TRY(place_copy(place, probe.y, &first, type_size(y.type), error));
    TRY(run_kernel(ready, &probe, error));
    TRY(place_wait(place, error));
    TRY(place_copy(place, &first, probe.y, type_size(y.type), error));
    if (islessgreater(value_get(y.type, &first, 0).re, 6)) /* the matrix may hold NaN */
        status =
            FAIL(error, SPB_UNSUPPORTED,
                 "%s %s cannot serve a plan: its `run` must take x, y, alpha and beta from the "
                 "problem that it is handed",
                 ready->kernel->backend, ready->kernel->alg);
done:
    place_free(place, memory);
    return status;
}

spb_status multiplier_build(multiplier *made, runnable_request request, spb_error *error) {
    spb_status status;
    const char *backend = request.selection->query.backend;
    bool is_plugin = !backend_is_builtin(backend);
    request.has_operands = is_plugin || strcmp(backend, "cusparse") == 0;
    *made = (multiplier){.csr = request.problem.a,
                         .matrices = staging_of(&request.problem, CONVERT_AUTO, NAN)};
    TRY(runnable_build(&made->matrices, &request, &made->ready, error));
    if (may_need_copies(&made->ready))
        TRY(multiplier_allow_gaps(made, error));
    if (is_plugin)
        TRY(check_follows_operands(&made->ready, error));
    TRY(place_wait(made->csr->place, error));
done:
    if (status != SPB_OK)
        multiplier_free(made);
    return status;
}

void multiplier_free(multiplier *of) {
    runnable_free(&of->ready);
    staging_free(&of->matrices);
    value_map_free(&of->to_format);
    *of = (multiplier){0};
}

bool multiplier_takes_any_columns(const multiplier *of) {
    const spb_kernel *kernel = of->ready.kernel;
    return (operations[kernel->op]->takes & OP_TAKES_COLUMNS) &&
           (kernel->flags & SPB_KERNEL_ANY_COLUMNS) && !may_need_copies(&of->ready);
}

spb_status multiplier_allow_gaps(multiplier *of, spb_error *error) {
    if (multiplier_takes_any_columns(of) || of->ready.placed.y)
        return SPB_OK;
    RETURN_IF_FAILED(runnable_add_operands(&of->ready, error));
    return place_wait(of->csr->place, error);
}

/* A caller's operand, and the kernel's copy if it cannot take that as it is. */
typedef struct {
    strided given, copy;
    size_t line_bytes, lines;
    bool is_copied;
} operand;

static operand operand_of(dense_shape shape, const void *given, int64_t leading, const void *copy,
                          int alignment) {
    bool by_rows = shape.layout == SPB_ROW_MAJOR;
    size_t size = type_size(shape.type), line_bytes = (by_rows ? shape.cols : shape.rows) * size;
    operand made = {.given = {(void *)given, leading > 0 ? leading * size : line_bytes},
                    .copy = {(void *)copy, dense_leading(shape) * size},
                    .line_bytes = line_bytes,
                    .lines = by_rows ? shape.rows : shape.cols};
    made.is_copied = is_padded(shape) || (made.lines > 1 && made.given.pitch != line_bytes) ||
                     (alignment > 0 && (uintptr_t)given % alignment != 0);
    return made;
}

static spb_status run_through_copies(const runnable *ready, const spb_problem *call,
                                     spb_problem *problem, spb_error *error) {
    spb_place place = ready->kernel->place;
    operand x =
        operand_of(dense_x(problem), call->x, call->ldx, ready->placed.x, ready->plan->alignment);
    operand y =
        operand_of(dense_y(problem), call->y, call->ldy, ready->placed.y, ready->plan->alignment);
    if (x.is_copied)
        RETURN_IF_FAILED(
            place_copy_lines(place, x.copy, x.given, x.line_bytes, x.lines, call->stream, error));
    if (y.is_copied && !scalar_is_zero(problem->beta))
        RETURN_IF_FAILED(
            place_copy_lines(place, y.copy, y.given, y.line_bytes, y.lines, call->stream, error));
    problem->x = x.is_copied ? x.copy.start : call->x;
    problem->y = y.is_copied ? y.copy.start : call->y;
    RETURN_IF_FAILED(run_kernel(ready, problem, error));
    return y.is_copied ? place_copy_lines(place, y.given, y.copy, y.line_bytes, y.lines,
                                          call->stream, error)
                       : SPB_OK;
}

spb_status multiplier_run(const multiplier *of, const spb_problem *call, spb_error *error) {
    spb_problem problem = *of->ready.problem;
    spb_type type = type_of_result(problem.a->type);
    problem.alpha = value_rounded(type, call->alpha);
    problem.beta = value_rounded(type, call->beta);
    problem.stream = call->stream;
    if (!multiplier_takes_any_columns(of))
        return run_through_copies(&of->ready, call, &problem, error);
    problem.x = call->x;
    problem.y = call->y;
    problem.nrhs = call->nrhs;
    problem.ldx = call->ldx;
    problem.ldy = call->ldy;
    return run_kernel(&of->ready, &problem, error);
}

bool multiplier_may_update(const multiplier *of) {
    return of->ready.kernel->update || !of->ready.kernel->prepare;
}

static bool is_handed_csr(const multiplier *of) {
    return format_starts_from_csr(of->ready.kernel->format);
}

bool multiplier_copies_values(const multiplier *of) {
    return !is_handed_csr(of) || of->ready.plan->holds_values;
}

static spb_status update_staged_matrix(multiplier *of, void *stream, spb_error *error) {
    const spb_matrix *csr = of->csr, *staged = &of->ready.a->matrix;
    if (is_handed_csr(of)) {
        of->matrices.csr[csr->place].matrix.values = csr->values;
        return SPB_OK;
    }
    if (staged->format == SPB_COO) /* which has CSR's order */
        return place_copy_lines(csr->place, (strided){.start = staged->values},
                                (strided){.start = csr->values}, csr->nnz * type_size(csr->type), 1,
                                stream, error);
    format_spec spec = {
        .format = staged->format, .block = staged->block, .column_blocks = staged->column_blocks};
    if (!of->to_format.origins)
        RETURN_IF_FAILED(conversion_map(csr, spec, &of->to_format, error));
    return value_map_apply(&of->to_format, csr->type, false, staged->values, csr->values, stream,
                           error);
}

spb_status multiplier_update(multiplier *of, void *stream, spb_error *error) {
    const spb_kernel *kernel = of->ready.kernel;
    if (!multiplier_may_update(of))
        return FAIL(error, SPB_UNSUPPORTED, "the kernel has no `update`");
    RETURN_IF_FAILED(update_staged_matrix(of, stream, error));
    spb_problem problem = *of->ready.problem;
    problem.stream = stream;
    error_format(error, "the kernel gave no reason");
    return kernel->update ? kernel->update(&problem, of->ready.plan->state, error) : SPB_OK;
}

bool multiplier_returns_values(const multiplier *of) {
    const spb_kernel *kernel = of->ready.kernel;
    return is_handed_csr(of) && of->ready.plan->holds_values && kernel->update &&
           kernel->read_values;
}

spb_status multiplier_read_values(const multiplier *of, void *values, spb_error *error) {
    RETURN_IF_FAILED(
        of->ready.kernel->read_values(of->ready.problem, of->ready.plan->state, values, error));
    return place_wait(of->csr->place, error);
}
