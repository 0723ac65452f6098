/*
 * Reads the edge lists of SNAP, KONECT, DIMACS and NetworkX, and CSV, as their adjacency matrix. A
 * line holds a row, a column and perhaps a value.
 */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/coo_room.h"
#include "io/edges/list.h"
#include "io/edges/vertices.h"
#include "io/file_format.h"
#include "io/symmetry.h"
#include "matrix/matrix.h"

#include <inttypes.h>

/* Fewer unused vertex numbers than this cost too little to mention. */
enum { LEAST_NOTABLE_GAP = 1000 };

/* A line of counts may give an undirected edge once and then list both of its directions. */
static spb_status check_declaration(const edge_list *list, refusal *why) {
    const declaration *declared = &list->file.declared;
    int64_t base = list->file.layout.base;
    bool lists_both_directions = declared->dialect == PLAIN && list->edges == 2 * declared->edges;
    if (list->edges < declared->edges ||
        (list->edges > declared->edges && declared->is_count_exact && !lists_both_directions))
        return REFUSE(why, 0, "it declares %s edges, but there are %s: %s",
                      text_count(declared->edges).text, text_count(list->edges).text,
                      list->edges < declared->edges
                          ? "a truncated download? If not, correct the count"
                          : "two files joined, or a wrong count?");
    if (declared->rows && declared->dialect != KONECT &&
        (list->range.rows > declared->rows || list->range.cols > declared->cols))
        return REFUSE(
            why, 0, "it declares %s rows and %s columns, but has vertices up to %s and %s%s",
            text_count(declared->rows).text, text_count(declared->cols).text,
            text_count(list->range.rows - 1 + base).text,
            text_count(list->range.cols - 1 + base).text,
            base == 0 && list->range.least > 0 ? ": if they count from 1, add --base=1" : "");
    return SPB_OK;
}

static bool is_rectangular(const declaration *declared, const load_options *options) {
    return options->rectangular || declared->is_bipartite ||
           (declared->dialect != KONECT && declared->rows != declared->cols);
}

static bool is_undirected(const declaration *declared, const load_options *options) {
    return declared->is_undirected || (options->undirected && !declared->is_bipartite);
}

static spb_status warn_of_gaps(bool is_rectangular, reading *job) {
    const spb_matrix *coo = &job->loaded.matrix;
    int64_t vertices, numbers = coo->rows + (is_rectangular ? coo->cols : 0);
    RETURN_IF_FAILED(vertices_count(coo, is_rectangular, &vertices, &job->why.error));
    if (numbers - vertices > max64(vertices, LEAST_NOTABLE_GAP))
        reading_warn(job, 0,
                     "only %s of the %s vertex numbers have an edge, and the others are empty "
                     "rows and columns, which cost time and memory; --renumber leaves them out",
                     text_count(vertices).text, text_count(numbers).text);
    return SPB_OK;
}

static spb_status set_size(const edge_list *list, reading *job) {
    const declaration *declared = &list->file.declared;
    spb_matrix *coo = &job->loaded.matrix;
    bool has_two_sides = is_rectangular(declared, job->options);
    if (has_two_sides && is_undirected(declared, job->options))
        return REFUSE(&job->why, 0, "the matrix of an undirected graph cannot be rectangular");
    if (job->options->renumber)
        return vertices_renumber(coo, has_two_sides, &job->why.error);
    if (has_two_sides) {
        coo->rows = max64(list->range.rows, declared->rows);
        coo->cols = max64(list->range.cols, declared->cols);
    }
    int64_t size = max64(coo->rows, coo->cols);
    spb_status status = memory_require(
        (double)size * (sizeof(int32_t) + sizeof(double)),
        text_printf("a row for each vertex up to %s", text_count(size).text).text, &job->why.error);
    if (status != SPB_OK)
        error_prefix(&job->why.error, "without --renumber");
    return status != SPB_OK || declared->rows ? status : warn_of_gaps(has_two_sides, job);
}

static spb_status add_other_direction(const preamble *file, reading *job) {
    spb_matrix *coo = &job->loaded.matrix;
    int64_t at = -1, base = file->layout.base;
    if (!file->declared.is_undirected) /* KONECT's undirected graphs may well repeat an edge. */
        RETURN_IF_FAILED(symmetry_find_mirrored(coo, &at, &job->why.error));
    if (at >= 0)
        reading_warn(job, 0,
                     "the edge %" PRId64 " %" PRId64
                     "%s is listed in both directions, so --undirected counts it twice; leave that "
                     "option out if every edge is",
                     matrix_row(coo, at) + base, matrix_col(coo, at) + base,
                     job->options->renumber ? ", as renumbered," : "");
    return symmetry_expand(coo, SYMMETRIC, &job->why.error);
}

static void say_assumptions(const edge_list *list, reading *job) {
    const load_options *options = job->options;
    const declaration *declared = &list->file.declared;
    const line_layout *layout = &list->file.layout;
    bool has_both_directions = is_undirected(declared, options);
    short_text numbers = options->renumber
                             ? text_printf("are renumbered in rising order")
                             : text_printf("count from %" PRId64 "%s", layout->base,
                                           options->base == BASE_AUTO && may_count_from_1(list)
                                               ? " (none is 0: --base=1?)"
                                               : "");
    const char *direction = has_both_directions ? "are undirected"
                            : layout->direction != NO_COLUMN
                                ? "are directed unless typed Undirected"
                            : is_rectangular(declared, options) ? "join rows to columns"
                                                                : "are directed";
    short_text sides =
        layout->source == 0 && layout->target == 1
            ? text_printf("%s", "")
            : text_printf(" from column %d to column %d", layout->source + 1, layout->target + 1);
    short_text weights = layout->weight == NO_COLUMN
                             ? text_printf("every weight is 1")
                             : text_printf("any weight is in column %d", layout->weight + 1);
    reading_assume(job, "vertices %s; edges %s%s; %s", numbers.text, direction, sides.text,
                   weights.text);
    if (declared->mentions_undirected && !has_both_directions)
        reading_warn(
            job, 0,
            "a comment calls the graph undirected: if each edge is listed once, add --undirected");
    if (declared->is_bipartite && options->undirected)
        reading_warn(job, 0, "--undirected has no effect on a bipartite graph");
    if (list->file.has_unnamed_columns && layout->most_cells > layout->source + 3)
        reading_warn(job, list->file.lines + 1,
                     "the columns after the third are ignored; --columns chooses others");
}

static spb_status read_edges(reading *job) {
    edge_list list;
    RETURN_IF_FAILED(edge_list_read(&list, job));
    RETURN_IF_FAILED(check_declaration(&list, &job->why));
    RETURN_IF_FAILED(set_size(&list, job));
    if (is_undirected(&list.file.declared, job->options))
        RETURN_IF_FAILED(add_other_direction(&list.file, job));
    say_assumptions(&list, job);
    return coo_finish(&job->loaded.matrix, &job->why.error);
}

static bool has_signature(span head) {
    return has_konect_header(head) || has_dimacs_header(head);
}

const file_format edges_format = {
    .name = "edges",
    .title = "an edge list",
    .endings = (const char *const[]){".edges", ".edgelist", ".el", ".konect", ".gr", NULL},
    .heeds = HEEDS_BASE | HEEDS_UNDIRECTED | HEEDS_TABLE,
    .has_signature = has_signature,
    .read = read_edges,
};
