#include "report/table.h"

#include "base/arithmetic.h"
#include "record/doubt.h"
#include "report/baseline.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LABEL_WIDTH = 4 }; /* A reason is indented by this much below its row. */

/* clang-format off */
enum { BACKEND, FORMAT, VARIANT, TIME, GFLOPS, MOVED, GBPS, PEAK, SPEED_UP, GFLOP_PER_JOULE,
       WORKSPACE, MAX_REL_ERR, STORAGE_ERR, VERDICT, COLUMN_COUNT };
static const short_text TITLES[COLUMN_COUNT] = {
    {"backend"}, {"format"}, {"variant"}, {"time (us) "}, {"GFlop/s"}, {"moved"}, {"GB/s"},
    {"peak"}, {"speed-up"}, {"GFlop/J"}, {"workspace"}, {"max rel err"}, {"storage err"},
    {"verdict"}};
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

bool shows_speed(const record *result) {
    return result->status == CASE_OK || result->status == CASE_UNVERIFIED;
}

/* A case that outruns the bandwidth probe cannot have read everything from memory. */
bool is_served_by_cache(const record *result) {
    return result->cached == 1 || result->gbps > result->peak_gbps;
}

bool is_time_uncertain(const record *result) {
    return shows_speed(result) && !isnan(result->time_us) &&
           (is_noisy(result->noise) || is_cpu_busy(result->cpu_wait));
}

typedef struct {
    short_text cells[COLUMN_COUNT];
} table_row;

static table_row make_row(const record *result, const record *baseline) {
    bool has_speed = shows_speed(result);
    double time = has_speed ? result->time_us : NAN, gflops = has_speed ? result->gflops : NAN;
    double gbps = has_speed ? result->gbps : NAN, moved_bytes = gbps * time * 1e3;
    return (table_row){
        {[BACKEND] = backend_label(result),
         [FORMAT] = format_label(result),
         [VARIANT] = variant_label(result),
         [TIME] = text_printf("%s%c", figure(time, time < 1e4 ? "%.2f" : "%.0f").text,
                              is_time_uncertain(result) ? '?' : ' '),
         [GFLOPS] = figure(gflops, gflops < 100 ? "%.2f" : "%.1f"),
         [MOVED] = isfinite(moved_bytes) ? text_bytes(round(moved_bytes)) : text_printf("-"),
         [GBPS] = figure(gbps, "%.1f"),
         [PEAK] = has_speed && is_served_by_cache(result)
                      ? text_printf("cache")
                      : figure(100 * gbps / result->peak_gbps, "%.0f%%"),
         [SPEED_UP] = figure(baseline ? baseline->time_us / time : NAN, "%.2fx"),
         [GFLOP_PER_JOULE] = figure(gflops * time * 1e-6 / result->joules, "%#.3g"),
         [WORKSPACE] =
             result->c_nnz == NO_COUNT ? text_printf("-") : text_bytes((double)result->workspace),
         [MAX_REL_ERR] = figure(result->max_rel_err, "%.1e"),
         [STORAGE_ERR] = figure(result->storage_err, "%.1e"),
         [VERDICT] = text_printf("%s", case_status_names[result->status])}};
}

/* Energy, SpGEMM's workspace and the storage error get a column only if some row has them. */
static void fit_columns(const table_row *row, int *widths) {
    for (int column = 0; column < COLUMN_COUNT; column++) {
        const char *text = row->cells[column].text;
        bool is_optional =
            column == GFLOP_PER_JOULE || column == WORKSPACE || column == STORAGE_ERR;
        size_t width = strlen(text), title_width = strlen(TITLES[column].text);
        if (!is_optional || strcmp(text, "-") != 0)
            widths[column] =
                (int)max64(widths[column], max64((int64_t)width, (int64_t)title_width));
    }
}

/* The columns stand two spaces apart, unless the page is too narrow for that. */
static void print_cells(FILE *out, const short_text *cells, const int *widths) {
    int roomy_width = widths[VERDICT];
    for (int column = 0; column < VERDICT; column++)
        roomy_width += widths[column] ? widths[column] + 2 : 0;
    for (int column = 0; column < VERDICT; column++)
        if (widths[column] > 0)
            fprintf(out, "%*s%s", column < TIME ? -widths[column] : widths[column],
                    cells[column].text, roomy_width <= PAGE_WIDTH ? "  " : " ");
    fprintf(out, "%s\n", cells[VERDICT].text);
}

static void print_rows(FILE *out, const record_group *group, const baseline_choice *choice) {
    int widths[COLUMN_COUNT] = {0};
    for (const record *result = group->first; result; result = group_next(group, result)) {
        table_row row = make_row(result, baseline_for(group, choice, result));
        fit_columns(&row, widths);
    }
    print_cells(out, TITLES, widths);
    for (const record *result = group->first; result; result = group_next(group, result)) {
        print_cells(out, make_row(result, baseline_for(group, choice, result)).cells, widths);
        if (result->reason[0])
            PRINT_LABELLED(out, "", "%s", result->reason);
    }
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

static void print_setting(FILE *out, const record_group *group, const baseline_choice *choice) {
    const record *result = group->first, *baseline = group_baseline(group, choice);
    fprintf(out, "\n%s, ", result->type);
    if (has_narrow_storage(result))
        fprintf(out, "%s storage, ", result->storage);
    print_setting_beside_precision(out, result);
    if (baseline)
        fprintf(out, "; speed-up is over %s", baseline_title(baseline, choice).text);
    else if (baseline_is_named(choice))
        fprintf(out, "; no speed-ups, as %s has no verified case", baseline_name(choice).text);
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
        fputs("? marks a time whose samples spread by over 5%, or a busy CPU; repeat it on an idle "
              "machine\n",
              out);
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
}

void print_table(FILE *out, const record *results, int count, const settings *options,
                 table_key *key) {
    print_heading(out, results, count);
    for (const record *result = results; result < results + count; result++) {
        record_group group = group_of(results, results + count, result);
        if (group.first != result)
            continue;
        print_setting(out, &group, &options->baseline);
        print_rows(out, &group, &options->baseline);
        print_footnotes(out, &group);
        print_key(out, &group, key);
        fputc('\n', out);
        print_answer(out, &group, options);
    }
    print_precisions(out, results, count);
}
