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
        observer_warn(setup->watcher, "%s: %s, so times may be too long", run->source.name,
                      disturbance);
        run->warned_of_gpu = true;
    }
    if (!run->warned_of_energy && outcome->lacks_energy) {
        observer_warn(setup->watcher, "%s: the GPU's energy counter failed or stood still",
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
                  "%s: the GPU is lost to this process, so only CPU cases go on: %s",
                  run->source.name, error.message);
}

/*
 * Unless --threads has fixed them, a small product gets only the threads that it can keep busy.
 * Unless the user has named a count at all, threads that other programs hold up are left out.
 */
static void run_on_host(matrix_run *run, bench_case entry, record *results, case_result *outcome) {
    const settings *options = run->setup->options;
    if (options->threads.count == 0)
        entry.threads = machine_threads_for(run->data.expected.products + entry.description.rows,
                                            entry.threads);
    entry.threads = threads_granted(entry.threads);
    core_waits earlier_waits;
    core_waits_read(&earlier_waits);
    threads_set_fixed(options->threads.count > 0 || getenv("OMP_NUM_THREADS"));
    case_run(&entry, &run->data, run->setup->machine, options, results, outcome);
    threads_set_fixed(false);
    double wait_share = core_wait_share(&earlier_waits);
    for (int i = 0; i < options->timings.count; i++) {
        if (results[i].threads_used == NO_COUNT) /* A plug-in's threads are not counted. */
            results[i].threads_used = entry.threads;
        results[i].cpu_wait = wait_share;
        if (results[i].threads_used != entry.threads) /* The ceiling had other threads. */
            results[i].peak_gbps = NAN;
    }
}

static spb_status run_case(matrix_run *run, const bench_case *entry, double fraction_done,
                           record *results, spb_error *error) {
    const benchmark *setup = run->setup;
    bool on_gpu = case_runs_in(entry, SPB_DEVICE);
    if (on_gpu && setup->machine->gpu_is_lost)
        return FAIL(error, SPB_FAILED, "not run: an earlier case ended in a fatal GPU error");
    RETURN_IF_FAILED(provide_operands(run, entry, error));
    observer_progress(setup->watcher, fraction_done, "timing %s %s", entry->description.backend,
                      entry->description.format);
    case_result outcome = {0};
    if (case_runs_in(entry, SPB_HOST))
        run_on_host(run, *entry, results, &outcome);
    else
        case_run(entry, &run->data, setup->machine, setup->options, results, &outcome);
    double storage_err = storage_error(&run->unrounded, entry->kind, &outcome.first);
    for (int i = 0; i < setup->options->timings.count; i++)
        results[i].storage_err = isnan(results[i].time_us) ? NAN : storage_err;
    keep_if_fastest(run, &results[0], &outcome.first);
    if (results[0].status == CASE_OK && outcome.first.c.offsets) {
        run->data.latest_c = outcome.first;
        run->data.latest_checksum = outcome.checksum;
    } else {
        op_result_free(&outcome.first);
    }
    if (on_gpu && results[0].status != CASE_OK)
        check_gpu_survived(run);
    if (on_gpu)
        warn_of_gpu(run, &outcome);
    return SPB_OK;
}

static bool is_recalled(const benchmark *setup, record *results) {
    for (int i = 0; i < setup->options->timings.count; i++)
        if (!setup->recall || !setup->recall(setup->receiver, &results[i]))
            return false;
    return true;
}

static spb_status run_and_deliver(matrix_run *run, bench_case *entry, double fraction_done,
                                  spb_error *error) {
    const benchmark *setup = run->setup;
    const settings *options = setup->options;
    const char *backend = entry->description.backend;
    record results[TIMING_MODES] = {0};
    for (int i = 0; i < options->timings.count; i++) {
        results[i] = entry->description;
        results[i].timing = timing_names[options->timings.items[i]];
        record_set_date(&results[i]);
    }
    if (is_recalled(setup, results)) {
        run->ran_a_requested_case |= case_has_run(results) && is_requested(results, options);
        return SPB_OK;
    }

    spb_status status = run_case(run, entry, fraction_done, results, error);
    if (status == SPB_BAD_INPUT)
        return status;
    bool shows_if_unsupported = (status != SPB_OK || name_list_has(&options->backends, backend)) &&
                                !case_is_optional(entry, options);
    for (int i = 0; status != SPB_OK && i < options->timings.count; i++)
        record_failure(&results[i], status, error);
    run->ran_a_requested_case |= case_has_run(results) && is_requested(results, options);
    run->lacked_memory |= results->status == CASE_NO_MEMORY;
    entry->is_left_out = results->status == CASE_UNSUPPORTED && !shows_if_unsupported;
    for (int i = 0; !entry->is_left_out && i < options->timings.count; i++)
        RETURN_IF_FAILED(setup->deliver(setup->receiver, &results[i], error));
    memcpy(entry->description.reason, results->reason, sizeof results->reason);
    if (entry->is_left_out && backend_named(backend)->is_plugin)
        observer_warn(setup->watcher, "%s: %s %s is left out: %s", run->source.name, backend,
                      results->format, results->reason);
    return SPB_OK;
}

static spb_status save_fastest(const matrix_run *run, spb_error *error) {
    const char *path = run->setup->options->save_y;
    if (isfinite(run->fastest.time_us))
        return op_result_write(&run->fastest.result, path, error);
    /* The cases' own records give the exit code. An error here would count them twice. */
    observer_warn(run->setup->watcher, "%s: no result was verified, so none is saved",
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
    for (int i = 0; i < cases.count; i++)
        TRY(run_and_deliver(run, &cases.items[i], i / (double)cases.count, error));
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
