/* Names a case for a profiler. */
#include "base/text.h"
#include "bench/case_run.h"
#include "device/ranges.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Each of these gives a space and a word, or nothing for a value that is missing or usual. */
static short_text name_word(const char *name, const char *usual_name) {
    return name && strcmp(name, usual_name) != 0 ? text_printf(" %s", name) : (short_text){""};
}

static short_text count_word(const char *prefix, int64_t count) {
    return count != NO_COUNT ? text_printf(" %s%" PRId64, prefix, count) : (short_text){""};
}

void case_ranges_begin(const record *identity) {
    char name[512];
    snprintf(name, sizeof name, "%s %s i%" PRId64 "%s%s%s", identity->op, identity->type,
             identity->index, count_word("nrhs", identity->layout ? identity->nrhs : NO_COUNT).text,
             name_word(identity->layout, "").text, name_word(identity->reorder, "none").text);
    range_begin(name);
    snprintf(name, sizeof name, "%s %s%s%s%s%s", identity->backend, identity->format,
             count_word("", identity->block).text, count_word("", identity->slice).text,
             name_word(identity->alg, DEFAULT_ALG).text, name_word(identity->transpose, "").text);
    range_begin(name);
}

void case_ranges_end(void) {
    range_end();
    range_end();
}
