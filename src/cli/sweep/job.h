/* A job is one matrix with its options. A sweep gives each job a process of its own. */
#ifndef CLI_SWEEP_JOB_H
#define CLI_SWEEP_JOB_H

#include "cli/set_file.h"
#include "io/growing.h"
#include "kernels/registry/list.h"
#include "options/options.h"

typedef struct {
    char *matrix;
    word_list options; /* They are --name=value, in the option table's order, without defaults. */
    uint64_t hash;     /* It covers the matrix and the options, and identifies the job. */
    uint64_t basis;    /* This hash leaves out the options that only choose among cases. */
    bool is_pending;   /* The job is in this sweep's shard, and has not finished. */
} sweep_job;

typedef GROWING(sweep_job) job_list;

/*
 * Lists each job of the sweep's operands once, in a fixed order, and checks every option.
 * `baseline` becomes that of the options after "--".
 */
spb_status jobs_collect(const invocation *call, const kernel_list *kernels, job_list *jobs,
                        baseline_choice *baseline, spb_error *error);
void jobs_free(job_list *jobs);

/* `options` must parse. Of two words for one option the later wins. Always free the job. */
spb_status job_make(const char *matrix, word_list options, sweep_job *job, spb_error *error);
void job_free(sweep_job *job);

spb_status words_add(word_list *words, const char *word, spb_error *error);

/* Refuses anything but the options of a plain run. `call` then points into `options`. */
spb_status parse_job_options(word_list options, invocation *call, spb_error *error);

/* Returns the matrix or file that one of a job's options reads, or NULL. */
const char *operand_in(const char *word);

/* Tells whether a MATRIX is neither generated nor from the collection. */
bool is_path(const char *matrix);

/* Adds a text to a hash. */
uint64_t hash_word(uint64_t hash, const char *word);

/* A file has the same hash by whichever path its folder is reached. */
uint64_t hash_matrix(const char *matrix);

/* Spells a hash as records do. */
short_text hash_text(uint64_t hash);

#endif
