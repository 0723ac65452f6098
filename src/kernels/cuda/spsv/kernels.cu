// The `cuda` back end's kernels for SpSV, with their analysis and their updates.
#include "kernels/cuda/spsv/build.cuh"
#include "kernels/cuda/spsv/by_levels.cuh"
#include "kernels/cuda/spsv/by_tiles.cuh"
#include "kernels/cuda/spsv/choice.cuh"
#include "kernels/cuda/spsv/find_levels.cuh"
#include "kernels/cuda/spsv/runs.cuh"

#include <cstdio>

namespace spsv {

enum Method { AUTOMATIC, BY_LEVELS, BY_TILES };
constexpr const char *METHOD_NAMES[] = {"auto", "levels", "tiles"};

// Kernels count rows and entries in 32 bits, with room for a block's stride.
constexpr int64_t MOST_ROWS = INT32_MAX - (1 << 20), MOST_ENTRIES = UINT32_MAX - (1 << 20);

// Calls `function` with a zero of the type, which is none of the halves.
template <typename Function>
void with_solvable_type(spb_type type, Function function) {
    with_value_type(type, [&](auto value) {
        if constexpr (sizeof value > 2)
            function(value);
    });
}

// The analysis needs these arrays only while it runs.
struct Scratch {
    SortedKeys<uint64_t> sorter;
    struct Counters {
        unsigned tickets;
        int highest_level, runs;
        LoadTally loads;
    } * counters;
    int64_t *lane_offsets, *offsets;

    explicit Scratch(int64_t rows) : scan_count(rows + 1) {
        CHECKED(sorter.alloc, rows);
        CHECKED(enqueue_scan, nullptr, scan_count, nullptr, &scan_bytes);
        memory.reserve_zeroed(counters);
        memory.reserve(lane_offsets, scan_count);
        memory.reserve_zeroed(offsets, scan_count);
        memory.reserve(scan_workspace, scan_bytes);
        memory.allocate();
    }
    void scan(int64_t *array) {
        CHECKED(enqueue_scan, array, scan_count, scan_workspace, &scan_bytes);
    }

  private:
    Arena memory;
    char *scan_workspace;
    size_t scan_bytes = 0;
    int64_t scan_count;
};

class Solver {
  public:
    Solver(const spb_problem &problem, Method requested_method) : method(requested_method) {
        slices.row_count = int(problem.a->rows);
        slices.is_upper = problem.is_upper;
        Scratch scratch(slices.row_count);
        int level_count = count_levels(problem, scratch);
        Profile profile(*problem.a, level_count);
        choose(problem, profile, scratch);
        if (method == BY_LEVELS && level_count > 1 && level_count <= MOST_LEVELS_FOR_RUNS)
            level_count = prefer_runs(problem, profile, scratch);
        build(problem, level_count, scratch);
    }

    void describe(const spb_matrix &a, spb_plan *plan) const {
        plan->bytes = a.nnz * (type_size(a.type) + sizeof(int)) +
                      slices.count * (sizeof(SliceStart) + WARP * sizeof(LaneShare));
        plan->holds_values = true;
        snprintf(plan->variant, sizeof plan->variant, "%s", METHOD_NAMES[method]);
    }

    void fill(const spb_problem &problem, void *stream) const {
        with_solvable_type(problem.a->type, [&](auto value) {
            enqueue(stream, fill_slices<decltype(value)>,
                    {ceil_div(slices.count, FILL_THREADS / WARP), FILL_THREADS}, problem, slices,
                    lane_entries);
        });
    }

    void solve(const spb_problem &problem) const {
        with_solvable_type(problem.a->type, [&](auto value) {
            using Value = decltype(value);
            // A lone tile marks y itself, which saves a launch.
            if (method == BY_LEVELS || tile_count() > 1)
                enqueue(problem.stream, mark_pending<Value>,
                        {ceil_div(slices.row_count, MARK_THREADS * MARKS_OF_THREAD), MARK_THREADS},
                        problem.y, slices.row_count);
            if (method == BY_LEVELS)
                enqueue(problem.stream, solve_by_levels<Value>,
                        {ceil_div(slices.count, LEVEL_WARPS), LEVEL_THREADS}, slices, problem);
            else
                enqueue(problem.stream, solve_by_tiles<Value>,
                        {tile_count(), TILE_THREADS, (slices.tile_rows + 1) * sizeof value}, slices,
                        problem);
        });
    }

  private:
    int64_t tile_count() const {
        return ceil_div(slices.row_count, slices.tile_rows);
    }

    // Leaves the rows' levels in the sorter's origins.
    int count_levels(const spb_problem &problem, Scratch &scratch) const {
        CHECKED(gpu_fill, scratch.sorter.origins, 0xff, slices.row_count * sizeof(int));
        enqueue(nullptr, find_levels, {ceil_div(slices.row_count, SEARCH_THREADS), SEARCH_THREADS},
                problem, reinterpret_cast<int *>(scratch.sorter.origins),
                &scratch.counters->tickets, &scratch.counters->highest_level);
        return download(&scratch.counters->highest_level) + 1;
    }

    void choose(const spb_problem &problem, const Profile &profile, Scratch &scratch) {
        slices.tile_rows = profile.tile_rows(type_size(problem.a->type));
        if (method == AUTOMATIC && profile.levels < FEWEST_TILE_LEVELS && tile_count() > 1)
            method = BY_LEVELS;
        if (method == AUTOMATIC) {
            // The offsets are still zeros, and are not needed yet.
            enqueue(nullptr, measure_loads, {tile_count(), LOAD_THREADS}, problem, slices.tile_rows,
                    scratch.sorter.origins, reinterpret_cast<unsigned *>(scratch.offsets),
                    &scratch.counters->loads);
            LoadTally tally = download(&scratch.counters->loads);
            method = profile.favours_tiles(tile_count(), tally) ? BY_TILES : BY_LEVELS;
        }
        if (method == BY_LEVELS)
            slices.tile_rows = slices.row_count;
        slices.piece_entries = method == BY_LEVELS ? PIECE_ENTRIES : INT32_MAX;
        // Where levels stream, longer lanes save work and few polls fail. Elsewhere a second round
        // delays the level, and so do the polls of many rows.
        bool streams = profile.has_streamed_levels();
        lane_entries = method == BY_TILES ? TILE_ROUND : streams ? 2 * LEVEL_ROUND : LEVEL_ROUND;
        slices.gate_rows = streams ? slices.row_count : GATE_ROWS;
    }

    // Puts the runs in the place of the levels if there are hardly more. Returns the new count.
    int prefer_runs(const spb_problem &problem, const Profile &profile, Scratch &scratch) const {
        int *chunk_needs = reinterpret_cast<int *>(scratch.lane_offsets);
        int *run_ends = reinterpret_cast<int *>(scratch.offsets);
        enqueue(nullptr, find_chunk_needs, {ceil_div(slices.row_count, CHUNK), CHUNK}, problem,
                chunk_needs);
        enqueue(nullptr, find_runs, {1, CHUNK}, problem, chunk_needs, profile.most_runs(), run_ends,
                &scratch.counters->runs);
        int runs = download(&scratch.counters->runs);
        if (runs > 0)
            for_each<number_runs>(slices.row_count, run_ends, runs, scratch.sorter.origins);
        return runs > 0 ? runs : int(profile.levels);
    }

    void build(const spb_problem &problem, int level_count, Scratch &scratch) {
        int64_t rows = slices.row_count, value_size = type_size(problem.a->type);
        SortedKeys<uint64_t> &sorter = scratch.sorter;
        int level_bits = bits_below(level_count);
        for_each<make_key>(rows, problem, slices.tile_rows, level_bits, lane_entries, sorter.keys,
                           sorter.origins);
        CHECKED(sorter.sort, bits_below(tile_count()) + level_bits + LANE_KEY_BITS);
        RowOrder order = {sorter.keys, sorter.origins, scratch.lane_offsets};
        for_each<count_lanes>(rows + 1, rows, sorter.keys, scratch.lane_offsets);
        scratch.scan(scratch.lane_offsets);
        for_each<count_slices>(rows, problem, order, slices.piece_entries, scratch.offsets);
        scratch.scan(scratch.offsets);
        slices.count = int(download(scratch.offsets + rows) >> 32);

        memory.reserve(slices.starts, slices.count + 1);
        memory.reserve(slices.shares, int64_t(slices.count) * WARP);
        memory.reserve(slices.begins_step, slices.count + 1);
        memory.reserve(slices.tile_starts, tile_count() + 1);
        memory.reserve(slices.rows, rows);
        memory.reserve(slices.columns, problem.a->nnz - rows);
        memory.reserve(slices.values, problem.a->nnz - rows, value_size);
        memory.reserve(slices.inverse_pivots, rows, value_size);
        memory.reserve(slices.piece_sums, slices.count, value_size);
        memory.reserve_zeroed(slices.tickets);
        memory.allocate();
        CHECKED(gpu_fill, slices.piece_sums, 0xff, slices.count * value_size);
        for_each<start_slice>(rows + 1, order, scratch.offsets, slices);
        fill(problem, nullptr);
    }

    Method method;
    int lane_entries = 0; // A row gets more lanes rather than more entries than this in a lane.
    Slices slices = {};
    Arena memory;
};

// A matrix without rows has no state.
static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (problem->a->rows > MOST_ROWS || problem->a->nnz > MOST_ENTRIES)
        return FAIL(error, SPB_UNSUPPORTED,
                    "a triangle may have 2.14 billion rows and 4.29 billion entries");
    if (problem->a->rows == 0)
        return SPB_OK;
    return status_of(error, [&] {
        auto *solver = new Solver(*problem, Method(kernel->parameter));
        plan->state = solver;
        solver->describe(*problem->a, plan);
    });
}

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    const auto *solver = static_cast<Solver *>(state);
    return solver ? status_of(error, [&] { solver->solve(*problem); }) : SPB_OK;
}

static spb_status update(const spb_problem *problem, void *state, spb_error *error) {
    const auto *solver = static_cast<Solver *>(state);
    return solver ? status_of(error, [&] { solver->fill(*problem, problem->stream); }) : SPB_OK;
}

static void release(void *solver) {
    delete static_cast<Solver *>(solver);
}

static constexpr spb_kernel make_kernel(Method method) {
    spb_kernel kernel = {};
    kernel.backend = "cuda";
    kernel.alg = METHOD_NAMES[method];
    kernel.op = SPB_SPSV;
    kernel.format = SPB_CSR;
    kernel.place = SPB_DEVICE;
    kernel.types = SPB_ALL_TYPES & ~SPB_BIT(SPB_F16) & ~SPB_BIT(SPB_BF16);
    kernel.indices = SPB_ALL_INDICES;
    kernel.flags = SPB_KERNEL_DETERMINISTIC | (method == AUTOMATIC ? SPB_KERNEL_DEFAULT : 0);
    kernel.parameter = method;
    kernel.prepare = prepare;
    kernel.run = run;
    kernel.update = update;
    kernel.release = release;
    return kernel;
}

extern "C" const spb_kernel cuda_spsv_kernels[] = {
    make_kernel(AUTOMATIC),
    make_kernel(BY_LEVELS),
    make_kernel(BY_TILES),
    {},
};

} // namespace spsv
