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
} attempt;

typedef struct {
    spb_op op;
    spb_layout layout;
    int64_t nrhs;
} product;

/* Also waits for the program's streams, on which an update may still be running. */
static spb_status recover_values(plan_family *family, spb_error *error) {
    spb_matrix *csr = &family->matrix.csr[SPB_N];
    RETURN_IF_FAILED(place_wait(family->how.place, error));
    if (!family->keeper)
        return SPB_OK;
    RETURN_IF_FAILED(held_own_values(&family->matrix, NULL, error));
    RETURN_IF_FAILED(multiplier_read_values(family->keeper, csr->values, error));
    family->keeper = NULL;
    return SPB_OK;
}

static int count_threads(const method *how, const spb_kernel *kernel, int64_t work) {
    if (!(kernel->flags & SPB_KERNEL_THREADED))
        return 1;
    return how->threads > 0 ? how->threads : machine_threads_for(work, machine_default_threads());
}

static spb_status build(spb_spmv_plan *plan, product of, attempt with, multiplier *made,
                        spb_error *error) {
    plan_family *family = plan->family;
    const method *how = &family->how;
    const spb_matrix *a = &family->matrix.csr[SPB_N];
    spb_trans trans = (spb_trans)(plan - family->plans);
    bool is_native = with.transposes_natively && trans != SPB_N;
    kernel_query query = {.backend = how->backend,
                          .alg = with.alg,
                          .op = of.op,
                          .format = with.format,
                          .type = a->type,
                          .index = a->index,
                          .deterministic = how->deterministic};
    kernel_selection selection = select_kernels(&how->kernels, query);
    if (!selection.kernels[0])
        return explain_no_kernel(&query, error);
    family->update_is_set_up = false;
    RETURN_IF_FAILED(recover_values(family, error));
    if (!is_native)
        RETURN_IF_FAILED(held_provide(&family->matrix, trans, error));
    runnable_request request = {
        .selection = &selection,
        .block = with.format == how->format ? how->block : 0,
        .problem = {.a = is_native ? a : &family->matrix.csr[trans],
                    .alpha = {.re = 1},
                    .threads = count_threads(how, selection.kernels[0],
                                             (a->nnz + a->rows) * min64(of.nrhs, INT16_MAX)),
                    .deterministic = how->deterministic,
                    .trans = is_native ? trans : SPB_N,
                    .nrhs = of.nrhs,
                    .layout = of.layout},
        .candidate = CANDIDATE_FASTEST,
        .transposes_natively = is_native};
    return multiplier_build(made, request, error);
}

static spb_status build_first(spb_spmv_plan *plan, product of, const attempt *attempts, int count,
                              multiplier *made, spb_error *error) {
    spb_status status = SPB_UNSUPPORTED;
    for (int i = 0; i < count && status == SPB_UNSUPPORTED; i++)
        status = build(plan, of, attempts[i], made, error);
    return status;
}

spb_status plan_build_spmv(spb_spmv_plan *plan, bool is_strict, spb_error *error) {
    const method *how = &plan->family->how;
    const attempt attempts[] = {{how->format, how->alg, how->transposes_natively},
                                {how->format, DEFAULT_ALG, false},
                                {SPB_CSR, DEFAULT_ALG, false}};
    RETURN_IF_FAILED(build_first(plan, (product){.op = SPB_SPMV, .nrhs = 1}, attempts,
                                 is_strict ? 1 : COUNT_OF(attempts), &plan->spmv, error));
    const spb_kernel *kernel = plan->spmv.ready.kernel;
    plan->info.format = format_names[kernel->format];
    plan->info.alg = kernel->alg;
    plan->info.block = plan->spmv.ready.problem->a->block;
    plan->info.transposes_natively = plan->spmv.ready.problem->trans != SPB_N;
    return SPB_OK;
}

/* Blocks that overhang the matrix would have x and y copied in every call, so CSR goes first. */
spb_status plan_build_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, multiplier *made,
                           spb_error *error) {
    const method *how = &plan->family->how;
    bool overhangs =
        how->format == SPB_BSR && (plan->info.rows % how->block || plan->info.cols % how->block);
    const attempt attempts[] = {
        {overhangs ? SPB_CSR : how->format, DEFAULT_ALG, how->transposes_natively},
        {how->format == SPB_PACKED ? SPB_TUNED : SPB_CSR, DEFAULT_ALG, false},
        {SPB_CSR, DEFAULT_ALG, false},
        {how->format, DEFAULT_ALG, false}};
    return build_first(plan, (product){.op = SPB_SPMM, .layout = layout, .nrhs = nrhs}, attempts,
                       COUNT_OF(attempts), made, error);
}
