/* The records of one setting, which can be compared. */
#ifndef REPORT_GROUP_H
#define REPORT_GROUP_H

#include "record/record.h"

typedef struct {
    const record *all, *end;      /* the matrix's records, of which the group has some */
    const record *first;          /* NULL if it has none */
    const char *baseline_backend; /* cuSPARSE, else the ref loop; NULL if neither ran */
    const record *fastest;        /* of those verified, or NULL */
} group;

/* Those among `all` that have the setting of `like`. */
group group_of(const record *all, const record *end, const record *like);

static inline bool in_group(const group *of, const record *result) {
    return of->first && records_agree(of->first, result, MARK_SETTING);
}

/* A back end's fastest default CSR that, as `like`, was or was not given the transpose. Or NULL. */
const record *csr_like(const group *of, const char *backend, const record *like);
const char *csr_name(const char *backend);

bool is_doubtful(const record *result);

#endif
