#include "base/observer.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_MESSAGE = 2048 };

void observer_warn(const observer *to, const char *format, ...) {
    if (!to || !to->warn)
        return;
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    to->warn(to->context, message);
}

void observer_progress(const observer *to, double fraction, const char *format, ...) {
    if (!to || !to->progress)
        return;
    char activity[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(activity, sizeof activity, format, arguments);
    va_end(arguments);
    to->progress(activity, fraction);
}
