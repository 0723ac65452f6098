/*
 * The toolkit's cuSPARSE under version 12.1.0, with that version's fault as a status: its SpMV
 * fails unless y is aligned to 16 bytes. All other functions come from the library that it links.
 */
#include <cusparse.h>

#include <dlfcn.h>
#include <stdint.h>

cusparseStatus_t cusparseGetProperty(libraryPropertyType type, int *value) {
    *value = type == MAJOR_VERSION ? 12 : type == MINOR_VERSION ? 1 : 0;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t opA, const void *alpha,
                              cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x,
                              const void *beta, cusparseDnVecDescr_t y, cudaDataType type,
                              cusparseSpMVAlg_t algorithm, void *externalBuffer) {
    __typeof__(cusparseSpMV) *real_spmv = dlsym(RTLD_NEXT, "cusparseSpMV");
    void *values;
    if (cusparseDnVecGetValues(y, &values) != CUSPARSE_STATUS_SUCCESS || (uintptr_t)values % 16)
        return CUSPARSE_STATUS_EXECUTION_FAILED;
    return real_spmv(handle, opA, alpha, a, x, beta, y, type, algorithm, externalBuffer);
}
