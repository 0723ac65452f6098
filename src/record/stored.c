#include "record/stored.h"

#include "base/arithmetic.h"
#include "io/file_format.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *stored_text(const json_t *stored, const char *field) {
    const char *text = json_string_value(json_object_get(stored, field));
    return text ? text : "";
}

double stored_number(const json_t *stored, const char *field) {
    const json_t *value = json_object_get(stored, field);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *stored_value_text(const json_t *value, short_text *digits) {
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    if (!json_is_number(value))
        return json_is_string(value) ? json_string_value(value) : "";
    *digits = text_printf("%.15g", json_number_value(value));
    return digits->text;
}

case_status stored_status(const json_t *stored) {
    case_status status = CASE_OK;
    while (status < CASE_FAILED &&
           strcmp(case_status_names[status], stored_text(stored, "status")) != 0)
        status++;
    return status;
}

bool stored_is_bad(const json_t *stored) {
    case_status status = stored_status(stored);
    return status != CASE_OK && status != CASE_UNSUPPORTED && status != CASE_NO_MEMORY;
}

bool stored_is_about_matrix(const json_t *stored) {
    return !stored_text(stored, "backend")[0] && stored_status(stored) != CASE_OK;
}

static spb_status check_fields(const json_t *stored, spb_error *error) {
    double schema = stored_number(stored, "schema");
    if (isnan(schema) || !stored_text(stored, "matrix")[0] || !stored_text(stored, "status")[0])
        return FAIL(error, SPB_BAD_INPUT, "not a record: it lacks schema, matrix or status");
    if (schema != RECORD_SCHEMA)
        return FAIL(error, SPB_BAD_INPUT, "the record has schema %g, and this spbench reads %d",
                    schema, RECORD_SCHEMA);
    if (stored_status(stored) == CASE_OK && !(stored_number(stored, "time_us") >= 0))
        return FAIL(error, SPB_BAD_INPUT, "the record is ok, but has no valid time_us");
    return SPB_OK;
}

/* Release 0.1.0 left `transpose` out of a case that failed early. It was then an explicit one. */
static bool complete_transpose(json_t *stored) {
    const char *trans = stored_text(stored, "trans");
    bool lacks_it = trans[0] && strcmp(trans, "n") != 0 && stored_text(stored, "backend")[0] &&
                    stored_status(stored) != CASE_OK && !stored_text(stored, "transpose")[0];
    return !lacks_it || json_object_set_new(stored, "transpose", json_string("explicit")) == 0;
}

static bool complete_implied(json_t *stored) {
    for (const record_field *field = record_fields; field->name; field++)
        if ((field->marks & MARK_IMPLIED) && !stored_text(stored, field->name)[0] &&
            json_object_set_new(stored, field->name, json_string(field->usual)) != 0)
            return false;
    json_t *type = json_object_get(stored, "type");
    return !type || stored_text(stored, "storage")[0] ||
           json_object_set(stored, "storage", type) == 0;
}

spb_status stored_parse(const char *line, size_t length, json_t **stored, spb_error *error) {
    json_error_t cause;
    /* An editor may start a file with a byte order mark, which `cat` then puts inside one. */
    size_t mark = length >= 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    errno = 0;
    *stored = json_loadb(line + mark, length - mark, 0, &cause);
    /* Jansson reports most failed allocations as bad syntax, or with no message. */
    RETURN_IF_FAILED(stored_enough_memory(*stored || errno != ENOMEM, error));
    if (!*stored)
        return FAIL(error, SPB_BAD_INPUT, "not a whole record as --output=json writes them: %s",
                    cause.text);
    spb_status status = check_fields(*stored, error);
    if (status == SPB_OK)
        status =
            stored_enough_memory(complete_transpose(*stored) && complete_implied(*stored), error);
    if (status != SPB_OK) {
        json_decref(*stored);
        *stored = NULL;
    }
    return status;
}

/* Drops the folder and the endings, so that ss:HB/ash219 matches a copy named ash219.mtx.gz. */
static span bare_name(const char *matrix) {
    static const char *const endings[] = {".gz", ".bz2", ".xz", ".zst", ".tgz", ".tar", ".zip"};
    const char *slash = strrchr(matrix, '/'), *name = slash ? slash + 1 : matrix;
    size_t length = strlen(name);
    for (int i = 0; i < COUNT_OF(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (length > ending && strncmp(name + length - ending, endings[i], ending) == 0)
            length -= ending;
    }
    const char *dot = memrchr(name, '.', length);
    bool names_format = dot && dot > name && format_of_ending((span){dot, name + length});
    return (span){name, names_format ? dot : name + length};
}

/* The first `path_count` of the fields are paths, of which only the bare names count. */
static char *make_key(const json_t *stored, const char *const *names, int path_count) {
    char *key = NULL;
    size_t size;
    short_text digits;
    FILE *out = open_memstream(&key, &size);
    if (!out)
        return NULL;
    fputs(names[0], out);
    for (int i = 0; names[i]; i++) {
        const char *text = stored_value_text(json_object_get(stored, names[i]), &digits);
        span value = i < path_count ? bare_name(text) : span_of(text);
        int length = (int)(value.end - value.start);
        fprintf(out, "/%d,%.*s", length, length, value.start);
    }
    bool is_whole = !ferror(out);
    if (fclose(out) == 0 && is_whole)
        return key;
    free(key);
    return NULL;
}

char *stored_key(const json_t *stored, const char *const *names) {
    return make_key(stored, names, 0);
}

spb_status stored_case_key(const json_t *stored, char **key, spb_error *error) {
    const char *names[FIELD_COUNT + 1] = {"matrix", "b"}, **name = names + 2;
    for (const record_field *field = record_fields; field->name; field++)
        if ((field->marks & MARK_IDENTITY) && !(field->marks & MARK_OPTIONAL) &&
            field->kind != KIND_PATH)
            *name++ = field->name;
    *key = make_key(stored, names, 2);
    return stored_enough_memory(*key != NULL, error);
}

char *retries_version_key(const json_t *stored) {
    return stored_key(stored, (const char *[]){"job", "job_bytes", "job_revision", NULL});
}

int64_t retries_revision(const json_t *stored) {
    json_int_t revision = json_integer_value(json_object_get(stored, "job_revision"));
    return min64(revision, INT64_MAX - 1); /* There must be a next revision. */
}

bool retries_is_provisional(const json_t *stored) {
    return stored_status(stored) == CASE_NO_MEMORY;
}

bool stored_covers(const json_t *stored, const json_t *other) {
    for (const record_field *field = record_fields; field->name; field++) {
        const json_t *value =
            field->marks & MARK_OPTIONAL ? json_object_get(stored, field->name) : NULL;
        if (value && !json_equal(value, json_object_get(other, field->name)))
            return false;
    }
    return true;
}
