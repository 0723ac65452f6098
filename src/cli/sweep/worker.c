#include "cli/sweep/worker.h"

#include "base/error.h"
#include "base/machine.h"
#include "bench/benchmark.h"
#include "cli/commands.h"
#include "kernels/registry/activity.h"
#include "record/fields.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* In memory that both processes share. */
typedef struct {
    job_ending ending;
    bool lacks_platform, returned;
    char plugin_activity[PLUGIN_ACTIVITY_BYTES];
} child_report;

typedef struct {
    int descriptor;
    double deadline_us;
    bool timed_out;
} record_pipe;

static spb_status send_record(void *out, const record *result, spb_error *error) {
    RETURN_IF_FAILED(print_json(out, result, error));
    return fflush(out) == 0 ? SPB_OK : FAIL(error, SPB_CANNOT_WRITE, "the sweep has gone");
}

static spb_status run_job(const worker *setup, const sweep_job *job, FILE *out,
                          child_report *report) {
    spb_error *error = &report->ending.cause;
    invocation call;
    platform machine;
    RETURN_IF_FAILED(parse_words(job->options, &call, error));
    settings_limit_threads(&call.wanted);
    spb_status status = platform_open(&machine, &call.wanted, setup->kernels, error);
    report->lacks_platform = status != SPB_OK;
    if (status == SPB_OK && setup->says_absent)
        platform_explain_absences(&machine, &console_notes);
    benchmark bench = {.wanted = &call.wanted,
                       .machine = &machine,
                       .watcher = &console,
                       .deliver = send_record,
                       .receiver = out,
                       .requires_a_case = true};
    if (status == SPB_OK)
        status = benchmark_matrix(&bench, job->matrix, NULL, error);
    console_clear_progress();
    platform_close(&machine);
    return status;
}

/* The sweep has started neither threads nor CUDA, so its child is as fresh as a new program. */
static _Noreturn void be_child(const worker *setup, const sweep_job *job, pid_t parent,
                               const int ends[2], child_report *report) {
    close(ends[0]);
    FILE *out = fdopen(ends[1], "w");
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || !out)
        _exit(EXIT_FAILURE);
    plugin_activity_keep_in(report->plugin_activity);
    report->ending.status = run_job(setup, job, out, report);
    report->returned = true;
    _exit(EXIT_SUCCESS);
}

/* Ends the stream at the deadline, even if the child keeps writing. */
static ssize_t read_in_time(void *cookie, char *buffer, size_t size) {
    record_pipe *from = cookie;
    for (;;) {
        double left_ms = ceil((from->deadline_us - machine_now_us()) / 1000);
        from->timed_out = left_ms <= 0;
        if (from->timed_out)
            return 0;
        struct pollfd wanted = {.fd = from->descriptor, .events = POLLIN};
        if (poll(&wanted, 1, (int)fmin(left_ms, INT_MAX)) > 0)
            return read(from->descriptor, buffer, size);
    }
}

static spb_status forward_records(const worker *setup, record_pipe *from, spb_error *error) {
    spb_status status = SPB_OK;
    char *line = NULL;
    size_t room = 0;
    ssize_t length;
    FILE *in = fopencookie(from, "r", (cookie_io_functions_t){.read = read_in_time});
    if (!in)
        return FAIL(error, SPB_NO_MEMORY, "no memory for the records");
    while ((length = getline(&line, &room, in)) > 0 && line[length - 1] == '\n') {
        json_t *stored;
        TRY(stored_parse(line, length, &stored, error));
        TRY(setup->deliver(setup->receiver, stored, error));
    }
done:
    free(line);
    fclose(in);
    return status;
}

/* The report counts a failure for the kernel that the reason ends with. */
static job_ending abnormal_end(const worker *setup, bool timed_out, int how, const char *activity) {
    const char *in = activity[0] ? " in " : "";
    job_ending ended = {.status = SPB_FAILED, .timed_out = timed_out};
    if (timed_out)
        error_format(&ended.cause, "not finished after %g s; see --timeout", setup->timeout);
    else if (WIFSIGNALED(how))
        error_format(&ended.cause, "crashed with signal %d (%s)%s%s%s", WTERMSIG(how),
                     strsignal(WTERMSIG(how)),
                     WTERMSIG(how) == SIGKILL ? ", perhaps for lack of memory" : "", in, activity);
    else
        error_format(&ended.cause, "the process ended early, with code %d%s%s", WEXITSTATUS(how),
                     in, activity);
    return ended;
}

static spb_status supervise(const worker *setup, pid_t child, int descriptor, child_report *report,
                            spb_error *error) {
    double limit_us = setup->timeout > 0 ? setup->timeout * 1e6 : INFINITY;
    record_pipe from = {.descriptor = descriptor, .deadline_us = machine_now_us() + limit_us};
    spb_status status = forward_records(setup, &from, error);
    int how = 0;
    kill(child, SIGKILL); /* a child that is already exiting keeps its own status */
    waitpid(child, &how, 0);
    if (from.timed_out || !report->returned)
        report->ending = abnormal_end(setup, from.timed_out, how, report->plugin_activity);
    else if (status == SPB_OK && report->lacks_platform)
        return FAIL(error, report->ending.status, "%s", report->ending.cause.message);
    return status;
}

static spb_status started(bool succeeded, spb_error *error) {
    return succeeded ? SPB_OK
                     : FAIL(error, SPB_UNAVAILABLE, "cannot start a process: %s", strerror(errno));
}

spb_status worker_run(const worker *setup, const sweep_job *job, job_ending *ending,
                      spb_error *error) {
    spb_status status;
    int ends[2];
    child_report *report =
        mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    RETURN_IF_FAILED(started(report != MAP_FAILED, error));
    TRY(started(pipe(ends) == 0, error));
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        be_child(setup, job, parent, ends, report);
    status = started(child > 0, error);
    close(ends[1]);
    if (status == SPB_OK)
        status = supervise(setup, child, ends[0], report, error);
    close(ends[0]);
    *ending = report->ending;
done:
    munmap(report, sizeof *report);
    return status;
}

/* In a child, because CUDA does not survive a fork, and a library may not unload. */
short_text worker_find_cusparse(const kernel_list *kernels, const settings *wanted,
                                bool needs_gpu) {
    short_text version = {""};
    short_text *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return version;
    pid_t child = fork();
    if (child == 0) {
        platform machine;
        if (platform_open(&machine, wanted, kernels, &(spb_error){""}) == SPB_OK &&
            machine.has_cusparse && (machine.has_gpu || !needs_gpu))
            *shared = text_printf("%s", machine.cusparse.version);
        _exit(EXIT_SUCCESS);
    }
    if (child > 0 && waitpid(child, NULL, 0) == child)
        version = *shared;
    munmap(shared, sizeof *shared);
    return version;
}
