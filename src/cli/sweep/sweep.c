/* spbench sweep --results=FILE INPUT... [-- options] */
#include "base/machine.h"
#include "cli/commands.h"
#include "cli/sweep/ending.h"
#include "cli/sweep/outdated.h"
#include "record/stored.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

typedef struct {
    const invocation *call;
    worker_setup workers;
    job_list jobs;
    baseline_choice baseline;
    journal log;
    int64_t lines_at_start;
    int64_t total, skipped, finished, failed; /* These count the jobs of this shard. */
    int64_t retryable;                        /* --retry would run these skipped jobs. */
    double start_us;
    exit_code code;
} sweep;

static const json_t *latest_record(const sweep *state, const sweep_job *job) {
    return json_object_get(state->log.latest, hash_text(job->hash).text);
}

static bool is_since_start(const sweep *state, const json_t *stored) {
    return stored_number(stored, "line") > (double)state->lines_at_start;
}

static void count_finished(sweep *state, sweep_job *job, exit_code code) {
    job->is_pending = false;
    state->finished++;
    state->failed += code != EXIT_VERIFIED;
    state->code = graver_exit(state->code, code);
}

/* A file may have been changed for another job, and then changed back. */
static const char *change_since(const sweep *state, const sweep_job *job, const json_t *latest) {
    const char *change = what_outdates(&state->workers, job, latest);
    return !change && journal_is_superseded(&state->log, latest) ? "a file" : change;
}

/* A job is finished if its records have an end, are not outdated, and are not to be retried. */
static bool count_if_finished(sweep *state, sweep_job *job) {
    const json_t *latest = latest_record(state, job);
    if (!json_is_integer(json_object_get(latest, "job_exit")))
        return false;
    double timeout = state->workers.timeout;
    bool is_retryable = stored_is_about_matrix(latest) && !is_since_start(state, latest);
    bool has_more_time = stored_status(latest) == CASE_TIMEOUT &&
                         (timeout == 0 || timeout > stored_number(latest, "job_timeout"));
    if ((is_retryable && (state->call->sweep.retry || has_more_time)) ||
        change_since(state, job, latest))
        return false;
    count_finished(state, job, (exit_code)stored_number(latest, "job_exit"));
    state->retryable += is_retryable;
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

/* The jobs that other sweeps have finished meanwhile count towards the pace too. */
static void report_progress(sweep *state, const attempt *run) {
    for (sweep_job *job = state->jobs.items; job < state->jobs.items + state->jobs.count; job++)
        if (job->is_pending && is_since_start(state, latest_record(state, job)))
            count_if_finished(state, job);
    double us_per_job =
        (machine_now_us() - state->start_us) / (double)(state->finished - state->skipped);
    console_say(
        "[%" PRId64 "/%" PRId64 "] %s: %" PRId64 " verified%s%s; about %s left", state->finished,
        state->total, run->job->matrix, run->verified_count,
        run->bad_count ? text_printf(", %" PRId64 " wrong or failed", run->bad_count).text : "",
        run->reused_count ? text_printf(", %" PRId64 " done before", run->reused_count).text : "",
        text_time(us_per_job * (double)(state->total - state->finished)).text);
}

static spb_status attempt_job(sweep *state, sweep_job *job, spb_error *error) {
    const json_t *latest = latest_record(state, job);
    const char *change = latest ? change_since(state, job, latest) : NULL;
    if (change)
        console_say("%s: %s has changed, so it runs again", job->matrix, change);
    int64_t revision = retries_revision(latest) + (change != NULL);
    attempt run = {.job = job,
                   .log = &state->log,
                   .job_fields = job_fields(job, state->workers.timeout, revision),
                   .reuses_cases = true};
    bool has_records = latest != NULL;
    spb_status status = worker_run(&state->workers, &run, error);
    /* Only new records can replace the job's failure or its outdated ones. */
    if (status == SPB_OK && has_records && !run.last_record) {
        run.reuses_cases = false;
        status = worker_run(&state->workers, &run, error);
    }
    json_decref(run.job_fields);
    json_decref(run.last_record);
    RETURN_IF_FAILED(status);
    count_finished(state, job, run.code);
    report_progress(state, &run);
    return SPB_OK;
}

static spb_status run_pending_jobs(sweep *state, bool waits_for_others, spb_error *error) {
    for (sweep_job *job = state->jobs.items; job < state->jobs.items + state->jobs.count; job++) {
        bool is_claimed;
        if (!job->is_pending)
            continue;
        RETURN_IF_FAILED(journal_claim(&state->log, job, waits_for_others, &is_claimed, error));
        if (is_claimed && !count_if_finished(state, job))
            RETURN_IF_FAILED(attempt_job(state, job, error));
        journal_release(&state->log, job);
    }
    return SPB_OK;
}

/* Records from another version or CPU count as done, but may not be comparable with new ones. */
static void note_other_origin(const sweep *state, const char *field, const char *noun,
                              const char *present) {
    const char *job;
    json_t *latest;
    json_object_foreach(state->log.latest, job, latest) {
        const char *earlier = stored_text(latest, field);
        if (earlier[0] && strcmp(earlier, present) != 0) {
            console_say("%s: it has records from another %s (%s, not %s), which count as done; to "
                        "measure again, use another --results",
                        state->log.path, noun, earlier, present);
            return;
        }
    }
}

static spb_status prepare(sweep *state, spb_error *error) {
    int64_t shard, shards;
    char cpu[128];
    if (!state->call->sweep.results)
        return FAIL(error, SPB_BAD_INPUT,
                    "usage: spbench sweep --results=FILE INPUT... [-- options]");
    if (text_to_part(state->call->sweep.shard, &shard, &shards, error) != SPB_OK) {
        error_prefix(error, "--shard");
        return SPB_BAD_INPUT;
    }
    RETURN_IF_FAILED(
        jobs_collect(state->call, state->workers.kernels, &state->jobs, &state->baseline, error));
    RETURN_IF_FAILED(journal_open(&state->log, state->call->sweep.results, error));
    state->lines_at_start = state->log.lines_read;
    machine_cpu_name(cpu, sizeof cpu);
    note_other_origin(state, "version", "version of spbench", SPB_VERSION);
    note_other_origin(state, "cpu", "CPU", cpu);
    for (int64_t at = shard - 1; at < state->jobs.count; at += shards) {
        state->jobs.items[at].is_pending = true;
        state->total++;
        state->skipped += count_if_finished(state, &state->jobs.items[at]);
    }
    state->start_us = machine_now_us();
    return SPB_OK;
}

exit_code command_sweep(const invocation *call, const kernel_list *kernels) {
    spb_status status;
    spb_error error;
    sweep state = {.call = call,
                   .workers = {.kernels = kernels,
                               .timeout = call->sweep.timeout,
                               .shares_process = call->sweep.shares_process,
                               .cusparse_versions = json_object()}};
    if (call->sweep.dies_with_parent)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_DFL); /* While SIGCHLD is ignored, a child's exit status is lost. */
    TRY(prepare(&state, &error));
    TRY(run_pending_jobs(&state, false, &error));
    /* The second pass waits for the jobs that other sweeps have, in case one of those dies. */
    TRY(run_pending_jobs(&state, true, &error));
    console_say("%s: %" PRId64 " finished, of which %" PRId64 " were skipped as already done",
                call->sweep.results, state.total, state.skipped);
    if (state.failed > 0)
        console_say("%" PRId64 " of them had a failed case, or no case that could run",
                    state.failed);
    if (state.retryable > 0)
        console_say("%" PRId64 " of those skipped broke, crashed or timed out before; --retry "
                    "tries them again",
                    state.retryable);
    print_sweep_ending(&state.log, &state.baseline);
done:
    worker_stop(&state.workers);
    json_decref(state.workers.cusparse_versions);
    journal_close(&state.log);
    jobs_free(&state.jobs);
    return graver_exit(state.code, console_report(status, &error));
}
