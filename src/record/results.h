/* The reader of results. It keeps a few fields, because a whole record takes 10 KB as JSON. */
#ifndef RECORD_RESULTS_H
#define RECORD_RESULTS_H

#include "record/stored.h"

/* The files of one comparison share what their records repeat. A pool starts as zeros. */
typedef struct {
    const char *const *extra_fields; /* If this list is not NULL, the runs keep these fields too. */
    /* If these are set, the old back end's records are read as cases of the new one. */
    const char *old_backend, *new_backend;
    json_t *case_numbers;  /* This numbers each stored_case_key in the order of reading. */
    json_t *texts, *parts; /* These hold each distinct text and each distinct part once. */
} results_pool;

/* One record. What it points to lies in the pool, and a missing text is "". */
typedef struct {
    const char *matrix, *fingerprint, *reason, *variant, *pair_id;
    const char *plugins;    /* This is a sweep's digest of the plug-ins that it loaded. */
    const json_t *method;   /* This part has the rest of the case's identity, and `tile`. */
    const json_t *platform; /* This part has the platform_fields. */
    const json_t *extras;   /* This part has the pool's extra_fields. */
    double time_us, time_min_us, noise, calibration_us, cpu_wait, threads_used, setup_us, bytes;
    double pair_ratio, pair_error;
    int32_t case_number, order;
    case_status status;
    bool is_bad, is_about_matrix, on_gpu;
    bool is_old; /* The record is of the pool's old back end. */
    /* Only the reader uses the rest, to find what a later attempt of a sweep has replaced. */
    bool is_provisional, is_replaced;
    int64_t job_revision, job_bytes;
    const char *source_digest;
    /* Each of these is the `order` of a run. */
    const json_t *last_of_job, *last_ending, *last_of_scope, *last_of_source;
} stored_run;

/* The runs are sorted by case number, and within a case they are in the file's order. */
typedef struct {
    const char *path;
    stored_run *runs; /* The caller frees these, even after a failure. */
    size_t count;
} results;

/* Leaves out the records that a later attempt of a sweep has replaced. */
spb_status results_read(const char *path, results_pool *pool, results *file, spb_error *error);

/* Moves the old back end's runs to `old`, and leaves the new one's and the matrices' failures. */
spb_status results_split(const results_pool *pool, results *file, results *old, spb_error *error);
void results_pool_free(results_pool *pool);

/* A field that tells where a record was made. A record without an EXACT one has "none". */
typedef struct {
    const char *name, *title;
    enum { PLATFORM_EXACT, PLATFORM_OPTIONAL, PLATFORM_SAMPLED, PLATFORM_WORD_LIST } kind;
} platform_field;

/* The table ends with an empty row. */
extern const platform_field platform_fields[];

#endif
