// For long rows over few columns, as counts and pruned weights have: x is read from shared memory.
// The columns are cut into stripes that fit there, and a segment is one row within one stripe. All
// segments, stripe by stripe, are padded to octets of 8 entries. A lane sums an octet, a warp 32 at
// a time, and every block gets as many. A second launch adds up each row's parts, in order.
#include "device/runtime/primitives.cuh"
#include "kernels/cuda/spmv/stripe/stripes.cuh"
#include "kernels/cuda/spmv/values/lane_data.cuh"

namespace {

constexpr int THREADS = 1024, OCTET = 8, COLUMN_BYTES = OCTET * sizeof(uint16_t);
constexpr int LANES_PER_ROW = 4;                  // of the second launch
constexpr unsigned EXCEPTION = WIDEST_STRIPE + 1; // a flag in a column: the entry is read from CSR

// The 32 octets that a warp takes together.
struct alignas(8) Round {
    int32_t first_segment;
    uint32_t ends; // the octets that are their segment's last
};

struct StripePlan {
    int width; // of a stripe. Padding has this column, for which shared memory holds 0
    int rows, cols, stripes, blocks, round_count;
    cache_policy cache;
    int64_t *first_octets;  // of each segment, and one more
    int32_t *first_entries; // of each segment, in CSR
    Round *rounds;
    char *round_data; // the stored values, then the columns within the stripe
    void *parts;      // a segment's sum within a round, at segment + round
    Codebook book;
};

__global__ void measure_segments(int64_t segments, Matrix csr, StripePlan plan) {
    int64_t at = thread_index();
    if (at >= segments)
        return;
    Segment own = find_segment(csr, plan, at);
    plan.first_entries[at] = int(own.first);
    plan.first_octets[at] = max(own.entries + OCTET - 1, int64_t(OCTET)) / OCTET;
}

__global__ void store_octets(int64_t threads, Matrix csr, StripePlan plan, int stored_size,
                             unsigned long long *exceptions) {
    int64_t octet = thread_index(), segments = int64_t(plan.rows) * plan.stripes;
    if (octet >= threads)
        return;
    int64_t segment =
        first_where(0, segments, [&](int64_t at) { return plan.first_octets[at + 1] > octet; });
    bool exists = segment < segments;
    unsigned ends = __ballot_sync(ALL_LANES, exists && plan.first_octets[segment + 1] == octet + 1);
    if (lane_id() == 0)
        plan.rounds[octet / WARP] = {int(segment), ends};
    if (!exists)
        return;
    int64_t left = segment / plan.rows * plan.width, end = csr.offsets[segment % plan.rows + 1];
    int64_t first = plan.first_entries[segment] + (octet - plan.first_octets[segment]) * OCTET;
    int value_bytes = OCTET * stored_size;
    char *data = plan.round_data + octet / WARP * WARP * (value_bytes + COLUMN_BYTES);
    auto *columns = reinterpret_cast<uint16_t *>(data + WARP * value_bytes) + lane_id() * OCTET;
#pragma unroll 1 // or compiling takes minutes
    for (int k = 0; k < OCTET; k++) {
        int64_t column = first + k < end ? csr.col_index[first + k] - left : plan.width;
        value_bits stored = {};
        columns[k] = uint16_t(min(column, int64_t(plan.width)));
        if (column < plan.width && !plan.book.encode(csr.values.bits(first + k), &stored)) {
            stored = {};
            columns[k] = uint16_t(EXCEPTION | plan.width);
            atomicAdd(exceptions, 1ull);
        }
        Values{locate_in_lane(data, lane_id(), value_bytes, k * stored_size), stored_size}.set_bits(
            0, stored);
    }
}

template <typename Value, typename Stored>
struct StripeWorker {
    using Sum = SumOf<Value>;
    using Decode = Decoder<Value, Stored>;
    static constexpr int VALUE_BYTES = OCTET * Decode::BYTES;
    static constexpr int BATCH = VALUE_BYTES > 64   ? 1
                                 : VALUE_BYTES > 16 ? 2
                                                    : 3; // rounds in flight

    struct Loaded {
        Round round;
        LaneData<VALUE_BYTES> values;
        LaneData<COLUMN_BYTES> columns;
    };

    const StripePlan &plan;
    const Matrix &csr;
    const Value *x;
    Decode decode;
    Value *stripe_x;
    int first_octet = 0, end_octet = 0; // this block's, in the stripe at hand

    __device__ bool has(int round) const {
        return unsigned(round * WARP + lane_id() - first_octet) < unsigned(end_octet - first_octet);
    }

    __device__ void load(int first_round, Loaded (&batch)[BATCH]) const {
        MatrixReader read(plan.cache.cached_parts, first_round / BATCH);
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            int round = first_round + k;
            const char *data =
                plan.round_data + size_t(round) * WARP * (VALUE_BYTES + COLUMN_BYTES);
            batch[k].round = read(plan.rounds + round, round * WARP < end_octet);
            batch[k].columns.load(read, data + WARP * VALUE_BYTES, has(round));
            batch[k].values.load(read, data, has(round));
        }
    }

    __device__ Sum sum_exceptions(const LaneData<COLUMN_BYTES> &columns, int segment,
                                  int round) const {
        unsigned marked = 0;
#pragma unroll
        for (int k = 0; k < OCTET; k++)
            marked |= columns.bits(16 * k + 15, 1) << k;
        int64_t first = plan.first_entries[segment] +
                        (round * WARP + lane_id() - plan.first_octets[segment]) * OCTET;
        Sum sum = {};
        for (; marked; marked &= marked - 1) {
            int64_t entry = first + __ffs(marked) - 1;
            sum += product(static_cast<const Value *>(csr.values.array)[entry],
                           x[csr.col_index[entry]]);
        }
        return sum;
    }

    __device__ void sum_round(int round, const Loaded &own) const {
        Sum sum = {};
#pragma unroll
        for (int k = 0; k < OCTET; k++)
            sum += decode(own.values.template item<Stored>(k)) *
                   Sum(stripe_x[own.columns.bits(16 * k, Decode::HAS_EXCEPTIONS ? 15 : 16)]);
        int segment = own.round.first_segment + __popc(own.round.ends & lanes_below());
        const uint32_t *words = own.columns.words;
        if (Decode::HAS_EXCEPTIONS &&
            (words[0] | words[1] | words[2] | words[3]) & EXCEPTION * 0x10001)
            sum += sum_exceptions(own.columns, segment, round);
        // A lane outside the block's range belongs to another segment, whose sum it does not store.
        sum = segmented_sum(sum, own.round.ends << 1 >> lane_id() & 1);
        if (has(round) && (own.round.ends | 1u << (WARP - 1)) >> lane_id() & 1)
            static_cast<Sum *>(plan.parts)[int64_t(segment) + round] = sum;
    }

    // The first loads of the matrix are in flight while x is copied.
    __device__ void sum_stripe(int stripe) const {
        int round = first_octet / WARP + threadIdx.x / WARP * BATCH, left = stripe * plan.width;
        Loaded batch[BATCH];
        load(round, batch);
        __syncthreads();
        copy_to_shared(stripe_x, x + left, min(plan.width, plan.cols - left));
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
    using Decode = Decoder<Value, Stored>;
    extern __shared__ uint4 shared_memory[];
    auto *dictionary = reinterpret_cast<SumOf<Value> *>(shared_memory);
    StripeWorker<Value, Stored> worker = {
        plan, csr, x, Decode{plan.book, dictionary},
        reinterpret_cast<Value *>(dictionary + Decode::SHARED_VALUES)};
    int first_round = int(int64_t(plan.round_count) * blockIdx.x / plan.blocks);
    int end = int(int64_t(plan.round_count) * (blockIdx.x + 1) / plan.blocks) * WARP;
    worker.decode.load_dictionary();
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

template <typename Sum>
__global__ void add_parts(int64_t threads, StripePlan plan, Output<Sum> output) {
    if (thread_index() >= threads)
        return;
    int64_t row = thread_index() / LANES_PER_ROW;
    int lane = threadIdx.x % LANES_PER_ROW;
    // The lanes share the stripes if there are several, and else the parts.
    int across = plan.stripes >= LANES_PER_ROW ? LANES_PER_ROW : plan.stripes >= 2 ? 2 : 1;
    Sum sum = {};
    for (int stripe = lane % across; row < plan.rows && stripe < plan.stripes; stripe += across) {
        int64_t segment = int64_t(stripe) * plan.rows + row;
        int last = int(plan.first_octets[segment + 1] - 1) / WARP;
#pragma unroll 4
        for (int round = int(plan.first_octets[segment]) / WARP + lane / across; round <= last;
             round += LANES_PER_ROW / across)
            sum += static_cast<const Sum *>(plan.parts)[segment + round];
    }
    sum = sum_over_lanes(sum, LANES_PER_ROW);
    if (lane == 0 && row < plan.rows)
        output.store(row, sum);
}

class StripeLayout : public Layout {
  public:
    spb_status build(const spb_matrix &a, const survey &found, spb_error *error) override {
        int stored_size = coding_bytes(found.values.coding, a.type);
        int64_t segments = cut_into_stripes(found, plan), octets, exceptions;
        RETURN_IF_FAILED(allocate(a, found, segments, error));
        RETURN_IF_FAILED(launch_over(measure_segments, segments, nullptr, error, a, plan));
        RETURN_IF_FAILED(scan_lengths(plan.first_octets, segments, &octets, error));
        plan.round_count = int(ceil_div(octets, WARP));
        plan.blocks = int(min64(found.gpu.multiprocessors, plan.round_count));
        stored = {plan.round_data, WARP * OCTET * stored_size, plan.round_count,
                  WARP * COLUMN_BYTES};
        if (found.clears_unused_values)
            RETURN_IF_FAILED(gpu_fill(stored.start, 0,
                                      stored.runs * (stored.run_bytes + stored.gap_bytes), error));
        // With wide values, half the threads already keep the memory busy, and are faster.
        threads = stored_size >= 4 ? THREADS / 2 : THREADS;
        RETURN_IF_FAILED(launch_over(store_octets, int64_t(plan.round_count) * WARP, nullptr, error,
                                     a, plan, stored_size, exception_count));
        RETURN_IF_FAILED(gpu_copy(&exceptions, exception_count, sizeof exceptions, error));
        bytes = octets * (OCTET * stored_size + COLUMN_BYTES) + exceptions * 2 * SECTOR_BYTES +
                plan.round_count * sizeof(Round) + segments * sizeof *plan.first_octets +
                (segments + plan.round_count) * type_size(type_of_result(a.type));
        plan.cache = choose_cache_policy(&found, bytes);
        return with_coding(a.type, plan.book.coding, [&](auto value, auto coded) {
            return allow_all_shared_memory(multiply_stripes<decltype(value), decltype(coded)>,
                                           error);
        });
    }

    spb_status run(const spb_problem &problem, spb_error *error) const override {
        return with_coding(problem.a->type, plan.book.coding, [&](auto value, auto coded) {
            using Value = decltype(value);
            using Stored = decltype(coded);
            using Sum = SumOf<Value>;
            size_t shared = (plan.width + 1) * sizeof(Value) +
                            Decoder<Value, Stored>::SHARED_VALUES * sizeof(Sum);
            RETURN_IF_FAILED(launch(multiply_stripes<Value, Stored>,
                                    {plan.blocks, dim3(threads), shared}, problem.stream, error,
                                    plan, *problem.a, static_cast<const Value *>(problem.x)));
            return launch_over(add_parts<Sum>, round_up(int64_t(plan.rows) * LANES_PER_ROW, WARP),
                               problem.stream, error, plan, Output<Sum>(problem));
        });
    }

  private:
    spb_status allocate(const spb_matrix &a, const survey &found, int64_t segments,
                        spb_error *error) {
        int64_t most_rounds = (a.nnz / OCTET + segments) / WARP + 1;
        memory.reserve(exception_count, 1);
        memory.reserve(plan.first_octets, segments + 1);
        memory.reserve(plan.first_entries, segments);
        memory.reserve(plan.rounds, most_rounds);
        memory.reserve(plan.round_data, most_rounds * WARP,
                       OCTET * coding_bytes(found.values.coding, a.type) + COLUMN_BYTES);
        memory.reserve(plan.parts, segments + most_rounds, type_size(type_of_result(a.type)));
        reserve_codebook(found.values, a.type, memory, plan.book);
        RETURN_IF_FAILED(memory.alloc(error));
        RETURN_IF_FAILED(gpu_fill(exception_count, 0, sizeof *exception_count, error));
        return upload_codebook(found.values, plan.book, error);
    }

    Arena memory;
    StripePlan plan = {};
    int threads = 0;
    unsigned long long *exception_count = nullptr;
};

} // namespace

Layout *new_stripe_layout() {
    return new StripeLayout;
}
