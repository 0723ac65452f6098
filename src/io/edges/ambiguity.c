/* Refuses an edge list whose numbers show that it may mean something else than it was read as. */
#include "io/edges/list.h"

#include "base/arithmetic.h"
#include "io/edges/columns.h"
#include "matrix/matrix.h"

#include <math.h>

/* In fewer lines, the sources of real edges often count up by chance. */
enum { LEAST_NUMBERED_LINES = 8 };

static double weight_at(const spb_matrix *coo, int64_t at) {
    return ((const double *)coo->values)[at];
}

/* Returns whether the lines after the first fit a matrix of this size, counted from 0 or from 1. */
static bool bounds_other_lines(const preamble *file, const spb_matrix *coo, int64_t rows,
                               int64_t cols, bool may_count_from_0) {
    int64_t least = INT64_MAX, excess = INT64_MIN;
    for (int64_t at = 1; at < coo->nnz && excess <= 0; at++) {
        int64_t row = matrix_row(coo, at) + file->layout.base,
                col = matrix_col(coo, at) + file->layout.base;
        least = min64(least, min64(row, col));
        excess = max64(excess, max64(row - rows, col - cols));
    }
    return least > 0 ? excess <= 0 : excess < 0 && may_count_from_0;
}

/* Matrix Market counts from 1, and may have lost its last entries as well as its banner. */
static bool starts_with_sizes(const preamble *file, const spb_matrix *coo) {
    const declaration *sizes = &file->doubtful_sizes;
    int64_t others = coo->nnz - 1;
    bool counts_others = sizes->edges == others || 2 * sizes->edges == others;
    bool may_be_cut = file->layout.most_cells == 3 && sizes->edges > others;
    return others > 0 && (counts_others || may_be_cut) &&
           bounds_other_lines(file, coo, sizes->rows, sizes->cols, counts_others);
}

/* "EDGES VERTICES" and "VERTICES EDGES FLAG" also bound and count the other lines. */
static bool starts_with_other_counts(const preamble *file, const spb_matrix *coo) {
    const declaration *numbers = &file->doubtful_sizes;
    bool has_flag = file->layout.most_cells == 3;
    int64_t vertices = has_flag ? numbers->rows : numbers->edges;
    int64_t edges = has_flag ? numbers->cols : numbers->rows;
    return edges >= LEAST_NUMBERED_LINES && edges == coo->nnz - 1 &&
           bounds_other_lines(file, coo, vertices, vertices, true);
}

/*
 * A list that starts with the edge 0,1 is in some order, so its next edge stays near it. A weight
 * of 2 is out of place above fractions.
 */
static bool starts_with_column_numbers(const preamble *file, const spb_matrix *coo) {
    if (!file->may_start_with_column_numbers || coo->nnz < 2)
        return false;
    if (min64(matrix_row(coo, 1), matrix_col(coo, 1)) > 2)
        return true;
    for (int64_t at = 1; at < coo->nnz; at++)
        if (weight_at(coo, at) != floor(weight_at(coo, at)))
            return true;
    return false;
}

/* The sources of a path, a ring or a diagonal count up too, but their targets keep step. */
static bool has_row_numbers(const preamble *file, const spb_matrix *coo) {
    int64_t first = matrix_row(coo, 0), shift = matrix_col(coo, 0) - first;
    bool keeps_step = true;
    if (coo->nnz < LEAST_NUMBERED_LINES || first + file->layout.base > 1)
        return false;
    for (int64_t at = 0; at < coo->nnz; at++) {
        double weight = weight_at(coo, at);
        if (matrix_row(coo, at) != first + at || weight < 0 || weight != floor(weight))
            return false;
        keeps_step &= at + 1 == coo->nnz || matrix_col(coo, at) == first + at + shift;
    }
    return !keeps_step;
}

static bool has_times_as_weights(const spb_matrix *coo) {
    for (int64_t at = 0; at < coo->nnz; at++)
        if (!is_unix_time(weight_at(coo, at)))
            return false;
    return true;
}

/* Lists of contacts, such as SocioPatterns', have the time before the two vertices. */
static bool has_times_as_sources(const spb_matrix *coo) {
    for (int64_t at = 0; at < coo->nnz; at++)
        if (!is_unix_time((double)matrix_row(coo, at)) ||
            is_unix_time((double)matrix_col(coo, at)) ||
            weight_at(coo, at) != floor(weight_at(coo, at)))
            return false;
    return true;
}

spb_status refuse_other_readings(const preamble *file, reading *job) {
    const spb_matrix *coo = &job->loaded.matrix;
    int64_t line = file->lines + 1;
    int source = file->layout.source + 1;
    if (starts_with_sizes(file, coo))
        return REFUSE(
            &job->why, line,
            "this line may be an edge, or %s: choose with --first-line=edge or --first-line=sizes",
            file->layout.most_cells == 2
                ? "the counts of vertices and edges"
                : "the rows, columns and entries, as in Matrix Market that lacks its banner");
    if (starts_with_other_counts(file, coo))
        return REFUSE(&job->why, line,
                      "this line may be an edge, or hold the counts of vertices and edges: "
                      "choose with --first-line=edge, or start the line with #");
    if (starts_with_column_numbers(file, coo))
        return REFUSE(&job->why, line,
                      "this line may be an edge, or the header that pandas gives "
                      "columns without names: choose with --first-line=edge or --first-line=names");
    if (!file->has_unnamed_columns || file->layout.weight == NO_COLUMN)
        return SPB_OK;
    if (source == 1 && has_row_numbers(file, coo))
        return REFUSE(&job->why, line,
                      "the first column counts the lines, so it may hold row "
                      "numbers or sources: choose with --columns=2,3 or --columns=1,2,3");
    if (source == 1 && has_times_as_sources(coo))
        return REFUSE(&job->why, line,
                      "the first column may hold Unix times or sources: choose with "
                      "--columns=2,3 or --columns=1,2,3");
    if (has_times_as_weights(coo))
        return REFUSE(&job->why, line,
                      "column %d may hold Unix times or weights: choose with --columns=%d,%d or "
                      "--columns=%d,%d,%d",
                      source + 2, source, source + 1, source, source + 1, source + 2);
    return SPB_OK;
}
