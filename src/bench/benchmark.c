#include "bench/benchmark.h"

#include "base/core_wait.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/threads.h"
#include "bench/case_run.h"
#include "bench/rounding.h"
#include "device/ranges.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const benchmark *setup;
    input source;
    op_inputs inputs; /* in the user's order */
    ordering order;
    operands data;
    unrounded_result unrounded;
    operand_kind data_kind; /* Its `nrhs` is 0 while there is no data. */
    spb_status data_status;
    spb_error data_error;
    struct {
        op_result result;
        double time_us;
    } fastest;
    bool is_checked[TYPE_COUNT][TYPE_COUNT]; /* for underflow, by type and storage */
    bool ran_a_requested_case, lacked_memory;
    bool warned_of_gpu, warned_of_energy;
} matrix_run;

/* Reads each file once for all cases, because a pipe cannot be read again. */
static spb_status load_inputs(matrix_run *run, const char *matrix, const spb_matrix *users_csr,
                              spb_error *error) {
    const settings *options = run->setup->options;
    const observer *watcher = run->setup->watcher;
    RETURN_IF_FAILED(users_csr ? input_copy(matrix, users_csr, options, &run->source, error)
                               : input_load(matrix, options, watcher, &run->source, error));
    run->inputs = (op_inputs){.op = options->op,
                              .trans = options->trans,
                              .alpha = options->alpha,
                              .beta = options->beta,
                              .a_name = matrix,
                              .b_name = options->b,
                              .x_name = options->x,
                              .y_name = options->y,
                              .triangle = options->triangle,
                              .diagonal = options->diagonal,
                              .a = &run->source.csr,
                              .seed = options->load.seed,
                              .nrhs = options->nrhs.items,
                              .nrhs_count = options->nrhs.count};
    if (options->b) {
        input b;
        const spb_matrix *users_b = run->setup->users_b;
        RETURN_IF_FAILED(users_b ? input_copy(options->b, users_b, options, &b, error)
                                 : input_load(options->b, options, watcher, &b, error));
        run->inputs.b = b.csr;
    }
    return operations[options->op]->complete_inputs(&run->inputs, watcher, error);
}

static spb_status make_operands(matrix_run *run, operand_kind kind, spb_error *error) {
    const settings *options = run->setup->options;
    const op_inputs *inputs = &run->order.inputs;
    observer_progress(run->setup->watcher, -1, "computing the reference");
    if (!run->is_checked[kind.type][kind.storage])
        warn_of_underflow(inputs, kind, run->setup->watcher);
    run->is_checked[kind.type][kind.storage] = true;
    RETURN_IF_FAILED(unrounded_provide(inputs, kind, &run->unrounded, error));
    RETURN_IF_FAILED(
        operands_make(inputs, kind, options->convert, run->source.upload_us, &run->data, error));
    return operands_expect(inputs, &run->data, error);
}

static spb_status provide_operands(matrix_run *run, const bench_case *entry, spb_error *error) {
    if (!operand_kinds_match(run->data_kind, entry->kind)) {
        operands_free(&run->data);
        run->data_kind = entry->kind;
        run->data_status = IN_RANGE("reference", make_operands(run, entry->kind, &run->data_error));
    }
    *error = run->data_error;
    return run->data_status;
}

/* Takes over `*values` if it is the fastest verified result so far. */
static void keep_if_fastest(matrix_run *run, const record *result, op_result *values) {
    if (!run->setup->options->save_y || result->status != CASE_OK ||
        result->time_us >= run->fastest.time_us)
        return;
    op_result_free(&run->fastest.result);
    run->fastest.result = *values;
    run->fastest.time_us = result->time_us;
    *values = (op_result){0};
}

static void warn_of_gpu(matrix_run *run, const case_result *outcome) {
    const benchmark *setup = run->setup;
    char disturbance[128];
    if (!run->warned_of_gpu && gpu_is_disturbed(setup->machine->sensors, outcome->throttle,
                                                disturbance, sizeof disturbance)) {
        observer_warn(setup->watcher,
                      "%s: %s, so times may be too long; run again later, or on another --device",
                      run->source.name, disturbance);
        run->warned_of_gpu = true;
    }
    if (!run->warned_of_energy && outcome->lacks_energy) {
        observer_warn(
            setup->watcher,
            "%s: the GPU's energy counter failed or stood still; run again, or without --energy",
            run->source.name);
        run->warned_of_energy = true;
    }
}

/* A fault in a GPU kernel makes every later call fail, for which no later case is to blame. */
static void check_gpu_survived(matrix_run *run) {
    spb_error error;
    if (gpu_wait(&error) == SPB_OK)
        return;
    run->setup->machine->gpu_is_lost = true;
    observer_warn(run->setup->watcher,
                  "%s: the GPU is lost to this process, so only CPU cases go on: %s; to time the "
                  "others, run again without the case that failed",
                  run->source.name, error.message);
}

/*
 * Unless --threads has fixed them, a small product gets only the threads that it can keep busy.
 * Unless the user has named a count at all, threads that other programs hold up are left out.
 */
static void run_on_host(matrix_run *run, case_report *cases, int count) {
    const settings *options = run->setup->options;
    int threads = cases->entry.threads;
    if (options->threads.count == 0)
        threads = machine_threads_for(run->data.expected.products + cases->entry.description.rows,
                                      threads);
    threads = threads_granted(threads);
    for (int i = 0; i < count; i++)
        cases[i].entry.threads = threads;
    core_waits earlier_waits;
    core_waits_read(&earlier_waits);
    threads_set_fixed(options->threads.count > 0 || getenv("OMP_NUM_THREADS"));
    case_run(cases, count, &run->data, run->setup->machine, options);
    threads_set_fixed(false);
    double wait_share = core_wait_share(&earlier_waits);
    for (case_report *report = cases; report < cases + count; report++)
        for (int i = 0; i < options->timings.count; i++) {
            record *result = &report->results[i];
            if (result->threads_used == NO_COUNT) /* A plug-in's threads are not counted. */
                result->threads_used = threads;
            result->cpu_wait = wait_share;
            if (result->threads_used != threads) /* The ceiling had other threads. */
                result->peak_gbps = NAN;
        }
}

static void take_outcome(matrix_run *run, case_report *report) {
    record *results = report->results;
    case_result *outcome = &report->outcome;
    bool on_gpu = case_runs_in(&report->entry, SPB_DEVICE);
    double storage_err = storage_error(&run->unrounded, report->entry.kind, &outcome->first);
    for (int i = 0; i < run->setup->options->timings.count; i++)
        results[i].storage_err = isnan(results[i].time_us) ? NAN : storage_err;
    keep_if_fastest(run, &results[0], &outcome->first);
    if (results[0].status == CASE_OK && outcome->first.c.offsets) {
        op_result_free(&run->data.latest_c);
        run->data.latest_c = outcome->first;
        run->data.latest_checksum = outcome->checksum;
    } else {
        op_result_free(&outcome->first);
    }
    if (on_gpu && results[0].status != CASE_OK && !run->setup->machine->gpu_is_lost)
        check_gpu_survived(run);
    if (on_gpu)
        warn_of_gpu(run, outcome);
}

static case_report blank_report(const bench_case *entry, const settings *options) {
    case_report report = {.entry = *entry};
    for (int i = 0; i < options->timings.count; i++) {
        report.results[i] = entry->description;
        report.results[i].timing = timing_names[options->timings.items[i]];
        record_set_date(&report.results[i]);
    }
    return report;
}

/* Fails if the cases could not start. What goes wrong later is in their records. */
static spb_status run_cases(matrix_run *run, case_report *cases, int count, double fraction_done,
                            spb_error *error) {
    const benchmark *setup = run->setup;
    const bench_case *entry = &cases->entry;
    if (case_runs_in(entry, SPB_DEVICE) && setup->machine->gpu_is_lost)
        return FAIL(error, SPB_FAILED, "not run: an earlier case ended in a fatal GPU error");
    RETURN_IF_FAILED(provide_operands(run, entry, error));
    observer_progress(setup->watcher, fraction_done, "timing %s %s", entry->description.backend,
                      entry->description.format);
    if (case_runs_in(entry, SPB_HOST))
        run_on_host(run, cases, count);
    else
        case_run(cases, count, &run->data, setup->machine, setup->options);
    for (int i = 0; i < count; i++)
        take_outcome(run, &cases[i]);
    return SPB_OK;
}

static bool has_fault(const case_report *report) {
    return report->results->status != CASE_OK && report->results->status != CASE_UNVERIFIED;
}

/*
 * Of cases that run together, one that fails, declines or writes to the operands spoils them all,
 * so each then runs alone. A fault that none of them shows alone still counts.
 */
static spb_status separate_faults(matrix_run *run, case_report *cases, int count,
                                  double fraction_done, spb_error *error) {
    bool has_joint_fault = false, has_lone_fault = false;
    for (int i = 0; i < count; i++)
        has_joint_fault |= has_fault(&cases[i]);
    if (count == 1 || !has_joint_fault || run->setup->machine->gpu_is_lost)
        return SPB_OK;
    case_report lone_cases[count];
    for (int i = 0; i < count; i++) {
        lone_cases[i] = blank_report(&cases[i].entry, run->setup->options);
        RETURN_IF_FAILED(run_cases(run, &lone_cases[i], 1, fraction_done, error));
        has_lone_fault |= has_fault(&lone_cases[i]);
    }
    for (int i = 0; i < count; i++)
        if (has_lone_fault || !has_fault(&cases[i]) || !case_has_run(cases[i].results))
            cases[i] = lone_cases[i];
    return SPB_OK;
}

static spb_status deliver_case(matrix_run *run, bench_case *entry, const record *results,
                               bool has_started, spb_error *error) {
    const benchmark *setup = run->setup;
    const settings *options = setup->options;
    const char *backend = entry->description.backend;
    bool shows_if_unsupported = (!has_started || name_list_has(&options->backends, backend)) &&
                                !case_is_optional(entry, options);
    run->ran_a_requested_case |= case_has_run(results) && is_requested(results, options);
    run->lacked_memory |= results->status == CASE_NO_MEMORY;
    entry->is_left_out = results->status == CASE_UNSUPPORTED && !shows_if_unsupported;
    for (int i = 0; !entry->is_left_out && i < options->timings.count; i++)
        RETURN_IF_FAILED(setup->deliver(setup->receiver, &results[i], error));
    memcpy(entry->description.reason, results->reason, sizeof results->reason);
    if (entry->is_left_out && backend_named(backend)->is_plugin)
        observer_warn(setup->watcher, "%s: %s %s is left out: %s; --backend=%s gives it a row",
                      run->source.name, backend, results->format, results->reason, backend);
    return SPB_OK;
}

/* Cases that alternate are recalled together or not at all. */
static bool are_recalled(matrix_run *run, const bench_case *entries, int count) {
    const benchmark *setup = run->setup;
    bool ran_a_requested_case = false;
    for (const bench_case *entry = entries; entry < entries + count; entry++) {
        case_report report = blank_report(entry, setup->options);
        for (int i = 0; i < setup->options->timings.count; i++)
            if (!setup->recall || !setup->recall(setup->receiver, &report.results[i]))
                return false;
        ran_a_requested_case |=
            case_has_run(report.results) && is_requested(report.results, setup->options);
    }
    run->ran_a_requested_case |= ran_a_requested_case;
    return true;
}

static spb_status run_and_deliver(matrix_run *run, bench_case *entries, int count,
                                  double fraction_done, spb_error *error) {
    const settings *options = run->setup->options;
    if (are_recalled(run, entries, count))
        return SPB_OK;
    case_report cases[count];
    for (int i = 0; i < count; i++)
        cases[i] = blank_report(&entries[i], options);
    spb_status status = run_cases(run, cases, count, fraction_done, error);
    if (status == SPB_OK)
        status = separate_faults(run, cases, count, fraction_done, error);
    if (status == SPB_BAD_INPUT)
        return status;
    for (case_report *report = cases; status != SPB_OK && report < cases + count; report++)
        for (int i = 0; i < options->timings.count; i++)
            record_failure(&report->results[i], status, error);
    for (int i = 0; i < count; i++)
        RETURN_IF_FAILED(deliver_case(run, &entries[i], cases[i].results, status == SPB_OK, error));
    return SPB_OK;
}

static spb_status save_fastest(const matrix_run *run, spb_error *error) {
    const char *path = run->setup->options->save_y;
    if (isfinite(run->fastest.time_us))
        return op_result_write(&run->fastest.result, path, error);
    /* The cases' own records give the exit code. An error here would count them twice. */
    observer_warn(
        run->setup->watcher,
        "%s: no result was verified, so none is saved; each case's reason says what to mend",
        run->source.name);
    return SPB_OK;
}

static spb_status run_in_order(matrix_run *run, reorder_kind kind, record description,
                               spb_error *error) {
    const benchmark *setup = run->setup;
    case_list cases = {0};
    double fastest_before = run->fastest.time_us;
    if (kind != REORDER_NONE)
        observer_progress(setup->watcher, -1, "reordering");
    spb_status status = IN_RANGE("reorder", ordering_make(&run->inputs, kind, &run->order, error));
    if (status == SPB_OK) {
        describe_ordering(&run->order, &description);
        status = cases_list(setup->options, setup->machine, &run->order.inputs, &description,
                            &cases, error);
    }
    if (status != SPB_OK) {
        error_prefix(error, "%s", run->source.name);
        goto done;
    }
    for (int i = 0, count; i < cases.count; i += count) {
        count = cases_gather_rivals(&cases, i);
        TRY(run_and_deliver(run, &cases.items[i], count, i / (double)cases.count, error));
    }
    if (kind == setup->options->reorders.items[0])
        warn_of_omissions(&cases, setup->options, setup->machine, run->source.name, setup->watcher);
    if (run->fastest.time_us < fastest_before)
        TRY(ordering_restore(&run->order, &run->fastest.result, error));
done:
    operands_free(&run->data);
    run->data_kind = (operand_kind){0};
    unrounded_free(&run->unrounded);
    free(cases.items);
    ordering_free(&run->order);
    return status;
}

/* This comes before any case, so that no time is spent on a run that cannot finish. */
static spb_status check_orders(const matrix_run *run, spb_error *error) {
    const number_list *kinds = &run->setup->options->reorders;
    for (int i = 0; i < kinds->count; i++)
        if (reorder_check(&run->source.csr, kinds->items[i], error) != SPB_OK) {
            error_prefix(error, "%s", run->source.name);
            return SPB_BAD_INPUT;
        }
    return SPB_OK;
}

static spb_status explain_no_case(const matrix_run *run, spb_error *error) {
    const settings *options = run->setup->options;
    bool is_native = options->trans != SPB_N && options->transpose == TRANSPOSE_NATIVE;
    return FAIL(error, run->lacked_memory ? SPB_NO_MEMORY : SPB_UNSUPPORTED,
                "%s: none of the cases asked for could run%s", run->inputs.a_name,
                is_native ? "; --transpose=native needs cuSPARSE, or --format=csc on the CPU" : "");
}

spb_status benchmark_matrix(const benchmark *setup, const char *matrix, const spb_matrix *users_csr,
                            spb_error *error) {
    spb_status status;
    const settings *options = setup->options;
    matrix_run run = {.setup = setup, .fastest.time_us = INFINITY};
    if (options->save_y)
        RETURN_IF_FAILED(save_path_check(options, matrix, error));
    if (options->threads.count == 0)
        omp_set_num_threads(machine_default_threads());
    TRY(IN_RANGE("read", load_inputs(&run, matrix, users_csr, error)));
    TRY(check_orders(&run, error));
    record description = describe_input(&run.source, &run.inputs, options, setup->machine);
    for (int i = 0; i < options->reorders.count; i++)
        TRY(run_in_order(&run, options->reorders.items[i], description, error));
    if (setup->requires_a_case && !run.ran_a_requested_case)
        TRY(explain_no_case(&run, error));
    if (options->save_y)
        TRY(save_fastest(&run, error));
done:
    op_result_free(&run.fastest.result);
    op_inputs_free(&run.inputs);
    matrix_free(&run.source.csr);
    return status;
}
