#include "bench/omissions.h"

#include "base/text.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <string.h>

typedef enum { FORMAT, ALG, BLOCK, SLICE, TYPE, INDEX } case_option;

typedef struct {
    const case_list *cases;
    const settings *wanted;
    const char *matrix, *usual_reason;
    const observer *watcher;
} omission_search;

bool is_requested(const record *result, const settings *wanted) {
    bool has_format = wanted->formats.count == 0;
    for (int i = 0; i < wanted->formats.count; i++)
        has_format |= strcmp(format_names[wanted->formats.items[i]], result->format) == 0;
    return has_format &&
           (name_list_has(&wanted->algs, result->alg) || name_list_has(&wanted->algs, "all"));
}

static short_text number_text(int64_t number) {
    return text_printf("%" PRId64, number);
}

static bool case_has(const record *about, case_option option, const char *value) {
    const char *names[] = {[FORMAT] = about->format, [ALG] = about->alg, [TYPE] = about->type};
    int64_t numbers[] = {[BLOCK] = about->block, [SLICE] = about->slice, [INDEX] = about->index};
    bool is_name = option == FORMAT || option == ALG || option == TYPE;
    return strcmp(is_name ? names[option] : number_text(numbers[option]).text, value) == 0;
}

static void warn_unless_shown(const omission_search *search, case_option option,
                              const char *value) {
    static const char *const option_names[] = {"format", "alg", "block", "slice", "type", "index"};
    const char *reason = search->usual_reason;
    for (int i = 0; i < search->cases->count; i++) {
        const bench_case *candidate = &search->cases->items[i];
        if (!is_requested(&candidate->about, search->wanted) ||
            !case_has(&candidate->about, option, value))
            continue;
        if (!candidate->is_left_out)
            return;
        reason = candidate->about.reason;
    }
    observer_warn(search->watcher, "%s: --%s=%s did not run: %s", search->matrix,
                  option_names[option], value, reason);
}

/* A list of one value needs no warning of its own: the format's or the algorithm's says it all. */
static void search_lists(const omission_search *search) {
    const settings *wanted = search->wanted;
    for (int i = 0; wanted->types.count > 1 && i < wanted->types.count; i++)
        warn_unless_shown(search, TYPE, type_names[wanted->types.items[i]]);
    for (int i = 0; wanted->indices.count > 1 && i < wanted->indices.count; i++)
        if (wanted->indices.items[i] != INDEX_AUTO)
            warn_unless_shown(search, INDEX,
                              number_text(index_bits(wanted->indices.items[i])).text);
    for (int i = 0; wanted->blocks.count > 1 && i < wanted->blocks.count; i++)
        if (wanted->blocks.items[i] != BLOCK_AUTO && settings_name_format(wanted, SPB_BSR))
            warn_unless_shown(search, BLOCK, number_text(wanted->blocks.items[i]).text);
    for (int i = 0; wanted->slices.count > 1 && i < wanted->slices.count; i++)
        if (settings_name_format(wanted, SPB_SELL))
            warn_unless_shown(search, SLICE, number_text(wanted->slices.items[i]).text);
}

void warn_of_omissions(const case_list *cases, const settings *wanted, const platform *machine,
                       const char *matrix, const observer *watcher) {
    omission_search search = {
        .cases = cases,
        .wanted = wanted,
        .matrix = matrix,
        .usual_reason = machine->has_gpu ? "no back end in use has it for these settings"
                                         : "no CPU back end in use has it for these settings",
        .watcher = watcher};
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (settings_name_format(wanted, format))
            warn_unless_shown(&search, FORMAT, format_names[format]);
    for (int i = 0; i < wanted->algs.count; i++) {
        const char *alg = wanted->algs.items[i];
        if (strcmp(alg, DEFAULT_ALG) != 0 && strcmp(alg, "all") != 0)
            warn_unless_shown(&search, ALG, alg);
    }
    search_lists(&search);
}
