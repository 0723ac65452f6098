#include "check/readback.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/formats/csc.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_SHORT_ROW = 20, LAST_COLOUR = 63, LONE_COLUMN = -1, ALL_COLUMNS = -2 };

spb_status colour_columns(const spb_matrix *csr, colouring *colours, spb_error *error) {
    spb_status status;
    spb_matrix columns = {0};
    uint64_t *row_colours = NULL;
    *colours = (colouring){0};
    TRY(csr_transpose(csr, &columns, error));
    TRY(ALLOC(colours->of_column, csr->cols, error));
    TRY(ALLOC_ZEROED(row_colours, csr->rows, error));
    for (int64_t col = 0; col < csr->cols; col++) {
        int64_t start = matrix_offset(&columns, col), end = matrix_offset(&columns, col + 1);
        uint64_t neighbours_colours = 0;
        for (int64_t at = start; at < end; at++)
            if (matrix_row_length(csr, matrix_col(&columns, at)) <= LONGEST_SHORT_ROW)
                neighbours_colours |= row_colours[matrix_col(&columns, at)];
        int colour = __builtin_ctzll(~neighbours_colours | UINT64_C(1) << LAST_COLOUR);
        for (int64_t at = start; at < end; at++)
            row_colours[matrix_col(&columns, at)] |= UINT64_C(1) << colour;
        colours->of_column[col] = (uint8_t)colour;
        if (colour >= colours->count)
            colours->count = colour + 1;
    }
done:
    free(row_colours);
    matrix_free(&columns);
    return status;
}

typedef struct {
    double re, im, size;
    int64_t terms; /* that are not 0 */
    bool is_whole; /* All of the terms are whole numbers. */
} row_sum;

static void add_term(row_sum *sum, spb_scalar value, double factor) {
    double re = value.re * factor, im = value.im * factor;
    if (re == 0 && im == 0)
        return;
    sum->re += re;
    sum->im += im;
    sum->size += fabs(re) + fabs(im);
    sum->terms++;
    sum->is_whole = sum->is_whole && re == floor(re) && im == floor(im);
}

static row_sum sum_row(const spb_problem *host, const double *x, spb_type y_type, int64_t row) {
    const spb_matrix *a = host->a;
    row_sum sum = {.is_whole = true};
    for (int64_t at = matrix_offset(a, row), end = matrix_offset(a, row + 1); at < end; at++)
        add_term(&sum, value_get(a->type, a->values, at), host->alpha.re * x[matrix_col(a, at)]);
    add_term(&sum, value_get(y_type, host->y, row), host->beta.re);
    return sum;
}

/* Complex products may turn an infinity into NaN. The sign of a zero sum is the kernel's own. */
static bool agrees(row_sum sum, spb_scalar result, spb_type type) {
    if (!isfinite(sum.size))
        return type_is_complex(type) ? !scalar_is_finite(result)
               : isnan(sum.re)       ? isnan(result.re)
                                     : result.re == sum.re;
    double unit = precision_of(type).unit;
    bool is_exact = sum.terms <= 1 || (sum.is_whole && sum.size * unit < 1);
    double tolerance = is_exact ? 0 : 4 * (double)(sum.terms + 3) * unit * sum.size;
    return fabs(result.re - sum.re) <= tolerance && fabs(result.im - sum.im) <= tolerance;
}

static spb_status judge(const spb_problem *host, const double *x, const op_result *result,
                        spb_error *error) {
    spb_type type = result->shape.type;
    int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) if (host->a->nnz > 10000)
    for (int64_t row = 0; row < result->shape.rows; row++)
        if (row < first &&
            !agrees(sum_row(host, x, type, row), value_get(type, result->y, row), type))
            first = row;
    if (first == INT64_MAX)
        return SPB_OK;
    row_sum sum = sum_row(host, x, type, first);
    spb_scalar value = value_get(type, result->y, first);
    return FAIL(error, SPB_FAILED,
                "a value does not come back: row %" PRId64 ", a sum of %" PRId64
                ", is (%a, %a), not (%a, %a)",
                first + 1, sum.terms, value.re, value.im, sum.re, sum.im);
}

/* `x` gets the same values as the problem's own. */
static void choose_vectors(const spb_problem *host, const colouring *colours, int64_t lone_column,
                           int colour, double *x) {
    static const double factors[] = {1, -1, 2, -2};
    const spb_matrix *a = host->a;
    memset((void *)host->x, 0, dense_bytes(dense_x(host)));
    memset(host->y, 0, dense_bytes(dense_y(host)));
    for (int64_t col = 0; col < a->cols; col++) {
        bool is_used = colour == LONE_COLUMN
                           ? col == lone_column
                           : colour == ALL_COLUMNS || colour == colours->of_column[col];
        x[col] = is_used ? factors[random_below(RANDOM_X, col, 4)] : 0;
        if (is_used)
            value_set(a->type, (void *)host->x, col, (spb_scalar){x[col], 0});
    }
    for (int64_t row = 0; colour == ALL_COLUMNS && row < a->rows; row++)
        value_set(type_of_result(a->type), host->y, row,
                  (spb_scalar){factors[random_below(RANDOM_Y, row, 4)], 1});
}

spb_status read_values_back(runnable *subject, const colouring *colours, int64_t lone_column,
                            spb_error *error) {
    spb_status status;
    op_result result = {0};
    double *x;
    TRY(ALLOC(x, subject->request.problem.a->cols, error));
    for (int colour = ALL_COLUMNS; colour < colours->count; colour++) {
        choose_vectors(&subject->request.problem, colours, lone_column, colour, x);
        TRY(runnable_hand_over_x(subject, error));
        TRY(runnable_run(subject, &result, error));
        TRY(judge(&subject->request.problem, x, &result, error));
    }
done:
    op_result_free(&result);
    free(x);
    return status;
}
