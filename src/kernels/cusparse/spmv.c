/* cusparseSpMV, with every algorithm. */
#include "base/index.h"
#include "base/text.h"
#include "device/place.h"
#include "device/runtime/gpu.h"
#include "kernels/common/sell_bytes.h"
#include "kernels/cusparse/generic.h"

#include <stdio.h>

enum {
    PREPROCESS = 0x100,
    FIRST_VERSION_WITH_ANY_ALIGNMENT = 12500,
    FIRST_VERSION_WITH_BSR = 12603,
    /* NVIDIA announces f32 values with f64 vectors later, but they work from this version on. */
    FIRST_VERSION_WITH_STORAGE = 12603,
    STORES_F32 = SPB_KERNEL_STORAGE(SPB_F32)
};

#define SPMV_ARGUMENTS(call)                                                                       \
    (call)->library->handle, (call)->operation, (call)->alpha, (call)->a, (call)->x_vector,        \
        (call)->beta, (call)->y_vector, (call)->compute_type, (call)->algorithm

static spb_status multiply(const spb_matrix *a, const generic_call *call, spb_error *error) {
    (void)a;
    return CUSPARSE_CALL(error, SpMV, SPMV_ARGUMENTS(call), call->workspace);
}

static spb_status prepare_part(const spb_kernel *kernel, const spb_problem *whole,
                               product_part *part, spb_plan *plan, spb_error *error) {
    spb_problem problem = part_problem(whole, part);
    generic_call *call = &part->call;
    size_t bytes;
    if (part->a.nnz == 0)
        return SPB_OK;
    RETURN_IF_FAILED(generic_begin(&problem, call, error));
    call->algorithm = kernel->parameter & ~PREPROCESS;
    RETURN_IF_FAILED(generic_describe_vectors(&problem, call, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMV_bufferSize, SPMV_ARGUMENTS(call), &bytes));
    RETURN_IF_FAILED(generic_add_workspace(call, bytes, plan, error));
    if (!(kernel->parameter & PREPROCESS) || generic_scatters(&problem))
        return SPB_OK;
    if (cusparse.SpMV_preprocess)
        return CUSPARSE_CALL(error, SpMV_preprocess, SPMV_ARGUMENTS(call), call->workspace);
    snprintf(plan->variant, sizeof plan->variant, "%s-plain", kernel->alg);
    return SPB_OK;
}

/* A 32-bit offset goes into the low half of a zeroed int64_t, on a little-endian host. */
static spb_status read_offset(const spb_matrix *csr, int64_t row, int64_t *offset,
                              spb_error *error) {
    size_t size = index_size(csr->index);
    *offset = 0;
    return gpu_copy(offset, (const char *)csr->offsets + row * size, size, error);
}

/* Narrows the part to a block of rows from `first_row` on, with few enough entries for cuSPARSE. */
static spb_status narrow_to_rows(product_part *part, int64_t first_row, spb_error *error) {
    enum { ALIGNED_ROWS = 64 };
    spb_matrix *a = &part->a;
    int64_t start, end, rows = a->rows - first_row;
    RETURN_IF_FAILED(read_offset(a, first_row, &start, error));
    for (;;) {
        RETURN_IF_FAILED(read_offset(a, first_row + rows, &end, error));
        if (end - start <= MOST_ENTRIES)
            break;
        if (rows == 1)
            return FAIL(error, SPB_UNSUPPORTED, "a row is too long for cuSPARSE before 12.8");
        rows = rows / 2 - (rows / 2 > ALIGNED_ROWS ? rows / 2 % ALIGNED_ROWS : 0);
    }
    size_t size = index_size(a->index);
    RETURN_IF_FAILED(place_shifted_indices(SPB_DEVICE, a->index,
                                           (char *)a->offsets + first_row * size, rows + 1, -start,
                                           &part->own_offsets, error));
    a->rows = rows;
    a->nnz = a->stored = end - start;
    a->offsets = part->own_offsets;
    a->col_index = (char *)a->col_index + start * size;
    a->values = (char *)a->values + start * type_size(a->type);
    part->y_offset = first_row * type_size(type_of_result(a->type));
    return SPB_OK;
}

static spb_status prepare_row_blocks(const spb_kernel *kernel, const spb_problem *problem,
                                     spb_plan *plan, spb_error *error) {
    for (int64_t row = 0; row < problem->a->rows;) {
        RETURN_IF_FAILED(parts_add(problem, multiply, plan, error));
        product_part *part = plan->state;
        RETURN_IF_FAILED(narrow_to_rows(part, row, error));
        RETURN_IF_FAILED(prepare_part(kernel, problem, part, plan, error));
        row += part->a.rows;
    }
    short_text variant = text_printf("%s", plan->variant);
    snprintf(plan->variant, sizeof plan->variant, "%.40s-split", variant.text);
    return SPB_OK;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    const spb_matrix *a = problem->a;
    if (a->nnz > 0 && a->format == SPB_BSR && cusparse.version < FIRST_VERSION_WITH_BSR)
        return FAIL(error, SPB_UNSUPPORTED, "cusparseSpMV takes BSR from cuSPARSE 12.6.3 on");
    if (problem->narrow_a &&
        (cusparse.version < FIRST_VERSION_WITH_STORAGE || has_too_many_entries(a)))
        return FAIL(error, SPB_UNSUPPORTED,
                    "f32 storage needs cuSPARSE 12.6.3, and 12.8 for so many entries");
    if (a->nnz > 0 && problem->trans != SPB_N)
        RETURN_IF_FAILED(generic_may_vary(problem, plan, "a transposed product", error));
    if (cusparse.version <
        FIRST_VERSION_WITH_ANY_ALIGNMENT) /* Those versions fault on an unaligned y. */
        plan->alignment = VECTOR_BYTES;
    if (has_too_many_entries(a) && a->format == SPB_CSR && problem->trans == SPB_N)
        return prepare_row_blocks(kernel, problem, plan, error);
    if (a->format == SPB_SELL)
        RETURN_IF_FAILED(sell_bytes_read(narrowest_a(problem), &plan->bytes, error));
    RETURN_IF_FAILED(parts_add(problem, multiply, plan, error));
    return prepare_part(kernel, problem, plan->state, plan, error);
}

#define KERNEL(...)                                                                                \
    { KERNEL_OF_PARTS(SPB_SPMV, __VA_ARGS__), ANY_TYPE, .update = parts_update }

/* DETERMINISTIC marks the algorithms that NVIDIA's manual calls deterministic. */
const spb_kernel cusparse_spmv_kernels[] = {
    KERNEL(SPB_CSR, "alg1", CUSPARSE_SPMV_CSR_ALG1 | PREPROCESS, TRANSPOSES | DEFAULT | STORES_F32),
    KERNEL(SPB_CSR, "alg2", CUSPARSE_SPMV_CSR_ALG2 | PREPROCESS,
           TRANSPOSES | DETERMINISTIC | STORES_F32),
    KERNEL(SPB_CSR, "plain", CUSPARSE_SPMV_ALG_DEFAULT, TRANSPOSES | STORES_F32),
    KERNEL(SPB_CSC, "alg1", CUSPARSE_SPMV_CSR_ALG1 | PREPROCESS, TRANSPOSES | DEFAULT),
    KERNEL(SPB_CSC, "alg2", CUSPARSE_SPMV_CSR_ALG2 | PREPROCESS, TRANSPOSES),
    KERNEL(SPB_COO, "alg1", CUSPARSE_SPMV_COO_ALG1, TRANSPOSES | DEFAULT),
    KERNEL(SPB_COO, "alg2", CUSPARSE_SPMV_COO_ALG2, TRANSPOSES | DETERMINISTIC),
    KERNEL(SPB_SELL, "alg1", CUSPARSE_SPMV_ALG_DEFAULT,
           TRANSPOSES | DEFAULT | DETERMINISTIC | STORES_F32),
    KERNEL(SPB_BSR, "spmv-row", CUSPARSE_SPMV_ALG_DEFAULT, DETERMINISTIC),
    KERNEL(SPB_BSR, "spmv-col", CUSPARSE_SPMV_ALG_DEFAULT,
           DEFAULT | DETERMINISTIC | SPB_KERNEL_COLUMN_BLOCKS),
    {0},
};
