#include "ops/operation.h"
#include "record/doubt.h"
#include "report/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LABEL_WIDTH = 8 };

/* Prints only the first time for each format and converter. The records hold all the times. */
static void print_conversions(FILE *out, const record *results, int count) {
    char line[1024] = "";
    for (const record *result = results; result < results + count; result++) {
        if (!(result->convert_us > 0))
            continue;
        short_text label = text_printf("%s (%s)", format_label(result).text, result->convert);
        size_t length = strlen(line);
        if (!strstr(line, label.text))
            snprintf(line + length, sizeof line - length, "%s%s in %s", length ? ", " : "",
                     label.text, text_duration(result->convert_us).text);
    }
    if (line[0])
        PRINT_LABELLED(out, "Convert", "CSR to %s", line);
}

static int position_in(const char *const *names, const char *name) {
    int at = 0;
    while (names[at + 1] && strcmp(names[at], name) != 0)
        at++;
    return at;
}

/* The counts of a product come from a verified case, if there is one. */
static void print_operation(FILE *out, const record *results, int count) {
    const record *result = results;
    while (result < results + count - 1 && result->status != CASE_OK)
        result++;
    op_facts facts = {.b_name = results->b,
                      .triangle = results->triangle,
                      .diagonal = results->diagonal,
                      .trans = position_in(trans_names, results->trans),
                      .is_square = results->rows == results->cols,
                      .has_counts = result->status == CASE_OK,
                      .c_nnz = result->c_nnz,
                      .products = result->products};
    op_heading heading = {.equation = ""};
    operation_named(results->op)->describe(&facts, &heading);
    if (heading.equation[0])
        PRINT_LABELLED(out, "Problem", "%s: %s", results->op, heading.equation);
    if (heading.counts[0])
        PRINT_LABELLED(out, "", "%s", heading.counts);
}

static void print_matrix(FILE *out, const record *result) {
    PRINT_LABELLED(
        out, "Matrix", "%s%s: %s x %s, %s entries", result->matrix,
        result->tile > 1 ? text_printf(" tiled %" PRId64 " times", result->tile).text : "",
        text_count(result->rows).text, text_count(result->cols).text, text_count(result->nnz).text);
    if (result->assumed[0])
        PRINT_LABELLED(out, "Assumed", "%s", result->assumed);
}

static void print_input(FILE *out, const record *result) {
    short_text conversion =
        text_printf(", converted to CSR in %s", text_duration(result->to_csr_us).text);
    PRINT_LABELLED(out, "Input", "%s in %s%s", result->reader ? "read" : "generated",
                   text_duration(result->parse_us).text,
                   result->to_csr_us > 0 ? conversion.text : "");
}

static void print_order(FILE *out, const record *results, int count) {
    const record *original_case = NULL;
    for (const record *result = results; result < results + count; result++)
        if (isnan(result->reorder_us))
            original_case = result;
    for (const record *result = results; result < results + count; result++)
        if (!isnan(result->reorder_us) &&
            (result == results || result->reorder != result[-1].reorder))
            PRINT_LABELLED(
                out, "Reorder", "%s in %s; the farthest entry is %s from the diagonal%s%s",
                result->reorder, text_duration(result->reorder_us).text,
                text_count(result->half_bandwidth).text, original_case ? ", and was " : "",
                original_case ? text_count(original_case->half_bandwidth).text : "");
}

static void print_cpu(FILE *out, const record *results, int count) {
    double longest_wait = 0, most_threads = 0;
    for (const record *result = results; result < results + count; result++)
        if (result->device == NO_COUNT && !isnan(result->time_us)) {
            longest_wait = fmax(longest_wait, result->cpu_wait);
            most_threads = fmax(most_threads, (double)result->threads_used);
        }
    short_text quota = text_printf(", limited to %.3g core%s by a quota", results->cpu_quota,
                                   results->cpu_quota == 1 ? "" : "s");
    PRINT_LABELLED(out, "CPU", "%s%s", results->cpu,
                   isfinite(results->cpu_quota) ? quota.text : "");
    if (most_threads > results->cpu_quota)
        PRINT_LABELLED(out, "Warning",
                       "the threads exceed the CPU quota, so they are paused and times are too "
                       "long; use --threads=%.0f",
                       fmax(floor(results->cpu_quota), 1));
    if (is_cpu_busy(longest_wait))
        PRINT_LABELLED(out, "Warning",
                       "the CPU is busy: threads waited for a core up to %.0f%% of the time, and "
                       "without --threads a case may have used only one; stop other programs",
                       100 * longest_wait);
}

static void print_gpu(FILE *out, const record *results, int count) {
    const record *result = NULL;
    for (int i = 0; i < count && !result; i++)
        if (results[i].device != NO_COUNT && results[i].bytes != NO_COUNT)
            result = &results[i];
    if (!result)
        return;
    PRINT_LABELLED(out, "GPU", "%s, %s GB/s measured, driver %s%s%s", result->gpu,
                   figure(result->peak_gbps, "%.0f").text, result->driver,
                   result->cusparse ? ", cuSPARSE " : "", result->cusparse ? result->cusparse : "");
}

void print_heading(FILE *out, const record *results, int count) {
    print_matrix(out, results);
    print_operation(out, results, count);
    print_input(out, results);
    print_order(out, results, count);
    print_conversions(out, results, count);
    print_cpu(out, results, count);
    print_gpu(out, results, count);
}
