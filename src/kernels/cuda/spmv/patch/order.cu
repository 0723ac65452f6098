// The order in which the patches are launched.
#include "device/runtime/primitives.cuh"
#include "kernels/cuda/spmv/patch/patch.cuh"

namespace {

// A patch inside a very long row runs beside the rows that are as far down as its columns are
// across. Those have most likely brought its part of x into the L2.
__global__ void find_rows_beside(int64_t count, Matrix csr, PatchPlan plan, uint32_t *rows,
                                 uint32_t *numbers) {
    int64_t at = thread_index();
    if (at >= count)
        return;
    PatchHead head = plan.patches[at].head;
    int64_t row = head.first_node;
    if (head.nodes == 0) {
        int column = plan.columns[at * PATCH_THREADS * items_per_thread(csr.values.size, 1, false)];
        row = column * csr.rows / csr.cols;
    }
    rows[at] = uint32_t(row);
    numbers[at] = uint32_t(at);
}

} // namespace

spb_status order_patches(const spb_matrix &csr, const PatchPlan &plan, spb_error *error) {
    SortedKeys<uint32_t> sorted;
    RETURN_IF_FAILED(sorted.alloc(plan.count, error));
    RETURN_IF_FAILED(launch_over(find_rows_beside, plan.count, nullptr, error, csr, plan,
                                 sorted.keys, sorted.origins));
    RETURN_IF_FAILED(sorted.sort(bits_below(csr.rows), error));
    return gpu_copy(plan.order, sorted.origins, plan.count * sizeof *plan.order, error);
}
