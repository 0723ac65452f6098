/* Finds the rows of a dense product in which the error bound could hide a lost entry of A. */
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "ops/probe.h"

/*
 * An entry of under this many rounding units of its row's largest is close to the rounding error
 * even of a short row, and is not looked for. Long rows in single precision have no such excuse,
 * since there it would cover entries that matter.
 */
enum { NEGLIGIBLE_UNITS = 4096, LONG_ROW = 1024 };

/* The median is found to within an eighth of a power of two. */
enum { STEPS_PER_DOUBLING = 8 };

static bool most_entries_reach(const spb_matrix *a, int64_t row, double size) {
    int64_t start = matrix_offset(a, row), end = matrix_offset(a, row + 1), count = 0;
    for (int64_t at = start; at < end; at++)
        count += value_magnitude(a->type, a->values, at) >= size;
    return count > (end - start) / 2;
}

/* Finds the row's median magnitude, rounded down, but gives at least `low` and at most `high`. */
static double median_size(const spb_matrix *a, int64_t row, double low, double high) {
    while (log2(high) - log2(low) > 1.0 / STEPS_PER_DOUBLING) {
        double middle = sqrt(low) * sqrt(high);
        if (middle <= low || middle >= high)
            break;
        *(most_entries_reach(a, row, middle) ? &low : &high) = middle;
    }
    return low;
}

typedef struct {
    double smallest, largest; /* of the entries of at least a given size */
    double weakest_term;      /* their least product with the first column of x */
} row_extremes;

static row_extremes extremes_of(const spb_problem *host, int64_t row, double least_size) {
    const spb_matrix *a = host->a;
    dense_shape x = dense_x(host);
    row_extremes extremes = {.smallest = INFINITY, .weakest_term = INFINITY};
    for (int64_t at = matrix_offset(a, row), end = matrix_offset(a, row + 1); at < end; at++) {
        double size = value_magnitude(a->type, a->values, at);
        if (size < least_size)
            continue;
        double term = size * value_magnitude(x.type, host->x, dense_at(&x, matrix_col(a, at), 0));
        extremes.smallest = size < extremes.smallest ? size : extremes.smallest;
        extremes.largest = size > extremes.largest ? size : extremes.largest;
        extremes.weakest_term = term < extremes.weakest_term ? term : extremes.weakest_term;
    }
    return extremes;
}

/* The size from which the row's entries are to be probed, or 0 if the reference shows them all. */
static double size_to_probe(const reference *expected, int64_t row) {
    const spb_matrix *a = expected->host.a;
    int64_t length = matrix_row_length(a, row);
    double scale = expected->scale[dense_at(&expected->y, row, 0)];
    /* The kernel's own rounding may hide as much of a lost term as the bound allows. */
    double visible_term = expected->has_random_vectors
                              ? 2 * error_bound(expected, length, scale) / expected->alpha_size
                              : INFINITY;
    row_extremes extremes = extremes_of(&expected->host, row, DBL_TRUE_MIN);
    if (extremes.largest == 0 || extremes.weakest_term > visible_term)
        return 0;
    double unit = precision_of(expected->y.type).unit;
    bool is_strict = length >= LONG_ROW && unit > DBL_EPSILON;
    double negligible_size = is_strict ? 0 : NEGLIGIBLE_UNITS * unit * extremes.largest;
    double least_size =
        median_size(a, row, fmax(extremes.smallest, negligible_size), extremes.largest);
    return extremes_of(&expected->host, row, least_size).weakest_term > visible_term ? 0
                                                                                     : least_size;
}

spb_status blind_rows_find(reference *expected, spb_error *error) {
    if (expected->blind_rows)
        return SPB_OK;
    int64_t rows = expected->y.rows;
    RETURN_IF_FAILED(ALLOC(expected->blind_rows, rows, error));
    blind_row *blind_rows = expected->blind_rows;
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t row = 0; row < rows; row++)
        blind_rows[row] = (blind_row){.row = row, .least_size = size_to_probe(expected, row)};
    for (int64_t row = 0; row < rows; row++)
        if (blind_rows[row].least_size > 0)
            blind_rows[expected->blind_count++] = blind_rows[row];
    return SPB_OK;
}
