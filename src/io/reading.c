#include "io/reading.h"

#include "base/arithmetic.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void reading_warn(reading *job, int64_t line, const char *format, ...) {
    if (job->warning_count == MOST_WARNINGS)
        return;
    warning *entry = &job->warnings[job->warning_count++];
    entry->line = line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry->text, sizeof entry->text, format, arguments);
    va_end(arguments);
}

void reading_assume(reading *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->loaded.assumed, sizeof job->loaded.assumed, format, arguments);
    va_end(arguments);
}

spb_status reading_set_shape(reading *job, spb_format format, bool is_complex, int64_t rows,
                             int64_t cols, int64_t entries) {
    int64_t largest = max64(max64(rows, cols), entries);
    if (min64(min64(rows, cols), entries) < 0 || largest >= SIZE_LIMIT)
        return FAIL(&job->why.error, SPB_BAD_INPUT,
                    "it declares %" PRId64 " rows, %" PRId64 " columns and %" PRId64
                    " entries, but none can be negative or reach 2^53",
                    rows, cols, entries);
    job->loaded.matrix =
        matrix_of_size(format, is_complex ? SPB_C128 : SPB_F64, rows, cols, entries);
    return SPB_OK;
}
