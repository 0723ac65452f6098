/* These are the CSR loops for SpMV and SpMM as anyone would first write them, on one thread. */
#include "kernels/cpu/common/loads.h"
#include "matrix/formats/dense.h"

#define TEMPLATE "kernels/ref/csr_loop.h"
#include "kernels/common/each_type.h"

static void (*const loops[TYPE_COUNT][2])(const spb_problem *, spb_op) = TYPED_TABLE(multiply);

static spb_status run_spmv(const spb_problem *problem, void *state, spb_error *error) {
    (void)state, (void)error;
    loops[problem->a->type][problem->a->index](problem, SPB_SPMV);
    return SPB_OK;
}

static spb_status run_spmm(const spb_problem *problem, void *state, spb_error *error) {
    (void)state, (void)error;
    loops[problem->a->type][problem->a->index](problem, SPB_SPMM);
    return SPB_OK;
}

const spb_kernel ref_kernels[] = {
    {HOST_KERNEL("ref", "loop", SPB_SPMV, SPB_CSR, CLAIMS_REAL_STORAGES), .run = run_spmv}, {0}};
const spb_kernel ref_spmm_kernels[] = {
    {HOST_KERNEL("ref", "loop", SPB_SPMM, SPB_CSR, SPB_KERNEL_ANY_COLUMNS | CLAIMS_REAL_STORAGES),
     .run = run_spmm},
    {0}};
