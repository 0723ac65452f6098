/* Records read back from JSON Lines. Fields that this version does not know are ignored. */
#ifndef RECORD_STORED_H
#define RECORD_STORED_H

#include "base/error.h"
#include "base/text.h"
#include "record/record.h"

#include <jansson.h>

/* Parses one whole record, and adds the IMPLIED fields that it lacks. The caller releases it. */
spb_status stored_parse(const char *line, size_t length, json_t **stored, spb_error *error);

/* A missing field gives "" or NaN. */
const char *stored_text(const json_t *stored, const char *field);
double stored_number(const json_t *stored, const char *field);

/* Gives a value of any kind as text. The text of a number lies in `digits`. */
const char *stored_value_text(const json_t *value, short_text *digits);

case_status stored_status(const json_t *stored);

/* Whether the case ran and gave no verified result. */
bool stored_is_bad(const json_t *stored);

/* Whether the record says why a sweep could not finish a matrix, rather than how a case went. */
bool stored_is_about_matrix(const json_t *stored);

/*
 * A key is a text that the caller frees, or NULL without memory. Two records have equal keys if
 * they agree in the named fields; in a case's identity but for its OPTIONAL fields; or in their job
 * and the version of its files. A list of names ends with NULL.
 */
char *stored_key(const json_t *stored, const char *const *names);
spb_status stored_case_key(const json_t *stored, char **key, spb_error *error);
char *retries_version_key(const json_t *stored);

/* Counts how often the job's records had been outdated before this one. It is 0 for NULL. */
int64_t retries_revision(const json_t *stored);

/* Whether another record of the same case can replace this one. */
bool retries_is_provisional(const json_t *stored);

/* Whether `other` has the same value in each OPTIONAL field that `stored` has. */
bool stored_covers(const json_t *stored, const json_t *other);

/* Gives SPB_NO_MEMORY unless an allocation for records has succeeded. */
static inline spb_status stored_enough_memory(bool succeeded, spb_error *error) {
    return succeeded ? SPB_OK : FAIL(error, SPB_NO_MEMORY, "out of memory for the records");
}

#endif
