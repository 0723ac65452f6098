// `stripe`'s idea on CSR's own arrays: x is read from shared memory. Each multiprocessor takes a
// range of rows, and goes through the columns a stripe at a time. A warp sums a piece of a row's
// segment in that stripe, and at the end each row adds up its pieces in order.
#include "device/runtime/primitives.cuh"
#include "kernels/cuda/spmv/stripe/stripes.cuh"

namespace {

constexpr int THREADS = 1024, WARPS = THREADS / WARP, PIECE_ENTRIES = 512;

struct alignas(8) Piece {
    int32_t first, entries;
};

struct SegmentPlan {
    int rows, cols, stripes, width, blocks;
    cache_policy cache;
    int32_t *first_rows;   // of each block, and one more
    int64_t *first_pieces; // for each stripe, then each row; and one more
    Piece *pieces;
    void *piece_sums;
};

__global__ void count_pieces(int64_t segments, Matrix csr, SegmentPlan plan) {
    if (int64_t at = thread_index(); at < segments)
        plan.first_pieces[at] =
            (find_segment(csr, plan, at).entries + PIECE_ENTRIES - 1) / PIECE_ENTRIES;
}

__global__ void store_pieces(int64_t segments, Matrix csr, SegmentPlan plan) {
    int64_t at = thread_index();
    if (at >= segments)
        return;
    Segment left = find_segment(csr, plan, at);
    for (Piece *piece = plan.pieces + plan.first_pieces[at]; left.entries > 0; piece++) {
        *piece = {int(left.first), min(int(left.entries), PIECE_ENTRIES)};
        left = {left.first + piece->entries, left.entries - piece->entries};
    }
}

__global__ void divide_rows(int64_t count, Matrix csr, SegmentPlan plan) {
    if (int64_t block = thread_index(); block < count)
        plan.first_rows[block] = int(first_where(0, csr.rows, [&](int64_t row) {
            return csr.offsets[row] + row >= (csr.nnz + csr.rows) * block / plan.blocks;
        }));
}

template <typename Value>
struct SegmentWorker {
    using Sum = SumOf<Value>;
    static constexpr int BATCH = sizeof(Value) > 4 ? 64 / sizeof(Value) : 16;

    const Operands<Value, int32_t> &a;
    const SegmentPlan &plan;
    const Value *stripe_x;
    Sum *piece_sums = static_cast<Sum *>(plan.piece_sums);

    // Keeps the memory busy while x is copied.
    __device__ void prefetch_piece(int at) const {
        Piece piece = load_cached(plan.pieces + at);
        MatrixReader read(plan.cache.cached_parts, at);
        read.prefetch(a.columns + piece.first, piece.entries * sizeof(int32_t));
        read.prefetch(a.values + piece.first, piece.entries * sizeof(Value));
    }

    __device__ Sum sum_piece(MatrixReader read, Piece piece, int left) const {
        Sum sum = {};
#pragma unroll 1
        for (int done = lane_id(); done < piece.entries; done += BATCH * WARP) {
            Value values[BATCH];
            int columns[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                bool has = k * WARP < piece.entries - done;
                columns[k] = read(a.columns + (piece.first + done) + k * WARP, has);
                values[k] = read(a.values + (piece.first + done) + k * WARP, has);
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                if (k * WARP < piece.entries - done)
                    sum += product(values[k], stripe_x[columns[k] - left]);
        }
        return sum_over_lanes(sum);
    }

    // Warps take pieces as they become free, since pieces differ in length.
    __device__ void sum_pieces(int at, int end, int *next_piece, int left) const {
        Piece piece = load_cached(plan.pieces + at, at < end);
        while (at < end) {
            int later = __shfl_sync(ALL_LANES, lane_id() == 0 ? atomicAdd(next_piece, 1) : 0, 0);
            Piece following = load_cached(plan.pieces + later, later < end);
            Sum sum = sum_piece(MatrixReader(plan.cache.cached_parts, at), piece, left);
            if (lane_id() == 0)
                piece_sums[at] = sum;
            at = later;
            piece = following;
        }
    }

    __device__ Sum sum_row(int row) const {
        Sum sum = {};
        for (int stripe = 0; stripe < plan.stripes; stripe++) {
            const int64_t *first = plan.first_pieces + int64_t(stripe) * plan.rows + row;
            for (int at = int(first[0]), end = int(first[1]); at < end; at++)
                sum += piece_sums[at];
        }
        return sum;
    }
};

template <typename Value>
__global__ void __launch_bounds__(THREADS)
    multiply_segments(Operands<Value, int32_t> a, SegmentPlan plan, Output<SumOf<Value>> output) {
    extern __shared__ uint4 shared_memory[];
    __shared__ int next_piece;
    auto *stripe_x = reinterpret_cast<Value *>(shared_memory);
    SegmentWorker<Value> worker = {a, plan, stripe_x};
    int first_row = plan.first_rows[blockIdx.x], end_row = plan.first_rows[blockIdx.x + 1];
    for (int stripe = 0; stripe < plan.stripes; stripe++) {
        const int64_t *first_pieces = plan.first_pieces + int64_t(stripe) * plan.rows;
        int first = int(first_pieces[first_row]), end = int(first_pieces[end_row]);
        int own = first + threadIdx.x / WARP, left = stripe * plan.width;
        if (lane_id() == 0 && own < end)
            worker.prefetch_piece(own);
        __syncthreads();
        copy_to_shared(stripe_x, a.x + left, min(plan.width, plan.cols - left));
        if (threadIdx.x == 0)
            next_piece = first + WARPS;
        __syncthreads();
        worker.sum_pieces(own, end, &next_piece, left);
    }
    __syncthreads();
    for (int row = first_row + threadIdx.x; row < end_row; row += THREADS)
        output.store(row, worker.sum_row(row));
}

class SegmentLayout : public Layout {
  public:
    spb_status build(const spb_matrix &a, const survey &found, spb_error *error) override {
        int64_t segments = cut_into_stripes(found, plan);
        plan.blocks = found.gpu.multiprocessors;
        int64_t pieces = min64(segments, a.nnz) + a.nnz / PIECE_ENTRIES; // at the most
        memory.reserve(plan.first_rows, plan.blocks + 1);
        memory.reserve(plan.first_pieces, segments + 1);
        memory.reserve(plan.pieces, pieces);
        memory.reserve(plan.piece_sums, pieces, type_size(type_of_result(a.type)));
        RETURN_IF_FAILED(memory.alloc(error));
        RETURN_IF_FAILED(launch_over(divide_rows, plan.blocks + 1, nullptr, error, a, plan));
        RETURN_IF_FAILED(launch_over(count_pieces, segments, nullptr, error, a, plan));
        RETURN_IF_FAILED(scan_lengths(plan.first_pieces, segments, &pieces, error));
        RETURN_IF_FAILED(launch_over(store_pieces, segments, nullptr, error, a, plan));
        bytes = a.nnz * (type_size(a.type) + sizeof(int32_t)) + pieces * sizeof(Piece) +
                segments * sizeof *plan.first_pieces;
        plan.cache = choose_cache_policy(&found, bytes);
        return with_value_type(a.type, [&](auto value) {
            return allow_all_shared_memory(multiply_segments<decltype(value)>, error);
        });
    }

    spb_status run(const spb_problem &problem, spb_error *error) const override {
        return with_value_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            return launch(multiply_segments<Value>,
                          {plan.blocks, THREADS, plan.width * sizeof(Value)}, problem.stream, error,
                          Operands<Value, int32_t>(problem), plan, Output<SumOf<Value>>(problem));
        });
    }

  private:
    Arena memory;
    SegmentPlan plan = {};
};

} // namespace

Layout *new_segment_layout() {
    return new SegmentLayout;
}
