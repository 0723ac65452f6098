// Takes x and y of any width, layout and alignment through a Product, some columns at a time.
#pragma once

#include "kernels/cuda/spmm/product.cuh"

class Passes {
  public:
    int64_t workspace_bytes = 0;

    // With `stages_y`, a column-major y is computed row-major, and then transposed.
    spb_status reserve(const spb_problem &problem, const Product &product, bool stages_y,
                       spb_error *error);
    spb_status run(const spb_problem &problem, const Product &product, spb_error *error) const;

  private:
    spb_status run_one(Pass pass, const Product &product, spb_error *error) const;

    Arena memory;
    int capacity = 0; // columns of a pass
    int64_t x_rows = 0, y_rows = 0;
    void *partials = nullptr, *staged_x = nullptr, *staged_y = nullptr;
};

// y = beta y: the whole problem when A has no entries.
spb_status scale_columns(const spb_problem &problem, spb_error *error);
