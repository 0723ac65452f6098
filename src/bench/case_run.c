#include "bench/case_run.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "bench/bandwidth.h"
#include "bench/timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DETERMINISM_REPEATS = 2 };

typedef struct {
    const bench_case *which;
    operands *data;
    platform *machine;
    const settings *wanted;
    const staged_matrix *staged;
    trial ready;
    spb_error error;
} runner;

static spb_status begin_first_willing(runner *run) {
    const bench_case *which = run->which;
    spb_status status =
        FAIL(&run->error, SPB_UNSUPPORTED, "%s has no %s%s%s%s kernel for %s with %d-bit indices",
             which->backend, run->wanted->deterministic ? "deterministic " : "",
             format_names[which->spec.format], strcmp(which->alg, "default") ? " " : "",
             strcmp(which->alg, "default") ? which->alg : "", type_names[which->type],
             index_bits(which->index));
    for (int i = 0; which->candidates[i] && status == SPB_UNSUPPORTED; i++) {
        const spb_kernel *kernel = which->candidates[i];
        format_spec spec = which->spec;
        spec.column_blocks = kernel->flags & SPB_KERNEL_COLUMN_BLOCKS;
        trial_end(&run->ready);
        RETURN_IF_FAILED(operands_stage(run->data, spec, kernel->place, &run->staged, &run->error));
        spb_problem problem = run->data->problem;
        problem.a = &run->staged->matrix;
        problem.threads = which->threads;
        problem.stream = run->machine->stream;
        status = trial_begin(&run->ready, kernel, &problem, &run->error);
    }
    return status;
}

static void judge(const runner *run, const void *y, record *result) {
    const reference *expected = &run->data->expected;
    if (expected->unverifiable[0]) {
        result->status = CASE_UNVERIFIED;
        snprintf(result->reason, sizeof result->reason, "%s", expected->unverifiable);
        return;
    }
    verdict found = reference_judge(expected, y);
    result->max_rel_err = fmax(result->max_rel_err, found.max_rel_err);
    result->scaled_err = fmax(result->scaled_err, found.scaled_err);
    if (!found.correct) {
        result->status = CASE_WRONG;
        snprintf(result->reason, sizeof result->reason, "%s", found.reason);
    }
}

/* Catches a kernel that is right only the first time, and tests its claim to repeat bit for bit. */
static spb_status check_again(runner *run, const void *first, record *result) {
    spb_status status;
    char *again = NULL;
    bool repeats = run->ready.plan.deterministic;
    TRY(ALLOC(again, (int64_t)run->ready.y_bytes, &run->error));
    for (int i = 0; i < (repeats ? DETERMINISM_REPEATS : 1); i++) {
        TRY(trial_multiply(&run->ready, again, &run->error));
        if (memcmp(first, again, run->ready.y_bytes) != 0) {
            repeats = false;
            judge(run, again, result);
        }
    }
    result->deterministic = repeats;
    if (!repeats && run->wanted->deterministic && result->status == CASE_OK) {
        result->status = CASE_WRONG;
        snprintf(result->reason, sizeof result->reason, "the result changes from run to run");
    }
done:
    free(again);
    return status;
}

static void record_setup(runner *run, record *result) {
    const spb_plan *plan = &run->ready.plan;
    spb_place place = run->ready.kernel->place;
    snprintf(result->variant, sizeof result->variant, "%s", plan->variant);
    result->bytes = plan->bytes;
    result->fill = (double)plan->stored / (double)result->nnz;
    result->convert = run->staged->by->name;
    result->convert_us = run->staged->convert_us;
    result->upload_us = place == SPB_DEVICE ? run->staged->upload_us : NAN;
    result->setup_us = run->ready.setup_us;
    /* Where the probe does not fit beside the matrix, the case goes without a ceiling. */
    bandwidth_ceiling(run->machine, place, run->which->threads, &result->peak_gbps, &run->error);
}

static void record_timing(const runner *run, const measurement *timed, record *result) {
    const spb_problem *problem = &run->ready.problem;
    bool reads_y = problem->beta.re != 0 || problem->beta.im != 0;
    double flops = (type_is_complex(problem->a->type) ? 8 : 2) * (double)problem->a->nnz;
    double moved =
        (double)result->bytes +
        (double)min64(problem->a->cols, problem->a->stored) * (double)type_size(problem->a->type) +
        (double)run->ready.y_bytes * (reads_y ? 2 : 1);
    result->timing = timing_names[timed->mode];
    result->loops = timed->loops;
    result->time_us = timed->microseconds.median;
    result->time_min_us = timed->microseconds.minimum;
    result->noise = timed->microseconds.spread;
    result->gflops = flops / result->time_us * 1e-3;
    result->gbps = moved / result->time_us * 1e-3;
}

void case_run(const bench_case *which, operands *data, platform *machine, const settings *wanted,
              record *results, void *y) {
    spb_status status;
    runner run = {.which = which, .data = data, .machine = machine, .wanted = wanted};
    const number_list *timings = &wanted->timings;
    measurement timed[TIMING_STREAM + 1];
    record shared = results[0];

    TRY(begin_first_willing(&run));
    record_setup(&run, &shared);
    TRY(trial_multiply(&run.ready, y, &run.error));
    judge(&run, y, &shared);
    for (int i = 0; i < timings->count; i++)
        TRY(measure(&run.ready, machine, wanted, timings->items[i], &timed[i], &run.error));
    TRY(check_again(&run, y, &shared));
done:
    if (status != SPB_OK && shared.status != CASE_WRONG)
        record_failure(&shared, status, &run.error);
    for (int i = 0; i < timings->count; i++) {
        shared.timing = results[i].timing;
        results[i] = shared;
        if (status == SPB_OK)
            record_timing(&run, &timed[i], &results[i]);
    }
    trial_end(&run.ready);
}
