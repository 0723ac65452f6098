/*
 * The simple CSR loop multiplies one entry at a time, and waits for memory. This one takes a vector
 * at a time, and prefetches its arrays and the misses in x. Short rows would leave most lanes idle,
 * so a batch of them is first multiplied in one pass, and each row then adds up its products under
 * a mask, with no branch on its exact length to mispredict.
 * Prior art: prefetching in Toledo, IBM J. Res. Dev. 41(6), 1997.
 */
#include "kernels/cpu/spmv/family.h"

/* A batch of rows with at most this many entries counts as short. */
enum { BATCH_ENTRIES = 512 };

#define LOOP "kernels/cpu/spmv/csr_loop.h"
#include "kernels/cpu/common/each_isa.h"

const spmv_method cpu_csr_method = {.build = submatrix_copy,
                                    .take_values = submatrix_take_values,
                                    .give_values = submatrix_give_values,
                                    .prefetches_x = true,
                                    .loops = ISA_TABLE(multiply)};
