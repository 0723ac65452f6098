#include "kernels/cpu/spmv/chunks.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"

#include <string.h>

enum {
    MIN_RUN_ROW_LENGTH = 24, /* a shorter row does not repay a chunk of its own */
    MIN_RUN_FILL = 4,        /* entries in a step of runs, on average */
    SORTED_LENGTHS = 256     /* the sort treats rows of this length or more as equal */
};

typedef struct {
    int64_t start, length;
    int number; /* in its window */
} row_span;

/* Appends to a submatrix's arrays, or only counts their bytes if they are not yet allocated. */
typedef struct {
    const spb_matrix *a;
    submatrix *sub;
    int64_t bytes, values;
} writer;

/* The entries of one step, by lane. */
typedef struct {
    int count;
    int64_t entries[CHUNK_LANES];
} step;

/* One row along the lanes, or a row for each lane with the longest first. */
typedef struct {
    const row_span *rows;
    int row_count;
    chunk_header header;
    int64_t base;
} chunk;

static void put(writer *out, const void *data, size_t bytes) {
    if (out->sub->columns)
        memcpy((char *)out->sub->columns + out->bytes, data, bytes);
    out->bytes += (int64_t)bytes;
}

static void put_index(writer *out, int64_t index) {
    if (out->a->index == SPB_I32)
        put(out, &(int32_t){(int32_t)index}, sizeof(int32_t));
    else
        put(out, &index, sizeof index);
}

static int64_t step_bytes(const spb_matrix *a, column_coding coding) {
    int64_t width = (int64_t)(coding == COLUMNS_NEAR ? sizeof(uint16_t) : index_size(a->index));
    return 1 + (coding == COLUMNS_RUN ? 1 : CHUNK_LANES) * width;
}

/* Idle lanes repeat the first column, which is sure to be in x and in the cache. */
static void put_step(writer *out, const chunk *of, const step *next) {
    const spb_matrix *a = out->a;
    int64_t columns[CHUNK_LANES];
    uint16_t near[CHUNK_LANES];
    for (int lane = 0; lane < CHUNK_LANES; lane++) {
        columns[lane] = matrix_col(a, next->entries[lane < next->count ? lane : 0]);
        near[lane] = (uint16_t)(columns[lane] - of->base);
    }
    put(out, &(uint8_t){(uint8_t)next->count}, 1);
    if (of->header.coding == COLUMNS_NEAR)
        put(out, near, sizeof near);
    else
        for (int lane = 0; lane < (of->header.coding == COLUMNS_RUN ? 1 : CHUNK_LANES); lane++)
            put_index(out, columns[lane]);
    size_t size = type_size(a->type);
    for (int lane = 0; lane < next->count; lane++)
        if (out->sub->origins)
            out->sub->origins[out->values + lane] =
                (uint32_t)(next->entries[lane] - out->sub->first_entry);
        else
            value_move(size, out->sub->values, out->values + lane, a->values, next->entries[lane]);
    out->values += next->count;
}

static void put_steps_across(writer *out, const chunk *of) {
    for (int64_t number = 0; number < of->header.steps; number++) {
        step next = {0};
        for (; next.count < of->row_count && number < of->rows[next.count].length; next.count++)
            next.entries[next.count] = of->rows[next.count].start + number;
        put_step(out, of, &next);
    }
}

static int run_length(const spb_matrix *a, int64_t at, int64_t end) {
    int length = 1, most = (int)min64(CHUNK_LANES, end - at);
    while (length < most && matrix_col(a, at + length) == matrix_col(a, at) + length)
        length++;
    return length;
}

static void put_steps_along(writer *out, const chunk *of) {
    int64_t end = of->rows->start + of->rows->length;
    for (int64_t at = of->rows->start; at < end;) {
        step next = {.count = of->header.coding == COLUMNS_RUN ? run_length(out->a, at, end)
                                                               : (int)min64(CHUNK_LANES, end - at)};
        for (int lane = 0; lane < next.count; lane++)
            next.entries[lane] = at++;
        put_step(out, of, &next);
    }
}

static void put_chunk(writer *out, const chunk *of) {
    put(out, &of->header, sizeof of->header);
    if (of->header.coding == COLUMNS_NEAR)
        put_index(out, of->base);
    if (!out->sub->columns)
        out->bytes += of->header.steps * step_bytes(out->a, of->header.coding);
    else if (of->header.one_row)
        put_steps_along(out, of);
    else
        put_steps_across(out, of);
}

static int64_t last_column(const spb_matrix *a, const row_span *row) {
    return matrix_col(a, row->start + row->length - 1);
}

/* A run loads all lanes from x, whatever its count. */
static bool runs_stay_in_x(const spb_matrix *a, const row_span *row) {
    return row->length > 0 && last_column(a, row) + CHUNK_LANES <= a->cols;
}

/* The steps that the row takes as runs, or 0 if its runs are too few or too short. */
static int64_t steps_as_runs(const spb_matrix *a, const row_span *row) {
    if (row->length < MIN_RUN_ROW_LENGTH || !runs_stay_in_x(a, row))
        return 0;
    int64_t steps = 0, end = row->start + row->length;
    for (int64_t at = row->start; at < end; at += run_length(a, at, end))
        steps++;
    return steps * MIN_RUN_FILL <= row->length ? steps : 0;
}

/* Whether each row is the one before, moved a column to the right, as in a stencil. */
static bool is_diagonal(const spb_matrix *a, const chunk *of) {
    const row_span *rows = of->rows;
    for (int lane = 1; lane < of->row_count; lane++)
        for (int64_t i = 0; i < rows[lane].length; i++)
            if (matrix_col(a, rows[lane].start + i) != matrix_col(a, rows->start + i) + lane)
                return false;
    return runs_stay_in_x(a, rows);
}

static void choose_near_or_far(const spb_matrix *a, chunk *of) {
    int64_t highest = 0;
    of->base = a->cols;
    for (const row_span *row = of->rows; row < of->rows + of->row_count && row->length; row++) {
        of->base = min64(of->base, matrix_col(a, row->start));
        highest = max64(highest, last_column(a, row));
    }
    bool near = of->header.steps > 0 && highest - of->base <= UINT16_MAX;
    of->header.coding = near ? COLUMNS_NEAR : COLUMNS_FAR;
}

/* Rows go side by side unless the longest would leave too many lanes idle. */
static bool go_side_by_side(const row_span *rows, int count) {
    int64_t entries = 0;
    for (int i = 0; i < count; i++)
        entries += rows[i].length;
    return rows->length < SORTED_LENGTHS &&
           (rows->length < CHUNK_LANES || 3 * entries >= 2 * rows->length * CHUNK_LANES);
}

static chunk next_chunk(const spb_matrix *a, const row_span *rows, int rows_left) {
    chunk next = {.rows = rows,
                  .row_count = (int)min64(rows_left, CHUNK_LANES),
                  .header.steps = (uint32_t)rows->length};
    if (!go_side_by_side(rows, next.row_count))
        next = (chunk){.rows = rows,
                       .row_count = 1,
                       .header.steps = (uint32_t)ceil_div(rows->length, CHUNK_LANES),
                       .header.one_row = true};
    if (!next.header.one_row && is_diagonal(a, &next))
        next.header.coding = COLUMNS_RUN;
    else
        choose_near_or_far(a, &next);
    return next;
}

/* A counting sort. It is stable, so that neighbours of one length stay together. */
static void sort_longest_first(const row_span *rows, int count, row_span *sorted) {
    int next[SORTED_LENGTHS + 1] = {0};
    for (int i = 0; i < count; i++)
        next[min64(rows[i].length, SORTED_LENGTHS)]++;
    for (int length = SORTED_LENGTHS, place = 0; length >= 0; length--) {
        place += next[length];
        next[length] = place - next[length];
    }
    for (int i = 0; i < count; i++)
        sorted[next[min64(rows[i].length, SORTED_LENGTHS)]++] = rows[i];
}

static void put_window(writer *out, int64_t top, int rows) {
    row_span others[WINDOW_ROWS], sorted[WINDOW_ROWS];
    uint8_t places[WINDOW_ROWS];
    int placed = 0, count = 0;
    for (int i = 0; i < rows; i++) {
        int64_t start = submatrix_row_start(out->sub, top + i);
        row_span row = {.start = start,
                        .length = submatrix_row_start(out->sub, top + i + 1) - start,
                        .number = i};
        uint32_t steps = (uint32_t)steps_as_runs(out->a, &row);
        if (steps == 0) {
            others[count++] = row;
            continue;
        }
        put_chunk(out,
                  &(chunk){.rows = &row,
                           .row_count = 1,
                           .header = {.steps = steps, .coding = COLUMNS_RUN, .one_row = true}});
        places[i] = (uint8_t)placed++;
    }
    sort_longest_first(others, count, sorted);
    for (int i = 0; i < count;) {
        chunk next = next_chunk(out->a, sorted + i, count - i);
        put_chunk(out, &next);
        for (int lane = 0; lane < next.row_count; lane++)
            places[sorted[i++].number] = (uint8_t)placed++;
    }
    put(out, places, rows);
}

static int64_t put_submatrix(submatrix *sub) {
    writer out = {.a = sub->a, .sub = sub};
    for (int64_t top = 0; top < sub->rows; top += WINDOW_ROWS)
        put_window(&out, top, (int)min64(WINDOW_ROWS, sub->rows - top));
    return out.bytes;
}

spb_status chunks_build(submatrix *sub, spb_error *error) {
    if (min64(sub->entries, sub->a->cols) > UINT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "a row could have too many entries for a chunk");
    int64_t value_bytes = sub->entries * (int64_t)type_size(sub->a->type);
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->columns, put_submatrix(sub), error));
    RETURN_IF_FAILED(submatrix_alloc(sub, &sub->values, value_bytes, error));
    put_submatrix(sub);
    return SPB_OK;
}

spb_status chunks_find_origins(submatrix *sub, spb_error *error) {
    if (sub->entries > UINT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "a thread has too many entries to number in 32 bits");
    RETURN_IF_FAILED(ALLOC(sub->origins, sub->entries, error));
    put_submatrix(sub);
    return SPB_OK;
}
