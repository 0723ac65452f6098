#include "cli/console.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { QUIET_US = 300000, PROGRESS_WIDTH = 70 };

static bool progress_shown;

void console_clear_progress(void) {
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

void console_say(const char *format, ...) {
    char message[2 * sizeof(spb_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    console_clear_progress();
    text_mask_controls(message);
    fprintf(stderr, "spbench: %s\n", message);
}

static void say_with_prefix(void *prefix, const char *message) {
    console_say("%s%s", (const char *)prefix, message);
}

/* A step of unknown length shows at once, because there is no later call in which to show it. */
static void show_progress(const char *activity, double fraction) {
    static double start_us;
    if (start_us == 0)
        start_us = machine_now_us();
    if (!isatty(STDERR_FILENO) || (fraction >= 0 && machine_now_us() - start_us < QUIET_US))
        return;
    console_clear_progress();
    char line[PROGRESS_WIDTH + 1];
    snprintf(line, sizeof line, "%.*s", PROGRESS_WIDTH, activity);
    text_mask_controls(line);
    fputs(line, stderr);
    if (fraction >= 0)
        fprintf(stderr, " (%.0f%%)", 100 * fraction);
    progress_shown = true;
}

const observer console = {
    .warn = say_with_prefix, .progress = show_progress, .context = "warning: "};
const observer console_notes = {.warn = say_with_prefix, .context = ""};

exit_code exit_code_for(spb_status status) {
    return status == SPB_OK          ? EXIT_VERIFIED
           : status == SPB_FAILED    ? EXIT_WRONG
           : status == SPB_BAD_INPUT ? EXIT_USAGE
                                     : EXIT_CANNOT_RUN;
}

exit_code console_report(spb_status status, const spb_error *error) {
    console_clear_progress();
    if (status != SPB_OK)
        console_say("%s", error->message);
    return exit_code_for(status);
}

spb_status flush_output(spb_error *error) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return SPB_OK;
    clearerr(stdout);
    return FAIL(error, SPB_CANNOT_WRITE, "cannot write to standard output: %s", strerror(errno));
}

exit_code graver_exit(exit_code a, exit_code b) {
    return a == EXIT_VERIFIED || (b != EXIT_VERIFIED && b < a) ? b : a;
}
