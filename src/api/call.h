/* What the public functions do on the way in and out, so that the caller notices nothing. */
#ifndef API_CALL_H
#define API_CALL_H

#include "base/observer.h"
#include "spbench.h"

#include <locale.h>

typedef struct {
    spb_error error;
    observer watcher; /* points into the call, which must not move */
    const spb_listener *listener;
    locale_t callers_locale;
    int callers_threads;
} api_call;

/* Numbers get a decimal point until the call ends. `listener` may be NULL. */
void call_begin(api_call *call, const spb_listener *listener);

/* Returns `status`, and hands over the message if the caller wants it. */
spb_status call_end(api_call *call, spb_status status, spb_error *error);

/* Allocating or waiting would ruin a capture. `advice` says what to do instead. */
spb_status call_check_not_capturing(void *stream, const char *advice, spb_error *error);

#endif
