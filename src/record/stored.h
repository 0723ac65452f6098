/* Records read back from JSON Lines. Fields that this version does not know are ignored. */
#ifndef RECORD_STORED_H
#define RECORD_STORED_H

#include "base/error.h"
#include "base/text.h"
#include "record/record.h"

#include <jansson.h>
#include <stdio.h>

/*
 * SPB_BAD_INPUT unless `line` is one whole record. The caller releases it with json_decref. It has
 * the IMPLIED fields that the line lacks.
 */
spb_status stored_parse(const char *line, size_t length, json_t **stored, spb_error *error);

/* A missing field gives "" or NaN. */
const char *stored_text(const json_t *stored, const char *field);
double stored_number(const json_t *stored, const char *field);

/* A field of any kind as text, which for a number lies in `digits`. */
const char *stored_value(const json_t *stored, const char *field, short_text *digits);
const char *stored_value_text(const json_t *value, short_text *digits);

case_status stored_status(const json_t *stored);

/* Whether the case ran and gave no verified result. */
bool stored_is_bad(const json_t *stored);

/* Whether it says why a sweep could not finish a matrix, rather than how a case went. */
bool stored_is_about_matrix(const json_t *stored);

/* A case's identity as text, without its OPTIONAL fields. For free(). */
spb_status stored_case_key(const json_t *stored, char **key, spb_error *error);

/* Whether `other` has the same value in each OPTIONAL field that `stored` has. */
bool stored_covers(const json_t *stored, const json_t *other);

/* Closes an open_memstream of `key` and returns that, or frees it and returns NULL on a failure. */
char *stored_finish_key(FILE *out, char **key);

/* SPB_NO_MEMORY unless an allocation for records has succeeded. */
static inline spb_status stored_enough_memory(bool succeeded, spb_error *error) {
    return succeeded ? SPB_OK : FAIL(error, SPB_NO_MEMORY, "out of memory for the records");
}

#endif
