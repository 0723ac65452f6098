/* What the public functions do on the way in and out, so that the caller notices nothing. */
#ifndef API_CALL_H
#define API_CALL_H

#include "base/observer.h"
#include "options/options.h"

#include <locale.h>
#include <pthread.h>

typedef struct {
    spb_error error;
    observer watcher; /* It points into the call, which therefore must not move. */
    const spb_listener *listener;
    locale_t callers_locale;
    int callers_threads;
    pthread_mutex_t *plan_mutex; /* If the call holds one, call_end unlocks it. */
} api_call;

/* Numbers get a decimal point until the call ends. `listener` may be NULL. */
void call_begin(api_call *call, const spb_listener *listener);

/* Holds a plan's mutex until the call ends, and uses the plan's `threads` unless that is 0. */
void call_take_turn(api_call *call, pthread_mutex_t *plan_mutex, int threads);

/* Returns `status`, and hands over the message if the caller wants it. */
spb_status call_end(api_call *call, spb_status status, spb_error *error);

/* Parses the options, and gives the call the threads that they ask for. */
spb_status call_parse_options(const char *const *words, command_kind kind, settings *options,
                              spb_error *error);

/* Refuses work that would allocate or wait, if it is for a GPU stream that is being captured. */
spb_status refuse_capture(spb_place place, void *stream, const char *advice, spb_error *error);

/* Refuses a matrix's or a plan's GPU unless it is the calling thread's current one. */
spb_status check_current_gpu(int device, spb_error *error);

#endif
