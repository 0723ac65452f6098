// A way to multiply one matrix by some columns, with whatever was built for it on the GPU.
#pragma once

#include "kernels/cuda/spmm/pieces.cuh"
#include "kernels/cuda/spmv/layout.cuh"

struct Product {
    int64_t bytes = 0;  // of the matrix, read by one pass
    int64_t stored = 0; // values, with padding
    SplitNodes split;
    bool needs_wide_x = false;  // row-major, in whole aligned chunks
    bool reads_columns = false; // takes a column-major x as it is
    bool copies_values = true;  // else it reads those of each pass
    int pass_bytes =
        1024; // of a row of x, at most. Beyond this, another pass costs next to nothing

    virtual ~Product() = default;
    virtual spb_status build(const spb_matrix &a, const spmm_survey &found, const spmm_choice &how,
                             spb_error *error) = 0;
    // Leaves the split rows to `split`.
    virtual spb_status run(const Pass &pass, spb_error *error) const = 0;
};

Product *new_tile_product();
Product *new_stripe_product();
Product *new_bsr_product();
Product *new_tensor_product();

inline Product *new_product(spmm_layout layout) {
    return layout == SPMM_TENSOR    ? new_tensor_product()
           : layout == SPMM_STRIPES ? new_stripe_product()
           : layout == SPMM_BLOCKS  ? new_bsr_product()
                                    : new_tile_product();
}

// Whether the code that this GPU runs has the tensor cores' instruction.
spb_status has_tensor_kernel(bool *has, spb_error *error);
