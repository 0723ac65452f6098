// The `patch`, `supernode` and `trimmed` layouts. The simple kernel reads a 32-bit column for every
// entry, and gathers x through the caches. Here the items of the matrix's supernodes (PETSc's
// I-nodes) are cut into patches of nearly equal size, as in CSR5 (Liu and Vinter,
// arXiv:1503.05032). Like a subdomain with its halo, a patch lists the columns that it uses, and a
// block copies those values of x into slots of shared memory ("Explicit caching HYB",
// arXiv:2204.06666). An item then needs 10 to 12 bits for its slot and one to say that it ends its
// supernode, however far apart the columns are.
#pragma once

#include "kernels/cuda/layout/supernodes.cuh"
#include "kernels/cuda/spmv/patch/trimmed.cuh"
#include "kernels/cuda/spmv/split_rows.cuh"

namespace spmv::patch {

constexpr int PATCH_WARPS = 8, PATCH_THREADS = PATCH_WARPS * WARP, SLOT_BITS = 12;

// The first span's slots hold no x: slot 0 is 0, for padding. Then come the spans, which are
// aligned runs of this many columns; the strays, which are single columns; and the exceptions,
// which are single columns too, but are multiplied by their own values.
constexpr int SPAN = 16;

// Returns where a slot of a span lies in shared memory. Lanes are 16 items apart, so on a long run
// of columns they would otherwise all meet in one bank.
__device__ inline unsigned swizzled(unsigned slot) {
    return slot ^ slot / SPAN % SPAN;
}

// A thread takes this many consecutive items.
__host__ __device__ constexpr int items_per_thread(size_t value_size, int height) {
    return value_size > 8 || height > 1 ? 8 : 16;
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
    // A patch lists the rows of its supernodes up to the end of the one that it leaves open.
    __device__ int listed_rows(bool lists_rows) const {
        return lists_rows ? nodes + 2 : 0;
    }
    __device__ int single_columns() const {
        return strays + exceptions;
    }
    __device__ int list_length(bool lists_rows) const {
        return spans + single_columns() + listed_rows(lists_rows);
    }
    __device__ unsigned place_of(unsigned slot) const {
        return slot < (1u + spans) * SPAN ? swizzled(slot) : slot;
    }
};

struct alignas(4) PatchWarp {
    uint16_t nodes_before; // This many supernodes end in earlier warps.
    uint8_t last_thread;   // This is the block's last thread that has items.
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
    int count, height, shared_bytes;
    cache_policy cache;
    int prefetch_distance; // This is a few more patches than are in flight at a time.
    Patch *patches;
    uint32_t *order; // This gives each block its patch, unless it is null.
    // A patch lists the column at which each span, stray and exception starts. Unless its
    // supernodes are the matrix's rows in their order, it then lists their first rows.
    uint32_t *lists;
    unsigned list_words; // Each list has this much room.
    int index_bits;      // Each entry of a list takes this many bits.
    bool lists_rows;
    char *warp_data; // Each warp has its stored values, then its slots' low bytes.
    void *planes;
    void *exception_values;
    Codebook book;
    ExponentBook exponents;
    SplitRows split_rows;

    __device__ uint32_t *list_of(unsigned patch) const {
        return lists + size_t(patch) * list_words;
    }
    __device__ int exponent_planes() const {
        return max(exponents.bits - FEWEST_EXPONENT_BITS, 0);
    }
};

// Says where a block's arrays start in shared memory, counted in sums. The dictionary is at 0.
struct PatchMemory {
    int slots, sums, first_rows;

    __device__ PatchMemory(PatchHead head, int height, bool has_dictionary)
        : slots(has_dictionary ? DICTIONARY_SIZE + 1 : 0), sums(slots + head.slots()),
          first_rows(sums + head.nodes * height) {}
};

// Puts supernodes of one row in an order that makes the patches compact, unless their own is as
// good.
class RowSorter {
  public:
    // Reserves the supernodes' new arrays, and returns the bytes of `scratch` that `sort` needs.
    int64_t reserve(int64_t row_count, Arena &memory);
    void sort(const spb_matrix &a, int64_t patch_items, void *scratch, Supernodes &nodes);

  private:
    SortedKeys<uint32_t> order;
    int32_t *rows = nullptr;
    int64_t *starts = nullptr;
};

struct PatchLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override;
    void run(const spb_problem &problem) const override;

    // Sets `bytes` and the plan's arrays. The plan comes with its `height` and its exponents'
    // `bits`.
    void store_patches(const spb_matrix &a, const matrix_survey &survey);

    PatchPlan plan = {};
};

} // namespace spmv::patch
