// Long rows over few columns. A block keeps a stripe of x's rows in shared memory, and takes pieces
// of the matrix's rows that lie in that stripe. Pieces of like length form a slice, which a warp
// takes in rounds.
#pragma once

#include "kernels/cuda/spmm/product.cuh"
#include "kernels/cuda/spmv/values/coding.cuh"

struct Stripes {
    static constexpr int WARPS = 32, PAIR = 2; // a pair of lanes takes a piece
    static constexpr int SLICE = WARP / PAIR;  // pieces
    static constexpr int ROUND = 4;            // entries of each piece
    static constexpr int AHEAD = 3;            // rounds that are prefetched
    static constexpr uint32_t NO_TARGET = ~0u;

    // One block's part of one stripe.
    struct Task {
        int32_t stripe, first_slices[WARPS + 1]; // of each warp, and one more
    };

    int64_t cols;
    int width;            // of a stripe. One more row, of zeros, serves the padding
    int32_t *first_tasks; // of each block, and one more
    Task *tasks;
    int64_t *first_rounds; // of each slice, and one more
    Target *targets;       // [slice][piece]
    uint16_t *slots;       // [round][piece][entry]: columns within the stripe
    void *values;          // likewise
};

class StripeProduct : public Product {
  public:
    spb_status build(const spb_matrix &a, const spmm_survey &found, const spmm_choice &how,
                     spb_error *error) override;
    spb_status run(const Pass &pass, spb_error *error) const override;

  private:
    spb_status allow_shared_memory(spb_type type, spb_error *error) const;

    Stripes stripes = {};
    int blocks = 0;
    Arena slice_memory, entry_memory;
};
