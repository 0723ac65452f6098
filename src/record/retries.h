/* Which records a later attempt of a sweep has replaced. schema.def has the rule. */
#ifndef RECORD_RETRIES_H
#define RECORD_RETRIES_H

#include "record/stored.h"

/* Text that is equal for the records of one job on one version of its files. For free(). */
char *retries_version_key(const json_t *stored);

/* How often the job's records had been outdated before this one. 0 for NULL. */
int64_t retries_revision(const json_t *stored);

/* Whether another record of the same case can replace it. */
bool retries_is_provisional(const json_t *stored);

/* All that the rule needs of a record. Texts are numbered, so that the record can be dropped. */
typedef struct {
    int32_t job, scope, version;
    int64_t revision;
    bool has_job, is_about_matrix, ends_job, is_provisional;
} attempt_marks;

/* `numbers` is a numbering for the record's file alone. */
spb_status retries_mark(json_t *numbers, const json_t *stored, attempt_marks *marks,
                        spb_error *error);

typedef struct attempt_history attempt_history;

/* Once all of a file's records are marked. For free(). */
spb_status retries_new_history(const json_t *numbers, attempt_history **history, spb_error *error);

/* Remember every record in the file's order, then ask about each. `order` tells them apart. */
void retries_remember(attempt_history *history, const attempt_marks *marks, int32_t order);
bool retries_is_current(const attempt_history *history, const attempt_marks *marks, int32_t order);

/* Of two current records of one case, whether the first makes the second needless. */
bool retries_replaces(const attempt_marks *one, const attempt_marks *other);

#endif
