#include "matrix/reorder/reorder.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/text.h"
#include "matrix/matrix.h"
#include "matrix/reorder/rcm.h"

const char *const reorder_names[] = {[REORDER_NONE] = "none", [REORDER_RCM] = "rcm", NULL};

spb_status reorder_check(const spb_matrix *csr, reorder_kind kind, spb_error *error) {
    if (kind == REORDER_NONE || csr->rows == csr->cols)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "--reorder=%s needs a square matrix, and this is %s x %s",
                reorder_names[kind], text_count(csr->rows).text, text_count(csr->cols).text);
}

spb_status reorder(const spb_matrix *csr, reorder_kind kind, reordered_matrix *made,
                   spb_error *error) {
    double start = machine_now_us();
    *made = (reordered_matrix){0};
    RETURN_IF_FAILED(reorder_check(csr, kind, error));
    RETURN_IF_FAILED(rcm_order(csr, &made->order, error));
    RETURN_IF_FAILED(csr_permute(csr, &made->order, PERMUTE_ROWS_AND_COLUMNS, &made->csr, error));
    made->microseconds = machine_now_us() - start;
    return SPB_OK;
}

void reordered_free(reordered_matrix *made) {
    permutation_free(&made->order);
    matrix_free(&made->csr);
}
