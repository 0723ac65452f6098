#include "cli/last_words.h"

#include "base/arithmetic.h"
#include "base/threads.h"
#include "cli/console.h"
#include "kernels/registry/activity.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    int number;
    const char *name;
} crashes[] = {{SIGSEGV, "SIGSEGV"},
               {SIGBUS, "SIGBUS"},
               {SIGFPE, "SIGFPE"},
               {SIGILL, "SIGILL"},
               {SIGABRT, "SIGABRT"}};

static struct sigaction earlier_actions[COUNT_OF(crashes)];
static stack_t earlier_stack;
static pid_t armed_process;

static void say(const char *text) {
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        return; /* there is nowhere else to say it */
}

/* The signal then takes its course, so that a debugger or a core file still shows the place. */
static void on_crash(int number) {
    int at = 0;
    while (crashes[at].number != number)
        at++;
    if (plugin_activity()[0]) {
        say("spbench: a plug-in crashed with ");
        say(crashes[at].name);
        say(" in ");
        say(plugin_activity());
        say("\n");
    }
    sigaction(number, &earlier_actions[at], NULL);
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

void last_words_arm(void) {
    static char spare_stack[1 << 16]; /* for a kernel that has overflowed the thread's own */
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, &earlier_stack);
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (int i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i].number, &action, &earlier_actions[i]);
    armed_process = getpid();
    atexit(on_exit_call);
    at_quick_exit(on_exit_call);
}

void last_words_disarm(void) {
    armed_process = 0;
    for (int i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i].number, &earlier_actions[i], NULL);
    sigaltstack(&earlier_stack, NULL);
}
