#include "base/memory.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "ops/probe.h"

double probe_sign(int64_t row, int64_t col) {
    return random_below(0, row, 2) == random_below(0, col, 2) ? 1 : -1;
}

spb_status probe_signs(const spb_matrix *pattern, spb_matrix *signs, spb_error *error) {
    *signs = *pattern;
    signs->values = memory_alloc(pattern->nnz, type_size(pattern->type), error);
    if (!signs->values)
        return SPB_NO_MEMORY;
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t row = 0; row < signs->rows; row++)
        for (int64_t at = matrix_offset(signs, row); at < matrix_offset(signs, row + 1); at++)
            value_set(signs->type, signs->values, at,
                      (spb_scalar){probe_sign(row, matrix_col(signs, at)), 0});
    return SPB_OK;
}

spb_scalar probe_alpha(const spb_problem *host) {
    return (spb_scalar){host->alpha.re == 1 && host->alpha.im == 0 ? 1 : -2, 0};
}

void probe_report_inexact(spb_type type, int64_t terms, short_text position, double value,
                          double exact, verdict *outcome) {
    if ((double)terms > 1 / precision_of(type).unit)
        verdict_set(outcome, VERDICT_UNDECIDED, "in %s, rounding could hide a lost term of %s",
                    type_names[type], position.text);
    else
        verdict_set(outcome, VERDICT_WRONG,
                    "it is wrong in another problem, which was chosen to show what this one "
                    "cannot: with values of 1 and -1, %s is %.17g, not %.17g",
                    position.text, value, exact);
}
