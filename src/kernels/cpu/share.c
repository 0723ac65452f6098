#include "kernels/cpu/share.h"

#include "base/arithmetic.h"
#include "matrix/matrix.h"

#include <omp.h>

/* A row costs as much as one more entry. */
static int64_t first_row_of(const spb_matrix *a, int64_t rows, int part, int parts) {
    int64_t work = part_start(matrix_offset(a, rows) + rows, part, parts), low = 0, high = rows;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (matrix_offset(a, middle) + middle < work)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void share_rows(const spb_problem *problem, int64_t rows, row_range_function multiply) {
#pragma omp parallel num_threads(problem->threads)
    {
        int part = omp_get_thread_num(), parts = omp_get_num_threads();
        multiply(problem, first_row_of(problem->a, rows, part, parts),
                 first_row_of(problem->a, rows, part + 1, parts));
    }
}
