#include "device/convert/convert.h"

#include "base/error.h"
#include "base/value.h"
#include "device/place.h"
#include "device/runtime/gpu.h"

void device_drop_rows(spb_matrix *coo) {
    gpu_free(coo->row_index);
    coo->row_index = NULL;
    coo->format = SPB_CSR;
}

spb_status device_start_coo(const spb_matrix *csr, spb_matrix *coo, spb_error *error) {
    *coo = matrix_shaped(csr, (format_spec){.format = SPB_COO}, csr->nnz);
    RETURN_IF_FAILED(device_matrix_alloc(coo, error));
    RETURN_IF_FAILED(
        gpu_copy(coo->col_index, csr->col_index, (size_t)csr->nnz * index_size(csr->index), error));
    return gpu_copy(coo->values, csr->values, (size_t)csr->nnz * type_size(csr->type), error);
}

static spb_status from_csr(const spb_matrix *csr, format_spec spec, spb_matrix *to,
                           spb_error *error) {
    switch (spec.format) {
    case SPB_CSC:
        return device_csr_to_csc(csr, to, error);
    case SPB_COO:
        return device_csr_to_coo(csr, to, error);
    case SPB_SELL:
        return device_csr_to_sell(csr, spec, to, error);
    case SPB_BSR:
        return device_csr_to_bsr(csr, spec, to, error);
    default:
        return FAIL(error, SPB_UNSUPPORTED, "no conversion to %s", format_names[spec.format]);
    }
}

const converter device_converter = {"device", SPB_DEVICE, device_coo_to_csr, from_csr};
