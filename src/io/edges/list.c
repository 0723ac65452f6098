/* The size is known only at the end, so the edges wait in the batches of the parse. */
#include "io/edges/list.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/text/pipeline.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BATCHES_BETWEEN_CHECKS = 256 };

typedef struct {
    GROWING(edge) edges;
    vertex_range range;
    unsigned types; /* Each edge_type that occurs sets its bit. */
    int64_t lines;
    spb_status status; /* Only the last of the lines can have failed. */
    spb_error error;
} edge_batch;

typedef struct {
    edge *edges;
    int64_t count, place; /* The edges go to this place in the matrix. */
} stored_batch;

typedef struct {
    edge_list list;
    GROWING(stored_batch) batches;
    unsigned types;
    int64_t lines;
} list_reader;

static void widen(vertex_range *range, vertex_range other) {
    *range = (vertex_range){.least = min64(range->least, other.least),
                            .rows = max64(range->rows, other.rows),
                            .cols = max64(range->cols, other.cols)};
}

static spb_status add_edge(edge_batch *batch, edge next) {
    RETURN_IF_FAILED(MAKE_ROOM(&batch->edges, 1, &batch->error));
    batch->edges.items[batch->edges.count++] = next;
    widen(&batch->range, (vertex_range){.least = min64(next.source, next.target),
                                        .rows = next.source + 1,
                                        .cols = next.target + 1});
    return SPB_OK;
}

static spb_status parse_lines(const line_layout *layout, const chunk *lines, edge_batch *batch) {
    cells row;
    for (span line = {lines->start, NULL}; line.start < lines->end; line.start = line.end + 1) {
        line.end = rawmemchr(line.start, '\n');
        batch->lines++;
        if (span_length(line) > LONGEST_LINE)
            return FAIL(&batch->error, SPB_BAD_INPUT, LINE_TOO_LONG);
        edge_split(layout, line, &row);
        if (row.count == 0)
            continue;
        edge next;
        RETURN_IF_FAILED(edge_parse(layout, &row, &next, &batch->error));
        RETURN_IF_FAILED(add_edge(batch, next));
        edge_type type = edge_type_of(layout, &row);
        batch->types |= type;
        if (type == TYPE_UNDIRECTED && next.source != next.target)
            RETURN_IF_FAILED(add_edge(batch, (edge){next.target, next.source, next.weight}));
    }
    return SPB_OK;
}

static void parse(void *reader, const chunk *lines, void *slot) {
    edge_batch *batch = slot;
    batch->edges.count = batch->lines = 0;
    batch->types = 0;
    batch->range = (vertex_range){.least = INT64_MAX};
    batch->status = parse_lines(&((const list_reader *)reader)->list.file.layout, lines, batch);
}

static spb_status admit(void *context, void *slot, refusal *why) {
    list_reader *reader = context;
    const edge_batch *batch = slot;
    reader->lines += batch->lines;
    if (batch->status != SPB_OK)
        return refusal_at(why, reader->lines,
                          FAIL(&why->error, batch->status, "%s", batch->error.message));
    if (batch->edges.count == 0)
        return SPB_OK;
    /* Each batch is too small to be checked when it is allocated. */
    if (reader->batches.count % BATCHES_BETWEEN_CHECKS == 0)
        RETURN_IF_FAILED(memory_require((double)reader->list.edges * sizeof(edge),
                                        "a matrix of the edges so far", &why->error));
    stored_batch block = {.count = batch->edges.count, .place = reader->list.edges};
    RETURN_IF_FAILED(MAKE_ROOM(&reader->batches, 1, &why->error));
    RETURN_IF_FAILED(ALLOC(block.edges, block.count, &why->error));
    memcpy(block.edges, batch->edges.items, block.count * sizeof(edge));
    reader->batches.items[reader->batches.count++] = block;
    reader->list.edges += block.count;
    reader->types |= batch->types;
    widen(&reader->list.range, batch->range);
    return SPB_OK;
}

static void free_batch(void *slot) {
    free(((edge_batch *)slot)->edges.items);
}

static spb_status read_lines(list_reader *reader, reading *job) {
    static const pipeline_steps steps = {
        .batch_size = sizeof(edge_batch), .parse = parse, .admit = admit, .free_batch = free_batch};
    spb_status status;
    line_reader lines = {.source = job->bytes};
    chunk first_line = {0};
    edge_batch first = {0};
    TRY(preamble_read(&lines, job, &reader->list.file, &first_line));
    reader->lines = reader->list.file.lines;
    parse(reader, &first_line, &first);
    TRY(admit(reader, &first, &job->why));
    status = pipeline_run(&steps, reader, &lines, job);
    if (status == SPB_BAD_INPUT && job->why.line == reader->list.file.lines + 2 &&
        reader->list.file.doubtful_sizes.rows)
        error_prefix(&job->why.error, "if line %" PRId64 " is a size line, add --first-line=sizes",
                     reader->list.file.lines + 1);
    TRY(status);
    /* With mixed line ends, the first "edge" can be blank lines. */
    if (reader->list.edges == 0)
        TRY(REFUSE(&job->why, 0, "it holds no edges"));
    if (reader->types & TYPE_UNDIRECTED && reader->types & TYPE_OTHER)
        TRY(REFUSE(&job->why, 0,
                   "some edges have the type Undirected, and some neither that nor Directed: "
                   "correct their type, or add --undirected if all are"));
done:
    chunk_free(&first_line);
    free_batch(&first);
    return status;
}

static spb_status gather_batches(list_reader *reader, reading *job) {
    int64_t size = max64(max64(reader->list.range.rows, reader->list.range.cols),
                         max64(reader->list.file.declared.rows, reader->list.file.declared.cols));
    RETURN_IF_FAILED(reading_set_shape(job, SPB_COO, false, size, size, reader->list.edges));
    RETURN_IF_FAILED(matrix_alloc(&job->loaded.matrix, &job->why.error));
    spb_matrix coo = job->loaded.matrix;
#pragma omp parallel for firstprivate(coo) if (coo.nnz > PARALLEL_ENTRIES)
    for (int64_t batch = 0; batch < reader->batches.count; batch++) {
        stored_batch *block = &reader->batches.items[batch];
        for (int64_t i = 0; i < block->count; i++) {
            index_set(coo.index, coo.row_index, block->place + i, block->edges[i].source);
            index_set(coo.index, coo.col_index, block->place + i, block->edges[i].target);
            ((double *)coo.values)[block->place + i] = block->edges[i].weight;
        }
        free(block->edges);
        block->edges = NULL;
    }
    return SPB_OK;
}

spb_status edge_list_read(edge_list *list, reading *job) {
    spb_status status;
    list_reader reader = {.list.range.least = INT64_MAX};
    TRY(read_lines(&reader, job));
    TRY(gather_batches(&reader, job));
    TRY(refuse_other_readings(&reader.list.file, job));
done:
    *list = reader.list;
    for (int64_t i = 0; i < reader.batches.count; i++)
        free(reader.batches.items[i].edges);
    free(reader.batches.items);
    return status;
}

bool may_count_from_1(const edge_list *list) {
    return list->file.declared.dialect == PLAIN && list->range.least > 0;
}

static spb_status next_of_span(void *state, const char **block, size_t *size, spb_error *error) {
    (void)error;
    span *text = state;
    *block = text->start;
    *size = (size_t)span_length(*text);
    text->start = text->end;
    return SPB_OK;
}

const char *edge_list_advice(span head) {
    if (span_length(head) == SOURCE_HEAD_BYTES) /* Its last line may be cut. */
        while (head.end > head.start && head.end[-1] != '\n' && head.end[-1] != '\r')
            head.end--;
    edge_list list;
    reading attempt = {.options = &(load_options){0}};
    bool is_edge_list =
        source_push(&attempt.bytes, (source_layer){.next = next_of_span, .state = &head},
                    &attempt.why.error) == SPB_OK &&
        edge_list_read(&list, &attempt) == SPB_OK;
    source_close(attempt.bytes);
    matrix_free(&attempt.loaded.matrix);
    if (!is_edge_list)
        return NULL;
    return may_count_from_1(&list) ? "this looks like an edge list; if it is one, add "
                                     "--from=edges, and --base=1 if it counts from 1"
                                   : "this looks like an edge list; if it is one, add --from=edges";
}
