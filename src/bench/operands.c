#include "bench/operands.h"

#include "base/error.h"
#include "base/value.h"
#include "matrix/diagnosis/values.h"
#include "ops/dense_input.h"

#include <stdlib.h>

/* Uniform values in (-1, 1) have a few that are subnormal in f16, and those do no harm. */
static const double MOST_SUBNORMALS = 0.01;

static void warn_of_input(const char *name, const spb_matrix *read, spb_type type,
                          const observer *watcher) {
    if (!name || !read->values)
        return;
    type_fit fit = values_fit(read, type);
    if (fit.vanishing > 0)
        observer_warn(watcher, "%s: %s of %s values are too small for %s, and became 0", name,
                      text_count(fit.vanishing).text, text_count(read->nnz).text, type_names[type]);
    if ((double)fit.subnormal > MOST_SUBNORMALS * (double)read->nnz)
        observer_warn(watcher, "%s: %s of %s values underflow %s, and lost digits", name,
                      text_count(fit.subnormal).text, text_count(read->nnz).text, type_names[type]);
}

/* The reference starts from the rounded values, so verification would not show this loss. */
static void warn_of_underflow(const op_inputs *inputs, spb_type type, const observer *watcher) {
    warn_of_input(inputs->a_name, inputs->a, type, watcher);
    warn_of_input(inputs->b_name, &inputs->b, type, watcher);
    warn_of_input(inputs->x_name, &inputs->x, type, watcher);
    warn_of_input(inputs->y_name, &inputs->y, type_of_result(type), watcher);
}

spb_status operands_make(const op_inputs *inputs, const settings *wanted, operand_kind kind,
                         double coo_upload_us, const observer *watcher, operands *made,
                         spb_error *error) {
    const spb_matrix *a = inputs->a;
    *made = (operands){.op = operations[wanted->op],
                       .has_random_vectors =
                           vector_is_random(inputs->x_name) &&
                           (scalar_is_zero(wanted->beta) || vector_is_random(inputs->y_name))};
    if (kind.type != a->type || kind.index != a->index) {
        RETURN_IF_FAILED(matrix_cast(a, kind.type, kind.index, &made->cast_a, error));
        a = &made->cast_a;
    }
    if (watcher && kind.type != inputs->a->type)
        warn_of_underflow(inputs, kind.type, watcher);

    spb_type result_type = type_of_result(kind.type);
    bool only_transposes = wanted->trans == SPB_H && !type_is_complex(kind.type);
    made->problem = (spb_problem){.a = a,
                                  .alpha = value_rounded(result_type, wanted->alpha),
                                  .beta = value_rounded(result_type, wanted->beta),
                                  .deterministic = wanted->deterministic,
                                  .trans = only_transposes ? SPB_T : wanted->trans,
                                  .nrhs = kind.nrhs,
                                  .layout = kind.layout};
    RETURN_IF_FAILED(made->op->make_operands(inputs, &made->problem, &made->cast_b, error));
    made->matrices = staging_of(&made->problem, wanted->convert, coo_upload_us);
    return SPB_OK;
}

spb_status operands_expect(operands *made, spb_error *error) {
    spb_problem plain = made->problem;
    const staged_matrix *staged;
    RETURN_IF_FAILED(stage_a(&made->matrices, (format_spec){.format = SPB_CSR}, SPB_HOST,
                             plain.trans != SPB_N, &staged, error));
    plain.a = &staged->matrix;
    plain.trans = SPB_N;
    RETURN_IF_FAILED(made->op->compute_reference(&plain, &made->expected, error));
    made->expected.has_random_vectors = made->has_random_vectors;
    made->problem.products = made->expected.products;
    return SPB_OK;
}

void operands_free(operands *made) {
    staging_free(&made->matrices);
    matrix_free(&made->cast_a);
    matrix_free(&made->cast_b);
    free((void *)made->problem.x);
    free(made->problem.y);
    reference_free(&made->expected);
    *made = (operands){0};
}
