#include "cli/sweep/attempt.h"

#include "base/machine.h"
#include "bench/benchmark.h"
#include "record/fields.h"

#include <string.h>

/*
 * A case that an interrupted attempt has already written is dropped. But a retry with no new case
 * must still be seen to have ended, so the last repeat is held until a new record comes.
 */
static spb_status add_record(attempt *run, json_t *stored, spb_error *error) {
    spb_status status;
    record_standing standing;
    TRY(journal_note(run->log, stored, &standing, error));
    run->code = standing.job_has_bad_case ? EXIT_WRONG : EXIT_VERIFIED;
    if (run->holds_new_record && !standing.is_new)
        goto done;
    if (run->holds_new_record)
        TRY(journal_append(run->log, run->last_record, error));
    json_decref(run->last_record);
    run->last_record = json_incref(stored);
    run->holds_new_record = standing.is_new;
done:
    json_decref(stored);
    return status;
}

spb_status attempt_describe(const attempt *run, const record *result, json_t **stored,
                            spb_error *error) {
    RETURN_IF_FAILED(build_object(result, stored, error));
    if (json_object_update(*stored, run->job_fields) == 0)
        return SPB_OK;
    json_decref(*stored);
    return stored_enough_memory(false, error);
}

spb_status attempt_add_case(attempt *run, json_t *stored, spb_error *error) {
    run->verified_count += stored_status(stored) == CASE_OK;
    run->bad_count += stored_is_bad(stored);
    return add_record(run, stored, error);
}

/* Says why the job did not finish, on the console and in a record that names no case. */
static spb_status add_failure(attempt *run, job_ending *ending, spb_error *error) {
    invocation call;
    json_t *stored;
    char cpu[128];
    if (!strstr(ending->cause.message, run->job->matrix))
        error_prefix(&ending->cause, "%s", run->job->matrix);
    console_report(ending->status, &ending->cause);
    RETURN_IF_FAILED(parse_job_options(run->job->options, &call, error));
    machine_cpu_name(cpu, sizeof cpu);
    record failure = describe_request(run->job->matrix, &call.options);
    failure.cpu = cpu;
    record_set_date(&failure);
    record_failure(&failure, ending->status, &ending->cause);
    if (ending->timed_out)
        failure.status = CASE_TIMEOUT;
    RETURN_IF_FAILED(attempt_describe(run, &failure, &stored, error));
    return add_record(run, stored, error);
}

spb_status attempt_end(attempt *run, job_ending *ending, spb_error *error) {
    if (ending->status != SPB_OK)
        RETURN_IF_FAILED(add_failure(run, ending, error));
    run->code = graver_exit(run->code, exit_code_for(ending->status));
    if (!run->last_record)
        return SPB_OK;
    json_object_set_new(run->last_record, "job_exit", json_integer(run->code));
    return journal_append(run->log, run->last_record, error);
}
