/* A run as a comment: its verdict, the cases that failed, and then the others. */
#include "base/error.h"
#include "bench/benchmark.h"
#include "record/fields.h"
#include "report/markdown.h"
#include "report/phrase.h"
#include "report/table.h"

#include <math.h>

static bool has_failed(const record *result) {
    return case_has_run(result) && result->status != CASE_OK;
}

/* A matrix's records lie together, and share the text of its name. */
static record_group group_in_matrix(const record *all, const record *end, const record *result) {
    const record *first = result, *last = result;
    while (first > all && first[-1].matrix == result->matrix)
        first--;
    while (last + 1 < end && last[1].matrix == result->matrix)
        last++;
    return group_of(first, last + 1, result);
}

static spb_status print_row(FILE *out, const record_group *group, const record *result,
                            spb_error *error) {
    json_t *object;
    RETURN_IF_FAILED(build_object(result, &object, error));
    fprintf(out, "| %s%s ", case_status_names[result->status],
            result == group->fastest ? ", fastest" : "");
    markdown_cell(out, json_string_value(json_object_get(object, "matrix")));
    markdown_cell(out, case_phrase(object, object).text);
    fprintf(out, "| %s%s | %s ", figure(shows_speed(result) ? result->time_us : NAN, "%.2f").text,
            is_time_uncertain(result) ? " (uncertain)" : "",
            figure(shows_speed(result) ? result->gflops : NAN, "%.2f").text);
    markdown_cell(out, result->reason);
    fputs("|\n", out);
    json_decref(object);
    return SPB_OK;
}

spb_status print_run_markdown(FILE *out, const record *records, int count, const char *failure,
                              spb_error *error) {
    const record *end = count > 0 ? records + count : records;
    int failed = 0, verified = 0, rows = 0;
    for (int i = 0; i < count; i++) {
        failed += has_failed(&records[i]);
        verified += records[i].status == CASE_OK;
    }
    fputs(failed || failure ? "### Failed: " : "### Passed: ", out);
    if (failed > 0)
        fprintf(out, "%d failed, ", failed);
    fprintf(out, "%d verified, %d not run\n", verified, count - failed - verified);
    markdown_note(out, "Error", failure);
    if (count > 0)
        fputs("\n| Verdict | Matrix | Case | Time (us) | GFlop/s | Reason |\n"
              "|---|---|---|--:|--:|---|\n",
              out);
    for (int lists_failures = 1; lists_failures >= 0; lists_failures--)
        for (int i = 0; i < count && rows < MARKDOWN_ROWS; i++) {
            record_group group = group_in_matrix(records, end, &records[i]);
            if (has_failed(&records[i]) == lists_failures &&
                (lists_failures || count <= MARKDOWN_ROWS || group.fastest == &records[i])) {
                RETURN_IF_FAILED(print_row(out, &group, &records[i], error));
                rows++;
            }
        }
    if (rows < count)
        fprintf(out, "\nAnd %d more.\n", count - rows);
    return SPB_OK;
}
