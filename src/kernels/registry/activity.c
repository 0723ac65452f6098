#include "kernels/registry/activity.h"

#include <stdarg.h>
#include <stdio.h>

static char own_activity[PLUGIN_ACTIVITY_BYTES];
static char *activity = own_activity;

void plugin_activity_set_buffer(char buffer[PLUGIN_ACTIVITY_BYTES]) {
    activity = buffer;
}

void plugin_activity_begin(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(activity, PLUGIN_ACTIVITY_BYTES, format, arguments);
    va_end(arguments);
}

void plugin_activity_end(void) {
    activity[0] = '\0';
}

const char *plugin_activity(void) {
    return activity;
}
