/* What programs and plug-ins have compiled in. Lines may be added here, but never changed. */
#include "spbench.h"

#include <stddef.h>

#define PIN(condition) _Static_assert(condition, #condition)
#define AT(type, member, offset) PIN(offsetof(type, member) == (offset))
#define SIGNATURE(function, type) PIN(__builtin_types_compatible_p(__typeof__(function), type))

PIN(SPB_OK == 0 && SPB_BAD_INPUT == 1 && SPB_UNSUPPORTED == 2 && SPB_NO_MEMORY == 3 &&
    SPB_UNAVAILABLE == 4 && SPB_CANNOT_WRITE == 5 && SPB_FAILED == 6);
PIN(SPB_F64 == 0 && SPB_F32 == 1 && SPB_F16 == 2 && SPB_BF16 == 3 && SPB_C64 == 4 && SPB_C128 == 5);
PIN(SPB_I32 == 0 && SPB_I64 == 1);
PIN(SPB_HOST == 0 && SPB_DEVICE == 1);
PIN(SPB_CSR == 0 && SPB_CSC == 1 && SPB_COO == 2 && SPB_SELL == 3 && SPB_BSR == 4 &&
    SPB_TUNED == 5);
PIN(SPB_PACKED == 6);
PIN(SPB_SPMV == 0 && SPB_SPMM == 1 && SPB_SPGEMM == 2);
PIN(SPB_N == 0 && SPB_T == 1 && SPB_H == 2);
PIN(SPB_ROW_MAJOR == 0 && SPB_COLUMN_MAJOR == 1);
PIN(SPB_KERNEL_DEFAULT == 1 && SPB_KERNEL_DETERMINISTIC == 2 && SPB_KERNEL_COLUMN_BLOCKS == 4 &&
    SPB_KERNEL_THREADED == 8 && SPB_KERNEL_TRANSPOSES == 16);

/* Callers allocate these, so they cannot grow. */
PIN(sizeof(spb_error) == 2048 && sizeof(spb_scalar) == 16 && sizeof(spb_csr_view) == 64 &&
    sizeof(spb_listener) == 24);

AT(spb_matrix, format, 0);
AT(spb_matrix, place, 4);
AT(spb_matrix, type, 8);
AT(spb_matrix, index, 12);
AT(spb_matrix, rows, 16);
AT(spb_matrix, cols, 24);
AT(spb_matrix, nnz, 32);
AT(spb_matrix, stored, 40);
AT(spb_matrix, block, 48);
AT(spb_matrix, column_blocks, 56);
AT(spb_matrix, offsets, 64);
AT(spb_matrix, row_index, 72);
AT(spb_matrix, col_index, 80);
AT(spb_matrix, values, 88);

AT(spb_problem, a, 0);
AT(spb_problem, x, 8);
AT(spb_problem, y, 16);
AT(spb_problem, alpha, 24);
AT(spb_problem, beta, 40);
AT(spb_problem, threads, 56);
AT(spb_problem, stream, 64);
AT(spb_problem, deterministic, 72);
AT(spb_problem, trans, 76);
AT(spb_problem, nrhs, 80);
AT(spb_problem, layout, 88);
AT(spb_problem, b, 96);
AT(spb_problem, c, 104);
AT(spb_problem, candidate, 112);

AT(spb_plan, state, 0);
AT(spb_plan, variant, 8);
AT(spb_plan, bytes, 56);
AT(spb_plan, stored, 64);
AT(spb_plan, deterministic, 72);
AT(spb_plan, workspace, 80);
AT(spb_plan, candidates, 88);
AT(spb_plan, depends_on_values, 92);

AT(spb_kernel, backend, 0);
AT(spb_kernel, alg, 8);
AT(spb_kernel, format, 16);
AT(spb_kernel, place, 20);
AT(spb_kernel, types, 24);
AT(spb_kernel, indices, 28);
AT(spb_kernel, flags, 32);
AT(spb_kernel, parameter, 36);
AT(spb_kernel, prepare, 40);
AT(spb_kernel, run, 48);
AT(spb_kernel, release, 56);
AT(spb_kernel, op, 64);

AT(spb_plugin, interface_version, 0);
AT(spb_plugin, count, 4);
AT(spb_plugin, kernels, 8);
AT(spb_plugin, kernel_size, 16);
AT(spb_plugin, problem_size, 20);
AT(spb_plugin, plan_size, 24);
AT(spb_plugin, matrix_size, 28);

AT(spb_csr_view, place, 0);
AT(spb_csr_view, type, 4);
AT(spb_csr_view, index, 8);
AT(spb_csr_view, base, 12);
AT(spb_csr_view, rows, 16);
AT(spb_csr_view, cols, 24);
AT(spb_csr_view, nnz, 32);
AT(spb_csr_view, offsets, 40);
AT(spb_csr_view, columns, 48);
AT(spb_csr_view, values, 56);

AT(spb_record, json, 0);
AT(spb_record, backend, 8);
AT(spb_record, format, 16);
AT(spb_record, variant, 24);
AT(spb_record, status, 32);
AT(spb_record, reason, 40);
AT(spb_record, time_us, 48);
AT(spb_record, gflops, 56);

AT(spb_listener, on_record, 0);
AT(spb_listener, on_warning, 8);
AT(spb_listener, context, 16);

typedef const char *const *options;
SIGNATURE(spb_version, const char *(void));
SIGNATURE(spb_cusparse_version, spb_status(const char *, char *, spb_error *));
SIGNATURE(spb_csr_read,
          spb_status(const char *, options, const spb_listener *, spb_csr **, spb_error *));
SIGNATURE(spb_csr_wrap, spb_status(const spb_csr_view *, options, spb_csr **, spb_error *));
SIGNATURE(spb_csr_arrays, const spb_matrix *(const spb_csr *));
SIGNATURE(spb_csr_free, void(spb_csr *));
SIGNATURE(spb_spmv_prepare, spb_status(const spb_csr *, options, spb_spmv_plan **, spb_error *));
SIGNATURE(spb_spmv_variant, const char *(const spb_spmv_plan *));
SIGNATURE(spb_spmv, spb_status(spb_spmv_plan *, spb_scalar, const void *, spb_scalar, void *,
                               void *, spb_error *));
SIGNATURE(spb_spmv_host,
          spb_status(spb_spmv_plan *, spb_scalar, const void *, spb_scalar, void *, spb_error *));
SIGNATURE(spb_spmv_free, void(spb_spmv_plan *));
SIGNATURE(spb_run,
          spb_status(const char *, const spb_csr *, options, const spb_listener *, spb_error *));

PIN(SPB_KERNEL_ANY_COLUMNS == 32 && sizeof(spb_sparse_view) == 80);
AT(spb_problem, ldx, 128);
AT(spb_problem, ldy, 136);
AT(spb_problem, is_upper, 144);
PIN(SPB_SPSV == 3);
AT(spb_plan, holds_values, 94);
AT(spb_plan, own_x, 104);
AT(spb_plan, copy_result, 112);
AT(spb_plan, run_batch, 120);
AT(spb_kernel, update, 72);
AT(spb_kernel, read_values, 80);

AT(spb_sparse_view, format, 0);
AT(spb_sparse_view, place, 4);
AT(spb_sparse_view, type, 8);
AT(spb_sparse_view, index, 12);
AT(spb_sparse_view, base, 16);
AT(spb_sparse_view, rows, 24);
AT(spb_sparse_view, cols, 32);
AT(spb_sparse_view, nnz, 40);
AT(spb_sparse_view, offsets, 48);
AT(spb_sparse_view, row_index, 56);
AT(spb_sparse_view, col_index, 64);
AT(spb_sparse_view, values, 72);

AT(spb_spmv_info, place, 0);
AT(spb_spmv_info, type, 4);
AT(spb_spmv_info, trans, 8);
AT(spb_spmv_info, rows, 16);
AT(spb_spmv_info, cols, 24);
AT(spb_spmv_info, value_count, 32);
AT(spb_spmv_info, backend, 40);
AT(spb_spmv_info, format, 48);
AT(spb_spmv_info, alg, 56);
AT(spb_spmv_info, block, 64);
AT(spb_spmv_info, threads, 72);
AT(spb_spmv_info, transposes_natively, 76);

SIGNATURE(spb_csr_assemble, spb_status(const spb_sparse_view *, options, spb_csr **, spb_error *));
SIGNATURE(spb_spmv_describe, const spb_spmv_info *(const spb_spmv_plan *));
SIGNATURE(spb_spmv_for_trans,
          spb_status(spb_spmv_plan *, spb_trans, spb_spmv_plan **, spb_error *));
SIGNATURE(spb_spmm, spb_status(spb_spmv_plan *, spb_layout, int64_t, spb_scalar, const void *,
                               int64_t, spb_scalar, void *, int64_t, void *, spb_error *));
SIGNATURE(spb_spmm_host, spb_status(spb_spmv_plan *, spb_layout, int64_t, spb_scalar, const void *,
                                    int64_t, spb_scalar, void *, int64_t, spb_error *));
SIGNATURE(spb_spmm_prepare, spb_status(spb_spmv_plan *, spb_layout, int64_t, spb_error *));
SIGNATURE(spb_spmv_update,
          spb_status(spb_spmv_plan *, const void *, int64_t, spb_place, void *, spb_error *));

PIN(sizeof(spb_factor_values) == 32);
AT(spb_factor_values, matrix, 0);
AT(spb_factor_values, values, 8);
AT(spb_factor_values, count, 16);
AT(spb_factor_values, place, 24);
SIGNATURE(spb_spgemm_prepare,
          spb_status(const spb_csr *, const spb_csr *, options, spb_spgemm_plan **, spb_error *));
SIGNATURE(spb_spgemm_result, spb_status(spb_spgemm_plan *, const spb_csr **, spb_error *));
SIGNATURE(spb_spgemm_copy_result,
          spb_status(spb_spgemm_plan *, void *, void *, void *, spb_place, void *, spb_error *));
SIGNATURE(spb_spgemm_update, spb_status(spb_spgemm_plan *, const spb_factor_values *,
                                        const spb_factor_values *, void *, spb_error *));
SIGNATURE(spb_spgemm_free, void(spb_spgemm_plan *));
SIGNATURE(spb_run_with_b, spb_status(const char *, const spb_csr *, const spb_csr *, options,
                                     const spb_listener *, spb_error *));

PIN(SPB_KERNEL_STORAGE(SPB_F32) == 1U << 17);
AT(spb_problem, narrow_a, 152);
AT(spb_plan, storage, 100);
AT(spb_spmv_info, storage, 80);
AT(spb_spmv_info, storage_used, 84);

SIGNATURE(spb_spsv_prepare, spb_status(const spb_csr *, options, spb_spmv_plan **, spb_error *));
SIGNATURE(spb_gauss_seidel_prepare,
          spb_status(const spb_csr *, options, spb_spmv_plan **, spb_error *));
SIGNATURE(spb_spsv,
          spb_status(spb_spmv_plan *, spb_scalar, const void *, void *, void *, spb_error *));
SIGNATURE(spb_spsv_host,
          spb_status(spb_spmv_plan *, spb_scalar, const void *, void *, spb_error *));

SIGNATURE(spb_run_with_plugin,
          spb_status(const char *, const spb_csr *, const spb_csr *, const spb_plugin *, options,
                     const spb_listener *, spb_error *));
