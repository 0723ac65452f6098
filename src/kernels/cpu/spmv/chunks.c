/* Builds the stream of chunks that chunks.h describes. */
#include "kernels/cpu/spmv/chunks.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum {
    MIN_RUN_ROW_LENGTH = 24, /* A shorter row does not repay a chunk of its own. */
    MIN_RUN_FILL = 4,        /* A row's runs must have this many entries on average. */
    SHUFFLED_COLUMNS = 16,   /* A shuffled step loads this many values of x. */
    SORTED_LENGTHS = 256     /* The sort treats rows of this length or more as equal. */
};

typedef struct {
    int64_t start, length;
    int position; /* Rows count from the top of their window. */
} row_span;

/* A writer appends to a submatrix's arrays, or only counts their bytes before they exist. */
typedef struct {
    const spb_matrix *a;
    submatrix *sub;
    const void *matrix_values;
    int64_t bytes, values;
} writer;

/* A step has one entry of the matrix in each of its first `count` lanes. */
typedef struct {
    int count;
    int64_t entries[CHUNK_LANES];
} step;

/* A chunk is one row along the lanes, or a row for each lane with the longest first. */
typedef struct {
    const row_span *rows;
    int row_count;
    chunk_header header;
    int64_t base;
    uint8_t shifts[CHUNK_LANES];
} chunk;

static void put(writer *stream, const void *data, size_t bytes) {
    if (stream->sub->columns)
        memcpy((char *)stream->sub->columns + stream->bytes, data, bytes);
    stream->bytes += (int64_t)bytes;
}

static void put_index(writer *stream, int64_t index) {
    put(stream, &index, index_size(stream->a->index)); /* The host is little-endian. */
}

/* Idle lanes repeat the first column, which is sure to be in x and in the cache. */
static void put_step(writer *stream, const chunk *group, const step *lanes) {
    const spb_matrix *a = stream->a;
    int64_t columns[CHUNK_LANES];
    uint16_t near_columns[CHUNK_LANES];
    for (int lane = 0; lane < CHUNK_LANES; lane++) {
        columns[lane] = matrix_col(a, lanes->entries[lane < lanes->count ? lane : 0]);
        near_columns[lane] = (uint16_t)(columns[lane] - group->base);
    }
    put(stream, &(uint8_t){(uint8_t)lanes->count}, 1);
    if (group->header.coding == COLUMNS_NEAR)
        put(stream, near_columns, sizeof near_columns);
    else
        for (int lane = 0; lane < (group->header.coding == COLUMNS_FAR ? CHUNK_LANES : 1); lane++)
            put_index(stream, columns[lane]);
    size_t size = type_size(a->type);
    for (int lane = 0; lane < lanes->count; lane++)
        if (stream->sub->origins)
            stream->sub->origins[stream->values + lane] =
                (uint32_t)(lanes->entries[lane] - stream->sub->first_entry);
        else
            value_move(size, stream->sub->values, stream->values + lane, stream->matrix_values,
                       lanes->entries[lane]);
    stream->values += lanes->count;
}

static void put_rows_side_by_side(writer *stream, const chunk *group) {
    for (int64_t position = 0; position < group->header.steps; position++) {
        step lanes = {0};
        for (; lanes.count < group->row_count && position < group->rows[lanes.count].length;
             lanes.count++)
            lanes.entries[lanes.count] = group->rows[lanes.count].start + position;
        put_step(stream, group, &lanes);
    }
}

static int run_length(const spb_matrix *a, int64_t at, int64_t end) {
    int length = 1, most = (int)min64(CHUNK_LANES, end - at);
    while (length < most && matrix_col(a, at + length) == matrix_col(a, at) + length)
        length++;
    return length;
}

static void put_row_along_lanes(writer *stream, const chunk *group) {
    int64_t end = group->rows->start + group->rows->length;
    for (int64_t at = group->rows->start; at < end;) {
        step lanes = {.count = group->header.coding == COLUMNS_RUN
                                   ? run_length(stream->a, at, end)
                                   : (int)min64(CHUNK_LANES, end - at)};
        for (int lane = 0; lane < lanes.count; lane++)
            lanes.entries[lane] = at++;
        put_step(stream, group, &lanes);
    }
}

static void put_chunk(writer *stream, const chunk *group) {
    put(stream, &group->header, sizeof group->header);
    if (group->header.coding == COLUMNS_NEAR)
        put_index(stream, group->base);
    if (group->header.coding == COLUMNS_SHUFFLED)
        put(stream, group->shifts, sizeof group->shifts);
    if (!stream->sub->columns)
        stream->bytes += group->header.steps *
                         (int64_t)step_bytes(group->header.coding, index_size(stream->a->index));
    else if (group->header.one_row)
        put_row_along_lanes(stream, group);
    else
        put_rows_side_by_side(stream, group);
}

static int64_t last_column(const spb_matrix *a, const row_span *row) {
    return matrix_col(a, row->start + row->length - 1);
}

/* A run loads all lanes from x, whatever its count. */
static bool runs_stay_in_x(const spb_matrix *a, const row_span *row) {
    return row->length > 0 && last_column(a, row) + CHUNK_LANES <= a->cols;
}

/* Returns the steps that the row takes as runs, or 0 if its runs are too few or too short. */
static int64_t steps_as_runs(const spb_matrix *a, const row_span *row) {
    if (row->length < MIN_RUN_ROW_LENGTH || !runs_stay_in_x(a, row))
        return 0;
    int64_t steps = 0, end = row->start + row->length;
    for (int64_t at = row->start; at < end; at += run_length(a, at, end))
        steps++;
    return steps * MIN_RUN_FILL <= row->length ? steps : 0;
}

/* Says whether each row is the first, moved a few columns to the right, as in a stencil. */
static bool find_shifts(const spb_matrix *a, chunk *group) {
    const row_span *rows = group->rows;
    if (!runs_stay_in_x(a, rows))
        return false;
    for (int lane = 0; lane < CHUNK_LANES; lane++) {
        int64_t length = lane < group->row_count ? rows[lane].length : 0;
        int64_t shift =
            length ? matrix_col(a, rows[lane].start) - matrix_col(a, rows->start) : lane;
        if (shift < 0 || shift >= SHUFFLED_COLUMNS)
            return false;
        group->shifts[lane] = (uint8_t)shift;
        for (int64_t i = 1; i < length; i++)
            if (matrix_col(a, rows[lane].start + i) != matrix_col(a, rows->start + i) + shift)
                return false;
    }
    return true;
}

static void choose_near_or_far(const spb_matrix *a, chunk *group) {
    int64_t last_col = 0;
    group->base = a->cols;
    for (const row_span *row = group->rows; row < group->rows + group->row_count && row->length;
         row++) {
        group->base = min64(group->base, matrix_col(a, row->start));
        last_col = max64(last_col, last_column(a, row));
    }
    bool is_near = group->header.steps > 0 && last_col - group->base <= UINT16_MAX;
    group->header.coding = is_near ? COLUMNS_NEAR : COLUMNS_FAR;
}

/* Rows go side by side unless the longest would leave too many lanes idle. */
static bool go_side_by_side(const row_span *rows, int count) {
    int64_t entries = 0;
    for (int i = 0; i < count; i++)
        entries += rows[i].length;
    return rows->length < SORTED_LENGTHS &&
           (rows->length < CHUNK_LANES || 3 * entries >= 2 * rows->length * CHUNK_LANES);
}

static chunk next_chunk(const submatrix *sub, const row_span *rows, int rows_left) {
    static const uint8_t run_shifts[CHUNK_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    chunk group = {.rows = rows,
                   .row_count = (int)min64(rows_left, CHUNK_LANES),
                   .header.steps = (uint32_t)rows->length};
    if (!go_side_by_side(rows, group.row_count))
        group = (chunk){.rows = rows,
                        .row_count = 1,
                        .header.steps = (uint32_t)ceil_div(rows->length, CHUNK_LANES),
                        .header.one_row = true};
    bool has_shifts = !group.header.one_row && find_shifts(sub->a, &group);
    if (has_shifts && memcmp(group.shifts, run_shifts, sizeof run_shifts) == 0)
        group.header.coding = COLUMNS_RUN;
    else if (has_shifts && !sub->is_mirrored &&
             last_column(sub->a, rows) + SHUFFLED_COLUMNS <= sub->a->cols)
        group.header.coding = COLUMNS_SHUFFLED;
    else
        choose_near_or_far(sub->a, &group);
    return group;
}

/* This counting sort is stable, so that neighbours of one length stay together. */
static void sort_longest_first(const row_span *rows, int count, row_span *sorted_rows) {
    int starts[SORTED_LENGTHS + 1] = {0};
    for (int i = 0; i < count; i++)
        starts[min64(rows[i].length, SORTED_LENGTHS)]++;
    for (int length = SORTED_LENGTHS, place = 0; length >= 0; length--) {
        place += starts[length];
        starts[length] = place - starts[length];
    }
    for (int i = 0; i < count; i++)
        sorted_rows[starts[min64(rows[i].length, SORTED_LENGTHS)]++] = rows[i];
}

/* Rows that are made of runs get a chunk each. The other rows are sorted and cut into chunks. */
static void put_window(writer *stream, int64_t top, int rows) {
    row_span unsorted_rows[WINDOW_ROWS], sorted_rows[WINDOW_ROWS];
    uint8_t places[WINDOW_ROWS];
    int place_count = 0, count = 0;
    writer window_start = *stream;
    stream->bytes += (int64_t)sizeof(uint16_t) + rows;
    for (int i = 0; i < rows; i++) {
        int64_t start = submatrix_row_start(stream->sub, top + i);
        row_span row = {.start = start,
                        .length = submatrix_row_start(stream->sub, top + i + 1) - start,
                        .position = i};
        uint32_t steps = (uint32_t)steps_as_runs(stream->a, &row);
        if (steps == 0) {
            unsorted_rows[count++] = row;
            continue;
        }
        put_chunk(stream,
                  &(chunk){.rows = &row,
                           .row_count = 1,
                           .header = {.steps = steps, .coding = COLUMNS_RUN, .one_row = true}});
        places[i] = (uint8_t)place_count++;
    }
    sort_longest_first(unsorted_rows, count, sorted_rows);
    int i = 0;
    while (i < count && sorted_rows[i].length > 0) {
        chunk group = next_chunk(stream->sub, sorted_rows + i, count - i);
        put_chunk(stream, &group);
        for (int lane = 0; lane < group.row_count; lane++)
            places[sorted_rows[i++].position] = (uint8_t)place_count++;
    }
    for (; i < count; i++)
        places[sorted_rows[i].position] = (uint8_t)place_count;
    put(&window_start, &(uint16_t){(uint16_t)place_count}, sizeof(uint16_t));
    put(&window_start, places, rows);
}

/* Returns the bytes of the stream of columns. Once `origins` exists, it fills that instead. */
static int64_t put_submatrix(submatrix *sub, const void *values) {
    writer stream = {.a = sub->a, .sub = sub, .matrix_values = values};
    for (int64_t top = 0; top < sub->rows; top += WINDOW_ROWS)
        put_window(&stream, top, (int)min64(WINDOW_ROWS, sub->rows - top));
    return stream.bytes;
}

spb_status chunks_build(submatrix *sub, void *values, spb_error *error) {
    if (min64(sub->entries, sub->a->cols) > UINT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "a row could have too many entries for a chunk");
    int64_t value_bytes = sub->entries * (int64_t)type_size(sub->a->type);
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->columns, put_submatrix(sub, values), error));
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->values, value_bytes, error));
    put_submatrix(sub, values);
    return SPB_OK;
}

int64_t chunks_list_steps(const submatrix *sub, uint32_t *counts) {
    const uint8_t *columns = sub->columns;
    int64_t steps = 0;
    for (int64_t top = 0; top < sub->rows && columns; top += WINDOW_ROWS) {
        int64_t sums_left = (int64_t)unsigned_at(columns, sizeof(uint16_t), 0);
        columns += sizeof(uint16_t) + min64(WINDOW_ROWS, sub->rows - top);
        while (sums_left > 0) {
            chunk_header header;
            memcpy(&header, columns, sizeof header);
            columns += sizeof header + preamble_bytes(header.coding, index_size(sub->a->index));
            size_t bytes = step_bytes(header.coding, index_size(sub->a->index));
            for (uint32_t i = 0; i < header.steps && counts; i++)
                counts[steps + i] = columns[i * bytes];
            columns += header.steps * bytes;
            steps += header.steps;
            sums_left -= header.one_row ? 1 : CHUNK_LANES;
        }
    }
    return steps;
}

/* A plan that is never updated pays nothing for origins, which count from `first_entry`. */
static spb_status require_origins(submatrix *sub, spb_error *error) {
    if (sub->origins)
        return SPB_OK;
    if (sub->entries > UINT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "a thread has too many entries to number in 32 bits");
    RETURN_IF_FAILED(ALLOC(sub->origins, sub->entries, error));
    put_submatrix(sub, NULL);
    return SPB_OK;
}

spb_status chunks_take_values(submatrix *sub, void *values, spb_error *error) {
    enum { READ_AHEAD_BYTES = 1 << 15 }; /* The hardware does not foresee reads out of order. */
    RETURN_IF_FAILED(require_origins(sub, error));
    const submatrix copy = *sub; /* The compiler knows that no store changes a local copy. */
    size_t size = type_size(sub->a->type);
    for (int64_t at = 0; at < copy.entries; at++) {
        const char *first = (const char *)values + copy.first_entry * size;
        __builtin_prefetch(first + at * size + READ_AHEAD_BYTES);
        value_move(size, copy.values, at, first, copy.origins[at]);
    }
    return SPB_OK;
}

spb_status chunks_give_values(submatrix *sub, void *values, spb_error *error) {
    RETURN_IF_FAILED(require_origins(sub, error));
    size_t size = type_size(sub->a->type);
    for (int64_t at = 0; at < sub->entries; at++)
        value_move(size, values, sub->first_entry + sub->origins[at], sub->values, at);
    return SPB_OK;
}
