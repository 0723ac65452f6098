#include "report/comparison_output.h"

#include "report/paragraph.h"

enum { LISTED_PER_KIND = 20, LISTED_SAME = 3, INDENT = 9 };

static void print_differences(FILE *out, const results_comparison *comparison) {
    for (const platform_field *field = platform_fields; field->name; field++) {
        const json_t *difference = json_object_get(comparison->differences, field->name);
        if (difference)
            print_wrapped(out, 0, INDENT, "Different %s: %s", field->title,
                          difference_words(difference).text);
    }
}

static void print_change(FILE *out, const case_change *change) {
    phrase name = {""}, detail = change_detail(change);
    phrase_append(&name, "", change->record->matrix);
    phrase_append(&name, " ", change_case_name(change).text);
    print_wrapped(out, 0, INDENT, "%-*s %s", INDENT - 1, change_names[change->kind], name.text);
    if (detail.text[0])
        print_wrapped(out, 0, INDENT, "%*s%s", INDENT, "", detail.text);
    if (change->doubt)
        fprintf(out, "%*s%s\n", INDENT, "", change->doubt);
}

static void print_kind(FILE *out, change_kind kind, const case_change *changes, size_t count) {
    size_t listed = kind == CHANGE_SAME ? LISTED_SAME : LISTED_PER_KIND;
    for (size_t i = 0; i < count && i < listed; i++)
        print_change(out, &changes[i]);
    if (count > listed)
        fprintf(out, "%-*s and %zu more\n", INDENT - 1, change_names[kind], count - listed);
}

static void print_mean(FILE *out, const char *indent, const char *title, mean_change mean) {
    if (mean.count > 0)
        print_wrapped(out, 0, INDENT, "%s%s: %.3f over %zu case%s", indent, title, mean.ratio,
                      mean.count, mean.count > 1 ? "s" : "");
}

static void print_means(FILE *out, const results_comparison *comparison) {
    const char *backend;
    const json_t *mean;
    print_mean(out, "", "Geometric mean of new time / old time", comparison->mean);
    json_object_foreach(comparison->backends, backend, mean) {
        print_mean(out, "  ", backend,
                   (mean_change){.ratio = stored_number(mean, "ratio"),
                                 .count = (size_t)stored_number(mean, "cases")});
    }
}

void print_comparison_table(FILE *out, const results_comparison *comparison) {
    print_differences(out, comparison);
    const case_change *next = comparison->changes;
    change_kind end = comparison->is_within_file ? CHANGE_KINDS : CHANGE_NEW;
    for (change_kind kind = 0; kind < end; next += comparison->counts[kind++])
        print_kind(out, kind, next, comparison->counts[kind]);
    fputc('\n', out);
    print_means(out, comparison);
    /* This count has a line of its own, because users' scripts parse the last one. */
    if (comparison->counts[CHANGE_INCONCLUSIVE] > 0)
        fprintf(out, "%zu inconclusive, and\n", comparison->counts[CHANGE_INCONCLUSIVE]);
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        if (kind != CHANGE_INCONCLUSIVE)
            fprintf(out, "%s%zu %s", kind ? ", " : "", comparison->counts[kind],
                    change_names[kind]);
    fputc('\n', out);
}
