#include "report/comparison_words.h"

#include "base/arithmetic.h"

#include <math.h>
#include <string.h>

static void append_what_fits(phrase *to, const char *text) {
    size_t used = strlen(to->text), length = strnlen(text, sizeof to->text - 1 - used);
    while (length > 0 && (text[length] & 0xc0) == 0x80) /* a later byte of a UTF-8 character */
        length--;
    memcpy(to->text + used, text, length);
    to->text[used + length] = '\0';
}

void phrase_append(phrase *to, const char *separator, const char *text) {
    if (to->text[0] && text[0])
        append_what_fits(to, separator);
    append_what_fits(to, text);
}

/* Adds field=value, unless it is missing or usual. */
static void append_if_unusual(phrase *name, const change *one, const record_field *field) {
    short_text digits;
    const char *value = stored_value(change_part(one, field), field->name, &digits);
    if (value[0] && strcmp(value, field->usual) != 0) {
        phrase_append(name, " ", field->name);
        phrase_append(name, "=", value);
    }
}

phrase change_case_name(const change *one) {
    static const char *const always_shown[] = {"backend", "format", "type"};
    phrase name = {""};
    for (int i = 0; i < COUNT_OF(always_shown); i++)
        phrase_append(&name, " ", stored_text(one->method, always_shown[i]));
    for (const record_field *field = record_fields; field->name; field++)
        if (field->usual)
            append_if_unusual(&name, one, field);
    return name;
}

phrase change_detail(const change *one) {
    phrase detail = {""};
    if (change_has_times(one)) {
        short_text minima = text_printf("; minima %+.1f%%", 100 * (one->min_ratio - 1));
        snprintf(detail.text, sizeof detail.text, "%+.1f%%: %.2f -> %.2f us, with %.1f%% allowed%s",
                 100 * (one->ratio - 1), one->old_us, one->new_us, 100 * one->allowed,
                 isfinite(one->min_ratio) ? minima.text : "");
    } else if (one->about->status != CASE_OK) {
        phrase_append(&detail, "", case_status_names[one->about->status]);
        phrase_append(&detail, ": ", one->about->reason);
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
