// The `stripe` layout, for long rows over few columns, as counts and pruned weights have. The
// simple kernel reads each x through the L2, a sector for a value. Here a block copies a stripe of
// x to shared memory, where scattered reads are cheap and a column needs only 16 bits (as in
// "Explicit caching HYB", arXiv:2204.06666). Segments are padded to octets of 8 entries, a lane
// sums an octet, and every block gets as many. A second launch adds up each row's parts, in order.
#include "kernels/cuda/spmv/lane_data.cuh"
#include "kernels/cuda/spmv/stripe/stripes.cuh"

namespace spmv::stripe {

constexpr int THREADS = 1024, OCTET = 8, COLUMN_BYTES = OCTET * sizeof(uint16_t);
// This flag in a column says that the entry is read from CSR.
constexpr unsigned EXCEPTION = WIDEST_STRIPE + 1;

// A round is the 32 octets that a warp takes together.
struct alignas(8) Round {
    int32_t first_segment;
    uint32_t ends; // A bit marks each octet that is its segment's last.
};

// Padding has the column `width`, for which shared memory holds 0.
struct StripePlan : ColumnStripes {
    int blocks, round_count;
    cache_policy cache;
    int64_t *first_octets;  // These are each segment's offsets into the octets.
    int32_t *first_entries; // Each segment starts at this entry of CSR.
    Round *rounds;
    char *round_data; // A round has its stored values, then its columns within the stripe.
    Codebook book;

    // A segment's sum within a round lies at segment + round.
    __device__ PartRange parts_of(int64_t segment) const {
        return {int(segment + first_octets[segment] / WARP),
                int(segment + (first_octets[segment + 1] - 1) / WARP + 1)};
    }
};

__device__ void measure_segments(int64_t number, Matrix csr, StripePlan plan) {
    Segment segment = plan.find_segment(csr, number);
    plan.first_entries[number] = int(segment.first_entry);
    plan.first_octets[number] = max(segment.entries + OCTET - 1, int64_t(OCTET)) / OCTET;
}

__device__ void store_octets(int64_t octet, Matrix csr, StripePlan plan, int stored_size,
                             Counter *exceptions) {
    int64_t segments = int64_t(plan.rows) * plan.stripes;
    int64_t segment = first_where(
        0, segments, [&](int64_t number) { return plan.first_octets[number + 1] > octet; });
    bool exists = segment < segments;
    unsigned ends = __ballot_sync(ALL_LANES, exists && plan.first_octets[segment + 1] == octet + 1);
    if (lane_id() == 0)
        plan.rounds[octet / WARP] = {int(segment), ends};
    if (!exists)
        return;
    int64_t first_column = segment / plan.rows * plan.width,
            end = csr.offsets[segment % plan.rows + 1];
    int64_t first = plan.first_entries[segment] + (octet - plan.first_octets[segment]) * OCTET;
    int value_bytes = OCTET * stored_size;
    char *data = plan.round_data + octet / WARP * WARP * (value_bytes + COLUMN_BYTES);
    auto *columns = reinterpret_cast<uint16_t *>(data + WARP * value_bytes) + lane_id() * OCTET;
#pragma unroll 1 // Unrolled, this loop takes minutes to compile.
    for (int k = 0; k < OCTET; k++) {
        int64_t column = first + k < end ? csr.col_index[first + k] - first_column : plan.width;
        value_bits stored_value = {};
        columns[k] = uint16_t(min(column, int64_t(plan.width)));
        if (column < plan.width && !plan.book.encode(csr.values.bits(first + k), &stored_value)) {
            stored_value = {};
            columns[k] = uint16_t(EXCEPTION | plan.width);
            count_up(exceptions);
        }
        Values{locate_in_lane(data, lane_id(), value_bytes, k * stored_size), stored_size}.set_bits(
            0, stored_value);
    }
}

template <typename Value, typename Stored>
struct StripeWorker {
    using Sum = SumOf<Value>;
    using ValueDecoder = Decoder<Value, Stored>;
    static constexpr int VALUE_BYTES = OCTET * ValueDecoder::BYTES;
    // This many rounds are in flight together.
    static constexpr int BATCH = VALUE_BYTES > 64 ? 1 : VALUE_BYTES > 16 ? 2 : 3;

    struct RoundData {
        Round round;
        LaneData<VALUE_BYTES> values;
        LaneData<COLUMN_BYTES> columns;
    };

    const StripePlan &plan;
    const Matrix &csr;
    const Value *x;
    ValueDecoder decoder;
    Value *stripe_x;
    int first_octet = 0, end_octet = 0; // These bound the block's part of the current stripe.

    __device__ bool has_octet(int round) const {
        return unsigned(round * WARP + lane_id() - first_octet) < unsigned(end_octet - first_octet);
    }

    __device__ void load(int first_round, RoundData (&batch)[BATCH]) const {
        MatrixReader reader(plan.cache.cached_parts, first_round / BATCH);
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            int round = first_round + k;
            const char *data =
                plan.round_data + size_t(round) * WARP * (VALUE_BYTES + COLUMN_BYTES);
            batch[k].round = reader(plan.rounds + round, round * WARP < end_octet);
            batch[k].columns.load(reader, data + WARP * VALUE_BYTES, has_octet(round));
            batch[k].values.load(reader, data, has_octet(round));
        }
    }

    __device__ Sum sum_exceptions(const LaneData<COLUMN_BYTES> &columns, int segment,
                                  int round) const {
        unsigned marks = 0;
#pragma unroll
        for (int k = 0; k < OCTET; k++)
            marks |= columns.bits(16 * k + 15, 1) << k;
        int64_t first = plan.first_entries[segment] +
                        (round * WARP + lane_id() - plan.first_octets[segment]) * OCTET;
        Sum sum = {};
        for (; marks; marks &= marks - 1) {
            int64_t entry = first + __ffs(marks) - 1;
            sum += product(static_cast<const Value *>(csr.values.array)[entry],
                           x[csr.col_index[entry]]);
        }
        return sum;
    }

    __device__ void sum_round(int round, const RoundData &data) const {
        Sum sum = {};
#pragma unroll
        for (int k = 0; k < OCTET; k++)
            sum += decoder(data.values.template item<Stored>(k)) *
                   Sum(stripe_x[data.columns.bits(16 * k, ValueDecoder::HAS_EXCEPTIONS ? 15 : 16)]);
        int segment = data.round.first_segment + __popc(data.round.ends & lanes_below());
        const uint32_t *words = data.columns.words;
        if (ValueDecoder::HAS_EXCEPTIONS &&
            (words[0] | words[1] | words[2] | words[3]) & EXCEPTION * 0x10001)
            sum += sum_exceptions(data.columns, segment, round);
        // A lane outside the block's range belongs to another segment, whose sum it does not store.
        sum = segmented_sum(sum, data.round.ends << 1 >> lane_id() & 1);
        if (has_octet(round) && (data.round.ends | 1u << (WARP - 1)) >> lane_id() & 1)
            static_cast<Sum *>(plan.parts)[int64_t(segment) + round] = sum;
    }

    // The first loads of the matrix are in flight while x is copied.
    __device__ void sum_stripe(int stripe) const {
        int round = first_octet / WARP + threadIdx.x / WARP * BATCH,
            first_column = stripe * plan.width;
        RoundData batch[BATCH];
        load(round, batch);
        __syncthreads();
        copy_to_shared(stripe_x, x + first_column, min(plan.width, plan.cols - first_column));
        __syncthreads();
        while (round * WARP < end_octet) {
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                sum_round(round + k, batch[k]);
            round += blockDim.x / WARP * BATCH;
            load(round, batch);
        }
    }
};

template <typename Value, typename Stored>
__global__ void __launch_bounds__(THREADS)
    multiply_stripes(StripePlan plan, Matrix csr, const Value *x) {
    using ValueDecoder = Decoder<Value, Stored>;
    extern __shared__ uint4 shared_memory[];
    auto *dictionary = reinterpret_cast<SumOf<Value> *>(shared_memory);
    StripeWorker<Value, Stored> worker = {
        plan, csr, x, ValueDecoder{plan.book, dictionary},
        reinterpret_cast<Value *>(dictionary + ValueDecoder::SHARED_VALUES)};
    int first_round = int(int64_t(plan.round_count) * blockIdx.x / plan.blocks);
    int end = int(int64_t(plan.round_count) * (blockIdx.x + 1) / plan.blocks) * WARP;
    worker.decoder.load_dictionary();
    if (threadIdx.x == 0)
        worker.stripe_x[plan.width] = Value{};
    worker.end_octet = first_round * WARP;
    for (int stripe = plan.rounds[first_round].first_segment / plan.rows;
         stripe < plan.stripes && worker.end_octet < end; stripe++) {
        worker.first_octet = worker.end_octet;
        worker.end_octet = min(end, int(plan.first_octets[int64_t(stripe + 1) * plan.rows]));
        worker.sum_stripe(stripe);
    }
}

struct StripeLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override {
        int stored_size = coding_bytes(survey.values.coding, a.type);
        int64_t segments = plan.cut(survey), most_rounds = (a.nnz / OCTET + segments) / WARP + 1;
        Counter *exceptions;
        memory.reserve_zeroed(exceptions);
        memory.reserve(plan.first_octets, segments + 1);
        memory.reserve(plan.first_entries, segments);
        memory.reserve(plan.rounds, most_rounds);
        memory.reserve(plan.round_data, most_rounds * WARP, OCTET * stored_size + COLUMN_BYTES,
                       survey.finds_origins);
        memory.reserve(plan.parts, segments + most_rounds, type_size(type_of_result(a.type)));
        plan.book = allocate_with_codebook(survey, memory);
        for_each<measure_segments>(segments, a, plan);
        int64_t octets = lengths_to_offsets(plan.first_octets, segments);
        plan.round_count = int(ceil_div(octets, WARP));
        plan.blocks = int(min64(survey.gpu.multiprocessors, plan.round_count));
        value_copy = {plan.round_data, WARP * OCTET * stored_size, plan.round_count,
                      WARP * COLUMN_BYTES};
        // With wide values, half the threads already keep the memory busy, and are faster.
        threads = stored_size >= 4 ? THREADS / 2 : THREADS;
        for_each<store_octets>(int64_t(plan.round_count) * WARP, a, plan, stored_size, exceptions);
        bytes = octets * (OCTET * stored_size + COLUMN_BYTES) +
                download(exceptions) * 2 * SECTOR_BYTES + plan.round_count * sizeof(Round) +
                segments * sizeof *plan.first_octets +
                (segments + plan.round_count) * type_size(type_of_result(a.type));
        plan.cache = choose_cache_policy(&survey, bytes);
        with_coding(a.type, plan.book.coding, [&](auto value, auto stored_value) {
            CHECKED(allow_all_shared_memory,
                    multiply_stripes<decltype(value), decltype(stored_value)>);
        });
    }

    void run(const spb_problem &problem) const override {
        with_coding(problem.a->type, plan.book.coding, [&](auto value, auto stored_value) {
            using Value = decltype(value);
            using Stored = decltype(stored_value);
            using Sum = SumOf<Value>;
            size_t shared = (plan.width + 1) * sizeof(Value) +
                            Decoder<Value, Stored>::SHARED_VALUES * sizeof(Sum);
            enqueue(problem.stream, multiply_stripes<Value, Stored>,
                    {plan.blocks, dim3(threads), shared}, plan, *problem.a, problem.x);
            add_up_rows<Sum>(plan, problem);
        });
    }

    StripePlan plan = {};
    int threads = 0;
};

Layout *create() {
    return new StripeLayout;
}

} // namespace spmv::stripe
