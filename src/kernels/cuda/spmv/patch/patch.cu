// Chooses the kernel for a plan's patches, and launches it.
#include "kernels/cuda/spmv/patch/worker.cuh"

extern "C" {
#include "kernels/cuda/spmv/estimates.h"
}

namespace spmv::patch {

constexpr int BLOCKS_AHEAD_PER_SM = 4;

// A multiprocessor gets as many blocks as leave registers for all the loads in flight.
template <typename Worker>
constexpr int RESIDENT_BLOCKS = Worker::VALUE_BYTES > 128                                      ? 3
                                : Worker::VALUE_BYTES > 64 || sizeof(typename Worker::Sum) > 8 ? 4
                                : Worker::VALUE_BYTES * sizeof(typename Worker::Sum) > 256     ? 5
                                                                                               : 6;

template <typename Value, typename Stored, int HEIGHT>
__global__ void __launch_bounds__(
    PATCH_THREADS,
    blocks_that_fit(PATCH_THREADS, (RESIDENT_BLOCKS<PatchWorker<Value, Stored, HEIGHT>>)))
    multiply_patches(PatchPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Worker = PatchWorker<Value, Stored, HEIGHT>;
    extern __shared__ uint4 shared_memory[];
    __shared__ typename Worker::Carries carries;
    Worker{plan, x, output, reinterpret_cast<SumOf<Value> *>(shared_memory), carries}.run();
}

// Of the codings, supernodes have only those of a storage, which leave no exceptions.
template <typename Value, typename Stored>
auto kernel_of_height([[maybe_unused]] int height) {
    if constexpr (std::is_floating_point_v<Value> && sizeof(Stored) > 1)
        if (height > 1)
            return height == 2 ? multiply_patches<Value, Stored, 2>
                               : multiply_patches<Value, Stored, 3>;
    return multiply_patches<Value, Stored, 1>;
}

// Calls `function` with the plan's kernel.
template <typename Function>
void with_kernel(const PatchPlan &plan, Function function) {
    if (plan.exponents.bits)
        return function(multiply_patches<double, TrimmedDouble, 1>);
    with_coding(plan.book.type, plan.book.coding, [&](auto value, auto stored_value) {
        using Value = decltype(value);
        function(kernel_of_height<Value, decltype(stored_value)>(plan.height));
    });
}

// A patch inside a very long row runs beside the rows that are as far down as its columns are
// across. Those rows have most likely brought its part of x into the L2.
__device__ void find_row_beside(int64_t patch, Matrix csr, PatchPlan plan, uint32_t *rows,
                                uint32_t *origins) {
    PatchHead head = plan.patches[patch].head;
    int64_t first_column = *plan.list_of(patch) % (1u << plan.index_bits);
    rows[patch] = head.nodes ? head.first_node : first_column * csr.rows / csr.cols;
    origins[patch] = uint32_t(patch);
}

void PatchLayout::build(const spb_matrix &a, const matrix_survey &survey) {
    plan.height = survey.layout == LAYOUT_spmv_supernode ? supernode_height(&survey) : 1;
    plan.exponents.bits = survey.layout == LAYOUT_spmv_trimmed ? survey.exponents.bits : 0;
    store_patches(a, survey);
    if (plan.shared_bytes > survey.gpu.shared_bytes - 1024)
        decline("a patch needs more shared memory than the GPU has");
    if (plan.order) {
        SortedKeys<uint32_t> order;
        CHECKED(order.alloc, plan.count);
        for_each<find_row_beside>(plan.count, a, plan, order.keys, order.origins);
        CHECKED(order.sort, bits_below(a.rows));
        CHECKED(gpu_copy, plan.order, order.origins, plan.count * sizeof *plan.order);
    }
    int64_t items = WARP * items_per_thread(type_size(a.type), plan.height);
    value_copy = {plan.warp_data, items * plan.height * coding_bytes(plan.book.coding, a.type),
                  int64_t(plan.count) * PATCH_WARPS, items};
    plan.cache = choose_cache_policy(&survey, bytes);
    plan.prefetch_distance = BLOCKS_AHEAD_PER_SM * survey.gpu.multiprocessors;
    with_kernel(plan, [](auto kernel) { CHECKED(allow_all_shared_memory, kernel); });
}

void PatchLayout::run(const spb_problem &problem) const {
    with_kernel(plan, [&](auto kernel) {
        enqueue(problem.stream, kernel, {plan.count, PATCH_THREADS, size_t(plan.shared_bytes)},
                plan, problem.x, problem);
    });
}

Layout *create() {
    return new PatchLayout;
}

} // namespace spmv::patch
