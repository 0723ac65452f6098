/* What speed-ups are over: the method of --baseline, else cuSPARSE CSR, else the ref loop. */
#ifndef REPORT_BASELINE_H
#define REPORT_BASELINE_H

#include "base/text.h"
#include "bench/settings.h"
#include "report/group.h"

/* Speed-ups are over the fastest case of the highest rank. A case that is no baseline has 0. */
int baseline_rank(const record *result, const baseline_choice *choice);

/* Names the baseline to which the case belongs, as a sentence would. */
short_text baseline_title(const record *baseline, const baseline_choice *choice);

/* Spells the choice as the report does, such as "cpu bsr block 8". */
short_text baseline_name(const baseline_choice *choice);

/*
 * Returns a case of the group's baseline, or NULL. If no case has a rank, the first verified one
 * stands in, but never for a baseline that was named.
 */
const record *group_baseline(const record_group *group, const baseline_choice *choice);

/* Returns the baseline's case that transposes in the way `result` does, or NULL. */
const record *baseline_for(const record_group *group, const baseline_choice *choice,
                           const record *result);

/* Returns a back end's fastest default CSR that transposes in the way `result` does, or NULL. */
const record *default_csr_for(const record_group *group, const char *backend, const record *result);

#endif
