/* Whatever the options name either has a row or is said not to have run. */
#include "base/text.h"
#include "base/value.h"
#include "bench/cases.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const case_list *cases;
    const settings *options;
    const char *matrix, *usual_reason;
    const observer *watcher;
} omission_search;

bool is_requested(const record *result, const settings *options) {
    bool has_format = options->formats.count == 0;
    for (int i = 0; i < options->formats.count; i++)
        has_format |= strcmp(format_names[options->formats.items[i]], result->format) == 0;
    return has_format &&
           (name_list_has(&options->algs, result->alg) || name_list_has(&options->algs, "all"));
}

/* An option has the name of the record's field that it sets, which holds a name or a count. */
static bool case_has(const record *description, const char *option, const char *value) {
    const record_field *field = record_fields;
    while (strcmp(field->name, option) != 0)
        field++;
    const void *member = (const char *)description + field->offset;
    return field->kind == KIND_NAME ? strcmp(*(const member_NAME *)member, value) == 0
                                    : *(const member_COUNT *)member == strtoll(value, NULL, 10);
}

static void warn_unless_shown(const omission_search *search, const char *option,
                              const char *value) {
    const char *reason = search->usual_reason;
    for (int i = 0; i < search->cases->count; i++) {
        const record *description = &search->cases->items[i].description;
        if (!is_requested(description, search->options) || !case_has(description, option, value))
            continue;
        if (!search->cases->items[i].is_left_out)
            return;
        reason = description->reason;
    }
    observer_warn(search->watcher,
                  "%s: --%s=%s did not run: %s; 'spbench list' shows what each kernel takes",
                  search->matrix, option, value, reason);
}

/* A complex case has f64 and f32 under the names c128 and c64. */
static void search_storages(const omission_search *search) {
    const number_list *storages = &search->options->storages;
    for (int i = 0; storages->count > 1 && i < storages->count; i++) {
        spb_type storage = storages->items[i];
        for (int j = 0; j < search->cases->count; j++)
            if (type_of_parts(search->cases->items[j].kind.storage) == storages->items[i])
                storage = search->cases->items[j].kind.storage;
        warn_unless_shown(search, "storage", type_names[storage]);
    }
}

/* A list of one value needs no warning of its own: the format's or the algorithm's says it all. */
static void search_lists(const omission_search *search) {
    const settings *options = search->options;
    for (int i = 0; options->types.count > 1 && i < options->types.count; i++)
        warn_unless_shown(search, "type", type_names[options->types.items[i]]);
    search_storages(search);
    for (int i = 0; options->indices.count > 1 && i < options->indices.count; i++)
        if (options->indices.items[i] != INDEX_AUTO)
            warn_unless_shown(search, "index", options->indices.items[i] == SPB_I32 ? "32" : "64");
    for (int i = 0; options->blocks.count > 1 && i < options->blocks.count; i++)
        if (options->blocks.items[i] != BLOCK_AUTO && settings_name_format(options, SPB_BSR))
            warn_unless_shown(search, "block",
                              text_printf("%" PRId64, options->blocks.items[i]).text);
    for (int i = 0; options->slices.count > 1 && i < options->slices.count; i++)
        if (settings_name_format(options, SPB_SELL))
            warn_unless_shown(search, "slice",
                              text_printf("%" PRId64, options->slices.items[i]).text);
}

void warn_of_omissions(const case_list *cases, const settings *options, const platform *machine,
                       const char *matrix, const observer *watcher) {
    omission_search search = {
        .cases = cases, .options = options, .matrix = matrix, .watcher = watcher};
    search.usual_reason = machine->has_gpu ? "no back end in use has it for these settings"
                                           : "no CPU back end in use has it for these settings";
    for (int i = 0; i < machine->kernels.count; i++) {
        const spb_kernel *kernel = machine->kernels.items[i];
        bool is_idle = kernel_is_plugin(kernel) && kernels_starts_backend(&machine->kernels, i) &&
                       settings_want_backend(options, kernel->backend);
        for (int j = 0; is_idle && j < cases->count; j++)
            is_idle = !case_has(&cases->items[j].description, "backend", kernel->backend);
        if (is_idle)
            observer_warn(watcher,
                          "the plug-in's back end %s has no case here; --backend=%s says why",
                          kernel->backend, kernel->backend);
    }
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (settings_name_format(options, format))
            warn_unless_shown(&search, "format", format_names[format]);
    for (int i = 0; i < options->algs.count; i++) {
        const char *alg = options->algs.items[i];
        if (strcmp(alg, DEFAULT_ALG) != 0 && strcmp(alg, "all") != 0)
            warn_unless_shown(&search, "alg", alg);
    }
    search_lists(&search);
}
