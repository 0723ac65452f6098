/* What the files behind spb_spmv_plan share. */
#ifndef API_PLAN_H
#define API_PLAN_H

#include "api/call.h"
#include "api/held_matrix.h"
#include "api/lock.h"
#include "api/method.h"
#include "device/runtime/streams.h"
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
    bool update_is_set_up; /* an update has made its maps since the latest kernel was built */
    plan_lock lock;        /* held in every call that reads or changes any of this */
    stream_order streams;
    spb_spmv_plan *prepared, plans[TRANS_COUNT];
} plan_family;

/* A call holds its plan's lock between these two, which do nothing for NULL. */
void plan_enter(const spb_spmv_plan *plan);
void plan_leave(const spb_spmv_plan *plan);

/* The same together with call_begin and call_end, and with the plan's number of threads. */
void plan_call_begin(api_call *call, const spb_spmv_plan *plan);
spb_status plan_call_end(api_call *call, const spb_spmv_plan *plan, spb_status status,
                         spb_error *error);

/* SPB_BAD_INPUT for NULL, or while another GPU than the plan's is current. */
spb_status plan_check(const spb_spmv_plan *plan, spb_error *error);

/* The same, and also if a failed update has left it without values. */
spb_status plan_check_values(const spb_spmv_plan *plan, spb_error *error);

/* call_check_not_capturing, if the plan runs on a GPU. */
spb_status plan_check_not_capturing(const plan_family *family, void *stream, const char *advice,
                                    spb_error *error);

/* In build.c. Unless it `is_strict`, other kernels of the back end stand in for the method's. */
spb_status plan_build_spmv(spb_spmv_plan *plan, bool is_strict, spb_error *error);

/* SPB_UNSUPPORTED if the back end has no kernel for that. */
spb_status plan_build_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, multiplier *made,
                           spb_error *error);

#endif
