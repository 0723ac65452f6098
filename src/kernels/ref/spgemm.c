/* This is Gustavson's algorithm as a textbook has it, on one thread, with qsort for each row. */
#include "kernels/common/gustavson.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"

/* Returns what the column's mark was. */
static bool exchange_mark(uint64_t *marks, int64_t col, bool mark) {
    uint64_t bit = UINT64_C(1) << (col & 63), old_marks = marks[col >> 6];
    marks[col >> 6] = mark ? old_marks | bit : old_marks & ~bit;
    return old_marks & bit;
}

#define TEMPLATE "kernels/ref/spgemm_loop.h"
#include "kernels/common/each_type.h"

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    static const gustavson_method method = {.count = TYPED_TABLE(count), .fill = TYPED_TABLE(fill)};
    (void)kernel;
    return gustavson_prepare(&method, 1, problem, plan, error);
}

const spb_kernel ref_spgemm_kernels[] = {
    {HOST_KERNEL("ref", "loop", SPB_SPGEMM, SPB_CSR, 0), .prepare = prepare, .run = gustavson_run,
     .release = gustavson_release},
    {0},
};
