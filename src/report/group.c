#include "report/group.h"

#include "record/doubt.h"
#include "report/labels.h"

#include <math.h>
#include <string.h>

static bool is_default_csr(const record *result, const char *backend) {
    return result->status == CASE_OK && strcmp(result->backend, backend) == 0 &&
           strcmp(result->format, "csr") == 0 && strcmp(result->alg, "default") == 0;
}

group group_of(const record *all, const record *end, const record *like) {
    group found = {.all = all, .end = end};
    for (const record *result = all; result < end; result++) {
        if (!records_agree(like, result, MARK_SETTING))
            continue;
        if (!found.first)
            found.first = result;
        if (result->status != CASE_OK)
            continue;
        if (is_default_csr(result, "cusparse") ||
            (!found.baseline_backend && is_default_csr(result, "ref")))
            found.baseline_backend = result->backend;
        if (!found.fastest || result->time_us < found.fastest->time_us)
            found.fastest = result;
    }
    return found;
}

const record *csr_like(const group *of, const char *backend, const record *like) {
    const record *found = NULL;
    for (const record *result = of->first; backend && result < of->end; result++)
        if (in_group(of, result) && is_default_csr(result, backend) &&
            is_transposed_first(result) == is_transposed_first(like) &&
            (!found || result->time_us < found->time_us))
            found = result;
    return found;
}

const char *csr_name(const char *backend) {
    return strcmp(backend, "ref") == 0    ? "the ref loop"
           : strcmp(backend, "cpu") == 0  ? "cpu csr"
           : strcmp(backend, "cuda") == 0 ? "cuda csr"
                                          : "cuSPARSE CSR";
}

bool is_doubtful(const record *result) {
    return !isnan(result->time_us) && (is_noisy(result->noise) || is_cpu_busy(result->cpu_wait));
}
