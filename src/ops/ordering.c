#include "ops/ordering.h"

#include "base/error.h"
#include "matrix/matrix.h"

spb_status ordering_make(const op_inputs *inputs, reorder_kind kind, ordering *self,
                         spb_error *error) {
    *self = (ordering){.kind = kind, .inputs = *inputs};
    if (kind == REORDER_NONE)
        return SPB_OK;
    RETURN_IF_FAILED(reorder(inputs->a, kind, &self->a, error));
    if (op_inputs_b(inputs) != inputs->a)
        RETURN_IF_FAILED(csr_permute(&inputs->b, &self->a.order, PERMUTE_ROWS, &self->b, error));
    self->inputs.a = &self->a.csr;
    self->inputs.b = self->b;
    self->inputs.order = &self->a.order;
    return SPB_OK;
}

void ordering_free(ordering *self) {
    reordered_free(&self->a);
    matrix_free(&self->b);
}

spb_status ordering_restore(const ordering *self, op_result *result, spb_error *error) {
    if (self->kind == REORDER_NONE)
        return SPB_OK;
    permutation inverse = permutation_inverse(&self->a.order);
    if (result->y)
        return dense_permute(result->shape, &inverse, &result->y, error);
    bool b_is_a = op_inputs_b(&self->inputs) == self->inputs.a;
    spb_matrix permuted = result->c;
    spb_status status = csr_permute(
        &permuted, &inverse, b_is_a ? PERMUTE_ROWS_AND_COLUMNS : PERMUTE_ROWS, &result->c, error);
    matrix_free(&permuted);
    return status;
}
