#include "kernels/cuda/spmv/values/origins.cuh"

#include "device/runtime/untyped.cuh"

#include <memory>

namespace {

constexpr int THREADS = 256, WORDS_PER_THREAD = 4, WORD_BYTES = sizeof(uint4);

// Byte `at` of the stored values, as if nothing lay between their runs.
__device__ char *locate(StoredValues stored, int64_t at) {
    return static_cast<char *>(stored.start) + at + at / stored.run_bytes * stored.gap_bytes;
}

int64_t total_bytes(StoredValues stored) {
    return stored.runs * stored.run_bytes;
}

__global__ void number_values(int64_t count, Values values, int shift) {
    if (int64_t at = thread_index(); at < count)
        values.set_bits(at, {uint64_t(at + 1) >> shift, 0});
}

__global__ void collect_numbers(int64_t count, StoredValues stored, int size, int shift,
                                uint32_t *positions) {
    if (int64_t at = thread_index(); at < count)
        positions[at] |= uint32_t(Values{locate(stored, at * size), size}.bits(0).low << shift);
}

// A thread writes whole words, and has the loads for several of them in flight.
template <typename Bits>
__global__ void __launch_bounds__(THREADS)
    gather(int64_t words, StoredValues stored, const uint32_t *__restrict__ positions,
           const Bits *__restrict__ values) {
    constexpr int PER_WORD = WORD_BYTES / sizeof(Bits);
    struct alignas(PER_WORD < 4 ? 4 * PER_WORD : 16) Positions {
        uint32_t of[PER_WORD];
    } own[WORDS_PER_THREAD];
    Bits gathered[WORDS_PER_THREAD][PER_WORD];
    int64_t first = int64_t(blockIdx.x) * THREADS * WORDS_PER_THREAD + threadIdx.x;
#pragma unroll
    for (int k = 0; k < WORDS_PER_THREAD; k++)
        own[k] =
            reinterpret_cast<const Positions *>(positions)[min(first + k * THREADS, words - 1)];
#pragma unroll
    for (int k = 0; k < WORDS_PER_THREAD; k++)
#pragma unroll
        for (int i = 0; i < PER_WORD; i++)
            gathered[k][i] = own[k].of[i] ? values[own[k].of[i] - 1] : Bits{};
#pragma unroll
    for (int k = 0; k < WORDS_PER_THREAD; k++) {
        uint4 word;
        memcpy(&word, gathered[k], sizeof word);
        if (int64_t at = first + k * THREADS; at < words)
            __stcs(reinterpret_cast<uint4 *>(locate(stored, at * WORD_BYTES)), word);
    }
}

__global__ void scatter(int64_t count, StoredValues stored, const uint32_t *positions,
                        Values values) {
    if (int64_t at = thread_index(); at < count && positions[at])
        values.copy(positions[at] - 1, Values{locate(stored, at * values.size), values.size}, 0);
}

} // namespace

spb_status Origins::find(Layout *(*new_layout)(), const spb_matrix &csr, survey found,
                         spb_error *error) {
    if (csr.nnz >= UINT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "the positions of the values need more than 32 bits");
    int size = int(type_size(csr.type));
    DeviceArray<char> numbers;
    RETURN_IF_FAILED(numbers.alloc(csr.nnz * size, error));
    spb_matrix numbered = csr;
    numbered.values = numbers.data();
    found.clears_unused_values = true;
    // A half holds only 16 bits of its position, so halves take two builds.
    for (int shift = 0; shift < bits_below(csr.nnz + 1); shift += 8 * size) {
        std::unique_ptr<Layout> scratch(new_layout());
        RETURN_IF_FAILED(launch_over(number_values, csr.nnz, nullptr, error,
                                     Values{numbered.values, size}, shift));
        RETURN_IF_FAILED(scratch->build(numbered, found, error));
        int64_t bytes = total_bytes(scratch->stored);
        if (shift == 0)
            RETURN_IF_FAILED(positions.alloc_zeroed(round_up(bytes, WORD_BYTES) / size, error));
        RETURN_IF_FAILED(launch_over(collect_numbers, bytes / size, nullptr, error, scratch->stored,
                                     size, shift, positions.data()));
        RETURN_IF_FAILED(gpu_wait(error));
    }
    known = true;
    return SPB_OK;
}

// The last word may reach past the values, into the padding that an Arena gives each array.
spb_status Origins::store(const spb_matrix &csr, StoredValues stored, void *stream,
                          spb_error *error) const {
    int64_t words = ceil_div(total_bytes(stored), WORD_BYTES);
    auto gather_as = [&](auto bits) {
        using Bits = decltype(bits);
        return launch(gather<Bits>, {ceil_div(words, THREADS * WORDS_PER_THREAD), THREADS}, stream,
                      error, words, stored, positions.data(), static_cast<Bits *>(csr.values));
    };
    size_t size = type_size(csr.type);
    return size == 16  ? gather_as(uint4{})
           : size == 8 ? gather_as(uint64_t{})
           : size == 4 ? gather_as(uint32_t{})
                       : gather_as(uint16_t{});
}

spb_status Origins::read_back(StoredValues stored, const spb_matrix &csr, void *stream,
                              spb_error *error) const {
    int size = int(type_size(csr.type));
    return launch_over(scatter, total_bytes(stored) / size, stream, error, stored, positions.data(),
                       Values{csr.values, size});
}
