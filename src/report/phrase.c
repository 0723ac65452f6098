#include "report/phrase.h"

#include "record/stored.h"

#include <string.h>

static void append_what_fits(phrase *words, const char *text) {
    size_t used = strlen(words->text), length = strnlen(text, sizeof words->text - 1 - used);
    while (length > 0 && (text[length] & 0xc0) == 0x80) /* This byte continues a character. */
        length--;
    memcpy(words->text + used, text, length);
    words->text[used + length] = '\0';
}

void phrase_append(phrase *words, const char *separator, const char *text) {
    if (words->text[0] && text[0])
        append_what_fits(words, separator);
    append_what_fits(words, text);
}

phrase case_phrase(const json_t *stored, const json_t *optional) {
    phrase name = {""};
    phrase_append(&name, " ", stored_text(stored, "backend"));
    phrase_append(&name, " ", stored_text(stored, "format"));
    phrase_append(&name, " ", stored_text(stored, "type"));
    for (const record_field *field = record_fields; field->name; field++) {
        short_text digits;
        const char *value = stored_value_text(
            json_object_get(field->marks & MARK_OPTIONAL ? optional : stored, field->name),
            &digits);
        const char *usual =
            field == &record_fields[FIELD_storage] ? stored_text(stored, "type") : field->usual;
        if (usual && value[0] && strcmp(value, usual) != 0) {
            phrase_append(&name, " ", field->name);
            phrase_append(&name, "=", value);
        }
    }
    const char *storage_used = stored_text(stored, "storage_used");
    if (storage_used[0] && strcmp(storage_used, stored_text(stored, "storage")) != 0) {
        phrase_append(&name, " ", "storage_used");
        phrase_append(&name, "=", storage_used);
    }
    return name;
}
