/* Records as JSON Lines and as CSV, both from one table of fields. */
#ifndef REPORT_FIELDS_H
#define REPORT_FIELDS_H

#include "bench/record.h"

#include <stdio.h>

spb_status print_json(FILE *out, const record *result, spb_error *error);
spb_status print_csv(FILE *out, const record *result, spb_error *error);
void print_csv_header(FILE *out);

#endif
