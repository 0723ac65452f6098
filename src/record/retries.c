#include "record/retries.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "record/numbering.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    JOB = 1,
    ENDING = 2,
    SCOPE = 4,
    VERSION = 8,
    REVISION = 16,
    PROVISIONAL = 32
} rule_part;

static const struct {
    rule_part part;
    const char *name;
} rule[] = {
#define RETRY(its_part, its_name) {.part = (its_part), .name = #its_name},
#include "record/schema.def"
};

static const char *name_of(rule_part part) {
    int at = 0;
    while (at + 1 < COUNT_OF(rule) && rule[at].part != part)
        at++;
    return rule[at].name;
}

/* The values of the fields in these parts of the rule, after `prefix`. NULL without memory. */
static char *key_of(const json_t *stored, unsigned parts, const char *prefix) {
    char *key = NULL;
    size_t size;
    short_text digits;
    FILE *out = open_memstream(&key, &size);
    if (!out)
        return NULL;
    fputs(prefix, out);
    for (int i = 0; i < COUNT_OF(rule); i++)
        if (rule[i].part & parts)
            fprintf(out, "%s/", stored_value(stored, rule[i].name, &digits));
    return stored_finish_key(out, &key);
}

char *retries_version_key(const json_t *stored) {
    return key_of(stored, JOB | VERSION, "");
}

int64_t retries_revision(const json_t *stored) {
    json_int_t revision = json_integer_value(json_object_get(stored, name_of(REVISION)));
    return min64(revision, INT64_MAX - 1); /* so that there is a next one */
}

bool retries_is_provisional(const json_t *stored) {
    for (int i = 0; i < COUNT_OF(rule); i++)
        if (rule[i].part == PROVISIONAL && strcmp(rule[i].name, stored_text(stored, "status")) == 0)
            return true;
    return false;
}

spb_status retries_mark(json_t *numbers, const json_t *stored, attempt_marks *marks,
                        spb_error *error) {
    *marks = (attempt_marks){.revision = retries_revision(stored),
                             .has_job = stored_text(stored, name_of(JOB))[0],
                             .is_about_matrix = stored_is_about_matrix(stored),
                             .ends_job = json_is_number(json_object_get(stored, name_of(ENDING))),
                             .is_provisional = retries_is_provisional(stored)};
    if (!marks->has_job)
        return SPB_OK;
    RETURN_IF_FAILED(number_of_text(numbers, key_of(stored, JOB, "j"), &marks->job, error));
    RETURN_IF_FAILED(number_of_text(numbers, key_of(stored, SCOPE, "s"), &marks->scope, error));
    return number_of_text(numbers, key_of(stored, VERSION, "v"), &marks->version, error);
}

/* An array with an item for each number. Which members apply depends on what the number is of. */
struct attempt_history {
    int64_t revision; /* of a job: that of its latest record */
    int32_t failure;  /* of a job: the record that tells why its latest attempt did not finish */
    int32_t version;  /* of a scope: the latest */
    bool has_failure; /* of a job: whether `failure` still counts */
};

spb_status retries_new_history(const json_t *numbers, attempt_history **history, spb_error *error) {
    size_t count = json_object_size(numbers) + 1;
    *history = calloc(count, sizeof **history);
    return stored_enough_memory(*history != NULL, error);
}

void retries_remember(attempt_history *history, const attempt_marks *marks, int32_t order) {
    if (!marks->has_job)
        return;
    attempt_history *job = &history[marks->job];
    job->revision = marks->revision;
    if (marks->is_about_matrix) {
        job->failure = order;
        job->has_failure = true;
        return;
    }
    job->has_failure &= !marks->ends_job;
    history[marks->scope].version = marks->version;
}

bool retries_is_current(const attempt_history *history, const attempt_marks *marks, int32_t order) {
    if (!marks->has_job)
        return true;
    const attempt_history *job = &history[marks->job];
    if (marks->is_about_matrix)
        return job->has_failure && job->failure == order;
    return marks->revision >= job->revision && marks->version == history[marks->scope].version;
}

bool retries_replaces(const attempt_marks *one, const attempt_marks *other) {
    return one->has_job && other->has_job && one->scope == other->scope && !one->is_provisional &&
           other->is_provisional && !other->is_about_matrix;
}
