// For matrices made of full blocks, as several unknowns at each node of a mesh give: one index for
// a whole block, and the BSR kernel. No zero is added, so the values only change their order.
#include "kernels/cuda/blocks.cuh"
#include "kernels/cuda/layout.cuh"

namespace {

__global__ void store_blocks(int64_t count, Matrix csr, Matrix bsr, int *refuted) {
    int64_t entry = thread_index(), block = bsr.block;
    if (entry >= count)
        return;
    int64_t row = csr.row_of(entry), step = entry - csr.offsets[row], i = row % block;
    if (!is_in_full_block(csr, block, row, entry)) {
        *refuted = 1;
        return;
    }
    int64_t to = csr.offsets[row - i] + step * block + i;
    bsr.values.copy(to, csr.values, entry);
    if (i == 0 && step % block == 0)
        bsr.col_index.set(to / (block * block), csr.col_index[entry] / block);
}

__global__ void store_offsets(int64_t count, Matrix csr, Matrix bsr) {
    if (int64_t block_row = thread_index(); block_row < count)
        bsr.offsets.set(block_row, csr.offsets[block_row * bsr.block] / (bsr.block * bsr.block));
}

class BlocksLayout : public Layout {
  public:
    spb_status build(const spb_matrix &a, const survey &found, spb_error *error) override {
        bsr = matrix_shaped(&a, {SPB_BSR, found.block, true}, a.nnz);
        int *refuted, is_refuted;
        memory.plan(refuted, 1);
        memory.plan(bsr.offsets, a.rows / bsr.block + 1, index_size(a.index));
        memory.plan(bsr.col_index, a.nnz / (bsr.block * bsr.block), index_size(a.index));
        memory.plan(bsr.values, a.nnz, type_size(a.type));
        RETURN_IF_FAILED(memory.alloc(error));
        RETURN_IF_FAILED(gpu_fill(refuted, 0, sizeof *refuted, error));
        RETURN_IF_FAILED(
            launch_over(store_offsets, a.rows / bsr.block + 1, nullptr, error, a, bsr));
        RETURN_IF_FAILED(launch_over(store_blocks, a.nnz, nullptr, error, a, bsr, refuted));
        RETURN_IF_FAILED(gpu_copy(&is_refuted, refuted, sizeof is_refuted, error));
        if (is_refuted)
            return FAIL(error, SPB_UNSUPPORTED, "not all blocks of size %d are full", found.block);
        bytes = int64_t(matrix_bytes(&bsr));
        return kernel->build(bsr, found, error);
    }

    spb_status run(const spb_problem &problem, spb_error *error) const override {
        spb_problem blocked = problem;
        blocked.a = &bsr;
        return kernel->run(blocked, error);
    }

  private:
    Arena memory;
    spb_matrix bsr = {};
    std::unique_ptr<Layout> kernel{new_bsr_layout()};
};

} // namespace

Layout *new_blocks_layout() {
    return new BlocksLayout;
}
