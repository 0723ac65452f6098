#include "matrix/diagnosis/diagnosis.h"

#include "base/arithmetic.h"
#include "base/value.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

#include <math.h>

enum { LOCALITY_WINDOW = 4096, MOST_WINDOWS = 256, CACHE_LINE_BYTES = 64 };

static int64_t count_lines(const spb_matrix *csr, int64_t start, int64_t length) {
    int64_t lines[LOCALITY_WINDOW], distinct = 1;
    int64_t line_values = CACHE_LINE_BYTES / (int64_t)type_size(csr->type);
    for (int64_t i = 0; i < length; i++)
        lines[i] = matrix_col(csr, start + i) / line_values;
    indices_sort(SPB_I64, lines, length);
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
