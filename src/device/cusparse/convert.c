/* Conversions through cuSPARSE's own routines, all of which take 32-bit indices only. */
#include "device/convert/convert.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"
#include "device/cusparse/api.h"
#include "device/place.h"
#include "device/runtime/gpu.h"

static spb_status borrow_handle(const spb_matrix *matrix, pooled_handle **library,
                                spb_error *error) {
    if (matrix->index != SPB_I32)
        return FAIL(error, SPB_UNSUPPORTED, "cuSPARSE converts with 32-bit indices only");
    return handle_borrow(NULL, library, error);
}

/* The stable sort works in place, so it gets copies of the indices. `offsets` may be NULL. */
static spb_status find_order(cusparseHandle_t handle, const spb_matrix *coo, void *order,
                             void *offsets, spb_error *error) {
    spb_status status;
    int rows = (int)coo->rows, cols = (int)coo->cols, count = (int)coo->nnz;
    size_t index_bytes = (size_t)count * sizeof(int32_t), workspace_bytes;
    void *row_index = NULL, *col_index = NULL, *workspace = NULL;
    TRY(gpu_alloc(&row_index, index_bytes, error));
    TRY(gpu_alloc(&col_index, index_bytes, error));
    TRY(gpu_copy(row_index, coo->row_index, index_bytes, error));
    TRY(gpu_copy(col_index, coo->col_index, index_bytes, error));
    TRY(CUSPARSE_CALL(error, Xcoosort_bufferSizeExt, handle, rows, cols, count, row_index,
                      col_index, &workspace_bytes));
    TRY(gpu_alloc(&workspace, workspace_bytes, error));
    TRY(CUSPARSE_CALL(error, CreateIdentityPermutation, handle, count, order));
    TRY(CUSPARSE_CALL(error, XcoosortByRow, handle, rows, cols, count, row_index, col_index, order,
                      workspace));
    if (offsets)
        TRY(CUSPARSE_CALL(error, Xcoo2csr, handle, row_index, count, rows, offsets,
                          CUSPARSE_INDEX_BASE_ZERO));
done:
    gpu_free(row_index);
    gpu_free(col_index);
    gpu_free(workspace);
    return status;
}

/* cuSPARSE has no routine that merges duplicates, so that step is spbench's. */
static spb_status to_csr(const spb_matrix *coo, spb_matrix *csr, spb_error *error) {
    if (coo->nnz == 0)
        return device_coo_to_csr(coo, csr, error);
    spb_status status;
    pooled_handle *library = NULL;
    void *order = NULL;
    TRY(borrow_handle(coo, &library, error));
    TRY(gpu_alloc(&order, (size_t)coo->nnz * sizeof(int32_t), error));
    TRY(find_order(library->handle, coo, order, NULL, error));
    TRY(device_merge_duplicates(coo, order, csr, error));
    TRY(CUSPARSE_CALL(error, Xcoo2csr, library->handle, csr->row_index, (int)csr->nnz,
                      (int)csr->rows, csr->offsets, CUSPARSE_INDEX_BASE_ZERO));
    device_drop_rows(csr);
done:
    handle_return(library);
    gpu_free(order);
    return status;
}

static spb_status to_coo(cusparseHandle_t handle, const spb_matrix *csr, spb_matrix *coo,
                         spb_error *error) {
    RETURN_IF_FAILED(device_start_coo(csr, coo, error));
    return CUSPARSE_CALL(error, Xcsr2coo, handle, csr->offsets, (int)csr->nnz, (int)csr->rows,
                         coo->row_index, CUSPARSE_INDEX_BASE_ZERO);
}

/* This sorts, because cuSPARSE 12.6.3's Csr2cscEx2 can give a row beyond the matrix's last. */
static spb_status to_csc(cusparseHandle_t handle, const spb_matrix *csr, spb_matrix *csc,
                         spb_error *error) {
    spb_status status;
    void *order = NULL;
    spb_matrix transpose = {
        .rows = csr->cols, .cols = csr->rows, .nnz = csr->nnz, .row_index = csr->col_index};
    *csc = matrix_shaped(csr, (format_spec){.format = SPB_CSC}, csr->nnz);
    TRY(device_matrix_alloc(csc, error));
    transpose.col_index = csc->row_index; /* That array is free until the entries are gathered. */
    TRY(CUSPARSE_CALL(error, Xcsr2coo, handle, csr->offsets, (int)csr->nnz, (int)csr->rows,
                      transpose.col_index, CUSPARSE_INDEX_BASE_ZERO));
    TRY(gpu_alloc(&order, (size_t)csr->nnz * sizeof(int32_t), error));
    TRY(find_order(handle, &transpose, order, csc->offsets, error));
    TRY(device_gather_csc(csr, order, csc, error));
done:
    gpu_free(order);
    return status;
}

static spb_status to_bsr(const pooled_handle *library, const spb_matrix *csr, format_spec spec,
                         spb_matrix *bsr, spb_error *error) {
    if (type_size(csr->type) == 2)
        return FAIL(error, SPB_UNSUPPORTED, "cuSPARSE does not convert halves to BSR");
    spb_status status;
    cusparseHandle_t handle = library->handle;
    cusparseMatDescr_t general = library->general;
    cusparseDirection_t order = cusparse_direction(spec.column_blocks);
    int rows = (int)csr->rows, cols = (int)csr->cols, block = (int)spec.block, bytes, blocks;
    size_t offset_bytes = (size_t)(ceil_div(rows, block) + 1) * sizeof(int32_t);
    void *workspace = NULL, *offsets = NULL;
    TRY(CUSPARSE_TYPED_CALL(error, csr->type, csr2gebsr_bufferSize, handle, order, rows, cols,
                            general, csr->values, csr->offsets, csr->col_index, block, block,
                            &bytes));
    TRY(gpu_alloc(&workspace, bytes, error));
    TRY(gpu_alloc(&offsets, offset_bytes, error));
    TRY(CUSPARSE_CALL(error, Xcsr2gebsrNnz, handle, order, rows, cols, general, csr->offsets,
                      csr->col_index, general, offsets, block, block, &blocks, workspace));

    *bsr = matrix_shaped(csr, spec, blocks * spec.block * spec.block);
    TRY(device_matrix_alloc(bsr, error));
    TRY(gpu_copy(bsr->offsets, offsets, offset_bytes, error));
    TRY(CUSPARSE_TYPED_CALL(error, csr->type, csr2gebsr, handle, order, rows, cols, general,
                            csr->values, csr->offsets, csr->col_index, general, bsr->values,
                            bsr->offsets, bsr->col_index, block, block, workspace));
done:
    gpu_free(workspace);
    gpu_free(offsets);
    return status;
}

/* cuSPARSE has no routine for SELL, and refuses some empty matrices. */
static spb_status from_csr(const spb_matrix *csr, format_spec spec, spb_matrix *to,
                           spb_error *error) {
    if (csr->nnz == 0 ||
        (spec.format != SPB_CSC && spec.format != SPB_COO && spec.format != SPB_BSR))
        return device_converter.from_csr(csr, spec, to, error);
    pooled_handle *library = NULL;
    spb_status status = borrow_handle(csr, &library, error);
    if (status == SPB_OK)
        status = spec.format == SPB_CSC   ? to_csc(library->handle, csr, to, error)
                 : spec.format == SPB_COO ? to_coo(library->handle, csr, to, error)
                                          : to_bsr(library, csr, spec, to, error);
    handle_return(library);
    return status;
}

const converter cusparse_converter = {"cusparse", SPB_DEVICE, to_csr, from_csr};
