/* A comparison as data. It is written case by case, so that it is never whole in memory. */
#include "base/arithmetic.h"
#include "record/fields.h"
#include "report/comparison_output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *number_or_null(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

typedef struct {
    const char *name;
    json_t *value;
} member;

/* Moves the members into the object. Returns NULL if it or a value is NULL for lack of memory. */
static json_t *add_members(json_t *object, const member *members, int count) {
    bool is_whole = true;
    for (int i = 0; i < count; i++)
        is_whole &= json_object_set_new(object, members[i].name, members[i].value) == 0;
    if (!is_whole)
        json_decref(object);
    return is_whole ? object : NULL;
}

static json_t *case_object(const case_change *change) {
    const stored_run *run = change->record;
    json_t *object = json_object();
    for (const record_field *field = record_fields; field->name; field++)
        if ((field->marks & MARK_IDENTITY) || strcmp(field->name, "tile") == 0) {
            json_t *value = json_object_get(change_part(change, field), field->name);
            member identity = {field->name, value ? json_incref(value) : json_null()};
            object = add_members(object, &identity, 1);
        }
    const member members[] = {
        {"matrix", text_value(run->matrix)},
        {"fingerprint", text_value(run->fingerprint)},
        {"verdict", json_string(change_names[change->kind])},
        {"status", text_value(change->is_in_new ? case_status_names[run->status] : NULL)},
        {"reason", text_value(change->is_in_new ? run->reason : NULL)},
        {"old_us", number_or_null(change->old_us)},
        {"new_us", number_or_null(change->new_us)},
        {"ratio", number_or_null(change_has_metric(change) ? change->ratio : NAN)},
        {"min_ratio", number_or_null(change->min_ratio)},
        {"calibration_ratio", number_or_null(change->calibration_ratio)},
        {"job_plugins", text_value(run->plugins)},
        {"allowance", number_or_null(change->allowance)},
        {"doubt", text_value(change->doubt)},
        {"metric", text_value(change_has_metric(change) ? metric_names[change->metric] : NULL)},
        {"old_bytes", number_or_null(change->old_bytes)},
        {"new_bytes", number_or_null(change->new_bytes)}};
    return add_members(object, members, COUNT_OF(members));
}

static json_t *summary_object(const results_comparison *comparison) {
    member counts[CHANGE_KINDS];
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        counts[kind] =
            (member){change_names[kind], json_integer((json_int_t)comparison->counts[kind])};
    const member members[] = {
        {"schema", json_integer(1)},
        {"old", text_value(comparison->old.path)},
        {"new", text_value(comparison->new.path)},
        {"exit_code", json_integer(comparison->exit_code)},
        {"counts", add_members(json_object(), counts, CHANGE_KINDS)},
        {"mean_ratio", number_or_null(comparison->mean.count ? comparison->mean.ratio : NAN)},
        {"backends", json_incref(comparison->backends)},
        {"differences", json_incref(comparison->differences)}};
    return add_members(json_object(), members, COUNT_OF(members));
}

/* Prints an object's fields, or its JSON with `ending` for the last brace, and releases it. */
static spb_status print_object(FILE *out, json_t *object, const char *const *fields,
                               const char *ending, spb_error *error) {
    char *text = NULL;
    spb_status status = stored_enough_memory(object != NULL, error);
    if (status == SPB_OK)
        status =
            fields ? print_fields(out, object, fields, error) : json_to_text(object, &text, error);
    if (text)
        fprintf(out, "%.*s%s", (int)strlen(text) - 1, text, ending);
    free(text);
    json_decref(object);
    return status;
}

/* A field is a member of the summary, or else of a case. */
static spb_status check_fields(const results_comparison *comparison, const char *const *fields,
                               spb_error *error) {
    json_t *summary = summary_object(comparison), *first = case_object(&comparison->changes[0]);
    spb_status status = stored_enough_memory(summary && first, error);
    for (; status == SPB_OK && *fields; fields++)
        if (!json_object_get(summary, *fields) && !json_object_get(first, *fields))
            status =
                FAIL(error, SPB_BAD_INPUT, "--fields: a comparison has no field '%s'", *fields);
    json_decref(summary);
    json_decref(first);
    return status;
}

spb_status print_comparison_json(FILE *out, const results_comparison *comparison,
                                 const char *const *fields, spb_error *error) {
    if (fields && comparison->count > 0)
        RETURN_IF_FAILED(check_fields(comparison, fields, error));
    RETURN_IF_FAILED(print_object(out, summary_object(comparison), fields, ",\"cases\":[", error));
    for (size_t i = 0; i < comparison->count; i++)
        RETURN_IF_FAILED(print_object(out, case_object(&comparison->changes[i]), fields,
                                      i + 1 < comparison->count ? "}," : "}", error));
    fputs(fields ? "" : "]}\n", out);
    return SPB_OK;
}
