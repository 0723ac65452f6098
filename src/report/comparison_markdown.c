/* A comparison as a comment: its verdict, the gravest changes, and what differs. */
#include "report/comparison_output.h"
#include "report/markdown.h"

static void print_verdict(FILE *out, const results_comparison *comparison) {
    bool has_failed = comparison->failure || comparison->failed_cases || comparison->mean_fails;
    const char *separator = ": ";
    fprintf(out, "### %s",
            has_failed                  ? "Failed"
            : comparison->no_conclusion ? "No conclusion"
                                        : "Passed");
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        if (comparison->counts[kind] > 0) {
            fprintf(out, "%s%zu %s", separator, comparison->counts[kind], change_names[kind]);
            separator = ", ";
        }
    fputc('\n', out);
    if (comparison->no_conclusion && !has_failed)
        fprintf(out, "\nThere is no conclusion, because %s.\n", comparison->no_conclusion);
    markdown_note(out, "Error", comparison->failure);
    if (comparison->mean.count > 0)
        fprintf(out, "\nThe geometric mean of new time / old time is %.3f%s.\n",
                comparison->mean.ratio,
                comparison->mean_fails ? ", more than `--mean` allows" : "");
}

/* Of two back ends, the cases that only the new one ran are few, and nothing has judged their
 * speed. */
static void print_changes(FILE *out, const results_comparison *comparison) {
    size_t count = 0;
    for (const case_change *change = comparison->changes;
         change < comparison->changes + comparison->count; change++) {
        if (change->kind == CHANGE_SAME ||
            (change->kind == CHANGE_NEW && !comparison->is_within_file) || ++count > MARKDOWN_ROWS)
            continue;
        if (count == 1)
            fputs("\n| Verdict | Matrix | Case | Change |\n|---|---|---|---|\n", out);
        phrase detail = change_detail(change);
        phrase_append(&detail, "; ", change->doubt ? change->doubt : "");
        fprintf(out, "| %s ", change_names[change->kind]);
        markdown_cell(out, change->record->matrix);
        markdown_cell(out, change_case_name(change).text);
        markdown_cell(out, detail.text);
        fputs("|\n", out);
    }
    if (count > MARKDOWN_ROWS)
        fprintf(out, "\nAnd %zu more.\n", count - MARKDOWN_ROWS);
}

void print_comparison_markdown(FILE *out, const results_comparison *comparison) {
    print_verdict(out, comparison);
    print_changes(out, comparison);
    if (json_object_size(comparison->differences) > 0)
        fputs("\n| Different | Old and new |\n|---|---|\n", out);
    for (const platform_field *field = platform_fields; field->name; field++) {
        const json_t *difference = json_object_get(comparison->differences, field->name);
        if (difference) {
            fprintf(out, "| %s ", field->title);
            markdown_cell(out, difference_words(difference).text);
            fputs("|\n", out);
        }
    }
}
