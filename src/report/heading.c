#include "report/heading.h"

#include "ops/operation.h"
#include "record/doubt.h"
#include "report/labels.h"
#include "report/paragraph.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void print_labelled(FILE *out, const char *label) {
    fprintf(out, "%-8s", label);
}

/* The first time for each format and converter; the records have them all. */
static void print_conversions(FILE *out, const record *results, int count) {
    char line[1024] = "";
    for (const record *result = results; result < results + count; result++) {
        if (!(result->convert_us > 0))
            continue;
        short_text what = text_printf("%s (%s)", format_label(result).text, result->convert);
        size_t used = strlen(line);
        if (!strstr(line, what.text))
            snprintf(line + used, sizeof line - used, "%s%s in %s", used ? ", " : "", what.text,
                     text_duration(result->convert_us).text);
    }
    if (line[0]) {
        print_labelled(out, "Convert");
        print_wrapped(out, 8, 8, "CSR to %s", line);
    }
}

static int position_in(const char *const *names, const char *name) {
    int at = 0;
    while (names[at + 1] && strcmp(names[at], name) != 0)
        at++;
    return at;
}

static void print_operation(FILE *out, const record *results, int count) {
    const record *verified = results;
    while (verified < results + count - 1 && verified->status != CASE_OK)
        verified++;
    op_facts facts = {.b_name = results->b,
                      .trans = position_in(trans_names, results->trans),
                      .is_square = results->rows == results->cols,
                      .has_counts = verified->status == CASE_OK,
                      .c_nnz = verified->c_nnz,
                      .products = verified->products};
    op_heading heading = {.product = ""};
    operations[position_in(op_names, results->op)]->describe(&facts, &heading);
    if (heading.product[0]) {
        print_labelled(out, "Product");
        print_wrapped(out, 8, 8, "%s: %s", results->op, heading.product);
    }
    if (heading.counts[0])
        fprintf(out, "%8s%s\n", "", heading.counts);
}

static void print_matrix(FILE *out, const record *any) {
    print_labelled(out, "Matrix");
    print_wrapped(out, 8, 8, "%s%s: %s x %s, %s entries", any->matrix,
                  any->tile > 1 ? text_printf(" tiled %" PRId64 " times", any->tile).text : "",
                  text_count(any->rows).text, text_count(any->cols).text,
                  text_count(any->nnz).text);
    if (any->assumed[0]) {
        print_labelled(out, "Assumed");
        print_wrapped(out, 8, 8, "%s", any->assumed);
    }
}

static void print_input(FILE *out, const record *any) {
    print_labelled(out, "Input");
    fprintf(out, "%s in %s", any->reader ? "read" : "generated", text_duration(any->parse_us).text);
    if (any->to_csr_us > 0)
        fprintf(out, ", converted to CSR in %s", text_duration(any->to_csr_us).text);
    fputc('\n', out);
}

static void print_order(FILE *out, const record *results, int count) {
    const record *given = NULL, *reordered = NULL;
    for (const record *result = results; result < results + count; result++)
        *(isnan(result->reorder_us) ? &given : &reordered) = result;
    if (!reordered)
        return;
    print_labelled(out, "Reorder");
    fprintf(out, "%s in %s; the farthest entry is %s from the diagonal", reordered->reorder,
            text_duration(reordered->reorder_us).text, text_count(reordered->half_bandwidth).text);
    if (given)
        fprintf(out, ", and was %s", text_count(given->half_bandwidth).text);
    fputc('\n', out);
}

static void print_cache_note(FILE *out, const record *results, int count, bool on_gpu) {
    bool is_cached = false;
    for (const record *result = results; result < results + count; result++)
        is_cached |= result->cached == 1 && (result->device != NO_COUNT) == on_gpu;
    if (!is_cached)
        return;
    print_labelled(out, "Note");
    fprintf(out, "most of the matrix fits the %s cache, so only --timing=cold has a peak\n",
            on_gpu ? "GPU's L2" : "CPU's");
}

static void print_cpu(FILE *out, const record *results, int count) {
    double longest_wait = 0, most_threads = 0;
    for (const record *result = results; result < results + count; result++) {
        if (result->device != NO_COUNT || isnan(result->time_us))
            continue;
        longest_wait = fmax(longest_wait, result->cpu_wait);
        most_threads = fmax(most_threads, (double)result->threads_used);
    }
    short_text quota = text_printf(", limited to %.3g core%s by a quota", results->cpu_quota,
                                   results->cpu_quota == 1 ? "" : "s");
    print_labelled(out, "CPU");
    print_wrapped(out, 8, 8, "%s%s", results->cpu, isfinite(results->cpu_quota) ? quota.text : "");
    if (most_threads > results->cpu_quota) {
        print_labelled(out, "Warning");
        fputs("the threads exceed the CPU quota, so they are paused and times are too long\n", out);
    }
    if (is_cpu_busy(longest_wait)) {
        print_labelled(out, "Warning");
        fprintf(out, "the CPU is busy: threads waited for a core up to %.0f%% of the time\n",
                100 * longest_wait);
    }
    print_cache_note(out, results, count, false);
}

static void print_gpu(FILE *out, const record *results, int count) {
    const record *on_gpu = NULL;
    for (int i = 0; i < count && !on_gpu; i++)
        if (results[i].device != NO_COUNT && results[i].bytes != NO_COUNT)
            on_gpu = &results[i];
    if (!on_gpu)
        return;
    print_labelled(out, "GPU");
    print_wrapped(out, 8, 8, "%s, %s GB/s measured, driver %s%s%s", on_gpu->gpu,
                  figure(on_gpu->peak_gbps, "%.0f").text, on_gpu->driver,
                  on_gpu->cusparse ? ", cuSPARSE " : "", on_gpu->cusparse ? on_gpu->cusparse : "");
    print_cache_note(out, results, count, true);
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
