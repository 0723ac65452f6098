#include "base/text.h"
#include "matrix/matrix.h"
#include "report/info/info.h"
#include "report/info/pattern.h"
#include "report/labels.h"
#include "report/paragraph.h"

#include <inttypes.h>
#include <math.h>

enum { LABEL_WIDTH = 13 };

#define PRINT_LINE(out, label, ...)                                                                \
    (fprintf(out, "%-*s", LABEL_WIDTH, label),                                                     \
     print_wrapped(out, LABEL_WIDTH, LABEL_WIDTH, __VA_ARGS__))

/* Only none is 0%, and only all is 100%. */
static short_text percent(double share) {
    if (share > 0 && share < 0.001)
        return text_printf("under 0.1%%");
    if (share > 0.999 && share < 1)
        return text_printf("over 99.9%%");
    return text_printf("%.3g%%", round(1000 * share) / 10);
}

static void print_structure(FILE *out, const matrix_info *info) {
    const spb_matrix *csr = info->found.csr;
    structure shape = info->found.shape;
    PRINT_LINE(out, "Matrix", "%s", info->name);
    if (info->assumed[0])
        PRINT_LINE(out, "Assumed", "%s", info->assumed);
    PRINT_LINE(out, "Size", "%s x %s, %s", text_count(csr->rows).text, text_count(csr->cols).text,
               type_is_complex(csr->type) ? "complex" : "real");
    PRINT_LINE(out, "Entries", "%s", text_count(csr->nnz).text);
    PRINT_LINE(out, "Row lengths", "%s to %s, mean %.1f, standard deviation %.1f; %s empty",
               text_count(shape.shortest_row).text, text_count(shape.longest_row).text,
               shape.mean_row, shape.row_deviation, text_count(shape.empty_rows).text);
    PRINT_LINE(out, "Bandwidth", "%s below the diagonal, %s above",
               text_count(shape.lower_bandwidth).text, text_count(shape.upper_bandwidth).text);
    PRINT_LINE(out, "Fingerprint", "%016" PRIx64, structure_fingerprint(csr));
}

static void print_symmetry(FILE *out, const diagnosis *found) {
    twin_counts twins = found->twins;
    const char *kind = twin_kind_names[twins.kind];
    double off_diagonal = (double)twins.off_diagonal;
    if (found->csr->rows != found->csr->cols)
        PRINT_LINE(out, "Symmetry", "none: the matrix is not square");
    else if (twins.is_exact_to_rounding)
        PRINT_LINE(out, "Symmetry", "the values are %s%s, %s", kind,
                   twins.is_exact ? "" : " to rounding",
                   twins.paired == twins.off_diagonal ? "on a symmetric pattern"
                   : twins.is_exact                   ? "but some stored zeros have no twin"
                                                      : "but some negligible entries have no twin");
    else if (twins.paired < twins.off_diagonal)
        PRINT_LINE(out, "Symmetry",
                   "none: %s of the entries off the diagonal have a twin across it",
                   percent((double)twins.paired / off_diagonal).text);
    else if (twins.matching == twins.off_diagonal)
        PRINT_LINE(out, "Symmetry",
                   "the pattern is symmetric, and the values are %s but for the diagonal", kind);
    else
        PRINT_LINE(out, "Symmetry",
                   "the pattern is symmetric, but %s of the values off the diagonal are not %s",
                   percent(1 - (double)twins.matching / off_diagonal).text, kind);
}

static void print_blocks(FILE *out, block_structure blocks) {
    if (blocks.size == 1)
        PRINT_LINE(out, "Blocks", "none");
    else if (blocks.are_aligned)
        PRINT_LINE(out, "Blocks", "%" PRId64 " x %" PRId64 ", aligned: BSR's fill is %.2f",
                   blocks.size, blocks.size, blocks.fill);
    else
        PRINT_LINE(out, "Blocks",
                   "runs of %" PRId64
                   " rows share their columns, but are not aligned: BSR's fill is %.2f",
                   blocks.size, blocks.fill);
}

static void print_locality(FILE *out, const diagnosis *found) {
    short_text after = {""};
    if (found->locality == READS_CACHED)
        after = text_printf(", but x is small enough to stay there");
    if (!isnan(found->x_misses_after_rcm))
        after = text_printf("; after reordering, %s%s", rcm_helps(found) ? "only " : "still ",
                            percent(found->x_misses_after_rcm).text);
    PRINT_LINE(out, "Reads of x", "%s: %s bring a new line into the cache%s",
               read_locality_names[found->locality], percent(found->x_misses).text, after.text);
}

static short_text counted(int64_t count, const char *what) {
    return count ? text_printf(", %s %s", text_count(count).text, what) : (short_text){""};
}

static short_text magnitudes(value_range range) {
    if (isnan(range.largest))
        return (short_text){""};
    if (range.smallest == range.largest)
        return text_printf(", of magnitude %.3g", range.largest);
    return text_printf(", of magnitudes from %.3g to %.3g", range.smallest, range.largest);
}

static void print_values(FILE *out, const diagnosis *found) {
    bool are_many = found->distinct_values > MOST_DISTINCT_VALUES;
    PRINT_LINE(out, "Values", "%s%s distinct%s%s%s", are_many ? "over " : "",
               text_count(found->distinct_values - are_many).text, magnitudes(found->range).text,
               counted(found->range.zeros, "stored as 0").text,
               counted(found->range.not_finite, "not finite").text);
}

static void print_fit(FILE *out, spb_type type, type_fit fit) {
    short_text label = text_printf("In %s", type_names[type]);
    if (fit.rounded == 0)
        PRINT_LINE(out, label.text, "all are exact");
    else
        PRINT_LINE(out, label.text, "%s rounded%s%s%s%s", text_count(fit.rounded).text,
                   is_in_range(fit) ? ", all within range" : "",
                   counted(fit.overflowing, "too large").text,
                   counted(fit.vanishing, "lost to 0").text,
                   counted(fit.subnormal, "subnormal").text);
}

static void print_findings(FILE *out, const diagnosis *found) {
    fputc('\n', out);
    print_symmetry(out, found);
    print_blocks(out, found->blocks);
    PRINT_LINE(out, "Balance", "%s: the longest row is %.1f times the mean",
               row_balance_names[found->balance],
               (double)found->shape.longest_row / found->shape.mean_row);
    print_locality(out, found);
    print_values(out, found);
    for (int type = 0; type < TYPE_COUNT; type++)
        if (type_is_narrower(type, found->csr->type))
            print_fit(out, type, found->fits[type]);
}

static void print_sizes(FILE *out, format_sizes sizes) {
    for (const format_size *size = sizes.items; size < sizes.items + sizes.count; size++) {
        const char *format = format_names[size->format];
        if (size == sizes.items || size->type != size[-1].type)
            fprintf(out, "\n%-10s %17s %10s %8s\n", "format",
                    text_printf("bytes in %s", type_names[size->type]).text, "size", "fill");
        fprintf(out, "%-10s %17.0f %10s %8s%s\n",
                size->block ? text_printf("%s %" PRId64, format, size->block).text : format,
                size->bytes, text_bytes(size->bytes).text, figure(size->fill, "%.2f").text,
                size->is_auto_block ? "  --block=auto" : "");
    }
}

/* The reasons are comments, so that all of it can be pasted at once. */
static void print_advice(FILE *out, const advice_list *advice) {
    if (advice->count > 0)
        fputs("\nTry next:\n", out);
    for (int i = 0; i < advice->count; i++)
        fprintf(out, "  # %s\n  %s\n", advice->items[i].why, advice->items[i].command);
}

void print_info_text(FILE *out, const matrix_info *info) {
    print_structure(out, info);
    print_pattern(out, info->found.csr);
    print_sizes(out, info->sizes);
    if (info->found.csr->nnz > 0)
        print_findings(out, &info->found);
    print_advice(out, &info->advice);
}
