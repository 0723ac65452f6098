/* The orders and permutations, on seeded random matrices. */
#include "base/arithmetic.h"
#include "base/random.h"
#include "base/value.h"
#include "io/load.h"
#include "matrix/matrix.h"
#include "matrix/reorder/reorder.h"
#include "matrix/structure.h"

#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { LARGEST = 130 };
typedef struct {
    int64_t size;
    bool has[LARGEST][LARGEST];
} pattern;

static spb_error error;

/* Each value tells where it came from. */
static spb_matrix csr_of(const pattern *from, spb_type type, spb_index index) {
    int64_t size = from->size;
    spb_matrix csr = {.format = SPB_CSR, .type = type, .index = index, .rows = size, .cols = size};
    csr.stored = csr.nnz = size * size;
    assert_int_equal(matrix_alloc(&csr, &error), SPB_OK);
    csr.nnz = 0;
    for (int64_t row = 0; row <= size; row++) {
        index_set(index, csr.offsets, row, csr.nnz);
        for (int64_t col = 0; row < size && col < size; col++)
            if (from->has[row][col]) {
                index_set(index, csr.col_index, csr.nnz, col);
                value_set(type, csr.values, csr.nnz++, (spb_scalar){(double)(row * size + col), 1});
            }
    }
    csr.stored = csr.nnz;
    return csr;
}

/* From no entries to many components to dense, some with a row that reaches everywhere. */
static pattern random_pattern(uint64_t seed) {
    pattern made = {.size = random_below(seed, 0, LARGEST + 1)};
    double density = seed % 7 == 0 ? 0.7 : 3 * random_unit(seed, 1) / (double)(made.size + 1);
    for (int64_t row = 0; row < made.size; row++)
        for (int64_t col = 0; col < made.size; col++)
            if (random_unit(seed, 2 + row * LARGEST + col) < density ||
                (seed % 5 == 0 && row == 3)) {
                made.has[row][col] = true;
                made.has[col][row] |= seed % 2;
            }
    return made;
}

static reordered_matrix by_rcm(const spb_matrix *csr) {
    reordered_matrix made;
    assert_int_equal(reorder(csr, REORDER_RCM, &made, &error), SPB_OK);
    return made;
}

static int64_t half_bandwidth(const spb_matrix *csr) {
    structure found = structure_measure(csr);
    return max64(found.lower_bandwidth, found.upper_bandwidth);
}

static void every_entry_moves_as_the_permutation_says(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        pattern given = random_pattern(seed);
        spb_type type = seed % 3 == 0 ? SPB_C128 : seed % 3 == 1 ? SPB_F64 : SPB_F32;
        spb_matrix csr = csr_of(&given, type, seed % 4 < 2 ? SPB_I32 : SPB_I64), back;
        reordered_matrix made = by_rcm(&csr);
        const int64_t *old = made.order.old_of_new;
        assert_int_equal(matrix_offset(&made.csr, csr.rows), csr.nnz);
        for (int64_t row = 0; row < csr.rows; row++) {
            assert_int_equal(made.order.new_of_old[old[row]], row);
            int64_t start = matrix_offset(&made.csr, row);
            for (int64_t at = start; at < matrix_offset(&made.csr, row + 1); at++) {
                int64_t col = matrix_col(&made.csr, at);
                assert_true(at == start || col > matrix_col(&made.csr, at - 1));
                assert_int_equal((int64_t)value_get(type, made.csr.values, at).re,
                                 old[row] * csr.rows + old[col]);
            }
        }
        permutation inverse = permutation_inverse(&made.order);
        assert_int_equal(csr_permute(&made.csr, &inverse, PERMUTE_ROWS_AND_COLUMNS, &back, &error),
                         SPB_OK);
        assert_true(matrix_same(&back, &csr));
        matrix_free(&back);
        matrix_free(&csr);
        reordered_free(&made);
    }
}

static bool are_neighbours(const pattern *in, int64_t one, int64_t other) {
    return in->has[one][other] || in->has[other][one];
}

static int64_t degree(const pattern *in, int64_t node) {
    int64_t count = 0;
    for (int64_t other = 0; other < in->size; other++)
        count += are_neighbours(in, node, other);
    return count;
}

/* Read backwards, nodes follow their first neighbours' order, and siblings that of their degrees.
 */
static void the_order_is_cuthill_mckee_on_the_symmetrised_pattern(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        pattern given = random_pattern(seed);
        spb_matrix csr = csr_of(&given, SPB_F64, SPB_I32);
        reordered_matrix made = by_rcm(&csr);
        const int64_t *old = made.order.old_of_new;
        for (int64_t last = csr.rows - 1, at = last, parent_before = last; at >= 0; at--) {
            int64_t parent = last;
            while (parent > at && !are_neighbours(&given, old[parent], old[at]))
                parent--;
            assert_true(parent <= parent_before);
            if (parent == parent_before && parent > at + 1)
                assert_true(degree(&given, old[at]) >= degree(&given, old[at + 1]));
            parent_before = parent;
        }
        matrix_free(&csr);
        reordered_free(&made);
    }
}

static void the_order_is_a_first_fit_coloring_of_the_symmetrised_pattern(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        pattern given = random_pattern(seed);
        spb_matrix csr = csr_of(&given, SPB_F64, seed % 3 ? SPB_I32 : SPB_I64);
        reordered_matrix made;
        assert_int_equal(reorder(&csr, REORDER_MULTICOLOR, &made, &error), SPB_OK);
        /* A color takes, in order, each node without one that has no neighbour of that color. */
        bool has_color[LARGEST] = {false};
        for (int64_t first = 0, next = 0; next < csr.rows; first = next)
            for (int64_t node = 0; node < csr.rows; node++) {
                bool fits = !has_color[node];
                for (int64_t at = first; at < next; at++)
                    fits &= !are_neighbours(&given, node, made.order.old_of_new[at]);
                if (fits)
                    assert_int_equal(made.order.old_of_new[next++], node);
                has_color[node] |= fits;
            }
        matrix_free(&csr);
        reordered_free(&made);
    }
}

static void shuffle(int64_t *nodes, int64_t count, uint64_t seed) {
    for (int64_t i = 0; i < count; i++) {
        int64_t other = random_below(seed, i, i + 1);
        nodes[i] = i;
        nodes[i] = nodes[other];
        nodes[other] = i;
    }
}

/* Only a root at a path's end gives that, and each link here goes one way. */
static void shuffled_paths_become_tridiagonal(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        int64_t nodes[LARGEST];
        pattern paths = {.size = LARGEST};
        shuffle(nodes, LARGEST, seed);
        for (int i = 1; i < LARGEST; i++)
            paths.has[nodes[i - i % 2]][nodes[i - 1 + i % 2]] = i % 17 != 0;
        spb_matrix csr = csr_of(&paths, SPB_F64, SPB_I32);
        reordered_matrix made = by_rcm(&csr);
        assert_int_equal(half_bandwidth(&made.csr), 1);
        matrix_free(&csr);
        reordered_free(&made);
    }
}

static void threads_change_nothing(void **state) {
    (void)state;
    loaded_matrix graph;
    assert_int_equal(
        load_csr("gen:rmat,scale=14,degree=8", &(load_options){0}, NULL, &graph, &error), SPB_OK);
    omp_set_num_threads(1);
    reordered_matrix alone = by_rcm(&graph.matrix);
    omp_set_num_threads(3);
    reordered_matrix together = by_rcm(&graph.matrix);
    assert_true(matrix_same(&alone.csr, &together.csr));
    reordered_free(&alone);
    reordered_free(&together);
    matrix_free(&graph.matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_entry_moves_as_the_permutation_says),
        cmocka_unit_test(the_order_is_cuthill_mckee_on_the_symmetrised_pattern),
        cmocka_unit_test(the_order_is_a_first_fit_coloring_of_the_symmetrised_pattern),
        cmocka_unit_test(shuffled_paths_become_tridiagonal),
        cmocka_unit_test(threads_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
