#include "matrix/diagnosis/locality.h"

#include "base/arithmetic.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_WINDOWS = 256 };

static int compare_lines(const void *one, const void *other) {
    int64_t first = *(const int64_t *)one, second = *(const int64_t *)other;
    return (first > second) - (first < second);
}

static int64_t count_lines(const spb_matrix *csr, int64_t start, int64_t length) {
    int64_t lines[LOCALITY_WINDOW], distinct = 1;
    int64_t line_values = CACHE_LINE_BYTES / (int64_t)type_size(csr->type);
    for (int64_t i = 0; i < length; i++)
        lines[i] = matrix_col(csr, start + i) / line_values;
    qsort(lines, length, sizeof *lines, compare_lines);
    for (int64_t i = 1; i < length; i++)
        distinct += lines[i] != lines[i - 1];
    return distinct;
}

double x_miss_share(const spb_matrix *csr) {
    if (csr->nnz == 0)
        return NAN;
    int64_t length = min64(csr->nnz, LOCALITY_WINDOW), misses = 0;
    int64_t windows = min64(csr->nnz / length, MOST_WINDOWS);
    for (int64_t i = 0; i < windows; i++)
        misses += count_lines(csr, part_start(csr->nnz, i, windows), length);
    return (double)misses / (double)(windows * length);
}
