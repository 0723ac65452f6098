#include "bench/operands.h"

#include "base/error.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "ops/dense_inputs.h"

#include <stdio.h>
#include <stdlib.h>

spb_status operands_make(const op_inputs *inputs, operand_kind kind, convert_choice convert,
                         double coo_upload_us, operands *self, spb_error *error) {
    const spb_matrix *a = inputs->a;
    *self = (operands){.storage = kind.storage};
    if (kind.type != a->type || kind.index != a->index ||
        storage_narrows(kind.storage, kind.type)) {
        RETURN_IF_FAILED(matrix_cast(a, kind.type, kind.index, &self->cast_a, error));
        a = &self->cast_a;
    }
    spb_type result_type = type_of_result(kind.type);
    bool only_transposes = inputs->trans == SPB_H && !type_is_complex(kind.type);
    self->problem = (spb_problem){.a = a,
                                  .alpha = value_rounded(result_type, inputs->alpha),
                                  .beta = value_rounded(result_type, inputs->beta),
                                  .trans = only_transposes ? SPB_T : inputs->trans,
                                  .nrhs = kind.nrhs,
                                  .layout = kind.layout};
    RETURN_IF_FAILED(
        operations[inputs->op]->make_operands(inputs, &self->problem, &self->own_matrix, error));
    self->matrices = staging_of(&self->problem, convert, coo_upload_us);
    return SPB_OK;
}

spb_status operands_expect(const op_inputs *inputs, operands *self, spb_error *error) {
    spb_problem untransposed = self->problem;
    const staged_matrix *staged;
    value_span values = span_of_values(self->problem.a);
    double largest = 0;
    if (storage_narrows(self->storage, values.type))
        RETURN_IF_FAILED(span_round(values, self->storage, values, &largest, NULL, error));
    RETURN_IF_FAILED(stage_a(&self->matrices, (format_spec){.format = SPB_CSR}, SPB_HOST,
                             untransposed.trans != SPB_N, &staged, error));
    untransposed.a = &staged->matrix;
    untransposed.trans = SPB_N;
    RETURN_IF_FAILED(
        operations[inputs->op]->compute_reference(&untransposed, &self->expected, error));
    if (type_overflows(self->storage, largest))
        snprintf(self->expected.unverifiable, sizeof self->expected.unverifiable,
                 "the matrix has values up to %.3g, which overflow --storage=%s", largest,
                 type_names[self->storage]);
    self->expected.has_random_vectors =
        vector_is_random(inputs->x_name) &&
        (scalar_is_zero(inputs->beta) || vector_is_random(inputs->y_name));
    self->problem.products = self->expected.products;
    return SPB_OK;
}

void operands_free(operands *self) {
    staging_free(&self->matrices);
    matrix_free(&self->cast_a);
    matrix_free(&self->own_matrix);
    free((void *)self->problem.x);
    free(self->problem.y);
    reference_free(&self->expected);
    op_result_free(&self->latest_c);
    *self = (operands){0};
}
