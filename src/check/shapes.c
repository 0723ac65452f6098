#include "check/shapes.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/random.h"
#include "io/coo_room.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/generate/generate.h"
#include "matrix/matrix.h"

#include <inttypes.h>

/* Rows have `usual` entries, but every `period`-th, from `first` on, has `odd`. */
typedef struct {
    const char *name;
    int64_t rows, cols, usual, odd, first, period;
    enum { CONSECUTIVE, SPREAD, BANDED, BANDED_WITH_STRAYS, RAYS } columns;
    bool ragged; /* Each length is random, up to what it would be. */
    bool large, vital;
} row_plan;

enum { NEVER = 1 << 30, RANDOM_SHAPES = 12, IMAGE_WIDTH = 211 };

static const row_plan plans[] = {
    {"0 x 0", 0, 0, .period = NEVER},
    {"no rows", 0, 5, .period = NEVER},
    {"no columns", 5, 0, .period = NEVER},
    {"no entries", 70, 40, .period = NEVER},
    {"1 x 1", 1, 1, 1, 1, .period = NEVER},
    {"one row", 1, 3000, 0, 2500, 0, NEVER, .columns = SPREAD},
    {"one column", 3000, 1, 1, 0, 5, 7, .columns = SPREAD},
    {"one entry in the first row", 20000, 9, 0, 1, 0, NEVER, .columns = SPREAD},
    {"one entry in the last row", 20000, 9, 0, 1, 19999, NEVER, .columns = SPREAD},
    {"long runs of empty rows", 40000, 500, 0, 300, 17, 9001, .columns = SPREAD},
    {"long rows between empty ones", 9, 6000, 0, 5000, 1, 2, .columns = CONSECUTIVE},
    {"a long row among short ones", 3000, 3000, 2, 2900, 1500, NEVER, .columns = BANDED},
    {"a long last row", 700, 5000, 3, 4100, 699, NEVER, .columns = SPREAD},
    {"runs that start anywhere", 3000, 20000, 24, 9000, 700, 801, CONSECUTIVE, .ragged = true},
    {"a band with strays", 3000, 200000, 9, 9, 0, NEVER, .columns = BANDED_WITH_STRAYS},
    [RAYS_SHAPE] = {"rays through an image, and a long row", 160, 21037, 100, 6500, 80, NEVER,
                    .columns = RAYS},
    {"far-apart columns", 300, 6000000, 40, 1, 3, 11, SPREAD, .large = true},
    {"a few very far-apart columns", 7, 6000000, 3, 3, 0, NEVER, SPREAD, .large = true,
     .vital = true},
    {"a row of a million entries", 3, 1000003, 2, 1000000, 1, NEVER, CONSECUTIVE, .large = true},
    {"millions of short rows", 4000037, 70000, 1, 0, 50, 1000, SPREAD, .large = true},
    {"large runs of columns", 100001, 90000, 45, 2300, 11, 5003, CONSECUTIVE, .vital = true,
     .ragged = true, .large = true},
    {"a large band with strays", 250000, 200000, 11, 0, 9, 40001, BANDED_WITH_STRAYS,
     .large = true},
    {"a large band", 300001, 300001, 18, 700, 77, 50000, BANDED, .ragged = true, .large = true},
};

static const char *const generated[] = {
    "grid,n=13x7x5,points=27,keep=0.6",
    "grid,n=70x33x1",
    "grid,n=6x5x4,dof=3,points=27",
    "grid,n=5x4x3,dof=8",
    "rmat,scale=11,degree=9",
    "arrow,n=2500,width=3",
    "arrow,n=4097,width=2",
    "dense,n=67",
    "grid,n=6000x1x1",
};

/* Blocked shapes have full blocks of a size up to 16. A gapped one lacks a single entry. */
enum { BLOCKED_SHAPES = 16, GAPPED_SHAPES = 2 };

/* Sizes are tried around a warp, and around each power of two that a tile or a block may hold. */
static const int64_t boundaries[] = {2, 8, 32, 64, 128, 256, 512, 1024, 2048, 4096};
enum { SHAPES_A_BOUNDARY = 6 };

int shape_count(void) {
    return COUNT_OF(plans) + COUNT_OF(generated) + BLOCKED_SHAPES + GAPPED_SHAPES +
           SHAPES_A_BOUNDARY * COUNT_OF(boundaries) + RANDOM_SHAPES + MESH_SHAPES;
}

/* Two blocked shapes are so large that a layout is chosen for speed, and samples miss the gap. */
bool shape_is_large(int number) {
    int blocked = number - COUNT_OF(plans) - COUNT_OF(generated);
    return (number < COUNT_OF(plans) && plans[number].large) || blocked == BLOCKED_SHAPES - 1 ||
           blocked == BLOCKED_SHAPES || number == shape_count() - MESH_SHAPES + LARGE_MESH;
}

bool shape_is_vital(int number) {
    return number < COUNT_OF(plans) && plans[number].vital;
}

static int64_t row_length(const row_plan *plan, uint64_t key, int64_t row) {
    bool is_odd = row >= plan->first && (row - plan->first) % plan->period == 0;
    int64_t length = min64(is_odd ? plan->odd : plan->usual, plan->cols);
    return plan->ragged ? random_below(key, row, length + 1) : length;
}

static int64_t column_of(const row_plan *plan, uint64_t key, int64_t row, int64_t step,
                         int64_t length) {
    uint64_t row_key = random_bits(key, row);
    int64_t stride = plan->cols / length;
    if (plan->columns == SPREAD)
        return step * stride + random_below(row_key, step, stride);
    if (plan->columns == CONSECUTIVE)
        return random_below(row_key, 0, plan->cols - length + 1) + step;
    if (plan->columns == RAYS) {
        int64_t pixel =
            random_below(row_key, 0, IMAGE_WIDTH) + step * random_below(row_key, 1, 8) / 4;
        return (step * IMAGE_WIDTH + pixel % IMAGE_WIDTH) % plan->cols;
    }
    if (plan->columns == BANDED_WITH_STRAYS && random_below(row_key, step, 25) == 0)
        return random_below(row_key, length + step, plan->cols);
    return (row + step * min64(stride, 3)) % plan->cols;
}

static spb_status coo_from_plan(const row_plan *plan, uint64_t key, spb_matrix *coo,
                                spb_error *error) {
    *coo = (spb_matrix){.format = SPB_COO, .rows = plan->rows, .cols = plan->cols};
    for (int64_t row = 0; row < plan->rows; row++)
        for (int64_t step = 0, length = row_length(plan, key, row); step < length; step++)
            RETURN_IF_FAILED(coo_append(coo, row, column_of(plan, key, row, step, length),
                                        (spb_scalar){1, 0}, INT32_MAX, error));
    return coo_finish(coo, error);
}

/* Half of a boundary's shapes have rows of about that length, and half about that many rows. */
static row_plan boundary_plan(int number, short_text *name) {
    int64_t size = boundaries[number / SHAPES_A_BOUNDARY] + number % 3 - 1;
    if (number % SHAPES_A_BOUNDARY < 3) {
        *name = text_printf("rows of %" PRId64, size);
        return (row_plan){NULL,         5 + 6000 / size,
                          2 * size + 3, size,
                          size,         0,
                          NEVER,        .columns = number % 2 ? SPREAD : CONSECUTIVE};
    }
    *name = text_printf("%" PRId64 " rows", size);
    return (row_plan){NULL, size, size, 1, 1, 0, NEVER, .columns = BANDED};
}

static row_plan random_plan(uint64_t key) {
    return (row_plan){.rows = 1 + random_below(key, 0, 1500),
                      .cols = 1 + random_below(key, 1, 9000),
                      .usual = random_below(key, 2, 40),
                      .odd = random_below(key, 3, 2500),
                      .period = 100 + random_below(key, 4, 400),
                      .columns = random_below(key, 5, BANDED_WITH_STRAYS + 1),
                      .ragged = true};
}

static spb_status build_blocked(int number, test_shape *shape, spb_matrix *coo, spb_error *error) {
    static const int sizes[BLOCKED_SHAPES] = {2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 15, 16, 3, 5, 3};
    bool has_gap = number >= BLOCKED_SHAPES;
    short_text recipe = text_printf("grid,n=%s,keep=0.8,dof=%d",
                                    !shape->large ? "5x4x2"
                                    : has_gap     ? "30x30x30"
                                                  : "50x50x40",
                                    has_gap ? 4 : sizes[number]);
    shape->name = text_printf("%s%s", recipe.text, has_gap ? " with a gap" : "");
    RETURN_IF_FAILED(generate(recipe.text, number, coo, error));
    if (has_gap)
        coo->stored = --coo->nnz;
    return SPB_OK;
}

static spb_status build_coo(int number, test_shape *shape, spb_matrix *coo, spb_error *error) {
    uint64_t key = random_bits(2024, number);
    if (number < COUNT_OF(plans)) {
        shape->name = text_printf("%s", plans[number].name);
        return coo_from_plan(&plans[number], key, coo, error);
    }
    number -= COUNT_OF(plans);
    if (number < COUNT_OF(generated)) {
        shape->name = text_printf("%s", generated[number]);
        return generate(generated[number], key, coo, error);
    }
    number -= COUNT_OF(generated);
    if (number < BLOCKED_SHAPES + GAPPED_SHAPES)
        return build_blocked(number, shape, coo, error);
    number -= BLOCKED_SHAPES + GAPPED_SHAPES;
    shape->name = text_printf("random %d", number);
    row_plan plan = number < RANDOM_SHAPES ? random_plan(key)
                                           : boundary_plan(number - RANDOM_SHAPES, &shape->name);
    return coo_from_plan(&plan, key, coo, error);
}

spb_status shape_assemble(spb_status status, spb_matrix *coo, test_shape *shape, spb_error *error) {
    if (status == SPB_OK)
        status = coo_to_csr(coo, &shape->csr, error);
    matrix_free(coo);
    return status;
}

spb_status shape_build(int number, test_shape *shape, spb_error *error) {
    if (number >= shape_count() - MESH_SHAPES)
        return mesh_build(number - (shape_count() - MESH_SHAPES), shape, error);
    spb_matrix coo = {0};
    *shape = (test_shape){.large = shape_is_large(number)};
    return shape_assemble(build_coo(number, shape, &coo, error), &coo, shape, error);
}

spb_status shape_generate(const char *recipe, uint64_t seed, test_shape *shape, spb_error *error) {
    spb_matrix coo = {0};
    *shape = (test_shape){.name = text_printf("%s", recipe)};
    return shape_assemble(generate(recipe, seed, &coo, error), &coo, shape, error);
}

spb_status shape_build_agreeable(int number, test_shape *shape, spb_error *error) {
    static const char *const recipes[] = {"uniform,rows=211,cols=157,degree=9",
                                          "grid,n=6x5x4,dof=3,points=27"};
    if (number < COUNT_OF(recipes))
        return shape_generate(recipes[number], number, shape, error);
    spb_status status = mesh_build(STENCIL_MESH, shape, error);
    shape->values = number == COUNT_OF(recipes) ? SYMMETRIC_VALUES : EQUAL_VALUES;
    return status;
}
