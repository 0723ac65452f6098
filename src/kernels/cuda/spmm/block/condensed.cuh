// Each window of 8 rows as a dense block: the columns that any of them has, with zeros in the gaps.
#pragma once

#include "kernels/cuda/spmm/block/block_rows.cuh"

class CondensedWindows {
  public:
    static constexpr int HEIGHT = 8;
    BlockRows rows = {};
    int64_t *offsets = nullptr, columns = 0;

    spb_status build(const spb_matrix &csr, spb_error *error);

  private:
    Arena memory;
};

// The share of the blocks' places that would hold an entry, from a sample.
spb_status sample_window_density(const spb_matrix &csr, double *density, spb_error *error);
