#include "bench/operands.h"

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "base/value.h"
#include "bench/platform.h"
#include "bench/staging.h"
#include "bench/vectors.h"
#include "device/place.h"

#include <stdlib.h>

static spb_status make_vectors(const input *loaded, const settings *wanted, spb_problem *problem,
                               spb_error *error) {
    RETURN_IF_FAILED(vector_make(wanted->x, &loaded->x, dense_x(problem),
                                 random_bits(wanted->seed, RANDOM_X), (void **)&problem->x, error));
    return vector_make(wanted->y, &loaded->y, dense_y(problem), random_bits(wanted->seed, RANDOM_Y),
                       &problem->y, error);
}

/* The reference starts from the rounded values, so verification would not show this loss. */
static void warn_of_underflow(const input *loaded, const spb_matrix *cast,
                              const observer *watcher) {
    int64_t lost = 0;
#pragma omp parallel for reduction(+ : lost) if (cast->nnz > 65536)
    for (int64_t at = 0; at < cast->nnz; at++)
        lost += scalar_is_zero(value_get(cast->type, cast->values, at)) &&
                !scalar_is_zero(value_get(loaded->csr.type, loaded->csr.values, at));
    if (lost > 0)
        observer_warn(watcher, "%s: %s of %s values are too small for %s, and became 0",
                      loaded->name, text_count(lost).text, text_count(cast->nnz).text,
                      type_names[cast->type]);
}

static spb_status make_b(const input *loaded, operands *made, spb_error *error) {
    const spb_matrix *a = made->problem.a;
    made->problem.b = a;
    if (input_b(loaded) == &loaded->csr)
        return SPB_OK;
    made->problem.b = &made->b[SPB_HOST].matrix;
    return matrix_cast(&loaded->b, a->type, a->index, &made->b[SPB_HOST].matrix, error);
}

spb_status operands_make(const input *loaded, const settings *wanted, operand_kind kind,
                         const observer *watcher, operands *made, spb_error *error) {
    spb_type result_type = type_of_result(kind.type);
    *made = (operands){.convert = wanted->convert, .coo_upload_us = loaded->upload_us};
    staged_matrix *csr = &made->csr[SPB_HOST];
    *csr = (staged_matrix){loaded->csr, converter_for(made->convert, SPB_HOST), 0, NAN, false};
    made->owns_host_csr = kind.type != loaded->csr.type || kind.index != loaded->csr.index;
    if (made->owns_host_csr)
        RETURN_IF_FAILED(matrix_cast(&loaded->csr, kind.type, kind.index, &csr->matrix, error));
    if (kind.type != loaded->csr.type)
        warn_of_underflow(loaded, &csr->matrix, watcher);

    bool only_transposes = wanted->trans == SPB_H && !type_is_complex(kind.type);
    made->problem = (spb_problem){.a = &csr->matrix,
                                  .alpha = value_rounded(result_type, wanted->alpha),
                                  .beta = value_rounded(result_type, wanted->beta),
                                  .deterministic = wanted->deterministic,
                                  .trans = only_transposes ? SPB_T : wanted->trans,
                                  .nrhs = kind.nrhs,
                                  .layout = kind.layout};
    return wanted->op == SPB_SPGEMM ? make_b(loaded, made, error)
                                    : make_vectors(loaded, wanted, &made->problem, error);
}

spb_status operands_expect(operands *made, spb_error *error) {
    spb_problem plain = made->problem;
    const staged_matrix *staged;
    RETURN_IF_FAILED(stage_matrix(made, (format_spec){.format = SPB_CSR}, SPB_HOST,
                                  plain.trans != SPB_N, &staged, error));
    plain.a = &staged->matrix;
    plain.trans = SPB_N;
    return reference_compute(&plain, &made->expected, error);
}

void operands_free(operands *made) {
    for (int place = SPB_HOST; place <= SPB_DEVICE; place++) {
        if (made->owns_host_csr || place == SPB_DEVICE)
            matrix_release(&made->csr[place].matrix);
        matrix_release(&made->transposed[place].matrix);
        matrix_release(&made->latest[place].matrix);
        matrix_release(&made->b[place].matrix);
    }
    free((void *)made->problem.x);
    free(made->problem.y);
    reference_free(&made->expected);
    *made = (operands){0};
}
