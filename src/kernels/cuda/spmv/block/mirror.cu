// The `mirror` layout, for nearly symmetric matrices with several unknowns at each node of a mesh.
// The simple kernel reads both triangles. Here only the upper of two blocks that mirror each other
// is stored, as in PETSc's SBAIJ, with a byte of residual for each entry of the lower one. A thread
// takes one block, wherever the rows end, so all loads of the matrix are aligned and whole. An
// atomic add to shared memory would be a compare-and-swap loop. Instead, each block knows its rank
// by column in its tile, so that the mirrored products are sorted by one store. Segmented sums then
// leave about one atomic add to y for each row and column that the tile touches.
#include "kernels/cuda/layout/coding.cuh"
#include "kernels/cuda/layout/supernodes.cuh"
#include "kernels/cuda/layout/symmetry.cuh"

extern "C" {
#include "kernels/cuda/spmv/estimates.h"
}

namespace spmv::mirror {

constexpr int TILE_BLOCKS = 128, ROW_OFFSET_BITS = 12, NO_ROW = -1;

// A block is where two supernodes cross. It is padded to the tallest supernode on both sides.
struct alignas(8) BlockHead {
    uint32_t left : 31;
    uint32_t is_mirrored : 1; // The block stands for its transpose too.
    uint32_t column_mask : TALLEST_SUPERNODE;
    uint32_t height : 2;
    uint32_t row_offset : ROW_OFFSET_BITS; // This counts from the top of the warp's first block.
    uint32_t rank : 7;
    int32_t first_residual : 8;
};

// A block's residuals after the first take this many words.
__host__ __device__ constexpr int residual_words(int height) {
    return (height * height + 2) / 4;
}

// The values and the residuals of a warp's blocks lie side by side, in column-major order.
struct MirrorPlan {
    int tile_count, height;
    cache_policy cache;
    symmetry_kind symmetry;
    int32_t *tops; // Each warp's first block starts in this row.
    BlockHead *heads;
    void *values;
    uint32_t *residuals; // These are null if the symmetry is exact.
};

// Finds this thread's first part in an array where each block has `parts`. The rest are a warp
// apart.
__device__ size_t first_part(int parts) {
    return size_t(thread_index() - lane_id()) * parts + lane_id();
}

// A block is known by its first item, which is at `place` in the rows of its supernode.
struct Block {
    int top, height, left, width;
    int64_t place;
};

struct Source {
    Matrix csr;
    Supernodes nodes;
    spb_type type;
    symmetry_kind symmetry;
    int residual_bits;
    uint32_t *kept_masks; // Each item has a bit, which says whether it starts a block that is kept.
    int64_t *kept_before; // Each mask has this many kept blocks before it.

    // Returns a block without rows unless the item starts one.
    __device__ Block block_from(int64_t item) const {
        int node = nodes.node_of_item(item), top = nodes.first_row(node);
        int64_t place = item - nodes.starts[node], entry = csr.offsets[top] + place;
        if (place == csr.row_length(top))
            return {};
        int column_node = nodes.node_of_row(csr.col_index[entry]),
            left = nodes.first_row(column_node);
        if (place > 0 && csr.col_index[entry - 1] >= left)
            return {};
        return {top, nodes.first_row(node + 1) - top, left, nodes.first_row(column_node + 1) - left,
                place};
    }

    __device__ Block transposed(const Block &block) const {
        return {block.left, block.width, block.top, block.height,
                csr.first_entry_from(block.left, block.top) - csr.offsets[block.left]};
    }

    __device__ unsigned column_mask(const Block &block) const {
        unsigned mask = 0;
        for (int64_t entry = csr.offsets[block.top] + block.place;
             entry < csr.offsets[block.top + 1] && csr.col_index[entry] < block.left + block.width;
             entry++)
            mask |= 1u << (csr.col_index[entry] - block.left);
        return mask;
    }

    // `j` counts the columns that the block has entries in.
    __device__ int64_t entry_of(const Block &block, int i, int j) const {
        return csr.offsets[block.top + i] + block.place + j;
    }

    __device__ int64_t residual(const Block &block, const Block &image, int i, int j) const {
        return mirror_residual(csr, type, symmetry, entry_of(block, i, j), entry_of(image, j, i));
    }

    // Says whether both blocks are full and mirror each other. Their order does not matter.
    __device__ bool are_mirrored(const Block &block, const Block &image) const {
        if (block.top == block.left || __popc(column_mask(block)) < block.width ||
            __popc(column_mask(image)) < image.width)
            return false;
        bool fits = true;
        for (int i = 0; i < block.height; i++)
            for (int j = 0; j < block.width; j++)
                fits &= residual_fits(residual(block, image, i, j), residual_bits);
        return fits;
    }
};

__device__ void mark_kept_blocks(int64_t item, Source source) {
    Block block = item < source.nodes.items ? source.block_from(item) : Block{};
    unsigned mask = __ballot_sync(
        ALL_LANES, block.height > 0 && (block.left >= block.top ||
                                        !source.are_mirrored(block, source.transposed(block))));
    if (lane_id() == 0) {
        source.kept_masks[item / WARP] = mask;
        source.kept_before[item / WARP] = __popc(mask);
    }
}

// Returns a block without rows if the number is beyond the last.
__device__ Block find_kept_block(const Source &source, int64_t number) {
    int64_t masks = source.nodes.items / WARP + 1;
    int64_t mask =
        first_where(0, masks, [&](int64_t at) { return source.kept_before[at + 1] > number; });
    if (mask == masks)
        return {};
    return source.block_from(mask * WARP + __fns(source.kept_masks[mask], 0,
                                                 int(number - source.kept_before[mask]) + 1));
}

// Returns this thread's place when the tile's threads are sorted by their keys.
__device__ unsigned rank_in_tile(int key) {
    __shared__ int keys[TILE_BLOCKS];
    keys[threadIdx.x] = key;
    __syncthreads();
    unsigned rank = 0;
    for (unsigned other = 0; other < TILE_BLOCKS; other++)
        rank += keys[other] < key + (other < threadIdx.x);
    return rank;
}

__global__ void store_tiles(Source source, MirrorPlan plan, int *has_wide_gap) {
    Block block = find_kept_block(source, thread_index()), image = source.transposed(block);
    int top = from_lane(block.top, 0), row_offset = max(block.top - top, 0);
    if (row_offset >> ROW_OFFSET_BITS)
        *has_wide_gap = 1;
    if (lane_id() == 0)
        plan.tops[thread_index() / WARP] = top;
    BlockHead head = {};
    head.left = block.left;
    head.is_mirrored = source.are_mirrored(block, image);
    head.column_mask = source.column_mask(block);
    head.height = block.height;
    head.row_offset = row_offset;
    head.rank = rank_in_tile(head.is_mirrored ? block.left : NO_ROW);

    int area = plan.height * plan.height, words = plan.residuals ? residual_words(plan.height) : 0;
    uint64_t residuals = 0;
    for (int k = 0; k < area; k++) {
        int i = k % plan.height, column = k / plan.height,
            j = __popc(head.column_mask % (1u << column));
        bool has_entry = i < block.height && head.column_mask >> column & 1;
        Values{plan.values, source.csr.values.size}.set_bits(
            first_part(area) + k * WARP,
            has_entry ? source.csr.values.bits(source.entry_of(block, i, j)) : value_bits{});
        auto residual =
            int8_t(has_entry && head.is_mirrored ? source.residual(block, image, i, j) : 0);
        if (k == 0)
            head.first_residual = residual;
        else
            residuals |= uint64_t(uint8_t(residual)) << 8 * (k - 1);
    }
    for (int word = 0; word < words; word++)
        plan.residuals[first_part(words) + word * WARP] = uint32_t(residuals >> 32 * word);
    plan.heads[thread_index()] = head;
}

template <typename Value, int HEIGHT>
struct MirrorWorker {
    using Sum = SumOf<Value>;
    using Sums = Chunk<Sum, HEIGHT, alignof(Sum)>;
    static constexpr int AREA = HEIGHT * HEIGHT, WORDS = residual_words(HEIGHT);

    // Each thread has HEIGHT consecutive terms for y.
    struct Terms {
        Sum sums[TILE_BLOCKS * HEIGHT];
        int rows[TILE_BLOCKS * HEIGHT];
    };

    const MirrorPlan &plan;
    const Value *x;
    const Output<Sum> &output;
    Terms &terms;

    // A transposed entry's product is conj(value * conj(x)) if the symmetry conjugates.
    __device__ Sum conjugate_if_hermitian(Sum number) const {
        return plan.symmetry & HERMITIAN ? conjugate_of(number) : number;
    }

    __device__ void set_terms(int thread, const Sums &sums, int top, int height) const {
#pragma unroll
        for (int i = 0; i < HEIGHT; i++) {
            terms.sums[thread * HEIGHT + i] = sums[i];
            terms.rows[thread * HEIGHT + i] = i < height ? top + i : NO_ROW;
        }
    }

    // Adds up each run of lanes with the same rows, and adds the totals to y. The terms are
    // transposed first, so that neighbouring lanes add to the same sector.
    __device__ void add_runs(Sums sums, int top, int height, Sum factor) const {
        int key = height > 0 ? top : NO_ROW;
        bool starts_run = key != from_lane_below(key, 1) || height == 0;
        bool ends_run =
            (__ballot_sync(ALL_LANES, starts_run) >> 1 | 1u << (WARP - 1)) >> lane_id() & 1;
        set_terms(threadIdx.x, segmented_sum(sums, starts_run), top, ends_run ? height : 0);
        __syncwarp();
#pragma unroll
        for (int i = 0; i < HEIGHT; i++) {
            int term = (threadIdx.x - lane_id()) * HEIGHT + i * WARP + lane_id();
            if (int row = terms.rows[term]; row != NO_ROW)
                add_atomically(output.y + row, factor * terms.sums[term]);
        }
    }

    __device__ void add_mirrored_sums(Sums sums, BlockHead head) const {
        __syncthreads();
        set_terms(head.rank, sums, head.left, head.is_mirrored ? __popc(head.column_mask) : 0);
        __syncthreads();
        int height = 0;
#pragma unroll
        for (int i = 0; i < HEIGHT; i++) {
            sums[i] = conjugate_if_hermitian(terms.sums[threadIdx.x * HEIGHT + i]);
            height += terms.rows[threadIdx.x * HEIGHT + i] != NO_ROW;
        }
        add_runs(sums, terms.rows[threadIdx.x * HEIGHT], height,
                 plan.symmetry & SKEW_SYMMETRIC ? negated(output.alpha) : output.alpha);
    }

    __device__ void run() const {
        MatrixReader reader(plan.cache.cached_parts);
        BlockHead head = reader(plan.heads + thread_index());
        int top = load_cached(plan.tops + thread_index() / WARP);
        // The first lane's offset is 0, so no warp returns. The branch makes the compiler wait for
        // the head here, and then load x beside the values and not after them, which is 7% faster.
        if (!__any_sync(ALL_LANES, head.row_offset < (1 << ROW_OFFSET_BITS) - 1))
            return;
        Value values[AREA], row_x[HEIGHT], column_x[HEIGHT];
        uint32_t words[WORDS + 1];
#pragma unroll
        for (int k = 0; k < AREA; k++)
            values[k] =
                reader(static_cast<const Value *>(plan.values) + first_part(AREA) + k * WARP);
#pragma unroll
        for (int word = 0; word < WORDS; word++)
            words[word] = reader(plan.residuals + first_part(WORDS) + word * WARP, plan.residuals);
        top += head.row_offset;
#pragma unroll
        for (int i = 0; i < HEIGHT; i++) {
            column_x[i] = load_cached(x + head.left + i, head.column_mask >> i & 1);
            row_x[i] = load_cached(x + top + i, i < int(head.height));
        }
        Sums sums = {}, mirrored_sums = {};
#pragma unroll
        for (int k = 0; k < AREA; k++) {
            int i = k % HEIGHT, j = k / HEIGHT;
            int residual =
                k == 0 ? head.first_residual : int8_t(words[(k - 1) / 4] >> (k + 3) % 4 * 8);
            sums[i] += product(values[k], column_x[j]);
            mirrored_sums[j] +=
                Sum(plus_residual(values[k], residual)) * conjugate_if_hermitian(Sum(row_x[i]));
        }
        add_runs(sums, top, head.height, output.alpha);
        add_mirrored_sums(mirrored_sums, head);
    }
};

template <typename Value, int HEIGHT>
__global__ void __launch_bounds__(TILE_BLOCKS, blocks_that_fit(TILE_BLOCKS, 9))
    multiply_tiles(MirrorPlan plan, const Value *x, Output<SumOf<Value>> output) {
    using Worker = MirrorWorker<Value, HEIGHT>;
    __shared__ typename Worker::Terms terms;
    Worker{plan, x, output, terms}.run();
}

template <typename Value>
auto kernel_of_height([[maybe_unused]] int height) {
    if constexpr (std::is_floating_point_v<Value>)
        if (height > 1)
            return height == 2 ? multiply_tiles<Value, 2> : multiply_tiles<Value, 3>;
    return multiply_tiles<Value, 1>;
}

struct MirrorLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        bool has_residuals = keeps_mirror_residuals(&survey);
        plan.height = supernode_height(&survey);
        plan.symmetry = survey.values.symmetry;
        Arena scratch;
        Supernodes nodes = find_supernodes(a, plan.height, survey.empty_rows > 0, scratch);
        Source source = {a,  nodes, a.type, plan.symmetry, has_residuals ? MIRROR_RESIDUAL_BITS : 1,
                         {}, {}};
        int64_t masks = nodes.items / WARP + 1;
        int *has_wide_gap;
        scratch.reserve_zeroed(has_wide_gap);
        scratch.reserve(source.kept_masks, masks);
        source.kept_before = scratch.allocate<int64_t>(masks + 1);
        for_each<mark_kept_blocks>(masks * WARP, source);
        plan.tile_count = int(ceil_div(lengths_to_offsets(source.kept_before, masks), TILE_BLOCKS));

        int64_t blocks = int64_t(plan.tile_count) * TILE_BLOCKS;
        int64_t value_bytes = plan.height * plan.height * type_size(a.type);
        int64_t words = has_residuals ? residual_words(plan.height) : 0;
        memory.reserve(plan.tops, blocks / WARP);
        memory.reserve(plan.heads, blocks);
        memory.reserve(plan.values, blocks, value_bytes);
        if (words > 0)
            memory.reserve(plan.residuals, blocks * words);
        memory.allocate();
        enqueue(nullptr, store_tiles, {plan.tile_count, TILE_BLOCKS}, source, plan, has_wide_gap);
        if (download(has_wide_gap))
            decline("thousands of consecutive rows have no entries of their own");
        bytes = blocks / WARP * sizeof *plan.tops +
                blocks * (sizeof(BlockHead) + value_bytes + words * sizeof *plan.residuals);
        plan.cache = choose_cache_policy(&survey, bytes);
    }

    void run(const spb_problem &problem) const override {
        CHECKED(gpu_scale_y, &problem);
        with_value_type(problem.a->type, [&](auto value) {
            enqueue(problem.stream, kernel_of_height<decltype(value)>(plan.height),
                    {plan.tile_count, TILE_BLOCKS}, plan, problem.x, problem);
        });
    }

    MirrorPlan plan = {};
};

Layout *create() {
    return new MirrorLayout;
}

} // namespace spmv::mirror
