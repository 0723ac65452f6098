// The `patch`, `supernode` and `mirror` layouts. The simple kernel reads a 32-bit column for every
// entry, and gathers x through the caches. Here the items of the matrix's supernodes (PETSc's
// I-nodes) are cut into patches of nearly equal size, as in CSR5 (Liu and Vinter,
// arXiv:1503.05032). Like a subdomain with its halo, a patch lists the columns that it uses, and a
// block copies those values of x into slots of shared memory ("Explicit caching HYB",
// arXiv:2204.06666). An item then needs 12 bits for its slot and one to say that it ends its
// supernode, however far apart the columns are. `mirror` keeps only the lower blocks, as PETSc's
// SBAIJ keeps one triangle.
#pragma once

#include "kernels/cuda/spmv/lane_data.cuh"
#include "kernels/cuda/spmv/split_rows.cuh"

namespace spmv::patch {

constexpr int PATCH_WARPS = 8, PATCH_THREADS = PATCH_WARPS * WARP, SLOT_CODE_BITS = 12;

// The first span's slots hold no x: slot 0 is 0, for padding. Then come the spans, which are
// aligned runs of this many columns; the strays, which are single columns; and the exceptions, each
// already multiplied by its own value.
constexpr int SPAN = 16;

// Returns where a slot of a span lies in shared memory. Lanes are 16 items apart, so on a long run
// of columns they would otherwise all meet in one bank.
__device__ inline unsigned swizzled(unsigned slot) {
    return slot ^ (slot >> 4 ^ slot >> 8) % SPAN;
}

// A thread takes this many consecutive items.
__host__ __device__ constexpr int items_per_thread(size_t value_size, int height, bool mirrors) {
    return value_size > 8 || height > 1 || mirrors ? 8 : 16;
}

struct alignas(16) PatchHead {
    int32_t first_node;
    uint32_t first_exception;
    uint16_t nodes; // This many supernodes end in the patch.
    uint16_t spans, strays, exceptions;

    __device__ int first_exception_slot() const {
        return (1 + spans) * SPAN + strays;
    }
    __device__ int slots() const {
        return first_exception_slot() + exceptions;
    }
    __device__ unsigned place_of(unsigned slot) const {
        return slot < (1u + spans) * SPAN ? swizzled(slot) : slot;
    }
};

struct alignas(4) PatchWarp {
    uint16_t nodes_before; // This many supernodes end in earlier warps.
    uint8_t lanes;         // This many lanes have items.
    bool ends_split : 1;   // The first supernode that ends here began in an earlier patch.
    bool leaves_open : 1;  // This is the last warp, and its supernode goes on in the next patch.
};

struct alignas(64) Patch {
    PatchHead head;
    PatchWarp warps[PATCH_WARPS];
    int32_t ended_first;           // The split supernode that ends here began in this patch.
    int32_t open_first, open_last; // The supernode that goes on spans these patches.
    uint32_t first_item;
};

struct PatchPlan {
    int count, height, node_count, shared_bytes;
    cache_policy cache;
    int prefetch_distance; // This is a few more patches than are in flight at a time.
    bool mirrors;
    symmetry_kind symmetry;
    Patch *patches;
    uint32_t *order;  // This gives each block its patch, unless it is null.
    int32_t *columns; // Each span, stray and exception starts at this column.
    char *warp_data;  // Each warp has its stored values, then its slots' codes.
    uint16_t *flags;  // A thread marks the items that end a supernode, then the mirrored ones.
    void *exception_values;
    int32_t *first_rows; // These are null unless the supernodes are taller than a row.
    Codebook book;
    SplitRows split_rows;
};

// Says where a block's arrays start in shared memory, counted in sums. The dictionary is at 0.
struct PatchMemory {
    int slots, sums, mirrored_sums, own_x, first_rows;

    __device__ PatchMemory(PatchHead head, int height, bool mirrors, bool has_dictionary)
        : slots(has_dictionary ? DICTIONARY_SIZE + 1 : 0), sums(slots + head.slots()),
          mirrored_sums(sums + head.nodes * height),
          own_x(mirrored_sums + (mirrors ? head.slots() : 0)),
          first_rows(own_x + (mirrors ? (head.nodes + 1) * height : 0)) {}
};

struct PatchLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override;
    void run(const spb_problem &problem) const override;

    // Sets `bytes` and the plan's arrays. The plan comes with its `height` and `mirrors`.
    void store_patches(const spb_matrix &a, const matrix_survey &survey);

    PatchPlan plan = {};
};

} // namespace spmv::patch
