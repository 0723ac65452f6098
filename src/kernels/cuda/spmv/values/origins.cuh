// Where in CSR each of a layout's stored values came from, so that new values can take their place.
#pragma once

#include "kernels/cuda/spmv/layout.cuh"

class Origins {
  public:
    bool are_known() const {
        return known;
    }

    // Builds a scratch layout from values that are their own positions, and reads those back. So
    // set-up pays nothing for updates, but a layout must place its values alike in every build.
    spb_status find(Layout *(*new_layout)(), const spb_matrix &csr, survey found, spb_error *error);

    // These two only enqueue their work. `csr` gives the values' type and array.
    spb_status store(const spb_matrix &csr, StoredValues stored, void *stream,
                     spb_error *error) const;
    spb_status read_back(StoredValues stored, const spb_matrix &csr, void *stream,
                         spb_error *error) const;

  private:
    DeviceArray<uint32_t> positions; // counted from 1, with 0 for padding
    bool known = false;
};
