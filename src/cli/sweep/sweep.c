/* spbench sweep --results=FILE INPUT... [-- options] */
#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/sweep/attempt.h"
#include "cli/sweep/inputs.h"
#include "cli/sweep/outdated.h"
#include "record/retries.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

typedef struct {
    const invocation *call;
    const kernel_list *kernels;
    job_list jobs;
    bool *pending; /* for each job */
    journal log;
    outdated_check check;
    int64_t lines_at_start;
    int64_t total, skipped, finished, failed, run_here; /* jobs of this shard */
    int64_t skipped_unfinished;                         /* those that --retry would run */
    double start_us;
    exit_code code;
} sweep;

static const json_t *latest_of(const sweep *run, int64_t at) {
    return json_object_get(run->log.latest, run->jobs.items[at].id.text);
}

static bool is_since_start(const sweep *run, const json_t *stored) {
    return stored_number(stored, "line") > (double)run->lines_at_start;
}

/* What has changed since the job's latest record, if it has one; otherwise NULL. */
static const char *find_change(const sweep *run, int64_t at) {
    const json_t *latest = latest_of(run, at);
    return latest ? what_outdates(&run->check, &run->jobs.items[at], latest) : NULL;
}

/* The job's last record, or NULL if the job is yet to end, or is to be tried again. */
static const json_t *ending_of(const sweep *run, int64_t at) {
    const json_t *last = latest_of(run, at);
    if (!json_is_integer(json_object_get(last, "job_exit")))
        return NULL;
    if (!stored_is_about_matrix(last) || is_since_start(run, last))
        return last;
    double timeout = run->call->sweep.timeout;
    bool has_more_time = stored_status(last) == CASE_TIMEOUT &&
                         (timeout == 0 || timeout > stored_number(last, "job_timeout"));
    return run->call->sweep.retry || has_more_time ? NULL : last;
}

static void count_finished(sweep *run, int64_t at, exit_code code) {
    run->pending[at] = false;
    run->finished++;
    run->failed += code != EXIT_VERIFIED;
    run->code = graver_exit(run->code, code);
}

static bool count_if_finished(sweep *run, int64_t at) {
    const json_t *last = ending_of(run, at);
    if (!last || find_change(run, at))
        return false;
    count_finished(run, at, (exit_code)stored_number(last, "job_exit"));
    run->skipped_unfinished += stored_is_about_matrix(last) && !is_since_start(run, last);
    return true;
}

static short_text text_time(double microseconds) {
    int64_t seconds = llround(microseconds / 1e6);
    if (seconds < 120)
        return text_printf("%" PRId64 " s", seconds);
    if (seconds < 7200)
        return text_printf("%" PRId64 " min", (seconds + 30) / 60);
    return text_printf("%.1f h", (double)seconds / 3600);
}

static void report_progress(sweep *run, const sweep_job *job, attempt_summary summary) {
    for (int64_t at = 0; at < run->jobs.count; at++) /* other sweeps' work sets the pace too */
        if (run->pending[at] && is_since_start(run, latest_of(run, at)))
            count_if_finished(run, at);
    double each_us = (machine_now_us() - run->start_us) / (double)(run->finished - run->skipped);
    short_text bad = text_printf(", %" PRId64 " wrong or failed", summary.bad);
    console_say("[%" PRId64 "/%" PRId64 "] %s: %" PRId64 " verified%s; about %s left",
                run->finished, run->total, job->matrix, summary.verified,
                summary.bad ? bad.text : "",
                text_time(each_us * (double)(run->total - run->finished)).text);
}

static spb_status run_if_free(sweep *run, int64_t at, bool wait, spb_error *error) {
    const sweep_job *job = &run->jobs.items[at];
    bool claimed;
    RETURN_IF_FAILED(journal_claim(&run->log, job, wait, &claimed, error));
    if (claimed && !count_if_finished(run, at)) {
        attempt_summary summary;
        worker setup = {.kernels = run->kernels,
                        .timeout = run->call->sweep.timeout,
                        .says_absent = run->run_here == 0};
        const char *change = find_change(run, at);
        if (change)
            console_say("%s: %s has changed, so it runs again", job->matrix, change);
        int64_t revision = retries_revision(latest_of(run, at)) + (change != NULL);
        RETURN_IF_FAILED(attempt_job(setup, job, revision, &run->log, &summary, error));
        run->run_here++;
        count_finished(run, at, summary.code);
        report_progress(run, job, summary);
    }
    journal_release(&run->log, job);
    return SPB_OK;
}

/* Such records still count as done, but their times may not be comparable with new ones. */
static void note_other_origin(const sweep *run, const char *field, const char *noun,
                              const char *present) {
    const char *job;
    json_t *latest;
    json_object_foreach(run->log.latest, job, latest) {
        const char *earlier = stored_text(latest, field);
        if (earlier[0] && strcmp(earlier, present) != 0) {
            console_say("%s: it has records from another %s (%s, not %s), which count as done; to "
                        "measure again, use another --results",
                        run->log.path, noun, earlier, present);
            return;
        }
    }
}

static spb_status prepare(sweep *run, spb_error *error) {
    int64_t shard, shards;
    char cpu[128];
    if (!run->call->sweep.results)
        return FAIL(error, SPB_BAD_INPUT,
                    "usage: spbench sweep --results=FILE INPUT... [-- options]");
    if (text_to_part(run->call->sweep.shard, &shard, &shards, error) != SPB_OK) {
        error_prefix(error, "--shard");
        return SPB_BAD_INPUT;
    }
    RETURN_IF_FAILED(jobs_collect(run->call, run->kernels, &run->jobs, error));
    RETURN_IF_FAILED(ALLOC_ZEROED(run->pending, run->jobs.count, error));
    RETURN_IF_FAILED(journal_open(&run->log, run->call->sweep.results, error));
    run->lines_at_start = run->log.lines_read;
    machine_cpu_name(cpu, sizeof cpu);
    note_other_origin(run, "version", "version of spbench", SPB_VERSION);
    note_other_origin(run, "cpu", "CPU", cpu);
    for (int64_t at = shard - 1; at < run->jobs.count; at += shards) {
        run->pending[at] = true;
        run->total++;
        run->skipped += count_if_finished(run, at);
    }
    run->start_us = machine_now_us();
    return SPB_OK;
}

exit_code command_sweep(const invocation *call, const kernel_list *kernels) {
    spb_status status;
    spb_error error;
    sweep run = {.call = call,
                 .kernels = kernels,
                 .check = {.kernels = kernels, .libraries = json_object()}};
    if (call->sweep.dies_with_parent)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_DFL); /* if the caller ignored it, how a child ended would be lost */
    TRY(prepare(&run, &error));
    /* The second pass waits for the jobs that other sweeps have, in case one of those dies. */
    for (int pass = 0; pass < 2; pass++)
        for (int64_t at = 0; at < run.jobs.count; at++)
            if (run.pending[at])
                TRY(run_if_free(&run, at, pass == 1, &error));
    console_say("%s: %" PRId64 " finished, of which %" PRId64 " were skipped as done and %" PRId64
                " had a failure",
                call->sweep.results, run.total, run.skipped, run.failed);
    if (run.skipped_unfinished > 0)
        console_say("%" PRId64 " of those skipped broke, crashed or timed out before; --retry "
                    "tries them again",
                    run.skipped_unfinished);
done:
    json_decref(run.check.libraries);
    journal_close(&run.log);
    jobs_free(&run.jobs);
    free(run.pending);
    return graver_exit(run.code, console_report(status, &error));
}
