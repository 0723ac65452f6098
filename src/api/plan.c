/* Making, describing and freeing plans. */
#include "api/plan.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "device/place.h"
#include "device/runtime/gpu.h"

#include <stdlib.h>

spb_status plan_check(const spb_spmv_plan *plan, spb_error *error) {
    if (!plan)
        return FAIL(error, SPB_BAD_INPUT, "`plan` is NULL");
    return plan->info.place == SPB_DEVICE ? check_current_gpu(plan->family->device, error) : SPB_OK;
}

spb_status plan_check_values(const spb_spmv_plan *plan, spb_error *error) {
    RETURN_IF_FAILED(plan_check(plan, error));
    if (plan->family->update_failed)
        return FAIL(error, SPB_BAD_INPUT, "the plan's last update failed: update it again");
    return SPB_OK;
}

void plan_call_begin(api_call *call, const spb_spmv_plan *plan) {
    call_begin(call, NULL);
    if (plan)
        call_take_turn(call, &plan->family->lock.mutex, plan->family->method.threads);
}

/* Finds the family's plan for op(A), and builds it at the first request. */
static spb_status find_plan(plan_family *family, spb_trans trans, spb_spmv_plan **result,
                            spb_error *error) {
    const spb_matrix *a = &family->matrix.a->arrays;
    spb_spmv_plan *plan =
        &family->plans[trans == SPB_H && !type_is_complex(a->type) ? SPB_T : trans];
    if (!plan->family) {
        RETURN_IF_FAILED(
            refuse_capture(family->method.place, NULL, "make the plan before the capture", error));
        plan->family = family;
        plan->info = (spb_spmv_info){.place = family->method.place,
                                     .type = a->type,
                                     .storage = family->method.storage,
                                     .trans = trans,
                                     .rows = trans == SPB_N ? a->rows : a->cols,
                                     .cols = trans == SPB_N ? a->cols : a->rows,
                                     .value_count = family->matrix.a->value_count,
                                     .backend = family->method.backend,
                                     .threads = family->method.threads};
        spb_status status = plan_build_spmv(plan, !family->first_plan, error);
        if (status != SPB_OK) {
            plan->family = NULL;
            return status;
        }
    }
    *result = plan;
    return SPB_OK;
}

static spb_status prepare(plan_family *family, const spb_csr *a, const char *const *words,
                          spb_error *error) {
    static const command_kind calls[] = {
        [PLAN_PRODUCT] = CALL_PREPARE, [PLAN_SOLVE] = CALL_SPSV, [PLAN_SWEEP] = CALL_GAUSS_SEIDEL};
    settings options;
    plan_lock_init(&family->lock);
    RETURN_IF_FAILED(call_parse_options(words, calls[family->kind], &options, error));
    if (family->kind != PLAN_PRODUCT)
        RETURN_IF_FAILED(triangles_choose(family, &options, &a->arrays, error));
    RETURN_IF_FAILED(csr_wait(a, error));
    RETURN_IF_FAILED(method_choose(&options, &a->arrays, &family->method, error));
    if (family->method.place == SPB_DEVICE)
        RETURN_IF_FAILED(gpu_current(&family->device, error));
    RETURN_IF_FAILED(held_begin(&family->matrix, a, family->method.place, error));
    RETURN_IF_FAILED(held_round_to(&family->matrix, family->method.storage, error));
    RETURN_IF_FAILED(triangles_check_pivots(family, NULL, error));
    return find_plan(family, options.trans, &family->first_plan, error);
}

static void free_family(plan_family *family) {
    if (!family)
        return;
    for (spb_spmv_plan *plan = family->plans; plan < family->plans + TRANS_COUNT; plan++) {
        multiplier_free(&plan->spmv);
        for (int i = 0; i < MOST_SPMM_SHAPES; i++)
            multiplier_free(&plan->spmm[i]);
        multiplier_free(&plan->second_stage);
        for (int stage = 0; stage < MOST_STAGES; stage++)
            matrix_release(&plan->triangles[stage]);
        gpu_free(plan->host_operands);
    }
    held_free(&family->matrix);
    stream_order_free(&family->streams);
    plan_lock_destroy(&family->lock);
    free(family);
}

static spb_status make_plan(plan_kind kind, const spb_csr *a, const char *const *options,
                            spb_spmv_plan **plan, spb_error *error) {
    api_call call;
    plan_family *family = NULL;
    call_begin(&call, NULL);
    spb_status status = a && plan ? ALLOC_ZEROED(family, 1, &call.error)
                                  : FAIL(&call.error, SPB_BAD_INPUT, "`a` or `plan` is NULL");
    if (status == SPB_OK) {
        family->kind = kind;
        status = prepare(family, a, options, &call.error);
    }
    if (plan)
        *plan = status == SPB_OK ? family->first_plan : NULL;
    if (status != SPB_OK)
        free_family(family);
    return call_end(&call, status, error);
}

spb_status spb_spmv_prepare(const spb_csr *a, const char *const *options, spb_spmv_plan **plan,
                            spb_error *error) {
    return make_plan(PLAN_PRODUCT, a, options, plan, error);
}

spb_status spb_spsv_prepare(const spb_csr *a, const char *const *options, spb_spmv_plan **plan,
                            spb_error *error) {
    return make_plan(PLAN_SOLVE, a, options, plan, error);
}

spb_status spb_gauss_seidel_prepare(const spb_csr *a, const char *const *options,
                                    spb_spmv_plan **plan, spb_error *error) {
    return make_plan(PLAN_SWEEP, a, options, plan, error);
}

spb_status spb_spmv_for_trans(spb_spmv_plan *plan, spb_trans trans, spb_spmv_plan **sibling,
                              spb_error *error) {
    api_call call;
    spb_status status;
    plan_call_begin(&call, plan);
    if (!sibling)
        TRY(FAIL(&call.error, SPB_BAD_INPUT, "`sibling` is NULL"));
    *sibling = NULL;
    TRY(plan_check_values(plan, &call.error));
    if ((unsigned)trans > SPB_H)
        TRY(FAIL(&call.error, SPB_BAD_INPUT, "`trans` has no such value"));
    TRY(find_plan(plan->family, trans, sibling, &call.error));
done:
    return call_end(&call, status, error);
}

const char *spb_spmv_variant(const spb_spmv_plan *plan) {
    api_call call;
    plan_call_begin(&call, plan);
    const char *variant = plan && plan->spmv.runnable.plan ? plan->spmv.runnable.plan->variant : "";
    call_end(&call, SPB_OK, NULL);
    return variant;
}

const spb_spmv_info *spb_spmv_describe(const spb_spmv_plan *plan) {
    return plan ? &plan->info : NULL;
}

void spb_spmv_free(spb_spmv_plan *plan) {
    if (plan && plan == plan->family->first_plan)
        free_family(plan->family);
}
