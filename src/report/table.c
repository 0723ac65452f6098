#include "report/table.h"

#include "base/text.h"
#include "report/answer.h"
#include "report/labels.h"
#include "report/paragraph.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NARROWEST_VARIANT = 12 };

/* What differs from group to group. A column appears if some row has a figure for it. */
typedef struct {
    int variant_width;
    bool has_energy, has_storage_err;
} column_set;

typedef struct {
    short_text backend, format, variant, time, gflops, gbps, peak, speed_up, gflop_per_joule;
    short_text max_rel_err, storage_err;
    char doubt;
    const char *verdict;
} row_cells;

static column_set columns_of(const group *of) {
    column_set found = {.variant_width = NARROWEST_VARIANT};
    for (const record *result = of->first; result < of->end; result++) {
        if (!in_group(of, result))
            continue;
        if ((int)strlen(variant_label(result).text) > found.variant_width)
            found.variant_width = (int)strlen(variant_label(result).text);
        found.has_energy |= !isnan(result->joules);
        found.has_storage_err |= !isnan(result->storage_err);
    }
    return found;
}

static void print_cells(FILE *out, const row_cells *row, column_set columns) {
    fprintf(out, "%-8s %-9s %-*s %10s%c%9s %7s %5s %9s", row->backend.text, row->format.text,
            columns.variant_width, row->variant.text, row->time.text, row->doubt, row->gflops.text,
            row->gbps.text, row->peak.text, row->speed_up.text);
    if (columns.has_energy)
        fprintf(out, " %8s", row->gflop_per_joule.text);
    fprintf(out, " %11s", row->max_rel_err.text);
    if (columns.has_storage_err)
        fprintf(out, " %11s", row->storage_err.text);
    fprintf(out, " %s\n", row->verdict);
}

static const row_cells TITLES = {.backend = {"backend"},
                                 .format = {"format"},
                                 .variant = {"variant"},
                                 .time = {"time (us)"},
                                 .doubt = ' ',
                                 .gflops = {"GFlop/s"},
                                 .gbps = {"GB/s"},
                                 .peak = {"peak"},
                                 .speed_up = {"speed-up"},
                                 .gflop_per_joule = {"GFlop/J"},
                                 .max_rel_err = {"max rel err"},
                                 .storage_err = {"storage err"},
                                 .verdict = "verdict"};

/* A case that outruns the probe cannot have read everything from memory, whatever its size. */
static short_text peak_label(const record *result) {
    double share = result->gbps / result->peak_gbps;
    return figure(result->cached == 1 || share > 1 ? NAN : 100 * share, "%.0f%%");
}

static void print_row(FILE *out, const record *result, const group *of, column_set columns) {
    const record *baseline = csr_like(of, of->baseline_backend, result);
    bool comparable = baseline && result->status != CASE_WRONG;
    double time = result->time_us, gflops = result->gflops;
    row_cells row = {.backend = backend_label(result),
                     .format = format_label(result),
                     .variant = variant_label(result),
                     .time = figure(time, time < 1e4 ? "%.2f" : "%.0f"),
                     .doubt = is_doubtful(result) ? '?' : ' ',
                     .gflops = figure(gflops, gflops < 100 ? "%.2f" : "%.1f"),
                     .gbps = figure(result->gbps, "%.1f"),
                     .peak = peak_label(result),
                     .speed_up = figure(comparable ? baseline->time_us / time : NAN, "%.2fx"),
                     .gflop_per_joule = figure(gflops * time * 1e-6 / result->joules, "%#.3g"),
                     .max_rel_err = figure(result->max_rel_err, "%.1e"),
                     .storage_err = figure(result->storage_err, "%.1e"),
                     .verdict = case_status_names[result->status]};
    print_cells(out, &row, columns);
    if (result->reason[0]) {
        fputs("    ", out);
        print_wrapped(out, 4, 4, "%s", result->reason);
    }
}

static void print_group(FILE *out, const group *of, const settings *wanted) {
    column_set columns = columns_of(of);
    fprintf(out, "\n%s, %" PRId64 "-bit indices, %s timing", of->first->type, of->first->index,
            of->first->timing);
    if (of->first->layout)
        fprintf(out, ", %" PRId64 " column%s by %s", of->first->nrhs,
                of->first->nrhs == 1 ? "" : "s", of->first->layout);
    if (!isnan(of->first->reorder_us))
        fprintf(out, ", %s order", of->first->reorder);
    if (of->baseline_backend)
        fprintf(out, "; speed-up is over %s", csr_name(of->baseline_backend));
    fputc('\n', out);
    print_cells(out, &TITLES, columns);
    bool any_explicit = false, any_native = false, any_doubtful = false;
    const record *by_values = NULL;
    for (const record *result = of->first; result < of->end; result++)
        if (in_group(of, result)) {
            print_row(out, result, of, columns);
            any_explicit |= is_transposed_first(result);
            any_native |= result->transpose && !is_transposed_first(result);
            any_doubtful |= is_doubtful(result);
            if (result->depends_on_values == 1)
                by_values = result;
        }
    if (any_doubtful)
        fputs("? an uncertain time: its samples spread by over 5%, or the CPU was busy\n", out);
    if (any_explicit)
        fputs("* multiplies by an explicit transpose, whose cost counts as conversion\n", out);
    if (any_native)
        fputs("' transposes natively, from A as it is; a speed-up is over the baseline with the "
              "same mark\n",
              out);
    if (by_values)
        fprintf(out,
                "%s depends on this matrix's values: with others on the same pattern it may be "
                "slower\n",
                by_values->format);
    fputc('\n', out);
    print_answer(out, of, wanted);
}

void print_table(FILE *out, const record *results, int count, const settings *wanted) {
    print_heading(out, results, count);
    for (const record *result = results; result < results + count; result++) {
        group found = group_of(results, results + count, result);
        if (found.first == result)
            print_group(out, &found, wanted);
    }
}
