/* The table shows one matrix's records to people: a heading, then each group with its answer. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include "bench/settings.h"
#include "report/group.h"
#include "report/paragraph.h"
#include "report/phrase.h"

/* The lines of the key that were printed last. It starts as zeros, and serves a run's tables. */
typedef struct {
    phrase backend, format, time, flops, bytes, peak, storage, verdict;
} table_key;

void print_table(FILE *out, const record *results, int count, const settings *options,
                 table_key *key);
void print_key(FILE *out, const record_group *group, table_key *key);

/* The heading names the matrix, the machine, and what may distort the times. */
void print_heading(FILE *out, const record *results, int count);

/* The answer names a group's fastest case, what that costs, and the options that select it. */
void print_answer(FILE *out, const record_group *group, const settings *options);

/* Where a setting ran in several types or storages, a summary compares the fastest of each. */
void print_precisions(FILE *out, const record *results, int count);
void print_setting_beside_precision(FILE *out, const record *result);

/* Whether the case rounds A's values to a narrower type than x has. */
bool has_narrow_storage(const record *result);

/* These put the parts of a record into the table's words, such as "cpu x16" and "bsr 8*". */
short_text backend_label(const record *result);
short_text format_label(const record *result);
short_text variant_label(const record *result);

bool is_time_uncertain(const record *result);
bool is_served_by_cache(const record *result);

/* A case that is wrong or has failed shows no speed, although its record may have one. */
bool shows_speed(const record *result);

#endif
