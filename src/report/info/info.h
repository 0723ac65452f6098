/* All that `spbench info` says of a matrix, and its two forms. */
#ifndef REPORT_INFO_INFO_H
#define REPORT_INFO_INFO_H

#include "report/info/advice.h"
#include "report/info/format_sizes.h"

#include <stdio.h>

typedef struct {
    const char *name, *assumed;
    diagnosis found;
    format_sizes sizes;
    advice_list advice;
} matrix_info;

void print_info_text(FILE *out, const matrix_info *info);

/* One object on one line. */
spb_status print_info_json(FILE *out, const matrix_info *info, spb_error *error);

#endif
