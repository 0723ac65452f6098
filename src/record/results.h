/* Files of results, reduced to what a comparison needs: a whole record takes 10 KB as JSON. */
#ifndef RECORD_RESULTS_H
#define RECORD_RESULTS_H

#include "record/retries.h"

/* What the files of one comparison share. It starts as zeros. */
typedef struct {
    json_t *case_numbers; /* of each stored_case_key, in the order of reading */
    json_t *texts;        /* its keys are the distinct texts */
    json_t *parts;        /* each distinct part of a record, once */
} results_pool;

/* One record. What it points to lies in the pool. A missing text is "". */
typedef struct {
    const char *matrix, *fingerprint, *reason;
    const char *plugins;    /* A sweep's digest of the plug-ins that it loaded. */
    const json_t *method;   /* the rest of the case's identity, and `tile` */
    const json_t *platform; /* the platform_fields */
    double time_us, time_min_us, noise, calibration_us, cpu_wait, threads_used;
    int32_t case_number, order;
    case_status status;
    bool is_bad, on_gpu;
    attempt_marks attempt;
} stored_run;

/* By case number, then in the file's order. What a sweep's later attempt replaced is left out. */
typedef struct {
    stored_run *runs; /* for free(), even after a failure */
    size_t count;
} results;

spb_status results_read(const char *path, results_pool *pool, results *read, spb_error *error);
void results_pool_free(results_pool *pool);

/* A field that tells where a record was made. */
typedef struct {
    const char *name, *title;
    bool may_be_unknown; /* a record without it says nothing, rather than "none" */
    bool is_sampled;     /* a number that moves from case to case */
    bool is_list;        /* of words, with commas between them */
} platform_field;

/* Ends with an empty one. */
extern const platform_field platform_fields[];

#endif
