#include "record/results.h"

#include "base/each_line.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* BYTES_PER_RUN is a generous figure that includes a run's share of the pool. */
enum { RUNS_AT_A_TIME = 1 << 16, BYTES_PER_RUN = 512 };

const platform_field platform_fields[] = {
    {"gpu", "GPU", PLATFORM_EXACT},
    {"driver", "driver", PLATFORM_EXACT},
    {"cusparse", "cuSPARSE", PLATFORM_EXACT},
    {"cpu", "CPU", PLATFORM_EXACT},
    {"version", "spbench", PLATFORM_EXACT},
    {"host", "host", PLATFORM_OPTIONAL},
    {"gpu_uuid", "GPU UUID", PLATFORM_OPTIONAL},
    {"gpu_pci", "PCI address", PLATFORM_OPTIONAL},
    {"max_sm_clock_mhz", "maximum SM clock (MHz)", PLATFORM_OPTIONAL},
    {"max_memory_clock_mhz", "maximum memory clock (MHz)", PLATFORM_OPTIONAL},
    {"power_limit_watts", "power limit (W)", PLATFORM_OPTIONAL},
    {"ecc", "ECC", PLATFORM_OPTIONAL},
    {"mig", "MIG", PLATFORM_OPTIONAL},
    {"sm_clock_mhz", "lowest SM clock (MHz)", PLATFORM_SAMPLED},
    {"memory_clock_mhz", "lowest memory clock (MHz)", PLATFORM_SAMPLED},
    {"throttle", "throttling", PLATFORM_WORD_LIST},
    {0}};

/* A job's scope is its cases on one GPU with one cuSPARSE. Other scopes' cases stay valid. */
static const char *const SCOPE_FIELDS[] = {"job", "cusparse", "gpu", NULL};

typedef struct {
    results_pool *pool;
    results *file;
    const char *method_fields[FIELD_COUNT + 1], *platform_fields[FIELD_COUNT + 1];
    /* These give the `order` of the latest record for each job, scope or source. */
    json_t *last_of_jobs, *last_endings, *last_of_scopes, *last_of_sources;
} results_reader;

static void list_fields(results_reader *reader) {
    const char **name = reader->method_fields;
    *name++ = "tile";
    for (const record_field *field = record_fields; field->name; field++)
        if ((field->marks & MARK_IDENTITY) && strcmp(field->name, "matrix") != 0 &&
            strcmp(field->name, "fingerprint") != 0)
            *name++ = field->name;
    for (int i = 0; platform_fields[i].name; i++)
        reader->platform_fields[i] = platform_fields[i].name;
}

/* Each of the next five functions returns NULL if memory runs out. */
static json_t *copy_part(const json_t *stored, const char *const *names) {
    json_t *part = json_object();
    for (; *names; names++) {
        json_t *value = json_object_get(stored, *names);
        if (value && !json_is_null(value) && json_object_set(part, *names, value) != 0) {
            json_decref(part);
            return NULL;
        }
    }
    return part;
}

static const json_t *share_part(results_pool *pool, const json_t *stored,
                                const char *const *names) {
    char *key = stored_key(stored, names);
    if (key && !json_object_get(pool->parts, key))
        json_object_set_new_nocheck(pool->parts, key, copy_part(stored, names));
    const json_t *part = json_object_get(pool->parts, key);
    free(key);
    return part;
}

static const char *share_text(results_pool *pool, const char *text) {
    if (!json_object_get(pool->texts, text))
        json_object_set_new_nocheck(pool->texts, text, json_null());
    return json_object_iter_key(json_object_iter_at(pool->texts, text));
}

/* Finds the integer under `key`. A new key gets the next number, from 0. */
static json_t *number_of(json_t *numbers, const char *key) {
    json_int_t next = (json_int_t)json_object_size(numbers);
    if (key && !json_object_get(numbers, key))
        json_object_set_new_nocheck(numbers, key, json_integer(next));
    return json_object_get(numbers, key);
}

/* All runs with this key share the integer, so in the end it names the last one that set it. */
static json_t *track_last(json_t *orders, const char *key, const stored_run *run, bool sets_it) {
    json_t *order = number_of(orders, key);
    if (sets_it)
        json_integer_set(order, run->order);
    return order;
}

/* An attempt ends with a record that has its exit code, or that says why it could not finish. */
static bool track_attempt(results_reader *reader, const json_t *stored, stored_run *run) {
    const char *job = stored_text(stored, "job");
    if (!job[0])
        return true;
    char *scope = stored_key(stored, SCOPE_FIELDS);
    bool ends_attempt = run->is_about_matrix || !isnan(stored_number(stored, "job_exit"));
    run->last_of_job = track_last(reader->last_of_jobs, job, run, true);
    run->last_ending = track_last(reader->last_endings, job, run, ends_attempt);
    run->last_of_scope = track_last(reader->last_of_scopes, scope, run, !run->is_about_matrix);
    free(scope);
    const char *source = stored_text(stored, "job_source");
    run->last_of_source =
        track_last(reader->last_of_sources, source, run, source[0] && !run->is_about_matrix);
    run->source_digest = share_text(reader->pool, stored_text(stored, "job_source_digest"));
    return run->last_of_job && run->last_ending && run->last_of_scope && run->last_of_source &&
           run->source_digest;
}

static spb_status make_room(results *file, spb_error *error) {
    if (file->count % RUNS_AT_A_TIME != 0)
        return SPB_OK;
    RETURN_IF_FAILED(
        memory_require((double)RUNS_AT_A_TIME * BYTES_PER_RUN, "reading more records", error));
    stored_run *runs = reallocarray(file->runs, file->count + RUNS_AT_A_TIME, sizeof *runs);
    if (runs)
        file->runs = runs;
    return stored_enough_memory(runs != NULL, error);
}

static spb_status add_run(results_reader *reader, json_t *stored, spb_error *error) {
    results_pool *pool = reader->pool;
    char *case_key;
    bool is_old =
        pool->old_backend && strcmp(stored_text(stored, "backend"), pool->old_backend) == 0;
    RETURN_IF_FAILED(stored_enough_memory(
        !is_old ||
            json_object_set_new(stored, "backend", json_string_nocheck(pool->new_backend)) == 0,
        error));
    RETURN_IF_FAILED(make_room(reader->file, error));
    RETURN_IF_FAILED(stored_case_key(stored, &case_key, error));
    const json_t *case_number = number_of(pool->case_numbers, case_key);
    free(case_key);
    stored_run run = {.matrix = share_text(pool, stored_text(stored, "matrix")),
                      .fingerprint = share_text(pool, stored_text(stored, "fingerprint")),
                      .reason = share_text(pool, stored_text(stored, "reason")),
                      .variant = share_text(pool, stored_text(stored, "variant")),
                      .pair_id = share_text(pool, stored_text(stored, "pair_id")),
                      .plugins = share_text(pool, stored_text(stored, "job_plugins")),
                      .method = share_part(pool, stored, reader->method_fields),
                      .platform = share_part(pool, stored, reader->platform_fields),
                      .extras = pool->extra_fields ? share_part(pool, stored, pool->extra_fields)
                                                   : json_null(),
                      .time_us = stored_number(stored, "time_us"),
                      .time_min_us = stored_number(stored, "time_min_us"),
                      .noise = stored_number(stored, "noise"),
                      .calibration_us = stored_number(stored, "calibration_us"),
                      .cpu_wait = stored_number(stored, "cpu_wait"),
                      .threads_used = stored_number(stored, "threads_used"),
                      .setup_us = stored_number(stored, "setup_us"),
                      .bytes = stored_number(stored, "bytes"),
                      .pair_ratio = stored_number(stored, "pair_ratio"),
                      .pair_error = stored_number(stored, "pair_error"),
                      .is_old = is_old,
                      .case_number = (int32_t)json_integer_value(case_number),
                      .order = (int32_t)reader->file->count,
                      .status = stored_status(stored),
                      .is_bad = stored_is_bad(stored),
                      .is_about_matrix = stored_is_about_matrix(stored),
                      .on_gpu = !isnan(stored_number(stored, "device")),
                      .is_provisional = retries_is_provisional(stored),
                      .job_revision = retries_revision(stored),
                      .job_bytes = json_integer_value(json_object_get(stored, "job_bytes"))};
    bool is_whole = case_number && run.matrix && run.fingerprint && run.reason && run.variant &&
                    run.pair_id && run.plugins && run.method && run.platform && run.extras &&
                    track_attempt(reader, stored, &run);
    reader->file->runs[reader->file->count++] = run;
    return stored_enough_memory(is_whole, error);
}

static spb_status take_line(void *reader, char *line, size_t length, spb_error *error) {
    json_t *stored;
    if (strspn(line, " \t\r\n") == length)
        return SPB_OK;
    RETURN_IF_FAILED(stored_parse(line, length, &stored, error));
    spb_status status = add_run(reader, stored, error);
    json_decref(stored);
    return status;
}

/* Whether the job has gone on since this run. `runs` are still in the file's order. */
static bool is_outdated(const stored_run *run, const stored_run *runs) {
    if (run->is_about_matrix)
        return run->order != json_integer_value(run->last_ending);
    const stored_run *last_of_scope = &runs[json_integer_value(run->last_of_scope)];
    return run->job_revision < runs[json_integer_value(run->last_of_job)].job_revision ||
           run->job_revision != last_of_scope->job_revision ||
           run->job_bytes != last_of_scope->job_bytes;
}

/* Whether another job has since run with other contents of the same files. */
static bool is_superseded(const stored_run *run, const stored_run *runs) {
    const stored_run *last = &runs[json_integer_value(run->last_of_source)];
    return last->order > run->order && last->last_of_job != run->last_of_job &&
           last->source_digest != run->source_digest;
}

/* Whether the case has another result in the run's scope. The file is sorted by case. */
static bool has_final_result(const stored_run *run, const results *file) {
    const stored_run *other = run, *end = file->runs + file->count;
    while (other > file->runs && other[-1].case_number == run->case_number)
        other--;
    for (; other < end && other->case_number == run->case_number; other++)
        if (other->last_of_scope == run->last_of_scope && other->is_old == run->is_old &&
            !other->is_provisional && !other->is_replaced)
            return true;
    return false;
}

static int by_case(const void *left, const void *right) {
    const stored_run *a = left, *b = right;
    return a->case_number != b->case_number ? a->case_number - b->case_number : a->order - b->order;
}

/*
 * A sweep's later attempt replaces the cases of another revision or size of its input, a case that
 * lacked memory, and a failure of the whole matrix. tests/cli/readers.bats holds Python's reader to
 * the same rule.
 */
static void sort_and_drop_replaced(results *file) {
    stored_run *runs = file->runs, *end = runs + file->count;
    for (stored_run *run = runs; run < end; run++)
        run->is_replaced = run->last_of_job && (is_outdated(run, runs) || is_superseded(run, runs));
    qsort(runs, file->count, sizeof *runs, by_case);
    for (stored_run *run = runs; run < end; run++)
        if (run->last_of_job && run->is_provisional && !run->is_about_matrix)
            run->is_replaced |= has_final_result(run, file);
    file->count = 0;
    for (const stored_run *run = runs; run < end; run++)
        if (!run->is_replaced)
            runs[file->count++] = *run;
}

spb_status results_read(const char *path, results_pool *pool, results *file, spb_error *error) {
    results_reader reader = {.pool = pool,
                             .file = file,
                             .last_of_jobs = json_object(),
                             .last_endings = json_object(),
                             .last_of_scopes = json_object(),
                             .last_of_sources = json_object()};
    *file = (results){.path = path};
    if (!pool->parts) {
        pool->case_numbers = json_object();
        pool->texts = json_object();
        pool->parts = json_object();
    }
    list_fields(&reader);
    spb_status status = each_line(path, take_line, &reader, error);
    if (status == SPB_OK && file->count > 0)
        sort_and_drop_replaced(file);
    json_decref(reader.last_of_jobs);
    json_decref(reader.last_endings);
    json_decref(reader.last_of_scopes);
    json_decref(reader.last_of_sources);
    return status;
}

spb_status results_split(const results_pool *pool, results *file, results *old, spb_error *error) {
    size_t count = file->count;
    *old = (results){.path = file->path};
    RETURN_IF_FAILED(ALLOC(old->runs, (int64_t)count, error));
    file->count = 0;
    for (size_t i = 0; i < count; i++) {
        stored_run run = file->runs[i];
        if (run.is_old)
            old->runs[old->count++] = run;
        else if (run.is_about_matrix ||
                 strcmp(stored_text(run.method, "backend"), pool->new_backend) == 0)
            file->runs[file->count++] = run;
    }
    return SPB_OK;
}

void results_pool_free(results_pool *pool) {
    json_decref(pool->case_numbers);
    json_decref(pool->texts);
    json_decref(pool->parts);
}
