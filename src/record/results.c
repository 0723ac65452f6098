#include "record/results.h"

#include "base/each_line.h"
#include "base/error.h"
#include "base/memory.h"
#include "record/numbering.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* BYTES_PER_RUN is a generous figure that includes a run's share of the pool. */
enum { RUNS_AT_A_TIME = 1 << 16, BYTES_PER_RUN = 512 };

const platform_field platform_fields[] = {
    {.name = "gpu", .title = "GPU"},
    {.name = "driver", .title = "driver"},
    {.name = "cusparse", .title = "cuSPARSE"},
    {.name = "cpu", .title = "CPU"},
    {.name = "version", .title = "spbench"},
    {.name = "host", .title = "host", .may_be_unknown = true},
    {.name = "gpu_uuid", .title = "GPU UUID", .may_be_unknown = true},
    {.name = "gpu_pci", .title = "PCI address", .may_be_unknown = true},
    {.name = "max_sm_clock_mhz", .title = "maximum SM clock (MHz)", .may_be_unknown = true},
    {.name = "max_memory_clock_mhz", .title = "maximum memory clock (MHz)", .may_be_unknown = true},
    {.name = "power_limit_watts", .title = "power limit (W)", .may_be_unknown = true},
    {.name = "ecc", .title = "ECC", .may_be_unknown = true},
    {.name = "mig", .title = "MIG", .may_be_unknown = true},
    {.name = "sm_clock_mhz",
     .title = "lowest SM clock (MHz)",
     .may_be_unknown = true,
     .is_sampled = true},
    {.name = "memory_clock_mhz",
     .title = "lowest memory clock (MHz)",
     .may_be_unknown = true,
     .is_sampled = true},
    {.name = "throttle", .title = "throttling", .may_be_unknown = true, .is_list = true},
    {0}};

enum {
#define FIELD(name, kind, marks, usual) FIELD_##name,
#include "record/schema.def"
    FIELD_COUNT
};

typedef struct {
    const char *names[FIELD_COUNT + 1]; /* ends with NULL */
    int count;
} field_list;

typedef struct {
    results_pool *pool;
    results *read;
    json_t *attempt_numbers;
    field_list method, platform;
} reader;

static void list_field(field_list *list, const char *name) {
    list->names[list->count++] = name;
}

static void list_fields(reader *from) {
    for (const record_field *field = record_fields; field->name; field++)
        if ((field->marks & MARK_IDENTITY) && strcmp(field->name, "matrix") != 0 &&
            strcmp(field->name, "fingerprint") != 0)
            list_field(&from->method, field->name);
    list_field(&from->method, "tile");
    for (const platform_field *field = platform_fields; field->name; field++)
        list_field(&from->platform, field->name);
}

/* Text that is equal for equal parts, for free(). NULL without memory. */
static char *part_key(const json_t *stored, const field_list *fields) {
    char *key = NULL;
    size_t size;
    short_text digits;
    FILE *out = open_memstream(&key, &size);
    if (!out)
        return NULL;
    fputs(fields->names[0], out);
    for (const char *const *name = fields->names; *name; name++) {
        const json_t *value = json_object_get(stored, *name);
        const char *text = stored_value(stored, *name, &digits);
        fprintf(out, "/%d,%zu,%s", value ? (int)json_typeof(value) : -1, strlen(text), text);
    }
    return stored_finish_key(out, &key);
}

static json_t *copy_part(const json_t *stored, const field_list *fields) {
    json_t *part = json_object();
    for (const char *const *name = fields->names; *name; name++) {
        json_t *value = json_object_get(stored, *name);
        if (value && !json_is_null(value) && json_object_set(part, *name, value) != 0) {
            json_decref(part);
            return NULL;
        }
    }
    return part;
}

static spb_status share_part(results_pool *pool, const json_t *stored, const field_list *fields,
                             const json_t **part, spb_error *error) {
    char *key = part_key(stored, fields);
    if (key && !json_object_get(pool->parts, key))
        json_object_set_new_nocheck(pool->parts, key, copy_part(stored, fields));
    *part = json_object_get(pool->parts, key);
    free(key);
    return stored_enough_memory(*part != NULL, error);
}

static spb_status share_text(results_pool *pool, const json_t *stored, const char *field,
                             const char **shared, spb_error *error) {
    const char *text = stored_text(stored, field);
    if (!json_object_get(pool->texts, text))
        json_object_set_new_nocheck(pool->texts, text, json_null());
    *shared = json_object_iter_key(json_object_iter_at(pool->texts, text));
    return stored_enough_memory(*shared != NULL, error);
}

static spb_status make_room(results *read, spb_error *error) {
    if (read->count % RUNS_AT_A_TIME != 0)
        return SPB_OK;
    RETURN_IF_FAILED(
        memory_require((double)RUNS_AT_A_TIME * BYTES_PER_RUN, "reading more records", error));
    stored_run *runs = reallocarray(read->runs, read->count + RUNS_AT_A_TIME, sizeof *runs);
    if (runs)
        read->runs = runs;
    return stored_enough_memory(runs != NULL, error);
}

static spb_status add_run(reader *from, const json_t *stored, spb_error *error) {
    char *key;
    stored_run run = {.time_us = stored_number(stored, "time_us"),
                      .time_min_us = stored_number(stored, "time_min_us"),
                      .noise = stored_number(stored, "noise"),
                      .calibration_us = stored_number(stored, "calibration_us"),
                      .cpu_wait = stored_number(stored, "cpu_wait"),
                      .threads_used = stored_number(stored, "threads_used"),
                      .order = (int32_t)from->read->count,
                      .status = stored_status(stored),
                      .is_bad = stored_is_bad(stored),
                      .on_gpu = !isnan(stored_number(stored, "device"))};
    RETURN_IF_FAILED(stored_case_key(stored, &key, error));
    RETURN_IF_FAILED(number_of_text(from->pool->case_numbers, key, &run.case_number, error));
    RETURN_IF_FAILED(retries_mark(from->attempt_numbers, stored, &run.attempt, error));
    RETURN_IF_FAILED(share_text(from->pool, stored, "matrix", &run.matrix, error));
    RETURN_IF_FAILED(share_text(from->pool, stored, "fingerprint", &run.fingerprint, error));
    RETURN_IF_FAILED(share_text(from->pool, stored, "reason", &run.reason, error));
    RETURN_IF_FAILED(share_text(from->pool, stored, "job_plugins", &run.plugins, error));
    RETURN_IF_FAILED(share_part(from->pool, stored, &from->method, &run.method, error));
    RETURN_IF_FAILED(share_part(from->pool, stored, &from->platform, &run.platform, error));
    RETURN_IF_FAILED(make_room(from->read, error));
    from->read->runs[from->read->count++] = run;
    return SPB_OK;
}

static spb_status take_line(void *from, char *line, size_t length, spb_error *error) {
    json_t *stored;
    if (strspn(line, " \t\r\n") == length)
        return SPB_OK;
    RETURN_IF_FAILED(stored_parse(line, length, &stored, error));
    spb_status status = add_run(from, stored, error);
    json_decref(stored);
    return status;
}

static spb_status drop_outdated(results *read, const json_t *attempt_numbers, spb_error *error) {
    attempt_history *history;
    RETURN_IF_FAILED(retries_new_history(attempt_numbers, &history, error));
    for (size_t i = 0; i < read->count; i++)
        retries_remember(history, &read->runs[i].attempt, read->runs[i].order);
    size_t kept = 0;
    for (size_t i = 0; i < read->count; i++)
        if (retries_is_current(history, &read->runs[i].attempt, read->runs[i].order))
            read->runs[kept++] = read->runs[i];
    read->count = kept;
    free(history);
    return SPB_OK;
}

static int by_case(const void *left, const void *right) {
    const stored_run *a = left, *b = right;
    return a->case_number != b->case_number ? a->case_number - b->case_number : a->order - b->order;
}

static bool is_replaced_by(const stored_run *run, const stored_run *others, size_t count) {
    for (size_t i = 0; run->attempt.is_provisional && i < count; i++)
        if (retries_replaces(&others[i].attempt, &run->attempt))
            return true;
    return false;
}

/* The runs are in the order of their cases. */
static void drop_provisional(results *read) {
    stored_run *runs = read->runs;
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < read->count; first = end) {
        while (end < read->count && runs[end].case_number == runs[first].case_number)
            end++;
        size_t first_kept = kept;
        for (size_t at = first; at < end; at++)
            if (!is_replaced_by(&runs[at], &runs[first_kept], kept - first_kept) &&
                !is_replaced_by(&runs[at], &runs[at], end - at))
                runs[kept++] = runs[at];
    }
    read->count = kept;
}

spb_status results_read(const char *path, results_pool *pool, results *read, spb_error *error) {
    spb_status status;
    reader from = {.pool = pool, .read = read, .attempt_numbers = json_object()};
    *read = (results){0};
    if (!pool->parts)
        *pool = (results_pool){
            .case_numbers = json_object(), .texts = json_object(), .parts = json_object()};
    list_fields(&from);
    TRY(each_line(path, take_line, &from, error));
    TRY(drop_outdated(read, from.attempt_numbers, error));
    if (read->count > 0)
        qsort(read->runs, read->count, sizeof *read->runs, by_case);
    drop_provisional(read);
done:
    json_decref(from.attempt_numbers);
    return status;
}

void results_pool_free(results_pool *pool) {
    json_decref(pool->case_numbers);
    json_decref(pool->texts);
    json_decref(pool->parts);
}
