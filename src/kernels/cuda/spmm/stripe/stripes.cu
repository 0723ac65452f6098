// Multiplies in stripes.
#include "kernels/cuda/spmm/stripe/stripes.cuh"

namespace spmm::stripes {

constexpr int THREADS = WARPS * WARP;
constexpr int PAIR_BYTES = PAIR * WIDE_BYTES;

// Points at the entries that a lane's subrow has in one round.
template <typename Value>
struct Round {
    const Chunk<uint16_t, ROUND> *slots;
    const Chunk<Value, ROUND> *values;

    __device__ Round(const Stripes &stripes, int64_t round) {
        int64_t offset = round * SLICE + lane_id() / PAIR;
        slots = reinterpret_cast<decltype(slots)>(stripes.slots) + offset;
        values = static_cast<decltype(values)>(stripes.values) + offset;
    }
    __device__ void prefetch(int distance) const {
        prefetch_line(slots + distance * SLICE);
        prefetch_line(values + distance * SLICE);
    }
    __device__ void advance() {
        slots += SLICE;
        values += SLICE;
    }
};

// The whole block copies a stripe of x. Chunks beyond x's columns or rows become zeros.
template <typename Value, int ROW_BYTES>
__device__ void load_stripe(const Stripes &stripes, int stripe, DenseInput<Value> x, int columns,
                            uint4 *shared) {
    constexpr int CHUNKS = ROW_BYTES / WIDE_BYTES;
    int chunk = threadIdx.x % CHUNKS;
    MatrixReader reader(CACHE_PARTS);
    __syncthreads();
    for (int row = threadIdx.x / CHUNKS; row <= stripes.width; row += THREADS / CHUNKS)
        if (int64_t column = stripes.column_at(uint32_t(stripe) * stripes.width + row);
            row < stripes.width && column < stripes.cols && chunk * WIDE<Value> < columns)
            reader.copy_wide(reinterpret_cast<char *>(shared + row * CHUNKS + chunk),
                             x.address(uint32_t(column)) + chunk * WIDE_BYTES);
        else
            shared[row * CHUNKS + chunk] = {};
    finish_async_copies();
    __syncthreads();
}

// A lane has CHUNKS chunks of its subrow's row of y. Neighbouring pairs take theirs in different
// orders, so rows of x that fill all banks are read without conflicts, whichever rows those are.
template <typename Value, int CHUNKS>
__global__ void __launch_bounds__(THREADS)
    multiply_in_stripes(Stripes stripes, DenseInput<Value> x, DenseOutput<SumOf<Value>> output) {
    using Sum = SumOf<Value>;
    constexpr int COUNT = WIDE<Value>, ROW_BYTES = CHUNKS * PAIR_BYTES;
    extern __shared__ uint4 shared[];
    const char *rows_of_x = reinterpret_cast<char *>(shared);
    MatrixReader reader(0);
    int first_byte = lane_id() * WIDE_BYTES % ROW_BYTES, warp = threadIdx.x / WARP;
    for (int task = stripes.first_tasks[blockIdx.x]; task < stripes.first_tasks[blockIdx.x + 1];
         task++) {
        const int32_t *first_slices = stripes.tasks[task].first_slices;
        if (first_slices[0] == first_slices[WARPS])
            continue;
        int slice = first_slices[warp], end = first_slices[warp + 1];
        Round<Value> round(stripes, stripes.first_rounds[slice]);
        for (int distance = 0; distance < PREFETCHED_ROUNDS; distance++)
            round.prefetch(distance);
        load_stripe<Value, ROW_BYTES>(stripes, stripes.tasks[task].stripe, x, output.columns,
                                      shared);
        for (; slice < end; slice++) {
            Target target = stripes.targets[int64_t(slice) * SLICE + lane_id() / PAIR];
            auto rounds_left = int(stripes.first_rounds[slice + 1] - stripes.first_rounds[slice]);
            Chunk<Sum, COUNT> sums[CHUNKS] = {};
#pragma unroll 1
            for (; rounds_left > 0; rounds_left--, round.advance()) {
                auto slots = reader(round.slots);
                auto values = reader(round.values);
                round.prefetch(PREFETCHED_ROUNDS);
#pragma unroll
                for (int entry = 0; entry < ROUND; entry++)
#pragma unroll
                    for (int i = 0; i < CHUNKS; i++) {
                        int offset = (slots[entry] * ROW_BYTES + first_byte) ^ i * PAIR_BYTES;
                        sums[i].add_product(
                            Sum(values[entry]),
                            same_bits_as<Chunk<Value, COUNT>>(
                                *reinterpret_cast<const uint4 *>(rows_of_x + offset)));
                    }
            }
#pragma unroll
            for (int i = 0; i < CHUNKS; i++) {
                int column = (first_byte ^ i * PAIR_BYTES) / int(sizeof(Value));
                if (target.bits == NO_TARGET || column >= output.columns)
                    continue;
                if (target.bits & Target::PARTIAL)
                    output.template partial<COUNT>(target.bits ^ Target::PARTIAL, column) = sums[i];
                else
                    output.store(target.bits, column, sums[i]);
            }
        }
    }
}

template <typename Function>
void with_kernel(spb_type type, int row_bytes, Function function) {
    with_value_type(type, [&](auto value) {
        using Value = decltype(value);
        function(row_bytes == PAIR_BYTES       ? multiply_in_stripes<Value, 1>
                 : row_bytes == 2 * PAIR_BYTES ? multiply_in_stripes<Value, 2>
                                               : multiply_in_stripes<Value, 4>);
    });
}

void StripesLayout::allow_shared_memory(spb_type type) const {
    with_kernel(type, pass_bytes, [](auto kernel) { CHECKED(allow_all_shared_memory, kernel); });
}

void StripesLayout::run_pass(const Pass &pass) const {
    with_kernel(pass.type, pass_bytes, [&](auto kernel) {
        enqueue(pass.stream, kernel, {blocks, THREADS, size_t(stripes.width + 1) * pass_bytes},
                stripes, pass, pass);
    });
}

Layout *create() {
    return new StripesLayout;
}

} // namespace spmm::stripes
