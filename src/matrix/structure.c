#include "matrix/structure.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "matrix/matrix.h"

#include <math.h>

structure structure_measure(const spb_matrix *csr) {
    if (csr->rows == 0)
        return (structure){0};
    int64_t shortest = INT64_MAX, longest = 0, empty = 0, lower = 0, upper = 0;
    double mean = (double)csr->nnz / (double)csr->rows, squares = 0;
#pragma omp parallel for reduction(min : shortest) reduction(max : longest, lower, upper)          \
    reduction(+ : empty, squares)
    for (int64_t row = 0; row < csr->rows; row++) {
        int64_t start = matrix_offset(csr, row), length = matrix_offset(csr, row + 1) - start;
        shortest = min64(shortest, length);
        longest = max64(longest, length);
        empty += length == 0;
        squares += ((double)length - mean) * ((double)length - mean);
        if (length > 0) {
            lower = max64(lower, row - matrix_col(csr, start));
            upper = max64(upper, matrix_col(csr, start + length - 1) - row);
        }
    }
    return (structure){shortest, longest, empty, mean, sqrt(squares / (double)csr->rows),
                       lower,    upper};
}

/* A sum of the entries' own hashes does not depend on how the rows are shared out. */
uint64_t structure_fingerprint(const spb_matrix *csr) {
    uint64_t size_key = random_bits(random_bits(0, csr->rows), csr->cols), sum = size_key;
#pragma omp parallel for schedule(dynamic, 1024) reduction(+ : sum)
    for (int64_t row = 0; row < csr->rows; row++) {
        uint64_t row_key = random_bits(size_key, row);
        for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++)
            sum += random_bits(row_key, matrix_col(csr, at));
    }
    return sum;
}
