#include "bench/trial.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/value.h"
#include "device/place.h"
#include "matrix/matrix.h"

#include <stdio.h>

static spb_status alloc_padded(const trial *made, spb_type type, int64_t length, void **vector,
                               spb_error *error) {
    const spb_matrix *a = made->problem.a;
    size_t bytes = (size_t)round_up(length, a->format == SPB_BSR ? a->block : 1) * type_size(type);
    RETURN_IF_FAILED(place_alloc(a->place, vector, bytes, error));
    return place_fill(a->place, *vector, 0, bytes, error);
}

static void release_plan(trial *made) {
    if (made->plan.state && made->kernel->release)
        made->kernel->release(made->plan.state);
    made->plan.state = NULL;
}

static spb_status prepare(trial *made, spb_error *error) {
    const spb_kernel *kernel = made->kernel;
    release_plan(made);
    made->plan = (spb_plan){.bytes = (int64_t)matrix_bytes(made->problem.a),
                            .stored = made->problem.a->stored,
                            .deterministic = kernel->flags & SPB_KERNEL_DETERMINISTIC};
    snprintf(made->plan.variant, sizeof made->plan.variant, "%s", kernel->alg);
    if (!kernel->prepare)
        return SPB_OK;
    RETURN_IF_FAILED(place_wait(kernel->place, error));
    double start = machine_now_us();
    RETURN_IF_FAILED(kernel->prepare(kernel, &made->problem, &made->plan, error));
    RETURN_IF_FAILED(place_wait(kernel->place, error));
    made->setup_us = machine_now_us() - start;
    return SPB_OK;
}

spb_status trial_begin(trial *made, const spb_kernel *kernel, const spb_problem *problem,
                       spb_error *error) {
    const spb_matrix *a = problem->a;
    spb_type result_type = type_of_result(a->type);
    *made = (trial){.kernel = kernel,
                    .problem = *problem,
                    .first_y = problem->y,
                    .y_bytes = (size_t)a->rows * type_size(result_type)};
    made->problem.x = made->problem.y = NULL;
    RETURN_IF_FAILED(alloc_padded(made, a->type, a->cols, (void **)&made->problem.x, error));
    RETURN_IF_FAILED(alloc_padded(made, result_type, a->rows, &made->problem.y, error));
    /* The GPU loads code at its first use, which is no part of the set-up's cost. */
    if (kernel->place == SPB_DEVICE)
        RETURN_IF_FAILED(prepare(made, error));
    RETURN_IF_FAILED(prepare(made, error));
    /* Only now, so that no work on x can hide in the set-up. */
    return place_copy(a->place, (void *)made->problem.x, problem->x,
                      (size_t)a->cols * type_size(a->type), error);
}

void trial_end(trial *made) {
    if (!made->kernel)
        return;
    release_plan(made);
    place_free(made->kernel->place, (void *)made->problem.x);
    place_free(made->kernel->place, made->problem.y);
    *made = (trial){0};
}

spb_status trial_multiply(trial *made, void *result, spb_error *error) {
    enum { NAN_IN_EVERY_TYPE = 0xff };
    spb_place place = made->kernel->place;
    void *y = made->problem.y;
    if (made->problem.beta.re == 0 && made->problem.beta.im == 0)
        RETURN_IF_FAILED(place_fill(place, y, NAN_IN_EVERY_TYPE, made->y_bytes, error));
    else
        RETURN_IF_FAILED(place_copy(place, y, made->first_y, made->y_bytes, error));
    RETURN_IF_FAILED(place_wait(place, error));
    double start = machine_now_us();
    RETURN_IF_FAILED(trial_run(made, error));
    RETURN_IF_FAILED(place_wait(place, error));
    made->run_us = machine_now_us() - start;
    return place_copy(place, result, y, made->y_bytes, error);
}

spb_status trial_run(void *made, spb_error *error) {
    const trial *ready = made;
    return ready->kernel->run(&ready->problem, ready->plan.state, error);
}
