#ifndef KERNELS_CPU_SHARE_H
#define KERNELS_CPU_SHARE_H

#include "spbench.h"

/* Multiplies the rows, or block rows, from `first` to before `end`. */
typedef void (*row_range_function)(const spb_problem *problem, int64_t first, int64_t end);

/* Gives each of the problem's threads a range of the `rows` with about the same work. */
void share_rows(const spb_problem *problem, int64_t rows, row_range_function multiply);

#endif
