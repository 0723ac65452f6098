#include "library/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static unsigned short sequence[3];

void reseed(int seed) {
    sequence[0] = 0x330e;
    sequence[1] = (unsigned short)seed;
    sequence[2] = (unsigned short)(seed * 40503);
}

int64_t draw(int64_t limit) {
    return nrand48(sequence) % limit;
}

static bool is_complex(spb_type type) {
    return type == SPB_C64 || type == SPB_C128;
}

static size_t size_of(spb_type type) {
    static const size_t sizes[] = {[SPB_F64] = 8,  [SPB_F32] = 4, [SPB_F16] = 2,
                                   [SPB_BF16] = 2, [SPB_C64] = 8, [SPB_C128] = 16};
    return sizes[type];
}

static void *zeros(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static spb_scalar draw_value(spb_type type) {
    return (spb_scalar){(double)(draw(9) - 4), is_complex(type) ? (double)(draw(9) - 4) : 0};
}

/* For NaN, and whole numbers that the type holds. */
static uint16_t half_bits(spb_type type, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (type == SPB_BF16 || value == 0 || isnan(value))
        return (uint16_t)(bits >> 16);
    return (uint16_t)((bits >> 16 & 0x8000) | ((bits & 0x7fffffff) - (112u << 23)) >> 13);
}

static void *encoded(spb_type type, const spb_scalar *values, int64_t count) {
    int parts = is_complex(type) ? 2 : 1;
    size_t size = size_of(type) / parts;
    void *array = zeros(count * parts, size);
    for (int64_t at = 0; at < count * parts; at++) {
        double part = at % parts ? values[at / parts].im : values[at / parts].re;
        if (size == 8)
            ((double *)array)[at] = part;
        else if (size == 4)
            ((float *)array)[at] = (float)part;
        else
            ((uint16_t *)array)[at] = half_bits(type, (float)part);
    }
    return array;
}

static void *placed_values(spb_place where, spb_type type, const spb_scalar *values,
                           int64_t count) {
    void *array = encoded(type, values, count);
    void *copy = placed_in(where, array, count * size_of(type));
    free(array);
    return copy;
}

static int by_row(const void *left, const void *right) {
    return (int)(((const entry *)left)->row - ((const entry *)right)->row);
}

static int by_col(const void *left, const void *right) {
    return (int)(((const entry *)left)->col - ((const entry *)right)->col);
}

static int by_position(const void *left, const void *right) {
    return by_row(left, right) ? by_row(left, right) : by_col(left, right);
}

model model_random(spb_type type, spb_format format, bool is_sorted) {
    model a = {
        .type = type, .rows = draw(12) ? 1 + draw(70) : 0, .cols = draw(12) ? 1 + draw(70) : 0};
    a.count = a.rows && a.cols && draw(12) ? draw(6 * (a.rows + a.cols)) : 0;
    a.entries = zeros(a.count, sizeof(entry));
    for (int64_t at = 0; at < a.count; at++)
        a.entries[at] = (entry){.row = draw(a.rows), .col = draw(a.cols)};
    if (format != SPB_COO)
        qsort(a.entries, a.count, sizeof(entry),
              format == SPB_CSC ? by_col
              : is_sorted       ? by_position
                                : by_row);
    int64_t kept = 0;
    for (int64_t at = 0; at < a.count; at++)
        if (!is_sorted || kept == 0 || by_position(&a.entries[kept - 1], &a.entries[at]))
            a.entries[kept++] = a.entries[at];
    a.count = kept;
    model_draw_values(&a);
    return a;
}

model model_generated(spb_type type, const char *matrix) {
    spb_csr *read;
    EXPECT_OK(spb_csr_read(matrix, OPTIONS("--index=64"), NULL, &read, &error));
    const spb_matrix *csr = spb_csr_arrays(read);
    const int64_t *offsets = csr->offsets, *columns = csr->col_index;
    model a = {type, csr->rows, csr->cols, csr->nnz, zeros(csr->nnz, sizeof(entry))};
    for (int64_t row = 0; row < a.rows; row++)
        for (int64_t at = offsets[row]; at < offsets[row + 1]; at++)
            a.entries[at] = (entry){.row = row, .col = columns[at]};
    spb_csr_free(read);
    model_draw_values(&a);
    return a;
}

void model_free(model *a) {
    free(a->entries);
    free_copies();
}

void model_draw_values(model *a) {
    for (int64_t at = 0; at < a->count; at++)
        a->entries[at].value = draw_value(a->type);
}

size_t model_value_bytes(const model *a) {
    return a->count * size_of(a->type);
}

void *model_values(const model *a, spb_place where) {
    spb_scalar *values = zeros(a->count, sizeof *values);
    for (int64_t at = 0; at < a->count; at++)
        values[at] = a->entries[at].value;
    void *copy = placed_values(where, a->type, values, a->count);
    free(values);
    return copy;
}

static void *placed_indices(const spb_sparse_view *view, const int64_t *wide, int64_t count) {
    size_t size = view->index == SPB_I32 ? sizeof(int32_t) : sizeof(int64_t);
    void *array = zeros(count, size);
    for (int64_t at = 0; at < count; at++)
        if (view->index == SPB_I32)
            ((int32_t *)array)[at] = (int32_t)(wide[at] + view->base);
        else
            ((int64_t *)array)[at] = wide[at] + view->base;
    void *copy = placed_in(view->place, array, count * size);
    free(array);
    return copy;
}

spb_sparse_view model_view(const model *a, spb_format format, spb_place where, spb_index index,
                           int base) {
    spb_sparse_view view = {.format = format,
                            .place = where,
                            .type = a->type,
                            .index = index,
                            .base = base,
                            .rows = a->rows,
                            .cols = a->cols,
                            .nnz = a->count,
                            .values = model_values(a, where)};
    int64_t groups = format == SPB_CSC ? a->cols : a->rows;
    int64_t *offsets = zeros(groups + 1, sizeof *offsets);
    int64_t *rows = zeros(a->count, sizeof *rows), *cols = zeros(a->count, sizeof *cols);
    for (int64_t at = 0; at < a->count; at++) {
        rows[at] = a->entries[at].row;
        cols[at] = a->entries[at].col;
        offsets[1 + (format == SPB_CSC ? cols[at] : rows[at])]++;
    }
    for (int64_t group = 0; group < groups; group++)
        offsets[group + 1] += offsets[group];
    view.offsets = format == SPB_COO ? NULL : placed_indices(&view, offsets, groups + 1);
    view.row_index = format == SPB_CSR ? NULL : placed_indices(&view, rows, a->count);
    view.col_index = format == SPB_CSC ? NULL : placed_indices(&view, cols, a->count);
    free(offsets);
    free(rows);
    free(cols);
    return view;
}

void model_send_values(const model *a, spb_spmv_plan *plan, spb_place where) {
    size_t bytes = model_value_bytes(a);
    char *after = zeros(bytes, 1);
    void *values = model_values(a, where), *before = model_values(a, SPB_HOST);
    void *stream = stream_begin();
    EXPECT_OK(spb_spmv_update(plan, values, a->count, where, stream, &error));
    stream_end(stream);
    overwrite(where, after, values, bytes);
    EXPECT(bytes == 0 || memcmp(after, before, bytes) == 0);
    overwrite(where, values, memset(after, 0xff, bytes), bytes);
    free(after);
}

void model_update(model *a, spb_spmv_plan *plan, spb_place where) {
    model_draw_values(a);
    model_send_values(a, plan, where);
}

product_shape draw_shape(void) {
    static const int64_t widths[] = {0, 1, 1, 2, 3, 4, 7, 8, 13, 33};
    product_shape shape = {.layout = draw(2), .nrhs = widths[draw(sizeof widths / sizeof *widths)]};
    shape.x_gap = draw(2) ? draw(6) : 0;
    shape.y_gap = draw(2) ? draw(6) : 0;
    shape.from_host = draw(4) == 0;
    return shape;
}

/* A dense operand with `before` values before it. They and its gaps hold NaN. */
typedef struct {
    spb_type type;
    int64_t before, rows, leading, row_step, col_step, count;
    spb_scalar *values;
} dense;

static spb_scalar *dense_at(const dense *of, int64_t row, int64_t col) {
    return &of->values[of->before + row * of->row_step + col * of->col_step];
}

static dense draw_dense(spb_type type, int64_t rows, product_shape shape, int64_t gap,
                        bool is_read) {
    bool by_rows = shape.layout == SPB_ROW_MAJOR;
    int64_t lines = by_rows ? rows : shape.nrhs, step = (by_rows ? shape.nrhs : rows) + gap;
    int64_t before = draw(2) ? 1 : 16 / (int64_t)size_of(type);
    dense made = {.type = type,
                  .before = before,
                  .rows = rows,
                  .leading = gap || draw(2) ? step : 0,
                  .row_step = by_rows ? step : 1,
                  .col_step = by_rows ? 1 : step,
                  .count = before + (lines ? lines * step - gap : 0)};
    made.values = zeros(made.count, sizeof *made.values);
    for (int64_t at = 0; at < made.count; at++)
        made.values[at] = (spb_scalar){NAN, NAN};
    for (int64_t row = 0; row < rows && is_read; row++)
        for (int64_t col = 0; col < shape.nrhs; col++)
            *dense_at(&made, row, col) = draw_value(type);
    return made;
}

static spb_scalar times(spb_scalar a, spb_scalar b) {
    return (spb_scalar){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static void add_product(const model *a, spb_trans trans, int64_t nrhs, spb_scalar alpha,
                        const dense *x, const dense *y) {
    for (const entry *one = a->entries; one < a->entries + a->count; one++) {
        spb_scalar value = {one->value.re, trans == SPB_H ? -one->value.im : one->value.im};
        int64_t row = trans == SPB_N ? one->row : one->col, col = one->row + one->col - row;
        for (int64_t rhs = 0; rhs < nrhs; rhs++) {
            spb_scalar term = times(times(alpha, value), *dense_at(x, col, rhs));
            dense_at(y, row, rhs)->re += term.re;
            dense_at(y, row, rhs)->im += term.im;
        }
    }
}

static void expect_equal(const dense *expected, spb_place where, const void *result) {
    int parts = is_complex(expected->type) ? 2 : 1;
    size_t size = size_of(expected->type) / parts;
    void *got = zeros(expected->count * parts, size);
    overwrite(where, got, result, expected->count * parts * size);
    int64_t wrong = 0;
    for (int64_t at = 0; at < expected->count * parts; at++) {
        spb_scalar whole = expected->values[at / parts];
        double want = at % parts ? whole.im : whole.re;
        double have = size == 8 ? ((double *)got)[at] : ((float *)got)[at];
        wrong += isnan(want) ? !isnan(have) : have != want;
    }
    free(got);
    EXPECT(wrong == 0);
}

typedef struct {
    spb_scalar alpha, beta;
    const void *x;
    void *y;
    int64_t ldx, ldy;
} operands;

static void call(spb_spmv_plan *plan, product_shape shape, operands of) {
    if (shape.from_host) {
        EXPECT_OK(shape.is_vector ? spb_spmv_host(plan, of.alpha, of.x, of.beta, of.y, &error)
                                  : spb_spmm_host(plan, shape.layout, shape.nrhs, of.alpha, of.x,
                                                  of.ldx, of.beta, of.y, of.ldy, &error));
        return;
    }
    bool is_captured = shape.is_vector || draw(2);
    if (is_captured && !shape.is_vector)
        EXPECT_OK(spb_spmm_prepare(plan, shape.layout, shape.nrhs, &error));
    void *stream = is_captured ? capture_begin() : stream_begin();
    EXPECT_OK(shape.is_vector ? spb_spmv(plan, of.alpha, of.x, of.beta, of.y, stream, &error)
                              : spb_spmm(plan, shape.layout, shape.nrhs, of.alpha, of.x, of.ldx,
                                         of.beta, of.y, of.ldy, stream, &error));
    if (is_captured)
        capture_end(stream);
    else
        stream_end(stream);
}

void expect_product_of(const model *a, spb_spmv_plan *plan, spb_trans trans, product_shape shape) {
    const spb_spmv_info *info = spb_spmv_describe(plan);
    EXPECT(info->rows == (trans == SPB_N ? a->rows : a->cols) && info->type == a->type);
    EXPECT(info->rows + info->cols == a->rows + a->cols && info->value_count == a->count);
    spb_place where = shape.from_host ? SPB_HOST : info->place;
    spb_type y_type = size_of(a->type) == 2 ? SPB_F32 : a->type;
    operands of = {.alpha = draw_value(a->type)};
    of.alpha.re += of.alpha.re == 0;
    of.beta = draw(2) ? draw_value(a->type) : (spb_scalar){0, 0};
    bool reads_y = of.beta.re != 0 || of.beta.im != 0;
    dense x = draw_dense(a->type, info->cols, shape, shape.x_gap, true);
    dense y = draw_dense(y_type, info->rows, shape, shape.y_gap, reads_y);
    char *placed_y = placed_values(where, y.type, y.values, y.count);
    of.x = (char *)placed_values(where, x.type, x.values, x.count) + x.before * size_of(x.type);
    of.y = placed_y + y.before * size_of(y.type);
    of.ldx = x.leading;
    of.ldy = y.leading;
    call(plan, shape, of);
    for (int64_t row = 0; row < y.rows; row++)
        for (int64_t rhs = 0; rhs < shape.nrhs; rhs++)
            *dense_at(&y, row, rhs) =
                reads_y ? times(of.beta, *dense_at(&y, row, rhs)) : (spb_scalar){0, 0};
    add_product(a, trans, shape.nrhs, of.alpha, &x, &y);
    expect_equal(&y, where, placed_y);
    free(x.values);
    free(y.values);
}

void expect_spmv_of(const model *a, spb_spmv_plan *plan, spb_trans trans) {
    expect_product_of(a, plan, trans,
                      (product_shape){.nrhs = 1, .is_vector = true, .from_host = draw(4) == 0});
}

void expect_sibling_of(const model *a, spb_spmv_plan *plan, spb_trans trans, product_shape shape) {
    spb_spmv_plan *sibling;
    EXPECT_OK(spb_spmv_for_trans(plan, trans, &sibling, &error));
    expect_spmv_of(a, sibling, trans);
    expect_product_of(a, sibling, trans, shape);
    spb_spmv_free(sibling == plan ? NULL : sibling); /* which does nothing */
}
