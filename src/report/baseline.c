#include "report/baseline.h"

#include "kernels/registry/backend.h"
#include "matrix/matrix.h"
#include "plan/selection.h"
#include "report/table.h"

#include <inttypes.h>
#include <string.h>

/* A group of values alone has no default algorithm, so each back end's own stands for it. */
static bool has_default_alg(const record *result) {
    bool takes_any_alg = operation_named(result->op)->tries_every_baseline &&
                         backend_named(result->backend)->baseline_rank > 0;
    return strcmp(result->alg, DEFAULT_ALG) == 0 || *values_only_kind(result) || takes_any_alg;
}

static bool is_chosen(const record *result, const baseline_choice *choice) {
    const named_method *method = &choice->method;
    bool has_format = method->format == FORMAT_ANY
                          ? strcmp(result->format, format_names[SPB_PACKED]) != 0
                          : strcmp(result->format, format_names[method->format]) == 0;
    bool has_alg = strcmp(method->alg, DEFAULT_ALG) == 0
                       ? choice->takes_any_alg || has_default_alg(result)
                       : strcmp(result->alg, method->alg) == 0;
    return strcmp(result->backend, method->backend) == 0 && has_format && has_alg &&
           (!method->size || method->size == result->block || method->size == result->slice) &&
           (!choice->threads || choice->threads == result->threads);
}

int baseline_rank(const record *result, const baseline_choice *choice) {
    if (result->status != CASE_OK)
        return 0;
    if (baseline_is_named(choice))
        return is_chosen(result, choice);
    bool is_default_csr =
        strcmp(result->format, format_names[SPB_CSR]) == 0 && has_default_alg(result);
    return is_default_csr ? backend_named(result->backend)->baseline_rank : 0;
}

short_text baseline_name(const baseline_choice *choice) {
    const named_method *method = &choice->method;
    short_text name = text_printf("%s%s", choice->takes_any_alg ? "best " : "", method->backend);
    if (method->format != FORMAT_ANY)
        name = text_printf("%s %s", name.text, format_names[method->format]);
    if (strcmp(method->alg, DEFAULT_ALG) != 0)
        name = text_printf("%s %s", name.text, method->alg);
    if (method->size)
        name = text_printf("%s %s %" PRId64, name.text,
                           method->format == SPB_BSR ? "block" : "slice", method->size);
    return choice->threads ? text_printf("%s threads %" PRId64, name.text, choice->threads) : name;
}

short_text baseline_title(const record *baseline, const baseline_choice *choice) {
    if (baseline_is_named(choice))
        return baseline_name(choice);
    if (baseline_rank(baseline, choice) > 0)
        return text_printf("%s", backend_named(baseline->backend)->csr_title);
    record unmarked = *baseline;
    unmarked.transpose = NULL;
    return text_printf("%s %s", backend_label(baseline).text, format_label(&unmarked).text);
}

const record *group_baseline(const record_group *group, const baseline_choice *choice) {
    const record *baseline = NULL;
    int highest_rank = baseline_is_named(choice) ? 0 : -1;
    for (const record *result = group->first; result; result = group_next(group, result))
        if (result->status == CASE_OK && baseline_rank(result, choice) > highest_rank) {
            baseline = result;
            highest_rank = baseline_rank(result, choice);
        }
    return baseline;
}

const record *baseline_for(const record_group *group, const baseline_choice *choice,
                           const record *result) {
    const record *baseline = group_baseline(group, choice), *fastest = NULL;
    if (!baseline)
        return NULL;
    int rank = baseline_rank(baseline, choice);
    record same_method = *baseline;
    for (const record *other = group->first; other; other = group_next(group, other)) {
        same_method.transpose = other->transpose;
        bool belongs =
            rank > 0 ? baseline_rank(other, choice) == rank
                     : other->status == CASE_OK && records_agree(other, &same_method, MARK_METHOD);
        if (belongs && has_explicit_transpose(other) == has_explicit_transpose(result) &&
            (!fastest || other->time_us < fastest->time_us))
            fastest = other;
    }
    return fastest;
}

const record *default_csr_for(const record_group *group, const char *backend,
                              const record *result) {
    baseline_choice csr = {.method = {.alg = DEFAULT_ALG, .format = SPB_CSR}};
    snprintf(csr.method.backend, sizeof csr.method.backend, "%s", backend);
    return baseline_for(group, &csr, result);
}
