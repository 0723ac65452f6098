/*
 * The simple BSR loop takes a dot product for each row of a block. With column-major blocks, a
 * block's column is one vector load times one value of x, so nothing is gathered and no lanes are
 * added together. The common sizes are unrolled.
 * Prior art: blocking and prefetching in Toledo, IBM J. Res. Dev. 41(6), 1997.
 */
#include "kernels/cpu/spmv/family.h"

/* One pass over a block row takes a strip of at most this many of its rows. */
enum { STRIP_ROWS = 64 };

#define LOOP "kernels/cpu/spmv/bsr_loop.h"
#include "kernels/cpu/common/each_isa.h"

const spmv_method cpu_bsr_method = {.build = submatrix_copy,
                                    .take_values = submatrix_take_values,
                                    .give_values = submatrix_give_values,
                                    .loops = ISA_TABLE(multiply)};
