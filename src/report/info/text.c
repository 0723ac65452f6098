#include "matrix/matrix.h"
#include "report/info/info.h"

#include <inttypes.h>
#include <math.h>

enum { LABEL_WIDTH = 13 };

/* Rounding never makes a share 0% or 100%. */
static short_text percent(double share) {
    if (share > 0 && share < 0.001)
        return text_printf("under 0.1%%");
    if (share > 0.999 && share < 1)
        return text_printf("over 99.9%%");
    return text_printf("%.6g%%", round(1000 * share) / 10);
}

static void print_structure(FILE *out, const matrix_info *info) {
    const spb_matrix *csr = info->findings.csr;
    structure shape = info->findings.shape;
    PRINT_LABELLED(out, "Matrix", "%s", info->name);
    if (info->assumed[0])
        PRINT_LABELLED(out, "Assumed", "%s", info->assumed);
    PRINT_LABELLED(out, "Size", "%s x %s, %s", text_count(csr->rows).text,
                   text_count(csr->cols).text, type_is_complex(csr->type) ? "complex" : "real");
    PRINT_LABELLED(out, "Entries", "%s", text_count(csr->nnz).text);
    PRINT_LABELLED(out, "Row lengths", "%s to %s, mean %.1f, standard deviation %.1f; %s empty",
                   text_count(shape.shortest_row).text, text_count(shape.longest_row).text,
                   shape.mean_row, shape.row_deviation, text_count(shape.empty_rows).text);
    PRINT_LABELLED(out, "Bandwidth", "%s below the diagonal, %s above",
                   text_count(shape.lower_bandwidth).text, text_count(shape.upper_bandwidth).text);
    PRINT_LABELLED(out, "Fingerprint", "%016" PRIx64, structure_fingerprint(csr));
}

static void print_symmetry(FILE *out, const diagnosis *findings) {
    symmetry_counts symmetry = findings->symmetry;
    const char *kind = symmetry_titles[symmetry.kind];
    double off_diagonal = (double)symmetry.off_diagonal;
    if (findings->csr->rows != findings->csr->cols)
        PRINT_LABELLED(out, "Symmetry", "none: the matrix is not square");
    else if (symmetry.is_exact_to_rounding)
        PRINT_LABELLED(out, "Symmetry", "the values are %s%s, %s", kind,
                       symmetry.is_exact ? "" : " to rounding",
                       symmetry.paired == symmetry.off_diagonal ? "on a symmetric pattern"
                       : symmetry.is_exact
                           ? "but some stored zeros have no transposed entry"
                           : "but some negligible entries have no transposed entry");
    else if (symmetry.paired < symmetry.off_diagonal)
        PRINT_LABELLED(out, "Symmetry",
                       "none: %s of the entries off the diagonal have a transposed entry",
                       percent((double)symmetry.paired / off_diagonal).text);
    else if (symmetry.matching == symmetry.off_diagonal)
        PRINT_LABELLED(out, "Symmetry",
                       "the pattern is symmetric, and the values are %s but for the diagonal",
                       kind);
    else
        PRINT_LABELLED(out, "Symmetry",
                       "the pattern is symmetric, but %s of the values off the diagonal keep the "
                       "matrix from being %s",
                       percent(1 - (double)symmetry.matching / off_diagonal).text, kind);
}

/* Each verdict quotes the figure that decided it, and in brackets the limit. */
static void print_blocks(FILE *out, block_structure blocks) {
    if (blocks.are_aligned)
        PRINT_LABELLED(out, "Blocks",
                       "%" PRId64 " x %" PRId64
                       ", aligned: BSR's fill is %.2f (up to %.1f counts as aligned)",
                       blocks.size, blocks.size, blocks.fill, MOST_ALIGNED_FILL);
    else if (blocks.size == 1)
        PRINT_LABELLED(out, "Blocks",
                       "none: %s of the entries are in runs of rows with equal columns (blocks "
                       "need over 50%%)",
                       percent(blocks.run_share).text);
    else
        PRINT_LABELLED(out, "Blocks",
                       "not aligned: %s of the entries are in runs of rows with equal columns, "
                       "most often of %" PRId64
                       " rows, but BSR's fill at that size is %.2f (up to %.1f counts as aligned)",
                       percent(blocks.run_share).text, blocks.size, blocks.fill, MOST_ALIGNED_FILL);
}

static void print_balance(FILE *out, const diagnosis *findings) {
    structure shape = findings->shape;
    const char *name = row_balance_names[findings->balance];
    if (findings->balance == ROWS_SKEWED)
        PRINT_LABELLED(out, "Balance",
                       "%s: the longest row is %.1f times the mean (over %d counts as skewed)",
                       name, (double)shape.longest_row / shape.mean_row, SKEWED_ROW);
    else
        PRINT_LABELLED(
            out, "Balance",
            "%s: the row lengths' standard deviation is %s of their mean (up to %s counts as even)",
            name, percent(shape.row_deviation / shape.mean_row).text,
            percent(MOST_EVEN_DEVIATION).text);
}

static void print_locality(FILE *out, const diagnosis *findings) {
    const spb_matrix *csr = findings->csr;
    short_text size = {""}, reordering = {""};
    if (findings->locality != READS_LOCAL)
        size = text_printf(", and x takes %s (up to %s counts as cached)",
                           text_bytes((double)csr->cols * (double)type_size(csr->type)).text,
                           text_bytes(CACHED_X_BYTES).text);
    if (!isnan(findings->x_misses_after_rcm))
        reordering =
            text_printf("; after reordering, %s %s do", rcm_helps(findings) ? "only" : "still",
                        percent(findings->x_misses_after_rcm).text);
    PRINT_LABELLED(out, "Reads of x",
                   "%s: %s of them load a new cache line (up to %s counts as local)%s%s",
                   read_locality_names[findings->locality], percent(findings->x_misses).text,
                   percent(MOST_LOCAL_MISSES).text, size.text, reordering.text);
}

static short_text count_clause(int64_t count, const char *predicate) {
    return count ? text_printf(", %s %s", text_count(count).text, predicate) : (short_text){""};
}

static short_text magnitude_clause(value_range range) {
    if (isnan(range.largest))
        return (short_text){""};
    if (range.smallest == range.largest)
        return text_printf(", of magnitude %.3g", range.largest);
    return text_printf(", of magnitudes from %.3g to %.3g", range.smallest, range.largest);
}

static void print_values(FILE *out, const diagnosis *findings) {
    bool are_many = findings->distinct_values > MOST_DISTINCT_VALUES;
    PRINT_LABELLED(out, "Values", "%s%s distinct%s%s%s", are_many ? "over " : "",
                   text_count(findings->distinct_values - are_many).text,
                   magnitude_clause(findings->range).text,
                   count_clause(findings->range.zeros, "stored as 0").text,
                   count_clause(findings->range.not_finite, "not finite").text);
}

static void print_fit(FILE *out, spb_type type, type_fit fit) {
    short_text label = text_printf("In %s", type_names[type]);
    if (fit.rounded == 0)
        PRINT_LABELLED(out, label.text, "all are exact");
    else
        PRINT_LABELLED(out, label.text, "%s rounded%s%s%s%s", text_count(fit.rounded).text,
                       is_in_range(fit) ? ", all within range" : "",
                       count_clause(fit.overflowing, "too large").text,
                       count_clause(fit.vanishing, "lost to 0").text,
                       count_clause(fit.subnormal, "subnormal").text);
}

static void print_findings(FILE *out, const diagnosis *findings) {
    fputc('\n', out);
    print_symmetry(out, findings);
    print_blocks(out, findings->blocks);
    print_balance(out, findings);
    print_locality(out, findings);
    if (findings->csr->rows == findings->csr->cols)
        PRINT_LABELLED(out, "Levels",
                       "%s in the lower triangle, %s in the upper; a triangular solve takes them "
                       "one after another",
                       text_count(findings->lower_levels).text,
                       text_count(findings->upper_levels).text);
    print_values(out, findings);
    for (int type = 0; type < TYPE_COUNT; type++)
        if (type_is_narrower(type, findings->csr->type))
            print_fit(out, type, findings->fits[type]);
}

static void print_sizes(FILE *out, const matrix_info *info) {
    for (const format_size *size = info->sizes; size < info->sizes + info->size_count; size++) {
        const char *format = format_names[size->format];
        if (size == info->sizes || size->type != size[-1].type)
            fprintf(out, "\n%-10s %17s %10s %8s\n", "format",
                    text_printf("bytes in %s", type_names[size->type]).text, "size", "fill");
        fprintf(out, "%-10s %17.0f %10s %8s%s\n",
                size->block ? text_printf("%s %" PRId64, format, size->block).text : format,
                size->bytes, text_bytes(size->bytes).text, figure(size->fill, "%.2f").text,
                size->is_auto_block ? "  --block=auto" : "");
    }
    fputs("The fill is the number of stored values, padding included, for each entry.\n", out);
}

/* The reasons are comments, so that all the advice can be pasted at once. */
static void print_advice(FILE *out, const matrix_info *info) {
    if (info->advice_count > 0)
        fputs("\nTry next:\n", out);
    for (int i = 0; i < info->advice_count; i++)
        fprintf(out, "  # %s\n  %s %s\n", info->advice[i].reason, info->command,
                info->advice[i].options.text);
}

void print_info_text(FILE *out, const matrix_info *info) {
    print_structure(out, info);
    print_pattern(out, info->findings.csr);
    print_sizes(out, info);
    if (info->findings.csr->nnz > 0)
        print_findings(out, &info->findings);
    print_advice(out, info);
}
