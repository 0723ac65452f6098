/* Making, describing and freeing plans. */
#include "api/plan.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "base/value.h"
#include "device/runtime/gpu.h"
#include "options/options.h"

#include <omp.h>
#include <stdlib.h>

static spb_status check_current(int device, spb_error *error) {
    int current;
    RETURN_IF_FAILED(gpu_current(&current, error));
    if (current == device)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "the matrix is on GPU %d, but this thread's current GPU is %d", device, current);
}

spb_status plan_check(const spb_spmv_plan *plan, spb_error *error) {
    if (!plan)
        return FAIL(error, SPB_BAD_INPUT, "`plan` is NULL");
    return plan->info.place == SPB_DEVICE ? check_current(plan->family->device, error) : SPB_OK;
}

spb_status plan_check_values(const spb_spmv_plan *plan, spb_error *error) {
    RETURN_IF_FAILED(plan_check(plan, error));
    if (plan->family->update_failed)
        return FAIL(error, SPB_BAD_INPUT, "the plan's last update failed: update it again");
    return SPB_OK;
}

spb_status plan_check_not_capturing(const plan_family *family, void *stream, const char *advice,
                                    spb_error *error) {
    return family->how.place == SPB_DEVICE ? call_check_not_capturing(stream, advice, error)
                                           : SPB_OK;
}

void plan_enter(const spb_spmv_plan *plan) {
    if (plan)
        pthread_mutex_lock(&plan->family->lock.mutex);
}

void plan_leave(const spb_spmv_plan *plan) {
    if (plan)
        pthread_mutex_unlock(&plan->family->lock.mutex);
}

void plan_call_begin(api_call *call, const spb_spmv_plan *plan) {
    plan_enter(plan);
    call_begin(call, NULL);
    if (plan && plan->family->how.threads > 0)
        omp_set_num_threads(plan->family->how.threads);
}

spb_status plan_call_end(api_call *call, const spb_spmv_plan *plan, spb_status status,
                         spb_error *error) {
    plan_leave(plan);
    return call_end(call, status, error);
}

static spb_status provide_plan(plan_family *family, spb_trans trans, spb_spmv_plan **provided,
                               spb_error *error) {
    const spb_matrix *a = &family->matrix.a->arrays;
    spb_spmv_plan *plan =
        &family->plans[trans == SPB_H && !type_is_complex(a->type) ? SPB_T : trans];
    if (!plan->family) {
        RETURN_IF_FAILED(
            plan_check_not_capturing(family, NULL, "make the plan before the capture", error));
        plan->family = family;
        plan->info = (spb_spmv_info){.place = family->how.place,
                                     .type = a->type,
                                     .trans = trans,
                                     .rows = trans == SPB_N ? a->rows : a->cols,
                                     .cols = trans == SPB_N ? a->cols : a->rows,
                                     .value_count = family->matrix.a->value_count,
                                     .backend = family->how.backend,
                                     .threads = family->how.threads};
        spb_status status = plan_build_spmv(plan, !family->prepared, error);
        if (status != SPB_OK) {
            plan->family = NULL;
            return status;
        }
    }
    *provided = plan;
    return SPB_OK;
}

static spb_status prepare(plan_family *family, const spb_csr *a, const char *const *options,
                          spb_error *error) {
    invocation parsed;
    plan_lock_init(&family->lock);
    RETURN_IF_FAILED(parse_options(options, CALL_PREPARE, &parsed, error));
    settings_limit_threads(&parsed.wanted);
    RETURN_IF_FAILED(threads_require(error));
    if (a->arrays.place == SPB_DEVICE) {
        RETURN_IF_FAILED(check_current(a->device, error));
        RETURN_IF_FAILED(call_check_not_capturing(NULL, "make the plan before the capture", error));
        RETURN_IF_FAILED(gpu_wait(error));
    }
    RETURN_IF_FAILED(method_choose(&parsed.wanted, &a->arrays, &family->how, error));
    if (family->how.place == SPB_DEVICE)
        RETURN_IF_FAILED(gpu_current(&family->device, error));
    RETURN_IF_FAILED(held_begin(&family->matrix, a, family->how.place, error));
    return provide_plan(family, parsed.wanted.trans, &family->prepared, error);
}

static void free_family(plan_family *family) {
    if (!family)
        return;
    for (spb_spmv_plan *plan = family->plans; plan < family->plans + TRANS_COUNT; plan++) {
        multiplier_free(&plan->spmv);
        for (int i = 0; i < MOST_SPMM_SHAPES; i++)
            multiplier_free(&plan->spmm[i].kernel);
        gpu_free(plan->host_operands);
    }
    held_free(&family->matrix);
    stream_order_free(&family->streams);
    plan_lock_destroy(&family->lock);
    free(family);
}

spb_status spb_spmv_prepare(const spb_csr *a, const char *const *options, spb_spmv_plan **plan,
                            spb_error *error) {
    api_call call;
    plan_family *made = NULL;
    call_begin(&call, NULL);
    spb_status status = a && plan ? ALLOC_ZEROED(made, 1, &call.error)
                                  : FAIL(&call.error, SPB_BAD_INPUT, "`a` or `plan` is NULL");
    if (status == SPB_OK)
        status = prepare(made, a, options, &call.error);
    if (plan)
        *plan = status == SPB_OK ? made->prepared : NULL;
    if (status != SPB_OK)
        free_family(made);
    return call_end(&call, status, error);
}

static spb_status find_sibling(spb_spmv_plan *plan, spb_trans trans, spb_spmv_plan **sibling,
                               spb_error *error) {
    if (!sibling)
        return FAIL(error, SPB_BAD_INPUT, "`sibling` is NULL");
    *sibling = NULL;
    RETURN_IF_FAILED(plan_check_values(plan, error));
    if ((unsigned)trans > SPB_H)
        return FAIL(error, SPB_BAD_INPUT, "`trans` has no such value");
    return provide_plan(plan->family, trans, sibling, error);
}

spb_status spb_spmv_for_trans(spb_spmv_plan *plan, spb_trans trans, spb_spmv_plan **sibling,
                              spb_error *error) {
    api_call call;
    plan_call_begin(&call, plan);
    return plan_call_end(&call, plan, find_sibling(plan, trans, sibling, &call.error), error);
}

const char *spb_spmv_variant(const spb_spmv_plan *plan) {
    plan_enter(plan);
    const char *variant = plan && plan->spmv.ready.plan ? plan->spmv.ready.plan->variant : "";
    plan_leave(plan);
    return variant;
}

const spb_spmv_info *spb_spmv_describe(const spb_spmv_plan *plan) {
    return plan ? &plan->info : NULL;
}

void spb_spmv_free(spb_spmv_plan *plan) {
    if (plan && plan == plan->family->prepared)
        free_family(plan->family);
}
