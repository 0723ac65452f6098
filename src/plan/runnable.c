#include "plan/runnable.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/value.h"
#include "device/place.h"
#include "kernels/registry/activity.h"
#include "matrix/matrix.h"

/* A guard zone is a multiple of every alignment, and holds what no kernel is likely to write. */
enum { GUARD_BYTES = 4096, GUARD_BYTE = 0x5a };

static spb_status stage_matrices(runnable *self, spb_error *error) {
    const spb_kernel *kernel = self->kernel;
    spb_problem *placed = &self->placed;
    format_spec spec = {.format = kernel->format,
                        .block = self->request.block,
                        .column_blocks = kernel->flags & SPB_KERNEL_COLUMN_BLOCKS};
    bool is_transposed = placed->trans != self->store->trans;
    RETURN_IF_FAILED(stage_a(self->store, spec, kernel->place, is_transposed, &self->a, error));
    placed->a = &self->a->matrix;
    return placed->b ? stage_b(self->store, kernel->place, &placed->b, &self->b_upload_us, error)
                     : SPB_OK;
}

/* A plug-in that wrote to the shared matrices would make every later kernel look wrong. */
static spb_status copy_matrices_for_plugin(runnable *self, spb_error *error) {
    spb_problem *placed = &self->placed;
    const runnable *lender = self->request.lender;
    if (lender && lender->placed.a->column_blocks == placed->a->column_blocks) {
        self->borrows_operands = true;
        placed->a = lender->placed.a;
        placed->b = lender->placed.b;
        placed->x = lender->placed.x;
        placed->y = lender->placed.y;
        return SPB_OK;
    }
    RETURN_IF_FAILED(matrix_duplicate(placed->a, &self->private_a, error));
    placed->a = &self->private_a;
    if (!placed->b)
        return SPB_OK;
    RETURN_IF_FAILED(matrix_duplicate(placed->b, &self->private_b, error));
    placed->b = &self->private_b;
    return SPB_OK;
}

spb_status runnable_narrow_values(runnable *self, void *stream, spb_error *error) {
    if (!self->placed.narrow_a)
        return SPB_OK;
    return span_round(span_of_values(self->placed.a), self->narrow_a.type,
                      span_of_values(&self->narrow_a), NULL, stream, error);
}

static spb_status add_narrow_matrix(runnable *self, spb_error *error) {
    spb_matrix *narrow = &self->narrow_a;
    if (!kernel_claims_storage(self->kernel, self->request.storage, self->placed.a->type))
        return SPB_OK;
    *narrow = *self->placed.a;
    narrow->type = self->request.storage;
    narrow->values = NULL;
    RETURN_IF_FAILED(place_alloc(narrow->place, &narrow->values,
                                 narrow->stored * type_size(narrow->type), error));
    self->placed.narrow_a = narrow;
    return runnable_narrow_values(self, NULL, error);
}

static spb_status prepare(runnable *self, spb_error *error) {
    const spb_kernel *kernel = self->kernel;
    candidates_release(&self->candidates);
    RETURN_IF_FAILED(place_wait(kernel->place, error));
    double start = machine_now_us();
    RETURN_IF_FAILED(candidates_prepare(kernel, &self->placed, self->request.candidate,
                                        &self->candidates, error));
    self->setup_us = kernel->prepare ? machine_now_us() - start : 0;
    self->problem = &self->candidates.chosen->problem;
    self->plan = &self->candidates.chosen->plan;
    return SPB_OK;
}

static size_t y_bytes(const runnable *self) {
    return dense_bytes(dense_y(&self->placed));
}

static spb_status surround_y(runnable *self, spb_error *error) {
    spb_place place = self->kernel->place;
    size_t bytes = y_bytes(self), all_bytes = GUARD_BYTES + bytes + GUARD_BYTES;
    RETURN_IF_FAILED(place_alloc(place, (void **)&self->guarded_y, all_bytes, error));
    place_free(place, self->placed.y);
    self->placed.y = self->guarded_y + GUARD_BYTES;
    RETURN_IF_FAILED(place_fill(place, self->guarded_y, GUARD_BYTE, all_bytes, error));
    return place_fill(place, self->placed.y, 0, bytes, error);
}

static spb_status checksum_matrices(const runnable *self, uint64_t *checksum, spb_error *error) {
    *checksum = 0;
    RETURN_IF_FAILED(matrix_checksum(self->placed.a, checksum, error));
    RETURN_IF_FAILED(span_checksum(span_of_values(&self->narrow_a), checksum, error));
    return self->placed.b ? matrix_checksum(self->placed.b, checksum, error) : SPB_OK;
}

void runnable_announce(const runnable *self) {
    const spb_kernel *kernel = self->kernel;
    const char *occasion = self->request.occasion;
    if (kernel_is_plugin(kernel))
        plugin_activity_begin("the kernel %s %s %s%s%s", kernel->backend,
                              format_names[kernel->format], kernel->alg, occasion ? ", on " : "",
                              occasion ? occasion : "");
}

static spb_status prepare_for_measuring(runnable *self, spb_error *error) {
    const spb_kernel *kernel = self->kernel;
    if (kernel_is_plugin(kernel))
        RETURN_IF_FAILED(copy_matrices_for_plugin(self, error));
    runnable_announce(self);
    RETURN_IF_FAILED(add_narrow_matrix(self, error));
    RETURN_IF_FAILED(runnable_add_operands(self, error));
    if (self->request.purpose == TESTED_WITH_GUARD_ZONES && self->placed.y)
        RETURN_IF_FAILED(surround_y(self, error));
    if (self->request.purpose != TESTED)
        RETURN_IF_FAILED(checksum_matrices(self, &self->matrices_checksum, error));
    /* The GPU loads code at its first use, which is no part of the set-up's cost. */
    if (kernel->place == SPB_DEVICE && self->request.purpose == MEASURED)
        RETURN_IF_FAILED(prepare(self, error));
    RETURN_IF_FAILED(prepare(self, error));
    if (self->plan->own_x)
        self->problem->x = self->plan->own_x;
    /* x gets its values after the set-up, so that no work on it can hide there. */
    return runnable_hand_over_x(self, error);
}

static spb_status build_with(const spb_kernel *kernel, staging *store,
                             const runnable_request *request, runnable *self, spb_error *error) {
    runnable_free(self);
    *self = (runnable){
        .kernel = kernel, .op = operations[kernel->op], .request = *request, .store = store};
    self->placed = request->problem;
    self->placed.x = self->placed.y = NULL;
    self->placed.trans = request->transposes_natively ? store->trans : SPB_N;
    RETURN_IF_FAILED(stage_matrices(self, error));
    if (request->purpose != FOR_PROGRAM)
        return prepare_for_measuring(self, error);
    RETURN_IF_FAILED(add_narrow_matrix(self, error));
    /* Other people's code may need the addresses of an x and a y for its set-up. */
    if (kernel_is_plugin(kernel) || backend_named(kernel->backend)->uses_cusparse)
        RETURN_IF_FAILED(runnable_add_operands(self, error));
    return prepare(self, error);
}

spb_status runnable_build(staging *store, const runnable_request *request, runnable *self,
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
            status = build_with(*kernel, store, request, self, error);
    self->request.lender = NULL;
    return status;
}

void runnable_free(runnable *self) {
    if (!self->kernel)
        return;
    candidates_release(&self->candidates);
    if (self->private_a.values || self->borrows_operands) /* A plug-in was measured. */
        plugin_activity_end();
    if (!self->borrows_operands) {
        place_free(self->kernel->place, (void *)self->placed.x);
        place_free(self->kernel->place, self->guarded_y ? self->guarded_y : self->placed.y);
    }
    place_free(self->kernel->place, self->narrow_a.values);
    matrix_release(&self->private_a);
    matrix_release(&self->private_b);
    *self = (runnable){0};
}

spb_status runnable_add_operands(runnable *self, spb_error *error) {
    return self->placed.y ? SPB_OK : self->op->operands->place(&self->placed, &self->c, error);
}

spb_type runnable_storage(const runnable *self) {
    spb_type offered_storage = narrowest_a(self->problem)->type;
    return self->plan->storage == offered_storage ? offered_storage : self->problem->a->type;
}

spb_status runnable_call(const runnable *self, const spb_problem *problem, spb_error *error) {
    error_set_fallback(error);
    RETURN_IF_FAILED(self->kernel->run(problem, self->plan->state, error));
    return runnable_copy_result(self, problem, error);
}

spb_status runnable_copy_result(const runnable *self, const spb_problem *problem,
                                spb_error *error) {
    const spb_plan *plan = self->plan;
    return plan->copy_result ? plan->copy_result(plan->state, problem->y, error) : SPB_OK;
}

spb_status runnable_reset(runnable *self, int byte, spb_error *error) {
    return self->op->operands->reset_result(&self->request.problem, self->problem, self->plan, byte,
                                            error);
}

spb_status runnable_run(runnable *self, op_result *result, spb_error *error) {
    RETURN_IF_FAILED(runnable_reset(self, POISON_BYTE, error));
    RETURN_IF_FAILED(place_wait(self->kernel->place, error));
    double start = machine_now_us();
    RETURN_IF_FAILED(runnable_call(self, self->problem, error));
    RETURN_IF_FAILED(place_wait(self->kernel->place, error));
    self->latest_run_us = machine_now_us() - start;
    return result ? runnable_fetch(self, result, error) : SPB_OK;
}

spb_status runnable_fetch(const runnable *self, op_result *result, spb_error *error) {
    op_result_free(result);
    return self->op->operands->fetch_result(self->problem, result, error);
}

static bool is_steady(spb_scalar beta) {
    static const double TINY_BETA = 1e-6;
    double size = hypot(beta.re, beta.im);
    return size == 0 || (size >= TINY_BETA && size <= 1);
}

spb_status runnable_steady_y(runnable *self, spb_error *error) {
    spb_problem *problem = self->problem;
    if (scalar_is_zero(problem->beta))
        return SPB_OK;
    if (!is_steady(problem->beta))
        problem->beta = (spb_scalar){0.5, problem->beta.im != 0 ? 0.5 : 0};
    return place_fill(self->kernel->place, problem->y, 0, y_bytes(self), error);
}

bool runnable_restore_beta(runnable *self) {
    self->problem->beta = self->request.problem.beta;
    return !is_steady(self->request.problem.beta);
}

value_span runnable_x(const runnable *self) {
    dense_shape x = dense_x(&self->placed);
    return (value_span){.place = self->kernel->place,
                        .type = x.type,
                        .data = (void *)self->problem->x,
                        .count = x.stored_rows * x.cols};
}

spb_status runnable_hand_over_x(runnable *self, spb_error *error) {
    if (self->op->operands->hand_over)
        RETURN_IF_FAILED(
            self->op->operands->hand_over(&self->request.problem, self->problem, error));
    self->x_checksum = 0;
    return self->request.purpose == TESTED
               ? SPB_OK
               : span_checksum(runnable_x(self), &self->x_checksum, error);
}

static bool is_intact(const char *guard_zone) {
    return guard_zone[0] == GUARD_BYTE && memcmp(guard_zone, guard_zone + 1, GUARD_BYTES - 1) == 0;
}

spb_status runnable_find_damage(const runnable *self, const char **damage, spb_error *error) {
    uint64_t matrices, x = 0;
    *damage = NULL;
    if (self->request.purpose == TESTED)
        return SPB_OK;
    RETURN_IF_FAILED(checksum_matrices(self, &matrices, error));
    RETURN_IF_FAILED(span_checksum(runnable_x(self), &x, error));
    *damage = matrices != self->matrices_checksum ? "it writes to the matrix"
              : x != self->x_checksum             ? "it writes to x"
                                                  : NULL;
    for (int side = 0; side < 2 && self->guarded_y && !*damage; side++) {
        char zone[GUARD_BYTES];
        const char *start = self->guarded_y + side * (GUARD_BYTES + y_bytes(self));
        RETURN_IF_FAILED(place_copy(self->kernel->place, zone, start, sizeof zone, error));
        if (!is_intact(zone))
            *damage = side == 0 ? "it writes before the start of y" : "it writes past the end of y";
    }
    return SPB_OK;
}
