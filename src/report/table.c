#include "report/table.h"

#include "kernels/registry/backend.h"
#include "record/doubt.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LABEL_WIDTH = 4 }; /* A reason is indented by this much below its row. */

/* clang-format off */
enum { BACKEND, FORMAT, VARIANT, TIME, GFLOPS, GBPS, PEAK, SPEED_UP, GFLOP_PER_JOULE, WORKSPACE,
       MAX_REL_ERR, STORAGE_ERR, VERDICT, COLUMN_COUNT };
static const short_text TITLES[COLUMN_COUNT] = {
    {"backend"}, {"format"}, {"variant"}, {"time (us) "}, {"GFlop/s"}, {"GB/s"}, {"peak"},
    {"speed-up"}, {"GFlop/J"}, {"workspace"}, {"max rel err"}, {"storage err"}, {"verdict"}};
/* clang-format on */

short_text format_label(const record *result) {
    int64_t size = result->block != NO_COUNT ? result->block : result->slice;
    const char *mark = has_explicit_transpose(result) ? "*" : result->transpose ? "'" : "";
    return size == NO_COUNT ? text_printf("%s%s", result->format, mark)
                            : text_printf("%s %" PRId64 "%s", result->format, size, mark);
}

short_text backend_label(const record *result) {
    return result->threads_used > 1
               ? text_printf("%s x%" PRId64, result->backend, result->threads_used)
               : text_printf("%s", result->backend);
}

bool has_narrow_storage(const record *result) {
    return result->storage && strcmp(result->storage, result->type) != 0;
}

static bool reads_full_values(const record *result) {
    return result->storage_used && strcmp(result->storage_used, result->storage) != 0;
}

short_text variant_label(const record *result) {
    short_text label = text_printf("%s", result->variant[0] ? result->variant : result->alg);
    if (reads_full_values(result))
        label = text_printf("%s in %s", label.text, result->storage_used);
    text_mask_controls(label.text);
    return label;
}

const char *csr_label(const char *backend) {
    return backend_named(backend)->csr_title;
}

bool is_time_uncertain(const record *result) {
    return !isnan(result->time_us) && (is_noisy(result->noise) || is_cpu_busy(result->cpu_wait));
}

/* As in printf, a negative width aligns to the left. A width of 0 hides the column. */
static void print_cells(FILE *out, const short_text *cells, const int *widths) {
    for (int column = 0; column < VERDICT; column++)
        if (widths[column] != 0)
            fprintf(out, "%*s ", widths[column], cells[column].text);
    fprintf(out, "%s\n", cells[VERDICT].text);
}

static void print_row(FILE *out, const record_group *group, const record *result,
                      const int *widths) {
    const record *baseline = group_fastest_default_csr(group, group->baseline_backend, result);
    bool is_comparable = baseline && result->status != CASE_WRONG;
    double time = result->time_us, gflops = result->gflops;
    /* A case that outruns the bandwidth probe cannot have read everything from memory. */
    double peak_share = result->gbps / result->peak_gbps;
    bool is_cached = result->cached == 1 || peak_share > 1;
    short_text cells[COLUMN_COUNT] = {
        [BACKEND] = backend_label(result),
        [FORMAT] = format_label(result),
        [VARIANT] = variant_label(result),
        [TIME] = text_printf("%s%c", figure(time, time < 1e4 ? "%.2f" : "%.0f").text,
                             is_time_uncertain(result) ? '?' : ' '),
        [GFLOPS] = figure(gflops, gflops < 100 ? "%.2f" : "%.1f"),
        [GBPS] = figure(result->gbps, "%.1f"),
        [PEAK] = figure(is_cached ? NAN : 100 * peak_share, "%.0f%%"),
        [SPEED_UP] = figure(is_comparable ? baseline->time_us / time : NAN, "%.2fx"),
        [GFLOP_PER_JOULE] = figure(gflops * time * 1e-6 / result->joules, "%#.3g"),
        [WORKSPACE] =
            result->c_nnz == NO_COUNT ? text_printf("-") : text_bytes((double)result->workspace),
        [MAX_REL_ERR] = figure(result->max_rel_err, "%.1e"),
        [STORAGE_ERR] = figure(result->storage_err, "%.1e"),
        [VERDICT] = text_printf("%s", case_status_names[result->status])};
    print_cells(out, cells, widths);
    if (result->reason[0])
        PRINT_LABELLED(out, "", "%s", result->reason);
}

/* Energy, SpGEMM's workspace and the storage error get a column only if some row has them. */
static void print_rows(FILE *out, const record_group *group) {
    int widths[COLUMN_COUNT] = {
        [BACKEND] = -8, [FORMAT] = -9, [VARIANT] = -12, [TIME] = 11,       [GFLOPS] = 8,
        [GBPS] = 7,     [PEAK] = 5,    [SPEED_UP] = 9,  [MAX_REL_ERR] = 11};
    for (const record *result = group->first; result; result = group_next(group, result)) {
        if ((int)strlen(variant_label(result).text) > -widths[VARIANT])
            widths[VARIANT] = -(int)strlen(variant_label(result).text);
        if (!isnan(result->joules))
            widths[GFLOP_PER_JOULE] = 8;
        if (result->c_nnz != NO_COUNT)
            widths[WORKSPACE] = 9;
        if (!isnan(result->storage_err))
            widths[STORAGE_ERR] = 11;
    }
    print_cells(out, TITLES, widths);
    for (const record *result = group->first; result; result = group_next(group, result))
        print_row(out, group, result, widths);
}

void print_setting_beside_precision(FILE *out, const record *result) {
    fprintf(out, "%" PRId64 "-bit indices, %s timing", result->index, result->timing);
    if (result->layout)
        fprintf(out, ", %" PRId64 " column%s by %s", result->nrhs, result->nrhs == 1 ? "" : "s",
                result->layout);
    if (!isnan(result->reorder_us))
        fprintf(out, ", %s order", result->reorder);
    if (result->levels != NO_COUNT)
        fprintf(out, ", %s level%s", text_count(result->levels).text,
                result->levels == 1 ? "" : "s");
    if (*values_only_kind(result))
        fputs(", values only", out);
}

static void print_setting(FILE *out, const record *result, const char *baseline_backend) {
    fprintf(out, "\n%s, ", result->type);
    if (has_narrow_storage(result))
        fprintf(out, "%s storage, ", result->storage);
    print_setting_beside_precision(out, result);
    if (baseline_backend)
        fprintf(out, "; speed-up is over %s", csr_label(baseline_backend));
    fputc('\n', out);
}

static void print_footnotes(FILE *out, const record_group *group) {
    bool any_explicit = false, any_native = false, any_uncertain = false, any_full = false;
    const char *value_dependent_format = NULL;
    for (const record *result = group->first; result; result = group_next(group, result)) {
        any_explicit |= has_explicit_transpose(result);
        any_native |= result->transpose && !has_explicit_transpose(result);
        any_uncertain |= is_time_uncertain(result);
        any_full |= reads_full_values(result);
        if (result->depends_on_values == 1)
            value_dependent_format = result->format;
    }
    if (any_uncertain)
        fputs("? an uncertain time: its samples spread by over 5%, or the CPU was busy\n", out);
    if (any_explicit)
        fputs("* multiplies by an explicit transpose, whose cost counts as conversion\n", out);
    if (any_native)
        fputs("' transposes natively, from A as it is; a speed-up is over the baseline with the "
              "same mark\n",
              out);
    if (any_full)
        fprintf(out,
                "\"in %s\" has no %s form: it reads the rounded values in %s, and saves no bytes\n",
                group->first->type, group->first->storage, group->first->type);
    if (value_dependent_format)
        fprintf(out,
                "%s depends on this matrix's values: with others on the same pattern it may be "
                "slower\n",
                value_dependent_format);
    fputc('\n', out);
}

void print_table(FILE *out, const record *results, int count, const settings *options) {
    print_heading(out, results, count);
    for (const record *result = results; result < results + count; result++) {
        record_group group = group_of(results, results + count, result);
        if (group.first != result)
            continue;
        print_setting(out, result, group.baseline_backend);
        print_rows(out, &group);
        print_footnotes(out, &group);
        print_answer(out, &group, options);
    }
    print_precisions(out, results, count);
}
