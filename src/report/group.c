#include "report/group.h"

#include "kernels/registry/backend.h"
#include "ops/operation.h"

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

/* A group of values alone has no default algorithm, so each back end's own stands for it. */
static bool is_default_csr(const record *result, const char *backend) {
    bool takes_any_alg = operation_named(result->op)->tries_every_baseline &&
                         backend_named(backend)->baseline_rank > 0;
    return result->status == CASE_OK && strcmp(result->backend, backend) == 0 &&
           strcmp(result->format, "csr") == 0 &&
           (strcmp(result->alg, "default") == 0 || *values_only_kind(result) || takes_any_alg);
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
    for (const record *result = group.first; result; result = group_next(&group, result)) {
        int rank =
            group.baseline_backend ? backend_named(group.baseline_backend)->baseline_rank : 0;
        if (is_default_csr(result, result->backend) &&
            backend_named(result->backend)->baseline_rank > rank)
            group.baseline_backend = result->backend;
        if (result->status == CASE_OK &&
            (!group.fastest || result->time_us < group.fastest->time_us))
            group.fastest = result;
    }
    return group;
}

const record *group_fastest_default_csr(const record_group *group, const char *backend,
                                        const record *example) {
    const record *fastest = NULL;
    for (const record *result = group->first; backend && result; result = group_next(group, result))
        if (is_default_csr(result, backend) &&
            has_explicit_transpose(result) == has_explicit_transpose(example) &&
            (!fastest || result->time_us < fastest->time_us))
            fastest = result;
    return fastest;
}
