/* New values for a plan's pattern. */
#include "api/plan.h"
#include "base/error.h"
#include "device/place.h"

enum {
    KERNELS_OF_PLAN = MOST_STAGES + MOST_SPMM_SHAPES,
    MOST_MULTIPLIERS = TRANS_COUNT * KERNELS_OF_PLAN
};

/* Numbers all of a family's kernels, built or not, from 0 to MOST_MULTIPLIERS - 1. */
static multiplier *multiplier_at(plan_family *family, int number) {
    spb_spmv_plan *plan = &family->plans[number / KERNELS_OF_PLAN];
    int slot = number % KERNELS_OF_PLAN;
    return slot == 0   ? &plan->spmv
           : slot == 1 ? &plan->second_stage
                       : &plan->spmm[slot - MOST_STAGES];
}

/* Finds the kernel that can stand in for a copy of A's values, if no other reads them in place. */
static const multiplier *find_value_holder(plan_family *family) {
    const spb_matrix *csr = &family->matrix.csr[SPB_N];
    for (int i = 0; i < MOST_MULTIPLIERS; i++) {
        const multiplier *kernel = multiplier_at(family, i);
        if (kernel->csr == csr && multiplier_may_update(kernel) &&
            !multiplier_copies_values(kernel))
            return NULL;
    }
    const multiplier *spmv = &family->plans[SPB_N].spmv;
    return spmv->csr == csr && multiplier_returns_values(spmv) ? spmv : NULL;
}

/* A kernel that cannot follow is freed: building anew may need less memory than a first update. */
static spb_status update_multipliers(plan_family *family, void *stream, spb_error *error) {
    for (int i = 0; i < MOST_MULTIPLIERS; i++) {
        multiplier *kernel = multiplier_at(family, i);
        spb_status status = kernel->csr ? multiplier_update(kernel, stream, error) : SPB_OK;
        if (status == SPB_UNSUPPORTED)
            RETURN_IF_FAILED(refuse_capture(
                family->method.place, stream,
                "this update must build a kernel anew, so make it outside the graph", error));
        if (status != SPB_OK)
            multiplier_free(kernel);
        if (status != SPB_OK && status != SPB_UNSUPPORTED && status != SPB_NO_MEMORY)
            return status;
    }
    return SPB_OK;
}

/* An SpMM that was freed waits for its next call, which may never come. */
static spb_status rebuild_spmv(plan_family *family, void *stream, spb_error *error) {
    for (spb_spmv_plan *plan = family->plans; plan < family->plans + TRANS_COUNT; plan++)
        if (plan->family &&
            (!plan->spmv.csr || (family->kind == PLAN_SWEEP && !plan->second_stage.csr))) {
            RETURN_IF_FAILED(held_own_values(&family->matrix, stream, error));
            RETURN_IF_FAILED(plan_build_spmv(plan, false, error));
        }
    return SPB_OK;
}

static spb_status take_values(plan_family *family, const new_values *update, spb_error *error) {
    held_matrix *matrix = &family->matrix;
    const multiplier *value_holder = find_value_holder(family);
    RETURN_IF_FAILED(held_check_sums(matrix, update, error));
    family->update_failed = true;
    family->value_holder = NULL;
    RETURN_IF_FAILED(held_receive(matrix, update, error));
    if (!value_holder)
        RETURN_IF_FAILED(held_own_values(matrix, update->stream, error));
    RETURN_IF_FAILED(triangles_update(family, update->stream, error));
    RETURN_IF_FAILED(update_multipliers(family, update->stream, error));
    family->update_is_set_up = true;
    RETURN_IF_FAILED(rebuild_spmv(family, update->stream, error));
    if (matrix->csr[SPB_N].values != matrix->owned[SPB_N].values) {
        matrix->csr[SPB_N].values = NULL;
        family->value_holder = value_holder;
    }
    family->update_failed = false;
    return SPB_OK;
}

static spb_status update_family(plan_family *family, const new_values *update, spb_error *error) {
    if (family->method.place == SPB_HOST)
        return take_values(family, update, error);
    if (update->place == SPB_HOST)
        RETURN_IF_FAILED(
            refuse_capture(SPB_DEVICE, update->stream, "the values must be on the GPU", error));
    if (!family->update_is_set_up)
        RETURN_IF_FAILED(refuse_capture(
            SPB_DEVICE, update->stream,
            "this update must allocate or build, so make it outside the graph", error));
    RETURN_IF_FAILED(stream_order_begin(&family->streams, update->stream, error));
    spb_status status = take_values(family, update, error);
    stream_order_end(&family->streams);
    return status;
}

spb_status spb_spmv_update(spb_spmv_plan *plan, const void *values, int64_t count, spb_place place,
                           void *stream, spb_error *error) {
    api_call call;
    new_values update = {.values = values, .place = place, .stream = stream};
    plan_call_begin(&call, plan);
    spb_status status = plan_check(plan, &call.error);
    if (status == SPB_OK)
        status = held_check_values(&plan->family->matrix, &update, count, &call.error);
    if (status == SPB_OK && count > 0)
        status = update_family(plan->family, &update, &call.error);
    return call_end(&call, status, error);
}

static spb_status update_from(spb_spmv_plan *plan, const spb_csr *a, spb_error *error) {
    RETURN_IF_FAILED(plan_check(plan, error));
    if (!a)
        return FAIL(error, SPB_BAD_INPUT, "`a` is NULL");
    RETURN_IF_FAILED(refuse_capture(plan->info.place, NULL, "give only the values", error));
    RETURN_IF_FAILED(place_wait(a->arrays.place, error));
    RETURN_IF_FAILED(held_check_pattern(&plan->family->matrix, &a->arrays, error));
    new_values update = {
        .values = a->arrays.values, .place = a->arrays.place, .are_assembled = true};
    if (a->arrays.nnz > 0)
        RETURN_IF_FAILED(update_family(plan->family, &update, error));
    /* The maps from the program's own array may still be missing. */
    plan->family->update_is_set_up = false;
    return place_wait(plan->info.place, error);
}

spb_status spb_spmv_update_from(spb_spmv_plan *plan, const spb_csr *a, spb_error *error) {
    api_call call;
    plan_call_begin(&call, plan);
    return call_end(&call, update_from(plan, a, &call.error), error);
}
