#include "ops/ordering.h"

#include "base/error.h"
#include "matrix/matrix.h"

spb_status ordering_make(const op_inputs *given, reorder_kind kind, ordering *made,
                         spb_error *error) {
    *made = (ordering){.kind = kind, .inputs = *given};
    if (kind == REORDER_NONE)
        return SPB_OK;
    RETURN_IF_FAILED(reorder(given->a, kind, &made->a, error));
    if (op_inputs_b(given) != given->a)
        RETURN_IF_FAILED(csr_permute(&given->b, &made->a.order, PERMUTE_ROWS, &made->b, error));
    made->inputs.a = &made->a.csr;
    made->inputs.b = made->b;
    made->inputs.order = &made->a.order;
    return SPB_OK;
}

void ordering_free(ordering *made) {
    reordered_free(&made->a);
    matrix_free(&made->b);
}

spb_status ordering_restore(const ordering *of, op_result *result, spb_error *error) {
    if (of->kind == REORDER_NONE)
        return SPB_OK;
    permutation back = permutation_inverse(&of->a.order);
    if (result->y)
        return dense_permute(result->shape, &back, &result->y, error);
    bool b_is_a = op_inputs_b(&of->inputs) == of->inputs.a;
    spb_matrix permuted = result->c;
    spb_status status = csr_permute(
        &permuted, &back, b_is_a ? PERMUTE_ROWS_AND_COLUMNS : PERMUTE_ROWS, &result->c, error);
    matrix_free(&permuted);
    return status;
}
