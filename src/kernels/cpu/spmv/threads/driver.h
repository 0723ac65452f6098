/* Runs SpMV on all threads. Each builds its own arrays, so first touch puts them in its node. */
#ifndef KERNELS_CPU_SPMV_THREADS_DRIVER_H
#define KERNELS_CPU_SPMV_THREADS_DRIVER_H

#include "base/value.h"
#include "kernels/cpu/common/isa.h"
#include "kernels/cpu/spmv/threads/submatrix.h"

/* How a thread builds its submatrix in one format, and the loops that multiply it. */
typedef struct {
    spb_status (*build)(submatrix *sub, spb_error *error);
    /* Fills the submatrix's `origins`. NULL if the values stay in the matrix's order. */
    spb_status (*find_origins)(submatrix *sub, spb_error *error);
    submatrix_loop loops[ISA_COUNT][TYPE_COUNT][2];
} spmv_method;

spb_status driver_prepare(const spmv_method *method, cpu_isa isa, const spb_problem *problem,
                          spb_plan *plan, spb_error *error);
spb_status driver_run(const spb_problem *problem, void *state, spb_error *error);
spb_status driver_update(const spb_problem *problem, void *state, spb_error *error);
spb_status driver_read_values(const spb_problem *problem, void *state, void *values,
                              spb_error *error);
void driver_release(void *state);

#endif
