/* What the files behind spb_spmv_plan share. */
#ifndef API_PLAN_H
#define API_PLAN_H

#include "api/call.h"
#include "api/held_matrix.h"
#include "api/lock.h"
#include "api/method.h"
#include "device/runtime/streams.h"
#include "plan/multiplier.h"

/* Most kernels need one SpMM for each layout, and some one for each number of columns too. */
enum { MOST_SPMM_SHAPES = 4 };

/* A solve has one stage, and a sweep has two. Each stage solves with a triangle. */
typedef enum { PLAN_PRODUCT, PLAN_SOLVE, PLAN_SWEEP } plan_kind;
enum { MOST_STAGES = 2 };

struct spb_spmv_plan {
    struct plan_family *family; /* It is NULL until the plan is built. */
    spb_spmv_info info;
    multiplier spmv, spmm[MOST_SPMM_SHAPES]; /* `spmv` is also a solve's first stage. */
    multiplier second_stage;
    spb_matrix triangles[MOST_STAGES];
    int64_t spmm_calls, spmm_last_calls[MOST_SPMM_SHAPES];
    int64_t declined_nrhs[2]; /* In each layout, no SpMM took this width: SpMV takes each column. */
    void *host_operands;      /* An x and a y on the host are copied to this array on the GPU. */
    size_t host_operand_bytes;
};

/* The plans for A and its transposes share a method and their values. */
typedef struct plan_family {
    plan_kind kind;
    triangle_spec triangles[MOST_STAGES];
    plan_method method;
    int device;
    held_matrix matrix;
    /* This kernel has the only copy of the values while matrix.csr[SPB_N] has none. */
    const multiplier *value_holder;
    bool update_failed;
    bool update_is_set_up; /* An update has made its maps since the latest kernel was built. */
    plan_lock lock;        /* Every call that reads or changes the family holds it. */
    stream_order streams;
    spb_spmv_plan *first_plan, plans[TRANS_COUNT];
} plan_family;

static inline spb_trans plan_trans(const spb_spmv_plan *plan) {
    return (spb_trans)(plan - plan->family->plans);
}

/* Begins a call that holds the plan's lock and has its number of threads. `plan` may be NULL. */
void plan_call_begin(api_call *call, const spb_spmv_plan *plan);

/* Refuses NULL, and a plan for another GPU than the current one. */
spb_status plan_check(const spb_spmv_plan *plan, spb_error *error);

/* Also refuses a plan that a failed update has left without values. */
spb_status plan_check_values(const spb_spmv_plan *plan, spb_error *error);

/* Unless the build `is_strict`, other kernels of the back end may stand in for the method's. */
spb_status plan_build_spmv(spb_spmv_plan *plan, bool is_strict, spb_error *error);

/* Gives SPB_UNSUPPORTED if the back end has no kernel for that shape. */
spb_status plan_build_spmm(spb_spmv_plan *plan, spb_layout layout, int64_t nrhs, multiplier *result,
                           spb_error *error);

/* Refuses a matrix that cannot be solved with, whatever its values. */
spb_status triangles_choose(plan_family *family, const settings *options, const spb_matrix *a,
                            spb_error *error);
triangle_spec triangles_spec(const spb_spmv_plan *plan, int stage);

/* Takes a stage's triangle from the plan's op(A), unless it is there already. */
spb_status triangles_provide(spb_spmv_plan *plan, int stage, spb_error *error);

/* Both refuse a zero or missing pivot, and do nothing for a product. */
spb_status triangles_check_pivots(plan_family *family, void *stream, spb_error *error);
spb_status triangles_update(plan_family *family, void *stream, spb_error *error);

#endif
