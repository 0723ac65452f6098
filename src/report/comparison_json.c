/* One JSON object on one line. It is written case by case, so that it is never whole in memory. */
#include "record/fields.h"
#include "report/comparison_output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static json_t *number_or_null(bool is_known, double number) {
    return is_known && isfinite(number) ? json_real(number) : json_null();
}

static json_t *text_or_null(bool is_known, const char *text) {
    return is_known && text[0] ? json_string(text) : json_null();
}

static json_t *member_or_null(const json_t *object, const char *name) {
    json_t *value = json_object_get(object, name);
    return value ? json_incref(value) : json_null();
}

/* Takes over `value`. False if it or the object is NULL, as they are without memory. */
static bool put(json_t *object, const char *name, json_t *value) {
    return json_object_set_new(object, name, value) == 0;
}

static bool put_case(json_t *object, const case_change *change) {
    const stored_run *about = change->record;
    bool has_times = change_has_times(change), has_room = true;
    for (const record_field *field = record_fields; field->name; field++)
        if (field->marks & MARK_IDENTITY)
            has_room &=
                put(object, field->name, member_or_null(change_part(change, field), field->name));
    return has_room && put(object, "matrix", text_or_null(true, about->matrix)) &&
           put(object, "fingerprint", text_or_null(true, about->fingerprint)) &&
           put(object, "tile", member_or_null(about->method, "tile")) &&
           put(object, "verdict", json_string(change_names[change->kind])) &&
           put(object, "status",
               text_or_null(change->is_in_new, case_status_names[about->status])) &&
           put(object, "reason", text_or_null(change->is_in_new, about->reason)) &&
           put(object, "old_us", number_or_null(has_times, change->old_us)) &&
           put(object, "new_us", number_or_null(has_times, change->new_us)) &&
           put(object, "ratio", number_or_null(has_times, change->ratio)) &&
           put(object, "min_ratio", number_or_null(has_times, change->min_ratio)) &&
           put(object, "calibration_ratio", number_or_null(has_times, change->calibration_ratio)) &&
           put(object, "job_plugins", text_or_null(true, about->plugins)) &&
           put(object, "allowance", number_or_null(has_times, change->allowance)) &&
           put(object, "doubt", text_or_null(change->doubt, change->doubt));
}

static bool put_summary(json_t *object, const results_comparison *comparison,
                        const comparison_context *context) {
    bool has_room = put(object, "schema", json_integer(1)) &&
                    put(object, "old", text_value(context->old_path)) &&
                    put(object, "new", text_value(context->new_path)) &&
                    put(object, "exit_code", json_integer(context->exit_code)) &&
                    put(object, "counts", json_object());
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        has_room &= put(json_object_get(object, "counts"), change_names[kind],
                        json_integer((json_int_t)comparison->counts[kind]));
    return has_room &&
           put(object, "mean_ratio",
               number_or_null(comparison->mean.count > 0, comparison->mean.ratio)) &&
           put(object, "backends", json_incref(comparison->backends)) &&
           put(object, "differences", json_incref(comparison->differences));
}

/* Prints an object without its closing brace, and releases it. */
static spb_status print_open(FILE *out, json_t *object, bool is_whole, spb_error *error) {
    spb_status status;
    char *text = NULL;
    TRY(stored_enough_memory(is_whole, error));
    TRY(json_to_text(object, &text, error));
    fwrite(text, 1, strlen(text) - 1, out);
done:
    free(text);
    json_decref(object);
    return status;
}

spb_status print_comparison_json(FILE *out, const results_comparison *comparison,
                                 const comparison_context *context, spb_error *error) {
    json_t *summary = json_object();
    RETURN_IF_FAILED(print_open(out, summary, put_summary(summary, comparison, context), error));
    fputs(",\"cases\":[", out);
    for (size_t i = 0; i < comparison->count; i++) {
        json_t *object = json_object();
        RETURN_IF_FAILED(print_open(out, object, put_case(object, &comparison->changes[i]), error));
        fputs(i + 1 < comparison->count ? "}," : "}", out);
    }
    fputs("]}\n", out);
    return SPB_OK;
}
