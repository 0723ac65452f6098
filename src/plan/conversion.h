/* Timed conversions and copies. */
#ifndef PLAN_CONVERSION_H
#define PLAN_CONVERSION_H

#include "device/value_map.h"
#include "matrix/formats/converter.h"

typedef enum { CONVERT_AUTO, CONVERT_HOST, CONVERT_DEVICE, CONVERT_CUSPARSE } convert_choice;

/* The list ends with NULL. */
extern const char *const convert_names[];

/* With `auto`, a conversion runs where its result is needed. */
const converter *converter_for(convert_choice choice, spb_place destination);

/* Converts COO if `spec` is CSR, and CSR otherwise. `from` is in the converter's place. */
spb_status timed_conversion(const converter *method, const spb_matrix *from, format_spec spec,
                            spb_matrix *to, double *microseconds, spb_error *error);

/* Makes op(A) as CSR. `csr` is in the converter's place. */
spb_status timed_transpose(const converter *method, const spb_matrix *csr, spb_trans trans,
                           spb_matrix *to, double *microseconds, spb_error *error);

spb_status timed_transfer(const spb_matrix *from, spb_matrix *to, double *microseconds,
                          spb_error *error);

/* Finds how the values of CSC, SELL or BSR follow from those of `csr`, in its place. */
spb_status conversion_map(const spb_matrix *csr, format_spec spec, value_map *map,
                          spb_error *error);

#endif
