/*
 * Reads METIS and DIMACS10 graphs as their adjacency matrix. After "VERTICES EDGES [FORMAT
 * [WEIGHTS]]", line v lists the neighbours of vertex v, counted from 1; so a blank line is a vertex
 * with none.
 *
 * FORMAT 100 has two meanings. To METIS, each line starts with the vertex's size. To DIMACS10, the
 * graph may have loops and repeated edges, and a line's first number is a neighbour like the
 * others. The count of edges and the symmetry show which one a file means.
 */
#include "base/random.h"
#include "io/coo_room.h"
#include "io/file_format.h"
#include "io/growing.h"
#include "io/text/scanner.h"

#include <inttypes.h>
#include <stdlib.h>

#define IF_EDGE_LIST " (if this is an edge list, add --from=edges)"

enum { SIZES_OR_MULTIGRAPH = 100, BLANK_LINE = -1 };

typedef struct {
    int64_t vertices, edges, line;
    int64_t leading_numbers; /* A line may start with the vertex's size and weights. */
    bool has_edge_weights, may_be_multigraph;
} graph_header;

typedef struct {
    int64_t neighbours, self_loops;
    uint64_t asymmetry; /* It sums hash(u, v) - hash(v, u) over the entries. */
} graph_tally;

/* Under FORMAT 100, each line's first number or BLANK_LINE waits until the meaning is known. */
typedef GROWING(int64_t) first_numbers;

static spb_status read_header(scanner *text, graph_header *header) {
    int64_t format = 0, vertex_weights = 1;
    if (!scanner_next_filled_line(text))
        return REFUSE(text->why, 0, "the file ends before its line of 'VERTICES EDGES'");
    header->line = text->line;
    RETURN_IF_FAILED(scanner_count(text, "header's vertex count", &header->vertices));
    RETURN_IF_FAILED(scanner_count(text, "header's edge count", &header->edges));
    if (scanner_has_word(text))
        RETURN_IF_FAILED(scanner_count(text, "header's format", &format));
    if (scanner_has_word(text))
        RETURN_IF_FAILED(scanner_count(text, "header's count of vertex weights", &vertex_weights));
    int64_t has_size = format / 100, has_weights = format / 10 % 10;
    if (has_size > 1 || has_weights > 1 || format % 10 > 1 || scanner_has_word(text))
        return REFUSE(text->why, text->line,
                      "a METIS header is 'VERTICES EDGES [FORMAT [WEIGHTS]]', with up to three "
                      "digits of 0 or 1 as FORMAT" IF_EDGE_LIST);
    header->may_be_multigraph = format == SIZES_OR_MULTIGRAPH;
    header->leading_numbers = header->may_be_multigraph
                                  ? 0
                                  : has_size + has_weights * (vertex_weights ? vertex_weights : 1);
    header->has_edge_weights = format % 10;
    return SPB_OK;
}

static uint64_t hash_of_edge(int64_t from, int64_t to) {
    return random_bits(random_bits(0, (uint64_t)from), (uint64_t)to);
}

static void tally_neighbour(graph_tally *tally, int64_t vertex, int64_t neighbour) {
    tally->neighbours++;
    tally->self_loops += neighbour == vertex;
    tally->asymmetry += hash_of_edge(vertex, neighbour) - hash_of_edge(neighbour, vertex);
}

/* An edge is listed at both ends, but a loop may be listed once. */
static bool has_every_edge(const graph_tally *tally, const graph_header *header) {
    return tally->neighbours == 2 * header->edges ||
           tally->neighbours + tally->self_loops == 2 * header->edges;
}

static spb_status read_first_number(scanner *text, first_numbers *numbers) {
    RETURN_IF_FAILED(MAKE_ROOM(numbers, 1, &text->why->error));
    int64_t *number = &numbers->items[numbers->count++];
    *number = BLANK_LINE;
    return scanner_has_word(text) ? scanner_count(text, "first number", number) : SPB_OK;
}

static spb_status read_vertex(scanner *text, const graph_header *header, int64_t vertex,
                              graph_tally *tally, spb_matrix *coo) {
    double unused;
    for (int64_t i = 0; i < header->leading_numbers; i++)
        RETURN_IF_FAILED(scanner_real(text, "vertex's size or weight", &unused));
    while (scanner_has_word(text)) {
        int64_t neighbour;
        double weight = 1;
        RETURN_IF_FAILED(scanner_count(text, "neighbour", &neighbour));
        if (header->has_edge_weights)
            RETURN_IF_FAILED(scanner_real(text, "last neighbour's edge weight", &weight));
        if (neighbour < 1 || neighbour > header->vertices)
            return REFUSE(text->why, text->line,
                          "neighbour %" PRId64 " is outside the vertices 1 to %" PRId64
                          " of the METIS header" IF_EDGE_LIST,
                          neighbour, header->vertices);
        if (coo->nnz == 2 * header->edges)
            return REFUSE(
                text->why, text->line,
                "more neighbours than twice the %s edges of the METIS header" IF_EDGE_LIST,
                text_count(header->edges).text);
        neighbour--;
        tally_neighbour(tally, vertex, neighbour);
        RETURN_IF_FAILED(coo_append(coo, vertex, neighbour, (spb_scalar){.re = weight},
                                    2 * header->edges, &text->why->error));
    }
    return SPB_OK;
}

/* DIMACS10's multigraphs declare either their edges or their neighbours. */
static bool is_multigraph(const graph_header *header, const first_numbers *numbers,
                          graph_tally tally) {
    for (int64_t vertex = 0; vertex < numbers->count; vertex++) {
        int64_t number = numbers->items[vertex];
        if (number == 0 || number > header->vertices)
            return false;
        if (number != BLANK_LINE)
            tally_neighbour(&tally, vertex, number - 1);
    }
    return !tally.asymmetry &&
           (tally.neighbours == header->edges || has_every_edge(&tally, header));
}

static spb_status add_first_neighbours(const graph_header *header, const first_numbers *numbers,
                                       reading *job) {
    reading_assume(job, "format 100 is a DIMACS10 multigraph; an entry counts its repeated edges");
    for (int64_t vertex = 0; vertex < numbers->count; vertex++)
        if (numbers->items[vertex] != BLANK_LINE)
            RETURN_IF_FAILED(coo_append(&job->loaded.matrix, vertex, numbers->items[vertex] - 1,
                                        (spb_scalar){.re = 1}, 2 * header->edges, &job->why.error));
    return SPB_OK;
}

/* If every edge is there, lines that are missing at the end were blank. */
static spb_status check_edges(const graph_header *header, const graph_tally *tally, int64_t lines,
                              refusal *why) {
    if (!has_every_edge(tally, header))
        return REFUSE(why, 0,
                      "line %" PRId64
                      " declares %s edges, each to be listed at both ends, but %s of the %s "
                      "vertices list %s neighbours: a truncated download, or a wrong count?",
                      header->line, text_count(header->edges).text, text_count(lines).text,
                      text_count(header->vertices).text, text_count(tally->neighbours).text);
    if (tally->asymmetry)
        return REFUSE(why, 0,
                      "an edge is listed at only one of its ends, which METIS forbids: was a blank "
                      "line added or lost?" IF_EDGE_LIST);
    return SPB_OK;
}

static spb_status read_graph(scanner *text, first_numbers *numbers, reading *job) {
    spb_matrix *coo = &job->loaded.matrix;
    graph_header header;
    graph_tally tally = {0};
    RETURN_IF_FAILED(read_header(text, &header));
    RETURN_IF_FAILED(reading_set_shape(job, SPB_COO, false, header.vertices, header.vertices, 0));
    int64_t vertex = 0;
    for (; vertex < header.vertices && scanner_next_line(text); vertex++) {
        if (header.may_be_multigraph)
            RETURN_IF_FAILED(read_first_number(text, numbers));
        RETURN_IF_FAILED(read_vertex(text, &header, vertex, &tally, coo));
    }
    if (scanner_next_filled_line(text))
        return REFUSE(&job->why, text->line,
                      "more lines than the %s vertices of the METIS header" IF_EDGE_LIST,
                      text_count(header.vertices).text);
    if (header.may_be_multigraph && is_multigraph(&header, numbers, tally))
        return add_first_neighbours(&header, numbers, job);
    spb_status status = check_edges(&header, &tally, vertex, &job->why);
    if (status != SPB_OK && header.may_be_multigraph)
        error_prefix(&job->why.error,
                     "it is no DIMACS10 multigraph, and with a vertex's size first on each line");
    return status;
}

static spb_status read_metis(reading *job) {
    scanner text = scanner_of(job->bytes, &job->why);
    first_numbers numbers = {0};
    spb_status status = read_graph(&text, &numbers, job);
    free(numbers.items);
    return status == SPB_OK ? coo_finish(&job->loaded.matrix, &job->why.error) : status;
}

const file_format metis_format = {
    .name = "metis",
    .title = "a METIS graph",
    .endings = (const char *const[]){".graph", ".metis", NULL},
    .read = read_metis,
};
