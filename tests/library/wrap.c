#include "library/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 40, MOST_ENTRIES = 12 * MOST_ROWS };

static void *placed_indices(spb_index index, const int64_t *wide, int64_t count, int base) {
    int64_t as_64[MOST_ENTRIES];
    int32_t as_32[MOST_ENTRIES];
    for (int64_t i = 0; i < count; i++)
        as_32[i] = (int32_t)(as_64[i] = wide[i] + base);
    return index == SPB_I32 ? placed(as_32, count * 4) : placed(as_64, count * 8);
}

typedef struct {
    int64_t rows, cols, nnz;
    int64_t offsets[MOST_ROWS + 1], columns[MOST_ENTRIES];
    double values[MOST_ENTRIES];
} plain_csr;

static spb_csr_view arrays_of(const plain_csr *a, spb_index index, int base) {
    return (spb_csr_view){.place = place,
                          .base = base,
                          .index = index,
                          .rows = a->rows,
                          .cols = a->cols,
                          .nnz = a->nnz,
                          .offsets = placed_indices(index, a->offsets, a->rows + 1, base),
                          .columns = placed_indices(index, a->columns, a->nnz, base),
                          .values = placed(a->values, a->nnz * sizeof(double))};
}

static plain_csr random_csr(unsigned short seed[3], bool sorted) {
    plain_csr a = {.rows = nrand48(seed) % MOST_ROWS, .cols = nrand48(seed) % MOST_ROWS};
    for (int64_t row = 0; row < a.rows; row++) {
        int64_t col = -1;
        for (int64_t left = a.cols ? nrand48(seed) % 12 : 0; left > 0; left--) {
            col = sorted ? col + 1 + nrand48(seed) % 4 : nrand48(seed) % a.cols;
            if (col >= a.cols)
                break;
            a.columns[a.nnz] = col;
            a.values[a.nnz++] = (double)(1 + nrand48(seed) % 9);
        }
        a.offsets[row + 1] = a.nnz;
    }
    return a;
}

static void expect_product(const plain_csr *plain, const spb_csr *a, double beta) {
    double x[MOST_ROWS], y[MOST_ROWS];
    for (int i = 0; i < MOST_ROWS; i++) {
        x[i] = i + 1;
        y[i] = beta ? (double)-i : NAN;
    }
    spb_spmv_plan *plan;
    void *placed_y = placed(y, plain->rows * sizeof *y);
    EXPECT_OK(spb_spmv_prepare(a, NULL, &plan, &error));
    multiply(plan, 2, placed(x, plain->cols * sizeof *x), beta, placed_y);
    fetch(y, placed_y, plain->rows * sizeof *y);
    for (int64_t row = 0; row < plain->rows; row++) {
        double sum = beta * (double)-row;
        for (int64_t at = plain->offsets[row]; at < plain->offsets[row + 1]; at++)
            sum += 2 * plain->values[at] * x[plain->columns[at]];
        EXPECT(y[row] == sum);
    }
    spb_spmv_free(plan);
}

static void random_arrays_multiply_exactly(void) {
    unsigned short seed[3] = {1, 2, 3};
    for (int turn = 0; turn < 160; turn++) {
        bool sorted = turn & 1;
        int base = turn >> 1 & 1;
        plain_csr plain = random_csr(seed, sorted);
        spb_csr_view arrays = arrays_of(&plain, turn >> 2 & 1, base);
        spb_csr *a;
        EXPECT_OK(spb_csr_wrap(&arrays, NULL, &a, &error));
        const spb_matrix *kept = spb_csr_arrays(a);
        EXPECT(kept->place == place && kept->index == arrays.index);
        EXPECT(!sorted || kept->values == arrays.values);
        EXPECT(!sorted || (kept->offsets == arrays.offsets) == (base == 0));
        expect_product(&plain, a, turn >> 3 & 1 ? 3 : 0);
        spb_csr_free(a);
    }
}

static void duplicates_are_merged(void) {
    plain_csr plain = {2, 3, 4, {0, 2, 4}, {1, 1, 2, 0}, {1, 2, 3, 4}};
    spb_csr_view arrays = arrays_of(&plain, SPB_I64, 0);
    spb_csr *a;
    double values[4];
    EXPECT_OK(spb_csr_wrap(&arrays, OPTIONS("--threads=1"), &a, &error));
    EXPECT(spb_csr_arrays(a)->nnz == 3);
    fetch(values, spb_csr_arrays(a)->values, 3 * sizeof *values);
    EXPECT(values[0] == 3 && values[1] == 4 && values[2] == 3);
    fetch(values, arrays.values, sizeof values);
    EXPECT(values[0] == 1 && values[3] == 4);
    spb_csr_free(a);
}

static void expect_refusal(spb_csr_view arrays, const char *text) {
    spb_csr *a = (spb_csr *)&arrays;
    EXPECT_ERROR(spb_csr_wrap(&arrays, NULL, &a, &error), SPB_BAD_INPUT, text);
    EXPECT(!a);
}

static void broken_arrays_are_refused(void) {
    static const struct {
        plain_csr plain;
        const char *messages[2];
    } cases[] = {
        {{2, 3, 2, {0, 1, 2}, {0, 3}, {0}}, {"row 1 has column 3", "row 2 has column 4"}},
        {{2, 3, 2, {0, 1, 2}, {-1, 0}, {0}}, {"row 0 has column -1", "row 1 has column 0"}},
        {{2, 3, 2, {0, 900, 2}, {0, 1}, {0}}, {"row 1 ends before", "row 2 ends before"}},
        {{2, 3, 2, {0, 1, 3}, {0, 1}, {0}}, {"hold 3 entries", "hold 3 entries"}},
        {{2, 3, 2, {0, 1, 1}, {0, 1}, {0}}, {"hold 1 entries", "hold 1 entries"}},
        {{2, 3, 2, {1, 1, 2}, {0, 1}, {0}}, {"offset is 1, but the base is 0", "offset is 2"}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int base = 0; base <= 1; base++)
            expect_refusal(arrays_of(&cases[i].plain, i % 2, base), cases[i].messages[base]);
}

static void wrong_descriptions_are_refused(void) {
    plain_csr plain = {1, 1, 1, {0, 1}, {0}, {5}};
    const spb_csr_view sound = arrays_of(&plain, SPB_I32, 0);
    spb_csr_view wrong[] = {sound, sound, sound, sound, sound, sound, sound};
    wrong[0].type = 9;
    wrong[1].rows = -1;
    wrong[2].cols = INT64_C(1) << 31;
    wrong[3].values = NULL;
    wrong[4].values = plain.values;
    wrong[5].values = (const char *)sound.values + 4;
    wrong[6].base = 2;
    expect_refusal(wrong[6], "the base is 2");
    expect_refusal(wrong[0], "no such value");
    expect_refusal(wrong[1], "negative or too large");
    expect_refusal(wrong[2], "negative or too large");
    expect_refusal(wrong[3], "NULL");
    if (place == SPB_DEVICE) {
        expect_refusal(wrong[4], "`values` is not in the current GPU's memory");
        expect_refusal(wrong[5], "not aligned");
    }
    EXPECT(spb_csr_wrap(NULL, NULL, NULL, NULL) == SPB_BAD_INPUT);
}

const test wrap_tests[] = {
    {"random arrays multiply exactly", random_arrays_multiply_exactly},
    {"duplicates are merged, in a copy", duplicates_are_merged},
    {"broken arrays are refused", broken_arrays_are_refused},
    {"wrong descriptions are refused", wrong_descriptions_are_refused},
    {0},
};
