/* Records as JSON Lines and as CSV, both from the table of fields. */
#ifndef RECORD_FIELDS_H
#define RECORD_FIELDS_H

#include "record/record.h"

#include <jansson.h>
#include <stdio.h>

/* A file name need not be UTF-8, but JSON must be. Such a name gets \xNN for its high bytes. */
json_t *text_value(const char *text);

/* Rounds the figure to seven digits, or gives null if it is not finite. */
json_t *figure_value(double figure);

/* The caller releases the object with json_decref. */
spb_status build_object(const record *result, json_t **object, spb_error *error);

/* Each gives one line without its end, which the caller frees. */
spb_status json_to_text(const json_t *value, char **text, spb_error *error);
spb_status record_to_json(const record *result, char **text, spb_error *error);

spb_status print_json(FILE *out, const record *result, spb_error *error);
spb_status print_csv(FILE *out, const record *result, spb_error *error);
void print_csv_header(FILE *out);

/*
 * Prints a line for a script: the named members with tabs between them, and "-" for a missing one.
 * An object that has none of them gives no line.
 */
spb_status print_fields(FILE *out, const json_t *object, const char *const *names,
                        spb_error *error);

#endif
