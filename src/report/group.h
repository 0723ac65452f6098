/* A group is those of a matrix's records that share one setting, and so can be compared. */
#ifndef REPORT_GROUP_H
#define REPORT_GROUP_H

#include "record/record.h"

typedef struct {
    const record *all, *end; /* These bound all records of the matrix. */
    const record *first;     /* This is NULL if the group is empty. */
    const record *fastest;   /* This is NULL if no record is verified. */
} record_group;

/* Says whether two records of one matrix belong to one group. */
bool records_are_comparable(const record *one, const record *other);

/* Returns the group that has the setting of `example`. */
record_group group_of(const record *all, const record *end, const record *example);

/* Returns the group's record after `result`, or NULL. */
const record *group_next(const record_group *group, const record *result);

bool has_explicit_transpose(const record *result);

/*
 * A case that times only C's values is compared only with those of its kind, which is "reuse-det",
 * "reuse-nondet" or "other". Every other case gives "".
 */
const char *values_only_kind(const record *result);

#endif
