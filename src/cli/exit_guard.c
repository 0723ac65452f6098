/* A plug-in runs in spbench's process, and must not end it in silence or with exit code 0. */
#include "base/arithmetic.h"
#include "base/threads.h"
#include "cli/commands.h"
#include "kernels/registry/activity.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const crash_names[] = {[SIGSEGV] = "SIGSEGV",
                                          [SIGBUS] = "SIGBUS",
                                          [SIGFPE] = "SIGFPE",
                                          [SIGILL] = "SIGILL",
                                          [SIGABRT] = "SIGABRT"};

static struct sigaction earlier_actions[COUNT_OF(crash_names)];
static stack_t earlier_stack;
static pid_t armed_process;

/* The signal then takes its course, so that a debugger or a core file still shows the place. */
static void on_crash(int number) {
    const char *parts[] = {"spbench: a plug-in crashed with ", crash_names[number], " in ",
                           plugin_activity(), "\n"};
    for (int i = 0; plugin_activity()[0] && i < COUNT_OF(parts); i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            break;
    sigaction(number, &earlier_actions[number], NULL);
    raise(number);
}

static void on_exit_call(void) {
    if (armed_process != getpid())
        return;
    fflush(stdout);
    if (threads_are_exhausted()) { /* OpenMP calls exit() when it cannot start a thread. */
        console_say("there is no room for another thread; ask for fewer with --threads");
        _exit(EXIT_CANNOT_RUN);
    }
    if (plugin_activity()[0])
        console_say("a plug-in called exit() in %s; it must return a status instead",
                    plugin_activity());
    else
        console_say("a plug-in or a library called exit() before the work was done");
    _exit(EXIT_WRONG);
}

void exit_guard_arm(void) {
    static char spare_stack[1 << 16]; /* A kernel may have overflowed the thread's own stack. */
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, &earlier_stack);
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (int number = 0; number < COUNT_OF(crash_names); number++)
        if (crash_names[number])
            sigaction(number, &action, &earlier_actions[number]);
    armed_process = getpid();
    atexit(on_exit_call);
    at_quick_exit(on_exit_call);
}

void exit_guard_disarm(void) {
    armed_process = 0;
    sigaltstack(&earlier_stack, NULL);
}
