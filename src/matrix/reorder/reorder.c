#include "matrix/reorder/reorder.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/text.h"
#include "matrix/matrix.h"

const char *const reorder_names[] = {[REORDER_NONE] = "none", [REORDER_RCM] = "rcm", NULL};

spb_status reorder_check(const spb_matrix *csr, reorder_kind kind, spb_error *error) {
    if (kind == REORDER_NONE || csr->rows == csr->cols)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "--reorder=%s needs a square matrix, and this is %s x %s",
                reorder_names[kind], text_count(csr->rows).text, text_count(csr->cols).text);
}

spb_status reorder(const spb_matrix *csr, reorder_kind kind, reordered_matrix *result,
                   spb_error *error) {
    double start = machine_now_us();
    *result = (reordered_matrix){0};
    RETURN_IF_FAILED(reorder_check(csr, kind, error));
    RETURN_IF_FAILED(rcm_order(csr, &result->order, error));
    RETURN_IF_FAILED(
        csr_permute(csr, &result->order, PERMUTE_ROWS_AND_COLUMNS, &result->csr, error));
    result->microseconds = machine_now_us() - start;
    return SPB_OK;
}

void reordered_free(reordered_matrix *result) {
    permutation_free(&result->order);
    matrix_free(&result->csr);
}
