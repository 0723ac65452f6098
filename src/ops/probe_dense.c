/*
 * Probes of y = alpha op(A) x + beta y. x is 0 outside one part of the columns, and inside it has
 * random signs and nearly equal sizes. A kernel is wrong only if it breaks the error bound, which
 * holds in any order of summing. It passes a part in one of two ways:
 *
 * - The bound is under half of each term that is looked for, so none can have been lost.
 * - Its error is under half of each such term, for each of VECTORS vectors. A result that lacks a
 *   term does not depend on that term's sign, so it gets this close for at most one of the two.
 *
 * Otherwise the part is split. Sound kernels round far less than the bound allows, and so seldom
 * need a second part, while a lost entry is narrowed down until the bound convicts it.
 */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "ops/probe.h"

#include <inttypes.h>
#include <stdlib.h>

/* SpMM's columns take the vectors in turn. With a prime, no usual stride meets the same one. */
enum { VECTORS = 17 };

/* The probes of one case stop at this many products in all, within these counts of calls. */
static const double MOST_PRODUCTS = 1e10;
enum { FEWEST_CALLS = 300, MOST_CALLS = 20000 };

typedef struct {
    spb_problem problem;
    reference bounds; /* It borrows the caller's arrays, but has this problem's alpha and y. */
    op_result result;
    double x_scale;
    int32_t *part_of_column;
    int32_t part, part_count;
} probe_series;

/* The ways of passing come first. A NOISY part is split, and one that is OFF breaks the bound. */
typedef enum { PROVEN, CLOSE, NOISY, OFF } closeness;

/* x is scaled by up to 2^24, as far as no sum overflows, which lifts subnormal entries. */
static double choose_x_scale(const reference *bounds) {
    enum { MOST_LIFT = 24, HEADROOM = 8 };
    const spb_matrix *a = bounds->host.a;
    int room = ilogb(precision_of(bounds->y.type).largest) - ilogb(bounds->largest_entry) -
               ilogb((double)a->cols) - ilogb(fmax(1, bounds->alpha_size)) - HEADROOM;
    return a->type == SPB_F16 ? 1 : ldexp(1, (int)min64(room, MOST_LIFT));
}

/* beta y is as large as a few of the terms that are looked for, so that it too must show. */
static void fill_y(const probe_series *series) {
    const reference *bounds = &series->bounds;
    double beta_size = hypot(series->problem.beta.re, series->problem.beta.im);
    for (int64_t i = 0; i < bounds->blind_count && beta_size > 0; i++) {
        blind_row target = bounds->blind_rows[i];
        double size = 4 * target.least_size * series->x_scale * bounds->alpha_size / beta_size;
        for (int64_t col = 0; col < bounds->y.cols; col++)
            value_set(bounds->y.type, series->problem.y, dense_at(&bounds->y, target.row, col),
                      (spb_scalar){size < precision_of(bounds->y.type).largest ? size : 0, 0});
    }
}

static spb_status begin_series(const spb_problem *host, const reference *expected,
                               probe_series *series, spb_error *error) {
    static const double EXTREME_ALPHA = 0x1p20, USUAL_ALPHA = -0.75;
    *series = (probe_series){.problem = *host, .bounds = *expected, .part_count = 1};
    spb_problem *problem = &series->problem;
    reference *bounds = &series->bounds;
    if (expected->alpha_size > EXTREME_ALPHA || expected->alpha_size < 1 / EXTREME_ALPHA) {
        problem->alpha = (spb_scalar){USUAL_ALPHA, 0};
        bounds->alpha_size = fabs(USUAL_ALPHA);
    }
    series->x_scale = choose_x_scale(bounds);
    bounds->largest_factor = 2 * series->x_scale;
    problem->x = memory_alloc((int64_t)dense_bytes(dense_x(host)), 1, error);
    problem->y = memory_zeroed((int64_t)dense_bytes(dense_y(host)), 1, error);
    if (!problem->x || !problem->y)
        return SPB_NO_MEMORY;
    fill_y(series);
    bounds->host = *problem;
    bounds->host.a = expected->host.a;
    return ALLOC_ZEROED(series->part_of_column, expected->host.a->cols, error);
}

/* The sizes lie between 1 and 2 times the scale, and have the eight bits that every type holds. */
static void fill_x(const probe_series *series, int64_t first_vector) {
    dense_shape x = dense_x(&series->problem);
    uint64_t key = random_bits(series->part_count, series->part);
#pragma omp parallel for if (x.rows * x.cols > 65536)
    for (int64_t row = 0; row < x.rows; row++)
        for (int64_t col = 0; col < x.cols; col++) {
            uint64_t bits = random_bits(key, row * VECTORS + (first_vector + col) % VECTORS);
            double size = series->x_scale * (double)(128 + bits % 128) / 128;
            bool is_inside = series->part_of_column[row] == series->part;
            value_set(x.type, (void *)series->problem.x, dense_at(&x, row, col),
                      (spb_scalar){is_inside ? bits & 128 ? size : -size : 0, 0});
        }
}

typedef struct {
    wide_sum sum;
    int64_t terms;
    double weakest_term; /* of those that are looked for */
} row_reference;

static row_reference sum_row(const probe_series *series, blind_row target, int64_t col) {
    const reference *bounds = &series->bounds;
    const spb_matrix *a = bounds->host.a;
    dense_shape x = dense_x(&series->problem);
    row_reference row = {.weakest_term = INFINITY};
    for (int64_t at = matrix_offset(a, target.row); at < matrix_offset(a, target.row + 1); at++) {
        spb_scalar factor =
            value_get(x.type, series->problem.x, dense_at(&x, matrix_col(a, at), col));
        if (factor.re == 0)
            continue;
        wide_add_term(&row.sum, bounds->im, value_get(a->type, a->values, at), factor);
        row.terms++;
        double size = value_magnitude(a->type, a->values, at), term = size * fabs(factor.re);
        if (size >= target.least_size && term < row.weakest_term)
            row.weakest_term = term;
    }
    row.sum = wide_scale(bounds, row.sum, dense_at(&bounds->y, target.row, col));
    row.weakest_term *= bounds->alpha_size;
    return row;
}

static closeness judge_row(const probe_series *series, blind_row target) {
    const dense_shape *y = &series->bounds.y;
    closeness worst = PROVEN;
    for (int64_t vector = 0; vector < min64(y->cols, VECTORS); vector++) {
        row_reference row = sum_row(series, target, vector);
        double bound = error_bound(&series->bounds, row.terms, (double)row.sum.size);
        for (int64_t col = vector; col < y->cols; col += VECTORS) {
            spb_scalar value = value_get(y->type, series->result.y, dense_at(y, target.row, col));
            double distance = (double)magnitude(value.re - row.sum.re, value.im - row.sum.im);
            if (!(distance <= bound))
                return OFF;
            if (2 * bound >= row.weakest_term)
                worst = max64(worst, 2 * distance < row.weakest_term ? CLOSE : NOISY);
        }
    }
    return worst;
}

/* Returns the closeness of the worst blind row, and names the first row that is so bad. */
static closeness judge_rows(const probe_series *series, blind_row *culprit) {
    int64_t count = series->bounds.blind_count, worst_rank = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(max : worst_rank)
    for (int64_t i = 0; i < count; i++)
        worst_rank = max64(worst_rank,
                           judge_row(series, series->bounds.blind_rows[i]) * count + count - 1 - i);
    *culprit = series->bounds.blind_rows[count - 1 - worst_rank % count];
    return (closeness)(worst_rank / count);
}

/*
 * Moves some of the part's columns to a new part: those of the row's large entries if these drown
 * the others, and otherwise a random half. Returns false if the row has one entry left there.
 */
static bool split_part(probe_series *series, blind_row target) {
    static const double WIDE_RANGE = 64;
    const spb_matrix *a = series->bounds.host.a;
    int32_t *part_of = series->part_of_column, new_part = series->part_count++;
    int64_t start = matrix_offset(a, target.row), end = matrix_offset(a, target.row + 1), count = 0;
    double smallest = INFINITY, largest = 0;
    for (int64_t at = start; at < end; at++)
        if (part_of[matrix_col(a, at)] == series->part) {
            double size = value_magnitude(a->type, a->values, at);
            count++;
            smallest = size >= target.least_size ? fmin(smallest, size) : smallest;
            largest = fmax(largest, size);
        }
    if (largest > WIDE_RANGE * smallest) {
        for (int64_t at = start; at < end; at++)
            if (part_of[matrix_col(a, at)] == series->part &&
                value_magnitude(a->type, a->values, at) > sqrt(smallest) * sqrt(largest))
                part_of[matrix_col(a, at)] = new_part;
    } else {
        for (int64_t col = 0; col < a->cols; col++)
            if (part_of[col] == series->part && random_below(new_part, col, 2))
                part_of[col] = new_part;
    }
    return count > 1;
}

static void explain(const probe_series *series, blind_row culprit, closeness worst,
                    verdict *outcome) {
    if (worst == OFF)
        verdict_set(
            outcome, VERDICT_WRONG,
            "it is wrong in another product, which was chosen to show what this one cannot: "
            "row %" PRId64 " is off where x is random in %s of the columns, and alpha is %g",
            culprit.row + 1, series->part_count > 1 ? "a part" : "all", series->problem.alpha.re);
    else
        verdict_set(outcome, VERDICT_UNDECIDED,
                    "in %s, rounding or underflow could hide a lost entry of row %" PRId64,
                    type_names[series->bounds.y.type], culprit.row + 1);
}

static spb_status run_series(probe_series *series, probed_kernel kernel, verdict *outcome,
                             spb_error *error) {
    const spb_matrix *a = series->bounds.host.a;
    int64_t width = series->bounds.y.cols, vectors_passed = 0;
    double work = (double)(a->nnz + a->rows + a->cols) * (double)width;
    int calls_left = (int)fmin(fmax(MOST_PRODUCTS / work, FEWEST_CALLS), MOST_CALLS);
    while (series->part < series->part_count) {
        blind_row culprit;
        fill_x(series, vectors_passed);
        RETURN_IF_FAILED(kernel.run(kernel.context, &series->problem, &series->result, error));
        closeness worst = judge_rows(series, &culprit);
        if (worst == OFF || --calls_left == 0 || (worst == NOISY && !split_part(series, culprit))) {
            explain(series, culprit, worst, outcome);
            break;
        }
        vectors_passed = worst == NOISY ? 0 : vectors_passed + width;
        if (worst == PROVEN || vectors_passed >= VECTORS) {
            series->part++;
            vectors_passed = 0;
        }
    }
    return SPB_OK;
}

spb_status probe_dense(const spb_problem *host, reference *expected, probed_kernel kernel,
                       verdict *outcome, spb_error *error) {
    RETURN_IF_FAILED(blind_rows_find(expected, error));
    if (expected->blind_count == 0)
        return SPB_OK;
    probe_series series;
    spb_status status = begin_series(host, expected, &series, error);
    if (status == SPB_OK)
        status = run_series(&series, kernel, outcome, error);
    free((void *)series.problem.x);
    free(series.problem.y);
    free(series.part_of_column);
    op_result_free(&series.result);
    return status;
}
