/* An attempt is one run of a job. It adds the job's records to the journal as they come. */
#ifndef CLI_SWEEP_ATTEMPT_H
#define CLI_SWEEP_ATTEMPT_H

#include "cli/console.h"
#include "cli/sweep/journal.h"

/* The caller sets the first four members, and releases `job_fields` and `last_record`. */
typedef struct {
    const sweep_job *job;
    journal *log;
    json_t *job_fields;    /* Each record gets these fields. */
    bool reuses_cases;     /* The cases that other jobs have finished are left out. */
    json_t *last_record;   /* It is held back, because the job's last record gets the exit code. */
    bool holds_new_record; /* The journal does not have the case of `last_record` yet. */
    int64_t verified_count, bad_count, reused_count;
    exit_code code;
} attempt;

/* This is how the matrix went, whatever its cases did. */
typedef struct {
    spb_status status;
    spb_error cause;
    bool timed_out;
} job_ending;

/* Gives the record with the job's fields. The caller releases it. */
spb_status attempt_describe(const attempt *run, const record *result, json_t **stored,
                            spb_error *error);

/* Takes over the record of a case, which has the job's fields. */
spb_status attempt_add_case(attempt *run, json_t *stored, spb_error *error);

/* Reports and records the ending if it is a failure, and writes the last record if any. */
spb_status attempt_end(attempt *run, job_ending *ending, spb_error *error);

#endif
