#include "record/fields.h"

#include "record/stored.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DUMP_FLAGS = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) };

json_t *text_value(const char *text) {
    if (!text || !text[0])
        return json_null();
    json_t *value = json_string(text);
    char *escaped = value ? NULL : malloc(4 * strlen(text) + 1), *end = escaped;
    if (!escaped)
        return value;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        end += sprintf(end, *byte < 0x80 ? "%c" : "\\x%02x", *byte);
    value = json_string(escaped);
    free(escaped);
    return value;
}

json_t *figure_value(double figure) {
    return isfinite(figure) ? json_real(strtod(text_printf("%.7g", figure).text, NULL))
                            : json_null();
}

static json_t *scalar_value(spb_scalar scalar) {
    return scalar.im == 0 ? json_real(scalar.re)
                          : json_sprintf("%.15g%+.15gi", scalar.re, scalar.im);
}

/* A later label replaces an earlier one with the same key. */
static json_t *labels_value(member_LABELS labels) {
    json_t *object = labels && *labels ? json_object() : json_null();
    for (; labels && *labels; labels++) {
        int length = (int)strcspn(*labels, "=");
        short_text key = text_printf("%.*s", length, *labels);
        if (json_object_set_new(object, key.text, text_value(*labels + length + 1)) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static json_t *field_value(const record_field *field, const record *result) {
    const void *member = (const char *)result + field->offset;
    const int64_t *count = member;
    switch (field->kind) {
    case KIND_COUNT:
        return *count == NO_COUNT ? json_null() : json_integer(*count);
    case KIND_FLAG:
        return *count == NO_COUNT ? json_null() : json_boolean(*count);
    case KIND_FIGURE:
        return figure_value(*(const double *)member);
    case KIND_SCALAR:
        return scalar_value(*(const spb_scalar *)member);
    case KIND_LABELS:
        return labels_value(*(const member_LABELS *)member);
    case KIND_NAME:
    case KIND_PATH:
        return text_value(*(const char *const *)member);
    case KIND_TEXT:
    case KIND_SENTENCE:
        return text_value(member);
    default:
        return json_string(case_status_names[result->status]);
    }
}

spb_status build_object(const record *result, json_t **object, spb_error *error) {
    *object = json_object();
    for (const record_field *field = record_fields; field->name; field++)
        if (json_object_set_new(*object, field->name, field_value(field, result)) != 0) {
            json_decref(*object);
            return FAIL(error, SPB_NO_MEMORY, "no memory for the field %s", field->name);
        }
    return SPB_OK;
}

/* Jansson escapes C0 only. The last byte of any other control character is its code. */
static char *escape_controls(const char *json) {
    char *escaped = malloc(strlen("\\u0000") * strlen(json) + 1), *end = escaped;
    if (!escaped)
        return NULL;
    for (const unsigned char *byte = (const unsigned char *)json; *byte; byte++) {
        bool continues_a_character = (*byte & 0xc0) == 0x80;
        size_t length = continues_a_character ? 0 : text_control_length((const char *)byte);
        if (length > 0) {
            byte += length - 1;
            end += sprintf(end, "\\u%04X", *byte);
        } else {
            *end++ = (char)*byte;
        }
    }
    *end = '\0';
    return escaped;
}

/* json_dumps would ignore a failure to grow its buffer while it writes a key. */
spb_status json_to_text(const json_t *value, char **text, spb_error *error) {
    size_t length = json_dumpb(value, NULL, 0, DUMP_FLAGS);
    char *dumped = length ? calloc(length + 1, 1) : NULL;
    bool is_whole = dumped && json_dumpb(value, dumped, length, DUMP_FLAGS) == length;
    *text = is_whole ? escape_controls(dumped) : NULL;
    free(dumped);
    return stored_enough_memory(*text != NULL, error);
}

spb_status record_to_json(const record *result, char **text, spb_error *error) {
    json_t *object;
    RETURN_IF_FAILED(build_object(result, &object, error));
    spb_status status = json_to_text(object, text, error);
    json_decref(object);
    return status;
}

spb_status print_json(FILE *out, const record *result, spb_error *error) {
    char *text;
    RETURN_IF_FAILED(record_to_json(result, &text, error));
    fprintf(out, "%s\n", text);
    free(text);
    return SPB_OK;
}

/* An apostrophe keeps a spreadsheet from running a file name as a formula. */
static void print_cell(FILE *out, const char *text) {
    bool like_formula = strchr("=+-@\t\r", text[0]) && text[1];
    if (!like_formula && !strpbrk(text, ",\"\r\n")) {
        fputs(text, out);
        return;
    }
    fputs(like_formula ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}

/* Gives a string as it is and any other value as JSON, or NULL without memory. */
static char *cell_text(const json_t *value, bool masks_controls) {
    char *text = json_is_string(value) ? strdup(json_string_value(value)) : NULL;
    if (!json_is_string(value))
        json_to_text(value, &text, &(spb_error){0});
    if (text && masks_controls)
        text_mask_controls(text);
    return text;
}

/* Every cell is made before the first is printed, so that a failure leaves no half row. */
spb_status print_csv(FILE *out, const record *result, spb_error *error) {
    char *cells[FIELD_COUNT];
    bool is_whole = true;
    /* CSV has no escapes, so a file gets a name as it is, and only a terminal gets it masked. */
    bool is_for_terminal = isatty(fileno(out));
    for (int i = 0; i < FIELD_COUNT; i++) {
        json_t *value = field_value(&record_fields[i], result);
        cells[i] = cell_text(value, is_for_terminal);
        is_whole &= cells[i] != NULL;
        json_decref(value);
    }
    for (int i = 0; is_whole && i < FIELD_COUNT; i++) {
        field_kind kind = record_fields[i].kind;
        if (kind == KIND_COUNT || kind == KIND_FIGURE || kind == KIND_SCALAR)
            fputs(cells[i], out);
        else
            print_cell(out, cells[i]);
        fputc(i + 1 < FIELD_COUNT ? ',' : '\n', out);
    }
    for (int i = 0; i < FIELD_COUNT; i++)
        free(cells[i]);
    return stored_enough_memory(is_whole, error);
}

spb_status print_fields(FILE *out, const json_t *object, const char *const *names,
                        spb_error *error) {
    bool has_any = false;
    for (const char *const *name = names; *name; name++)
        has_any |= json_object_get(object, *name) != NULL;
    for (; has_any && *names; names++) {
        const json_t *value = json_object_get(object, *names);
        char *text = value && !json_is_null(value) ? cell_text(value, true) : strdup("");
        RETURN_IF_FAILED(stored_enough_memory(text != NULL, error));
        fprintf(out, "%s%c", text[0] ? text : "-", names[1] ? '\t' : '\n');
        free(text);
    }
    return SPB_OK;
}

void print_csv_header(FILE *out) {
    for (const record_field *field = record_fields; field->name; field++)
        fprintf(out, "%s%c", field->name, field[1].name ? ',' : '\n');
}
