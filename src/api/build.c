/* A plan's kernels: those that the same options would benchmark, or the nearest that apply. */
#include "api/plan.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "device/place.h"

typedef struct {
    spb_format format;
    const char *alg;
    bool transposes_natively;
} kernel_choice;

typedef struct {
    spb_op op;
    spb_layout layout;
    int64_t nrhs;
    int stage; /* of a solve */
} product_shape;

/* Gives A its values back after an update, which may still be running on the program's streams. */
static spb_status recover_values(plan_family *family, spb_error *error) {
    spb_matrix *csr = &family->matrix.csr[SPB_N];
    RETURN_IF_FAILED(place_wait(family->method.place, error));
    if (!family->value_holder)
        return SPB_OK;
    RETURN_IF_FAILED(held_own_values(&family->matrix, NULL, error));
    RETURN_IF_FAILED(multiplier_read_values(family->value_holder, csr->values, error));
    family->value_holder = NULL;
    return SPB_OK;
}

static int count_threads(const plan_method *method, const spb_kernel *kernel, int64_t work) {
    if (!(kernel->flags & SPB_KERNEL_THREADED))
        return 1;
    return method->threads > 0 ? method->threads
                               : machine_threads_for(work, machine_default_threads());
}

/* Builds one kernel for the plan's op(A), or gives SPB_UNSUPPORTED. */
static spb_status build(spb_spmv_plan *plan, product_shape shape, kernel_choice choice,
                        multiplier *result, spb_error *error) {
    plan_family *family = plan->family;
    const plan_method *method = &family->method;
    const spb_matrix *a = &family->matrix.csr[SPB_N];
    spb_trans trans = plan_trans(plan);
    bool is_native = choice.transposes_natively && trans != SPB_N;
    kernel_query query = {.backend = method->backend,
                          .alg = choice.alg,
                          .op = shape.op,
                          .format = choice.format,
                          .type = a->type,
                          .storage = method->storage,
                          .index = a->index,
                          .deterministic = method->deterministic};
    kernel_selection selection = select_kernels(&method->kernels, query);
    if (!selection.kernels[0])
        return explain_no_kernel(&query, error);
    family->update_is_set_up = false;
    RETURN_IF_FAILED(recover_values(family, error));
    if (!is_native)
        RETURN_IF_FAILED(held_provide(&family->matrix, trans, error));
    bool solves = shape.op == SPB_SPSV;
    if (solves)
        RETURN_IF_FAILED(triangles_provide(plan, shape.stage, error));
    runnable_request request = {
        .selection = &selection,
        .block = choice.format == method->format ? method->block : 0,
        .problem = {.a = solves      ? &plan->triangles[shape.stage]
                         : is_native ? a
                                     : &family->matrix.csr[trans],
                    .alpha = {.re = 1},
                    .threads = count_threads(method, selection.kernels[0],
                                             (a->nnz + a->rows) * min64(shape.nrhs, INT16_MAX)),
                    .deterministic = method->deterministic,
                    .trans = is_native ? trans : SPB_N,
                    .nrhs = shape.nrhs,
                    .layout = shape.layout,
                    .is_upper = solves && triangles_spec(plan, shape.stage).is_upper},
        .storage = method->storage,
        .candidate = CANDIDATE_FASTEST,
        .transposes_natively = is_native};
    return multiplier_build(result, request, error);
}

static spb_status build_first_of(spb_spmv_plan *plan, product_shape shape,
                                 const kernel_choice *choices, int count, multiplier *result,
                                 spb_error *error) {
    spb_status status = SPB_UNSUPPORTED;
    for (int i = 0; i < count && status == SPB_UNSUPPORTED; i++)
        status = build(plan, shape, choices[i], result, error);
    return status;
}

/* The first stage's own y then lies between the two. */
static spb_status build_second_stage(spb_spmv_plan *plan, const kernel_choice *choices, int count,
                                     spb_error *error) {
    RETURN_IF_FAILED(build_first_of(plan, (product_shape){.op = SPB_SPSV, .nrhs = 1, .stage = 1},
                                    choices, count, &plan->second_stage, error));
    RETURN_IF_FAILED(multiplier_allow_gaps(&plan->second_stage, error));
    return multiplier_allow_gaps(&plan->spmv, error);
}

spb_status plan_build_spmv(spb_spmv_plan *plan, bool is_strict, spb_error *error) {
    const plan_method *method = &plan->family->method;
    plan_kind kind = plan->family->kind;
    const kernel_choice choices[] = {
        {method->format, method->alg, method->transposes_natively && kind == PLAN_PRODUCT},
        {method->format, DEFAULT_ALG, false},
        {SPB_CSR, DEFAULT_ALG, false}};
    int count = is_strict ? 1 : COUNT_OF(choices);
    product_shape shape = {.op = kind == PLAN_PRODUCT ? SPB_SPMV : SPB_SPSV, .nrhs = 1};
    multiplier_free(&plan->spmv);
    multiplier_free(&plan->second_stage);
    RETURN_IF_FAILED(build_first_of(plan, shape, choices, count, &plan->spmv, error));
    spb_status status =
        kind == PLAN_SWEEP ? build_second_stage(plan, choices, count, error) : SPB_OK;
    if (status != SPB_OK) {
        multiplier_free(&plan->spmv);
        return status;
    }
    const spb_kernel *kernel = plan->spmv.runnable.kernel;
    plan->info.format = format_names[kernel->format];
    plan->info.storage_used = runnable_storage(&plan->spmv.runnable);
    plan->info.alg = kernel->alg;
    plan->info.block = plan->spmv.runnable.problem->a->block;
    plan->info.transposes_natively = plan->spmv.runnable.problem->trans != SPB_N;
    return SPB_OK;
}

/* Blocks that overhang the matrix would have x and y copied in every call, so CSR goes first. */
spb_status plan_build_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, multiplier *result,
                           spb_error *error) {
    const plan_method *method = &plan->family->method;
    if (plan->family->kind != PLAN_PRODUCT)
        return FAIL(error, SPB_UNSUPPORTED, "a solve takes one column at a time");
    bool overhangs = method->format == SPB_BSR &&
                     (plan->info.rows % method->block || plan->info.cols % method->block);
    const kernel_choice choices[] = {
        {overhangs ? SPB_CSR : method->format, DEFAULT_ALG, method->transposes_natively},
        {method->format == SPB_PACKED ? SPB_TUNED : SPB_CSR, DEFAULT_ALG, false},
        {SPB_CSR, DEFAULT_ALG, false},
        {method->format, DEFAULT_ALG, false}};
    return build_first_of(plan, (product_shape){.op = SPB_SPMM, .layout = layout, .nrhs = nrhs},
                          choices, COUNT_OF(choices), result, error);
}
