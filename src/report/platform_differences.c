/* Finds how the machines and libraries behind two sets of results differ. */
#include "report/comparison.h"

#include <math.h>
#include <string.h>

/* A healthy GPU's clock moves by a few steps of 15 MHz with its temperature. */
static const double SAMPLED_ALLOWANCE = 0.03;

/* A set is an object whose keys are its values as text. Adding returns false without memory. */
static bool add_value(json_t *set, json_t *value) {
    short_text digits;
    const char *text = stored_value_text(value, &digits);
    return !text[0] || json_object_set(set, text, value) == 0;
}

static bool add_words(json_t *set, const char *list) {
    bool has_room = true;
    while (has_room && list && *(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        json_t *word = json_stringn(list, length);
        has_room = word && add_value(set, word);
        json_decref(word);
        list += length;
    }
    if (json_object_size(set) > 1)
        json_object_del(set, "none");
    return has_room;
}

static double only_number(json_t *set) {
    return json_number_value(json_object_iter_value(json_object_iter(set)));
}

static bool keep_lowest(json_t *set, json_t *value) {
    if (!json_is_number(value) ||
        (json_object_size(set) > 0 && only_number(set) <= json_number_value(value)))
        return true;
    json_object_clear(set);
    return add_value(set, value);
}

/* Fills the set with the values that the field has in one side's records. */
static bool collect_field(results side, const platform_field *field, json_t *set) {
    bool has_room = set != NULL;
    for (size_t i = 0; has_room && i < side.count; i++) {
        if (i > 0 && side.runs[i].platform == side.runs[i - 1].platform)
            continue;
        json_t *value = json_object_get(side.runs[i].platform, field->name);
        has_room = field->kind == PLATFORM_SAMPLED     ? keep_lowest(set, value)
                   : field->kind == PLATFORM_WORD_LIST ? add_words(set, json_string_value(value))
                                                       : add_value(set, value);
    }
    return has_room;
}

static bool sets_differ(const platform_field *field, json_t *old, json_t *new) {
    if (field->kind != PLATFORM_EXACT && (json_object_size(old) == 0 || json_object_size(new) == 0))
        return false;
    if (field->kind == PLATFORM_SAMPLED)
        return fabs(only_number(new) - only_number(old)) > SAMPLED_ALLOWANCE * only_number(old);
    for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at))
        if (!json_object_get(new, json_object_iter_key(at)))
            return true;
    return json_object_size(old) != json_object_size(new);
}

/* Gives the set's values as an array, or NULL without memory. */
static json_t *values_of(json_t *set) {
    json_t *values = json_array();
    for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at))
        if (json_array_append(values, json_object_iter_value(at)) != 0) {
            json_decref(values);
            return NULL;
        }
    return values;
}

spb_status find_platform_differences(results_comparison *comparison, spb_error *error) {
    comparison->differences = json_object();
    bool has_room = comparison->differences != NULL;
    if (comparison->old.count == 0 || comparison->new.count == 0) /* Its machine is unknown. */
        return stored_enough_memory(has_room, error);
    for (const platform_field *field = platform_fields; has_room && field->name; field++) {
        json_t *old = json_object(), *new = json_object();
        has_room = collect_field(comparison->old, field, old) &&
                   collect_field(comparison->new, field, new);
        if (has_room && sets_differ(field, old, new)) {
            json_t *difference = json_pack("{so so}", "old", values_of(old), "new", values_of(new));
            has_room = json_object_set_new(comparison->differences, field->name, difference) == 0;
        }
        json_decref(old);
        json_decref(new);
    }
    return stored_enough_memory(has_room, error);
}
