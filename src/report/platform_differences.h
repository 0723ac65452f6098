#ifndef REPORT_PLATFORM_DIFFERENCES_H
#define REPORT_PLATFORM_DIFFERENCES_H

#include "record/results.h"

/*
 * Builds an object with {"old": [values], "new": [values]} for each of the platform_fields in which
 * the two sides differ. The caller releases it with json_decref, even after a failure.
 */
spb_status platform_differences(results old, results new, json_t **differences, spb_error *error);

#endif
