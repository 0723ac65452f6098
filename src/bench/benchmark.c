#include "bench/benchmark.h"

#include "base/core_wait.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/threads.h"
#include "bench/case_run.h"
#include "bench/omissions.h"
#include "bench/real_part.h"
#include "bench/rounding.h"
#include "bench/save_path.h"
#include "device/ranges.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const benchmark *setup;
    input loaded;
    op_inputs inputs; /* in the user's order */
    ordering order;
    operands data;
    unrounded_result unrounded;
    const bench_case *data_is_for;
    spb_status data_status;
    spb_error data_error;
    struct {
        op_result result;
        double time_us;
    } fastest;
    unsigned checked_types; /* SPB_BIT of each that was checked for underflow */
    int64_t cpu_cache_bytes;
    bool ran_a_requested_case, lacked_memory;
    bool warned_of_gpu, warned_of_energy;
} matrix_run;

/* Reads each file once for all cases, because a pipe cannot be read again. */
static spb_status load_inputs(matrix_run *run, const char *matrix, const spb_matrix *given,
                              spb_error *error) {
    const settings *wanted = run->setup->wanted;
    const observer *watcher = run->setup->watcher;
    RETURN_IF_FAILED(given ? input_copy(matrix, given, wanted, &run->loaded, error)
                           : input_load(matrix, wanted, watcher, &run->loaded, error));
    if (wanted->real_part)
        input_keep_real_part(&run->loaded);
    run->inputs = (op_inputs){.a_name = matrix,
                              .b_name = wanted->b,
                              .x_name = wanted->x,
                              .y_name = wanted->y,
                              .a = &run->loaded.csr,
                              .trans = wanted->trans,
                              .seed = wanted->load.seed,
                              .nrhs = wanted->nrhs.items,
                              .nrhs_count = wanted->nrhs.count};
    if (wanted->b) {
        input b;
        RETURN_IF_FAILED(input_load(wanted->b, wanted, watcher, &b, error));
        if (wanted->real_part)
            input_keep_real_part(&b);
        run->inputs.b = b.csr;
    }
    return operations[wanted->op]->complete_inputs(&run->inputs, watcher, error);
}

static void drop_operands(matrix_run *run) {
    operands_free(&run->data);
    run->data_is_for = NULL;
}

static spb_status make_operands(matrix_run *run, operand_kind kind, spb_error *error) {
    const settings *wanted = run->setup->wanted;
    const op_inputs *inputs = &run->order.inputs;
    observer_progress(run->setup->watcher, -1, "computing the reference");
    const observer *watcher = run->checked_types & SPB_BIT(kind.type) ? NULL : run->setup->watcher;
    run->checked_types |= SPB_BIT(kind.type);
    RETURN_IF_FAILED(unrounded_provide(inputs, wanted, kind, &run->unrounded, error));
    RETURN_IF_FAILED(
        operands_make(inputs, wanted, kind, run->loaded.upload_us, watcher, &run->data, error));
    return operands_expect(&run->data, error);
}

static spb_status provide_operands(matrix_run *run, const bench_case *which, spb_error *error) {
    const bench_case *last = run->data_is_for;
    if (!last || !operand_kinds_match(last->kind, which->kind)) {
        drop_operands(run);
        run->data_is_for = which;
        run->data_status = IN_RANGE("reference", make_operands(run, which->kind, &run->data_error));
    }
    *error = run->data_error;
    return run->data_status;
}

/* Takes over `*got` if it is the fastest verified result so far. */
static void keep_if_fastest(matrix_run *run, const record *result, op_result *got) {
    if (!run->setup->wanted->save_y || result->status != CASE_OK ||
        result->time_us >= run->fastest.time_us)
        return;
    op_result_free(&run->fastest.result);
    run->fastest.result = *got;
    run->fastest.time_us = result->time_us;
    *got = (op_result){0};
}

static void warn_of_gpu(matrix_run *run, const case_result *got) {
    const benchmark *setup = run->setup;
    char how[128];
    if (!run->warned_of_gpu &&
        gpu_is_disturbed(setup->machine->sensors, got->throttle, how, sizeof how)) {
        observer_warn(setup->watcher, "%s: %s, so times may be too long", run->loaded.name, how);
        run->warned_of_gpu = true;
    }
    if (!run->warned_of_energy && got->lacks_energy) {
        observer_warn(setup->watcher, "%s: the GPU's energy counter failed or stood still",
                      run->loaded.name);
        run->warned_of_energy = true;
    }
}

/* A fault in a GPU kernel makes every later call fail, for which no later case is to blame. */
static void check_gpu_survived(matrix_run *run) {
    spb_error why;
    if (gpu_wait(&why) == SPB_OK)
        return;
    run->setup->machine->gpu_is_lost = true;
    observer_warn(run->setup->watcher,
                  "%s: the GPU is lost to this process, so only CPU cases go on: %s",
                  run->loaded.name, why.message);
}

/*
 * Unless --threads has fixed them, a small product gets only the threads that it can keep busy.
 * Unless the user has named a count at all, threads that other programs hold up are left out.
 */
static void run_on_host(matrix_run *run, bench_case which, record *results, case_result *got) {
    const settings *wanted = run->setup->wanted;
    if (wanted->threads.count == 0)
        which.threads =
            machine_threads_for(run->data.expected.products + which.about.rows, which.threads);
    which.threads = threads_granted(which.threads);
    core_waits before;
    core_waits_read(&before);
    threads_set_fixed(wanted->threads.count > 0 || getenv("OMP_NUM_THREADS"));
    case_run(&which, &run->data, run->setup->machine, wanted, results, got);
    threads_set_fixed(false);
    double waited = core_wait_share(&before);
    for (int i = 0; i < wanted->timings.count; i++) {
        if (results[i].threads_used == NO_COUNT) /* A plug-in's threads are not counted. */
            results[i].threads_used = which.threads;
        results[i].cpu_wait = waited;
        if (results[i].threads_used != which.threads) /* The probe had other threads. */
            results[i].peak_gbps = NAN;
    }
}

/* A cache also keeps a good part of data that is somewhat larger than it. */
static void note_caching(const matrix_run *run, bool on_gpu, record *result) {
    enum { CACHES_TO_OUTGROW = 2 };
    int64_t cache_bytes = on_gpu ? run->setup->machine->gpu.cache_bytes : run->cpu_cache_bytes;
    double moved_bytes = result->gbps * result->time_us * 1e3;
    if (!isnan(result->time_us))
        result->cached = strcmp(result->timing, timing_names[TIMING_COLD]) != 0 &&
                         !(moved_bytes >= CACHES_TO_OUTGROW * (double)cache_bytes);
}

static spb_status run_case(matrix_run *run, const bench_case *which, double fraction_done,
                           record *results, spb_error *error) {
    const benchmark *setup = run->setup;
    bool on_gpu = case_runs_in(which, SPB_DEVICE);
    if (on_gpu && setup->machine->gpu_is_lost)
        return FAIL(error, SPB_FAILED, "not run: an earlier case ended in a fatal GPU error");
    RETURN_IF_FAILED(provide_operands(run, which, error));
    observer_progress(setup->watcher, fraction_done, "timing %s %s", which->about.backend,
                      which->about.format);
    case_result got = {0};
    if (case_runs_in(which, SPB_HOST))
        run_on_host(run, *which, results, &got);
    else
        case_run(which, &run->data, setup->machine, setup->wanted, results, &got);
    double storage_err = storage_error(&run->unrounded, which->kind, &got.first);
    for (int i = 0; i < setup->wanted->timings.count; i++) {
        results[i].storage_err = isnan(results[i].time_us) ? NAN : storage_err;
        note_caching(run, on_gpu, &results[i]);
    }
    keep_if_fastest(run, &results[0], &got.first);
    op_result_free(&got.first);
    if (on_gpu && results[0].status != CASE_OK)
        check_gpu_survived(run);
    if (on_gpu)
        warn_of_gpu(run, &got);
    return SPB_OK;
}

static spb_status run_and_deliver(matrix_run *run, bench_case *which, double fraction_done,
                                  spb_error *error) {
    const benchmark *setup = run->setup;
    const settings *wanted = setup->wanted;
    const char *backend = which->about.backend;
    record results[TIMING_MODES] = {0};
    for (int i = 0; i < wanted->timings.count; i++) {
        results[i] = which->about;
        results[i].timing = timing_names[wanted->timings.items[i]];
        record_set_date(&results[i]);
    }

    spb_status status = run_case(run, which, fraction_done, results, error);
    if (status == SPB_BAD_INPUT)
        return status;
    bool shows_if_unsupported = (status != SPB_OK || name_list_has(&wanted->backends, backend)) &&
                                !case_is_optional(which, wanted);
    for (int i = 0; status != SPB_OK && i < wanted->timings.count; i++)
        record_failure(&results[i], status, error);
    run->ran_a_requested_case |= case_has_run(results) && is_requested(results, wanted);
    run->lacked_memory |= results->status == CASE_NO_MEMORY;
    which->is_left_out = results->status == CASE_UNSUPPORTED && !shows_if_unsupported;
    for (int i = 0; !which->is_left_out && i < wanted->timings.count; i++)
        RETURN_IF_FAILED(setup->deliver(setup->receiver, &results[i], error));
    memcpy(which->about.reason, results->reason, sizeof results->reason);
    if (which->is_left_out && !backend_is_builtin(backend))
        observer_warn(setup->watcher, "%s: %s %s is left out: %s", run->loaded.name, backend,
                      results->format, results->reason);
    return SPB_OK;
}

static void warn_of_idle_plugins(const benchmark *setup, const case_list *cases) {
    const kernel_list *kernels = &setup->machine->kernels;
    for (int i = 0; i < kernels->count; i++) {
        const char *backend = kernels->items[i]->backend;
        bool is_idle = !backend_is_builtin(backend) && kernels_starts_backend(kernels, i) &&
                       settings_want_backend(setup->wanted, backend);
        for (int j = 0; is_idle && j < cases->count; j++)
            is_idle = strcmp(cases->items[j].about.backend, backend) != 0;
        if (is_idle)
            observer_warn(setup->watcher,
                          "the plug-in's back end %s has no case here; --backend=%s says why",
                          backend, backend);
    }
}

static spb_status save_fastest(const matrix_run *run, spb_error *error) {
    const char *path = run->setup->wanted->save_y;
    if (isfinite(run->fastest.time_us))
        return op_result_write(&run->fastest.result, path, error);
    /* The cases' own records give the exit code. An error here would count them twice. */
    observer_warn(run->setup->watcher, "%s: no result was verified, so none is saved",
                  run->loaded.name);
    return SPB_OK;
}

static spb_status list_cases(matrix_run *run, reorder_kind kind, record about, case_list *cases,
                             spb_error *error) {
    const benchmark *setup = run->setup;
    if (kind != REORDER_NONE)
        observer_progress(setup->watcher, -1, "reordering");
    RETURN_IF_FAILED(IN_RANGE("reorder", ordering_make(&run->inputs, kind, &run->order, error)));
    describe_ordering(&run->order, &about);
    return cases_list(setup->wanted, setup->machine, &run->order.inputs, &about, cases, error);
}

static spb_status run_in_order(matrix_run *run, reorder_kind kind, const record *about_matrix,
                               spb_error *error) {
    case_list cases = {0};
    double fastest_before = run->fastest.time_us;
    spb_status status = list_cases(run, kind, *about_matrix, &cases, error);
    if (status != SPB_OK) {
        error_prefix(error, "%s", run->loaded.name);
        goto done;
    }
    const benchmark *setup = run->setup;
    bool is_first_order = kind == setup->wanted->reorders.items[0];
    if (is_first_order)
        warn_of_idle_plugins(setup, &cases);
    for (int i = 0; i < cases.count; i++)
        TRY(run_and_deliver(run, &cases.items[i], (double)i / cases.count, error));
    if (is_first_order)
        warn_of_omissions(&cases, setup->wanted, setup->machine, run->loaded.name, setup->watcher);
    if (run->fastest.time_us < fastest_before)
        TRY(ordering_restore(&run->order, &run->fastest.result, error));
done:
    drop_operands(run);
    unrounded_free(&run->unrounded);
    free(cases.items);
    ordering_free(&run->order);
    return status;
}

/* Before any case has run, so that no time is spent on a run that cannot finish. */
static spb_status check_orders(const matrix_run *run, spb_error *error) {
    const number_list *kinds = &run->setup->wanted->reorders;
    for (int i = 0; i < kinds->count; i++)
        if (reorder_check(&run->loaded.csr, kinds->items[i], error) != SPB_OK) {
            error_prefix(error, "%s", run->loaded.name);
            return SPB_BAD_INPUT;
        }
    return SPB_OK;
}

static spb_status explain_no_case(const matrix_run *run, spb_error *error) {
    const settings *wanted = run->setup->wanted;
    bool is_native = wanted->trans != SPB_N && wanted->transpose == TRANSPOSE_NATIVE;
    return FAIL(error, run->lacked_memory ? SPB_NO_MEMORY : SPB_UNSUPPORTED,
                "%s: none of the cases asked for could run%s", run->inputs.a_name,
                is_native ? "; --transpose=native needs cuSPARSE, or --format=csc on the CPU" : "");
}

spb_status benchmark_matrix(const benchmark *setup, const char *matrix, const spb_matrix *given,
                            spb_error *error) {
    spb_status status;
    const settings *wanted = setup->wanted;
    matrix_run run = {.setup = setup, .fastest.time_us = INFINITY};
    if (wanted->save_y)
        RETURN_IF_FAILED(save_path_check(wanted, matrix, error));
    if (wanted->threads.count == 0)
        omp_set_num_threads(machine_default_threads());
    RETURN_IF_FAILED(threads_require(error));
    run.cpu_cache_bytes = machine_cache_bytes();
    TRY(IN_RANGE("read", load_inputs(&run, matrix, given, error)));
    TRY(check_orders(&run, error));
    record about_matrix = describe_input(&run.loaded, &run.inputs, wanted, setup->machine);
    for (int i = 0; i < wanted->reorders.count; i++)
        TRY(run_in_order(&run, wanted->reorders.items[i], &about_matrix, error));
    if (setup->requires_a_case && !run.ran_a_requested_case)
        TRY(explain_no_case(&run, error));
    if (wanted->save_y)
        TRY(save_fastest(&run, error));
done:
    op_result_free(&run.fastest.result);
    op_inputs_free(&run.inputs);
    matrix_free(&run.loaded.csr);
    return status;
}
