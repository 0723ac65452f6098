// The three layouts that consist of patches: of rows, of supernodes, and of a symmetric half.
#include "kernels/cuda/spmv/patch/worker.cuh"

extern "C" {
#include "device/runtime/small_kernels.h"
}

namespace {

constexpr int BLOCKS_AHEAD_PER_SM = 4;

// As many blocks on a multiprocessor as leave registers for all the loads in flight.
template <typename Worker>
constexpr int RESIDENT_BLOCKS = Worker::VALUE_BYTES > 128                                      ? 3
                                : Worker::VALUE_BYTES > 64 || sizeof(typename Worker::Sum) > 8 ? 4
                                : Worker::VALUE_BYTES * sizeof(typename Worker::Sum) > 256     ? 5
                                                                                               : 6;

template <typename Value, typename Stored, int HEIGHT, bool MIRRORS>
__global__ void __launch_bounds__(
    PATCH_THREADS,
    blocks_that_fit(PATCH_THREADS, (RESIDENT_BLOCKS<PatchWorker<Value, Stored, HEIGHT, MIRRORS>>)))
    multiply_patches(PatchPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Worker = PatchWorker<Value, Stored, HEIGHT, MIRRORS>;
    extern __shared__ uint4 shared_memory[];
    __shared__ typename Worker::Carries carries;
    Worker{plan, x, output, reinterpret_cast<SumOf<Value> *>(shared_memory), carries}.run();
}

template <typename Value, bool MIRRORS>
auto kernel_of_height([[maybe_unused]] int height) {
    if constexpr (std::is_floating_point_v<Value>)
        if (height > 1)
            return height == 2 ? multiply_patches<Value, Value, 2, MIRRORS>
                               : multiply_patches<Value, Value, 3, MIRRORS>;
    return multiply_patches<Value, Value, 1, MIRRORS>;
}

class PatchLayout : public Layout {
  public:
    PatchLayout(bool joins_rows, bool mirrors) : has_supernodes(joins_rows) {
        plan.mirrors = mirrors;
    }

    spb_status build(const spb_matrix &a, const survey &found, spb_error *error) override {
        plan.height = has_supernodes ? supernode_height(&found) : 1;
        RETURN_IF_FAILED(build_patches(a, found, memory, exception_memory, plan, &bytes, error));
        if (plan.shared_bytes > found.gpu.shared_bytes - 1024)
            return FAIL(error, SPB_UNSUPPORTED,
                        "a patch needs more shared memory than the GPU has");
        int64_t items = WARP * items_per_thread(type_size(a.type), plan.height, plan.mirrors);
        stored = {plan.warp_data, items * plan.height * coding_bytes(plan.book.coding, a.type),
                  int64_t(plan.count) * PATCH_WARPS, items * SLOT_CODE_BITS / 8};
        plan.cache = choose_cache_policy(&found, bytes);
        plan.ahead = BLOCKS_AHEAD_PER_SM * found.gpu.multiprocessors;
        return with_kernel(
            a.type, [&](auto kernel, auto) { return allow_all_shared_memory(kernel, error); });
    }

    spb_status run(const spb_problem &problem, spb_error *error) const override {
        if (plan.mirrors)
            RETURN_IF_FAILED(gpu_scale_y(&problem, error));
        return with_kernel(problem.a->type, [&](auto kernel, auto value) {
            using Value = decltype(value);
            return launch(kernel, {plan.count, PATCH_THREADS, size_t(plan.shared_bytes)},
                          problem.stream, error, plan, static_cast<const Value *>(problem.x),
                          Output<SumOf<Value>>(problem));
        });
    }

  private:
    // Calls `function` with the kernel and a zero of the value type.
    template <typename Function>
    spb_status with_kernel(spb_type type, Function function) const {
        return with_coding(type, plan.book.coding, [&](auto value, auto coded) {
            using Value = decltype(value);
            if (plan.book.coding != CODING_FULL)
                return function(multiply_patches<Value, decltype(coded), 1, false>, value);
            return function(plan.mirrors ? kernel_of_height<Value, true>(plan.height)
                                         : kernel_of_height<Value, false>(plan.height),
                            value);
        });
    }

    bool has_supernodes;
    Arena memory;
    DeviceArray<char> exception_memory;
    PatchPlan plan = {};
};

} // namespace

Layout *new_patch_layout() {
    return new PatchLayout(false, false);
}

Layout *new_supernode_layout() {
    return new PatchLayout(true, false);
}

Layout *new_mirror_layout() {
    return new PatchLayout(true, true);
}
