// Every SpMM layout derives from this one, which takes x and y of any width, order and alignment
// through the matrix, some columns at a time.
#pragma once

#include "kernels/cuda/spmm/subrows.cuh"

namespace spmm {

class PassLayout : public Layout {
  protected:
    virtual void build_matrix(const spb_matrix &a, const matrix_survey &survey) = 0;
    // Leaves partial sums for the rows that `split` lists.
    virtual void run_pass(const Pass &pass) const = 0;

    // `build_matrix` sets the following.
    SplitNodes split;
    bool needs_wide_x = false;  // x must be row-major, in whole aligned chunks.
    bool reads_columns = false; // A column-major x can stay as it is.
    bool stages_y = false;      // A column-major y is computed row-major, and then transposed.
    int pass_bytes = 1024; // A pass takes this much of a row of x, beyond which it gains nothing.

  private:
    void build(const spb_matrix &a, const matrix_survey &survey) final;
    void run(const spb_problem &problem) const final;

    int pass_columns = 0;
    void *partials = nullptr, *staged_x = nullptr, *staged_y = nullptr;
};

} // namespace spmm
