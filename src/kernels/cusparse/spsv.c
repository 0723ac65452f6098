/* cusparseSpSV, with every algorithm. Its analysis is the set-up. */
#include "base/memory.h"
#include "kernels/cusparse/generic.h"

#include <stdlib.h>

typedef struct {
    generic_call call; /* It is not begun if A has no rows. */
    cusparseSpSVDescr_t analysis;
} solve_state;

#define SPSV_ARGUMENTS(call, analysis)                                                             \
    (call)->library->handle, (call)->operation, (call)->alpha, (call)->a, (call)->x_vector,        \
        (call)->y_vector, (call)->compute_type, (call)->algorithm, analysis

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (kernel->parameter == SPSV_ALG2 && cusparse.version < FIRST_VERSION_WITH_SPSV_ALG2)
        return FAIL(error, SPB_UNSUPPORTED, "cusparseSpSV has ALG2 from cuSPARSE 12.9.4 on");
    solve_state *state;
    RETURN_IF_FAILED(ALLOC(state, 1, error));
    *state = (solve_state){0};
    plan->state = state;
    if (problem->a->rows == 0)
        return SPB_OK;
    generic_call *call = &state->call;
    /* The fill mode is that of A, before it is transposed. */
    cusparseFillMode_t fill = problem->is_upper == (problem->trans == SPB_N)
                                  ? CUSPARSE_FILL_MODE_UPPER
                                  : CUSPARSE_FILL_MODE_LOWER;
    size_t bytes = 0;
    RETURN_IF_FAILED(generic_begin(problem, call, error));
    call->algorithm = kernel->parameter;
    RETURN_IF_FAILED(generic_describe_vectors(problem, call, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMatSetAttribute, call->a, CUSPARSE_SPMAT_FILL_MODE,
                                   &fill, sizeof fill));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpSV_createDescr, &state->analysis));
    RETURN_IF_FAILED(
        CUSPARSE_CALL(error, SpSV_bufferSize, SPSV_ARGUMENTS(call, state->analysis), &bytes));
    RETURN_IF_FAILED(generic_add_workspace(call, bytes, plan, error));
    return CUSPARSE_CALL(error, SpSV_analysis, SPSV_ARGUMENTS(call, state->analysis),
                         call->workspace);
}

static spb_status run(const spb_problem *problem, void *plan_state, spb_error *error) {
    solve_state *state = plan_state;
    if (!state->analysis)
        return SPB_OK;
    RETURN_IF_FAILED(generic_set_operands(problem, &state->call, error));
    return CUSPARSE_CALL(error, SpSV_solve, SPSV_ARGUMENTS(&state->call, state->analysis));
}

/* The analysis holds a copy of the values. */
static spb_status update(const spb_problem *problem, void *plan_state, spb_error *error) {
    solve_state *state = plan_state;
    generic_call *call = &state->call;
    if (!state->analysis)
        return SPB_OK;
    RETURN_IF_FAILED(handle_set_stream(call->library, problem->stream, error));
    RETURN_IF_FAILED(CUSPARSE_CALL(error, SpMatSetValues, call->a, problem->a->values));
    return CUSPARSE_CALL(error, SpSV_updateMatrix, call->library->handle, state->analysis,
                         problem->a->values, SPSV_UPDATE_GENERAL);
}

static void release(void *plan_state) {
    solve_state *state = plan_state;
    CUSPARSE_DESTROY(SpSV_destroyDescr, state->analysis);
    generic_end(&state->call);
    free(state);
}

#define KERNEL(name, algorithm, flags)                                                             \
    {                                                                                              \
        CUSPARSE_KERNEL(SPB_SPSV, SPB_CSR, name, algorithm, TRANSPOSES | DETERMINISTIC | (flags)), \
            .types = NO_HALVES, .indices = SPB_ALL_INDICES, .run = run, .update = update,          \
            .release = release                                                                     \
    }

const spb_kernel cusparse_spsv_kernels[] = {
    KERNEL("alg1", CUSPARSE_SPSV_ALG_DEFAULT, DEFAULT),
    KERNEL("alg2", SPSV_ALG2, 0),
    {0},
};
