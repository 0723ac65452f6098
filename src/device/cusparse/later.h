/*
 * Functions that the build's cusparse.h may predate, so that the loaded library alone decides which
 * are used. Where the header has one, the compiler compares the two types.
 */
#ifndef DEVICE_CUSPARSE_LATER_H
#define DEVICE_CUSPARSE_LATER_H

#define DISABLE_CUSPARSE_DEPRECATED /* bsrmv is part of the baseline while it exists */
#define CUSPARSE_ENABLE_EXPERIMENTAL_API
#include <cusparse.h>

#define CUSPARSE_LATER(X) X(CreateSlicedEll) X(CreateBsr) X(SpMV_preprocess) X(SpSV_updateMatrix)

typedef cusparseStatus_t later_CreateSlicedEll(cusparseSpMatDescr_t *, int64_t, int64_t, int64_t,
                                               int64_t, int64_t, void *, void *, void *,
                                               cusparseIndexType_t, cusparseIndexType_t,
                                               cusparseIndexBase_t, cudaDataType);
typedef cusparseStatus_t later_CreateBsr(cusparseSpMatDescr_t *, int64_t, int64_t, int64_t, int64_t,
                                         int64_t, void *, void *, void *, cusparseIndexType_t,
                                         cusparseIndexType_t, cusparseIndexBase_t, cudaDataType,
                                         cusparseOrder_t);
typedef __typeof__(cusparseSpMV) later_SpMV_preprocess;
typedef cusparseStatus_t later_SpSV_updateMatrix(cusparseHandle_t, cusparseSpSVDescr_t, void *,
                                                 unsigned);

enum { SPSV_UPDATE_GENERAL = 0, SPSV_ALG2 = 2, FIRST_VERSION_WITH_SPSV_ALG2 = 12904 };

/* Other versions have functions of these names with other parameters. */
#define SPMV_OP_IS_KNOWN(version) ((version) >= 12801 && (version) <= 12908)
#define CUSPARSE_SPMV_OP(X)                                                                        \
    X(SpMVOp_bufferSize)                                                                           \
    X(SpMVOp_createDescr)                                                                          \
    X(SpMVOp_destroyDescr) X(SpMVOp_createPlan) X(SpMVOp_destroyPlan) X(SpMVOp)

enum { SPMV_OP_ALG1 = 1, SPMV_OP_ALG2 = 2 };
struct cusparseSpMVOpDescr;
struct cusparseSpMVOpPlan;

#define SPMV_OP_OPERANDS                                                                           \
    cusparseOperation_t, cusparseConstSpMatDescr_t, cusparseConstDnVecDescr_t,                     \
        cusparseDnVecDescr_t, cusparseDnVecDescr_t, cudaDataType, unsigned

typedef cusparseStatus_t later_SpMVOp_bufferSize(cusparseHandle_t, SPMV_OP_OPERANDS, size_t *);
typedef cusparseStatus_t later_SpMVOp_createDescr(cusparseHandle_t, struct cusparseSpMVOpDescr **,
                                                  SPMV_OP_OPERANDS, void *);
typedef cusparseStatus_t later_SpMVOp_destroyDescr(struct cusparseSpMVOpDescr *);
typedef cusparseStatus_t later_SpMVOp_createPlan(cusparseHandle_t, struct cusparseSpMVOpDescr *,
                                                 struct cusparseSpMVOpPlan **, const void *,
                                                 size_t);
typedef cusparseStatus_t later_SpMVOp_destroyPlan(struct cusparseSpMVOpPlan *);
typedef cusparseStatus_t later_SpMVOp(cusparseHandle_t, struct cusparseSpMVOpPlan *, const void *,
                                      const void *, cusparseConstDnVecDescr_t,
                                      cusparseConstDnVecDescr_t, cusparseDnVecDescr_t);

#define AS_IN_HEADER(name)                                                                         \
    _Static_assert(__builtin_types_compatible_p(later_##name, __typeof__(cusparse##name)),         \
                   "cusparse" #name " has another type in cusparse.h");

#if CUSPARSE_VERSION >= 12100
AS_IN_HEADER(CreateSlicedEll)
AS_IN_HEADER(CreateBsr)
#endif
#if CUSPARSE_VERSION >= 12300
AS_IN_HEADER(SpMV_preprocess)
AS_IN_HEADER(SpSV_updateMatrix)
#endif
#if SPMV_OP_IS_KNOWN(CUSPARSE_VERSION)
CUSPARSE_SPMV_OP(AS_IN_HEADER)
_Static_assert((int)CUSPARSE_SPMVOP_ALG1 == SPMV_OP_ALG1 &&
                   (int)CUSPARSE_SPMVOP_ALG2 == SPMV_OP_ALG2,
               "cusparse.h numbers the algorithms of cusparseSpMVOp otherwise");
#endif

#endif
