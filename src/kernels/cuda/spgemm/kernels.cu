// The `cuda` back end's kernels for SpGEMM: the whole product, and the values for a known pattern.
#include "kernels/cuda/spgemm/multiplier.cuh"

namespace spgemm {

enum { WHOLE_PRODUCT, VALUES_IN_ORDER, VALUES_IN_ANY_ORDER };

// Kernels count the factors' rows, columns and entries in 32 bits, with room for a block's stride.
constexpr int64_t MOST_FACTOR_ENTRIES = UINT32_MAX - (1 << 20);

struct State {
    Multiplier multiplier;
    spb_plan *plan;
};

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    for (const spb_matrix *factor : {problem->a, problem->b})
        if (max64(factor->rows, factor->cols) > INT32_MAX || factor->nnz > MOST_FACTOR_ENTRIES)
            return FAIL(error, SPB_UNSUPPORTED,
                        "a factor may have 2^31 - 1 rows and columns, and 4.29 billion entries");
    plan->deterministic = problem->deterministic || kernel->parameter == VALUES_IN_ORDER;
    plan->keeps_pattern = kernel->parameter != WHOLE_PRODUCT;
    return status_of(error, [&] {
        auto *state =
            new State{Multiplier(*problem, plan->deterministic, plan->keeps_pattern), plan};
        plan->state = state;
        if (plan->keeps_pattern) {
            state->multiplier.multiply(*problem);
            state->multiplier.drop_words();
        }
    });
}

static spb_status run(const spb_problem *problem, void *plan_state, spb_error *error) {
    State &state = *static_cast<State *>(plan_state);
    spb_status status = status_of(error, [&] {
        if (state.plan->keeps_pattern)
            state.multiplier.multiply_again(*problem);
        else
            state.multiplier.multiply(*problem);
    });
    state.plan->workspace = state.multiplier.workspace_bytes();
    return status;
}

// A garbage collector may free a plan during a capture, which only the relaxed mode survives.
static void release(void *state) {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    delete static_cast<State *>(state);
    cudaThreadExchangeStreamCaptureMode(&mode);
}

static constexpr spb_kernel make_kernel(const char *alg, int parameter, unsigned flags) {
    spb_kernel kernel = {};
    kernel.backend = "cuda";
    kernel.alg = alg;
    kernel.op = SPB_SPGEMM;
    kernel.format = SPB_CSR;
    kernel.place = SPB_DEVICE;
    kernel.types = SPB_ALL_TYPES;
    kernel.indices = SPB_ALL_INDICES;
    kernel.flags = flags;
    kernel.parameter = parameter;
    kernel.prepare = prepare;
    kernel.run = run;
    kernel.release = release;
    return kernel;
}

extern "C" const spb_kernel cuda_spgemm_kernels[] = {
    make_kernel("auto", WHOLE_PRODUCT, SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC),
    make_kernel("reuse-det", VALUES_IN_ORDER, SPB_KERNEL_DETERMINISTIC),
    make_kernel("reuse-nondet", VALUES_IN_ANY_ORDER, 0),
    {},
};

} // namespace spgemm
