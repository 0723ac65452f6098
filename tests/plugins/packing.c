/*
 * A packed kernel that names the symmetry that most values have, and keeps a copy of them all.
 * $LOSS makes it lose what a careless packing would.
 */
#include "spbench.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DICTIONARY = 255 };

static bool loses(const char *what) {
    const char *loss = getenv("LOSS");
    return loss && strcmp(loss, what) == 0;
}

static int twin_of(const spb_matrix *a, int row, int at) {
    const int *offsets = a->offsets, *cols = a->col_index;
    int length = cols[at] < a->rows ? offsets[cols[at] + 1] - offsets[cols[at]] : 0;
    for (int i = 0; i < length && i < 30; i++)
        if (cols[offsets[cols[at]] + i] == row)
            return offsets[cols[at]] + i;
    return at;
}

static bool is_next_to(double one, double other) {
    return one != other && nextafter(one, other) == other;
}

/* Gives a value back from its twin and a byte, as if that held a difference of 128 too. */
static double through_byte(double value, double twin) {
    uint64_t bits, twin_bits;
    memcpy(&bits, &value, sizeof bits);
    memcpy(&twin_bits, &twin, sizeof bits);
    bits -= bits - twin_bits == 128 ? 256 : 0;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static const char *mirror(const spb_matrix *a, double *values) {
    const int *offsets = a->offsets;
    int same = 0, negated = 0;
    for (int row = 0; row < a->rows; row++)
        for (int at = offsets[row]; at < offsets[row + 1]; at++) {
            int twin = twin_of(a, row, at);
            same += twin != at && values[twin] == values[at];
            negated += values[twin] == -values[at];
            if (loses("twin") && is_next_to(values[at], values[twin]))
                values[at] = values[twin];
            if (loses("residual"))
                values[at] = through_byte(values[at], values[twin]);
        }
    return negated > same && !loses("skew") ? "skew" : "sym";
}

/* With one entry too few, the dictionary's last value stands in for the next. */
static void shorten_dictionary(double *values, int64_t count) {
    double seen[DICTIONARY + 1];
    int distinct = 0;
    for (int64_t at = 0; at < count; at++) {
        int code = 0;
        while (code < distinct && seen[code] != values[at])
            code++;
        if (code > DICTIONARY)
            return;
        seen[code] = values[at];
        distinct += code == distinct;
    }
    for (int64_t at = 0; at < count && distinct > DICTIONARY; at++)
        if (values[at] == seen[DICTIONARY])
            values[at] = seen[DICTIONARY - 1];
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)kernel, (void)error;
    const spb_matrix *a = problem->a;
    double *values = plan->state = malloc((a->nnz + 1) * sizeof *values);
    if (!values)
        return SPB_NO_MEMORY;
    memcpy(values, a->values, a->nnz * sizeof *values);
    snprintf(plan->variant, sizeof plan->variant, "mirror+%s", mirror(a, values));
    if (loses("dictionary"))
        shorten_dictionary(values, a->nnz);
    bool loses_nan = loses("nan"), loses_sign = loses("infinity");
    for (int64_t at = 0; at < a->nnz; at++)
        if ((loses_nan && isnan(values[at])) || (loses_sign && isinf(values[at])))
            values[at] = INFINITY;
    return SPB_OK;
}

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    (void)error;
    const int *offsets = problem->a->offsets, *cols = problem->a->col_index;
    const double *values = state, *x = problem->x;
    double *y = problem->y;
    for (int row = 0; row < problem->a->rows; row++) {
        double sum = 0;
        for (int at = offsets[row + 1] - 1; at >= offsets[row]; at--)
            sum += values[at] * x[cols[at]];
        y[row] = problem->alpha.re * sum + (problem->beta.re ? problem->beta.re * y[row] : 0);
    }
    return SPB_OK;
}

static const spb_kernel kernels[] = {{.backend = "packing",
                                      .alg = "mirror",
                                      .format = SPB_PACKED,
                                      .types = SPB_BIT(SPB_F64),
                                      .indices = SPB_BIT(SPB_I32),
                                      .prepare = prepare,
                                      .run = run,
                                      .release = free}};

SPB_PLUGIN(kernels);
