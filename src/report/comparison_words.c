/* The parts of a comparison that the table, Markdown and JUnit put into words. */
#include "report/comparison_output.h"

#include <math.h>

phrase change_case_name(const case_change *change) {
    phrase name = case_phrase(change->record->method, change->method);
    if (change->has_other_builds && change->record->plugins[0])
        phrase_append(&name, " job_plugins=", change->record->plugins);
    if (change->metric != METRIC_TIME)
        phrase_append(&name, " metric=", metric_names[change->metric]);
    return name;
}

phrase change_detail(const case_change *change) {
    phrase detail = {""};
    if (change_has_times(change)) {
        int decimals = fmin(change->old_us, change->new_us) < 1 ? 4 : 2;
        short_text minima = text_printf("; minima %+.1f%%", 100 * (change->min_ratio - 1));
        short_text calibration =
            text_printf("; calibration %+.1f%%", 100 * (change->calibration_ratio - 1));
        snprintf(detail.text, sizeof detail.text,
                 "%+.1f%%%s, with %.1f%% allowed; %.*f -> %.*f us%s%s", 100 * (change->ratio - 1),
                 change->is_paired ? " within pairs of samples" : "", 100 * change->allowance,
                 decimals, change->old_us, decimals, change->new_us,
                 isfinite(change->min_ratio) ? minima.text : "",
                 isfinite(change->calibration_ratio) ? calibration.text : "");
    } else if (isfinite(change->old_us + change->new_us)) {
        snprintf(detail.text, sizeof detail.text, "%s -> %s", text_duration(change->old_us).text,
                 text_duration(change->new_us).text);
    } else if (isfinite(change->old_bytes + change->new_bytes)) {
        snprintf(detail.text, sizeof detail.text, "%s -> %s", text_bytes(change->old_bytes).text,
                 text_bytes(change->new_bytes).text);
    } else if (!change_has_metric(change) && change->record->status != CASE_OK) {
        phrase_append(&detail, "", case_status_names[change->record->status]);
        phrase_append(&detail, ": ", change->record->reason);
    }
    return detail;
}

static phrase list_values(const json_t *values) {
    phrase list = {""};
    short_text digits;
    for (size_t i = 0; i < json_array_size(values); i++)
        phrase_append(&list, ", ", stored_value_text(json_array_get(values, i), &digits));
    return list.text[0] ? list : (phrase){"none"};
}

phrase difference_words(const json_t *difference) {
    phrase words = list_values(json_object_get(difference, "old"));
    phrase_append(&words, " -> ", list_values(json_object_get(difference, "new")).text);
    return words;
}
