/* What the kernels on cuSPARSE's generic interface share. Each case has fresh descriptors. */
#ifndef KERNELS_CUSPARSE_GENERIC_H
#define KERNELS_CUSPARSE_GENERIC_H

#include "device/cusparse/api.h"
#include "kernels/cusparse/scalars.h"
#include "matrix/formats/dense.h"

/* Short names for the tables of kernels. */
enum {
    DEFAULT = SPB_KERNEL_DEFAULT,
    REPEATS = SPB_KERNEL_DETERMINISTIC,
    TRANSPOSES = SPB_KERNEL_TRANSPOSES
};

/* The widest load or store of cuSPARSE's kernels. */
enum { VECTOR_BYTES = 16 };

typedef struct {
    lent_handle *lent;
    cusparseHandle_t handle;
    const void *x, *y; /* that the descriptors of the dense operands point to */
    cusparseOperation_t operation;
    cusparseSpMatDescr_t a;
    cudaDataType compute_type;
    typed_scalars scalars;
} generic_call;

spb_status describe_matrix(const spb_matrix *a, cusparseSpMatDescr_t *described, spb_error *error);
spb_status describe_vector(dense_shape shape, const void *values, cusparseDnVecDescr_t *described,
                           spb_error *error);
void forget_vector(cusparseDnVecDescr_t described);

/* End a call also after a failure. */
spb_status generic_begin(const spb_problem *problem, generic_call *call, spb_error *error);
void generic_end(generic_call *call);

/* A plan's calls differ in their scalars, stream, x and y. `x` and `y` are the descriptors. */
spb_status generic_follow_vectors(const spb_problem *problem, generic_call *call,
                                  cusparseDnVecDescr_t x, cusparseDnVecDescr_t y, spb_error *error);
spb_status generic_follow_matrices(const spb_problem *problem, generic_call *call,
                                   cusparseDnMatDescr_t x, cusparseDnMatDescr_t y,
                                   spb_error *error);

/* cuSPARSE's preprocessing is of the pattern alone, and holds for new values. */
spb_status generic_update(const spb_problem *problem, const generic_call *call, spb_error *error);

/* Whether A is stored by the columns of op(A), so that cuSPARSE adds to y atomically. */
bool generic_scatters(const spb_problem *problem);

/* Withdraws the plan's claim to repeat bit for bit, or declines if the problem needs it. */
spb_status generic_may_vary(const spb_problem *problem, spb_plan *plan, const char *what,
                            spb_error *error);

#endif
