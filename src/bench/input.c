#include "bench/input.h"

#include "base/error.h"
#include "device/place.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/formats/csr.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static spb_status convert(const spb_matrix *coo, const converter *method, input *self,
                          spb_error *error) {
    format_spec csr = {.format = SPB_CSR};
    if (method->place == SPB_HOST)
        return timed_conversion(method, coo, csr, &self->csr, &self->to_csr_us, error);
    spb_status status;
    spb_matrix uploaded = {0}, converted = {0};
    TRY(timed_transfer(coo, &uploaded, &self->upload_us, error));
    TRY(timed_conversion(method, &uploaded, csr, &converted, &self->to_csr_us, error));
    TRY(matrix_transfer(&converted, &self->csr, error));
done:
    matrix_release(&uploaded);
    matrix_release(&converted);
    return status;
}

static void drop_imaginary_parts(input *self) {
    double *values = self->csr.values;
    for (int64_t i = 0; i < self->csr.nnz; i++)
        values[i] = values[2 * i];
    self->csr.type = SPB_F64;
    size_t length = strlen(self->assumed);
    snprintf(self->assumed + length, sizeof self->assumed - length,
             "%sthe imaginary parts are dropped", length ? "; " : "");
}

/* Takes over `matrix`. The reference needs CSR on the host whatever else runs. */
static spb_status assemble(spb_matrix *matrix, const settings *options, input *self,
                           spb_error *error) {
    spb_status status = SPB_OK;
    if (matrix->format == SPB_CSR) {
        self->csr = *matrix;
        *matrix = (spb_matrix){0};
    } else {
        TRY(convert(matrix, converter_for(options->convert, SPB_HOST), self, error));
        TRY(overflow_check(matrix, &self->csr, error));
    }
    if (options->real_part && self->csr.type == SPB_C128)
        drop_imaginary_parts(self);
done:
    matrix_free(matrix);
    if (status != SPB_OK) {
        matrix_free(&self->csr);
        error_prefix(error, "%s", self->name);
    }
    return status;
}

spb_status input_load(const char *name, const settings *options, const observer *watcher,
                      input *self, spb_error *error) {
    loaded_matrix file;
    *self = (input){.name = name};
    RETURN_IF_FAILED(load_matrix(name, &options->load, watcher, &file, error));
    self->reader = file.reader;
    snprintf(self->assumed, sizeof self->assumed, "%s", file.assumed);
    self->parse_us = file.load_us;
    observer_progress(watcher, -1, "converting %s to CSR", name);
    return assemble(&file.matrix, options, self, error);
}

spb_status input_copy(const char *name, const spb_matrix *users_csr, const settings *options,
                      input *self, spb_error *error) {
    spb_matrix coo = {0};
    *self = (input){.name = name, .parse_us = NAN};
    spb_status status = csr_to_wide_coo(users_csr, &coo, error);
    if (status == SPB_OK)
        status = load_tile(&coo, &options->load, error);
    if (status == SPB_OK)
        return assemble(&coo, options, self, error);
    matrix_free(&coo);
    error_prefix(error, "%s", name);
    return status;
}
