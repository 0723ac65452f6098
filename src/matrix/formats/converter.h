/* A converter takes COO to CSR, and CSR to any format. All converters give identical arrays. */
#ifndef MATRIX_FORMATS_CONVERTER_H
#define MATRIX_FORMATS_CONVERTER_H

#include "matrix/matrix.h"

/* Input and output are both in `place`. The caller frees the output, also after a failure. */
typedef struct {
    const char *name;
    spb_place place;
    spb_status (*coo_to_csr)(const spb_matrix *coo, spb_matrix *csr, spb_error *error);
    spb_status (*from_csr)(const spb_matrix *csr, format_spec spec, spb_matrix *to,
                           spb_error *error);
} converter;

extern const converter host_converter;

/* Finds the size that `csr` would have in another format, without building it. */
spb_status converted_shape(const spb_matrix *csr, format_spec spec, spb_matrix *shape,
                           spb_error *error);

#endif
