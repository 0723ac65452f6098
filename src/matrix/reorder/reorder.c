#include "matrix/reorder/reorder.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/text.h"
#include "matrix/matrix.h"

const char *const reorder_names[] = {
    [REORDER_NONE] = "none", [REORDER_RCM] = "rcm", [REORDER_MULTICOLOR] = "multicolor", NULL};

spb_status reorder_check(const spb_matrix *csr, reorder_kind kind, spb_error *error) {
    if (kind == REORDER_NONE || csr->rows == csr->cols)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "--reorder=%s needs a square matrix, and this is %s x %s",
                reorder_names[kind], text_count(csr->rows).text, text_count(csr->cols).text);
}

static spb_status find_order(const spb_matrix *csr, reorder_kind kind, permutation *order,
                             spb_error *error) {
    spb_status status;
    spb_matrix undirected = {0};
    const spb_matrix *adjacency = pattern_seems_symmetric(csr) ? csr : &undirected;
    *order = (permutation){.size = csr->rows};
    if (adjacency == &undirected)
        TRY(pattern_add_transpose(csr, &undirected, error));
    TRY(ALLOC(order->old_of_new, csr->rows, error));
    TRY(ALLOC(order->new_of_old, csr->rows + 1, error));
    TRY((kind == REORDER_RCM ? rcm_order : multicolor_order)(adjacency, order->old_of_new,
                                                             order->new_of_old, error));
    for (int64_t row = 0; row < csr->rows; row++)
        order->new_of_old[order->old_of_new[row]] = row;
done:
    matrix_free(&undirected);
    return status;
}

spb_status reorder(const spb_matrix *csr, reorder_kind kind, reordered_matrix *result,
                   spb_error *error) {
    double start = machine_now_us();
    *result = (reordered_matrix){0};
    RETURN_IF_FAILED(reorder_check(csr, kind, error));
    RETURN_IF_FAILED(find_order(csr, kind, &result->order, error));
    RETURN_IF_FAILED(
        csr_permute(csr, &result->order, PERMUTE_ROWS_AND_COLUMNS, &result->csr, error));
    result->microseconds = machine_now_us() - start;
    return SPB_OK;
}

void reordered_free(reordered_matrix *result) {
    permutation_free(&result->order);
    matrix_free(&result->csr);
}
