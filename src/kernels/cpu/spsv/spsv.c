/*
 * The simple way to solve on threads is a level at a time, with a barrier after each. That reads x
 * and y out of order, and the barriers cost more than narrow levels do. Here the levels are those
 * of segments of consecutive rows, which read the CSR arrays in place and in order. A thread waits
 * only for the segments that it needs, as in Park, Smelyanskiy, Sundaram and Dubey, "Sparsifying
 * Synchronization for High-Performance Shared-Memory Sparse Triangular Solver", 2014.
 *
 * If the threads stand still, one of them has lost its core. All then leave, and the caller solves
 * the rest alone. A row's sum has one order, so the result depends on none of this.
 */
#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "kernels/common/in_place.h"
#include "kernels/cpu/common/portable.h"
#include "kernels/cpu/spsv/schedule.h"
#include "matrix/triangle.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* The loop may prefetch the entries that lie `entries_ahead` of those that it reads. */
typedef struct {
    int64_t first, end, entries_ahead;
} row_range;

/* Only a longer row gains more from an unrolled loop than that loop's branch costs. */
enum { LONG_ROW = 24 };

/* Each style adds to the one before, and would slow down a triangle within these limits. */
typedef enum { PLAIN, UNROLLING, PREFETCHING } loop_style;
enum { SHORT_MEAN_ROW = 8, CACHED_ENTRIES = 1 << 19 };

#define TEMPLATE "kernels/cpu/spsv/spsv_loop.h"
#include "kernels/common/each_type.h"

enum { PREFETCH_ENTRIES = 512, SPINS_A_LOOK = 256, PATIENCE_US = 1000 };

/* A schedule must promise the first speed-up. A large one is not timed against one thread if it
 * promises either of the others, since a busy moment would cost the plan its threads for good. */
static const double LEAST_SPEED_UP = 1.2, SURE_SPEED_UP = 4, SURE_EFFICIENCY = 0.8;

/* A thread's progress is its first segment that is not solved. Cache lines are fetched in pairs. */
typedef struct {
    const spb_problem *problem;
    const solve_schedule *schedule;
    _Atomic double stall_start_us; /* It is 0 until a thread gives up waiting. */
    struct {
        _Alignas(2 * LINE_BYTES) _Atomic int32_t position;
    } progress[MOST_SOLVE_THREADS];
} shared_solve;

ALWAYS_INLINE void solve_steps(const spb_problem *problem, int64_t first_step, int64_t end_step,
                               int64_t entries_ahead) {
    static void (*const solve[TYPE_COUNT][2])(const spb_problem *, int64_t, int64_t, int64_t) =
        TYPED_TABLE(solve);
    solve[problem->a->type][problem->a->index](problem, first_step, end_step, entries_ahead);
}

static spb_status run_serial(const spb_problem *problem, void *state, spb_error *error) {
    (void)state, (void)error;
    solve_steps(problem, 0, problem->a->rows,
                problem->is_upper ? -PREFETCH_ENTRIES : PREFETCH_ENTRIES);
    return SPB_OK;
}

static int64_t first_entry(const spb_problem *problem, const segment *rows) {
    const spb_matrix *t = problem->a;
    return matrix_offset(t, problem->is_upper ? t->rows - rows->first_step : rows->first_step);
}

/* Prefetches the thread's next segment meanwhile. */
static void solve_segment(const shared_solve *solve, const segment *rows) {
    const solve_schedule *schedule = solve->schedule;
    const segment *next = rows->next < schedule->count ? &schedule->segments[rows->next] : rows;
    solve_steps(solve->problem, rows->first_step, rows->end_step,
                first_entry(solve->problem, next) - first_entry(solve->problem, rows));
}

static int32_t progress_of(shared_solve *solve, int thread) {
    return atomic_load_explicit(&solve->progress[thread].position, memory_order_acquire);
}

static int64_t total_progress(shared_solve *solve) {
    int64_t total = 0;
    for (int thread = 0; thread < solve->schedule->threads; thread++)
        total += progress_of(solve, thread);
    return total;
}

/* Returns the thread's progress, which is past `position` unless the threads have stalled. */
static int32_t wait_for(shared_solve *solve, int thread, int32_t position) {
    int64_t last_total = -1;
    double last_change_us = 0;
    for (unsigned spins = 1;; spins++) {
        int32_t progress = progress_of(solve, thread);
        if (progress > position || solve->stall_start_us > 0)
            return progress;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
        if (spins % SPINS_A_LOOK != 0)
            continue;
        int64_t total = total_progress(solve);
        double now_us = machine_now_us();
        if (total != last_total)
            last_change_us = now_us;
        else if (now_us - last_change_us > PATIENCE_US)
            solve->stall_start_us = last_change_us;
        last_total = total;
    }
}

static void solve_own_segments(const void *context, int thread, int threads) {
    shared_solve *solve = (shared_solve *)context;
    const solve_schedule *schedule = solve->schedule;
    int32_t known_progress[MOST_SOLVE_THREADS] = {0};
    for (int32_t position = schedule->first[thread]; position < schedule->count;) {
        const int32_t *needs = schedule->needs + (int64_t)position * threads;
        known_progress[thread] = position;
        for (int other = 0; other < threads; other++) {
            if (known_progress[other] <= needs[other])
                known_progress[other] = wait_for(solve, other, needs[other]);
            if (known_progress[other] <= needs[other])
                return;
        }
        solve_segment(solve, &schedule->segments[position]);
        position = schedule->segments[position].next;
        atomic_store_explicit(&solve->progress[thread].position, position, memory_order_release);
    }
}

static spb_status run_levels(const spb_problem *problem, void *state, spb_error *error) {
    const solve_schedule *schedule = state;
    shared_solve solve = {.problem = problem, .schedule = schedule};
    for (int thread = 0; thread < schedule->threads; thread++)
        atomic_init(&solve.progress[thread].position, schedule->first[thread]);
    if (!threads_run_together(schedule->threads, solve_own_segments, &solve, &solve.stall_start_us))
        return run_serial(problem, NULL, error);
    for (int32_t position = 0; solve.stall_start_us > 0 && position < schedule->count; position++)
        if (position >= progress_of(&solve, schedule->segments[position].thread))
            solve_segment(&solve, &schedule->segments[position]);
    return SPB_OK;
}

static spb_status run_auto(const spb_problem *problem, void *state, spb_error *error) {
    if (!state && problem->threads > 1)
        threads_note_alone();
    return (state ? run_levels : run_serial)(problem, state, error);
}

static void release(void *state) {
    schedule_free(state);
    free(state);
}

static spb_status prepare_levels(const spb_kernel *kernel, const spb_problem *problem,
                                 spb_plan *plan, spb_error *error) {
    (void)kernel;
    solve_schedule *schedule;
    RETURN_IF_FAILED(ALLOC_ZEROED(schedule, 1, error));
    plan->state = schedule;
    snprintf(plan->variant, sizeof plan->variant, "levels");
    return schedule_find(problem, schedule, error);
}

/* Candidate 0 has a schedule if that is promising, and candidate 1 never has one. */
static spb_status prepare_auto(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                               spb_error *error) {
    if (problem->threads > 1 && problem->candidate == 0) {
        RETURN_IF_FAILED(prepare_levels(kernel, problem, plan, error));
        double speed_up = ((solve_schedule *)plan->state)->speed_up;
        if (speed_up >= LEAST_SPEED_UP) {
            bool is_sure = problem->a->nnz > CACHED_ENTRIES &&
                           speed_up >= fmin(SURE_SPEED_UP, SURE_EFFICIENCY * problem->threads);
            plan->candidates = is_sure ? 1 : 2;
            return SPB_OK;
        }
        release(plan->state);
        plan->state = NULL;
    }
    snprintf(plan->variant, sizeof plan->variant, "serial");
    return SPB_OK;
}

#define SOLVE_KERNEL(name, more_flags)                                                             \
    .backend = "cpu", .alg = (name), .op = SPB_SPSV, .format = SPB_CSR, .place = SPB_HOST,         \
    .types = SPB_BIT(SPB_F64) | SPB_BIT(SPB_F32) | SPB_BIT(SPB_C64) | SPB_BIT(SPB_C128),           \
    .indices = SPB_ALL_INDICES, .flags = SPB_KERNEL_DETERMINISTIC | (more_flags),                  \
    .parameter = ISA_PORTABLE, .update = update_nothing

const spb_kernel cpu_spsv_kernels[] = {
    {SOLVE_KERNEL("auto", SPB_KERNEL_DEFAULT | SPB_KERNEL_THREADED), .prepare = prepare_auto,
     .run = run_auto, .release = release},
    {SOLVE_KERNEL("levels", SPB_KERNEL_THREADED), .prepare = prepare_levels, .run = run_levels,
     .release = release},
    {SOLVE_KERNEL("serial", 0), .run = run_serial},
    {0},
};
