/* What a matrix would take in each format. */
#ifndef REPORT_INFO_FORMAT_SIZES_H
#define REPORT_INFO_FORMAT_SIZES_H

#include "bench/settings.h"

typedef struct {
    spb_type type;
    spb_format format;
    int64_t block;      /* of BSR or SELL, else 0 */
    double bytes, fill; /* `fill` is NaN if the matrix has no entries */
    bool is_auto_block;
} format_size;

typedef struct {
    format_size *items; /* for free(), also after a failure; those of one type are neighbours */
    int count;
} format_sizes;

/* For the settings' types, slices and blocks. */
spb_status format_sizes_list(const spb_matrix *csr, const settings *wanted, format_sizes *sizes,
                             spb_error *error);

#endif
