#include "report/group.h"

#include <string.h>

bool has_explicit_transpose(const record *result) {
    return result->transpose && strcmp(result->transpose, "explicit") == 0;
}

const char *values_only_kind(const record *result) {
    const char *ending = strrchr(result->variant, '-');
    if (strcmp(result->alg, "reuse-det") == 0 || strcmp(result->alg, "reuse-nondet") == 0)
        return result->alg;
    return ending && strcmp(ending, "-values") == 0 ? "other" : "";
}

bool records_are_comparable(const record *one, const record *other) {
    return records_agree(one, other, MARK_SETTING) &&
           strcmp(values_only_kind(one), values_only_kind(other)) == 0;
}

static const record *next_with_same_setting(const record *result, const record *end,
                                            const record *example) {
    while (result < end && !records_are_comparable(example, result))
        result++;
    return result < end ? result : NULL;
}

const record *group_next(const record_group *group, const record *result) {
    return next_with_same_setting(result + 1, group->end, result);
}

record_group group_of(const record *all, const record *end, const record *example) {
    record_group group = {
        .all = all, .end = end, .first = next_with_same_setting(all, end, example)};
    for (const record *result = group.first; result; result = group_next(&group, result))
        if (result->status == CASE_OK &&
            (!group.fastest || result->time_us < group.fastest->time_us))
            group.fastest = result;
    return group;
}
