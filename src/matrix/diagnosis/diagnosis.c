#include "matrix/diagnosis/diagnosis.h"

#include "base/error.h"
#include "matrix/reorder/reorder.h"
#include "matrix/triangle.h"

#include <math.h>

const char *const row_balance_names[] = {
    [ROWS_EVEN] = "even", [ROWS_UNEVEN] = "uneven", [ROWS_SKEWED] = "skewed"};
const char *const read_locality_names[] = {
    [READS_LOCAL] = "local", [READS_CACHED] = "cached", [READS_SCATTERED] = "scattered"};

static row_balance judge_rows(structure shape) {
    if ((double)shape.longest_row > SKEWED_ROW * fmax(shape.mean_row, 1))
        return ROWS_SKEWED;
    return shape.row_deviation > MOST_EVEN_DEVIATION * shape.mean_row ? ROWS_UNEVEN : ROWS_EVEN;
}

static read_locality judge_reads(const spb_matrix *csr, double misses) {
    if (!(misses > MOST_LOCAL_MISSES))
        return READS_LOCAL;
    return csr->cols > CACHED_X_BYTES / (int64_t)type_size(csr->type) ? READS_SCATTERED
                                                                      : READS_CACHED;
}

/* Only trying tells a mesh in a bad order from a graph that has no good one. */
static double misses_after_rcm(const spb_matrix *csr) {
    reordered_matrix reordering;
    spb_error ignored; /* Without room for a second copy, the other findings still stand. */
    bool fits = reorder(csr, REORDER_RCM, &reordering, &ignored) == SPB_OK;
    double misses = fits ? x_miss_share(&reordering.csr) : NAN;
    reordered_free(&reordering);
    return misses;
}

spb_status diagnose(const spb_matrix *csr, diagnosis *findings, spb_error *error) {
    bool is_square = csr->rows == csr->cols;
    *findings = (diagnosis){.csr = csr,
                            .shape = structure_measure(csr),
                            .x_misses = x_miss_share(csr),
                            .range = values_range(csr)};
    findings->balance = judge_rows(findings->shape);
    findings->locality = judge_reads(csr, findings->x_misses);
    findings->x_misses_after_rcm =
        is_square && findings->locality == READS_SCATTERED ? misses_after_rcm(csr) : NAN;
    for (int type = 0; type < TYPE_COUNT; type++)
        if (type_is_narrower(type, csr->type))
            findings->fits[type] = values_fit(csr, type);
    if (is_square) {
        RETURN_IF_FAILED(symmetry_measure(csr, &findings->symmetry, error));
        RETURN_IF_FAILED(triangle_count_levels(csr, false, &findings->lower_levels, error));
        RETURN_IF_FAILED(triangle_count_levels(csr, true, &findings->upper_levels, error));
    }
    RETURN_IF_FAILED(blocks_find(csr, &findings->blocks, error));
    return values_count_distinct(csr, &findings->distinct_values, error);
}
