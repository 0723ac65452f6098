/*
 * The journal is a sweep's results file, which is also all that the sweep remembers. Lines are only
 * ever added, and a job's last record has `job_exit`. Several sweeps can share one file: locks on
 * it keep their lines and their jobs apart, and die with their owner.
 */
#ifndef CLI_SWEEP_JOURNAL_H
#define CLI_SWEEP_JOURNAL_H

#include "cli/sweep/job.h"
#include "record/results.h"

typedef struct {
    const char *path;
    int descriptor;
    FILE *reader; /* It shares the descriptor, since closing a second one would drop the locks. */
    int64_t bytes_read, lines_read;
    json_t *cases;    /* For each version of each job, this maps a case to whether it is final. */
    json_t *latest;   /* This maps each job to its last record, with that record's `line` added. */
    json_t *reusable; /* This maps each case that earlier sweeps finished to its status and job. */
    json_t *sources;  /* This maps each job_source to the digest that its last case has. */
    bool is_open;     /* Lines that are read from now on were written during this sweep. */
} journal;

typedef struct {
    bool is_new;           /* The journal lacked the case, or had only a provisional record. */
    bool job_has_bad_case; /* A case of the job is wrong or failed, in this attempt or another. */
} record_standing;

/* Creates the file or reads it. Close `log` even after a failure. */
spb_status journal_open(journal *log, const char *path, spb_error *error);
void journal_close(journal *log);

/* Takes the job unless another sweep has it, and reads what the others have written since. */
spb_status journal_claim(journal *log, const sweep_job *job, bool waits, bool *is_claimed,
                         spb_error *error);
void journal_release(const journal *log, const sweep_job *job);

/* Notes in memory that the record's job has its case. */
spb_status journal_note(journal *log, const json_t *stored, record_standing *standing,
                        spb_error *error);

/*
 * Tells whether another job had finished the record's case, verified or unsupported, before this
 * sweep began: with the same options and files, the same plug-in, and on the same kind of machine.
 */
bool journal_has_case(const journal *log, const json_t *stored, case_status *status);

/* Tells whether the readers leave out cases of the record's job for those of a later job. */
bool journal_is_superseded(const journal *log, const json_t *stored);

/* Reads what other sweeps have written, and then adds `stored` unless it is NULL. */
spb_status journal_append(journal *log, const json_t *stored, spb_error *error);

/* Reads the file as `compare` would, while no other sweep is in the middle of a line. */
spb_status journal_read_results(journal *log, results_pool *pool, results *file, spb_error *error);

#endif
