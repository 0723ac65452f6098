/* Whatever the options name either has a row or is said not to have run. */
#ifndef BENCH_OMISSIONS_H
#define BENCH_OMISSIONS_H

#include "bench/cases.h"

/* False for a CSR baseline that runs only as the rival of what --format or --alg names. */
bool is_requested(const record *result, const settings *wanted);

/* Warns of each format, algorithm, size, type and index width that was named but has no row. */
void warn_of_omissions(const case_list *cases, const settings *wanted, const platform *machine,
                       const char *matrix, const observer *watcher);

#endif
