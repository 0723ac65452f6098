/* Kernels in single precision whose mistakes one product cannot show, and sound ones beside them.
 */
#include "spbench.h"

#include <math.h>
#include <stdlib.h>

#define EACH_HABIT(X)                                                                              \
    X(in_order)                                                                                    \
    X(positives_first)                                                                             \
    X(scales_x_first)                                                                              \
    X(drops_an_entry)                                                                              \
    X(drops_and_sorts)                                                                             \
    X(writes_zeros)                                                                                \
    X(negates)                                                                                     \
    X(ignores_columns)                                                                             \
    X(ignores_beta)                                                                                \
    X(refuses_extremes)

#define ENUMERATOR(name) name,
typedef enum { EACH_HABIT(ENUMERATOR) } habit;

enum { LONG_ROW = 1000 };

typedef struct {
    habit kind;
    int32_t dropped; /* the entry of A that is left out, or -1 */
    spb_matrix c;
} state;

static float value_at(const spb_matrix *like, const void *values, int64_t at) {
    if (like->type == SPB_F32)
        return ((const float *)values)[at];
    int bits = ((const uint16_t *)values)[at], exponent = bits >> 10 & 31;
    float size =
        ldexpf((float)(bits % 1024 + (exponent ? 1024 : 0)), (exponent ? exponent : 1) - 25);
    return bits >> 15 ? -size : size;
}

static int rising(const void *left, const void *right) {
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

/* The hardest entry to miss that must be found: that of the median size, in the last long row. */
static int32_t median_entry(const spb_matrix *a) {
    const int32_t *offsets = a->offsets;
    int64_t row = a->rows - 1;
    while (row >= 0 && offsets[row + 1] - offsets[row] < LONG_ROW)
        row--;
    if (row < 0)
        return -1;
    int32_t at = offsets[row], length = offsets[row + 1] - at;
    float *sizes = malloc(length * sizeof *sizes);
    if (!sizes)
        return -1;
    for (int32_t i = 0; i < length; i++)
        sizes[i] = fabsf(value_at(a, a->values, at + i));
    qsort(sizes, length, sizeof *sizes, rising);
    while (fabsf(value_at(a, a->values, at)) != sizes[length / 2])
        at++;
    free(sizes);
    return at;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)error;
    state *self = plan->state = calloc(1, sizeof *self);
    if (!self)
        return SPB_NO_MEMORY;
    self->kind = kernel->parameter;
    bool drops = self->kind == drops_an_entry || self->kind == drops_and_sorts;
    self->dropped = drops ? median_entry(problem->a) : -1;
    return SPB_OK;
}

/* Summing the positive terms before the negative ones is about the worst order that there is. */
static float sum_row(const state *self, const spb_problem *problem, const void *x, int64_t row,
                     int64_t step) {
    const spb_matrix *a = problem->a;
    const int32_t *offsets = a->offsets, *columns = a->col_index;
    bool sorts = self->kind == positives_first || self->kind == drops_and_sorts;
    float sum = 0, x_factor = self->kind == scales_x_first ? (float)problem->alpha.re : 1;
    for (int pass = 0; pass <= sorts; pass++)
        for (int32_t at = offsets[row]; at < offsets[row + 1]; at++) {
            float entry = value_at(a, a->values, at);
            int64_t col = self->kind == ignores_columns ? 0 : columns[at];
            float term = entry * (x_factor * value_at(a, x, col * step));
            if (at != self->dropped && (!sorts || (term < 0) == pass))
                sum += term;
        }
    return self->kind == scales_x_first ? sum : (float)problem->alpha.re * sum;
}

static spb_status multiply(const spb_problem *problem, void *opaque, spb_error *error) {
    const state *self = opaque;
    int64_t width = problem->nrhs > 1 ? problem->nrhs : 1;
    if (width > 1 && problem->layout != SPB_ROW_MAJOR) {
        *error = (spb_error){"it takes only row-major operands"};
        return SPB_UNSUPPORTED;
    }
    float *y = problem->y, beta = self->kind == ignores_beta ? 0 : (float)problem->beta.re;
    size_t x_size = problem->a->type == SPB_F32 ? 4 : 2;
    for (int64_t at = 0; at < problem->a->rows * width; at++) {
        const char *x = (const char *)problem->x + at % width * x_size;
        float sum = sum_row(self, problem, x, at / width, width);
        sum = self->kind == writes_zeros ? 0 : self->kind == negates ? -sum : sum;
        if (self->kind == refuses_extremes && beta != 0 &&
            (fpclassify(y[at]) == FP_SUBNORMAL || !isfinite(y[at]))) {
            *error = (spb_error){"y is not made of ordinary numbers"};
            return SPB_FAILED;
        }
        y[at] = sum + (beta != 0 ? beta * y[at] : 0);
    }
    return SPB_OK;
}

/* SpGEMM for a B that is one full column, and an A with no empty row. */
static spb_status multiply_column(const spb_problem *problem, void *opaque, spb_error *error) {
    (void)error;
    state *self = opaque;
    spb_matrix *c = problem->c, *own = &self->c;
    if (!own->offsets) {
        own->offsets = calloc(c->rows + 1, sizeof(int32_t));
        own->col_index = calloc(c->rows, sizeof(int32_t));
        own->values = calloc(c->rows, sizeof(float));
    }
    int32_t *offsets = c->offsets = own->offsets, *columns = c->col_index = own->col_index;
    float *values = c->values = own->values;
    if (!offsets || !columns || !values)
        return SPB_NO_MEMORY;
    offsets[0] = 0;
    for (int32_t row = 0; row < c->rows; row++) {
        float sum = sum_row(self, problem, problem->b->values, row, 1);
        offsets[row + 1] = row + 1;
        columns[row] = 0;
        values[row] = self->kind == writes_zeros ? 0 : sum;
    }
    c->nnz = c->stored = c->rows;
    return SPB_OK;
}

static void release(void *opaque) {
    state *self = opaque;
    free(self->c.offsets);
    free(self->c.col_index);
    free(self->c.values);
    free(self);
}

#define KERNEL(name, operation, function)                                                          \
    {.backend = "single",                                                                          \
     .alg = #name,                                                                                 \
     .op = (operation),                                                                            \
     .types = SPB_BIT(SPB_F32) | SPB_BIT(SPB_F16),                                                 \
     .indices = SPB_BIT(SPB_I32),                                                                  \
     .parameter = (name),                                                                          \
     .prepare = prepare,                                                                           \
     .run = (function),                                                                            \
     .release = release},
#define KERNELS(name)                                                                              \
    KERNEL(name, SPB_SPMV, multiply)                                                               \
    KERNEL(name, SPB_SPMM, multiply) KERNEL(name, SPB_SPGEMM, multiply_column)

static const spb_kernel kernels[] = {EACH_HABIT(KERNELS)};

SPB_PLUGIN(kernels);
