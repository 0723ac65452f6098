#include "base/observer.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_MESSAGE = 2048 };

void observer_warn(const observer *watcher, const char *format, ...) {
    if (!watcher || !watcher->warn)
        return;
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    watcher->warn(watcher->context, message);
}

void observer_progress(const observer *watcher, double fraction, const char *format, ...) {
    if (!watcher || !watcher->progress)
        return;
    char activity[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(activity, sizeof activity, format, arguments);
    va_end(arguments);
    watcher->progress(activity, fraction);
}
