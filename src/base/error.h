#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "spbench.h"

void error_format(spb_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "CONTEXT: " in front of the message. */
void error_prefix(spb_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fills the message and evaluates to `status`. */
#define FAIL(error, status, ...) (error_format(error, __VA_ARGS__), (status))

/* TRY is for a function that has a `status` variable and cleans up at `done`. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        status = (call);                                                                           \
        if (status != SPB_OK)                                                                      \
            goto done;                                                                             \
    } while (0)

/* RETURN_IF_FAILED is for a function that has nothing to clean up. */
#define RETURN_IF_FAILED(call)                                                                     \
    do {                                                                                           \
        spb_status call_status = (call);                                                           \
        if (call_status != SPB_OK)                                                                 \
            return call_status;                                                                    \
    } while (0)

#endif
