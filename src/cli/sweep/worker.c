#include "cli/sweep/worker.h"

#include "base/machine.h"
#include "bench/benchmark.h"
#include "cli/sweep/outdated.h"
#include "kernels/registry/activity.h"
#include "kernels/registry/plugin.h"
#include "record/fields.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_MESSAGE = 1 << 18 }; /* A record's longest fields are a few paths. */

/* The sweep shares this memory with its present worker, so that it outlasts a crash. */
static struct {
    job_ending ending;
    bool lacks_platform, has_returned;
    char plugin_activity[PLUGIN_ACTIVITY_BYTES];
    short_text cusparse_version;
    int64_t reused_count;
    const sweep_job *next_job; /* The jobs were listed before the fork, so the address holds. */
} * outcome;

/* The sweep has started neither threads nor CUDA, so its child is as fresh as a new program. */
static pid_t fork_worker(void) {
    if (!outcome || outcome == MAP_FAILED)
        outcome =
            mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return -1;
    memset(outcome, 0, sizeof *outcome);
    pid_t parent = getpid(), child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}

typedef struct {
    const attempt *run;
    int socket_end;
    json_t *builds; /* This maps each plug-in's back end to the digest and the path of its file. */
} record_sender;

/* With a digest of its own, a plug-in stays one build in the report when another is added. */
static spb_status find_builds(const record_sender *sender, const path_list *plugins,
                              spb_error *error) {
    for (int i = 0; i < plugins->count; i++) {
        char word[2 * PATH_MAX];
        kernel_list kernels = {0};
        settings alone = {.plugins = {.count = 1, .items = {plugins->items[i]}}};
        RETURN_IF_FAILED(platform_find_kernels(&alone, &kernels, error));
        snprintf(word, sizeof word, "--plugin=%s", plugins->items[i]);
        short_text digest = plugin_digest((word_list){.bytes = word, .size = strlen(word) + 1});
        for (int j = 0; j < kernels.count; j++) {
            const char *backend = kernels.items[j]->backend;
            const char *earlier = stored_text(json_object_get(sender->builds, backend), "digest");
            /* A back end that several files share depends on them all. */
            bool is_shared = earlier[0] && strcmp(earlier, digest.text) != 0;
            json_t *build = json_pack(
                "{s:s, s:o}", "digest",
                is_shared ? stored_text(sender->run->job_fields, "job_all_plugins") : digest.text,
                "path", json_string_nocheck(is_shared ? "" : plugin_path(plugins->items[i])));
            RETURN_IF_FAILED(stored_enough_memory(
                json_object_set_new(sender->builds, backend, build) == 0, error));
        }
    }
    return SPB_OK;
}

static spb_status describe_case(const record_sender *sender, const record *result, json_t **stored,
                                spb_error *error) {
    RETURN_IF_FAILED(attempt_describe(sender->run, result, stored, error));
    json_t *build = json_object_get(sender->builds, result->backend);
    if (build) {
        json_object_set(*stored, "job_plugins", json_object_get(build, "digest"));
        note_plugin_source(*stored, stored_text(build, "path"));
    }
    return SPB_OK;
}

static bool recall_case(void *context, record *result) {
    const record_sender *sender = context;
    json_t *stored;
    case_status status;
    if (describe_case(sender, result, &stored, &(spb_error){""}) != SPB_OK)
        return false;
    bool is_finished = journal_has_case(sender->run->log, stored, &status);
    json_decref(stored);
    if (is_finished)
        result->status = status;
    outcome->reused_count += is_finished;
    return is_finished;
}

/* Each record is one message on the socket, so a worker that dies leaves no part of one. */
static spb_status send_record(void *context, const record *result, spb_error *error) {
    const record_sender *sender = context;
    json_t *stored;
    char *text;
    RETURN_IF_FAILED(describe_case(sender, result, &stored, error));
    spb_status status = json_to_text(stored, &text, error);
    json_decref(stored);
    RETURN_IF_FAILED(status);
    ssize_t size = TEMP_FAILURE_RETRY(write(sender->socket_end, text, strlen(text)));
    free(text);
    return size > 0 ? SPB_OK : FAIL(error, SPB_CANNOT_WRITE, "cannot send a record to the sweep");
}

/* A message of one byte ends a job. The sweep answers with the next job's fields, or kills the
 * worker. */
static bool await_job(int socket_end, attempt *run) {
    static char text[LONGEST_MESSAGE];
    outcome->has_returned = true;
    if (TEMP_FAILURE_RETRY(write(socket_end, "", 1)) != 1)
        return false;
    ssize_t length = TEMP_FAILURE_RETRY(read(socket_end, text, sizeof text));
    json_decref(run->job_fields);
    run->job = outcome->next_job;
    run->job_fields = length > 0 ? json_loadb(text, length, 0, NULL) : NULL;
    if (!run->job_fields)
        _exit(EXIT_FAILURE);
    return true;
}

/* This is the worker's side. */
static spb_status run_jobs(const worker_setup *setup, attempt *run, int socket_end,
                           spb_error *error) {
    invocation call;
    platform machine;
    record_sender sender = {.run = run, .socket_end = socket_end, .builds = json_object()};
    benchmark bench = {.options = &call.options,
                       .machine = &machine,
                       .watcher = &console,
                       .deliver = send_record,
                       .receiver = &sender,
                       .requires_a_case = true};
    RETURN_IF_FAILED(parse_job_options(run->job->options, &call, error));
    if (run->reuses_cases && !call.options.save_y) /* Saving needs the fastest case's result. */
        bench.recall = recall_case;
    plugin_activity_set_buffer(outcome->plugin_activity);
    settings_limit_threads(&call.options);
    spb_status status = platform_open(&machine, &call.options, setup->kernels, error);
    outcome->lacks_platform = status != SPB_OK;
    if (status == SPB_OK && !setup->has_run_a_job)
        platform_explain_absences(&machine, &console_notes);
    if (status == SPB_OK)
        status = find_builds(&sender, &call.options.plugins, error);
    for (bool has_job = status == SPB_OK; has_job;) {
        status = outcome->ending.status = benchmark_matrix(&bench, run->job->matrix, NULL, error);
        console_clear_progress();
        has_job = setup->shares_process && await_job(socket_end, run);
    }
    platform_close(&machine);
    json_decref(sender.builds);
    return status;
}

/* Takes records until the job or the worker ends, or its time is up, even if it keeps sending. */
static spb_status receive_records(int socket_end, double timeout, attempt *run, bool *timed_out,
                                  spb_error *error) {
    static char text[LONGEST_MESSAGE];
    double deadline_us = timeout > 0 ? machine_now_us() + timeout * 1e6 : INFINITY;
    for (;;) {
        double wait_ms = fmin(ceil((deadline_us - machine_now_us()) / 1000), INT_MAX);
        *timed_out = wait_ms <= 0;
        if (*timed_out)
            return SPB_OK;
        if (poll(&(struct pollfd){.fd = socket_end, .events = POLLIN}, 1, (int)wait_ms) <= 0)
            continue;
        json_t *stored;
        ssize_t length = read(socket_end, text, sizeof text);
        if (length <= 1)
            return SPB_OK;
        RETURN_IF_FAILED(stored_parse(text, length, &stored, error));
        RETURN_IF_FAILED(attempt_add_case(run, stored, error));
    }
}

/* The cause ends with the plug-in's kernel, because report.py counts the failure against that. */
static job_ending abnormal_ending(double timeout, bool timed_out, int wait_status) {
    const char *activity = outcome->plugin_activity, *separator = activity[0] ? " in " : "";
    int signal_number = WTERMSIG(wait_status);
    job_ending ending = {.status = SPB_FAILED, .timed_out = timed_out};
    if (timed_out)
        error_format(&ending.cause, "not finished after %g s; see --timeout", timeout);
    else if (WIFSIGNALED(wait_status))
        error_format(&ending.cause, "crashed with signal %d (%s)%s%s%s", signal_number,
                     strsignal(signal_number),
                     signal_number == SIGKILL ? ", perhaps for lack of memory" : "", separator,
                     activity);
    else
        error_format(&ending.cause, "the process ended early, with code %d%s%s",
                     WEXITSTATUS(wait_status), separator, activity);
    return ending;
}

int worker_stop(worker_setup *setup) {
    int wait_status = 0;
    if (setup->worker.process <= 0)
        return 0;
    /* A child that is already exiting keeps its own status. */
    kill(setup->worker.process, SIGKILL);
    waitpid(setup->worker.process, &wait_status, 0);
    close(setup->worker.socket_end);
    setup->worker.process = 0;
    return wait_status;
}

static spb_status start_worker(worker_setup *setup, attempt *run, spb_error *error) {
    int ends[2] = {-1, -1};
    worker_stop(setup);
    pid_t child =
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork_worker() : -1;
    if (child == 0) {
        close(ends[0]);
        outcome->ending.status = run_jobs(setup, run, ends[1], &outcome->ending.cause);
        outcome->has_returned = true;
        _exit(EXIT_SUCCESS);
    }
    int start_errno = errno;
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return FAIL(error, SPB_UNAVAILABLE, "cannot start a process: %s", strerror(start_errno));
    }
    setup->worker.process = child;
    setup->worker.socket_end = ends[0];
    setup->worker.first_job = run->job;
    setup->has_run_a_job = true;
    return SPB_OK;
}

/* Returns false if no worker waits that has the job's options. */
static bool hand_over(const worker_setup *setup, const attempt *run) {
    const sweep_job *job = run->job;
    if (setup->worker.process <= 0 || !run->reuses_cases)
        return false;
    word_list options = setup->worker.first_job->options;
    if (options.size != job->options.size ||
        (options.size > 0 && memcmp(options.bytes, job->options.bytes, options.size) != 0))
        return false;
    outcome->has_returned = false;
    outcome->reused_count = 0;
    outcome->next_job = job;
    char *text = json_dumps(run->job_fields, 0);
    bool is_sent = text && send(setup->worker.socket_end, text, strlen(text), MSG_NOSIGNAL) > 0;
    free(text);
    return is_sent;
}

spb_status worker_run(worker_setup *setup, attempt *run, spb_error *error) {
    bool timed_out;
    if (!hand_over(setup, run))
        RETURN_IF_FAILED(start_worker(setup, run, error));
    spb_status status =
        receive_records(setup->worker.socket_end, setup->timeout, run, &timed_out, error);
    /* A case that failed may have damaged the process, or lost the GPU. */
    bool is_sound = !timed_out && outcome->has_returned && run->bad_count == 0 &&
                    (outcome->ending.status == SPB_OK || outcome->ending.status == SPB_UNSUPPORTED);
    int wait_status =
        setup->shares_process && is_sound && run->reuses_cases ? 0 : worker_stop(setup);
    RETURN_IF_FAILED(status);
    if (timed_out || !outcome->has_returned)
        outcome->ending = abnormal_ending(setup->timeout, timed_out, wait_status);
    else if (outcome->lacks_platform)
        return FAIL(error, outcome->ending.status, "%s", outcome->ending.cause.message);
    run->reused_count = outcome->reused_count;
    return attempt_end(run, &outcome->ending, error);
}

/* A worker loads the library, because CUDA does not survive a fork and a library may not unload. */
short_text worker_cusparse_version(const worker_setup *setup, const settings *request,
                                   bool needs_gpu) {
    const char *path = request->cusparse ? request->cusparse : "";
    if (json_object_get(setup->cusparse_versions, path))
        return text_printf("%s", stored_text(setup->cusparse_versions, path));
    pid_t child = fork_worker();
    if (child == 0) {
        platform machine;
        if (platform_open(&machine, request, setup->kernels, &(spb_error){""}) == SPB_OK &&
            machine.has_cusparse && (machine.has_gpu || !needs_gpu))
            outcome->cusparse_version = text_printf("%s", machine.cusparse.version);
        _exit(EXIT_SUCCESS);
    }
    if (child < 0 || waitpid(child, NULL, 0) != child)
        return (short_text){""};
    json_object_set_new_nocheck(setup->cusparse_versions, path,
                                json_string(outcome->cusparse_version.text));
    return outcome->cusparse_version;
}
