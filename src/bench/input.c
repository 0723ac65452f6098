#include "bench/input.h"

#include "base/error.h"
#include "device/place.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/formats/csr.h"

#include <math.h>
#include <stdio.h>

static spb_status convert(const spb_matrix *coo, const converter *by, input *loaded,
                          spb_error *error) {
    format_spec csr = {.format = SPB_CSR};
    if (by->place == SPB_HOST)
        return timed_conversion(by, coo, csr, &loaded->csr, &loaded->to_csr_us, error);
    spb_status status;
    spb_matrix uploaded = {0}, converted = {0};
    TRY(timed_transfer(coo, &uploaded, &loaded->upload_us, error));
    TRY(timed_conversion(by, &uploaded, csr, &converted, &loaded->to_csr_us, error));
    TRY(matrix_transfer(&converted, &loaded->csr, error));
done:
    matrix_release(&uploaded);
    matrix_release(&converted);
    return status;
}

/* Takes over `matrix`. The reference needs CSR on the host whatever else runs. */
static spb_status assemble(spb_matrix *matrix, const settings *wanted, input *loaded,
                           spb_error *error) {
    if (matrix->format == SPB_CSR) {
        loaded->csr = *matrix;
        return SPB_OK;
    }
    spb_status status;
    TRY(convert(matrix, converter_for(wanted->convert, SPB_HOST), loaded, error));
    TRY(overflow_check(matrix, &loaded->csr, error));
done:
    matrix_free(matrix);
    if (status != SPB_OK) {
        matrix_free(&loaded->csr);
        error_prefix(error, "%s", loaded->name);
    }
    return status;
}

spb_status input_load(const char *name, const settings *wanted, const observer *watcher,
                      input *loaded, spb_error *error) {
    loaded_matrix found;
    *loaded = (input){.name = name};
    RETURN_IF_FAILED(load_matrix(name, &wanted->load, watcher, &found, error));
    loaded->reader = found.reader;
    snprintf(loaded->assumed, sizeof loaded->assumed, "%s", found.assumed);
    loaded->parse_us = found.load_us;
    observer_progress(watcher, -1, "converting %s to CSR", name);
    return assemble(&found.matrix, wanted, loaded, error);
}

spb_status input_copy(const char *name, const spb_matrix *given, const settings *wanted,
                      input *loaded, spb_error *error) {
    spb_matrix coo = {0};
    *loaded = (input){.name = name, .parse_us = NAN};
    spb_status status = csr_to_wide_coo(given, &coo, error);
    if (status == SPB_OK)
        status = load_tile(&coo, &wanted->load, error);
    if (status == SPB_OK)
        return assemble(&coo, wanted, loaded, error);
    matrix_free(&coo);
    error_prefix(error, "%s", name);
    return status;
}
