/* What the files behind spb_spmv_plan share. */
#ifndef API_PLAN_H
#define API_PLAN_H

#include "api/call.h"
#include "api/held_matrix.h"
#include "api/method.h"
#include "plan/multiplier.h"

/* Most kernels take one of these for each layout, and some one for each number of columns too. */
enum { MOST_SPMM_SHAPES = 4 };

typedef struct {
    multiplier kernel;
    int64_t last_used;
} spmm_shape;

struct spb_spmv_plan {
    struct plan_family *family; /* NULL until it is built */
    spb_spmv_info info;
    multiplier spmv;
    spmm_shape spmm[MOST_SPMM_SHAPES];
    int64_t spmm_calls;
    int64_t declined_nrhs[2]; /* by layout, the latest that no SpMM took: SpMV takes each column */
    void *host_operands;      /* the GPU's copy of an x and a y on the host */
    size_t host_operand_bytes;
};

/* The plans for A and its transposes, which share a method and their values. */
typedef struct plan_family {
    method how;
    int device; /* if it runs on a GPU */
    held_matrix matrix;
    /* Set while matrix.csr[SPB_N] has no values, because this kernel has the only copy. */
    const multiplier *keeper;
    bool update_failed;
    void *update_stream; /* of the latest update, until something has waited for it */
    spb_spmv_plan *prepared, plans[TRANS_COUNT];
} plan_family;

/* SPB_BAD_INPUT for NULL, or while another GPU than the plan's is current. */
spb_status plan_check(const spb_spmv_plan *plan, spb_error *error);

/* The same, and also if a failed update has left it without values. */
spb_status plan_check_values(const spb_spmv_plan *plan, spb_error *error);

/* Building or freeing a kernel would end a capture, with an error that does not say why. */
spb_status plan_check_not_capturing(const plan_family *family, void *stream, const char *refusal,
                                    spb_error *error);

/* call_begin, with the plan's number of threads. */
void plan_call_begin(api_call *call, const spb_spmv_plan *plan);

/* In build.c. Unless it `is_strict`, other kernels of the back end stand in for the method's. */
spb_status plan_build_spmv(spb_spmv_plan *plan, bool is_strict, spb_error *error);

/* SPB_UNSUPPORTED if the back end has no kernel for that. */
spb_status plan_build_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, multiplier *made,
                           spb_error *error);

#endif
