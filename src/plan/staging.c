#include "plan/staging.h"

#include "base/error.h"
#include "device/place.h"

#include <math.h>

staging staging_of(const spb_problem *problem, convert_choice convert, double coo_upload_us) {
    spb_place home = problem->a->place;
    staging store = {.home = home,
                     .trans = problem->trans,
                     .b_is_a = problem->b == problem->a,
                     .convert = convert,
                     .coo_upload_us = coo_upload_us};
    store.csr[home] = (staged_matrix){
        .matrix = *problem->a, .converter = converter_for(convert, home), .upload_us = NAN};
    if (problem->b && !store.b_is_a)
        store.b[home].matrix = *problem->b;
    return store;
}

void staging_free(staging *store) {
    for (spb_place place = SPB_HOST; place <= SPB_DEVICE; place++) {
        if (place != store->home) {
            matrix_release(&store->csr[place].matrix);
            matrix_release(&store->b[place].matrix);
        }
        matrix_release(&store->transposed[place].matrix);
        matrix_release(&store->latest[place].matrix);
    }
}

static spb_status provide_copy(const staging *store, staged_matrix by_place[2], spb_place place,
                               spb_error *error) {
    staged_matrix *copy = &by_place[place];
    if (place == store->home || copy->matrix.values)
        return SPB_OK;
    copy->converter = by_place[store->home].converter;
    return timed_transfer(&by_place[store->home].matrix, &copy->matrix, &copy->upload_us, error);
}

static spb_status provide_csr(staging *store, spb_place place, spb_error *error) {
    RETURN_IF_FAILED(provide_copy(store, store->csr, place, error));
    /* A program that converts on the GPU uploads COO instead. */
    if (place == SPB_DEVICE && store->csr[place].converter->place == SPB_DEVICE)
        store->csr[place].upload_us = store->coo_upload_us;
    return SPB_OK;
}

/* Moves what a converter made to where it is needed, and adds what its source had cost. */
static spb_status move_into_place(staged_matrix *staged, const staged_matrix *source,
                                  spb_place place, spb_error *error) {
    staged->convert_us += source->convert_us;
    staged->upload_us = source->upload_us;
    if (staged->converter->place == place)
        return SPB_OK;
    spb_matrix converted = staged->matrix;
    double copy_us;
    spb_status status = timed_transfer(&converted, &staged->matrix, &copy_us, error);
    if (place == SPB_DEVICE)
        staged->upload_us = copy_us;
    matrix_release(&converted);
    return status;
}

static spb_status provide_transposed(staging *store, spb_place place, spb_error *error) {
    staged_matrix *staged = &store->transposed[place];
    if (staged->matrix.values)
        return SPB_OK;
    const converter *method = converter_for(store->convert, place);
    *staged = (staged_matrix){.converter = method, .is_transposed = true};
    RETURN_IF_FAILED(provide_csr(store, method->place, error));
    const staged_matrix *source = &store->csr[method->place];
    RETURN_IF_FAILED(timed_transpose(method, &source->matrix, store->trans, &staged->matrix,
                                     &staged->convert_us, error));
    return move_into_place(staged, source, place, error);
}

static spb_status stage_csr(staging *store, spb_place place, bool is_transposed,
                            const staged_matrix **staged, spb_error *error) {
    *staged = is_transposed ? &store->transposed[place] : &store->csr[place];
    return is_transposed ? provide_transposed(store, place, error)
                         : provide_csr(store, place, error);
}

static bool holds(const staged_matrix *staged, format_spec spec, bool is_transposed) {
    const spb_matrix *matrix = &staged->matrix;
    return matrix->values && matrix->format == spec.format && matrix->block == spec.block &&
           matrix->column_blocks == spec.column_blocks && staged->is_transposed == is_transposed;
}

spb_status stage_a(staging *store, format_spec spec, spb_place place, bool is_transposed,
                   const staged_matrix **staged, spb_error *error) {
    staged_matrix *latest = &store->latest[place];
    *staged = latest;
    if (holds(latest, spec, is_transposed))
        return SPB_OK;
    matrix_release(&latest->matrix);
    if (format_starts_from_csr(spec.format))
        return stage_csr(store, place, is_transposed, staged, error);
    /* cuSPARSE has no routine for SELL, and the record must not say that it ran one. */
    bool stands_in = store->convert == CONVERT_CUSPARSE && spec.format == SPB_SELL;
    const converter *method = converter_for(stands_in ? CONVERT_DEVICE : store->convert, place);
    const staged_matrix *source;
    *latest = (staged_matrix){.converter = method, .is_transposed = is_transposed};
    RETURN_IF_FAILED(stage_csr(store, method->place, is_transposed, &source, error));
    RETURN_IF_FAILED(timed_conversion(method, &source->matrix, spec, &latest->matrix,
                                      &latest->convert_us, error));
    return move_into_place(latest, source, place, error);
}

spb_status stage_b(staging *store, spb_place place, const spb_matrix **b, double *upload_us,
                   spb_error *error) {
    RETURN_IF_FAILED(store->b_is_a ? provide_csr(store, place, error)
                                   : provide_copy(store, store->b, place, error));
    *b = store->b_is_a ? &store->csr[place].matrix : &store->b[place].matrix;
    *upload_us = store->b[place].upload_us;
    return SPB_OK;
}
