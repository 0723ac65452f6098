/* Errors, warnings and progress all go to standard error. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "base/observer.h"
#include "spbench.h"

typedef enum {
    EXIT_VERIFIED = 0,
    EXIT_WRONG = 1,
    EXIT_USAGE = 2,
    EXIT_SLOWER = 3,
    EXIT_CANNOT_RUN = 4
} exit_code;

/* Progress shows only on a terminal, and only once the work has proved long. */
extern const observer console;

/* This observer prints its messages without calling them warnings. */
extern const observer console_notes;

void console_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Call before printing to standard output, which may be the same terminal. */
void console_clear_progress(void);

exit_code exit_code_for(spb_status status);

/* Prints the error, if the status is one, and returns its exit code. */
exit_code console_report(spb_status status, const spb_error *error);

/* Returns SPB_CANNOT_WRITE if anything printed so far could not be written. */
spb_status flush_output(spb_error *error);

/* Returns the code that wins where both apply: 1 comes before 2, and 2 before 4. */
exit_code graver_exit(exit_code a, exit_code b);

#endif
