#include "plan/runnable.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/value.h"
#include "device/place.h"
#include "kernels/registry/activity.h"
#include "matrix/matrix.h"
#include "ops/operation.h"

/* A multiple of every alignment, and a number that no kernel is likely to write. */
enum { GUARD_BYTES = 4096, GUARD_BYTE = 0x5a };

static spb_status stage_matrices(staging *store, int64_t block, runnable *ready, spb_error *error) {
    const spb_kernel *kernel = ready->kernel;
    spb_problem *placed = &ready->placed;
    format_spec spec = {.format = kernel->format,
                        .block = block,
                        .column_blocks = kernel->flags & SPB_KERNEL_COLUMN_BLOCKS};
    RETURN_IF_FAILED(
        stage_a(store, spec, kernel->place, placed->trans != store->trans, &ready->a, error));
    placed->a = &ready->a->matrix;
    return placed->b ? stage_b(store, kernel->place, &placed->b, &ready->b_upload_us, error)
                     : SPB_OK;
}

/* A plug-in that wrote to the shared matrices would make every later kernel look wrong. */
static spb_status copy_matrices_for_plugin(runnable *ready, spb_error *error) {
    spb_problem *placed = &ready->placed;
    RETURN_IF_FAILED(matrix_duplicate(placed->a, &ready->private_a, error));
    placed->a = &ready->private_a;
    if (!placed->b)
        return SPB_OK;
    RETURN_IF_FAILED(matrix_duplicate(placed->b, &ready->private_b, error));
    placed->b = &ready->private_b;
    return SPB_OK;
}

static spb_status prepare(runnable *ready, int candidate, spb_error *error) {
    const spb_kernel *kernel = ready->kernel;
    candidates_release(kernel, &ready->candidates);
    RETURN_IF_FAILED(place_wait(kernel->place, error));
    double start = machine_now_us();
    RETURN_IF_FAILED(
        candidates_prepare(kernel, &ready->placed, candidate, &ready->candidates, error));
    ready->setup_us = kernel->prepare ? machine_now_us() - start : 0;
    ready->problem = &ready->candidates.chosen->problem;
    ready->plan = &ready->candidates.chosen->plan;
    return SPB_OK;
}

static size_t y_bytes(const runnable *ready) {
    return dense_bytes(dense_y(&ready->placed));
}

static spb_status surround_y(runnable *ready, spb_error *error) {
    spb_place place = ready->kernel->place;
    size_t bytes = y_bytes(ready), whole = GUARD_BYTES + bytes + GUARD_BYTES;
    RETURN_IF_FAILED(place_alloc(place, (void **)&ready->guarded_y, whole, error));
    place_free(place, ready->placed.y);
    ready->placed.y = ready->guarded_y + GUARD_BYTES;
    RETURN_IF_FAILED(place_fill(place, ready->guarded_y, GUARD_BYTE, whole, error));
    return place_fill(place, ready->placed.y, 0, bytes, error);
}

static spb_status checksum_matrices(const runnable *ready, uint64_t *checksum, spb_error *error) {
    *checksum = 0;
    RETURN_IF_FAILED(matrix_checksum(ready->placed.a, checksum, error));
    return ready->placed.b ? matrix_checksum(ready->placed.b, checksum, error) : SPB_OK;
}

static spb_status prepare_for_measuring(runnable *ready, const runnable_request *request,
                                        spb_error *error) {
    const operation *op = operations[ready->kernel->op];
    RETURN_IF_FAILED(op->place_operands(&ready->placed, &ready->c, error));
    if (request->guards_y && ready->placed.y)
        RETURN_IF_FAILED(surround_y(ready, error));
    RETURN_IF_FAILED(checksum_matrices(ready, &ready->matrices_checksum, error));
    /* The GPU loads code at its first use, which is no part of the set-up's cost. */
    if (ready->kernel->place == SPB_DEVICE)
        RETURN_IF_FAILED(prepare(ready, request->candidate, error));
    RETURN_IF_FAILED(prepare(ready, request->candidate, error));
    /* x gets its values after the set-up, so that no work on it can hide there. */
    return runnable_hand_over_x(ready, error);
}

static spb_status build_with(const spb_kernel *kernel, staging *store,
                             const runnable_request *request, runnable *ready, spb_error *error) {
    runnable_free(ready);
    *ready = (runnable){.kernel = kernel, .host = request->problem, .placed = request->problem};
    ready->placed.x = ready->placed.y = NULL;
    ready->placed.trans = request->transposes_natively ? store->trans : SPB_N;
    RETURN_IF_FAILED(stage_matrices(store, request->block, ready, error));
    if (!request->is_measured) {
        if (request->has_operands)
            RETURN_IF_FAILED(runnable_add_operands(ready, error));
        return prepare(ready, request->candidate, error);
    }
    if (!backend_is_builtin(kernel->backend)) {
        RETURN_IF_FAILED(copy_matrices_for_plugin(ready, error));
        plugin_activity_begin(
            "the kernel %s %s %s%s%s", kernel->backend, format_names[kernel->format], kernel->alg,
            request->occasion ? ", on " : "", request->occasion ? request->occasion : "");
    }
    return prepare_for_measuring(ready, request, error);
}

spb_status runnable_build(staging *store, const runnable_request *request, runnable *ready,
                          spb_error *error) {
    const spb_kernel *const *kernel = request->selection->kernels;
    if (!*kernel)
        return explain_no_kernel(&request->selection->query, error);
    spb_status status = FAIL(
        error, SPB_UNSUPPORTED,
        "%s %s has no transposed product of its own: take --transpose=explicit, or --format=csc",
        (*kernel)->backend, format_names[(*kernel)->format]);
    for (; *kernel && status == SPB_UNSUPPORTED; kernel++)
        if (!request->transposes_natively || ((*kernel)->flags & SPB_KERNEL_TRANSPOSES))
            status = build_with(*kernel, store, request, ready, error);
    return status;
}

void runnable_free(runnable *ready) {
    if (!ready->kernel)
        return;
    candidates_release(ready->kernel, &ready->candidates);
    if (ready->private_a.values) /* a plug-in was measured */
        plugin_activity_end();
    place_free(ready->kernel->place, (void *)ready->placed.x);
    place_free(ready->kernel->place, ready->guarded_y ? ready->guarded_y : ready->placed.y);
    matrix_release(&ready->private_a);
    matrix_release(&ready->private_b);
    *ready = (runnable){0};
}

spb_status runnable_add_operands(runnable *ready, spb_error *error) {
    spb_problem made = ready->placed;
    if (made.y)
        return SPB_OK;
    spb_status status = operations[ready->kernel->op]->place_operands(&made, &ready->c, error);
    if (status == SPB_OK) {
        ready->placed = made;
        return SPB_OK;
    }
    place_free(ready->kernel->place, (void *)made.x);
    place_free(ready->kernel->place, made.y);
    return status;
}

static spb_status run_once(void *context, spb_error *error) {
    const runnable *ready = context;
    return ready->kernel->run(ready->problem, ready->plan->state, error);
}

spb_status runnable_reset(runnable *ready, int byte, spb_error *error) {
    return operations[ready->kernel->op]->reset_result(&ready->host, ready->problem, ready->plan,
                                                       byte, error);
}

spb_status runnable_multiply(runnable *ready, op_result *result, spb_error *error) {
    const operation *op = operations[ready->kernel->op];
    spb_place place = ready->kernel->place;
    if (result)
        op_result_free(result);
    RETURN_IF_FAILED(runnable_reset(ready, POISON_BYTE, error));
    RETURN_IF_FAILED(place_wait(place, error));
    error_format(error, "the kernel gave no reason");
    double start = machine_now_us();
    RETURN_IF_FAILED(run_once(ready, error));
    RETURN_IF_FAILED(place_wait(place, error));
    ready->verified_run_us = machine_now_us() - start;
    return result ? op->fetch_result(ready->problem, result, error) : SPB_OK;
}

static bool is_steady(spb_scalar beta) {
    static const double TINY_BETA = 1e-6;
    double size = hypot(beta.re, beta.im);
    return size == 0 || (size >= TINY_BETA && size <= 1);
}

spb_status runnable_steady_y(runnable *ready, spb_error *error) {
    spb_problem *problem = &ready->candidates.chosen->problem;
    if (scalar_is_zero(problem->beta))
        return SPB_OK;
    if (!is_steady(problem->beta))
        problem->beta = (spb_scalar){0.5, problem->beta.im != 0 ? 0.5 : 0};
    return place_fill(ready->kernel->place, problem->y, 0, y_bytes(ready), error);
}

bool runnable_restore_beta(runnable *ready) {
    ready->candidates.chosen->problem.beta = ready->host.beta;
    return !is_steady(ready->host.beta);
}

workload runnable_workload(runnable *ready) {
    return (workload){.once = {.call = run_once, .context = ready},
                      .place = ready->kernel->place,
                      .threads = ready->problem->threads,
                      .stream = ready->problem->stream};
}

value_span runnable_x(const runnable *ready) {
    dense_shape x = dense_x(&ready->placed);
    return (value_span){.place = ready->kernel->place,
                        .type = x.type,
                        .data = (void *)ready->placed.x,
                        .count = x.stored_rows * x.cols};
}

spb_status runnable_hand_over_x(runnable *ready, spb_error *error) {
    const operation *op = operations[ready->kernel->op];
    if (op->fill_operands)
        RETURN_IF_FAILED(op->fill_operands(&ready->host, ready->problem, error));
    ready->x_checksum = 0;
    return span_checksum(runnable_x(ready), &ready->x_checksum, error);
}

static spb_status inspect_guard(const runnable *ready, const char *guard, bool *intact,
                                spb_error *error) {
    char bytes[GUARD_BYTES];
    RETURN_IF_FAILED(place_copy(ready->kernel->place, bytes, guard, sizeof bytes, error));
    for (int i = 0; i < GUARD_BYTES; i++)
        *intact = *intact && bytes[i] == GUARD_BYTE;
    return SPB_OK;
}

spb_status runnable_find_damage(const runnable *ready, const char **damage, spb_error *error) {
    uint64_t matrices, x = 0;
    bool before = true, after = true;
    RETURN_IF_FAILED(checksum_matrices(ready, &matrices, error));
    RETURN_IF_FAILED(span_checksum(runnable_x(ready), &x, error));
    if (ready->guarded_y) {
        RETURN_IF_FAILED(inspect_guard(ready, ready->guarded_y, &before, error));
        RETURN_IF_FAILED(
            inspect_guard(ready, ready->guarded_y + GUARD_BYTES + y_bytes(ready), &after, error));
    }
    *damage = matrices != ready->matrices_checksum ? "it writes to the matrix"
              : x != ready->x_checksum             ? "it writes to x"
              : !before                            ? "it writes before the start of y"
              : !after                             ? "it writes past the end of y"
                                                   : NULL;
    return SPB_OK;
}
