#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(spb_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_prefix(spb_error *error, const char *format, ...) {
    spb_error context, cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context.message, sizeof context.message, format, arguments);
    va_end(arguments);
    error_format(error, "%s: %s", context.message, cause.message);
}
