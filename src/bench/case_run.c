#include "bench/case_run.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/value.h"
#include "bench/observation.h"
#include "device/ranges.h"
#include "ops/dense_inputs.h"
#include "plan/audit.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const bench_case *entry;
    operands *data;
    platform *machine;
    const settings *options;
    runnable subject;
    audit checks;
    case_result *outcome;
    record *results, common;
    observation figures[TIMING_MODES];
    spb_error *error; /* Cases that run together share it, and fail together. */
} runner;

static spb_status build(runner *run, const runnable *lender) {
    runnable_request request = {.selection = &run->entry->selection,
                                .block = run->entry->block,
                                .problem = run->data->problem,
                                .storage = run->data->storage,
                                .candidate = CANDIDATE_FASTEST,
                                .purpose = MEASURED,
                                .lender = lender,
                                .transposes_natively = run->entry->transposes_natively};
    request.problem.threads = run->entry->threads;
    request.problem.stream = run->machine->stream;
    request.problem.deterministic = run->options->deterministic;
    RETURN_IF_FAILED(runnable_build(&run->data->matrices, &request, &run->subject, run->error));
    /* Unless it was asked for, a packed row that packs nothing would only repeat the tuned one. */
    if (run->options->formats.count == 0 && run->subject.kernel->format == SPB_PACKED &&
        !run->subject.plan->depends_on_values)
        return FAIL(run->error, SPB_UNSUPPORTED, "it finds nothing to pack in these values");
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
    bandwidth_ceiling(&run->machine->probes, &work, &result->peak_gbps, run->error);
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
        RETURN_IF_FAILED(matrix_checksum(c, &checksum, run->error));
        if (checksum == run->data->latest_checksum)
            return SPB_OK;
    }
    return runnable_fetch(&run->subject, first, run->error);
}

static spb_status verify_first(runner *run) {
    RETURN_IF_FAILED(runnable_run(&run->subject, NULL, run->error));
    RETURN_IF_FAILED(fetch_first(run));
    record_setup(run, &run->common);
    return audit_begin(&run->subject, &run->data->expected, &run->outcome->first, &run->checks,
                       run->error);
}

static spb_status audit_samples(runner *run, timed_path *path, const measurement *timing) {
    RETURN_IF_FAILED(audit_timed_path(&run->checks, path, run->error));
    audit_time(&run->checks, path, timing->microseconds.median, vector_is_dense(run->options->x));
    return audit_kept_result(&run->checks, path, timing->microseconds.median, run->error);
}

static spb_status announce(void *subject, spb_error *error) {
    (void)error;
    runnable_announce(subject);
    return SPB_OK;
}

static spb_status time_and_audit(runner *runs, int count, int timing) {
    spb_status status;
    workload works[MOST_ALTERNATING];
    timed_path paths[MOST_ALTERNATING] = {0};
    timing_request requests[MOST_ALTERNATING];
    observation figures[MOST_ALTERNATING];
    for (int i = 0; i < count; i++) {
        runnable *subject = &runs[i].subject;
        works[i] = candidate_workload(subject->candidates.chosen);
        paths[i] = (timed_path){.work = &works[i],
                                .probes = &runs->machine->probes,
                                .mode = runs->options->timings.items[timing]};
        requests[i] = (timing_request){.path = &paths[i],
                                       .first_us = subject->latest_run_us,
                                       .before_turn = {.call = announce, .context = subject}};
        RETURN_IF_FAILED(runnable_steady_y(subject, runs->error));
    }
    TRY(observe(runs->machine, runs->options, requests, count, figures, runs->error));
    for (int i = 0; i < count; i++) {
        runner *run = &runs[i];
        run->figures[timing] = figures[i];
        run->outcome->throttle |= max64(figures[i].clocks.throttle, 0);
        run->outcome->lacks_energy |= figures[i].lacks_energy;
        if (runnable_restore_beta(&run->subject))
            timed_path_free(&paths[i]); /* Its graph holds the other beta. */
        runnable_announce(&run->subject);
        TRY(IN_RANGE("audit", audit_samples(run, &paths[i], &figures[i].time)));
    }
done:
    for (int i = 0; i < count; i++)
        timed_path_free(&paths[i]);
    return status;
}

static spb_status run_steps(runner *runs, int count) {
    for (runner *run = runs; run < runs + count; run++) {
        RETURN_IF_FAILED(IN_RANGE("setup", build(run, run == runs ? NULL : &runs->subject)));
        RETURN_IF_FAILED(IN_RANGE("verify", verify_first(run)));
    }
    for (int timing = 0; timing < runs->options->timings.count; timing++)
        RETURN_IF_FAILED(time_and_audit(runs, count, timing));
    for (runner *run = runs; run < runs + count; run++) {
        runnable_announce(&run->subject);
        RETURN_IF_FAILED(IN_RANGE("audit", audit_end(&run->checks, run->error)));
    }
    return SPB_OK;
}

static void fill_records(runner *run, spb_status status) {
    record *common = &run->common, *results = run->results;
    if (status == SPB_OK || run->checks.outcome.kind == VERDICT_WRONG) {
        record_verdict(&run->checks.outcome, common);
        common->max_rel_err = run->checks.outcome.max_rel_err;
        common->scaled_err = run->checks.outcome.scaled_err;
        common->deterministic = run->subject.plan->deterministic && !run->checks.varies;
    } else {
        record_failure(common, status, run->error);
    }
    for (int i = 0; i < run->options->timings.count; i++) {
        common->timing = results[i].timing;
        results[i] = *common;
        if (status == SPB_OK) {
            observation_record(&run->figures[i], &results[i]);
            record_rates(run, run->figures[i].time.mode, &results[i]);
        }
    }
}

/* The probes come last, because they free the kernel. */
static void probe_and_free(runner *run) {
    if (run->subject.kernel)
        runnable_announce(&run->subject);
    if (run->results[0].status == CASE_OK) {
        range_begin("probe");
        verdict probe_verdict = audit_probes(&run->subject, &run->data->expected);
        range_end();
        for (int i = 0; i < run->options->timings.count; i++)
            record_verdict(&probe_verdict, &run->results[i]);
    }
    run->outcome->checksum = run->checks.first_checksum;
    runnable_free(&run->subject);
}

void case_run(case_report *cases, int count, operands *data, platform *machine,
              const settings *options) {
    spb_error error;
    runner runs[count];
    double start_us = machine_now_us();
    /* Each end of the list goes first on half of the matrices, in case that is an advantage. */
    bool is_reversed = __builtin_parityll(data->problem.a->nnz);
    for (int i = 0; i < count; i++) {
        case_report *report = &cases[is_reversed ? count - 1 - i : i];
        runs[i] = (runner){.entry = &report->entry,
                           .data = data,
                           .machine = machine,
                           .options = options,
                           .outcome = &report->outcome,
                           .results = report->results,
                           .common = report->results[0],
                           .error = &error};
        if (count > 1)
            snprintf(runs[i].common.pair_id, sizeof runs[i].common.pair_id, "%d-%.0f", getpid(),
                     start_us);
    }
    case_ranges_begin(&runs->common);
    spb_status status = run_steps(runs, count);
    for (int i = count - 1; i >= 0; i--) { /* The first case has lent its operands to the others. */
        fill_records(&runs[i], status);
        probe_and_free(&runs[i]);
    }
    case_ranges_end();
}
