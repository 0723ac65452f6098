// Clusters grow from scattered seeds, one step of the graph in each round. Regions then grow in
// the same way, one cluster in each round.
#include "kernels/cuda/spmm/tile/clusters.cuh"

namespace {

constexpr int ROUNDS = 12, NEIGHBOURS = 8, UNITS_PER_SEED = 64;

// The round in which a unit was reached, above the seed that reached it. The least label wins, so
// the outcome does not depend on the order of the threads.
using Label = unsigned long long;
constexpr Label UNREACHED = ~Label(0);

__device__ uint32_t seed_of(Label label, uint32_t unit) {
    return label == UNREACHED ? unit : uint32_t(label);
}

// A unit is a row, or a cluster under the number of its seed.
struct Growth {
    Label *labels;
    const Label *clusters; // null while those are growing

    __device__ uint32_t unit_of(int64_t row) const {
        return clusters ? seed_of(clusters[row], uint32_t(row)) : uint32_t(row);
    }
};

__global__ void plant_seeds(int64_t rows, Growth growth) {
    if (int64_t row = thread_index(); row < rows) {
        value_bits key = {uint64_t(row), growth.clusters != nullptr};
        uint64_t hash = VALUE_HASH(key);
        hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
        growth.labels[row] = (hash >> 32) % UNITS_PER_SEED == 0 ? Label(row) : UNREACHED;
    }
}

__global__ void grow(int64_t rows, Matrix csr, Growth growth, unsigned round) {
    int64_t row = thread_index();
    if (row >= rows || growth.labels[growth.unit_of(row)] >> 32 < round)
        return;
    int64_t first = csr.offsets[row], length = csr.row_length(row);
    int asked = int(min(length, int64_t(NEIGHBOURS)));
    Label least = UNREACHED;
#pragma unroll
    for (int i = 0; i < NEIGHBOURS; i++)
        if (i < asked) {
            int64_t at = first + (length > NEIGHBOURS ? (length - 1) * i / (NEIGHBOURS - 1) : i);
            least = min(least, growth.labels[growth.unit_of(csr.col_index[at])]);
        }
    if (least >> 32 < round)
        atomicMin(growth.labels + growth.unit_of(row), Label(round) << 32 | uint32_t(least));
}

__global__ void list_keys(int64_t count, Nodes nodes, const Label *clusters, const Label *regions,
                          int row_bits, uint64_t *keys, uint32_t *origins) {
    int64_t node = thread_index();
    if (node >= count)
        return;
    auto row = uint32_t(nodes.first_row(node));
    uint32_t cluster = seed_of(clusters[row], row);
    keys[node] = uint64_t(seed_of(regions[cluster], cluster)) << row_bits | cluster;
    origins[node] = uint32_t(node);
}

spb_status spread(const spb_matrix &csr, Growth growth, spb_error *error) {
    RETURN_IF_FAILED(launch_over(plant_seeds, csr.rows, nullptr, error, growth));
    for (unsigned round = 1; round <= ROUNDS; round++)
        RETURN_IF_FAILED(launch_over(grow, csr.rows, nullptr, error, csr, growth, round));
    return SPB_OK;
}

} // namespace

spb_status ClusterOrder::find(const spb_matrix &csr, const Nodes &nodes, spb_error *error) {
    DeviceArray<Label> labels;
    RETURN_IF_FAILED(labels.alloc(2 * csr.rows, error));
    Label *clusters = labels.data(), *regions = clusters + csr.rows;
    RETURN_IF_FAILED(spread(csr, {clusters, nullptr}, error));
    RETURN_IF_FAILED(spread(csr, {regions, clusters}, error));
    int row_bits = bits_below(csr.rows);
    RETURN_IF_FAILED(sorted.alloc(nodes.count, error));
    RETURN_IF_FAILED(launch_over(list_keys, nodes.count, nullptr, error, nodes, clusters, regions,
                                 row_bits, sorted.keys, sorted.origins));
    return sorted.sort(2 * row_bits, error);
}
