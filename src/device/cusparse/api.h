/* The functions of the loaded cuSPARSE, with the types that its own header gives them. */
#ifndef DEVICE_CUSPARSE_API_H
#define DEVICE_CUSPARSE_API_H

#include "base/error.h"
#include "device/cusparse/later.h"

/* clang-format off */
#define CUSPARSE_REQUIRED(X) \
    X(GetProperty) X(GetErrorName) X(GetErrorString) X(Create) X(Destroy) X(SetStream) \
    X(CreateCsr) X(CreateCoo) X(DestroySpMat) X(CreateDnVec) X(DestroyDnVec) \
    X(SpMV_bufferSize) X(SpMV)

/* An older or a newer library may lack these functions. */
#define CUSPARSE_OPTIONAL(X) \
    X(CreateMatDescr) X(DestroyMatDescr) X(Xcoosort_bufferSizeExt) X(XcoosortByRow) \
    X(CreateIdentityPermutation) X(Xcoo2csr) X(Xcsr2coo) X(Xcsr2gebsrNnz) \
    X(CreateCsc) X(CreateDnMat) X(DestroyDnMat) X(SpMM_bufferSize) X(SpMM_preprocess) X(SpMM) \
    X(DnVecSetValues) X(DnMatSetValues) X(SpMatSetValues) \
    X(SpMatGetSize) X(CsrSetPointers) X(SpGEMM_createDescr) X(SpGEMM_destroyDescr) \
    X(SpGEMM_workEstimation) X(SpGEMM_estimateMemory) X(SpGEMM_compute) X(SpGEMM_copy) \
    X(SpGEMMreuse_workEstimation) X(SpGEMMreuse_nnz) X(SpGEMMreuse_copy) X(SpGEMMreuse_compute) \
    X(SpMatSetAttribute) X(SpSV_createDescr) X(SpSV_destroyDescr) X(SpSV_bufferSize) \
    X(SpSV_analysis) X(SpSV_solve) \
    CUSPARSE_EACH_TYPE(X, csr2gebsr_bufferSize) CUSPARSE_EACH_TYPE(X, csr2gebsr) \
    CUSPARSE_EACH_TYPE(X, bsrmv)
#define CUSPARSE_EACH_TYPE(X, name) X(S##name) X(D##name) X(C##name) X(Z##name)
/* clang-format on */

typedef struct {
    int version; /* As in CUSPARSE_VERSION, 12603 stands for 12.6.3. */
#define DECLARE(name) __typeof__(cusparse##name) *(name);
    CUSPARSE_REQUIRED(DECLARE)
    CUSPARSE_OPTIONAL(DECLARE)
#undef DECLARE
#define DECLARE(name) later_##name *(name);
    CUSPARSE_LATER(DECLARE)
    CUSPARSE_SPMV_OP(DECLARE)
#undef DECLARE
} cusparse_functions;

extern cusparse_functions cusparse;

/* A handle serves one GPU, stream and thread at a time, and is too slow to make for each case. */
typedef struct pooled_handle {
    cusparseHandle_t handle;
    cusparseMatDescr_t general; /* The older routines need this description of a general matrix. */
    int device;
    void *stream;
    struct pooled_handle *next;
} pooled_handle;

/* Takes a handle for the current GPU from the pool. Return it also after a failure. */
spb_status handle_borrow(void *stream, pooled_handle **library, spb_error *error);
spb_status handle_set_stream(pooled_handle *library, void *stream, spb_error *error);
void handle_return(pooled_handle *library);
void handles_destroy_idle(void);

spb_status cusparse_check(cusparseStatus_t result, const char *call, spb_error *error);

/* Calls cusparseNAME and gives its status, or SPB_UNSUPPORTED if the library lacks it. */
#define CUSPARSE_CALL(error, name, ...)                                                            \
    (cusparse.name ? cusparse_check(cusparse.name(__VA_ARGS__), "cusparse" #name, error)           \
                   : FAIL(error, SPB_UNSUPPORTED, "this cuSPARSE has no cusparse" #name))

/* Destroys the descriptor with cusparseNAME, unless it is NULL, and leaves NULL. */
#define CUSPARSE_DESTROY(name, descriptor)                                                         \
    ((void)((descriptor) && cusparse.name(descriptor)), (descriptor) = NULL)

/* Calls a routine that has a letter for each type. Pass values as void pointers. */
#define CUSPARSE_TYPED_CALL(error, type, name, ...)                                                \
    ((type) == SPB_F32   ? CUSPARSE_CALL(error, S##name, __VA_ARGS__)                              \
     : (type) == SPB_F64 ? CUSPARSE_CALL(error, D##name, __VA_ARGS__)                              \
     : (type) == SPB_C64 ? CUSPARSE_CALL(error, C##name, __VA_ARGS__)                              \
                         : CUSPARSE_CALL(error, Z##name, __VA_ARGS__))

static inline cudaDataType cusparse_type(spb_type type) {
    static const cudaDataType types[] = {
        [SPB_F64] = CUDA_R_64F,   [SPB_F32] = CUDA_R_32F, [SPB_F16] = CUDA_R_16F,
        [SPB_BF16] = CUDA_R_16BF, [SPB_C64] = CUDA_C_32F, [SPB_C128] = CUDA_C_64F,
    };
    return types[type];
}

static inline cusparseDirection_t cusparse_direction(bool column_blocks) {
    return column_blocks ? CUSPARSE_DIRECTION_COLUMN : CUSPARSE_DIRECTION_ROW;
}

#endif
