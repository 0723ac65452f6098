/*
 * Segments are as long as they can be while enough of them are independent. Each length is tried on
 * a model, which counts time in entries.
 */
#include "kernels/cpu/spsv/schedule.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "matrix/formats/csr.h"
#include "matrix/matrix.h"
#include "matrix/triangle.h"

#include <stdlib.h>
#include <string.h>

/* A row, a segment, a wait for another thread and the threads' start take as long as so many
 * entries. */
enum { ROW_COST = 3, SEGMENT_COST = 60, WAIT_COST = 400, START_COST = 4000 };
enum { LONGEST_SEGMENT = 16384, SHORTEST_SEGMENT = 256, LENGTH_FACTOR = 4 };

/* A level is wide if it has this many segments for each thread. */
enum { WIDE_LEVEL = 4 };

/* Shorter segments are not tried once the threads are busy for this share of the time. */
static const double ENOUGH_EFFICIENCY = 0.85;

typedef struct {
    const spb_matrix *t;
    bool is_upper;
    void *row_levels;
    int32_t *segment_of_row;

    /* These arrays are in the order of the steps. */
    int32_t count;
    int64_t *first_steps;
    int32_t *levels, *positions; /* A position is a segment's number in the schedule. */
} segmentation;

/* Returns the entries of the steps before this one. */
static int64_t entries_before(const segmentation *cuts, int64_t step) {
    const spb_matrix *t = cuts->t;
    return cuts->is_upper ? t->nnz - matrix_offset(t, t->rows - step) : matrix_offset(t, step);
}

static int64_t cost_before(const segmentation *cuts, int64_t step) {
    return entries_before(cuts, step) + ROW_COST * step;
}

static int64_t cost_of(const segmentation *cuts, const segment *rows) {
    return cost_before(cuts, rows->end_step) - cost_before(cuts, rows->first_step);
}

/* The entries of consecutive steps lie together. Returns the first, and gives their end. */
static int64_t entries_of(const segmentation *cuts, int64_t first_step, int64_t end_step,
                          int64_t *end) {
    const spb_matrix *t = cuts->t;
    *end = matrix_offset(t, cuts->is_upper ? t->rows - first_step : end_step);
    return matrix_offset(t, cuts->is_upper ? t->rows - end_step : first_step);
}

static int64_t level_at(const segmentation *cuts, int64_t step) {
    return index_get(cuts->t->index, cuts->row_levels,
                     triangle_row_at(cuts->t, cuts->is_upper, step));
}

/*
 * Cuts once in each window of that cost, where the rows' level falls most. On a grid, a line or a
 * plane starts there. A segment that went across would make all of that plane wait for the last.
 */
static void cut(segmentation *cuts, int64_t window) {
    int64_t rows = cuts->t->rows;
    cuts->count = 1;
    cuts->first_steps[0] = 0;
    for (int64_t step = 1; step < rows; cuts->count++) {
        int64_t end_cost = cost_before(cuts, step) + window, deepest_fall = INT64_MIN;
        for (; step < rows && cost_before(cuts, step) < end_cost; step++) {
            int64_t fall = level_at(cuts, step - 1) - level_at(cuts, step);
            if (fall > deepest_fall) {
                deepest_fall = fall;
                cuts->first_steps[cuts->count] = step;
            }
        }
    }
    cuts->first_steps[cuts->count] = rows;
}

/* Returns the number of the segments' levels, which count from 0. */
static int32_t find_levels(const segmentation *cuts) {
    const spb_matrix t = *cuts->t;
    int32_t highest = 0;
    for (int32_t number = 0; number < cuts->count; number++) {
        int64_t first_step = cuts->first_steps[number], end_step = cuts->first_steps[number + 1];
        int64_t end, level = cuts->levels[number] = -1;
        for (int64_t step = first_step; step < end_step; step++)
            cuts->segment_of_row[triangle_row_at(&t, cuts->is_upper, step)] = number;
        for (int64_t at = entries_of(cuts, first_step, end_step, &end); at < end; at++)
            level = max64(level, cuts->levels[cuts->segment_of_row[matrix_col(&t, at)]]);
        cuts->levels[number] = (int32_t)level + 1;
        highest = (int32_t)max64(highest, level + 1);
    }
    return highest + 1;
}

/* Fills `level_ends`, which starts as zeros, with the position at which each level ends. */
static void sort_by_level(const segmentation *cuts, int32_t level_count, int64_t *level_ends,
                          segment *segments) {
    for (int32_t number = 0; number < cuts->count; number++)
        level_ends[cuts->levels[number]]++;
    lengths_to_offsets(level_ends, level_count);
    for (int32_t number = 0; number < cuts->count; number++) {
        cuts->positions[number] = (int32_t)level_ends[cuts->levels[number]]++;
        segments[cuts->positions[number]] = (segment){.first_step = cuts->first_steps[number],
                                                      .end_step = cuts->first_steps[number + 1],
                                                      .thread = MOST_SOLVE_THREADS};
    }
}

/* The model says when each segment ends, and when each thread's latest one does. */
typedef struct {
    const segmentation *cuts;
    solve_schedule *schedule;
    int64_t *end_times, free_times[MOST_SOLVE_THREADS];
} simulation;

static int32_t *needs_of(const solve_schedule *schedule, int64_t position) {
    return schedule->needs + position * schedule->threads;
}

/* The segment itself has no thread yet, so its own rows fall into the spare item. */
static void find_needs(const simulation *model, int64_t position) {
    const segmentation *cuts = model->cuts;
    const spb_matrix t = *cuts->t;
    const segment *segments = model->schedule->segments, *rows = &segments[position];
    int32_t needs[MOST_SOLVE_THREADS + 1];
    int64_t end;
    memset(needs, -1, sizeof needs);
    for (int64_t at = entries_of(cuts, rows->first_step, rows->end_step, &end); at < end; at++) {
        int32_t source = cuts->positions[cuts->segment_of_row[matrix_col(&t, at)]];
        if (source > needs[segments[source].thread])
            needs[segments[source].thread] = source;
    }
    memcpy(needs_of(model->schedule, position), needs, model->schedule->threads * sizeof *needs);
}

static int64_t start_time(const simulation *model, int64_t position, int thread) {
    const int32_t *needs = needs_of(model->schedule, position);
    int64_t time = model->free_times[thread];
    for (int other = 0; other < model->schedule->threads; other++)
        if (other != thread && needs[other] >= 0)
            time = max64(time, model->end_times[needs[other]] + WAIT_COST);
    return time;
}

static int earliest_thread(const simulation *model, int64_t position) {
    int earliest = 0;
    for (int thread = 1; thread < model->schedule->threads; thread++)
        if (start_time(model, position, thread) < start_time(model, position, earliest))
            earliest = thread;
    return earliest;
}

/* A wide level is split in the rows' order, so that each thread stays in its own part of y. */
static void assign_level(simulation *model, int64_t first, int64_t end) {
    segment *segments = model->schedule->segments;
    int threads = model->schedule->threads;
    int64_t level_cost = 0, cost_so_far = 0;
    for (int64_t position = first; position < end; position++)
        level_cost += cost_of(model->cuts, &segments[position]);
    for (int64_t position = first; position < end; position++) {
        int64_t cost = cost_of(model->cuts, &segments[position]);
        find_needs(model, position);
        int thread = end - first >= (int64_t)WIDE_LEVEL * threads
                         ? (int)(threads * (cost_so_far + cost / 2) / level_cost)
                         : earliest_thread(model, position);
        segments[position].thread = thread;
        model->free_times[thread] = model->end_times[position] =
            start_time(model, position, thread) + cost + SEGMENT_COST;
        cost_so_far += cost;
    }
}

static void link_segments(solve_schedule *schedule) {
    for (int thread = 0; thread < schedule->threads; thread++)
        schedule->first[thread] = schedule->count;
    for (int32_t position = schedule->count - 1; position >= 0; position--) {
        int32_t *first = &schedule->first[schedule->segments[position].thread];
        schedule->segments[position].next = *first;
        *first = position;
    }
}

static spb_status schedule_segments(const segmentation *cuts, solve_schedule *schedule,
                                    spb_error *error) {
    spb_status status;
    simulation model = {.cuts = cuts, .schedule = schedule};
    int32_t level_count = find_levels(cuts);
    int64_t *level_ends, time = 0;
    schedule->count = cuts->count;
    TRY(ALLOC_ZEROED(level_ends, level_count + 1, error));
    TRY(ALLOC(model.end_times, cuts->count, error));
    TRY(ALLOC(schedule->segments, cuts->count, error));
    TRY(ALLOC(schedule->needs, (int64_t)cuts->count * schedule->threads, error));
    sort_by_level(cuts, level_count, level_ends, schedule->segments);
    for (int32_t level = 0; level < level_count; level++)
        assign_level(&model, level ? level_ends[level - 1] : 0, level_ends[level]);
    link_segments(schedule);
    for (int thread = 0; thread < schedule->threads; thread++)
        time = max64(time, model.free_times[thread]);
    schedule->speed_up = (double)cost_before(cuts, cuts->t->rows) / (double)(time + START_COST);
done:
    free(level_ends);
    free(model.end_times);
    return status;
}

static spb_status keep_if_better(const segmentation *cuts, int threads, solve_schedule *best,
                                 spb_error *error) {
    solve_schedule schedule = {.threads = threads};
    spb_status status = schedule_segments(cuts, &schedule, error);
    bool is_better = status == SPB_OK && schedule.speed_up > best->speed_up;
    schedule_free(is_better ? best : &schedule);
    if (is_better)
        memcpy(best, &schedule, sizeof schedule);
    return status;
}

spb_status schedule_find(const spb_problem *problem, solve_schedule *best, spb_error *error) {
    spb_status status = SPB_OK;
    const spb_matrix *t = problem->a;
    int threads = (int)min64(problem->threads, MOST_SOLVE_THREADS);
    segmentation cuts = {.t = t, .is_upper = problem->is_upper};
    int64_t most_segments = cost_before(&cuts, t->rows) / SHORTEST_SEGMENT + 2;
    *best = (solve_schedule){0};
    if (t->rows == 0 || most_segments >= INT32_MAX)
        return SPB_OK;
    cuts.row_levels = memory_alloc(t->rows, index_size(t->index), error);
    if (!cuts.row_levels)
        return SPB_NO_MEMORY;
    TRY(ALLOC(cuts.segment_of_row, t->rows, error));
    TRY(ALLOC(cuts.first_steps, most_segments + 1, error));
    TRY(ALLOC(cuts.levels, most_segments, error));
    TRY(ALLOC(cuts.positions, most_segments, error));
    triangle_find_levels(t, cuts.is_upper, cuts.row_levels);
    for (int64_t window = LONGEST_SEGMENT;
         window >= SHORTEST_SEGMENT && best->speed_up < ENOUGH_EFFICIENCY * threads;
         window /= LENGTH_FACTOR) {
        cut(&cuts, window);
        TRY(keep_if_better(&cuts, threads, best, error));
    }
done:
    free(cuts.row_levels);
    free(cuts.segment_of_row);
    free(cuts.first_steps);
    free(cuts.levels);
    free(cuts.positions);
    return status;
}

void schedule_free(solve_schedule *schedule) {
    free(schedule->segments);
    free(schedule->needs);
}
