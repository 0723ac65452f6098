#include "cli/sweep/attempt.h"

#include "base/error.h"
#include "base/machine.h"
#include "bench/benchmark.h"
#include "cli/sweep/job_files.h"
#include "record/fields.h"

#include <argz.h>
#include <string.h>

typedef struct {
    journal *log;
    json_t *job_fields;
    json_t *held;   /* the newest record, until it is known whether it is the job's last */
    json_t *repeat; /* the newest that was dropped */
    attempt_summary *summary;
} attempt;

static json_t *job_fields(const sweep_job *job, double timeout, int64_t revision) {
    json_t *options = json_array();
    for (char *word = NULL; (word = argz_next(job->options.bytes, job->options.size, word));)
        json_array_append_new(options, text_value(word));
    file_facts files = job_file_facts(job); /* before the digest, so that a change between shows */
    short_text digest = job_file_digest(job);
    return json_pack("{s:s, s:o, s:I, s:f, s:s, s:s, s:o, s:o, s:n}", "job", job->id.text,
                     "job_options", options, "job_bytes", (json_int_t)files.bytes, "job_timeout",
                     timeout, "job_stamp", files.stamp.text, "job_digest", digest.text,
                     "job_plugins", text_value(job_plugin_digest(job).text), "job_revision",
                     revision > 0 ? json_integer(revision) : json_null(), "job_exit");
}

static spb_status hold(attempt *run, json_t *stored, spb_error *error) {
    spb_status status = run->held ? journal_append(run->log, run->held, error) : SPB_OK;
    json_decref(run->held);
    run->held = stored;
    return status;
}

/* Drops a case that an interrupted attempt has already written. */
static spb_status take_record(void *receiver, json_t *stored, spb_error *error) {
    attempt *run = receiver;
    bool is_new = false;
    spb_status status = json_object_update(stored, run->job_fields) == 0
                            ? journal_reserve(run->log, stored, &is_new, error)
                            : FAIL(error, SPB_NO_MEMORY, "no memory for a record");
    if (status == SPB_OK && is_new)
        return hold(run, stored, error);
    json_decref(run->repeat);
    run->repeat = stored;
    return status;
}

static spb_status take_case(void *receiver, json_t *stored, spb_error *error) {
    attempt *run = receiver;
    run->summary->verified += stored_status(stored) == CASE_OK;
    run->summary->bad += stored_is_bad(stored);
    return take_record(run, stored, error);
}

/* Writes a record that tells why the job did not finish. It names no case. */
static spb_status take_failure(attempt *run, const sweep_job *job, const job_ending *ending,
                               spb_error *error) {
    invocation call;
    json_t *stored;
    char cpu[128];
    RETURN_IF_FAILED(parse_words(job->options, &call, error));
    machine_cpu_name(cpu, sizeof cpu);
    record failure = describe_request(job->matrix, &call.wanted);
    failure.cpu = cpu;
    record_set_date(&failure);
    record_failure(&failure, ending->status, &ending->cause);
    if (ending->timed_out)
        failure.status = CASE_TIMEOUT;
    RETURN_IF_FAILED(build_object(&failure, &stored, error));
    return take_record(run, stored, error);
}

static spb_status finish(attempt *run, const sweep_job *job, job_ending *ending, spb_error *error) {
    attempt_summary *summary = run->summary;
    bool had_bad_case;
    RETURN_IF_FAILED(journal_has_bad_case(run->log, run->job_fields, &had_bad_case, error));
    summary->code = had_bad_case || summary->bad > 0 ? EXIT_WRONG : exit_code_for(ending->status);
    if (ending->status != SPB_OK && !strstr(ending->cause.message, job->matrix))
        error_prefix(&ending->cause, "%s", job->matrix);
    console_report(ending->status, &ending->cause);
    if (ending->status != SPB_OK)
        RETURN_IF_FAILED(take_failure(run, job, ending, error));
    /* A retry may succeed with no case that is new, and must still be seen to have ended. */
    json_t *last = run->held ? run->held : run->repeat;
    json_object_set_new(last, "job_exit", json_integer(summary->code));
    return journal_append(run->log, last, error);
}

spb_status attempt_job(worker setup, const sweep_job *job, int64_t revision, journal *log,
                       attempt_summary *summary, spb_error *error) {
    spb_status status;
    job_ending ending;
    attempt run = {
        .log = log, .job_fields = job_fields(job, setup.timeout, revision), .summary = summary};
    *summary = (attempt_summary){0};
    setup.deliver = take_case;
    setup.receiver = &run;
    TRY(worker_run(&setup, job, &ending, error));
    TRY(finish(&run, job, &ending, error));
done:
    json_decref(run.held);
    json_decref(run.repeat);
    json_decref(run.job_fields);
    return status;
}
