// An order in which to visit the rows of a square matrix, such that rows which are close in its
// graph are close in time. They then find each other's rows of x in the caches. y keeps its order.
#pragma once

#include "device/runtime/primitives.cuh"
#include "kernels/cuda/spmm/pieces.cuh"

class ClusterOrder {
  public:
    spb_status find(const spb_matrix &csr, const Nodes &nodes, spb_error *error);
    const uint32_t *order() const {
        return sorted.origins;
    }

  private:
    SortedKeys<uint64_t> sorted;
};
