#include "bench/case_run.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"
#include "bench/case_ranges.h"
#include "bench/gpu_watch.h"
#include "device/ranges.h"
#include "ops/dense_input.h"
#include "plan/plausibility.h"
#include "plan/probing.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    const bench_case *which;
    operands *data;
    platform *machine;
    const settings *wanted;
    runnable_request request;
    runnable ready;
    audit checks;
    case_result *got;
    spb_error error;
} runner;

/* Of one timing mode. */
typedef struct {
    measurement time;
    gpu_watch watch;
} observation;

static spb_status build(runner *run) {
    run->request = (runnable_request){.selection = &run->which->selection,
                                      .block = run->which->block,
                                      .problem = run->data->problem,
                                      .candidate = CANDIDATE_FASTEST,
                                      .is_measured = true,
                                      .transposes_natively = run->which->transposes_natively};
    run->request.problem.threads = run->which->threads;
    run->request.problem.stream = run->machine->stream;
    runnable_request request = run->request; /* The analyzer would take all of `run` for const. */
    RETURN_IF_FAILED(runnable_build(&run->data->matrices, &request, &run->ready, &run->error));
    /* Unless it was asked for, a packed row that packs nothing would only repeat the tuned one. */
    if (run->wanted->formats.count == 0 && run->ready.kernel->format == SPB_PACKED &&
        !run->ready.plan->depends_on_values)
        return FAIL(&run->error, SPB_UNSUPPORTED, "it finds nothing to pack in these values");
    return SPB_OK;
}

static void record_verdict(const runner *run, record *result) {
    const audit *checks = &run->checks;
    const char *unverifiable = run->data->expected.unverifiable, *fault = checks->fault;
    bool repeats = run->ready.plan->deterministic && !checks->varies;
    if (!fault[0] && !unverifiable[0] && !repeats && run->wanted->deterministic)
        fault = "the result changes from run to run";
    result->max_rel_err = checks->max_rel_err;
    result->scaled_err = checks->scaled_err;
    result->deterministic = repeats;
    result->status = fault[0] ? CASE_WRONG : unverifiable[0] ? CASE_UNVERIFIED : CASE_OK;
    snprintf(result->reason, sizeof result->reason, "%s", fault[0] ? fault : unverifiable);
}

static void record_setup(runner *run, record *result) {
    const runnable *ready = &run->ready;
    const staged_matrix *a = ready->a;
    const spb_plan *plan = ready->plan;
    spb_place place = ready->kernel->place;
    snprintf(result->variant, sizeof result->variant, plan->keeps_pattern ? "%.40s-values" : "%s",
             plan->variant);
    result->depends_on_values = plan->depends_on_values;
    result->bytes = plan->bytes;
    result->fill = (double)plan->stored / (double)result->nnz;
    result->convert = a->by->name;
    result->convert_us = a->convert_us;
    result->upload_us = place == SPB_DEVICE ? a->upload_us + ready->b_upload_us : NAN;
    result->setup_us = ready->setup_us;
    result->products = run->data->expected.products;
    result->c_nnz = ready->problem->c ? ready->c.nnz : NO_COUNT;
    result->workspace = plan->workspace > 0 || ready->problem->c ? plan->workspace : NO_COUNT;
    /* Where the probe does not fit beside the matrix, the case goes without a ceiling. */
    workload work = runnable_workload(&run->ready);
    bandwidth_ceiling(&run->machine->probes, &work, &result->peak_gbps, &run->error);
}

static void record_timing(const runner *run, const measurement *timed, record *result) {
    const spb_problem *problem = run->ready.problem;
    double flops = (type_is_complex(problem->a->type) ? 8 : 2) * (double)result->products;
    double moved = (double)result->bytes + run->data->op->bytes_beside_a(problem);
    result->timing = timing_names[timed->mode];
    result->loops = timed->loops;
    result->time_us = timed->microseconds.median;
    result->time_min_us = timed->microseconds.minimum;
    result->threads_used = timed->threads > 0 ? timed->threads : NO_COUNT;
    result->calibration_us = timed->calibration_us;
    result->noise = timed->microseconds.spread;
    result->gflops = flops / result->time_us * 1e-3;
    result->gbps = moved / result->time_us * 1e-3;
}

static spb_status verify_first(runner *run, record *shared) {
    RETURN_IF_FAILED(runnable_multiply(&run->ready, &run->got->first, &run->error));
    record_setup(run, shared);
    return audit_begin(&run->ready, &run->data->expected, &run->got->first, &run->checks,
                       &run->error);
}

static spb_status observe(runner *run, timed_path *path, observation *seen) {
    const settings *wanted = run->wanted;
    sampling how = {.warmup = wanted->warmup,
                    .loops = wanted->loops,
                    .max_seconds = wanted->max_seconds,
                    .first_us = run->ready.verified_run_us};
    seen->watch = gpu_watch_of(path->work->place == SPB_DEVICE ? run->machine->sensors : NULL);
    RETURN_IF_FAILED(IN_RANGE(timing_names[path->mode],
                              gpu_watch_timing(&seen->watch, path, how, &seen->time, &run->error)));
    run->got->throttle |= max64(seen->watch.clocks.throttle, 0);
    if (!run->machine->measures_energy || !seen->watch.gpu || path->mode == TIMING_COLD)
        return SPB_OK;
    RETURN_IF_FAILED(IN_RANGE("energy", gpu_watch_energy(&seen->watch, path, &seen->time,
                                                         wanted->max_seconds, &run->error)));
    run->got->lacks_energy |= isnan(seen->watch.energy.joules);
    return SPB_OK;
}

static spb_status audit_samples(runner *run, timed_path *path, const measurement *timed) {
    RETURN_IF_FAILED(audit_timed_path(&run->checks, path, &run->error));
    return audit_time(&run->checks, path, timed->microseconds.median,
                      vector_is_dense(run->wanted->x), &run->error);
}

static spb_status time_and_audit(runner *run, timing_mode mode, observation *seen) {
    spb_status status;
    workload work = runnable_workload(&run->ready);
    timed_path path = {.work = &work, .probes = &run->machine->probes, .mode = mode};
    TRY(runnable_steady_y(&run->ready, &run->error));
    TRY(observe(run, &path, seen));
    if (runnable_restore_beta(&run->ready))
        timed_path_free(&path); /* Its graph holds the other beta. */
    TRY(IN_RANGE("audit", audit_samples(run, &path, &seen->time)));
done:
    timed_path_free(&path);
    return status;
}

static void fill_records(const runner *run, spb_status status, record shared,
                         const observation *seen, record *results) {
    if (status != SPB_OK && shared.status != CASE_WRONG)
        record_failure(&shared, status, &run->error);
    for (int i = 0; i < run->wanted->timings.count; i++) {
        shared.timing = results[i].timing;
        results[i] = shared;
        if (status == SPB_OK) {
            record_timing(run, &seen[i].time, &results[i]);
            gpu_watch_record(&seen[i].watch, &results[i]);
        }
    }
}

/* It comes last, because it frees the kernel. */
static void probe(runner *run, record *results) {
    range_begin("probe");
    verdict outcome =
        runnable_probe(&run->ready, &run->data->matrices, &run->request, &run->data->expected);
    range_end();
    for (int i = 0; i < run->wanted->timings.count && !outcome.correct; i++) {
        results[i].status = outcome.is_undecided ? CASE_UNVERIFIED : CASE_WRONG;
        snprintf(results[i].reason, sizeof results[i].reason, "%s", outcome.reason);
    }
}

void case_run(const bench_case *which, operands *data, platform *machine, const settings *wanted,
              record *results, case_result *got) {
    spb_status status;
    runner run = {.which = which, .data = data, .machine = machine, .wanted = wanted, .got = got};
    observation seen[TIMING_MODES] = {0};
    record shared = results[0];

    case_ranges_begin(&shared);
    TRY(IN_RANGE("setup", build(&run)));
    TRY(IN_RANGE("verify", verify_first(&run, &shared)));
    for (int i = 0; i < wanted->timings.count; i++)
        TRY(time_and_audit(&run, wanted->timings.items[i], &seen[i]));
    TRY(IN_RANGE("audit", audit_end(&run.checks, &run.error)));
done:
    if (status == SPB_OK || run.checks.fault[0])
        record_verdict(&run, &shared);
    fill_records(&run, status, shared, seen, results);
    if (results[0].status == CASE_OK)
        probe(&run, results);
    runnable_free(&run.ready);
    case_ranges_end();
}
