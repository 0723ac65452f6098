// Updates a layout's copy of the values in place. The origin of a stored value is its position in
// CSR, counted from 1, with 0 for padding.
#include "kernels/cuda/layout/layout.cuh"

#include <memory>

namespace origins {

constexpr int THREADS = 256, WORDS_PER_THREAD = 4, WORD_BYTES = sizeof(uint4);

// Finds a byte of the copy by the offset that it would have without the gaps.
__device__ char *locate(ValueCopy copy, int64_t offset) {
    return static_cast<char *>(copy.start) + offset + offset / copy.run_bytes * copy.gap_bytes;
}

__device__ void number_value(int64_t entry, Values values, int shift, int bits) {
    values.set_bits(entry, {uint64_t(entry + 1) >> shift & ((uint64_t(1) << bits) - 1), 0});
}

__device__ void read_number(int64_t place, ValueCopy copy, int size, int shift, uint32_t *origins) {
    origins[place] |= uint32_t(Values{locate(copy, place * size), size}.bits(0).low << shift);
}

// A thread writes whole words, and has the loads for several of them in flight.
template <typename Bits>
__global__ void __launch_bounds__(THREADS)
    gather_words(int64_t words, ValueCopy copy, const uint32_t *__restrict__ origins,
                 const Bits *__restrict__ values) {
    constexpr int PER_WORD = WORD_BYTES / sizeof(Bits);
    using Origins = Chunk<uint32_t, PER_WORD>;
    Origins sources[WORDS_PER_THREAD];
    Bits parts[WORDS_PER_THREAD][PER_WORD];
    int64_t first = int64_t(blockIdx.x) * THREADS * WORDS_PER_THREAD + threadIdx.x;
#pragma unroll
    for (int k = 0; k < WORDS_PER_THREAD; k++)
        sources[k] =
            reinterpret_cast<const Origins *>(origins)[min(first + k * THREADS, words - 1)];
#pragma unroll
    for (int k = 0; k < WORDS_PER_THREAD; k++)
#pragma unroll
        for (int i = 0; i < PER_WORD; i++)
            parts[k][i] = sources[k][i] ? values[sources[k][i] - 1] : Bits{};
#pragma unroll
    for (int k = 0; k < WORDS_PER_THREAD; k++) {
        uint4 bits;
        memcpy(&bits, parts[k], sizeof bits);
        if (int64_t word = first + k * THREADS; word < words)
            __stcs(reinterpret_cast<uint4 *>(locate(copy, word * WORD_BYTES)), bits);
    }
}

__device__ void scatter_value(int64_t place, ValueCopy copy, const uint32_t *origins, Values csr) {
    if (origins[place])
        csr.copy(origins[place] - 1, Values{locate(copy, place * csr.size), csr.size}, 0);
}

} // namespace origins

value_map find_origins(Layout *(*create)(), const spb_matrix &csr, matrix_survey survey,
                       Arena &memory) {
    if (csr.nnz >= UINT32_MAX)
        decline("the positions of the values need more than 32 bits");
    // A layout that encodes the values gets the numbers widened. Without their two highest bits
    // they are finite, and so survive that.
    bool is_encoded = survey.storage != csr.type;
    int size = int(type_size(survey.storage)), bits = min(8 * size, 32) - (is_encoded ? 2 : 0);
    Arena scratch;
    spb_matrix numbers = csr;
    value_span digits = {SPB_DEVICE, survey.storage, nullptr, csr.nnz};
    scratch.reserve(digits.data, is_encoded ? csr.nnz : 0, size);
    numbers.values = scratch.allocate<char>(csr.nnz * type_size(csr.type));
    if (!is_encoded)
        digits.data = numbers.values;
    survey.finds_origins = true;
    value_map map = {SPB_DEVICE, SPB_I32, 0, nullptr, nullptr};
    // A half holds only 16 bits of its position, so halves take two builds.
    for (int shift = 0; shift < bits_below(csr.nnz + 1); shift += bits) {
        std::unique_ptr<Layout> layout(create());
        for_each<origins::number_value>(csr.nnz, Values{digits.data, size}, shift, bits);
        if (is_encoded)
            CHECKED(span_round, digits, digits.type, span_of_values(&numbers), nullptr, nullptr);
        layout->build(numbers, survey);
        if (shift == 0) {
            map.count = layout->value_copy.runs * layout->value_copy.run_bytes / size;
            memory.reserve_zeroed(map.origins, round_up(map.count, origins::WORD_BYTES), 4);
            memory.allocate();
        }
        for_each<origins::read_number>(map.count, layout->value_copy, size, shift, map.origins);
        spb_error error;
        throw_if_failed(gpu_wait(&error), &error);
    }
    return map;
}

// The last word may reach past the values, into the padding that an Arena gives each array.
void gather_values(const value_map &map, ValueCopy copy, const spb_problem &problem) {
    using namespace origins;
    size_t size = type_size(problem.a->type);
    int64_t words = ceil_div(map.count * size, WORD_BYTES);
    auto gather_as = [&](auto bits) {
        enqueue(problem.stream, gather_words<decltype(bits)>,
                {ceil_div(words, THREADS * WORDS_PER_THREAD), THREADS}, words, copy, map.origins,
                problem.a->values);
    };
    size == 16  ? gather_as(uint4{})
    : size == 8 ? gather_as(uint64_t{})
    : size == 4 ? gather_as(uint32_t{})
                : gather_as(uint16_t{});
}

void scatter_values(const value_map &map, ValueCopy copy, const spb_problem &problem,
                    void *values) {
    for_each_on<origins::scatter_value>(problem.stream, map.count, copy, map.origins,
                                        Values{values, int(type_size(problem.a->type))});
}
