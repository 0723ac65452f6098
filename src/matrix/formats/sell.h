/* In sliced ELLPACK a slice is as wide as its longest row, padded with column -1 and value 0. */
#ifndef MATRIX_FORMATS_SELL_H
#define MATRIX_FORMATS_SELL_H

#include "matrix/matrix.h"

spb_status csr_to_sell(const spb_matrix *csr, format_spec spec, spb_matrix *sell, spb_error *error);

/* Counts how many values SELL would store. */
int64_t sell_stored(const spb_matrix *csr, int64_t slice);

#endif
