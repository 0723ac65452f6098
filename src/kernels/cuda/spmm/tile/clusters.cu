// Orders the rows for `clusters`. Clusters grow from scattered seeds, one step of the graph in each
// round. Regions then grow in the same way, one cluster in each round.
#include "kernels/cuda/spmm/tile/tiles.cuh"

namespace spmm::tile {

constexpr int ROUNDS = 12, NEIGHBOURS = 8, UNITS_PER_SEED = 64;

// A label is the round in which a unit was reached, above the seed that reached it. The least label
// wins, so the outcome does not depend on the order of the threads.
using Label = unsigned long long;
constexpr Label UNREACHED = ~Label(0);

__device__ uint32_t seed_of(Label label, uint32_t unit) {
    return label == UNREACHED ? unit : uint32_t(label);
}

// A unit is a row, or a cluster under the number of its seed.
struct Growth {
    Label *labels;
    const Label *clusters; // This is null while the clusters themselves are growing.

    __device__ uint32_t unit_of(int64_t row) const {
        return clusters ? seed_of(clusters[row], uint32_t(row)) : uint32_t(row);
    }
};

__device__ void plant_seeds(int64_t row, Growth growth) {
    value_bits key = {uint64_t(row), growth.clusters != nullptr};
    uint64_t hash = VALUE_HASH(key);
    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
    growth.labels[row] = (hash >> 32) % UNITS_PER_SEED == 0 ? Label(row) : UNREACHED;
}

__device__ void grow(int64_t row, Matrix csr, Growth growth, unsigned round) {
    if (growth.labels[growth.unit_of(row)] >> 32 < round)
        return;
    int64_t first = csr.offsets[row], length = csr.row_length(row);
    int neighbours = int(min(length, int64_t(NEIGHBOURS)));
    Label least_label = UNREACHED;
#pragma unroll
    for (int i = 0; i < NEIGHBOURS; i++)
        if (i < neighbours) {
            int64_t entry = first + (length > NEIGHBOURS ? (length - 1) * i / (NEIGHBOURS - 1) : i);
            least_label = min(least_label, growth.labels[growth.unit_of(csr.col_index[entry])]);
        }
    if (least_label >> 32 < round)
        atomicMin(growth.labels + growth.unit_of(row), Label(round) << 32 | uint32_t(least_label));
}

__device__ void list_keys(int64_t node, Nodes nodes, const Label *clusters, const Label *regions,
                          int row_bits, uint64_t *keys, uint32_t *origins) {
    auto row = uint32_t(nodes.first_row(node));
    uint32_t cluster = seed_of(clusters[row], row);
    keys[node] = uint64_t(seed_of(regions[cluster], cluster)) << row_bits | cluster;
    origins[node] = uint32_t(node);
}

void spread(const spb_matrix &csr, Growth growth) {
    for_each<plant_seeds>(csr.rows, growth);
    for (unsigned round = 1; round <= ROUNDS; round++)
        for_each<grow>(csr.rows, csr, growth, round);
}

const uint32_t *order_by_clusters(const spb_matrix &csr, const Nodes &nodes,
                                  SortedKeys<uint64_t> &order) {
    Arena scratch;
    Label *clusters = scratch.allocate<Label>(2 * csr.rows), *regions = clusters + csr.rows;
    spread(csr, {clusters, nullptr});
    spread(csr, {regions, clusters});
    int row_bits = bits_below(csr.rows);
    CHECKED(order.alloc, nodes.count);
    for_each<list_keys>(nodes.count, nodes, clusters, regions, row_bits, order.keys, order.origins);
    CHECKED(order.sort, 2 * row_bits);
    return order.origins;
}

} // namespace spmm::tile
