#include "bench/operands.h"

#include "base/error.h"
#include "base/random.h"
#include "base/value.h"
#include "bench/conversion.h"
#include "bench/platform.h"
#include "bench/vectors.h"
#include "device/place.h"

#include <math.h>
#include <stdlib.h>

spb_status operands_make(const input *loaded, const settings *wanted, spb_type type,
                         spb_index index, const observer *watcher, operands *made,
                         spb_error *error) {
    spb_type result_type = type_of_result(type);
    *made = (operands){.convert = wanted->convert, .coo_upload_us = loaded->upload_us};
    staged_matrix *csr = &made->csr[SPB_HOST];
    *csr = (staged_matrix){loaded->csr, converter_for(made->convert, SPB_HOST), 0, NAN};
    made->owns_host_csr = type != loaded->csr.type || index != loaded->csr.index;
    if (made->owns_host_csr)
        RETURN_IF_FAILED(matrix_cast(&loaded->csr, type, index, &csr->matrix, error));

    spb_problem *problem = &made->problem;
    *problem = (spb_problem){.a = &csr->matrix,
                             .alpha = value_rounded(result_type, wanted->alpha),
                             .beta = value_rounded(result_type, wanted->beta),
                             .deterministic = wanted->deterministic};
    RETURN_IF_FAILED(vector_make(wanted->x, type, csr->matrix.cols,
                                 random_bits(wanted->seed, RANDOM_X), watcher, (void **)&problem->x,
                                 error));
    RETURN_IF_FAILED(vector_make(wanted->y, result_type, csr->matrix.rows,
                                 random_bits(wanted->seed, RANDOM_Y), watcher, &problem->y, error));
    return reference_compute(problem, &made->expected, error);
}

void operands_free(operands *made) {
    if (made->owns_host_csr)
        matrix_release(&made->csr[SPB_HOST].matrix);
    matrix_release(&made->csr[SPB_DEVICE].matrix);
    matrix_release(&made->latest[SPB_HOST].matrix);
    matrix_release(&made->latest[SPB_DEVICE].matrix);
    free((void *)made->problem.x);
    free(made->problem.y);
    reference_free(&made->expected);
    *made = (operands){0};
}

static spb_status stage_csr(operands *made, spb_place place, spb_error *error) {
    staged_matrix *csr = &made->csr[place];
    if (csr->matrix.values)
        return SPB_OK;
    csr->by = made->csr[SPB_HOST].by;
    RETURN_IF_FAILED(
        timed_transfer(&made->csr[SPB_HOST].matrix, &csr->matrix, &csr->upload_us, error));
    /* A program that converts on the GPU uploads COO instead. */
    if (csr->by->place == SPB_DEVICE)
        csr->upload_us = made->coo_upload_us;
    return SPB_OK;
}

static bool holds(const staged_matrix *staged, format_spec spec) {
    const spb_matrix *matrix = &staged->matrix;
    return matrix->values && matrix->format == spec.format && matrix->block == spec.block &&
           matrix->column_blocks == spec.column_blocks;
}

static spb_status stage_format(operands *made, format_spec spec, spb_place place,
                               spb_error *error) {
    if (holds(&made->latest[place], spec))
        return SPB_OK;
    staged_matrix *staged = &made->latest[place];
    matrix_release(&staged->matrix);
    /* cuSPARSE has no routine for SELL, and the record must not say that it ran one. */
    bool stands_in = made->convert == CONVERT_CUSPARSE && spec.format == SPB_SELL;
    const converter *by = staged->by =
        converter_for(stands_in ? CONVERT_DEVICE : made->convert, place);
    RETURN_IF_FAILED(stage_csr(made, by->place, error));
    staged->upload_us = made->csr[by->place].upload_us;
    spb_matrix converted;
    RETURN_IF_FAILED(timed_conversion(by, &made->csr[by->place].matrix, spec, &converted,
                                      &staged->convert_us, error));
    if (by->place == place) {
        staged->matrix = converted;
        return SPB_OK;
    }
    double copy_us;
    spb_status status = timed_transfer(&converted, &staged->matrix, &copy_us, error);
    if (place == SPB_DEVICE)
        staged->upload_us = copy_us;
    matrix_release(&converted);
    return status;
}

spb_status operands_stage(operands *made, format_spec spec, spb_place place,
                          const staged_matrix **staged, spb_error *error) {
    if (spec.format == SPB_CSR || spec.format == SPB_TUNED) {
        matrix_release(&made->latest[place].matrix);
        *staged = &made->csr[place];
        return stage_csr(made, place, error);
    }
    *staged = &made->latest[place];
    return stage_format(made, spec, place, error);
}
