#include "bench/case_run.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"
#include "bench/observation.h"
#include "device/ranges.h"
#include "ops/dense_inputs.h"
#include "plan/audit.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    const bench_case *entry;
    operands *data;
    platform *machine;
    const settings *options;
    runnable subject;
    audit checks;
    case_result *outcome;
    spb_error error;
} runner;

static spb_status build(runner *run) {
    runnable_request request = {.selection = &run->entry->selection,
                                .block = run->entry->block,
                                .problem = run->data->problem,
                                .storage = run->data->storage,
                                .candidate = CANDIDATE_FASTEST,
                                .purpose = MEASURED,
                                .transposes_natively = run->entry->transposes_natively};
    request.problem.threads = run->entry->threads;
    request.problem.stream = run->machine->stream;
    request.problem.deterministic = run->options->deterministic;
    RETURN_IF_FAILED(runnable_build(&run->data->matrices, &request, &run->subject, &run->error));
    /* Unless it was asked for, a packed row that packs nothing would only repeat the tuned one. */
    if (run->options->formats.count == 0 && run->subject.kernel->format == SPB_PACKED &&
        !run->subject.plan->depends_on_values)
        return FAIL(&run->error, SPB_UNSUPPORTED, "it finds nothing to pack in these values");
    return SPB_OK;
}

static void record_verdict(const verdict *outcome, record *result) {
    static const case_status statuses[] = {[VERDICT_RIGHT] = CASE_OK,
                                           [VERDICT_UNDECIDED] = CASE_UNVERIFIED,
                                           [VERDICT_WRONG] = CASE_WRONG};
    result->status = statuses[outcome->kind];
    snprintf(result->reason, sizeof result->reason, "%s", outcome->reason);
}

static void record_setup(runner *run, record *result) {
    const runnable *subject = &run->subject;
    const staged_matrix *a = subject->a;
    const spb_plan *plan = subject->plan;
    spb_place place = subject->kernel->place;
    snprintf(result->variant, sizeof result->variant, plan->keeps_pattern ? "%.40s-values" : "%s",
             plan->variant);
    result->depends_on_values = plan->depends_on_values;
    result->storage_used = type_names[runnable_storage(subject)];
    result->bytes = plan->bytes;
    result->fill = (double)plan->stored / (double)subject->problem->a->nnz;
    result->convert = a->converter->name;
    result->convert_us = a->convert_us;
    result->upload_us = place == SPB_DEVICE ? a->upload_us + subject->b_upload_us : NAN;
    result->setup_us = subject->setup_us;
    result->products = run->data->expected.products;
    result->levels = result->triangle ? run->data->expected.levels : NO_COUNT;
    result->c_nnz = subject->problem->c ? subject->c.nnz : NO_COUNT;
    result->workspace = plan->workspace > 0 || subject->problem->c ? plan->workspace : NO_COUNT;
    /* Where the ceiling's buffer does not fit beside the matrix, the case has none. */
    workload work = candidate_workload(run->subject.candidates.chosen);
    bandwidth_ceiling(&run->machine->probes, &work, &result->peak_gbps, &run->error);
}

/* A cache also keeps a good part of data that is somewhat larger than it. */
static void record_rates(const runner *run, timing_mode mode, record *result) {
    enum { CACHES_TO_OUTGROW = 2 };
    const runnable *subject = &run->subject;
    const spb_problem *problem = subject->problem;
    double flops = (type_is_complex(problem->a->type) ? 4 : 1) * subject->op->flops(problem);
    double moved_bytes = (double)result->bytes + subject->op->operands->bytes_beside_a(problem);
    int64_t cache_bytes = problem->a->place == SPB_HOST ? run->machine->cpu_cache_bytes
                                                        : run->machine->gpu.cache_bytes;
    result->gflops = flops / result->time_us * 1e-3;
    result->gbps = moved_bytes / result->time_us * 1e-3;
    result->cached = mode != TIMING_COLD && moved_bytes < CACHES_TO_OUTGROW * (double)cache_bytes;
}

/* Kernels often agree bit for bit, and fetching a large C takes far longer than computing it. */
static spb_status fetch_first(runner *run) {
    const spb_matrix *c = run->subject.problem->c;
    op_result *first = &run->outcome->first;
    *first = run->data->latest_c;
    run->data->latest_c = (op_result){0};
    if (first->c.offsets && c->nnz == first->c.nnz && c->stored == c->nnz) {
        uint64_t checksum = 0;
        RETURN_IF_FAILED(matrix_checksum(c, &checksum, &run->error));
        if (checksum == run->data->latest_checksum)
            return SPB_OK;
    }
    return runnable_fetch(&run->subject, first, &run->error);
}

static spb_status verify_first(runner *run, record *common) {
    RETURN_IF_FAILED(runnable_run(&run->subject, NULL, &run->error));
    RETURN_IF_FAILED(fetch_first(run));
    record_setup(run, common);
    return audit_begin(&run->subject, &run->data->expected, &run->outcome->first, &run->checks,
                       &run->error);
}

static spb_status audit_samples(runner *run, timed_path *path, const measurement *timing) {
    RETURN_IF_FAILED(audit_timed_path(&run->checks, path, &run->error));
    audit_time(&run->checks, path, timing->microseconds.median, vector_is_dense(run->options->x));
    return audit_kept_result(&run->checks, path, timing->microseconds.median, &run->error);
}

static spb_status time_and_audit(runner *run, timing_mode mode, observation *figures) {
    spb_status status;
    workload work = candidate_workload(run->subject.candidates.chosen);
    timed_path path = {.work = &work, .probes = &run->machine->probes, .mode = mode};
    TRY(runnable_steady_y(&run->subject, &run->error));
    TRY(observe(run->machine, run->options, &path, run->subject.latest_run_us, figures,
                &run->error));
    run->outcome->throttle |= max64(figures->clocks.throttle, 0);
    run->outcome->lacks_energy |= figures->lacks_energy;
    if (runnable_restore_beta(&run->subject))
        timed_path_free(&path); /* Its graph holds the other beta. */
    TRY(IN_RANGE("audit", audit_samples(run, &path, &figures->time)));
done:
    timed_path_free(&path);
    return status;
}

static void fill_records(const runner *run, spb_status status, record common,
                         const observation *figures, record *results) {
    if (status != SPB_OK && common.status != CASE_WRONG)
        record_failure(&common, status, &run->error);
    for (int i = 0; i < run->options->timings.count; i++) {
        common.timing = results[i].timing;
        results[i] = common;
        if (status == SPB_OK) {
            observation_record(&figures[i], &results[i]);
            record_rates(run, figures[i].time.mode, &results[i]);
        }
    }
}

void case_run(const bench_case *entry, operands *data, platform *machine, const settings *options,
              record *results, case_result *outcome) {
    spb_status status;
    runner run = {
        .entry = entry, .data = data, .machine = machine, .options = options, .outcome = outcome};
    observation figures[TIMING_MODES] = {0};
    record common = results[0];

    case_ranges_begin(&common);
    TRY(IN_RANGE("setup", build(&run)));
    TRY(IN_RANGE("verify", verify_first(&run, &common)));
    for (int i = 0; i < options->timings.count; i++)
        TRY(time_and_audit(&run, options->timings.items[i], &figures[i]));
    TRY(IN_RANGE("audit", audit_end(&run.checks, &run.error)));
done:
    if (status == SPB_OK || run.checks.outcome.kind == VERDICT_WRONG) {
        record_verdict(&run.checks.outcome, &common);
        common.max_rel_err = run.checks.outcome.max_rel_err;
        common.scaled_err = run.checks.outcome.scaled_err;
        common.deterministic = run.subject.plan->deterministic && !run.checks.varies;
    }
    fill_records(&run, status, common, figures, results);
    if (results[0].status == CASE_OK) { /* The probes come last, because they free the kernel. */
        range_begin("probe");
        verdict probe_verdict = audit_probes(&run.subject, &data->expected);
        range_end();
        for (int i = 0; i < options->timings.count; i++)
            record_verdict(&probe_verdict, &results[i]);
    }
    outcome->checksum = run.checks.first_checksum;
    runnable_free(&run.subject);
    case_ranges_end();
}
