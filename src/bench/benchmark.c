#include "bench/benchmark.h"

#include "base/error.h"
#include "base/value.h"
#include "bench/case_run.h"
#include "matrix/structure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const benchmark *setup;
    input loaded;
    record about_matrix;
    operands data;
    const bench_case *data_is_for;
    spb_status data_status;
    spb_error data_error;
    struct {
        outcome result;
        double time_us;
    } fastest;
    bool warned_of_gpu;
} matrix_run;

static record describe_matrix(const benchmark *setup, const input *loaded) {
    const settings *wanted = setup->wanted;
    const platform *machine = setup->machine;
    record about = record_blank();
    about.matrix = loaded->name;
    about.tile = wanted->tile;
    about.rows = loaded->csr.rows;
    about.cols = loaded->csr.cols;
    about.nnz = loaded->csr.nnz;
    snprintf(about.fingerprint, sizeof about.fingerprint, "%016" PRIx64,
             structure_fingerprint(&loaded->csr));
    about.op = op_names[wanted->op];
    about.trans = trans_names[wanted->trans];
    about.b = wanted->b;
    if (wanted->b)
        snprintf(about.b_fingerprint, sizeof about.b_fingerprint, "%016" PRIx64,
                 structure_fingerprint(&loaded->b));
    about.alpha = wanted->alpha;
    about.beta = wanted->beta;
    about.seed = wanted->seed;
    about.x = wanted->op == SPB_SPGEMM ? NULL : wanted->x;
    about.y = wanted->op == SPB_SPGEMM ? NULL : wanted->y;
    about.reader = loaded->was_read ? reader_names[wanted->reader] : NULL;
    about.parse_us = loaded->parse_us;
    about.to_csr_us = loaded->to_csr_us;
    about.cpu = machine->cpu;
    if (machine->has_gpu) {
        about.gpu = machine->gpu.name;
        about.driver = machine->gpu.driver;
    }
    if (machine->has_cusparse) {
        about.cusparse = machine->cusparse.version;
        about.cusparse_path = machine->cusparse.path;
    }
    return about;
}

static bool runs_in(const bench_case *which, spb_place place) {
    return which->candidates[0] && which->candidates[0]->place == place;
}

static record describe_case(const matrix_run *run, const bench_case *which, timing_mode timing) {
    record about = run->about_matrix;
    about.backend = which->backend;
    about.format = format_names[which->spec.format];
    about.alg = which->alg;
    about.block = which->spec.format == SPB_BSR ? which->spec.block : NO_COUNT;
    about.slice = which->spec.format == SPB_SELL ? which->spec.block : NO_COUNT;
    about.type = type_names[which->kind.type];
    about.index = index_bits(which->kind.index);
    about.nrhs = run->setup->wanted->op == SPB_SPGEMM ? NO_COUNT : which->kind.nrhs;
    about.layout = run->setup->wanted->op == SPB_SPMM ? layout_names[which->kind.layout] : NULL;
    about.timing = timing_names[timing];
    about.threads = runs_in(which, SPB_HOST) ? which->threads : NO_COUNT;
    about.device = runs_in(which, SPB_DEVICE) ? run->setup->wanted->device : NO_COUNT;
    record_set_date(&about);
    return about;
}

static spb_status provide_operands(matrix_run *run, const bench_case *which, spb_error *error) {
    const bench_case *last = run->data_is_for;
    if (!last || !operand_kinds_match(last->kind, which->kind)) {
        operands_free(&run->data);
        observer_progress(run->setup->watcher, -1, "computing the reference");
        run->data_is_for = which;
        run->data_status = operands_make(&run->loaded, run->setup->wanted, which->kind,
                                         run->setup->watcher, &run->data, &run->data_error);
        if (run->data_status == SPB_OK)
            run->data_status = operands_expect(&run->data, &run->data_error);
    }
    *error = run->data_error;
    return run->data_status;
}

/* Takes over `*got` if it is the fastest verified result so far. */
static void keep_if_fastest(matrix_run *run, const record *result, outcome *got) {
    if (!run->setup->wanted->save_y || result->status != CASE_OK ||
        result->time_us >= run->fastest.time_us)
        return;
    outcome_free(&run->fastest.result);
    run->fastest.result = *got;
    run->fastest.time_us = result->time_us;
    *got = (outcome){0};
}

static void watch_gpu(matrix_run *run) {
    char how[128];
    if (run->warned_of_gpu || !gpu_is_disturbed(&run->setup->machine->gpu, how, sizeof how))
        return;
    observer_warn(run->setup->watcher, "%s: %s, so times may be too long", run->loaded.name, how);
    run->warned_of_gpu = true;
}

/* A fault in a kernel makes every later call fail, so those must not be blamed on their cases. */
static void check_gpu_survived(matrix_run *run) {
    spb_error why;
    if (gpu_wait(&why) == SPB_OK)
        return;
    run->setup->machine->gpu_is_lost = true;
    observer_warn(run->setup->watcher,
                  "%s: the GPU is lost to this process, so only CPU cases go on: %s",
                  run->loaded.name, why.message);
}

static spb_status run_case(matrix_run *run, const bench_case *which, double fraction_done,
                           record *results, spb_error *error) {
    const benchmark *setup = run->setup;
    bool on_gpu = runs_in(which, SPB_DEVICE);
    if (on_gpu && setup->machine->gpu_is_lost)
        return FAIL(error, SPB_FAILED, "not run: an earlier case ended in a fatal GPU error");
    RETURN_IF_FAILED(provide_operands(run, which, error));
    observer_progress(setup->watcher, fraction_done, "timing %s %s", which->backend,
                      format_names[which->spec.format]);
    outcome got = {0};
    case_run(which, &run->data, setup->machine, setup->wanted, results, &got);
    keep_if_fastest(run, &results[0], &got);
    outcome_free(&got);
    if (on_gpu && results[0].status != CASE_OK)
        check_gpu_survived(run);
    if (on_gpu)
        watch_gpu(run);
    return SPB_OK;
}

static spb_status run_and_deliver(matrix_run *run, const bench_case *which, double fraction_done,
                                  spb_error *error) {
    const benchmark *setup = run->setup;
    const settings *wanted = setup->wanted;
    record results[TIMING_STREAM + 1];
    for (int i = 0; i < wanted->timings.count; i++)
        results[i] = describe_case(run, which, wanted->timings.items[i]);

    spb_status status = run_case(run, which, fraction_done, results, error);
    if (status == SPB_BAD_INPUT)
        return status;
    for (int i = 0; i < wanted->timings.count; i++) {
        if (status != SPB_OK)
            record_failure(&results[i], status, error);
        if (results[i].status != CASE_UNSUPPORTED || status != SPB_OK ||
            name_list_has(&wanted->backends, which->backend))
            RETURN_IF_FAILED(setup->deliver(setup->receiver, &results[i], error));
        else if (i == 0 && !backend_is_builtin(which->backend))
            observer_warn(setup->watcher, "%s: %s %s is left out: %s", run->loaded.name,
                          which->backend, results[i].format, results[i].reason);
    }
    return SPB_OK;
}

static void warn_of_idle_plugins(const benchmark *setup, const case_list *cases) {
    const kernel_list *kernels = &setup->machine->kernels;
    for (int i = 0; i < kernels->count; i++) {
        const char *backend = kernels->items[i]->backend;
        bool is_idle = !backend_is_builtin(backend) && kernels_starts_backend(kernels, i) &&
                       settings_want_backend(setup->wanted, backend);
        for (int j = 0; is_idle && j < cases->count; j++)
            is_idle = strcmp(cases->items[j].backend, backend) != 0;
        if (is_idle)
            observer_warn(setup->watcher,
                          "the plug-in's back end %s has no case here; --backend=%s says why",
                          backend, backend);
    }
}

static spb_status save_fastest(const matrix_run *run, spb_error *error) {
    const char *path = run->setup->wanted->save_y;
    if (isinf(run->fastest.time_us))
        return FAIL(error, SPB_CANNOT_WRITE, "%s: not written, as no result was verified", path);
    return outcome_write(&run->fastest.result, path, error);
}

static bool is_same_file(const char *one, const char *other) {
    struct stat first, second;
    return one && other && stat(one, &first) == 0 && stat(other, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

spb_status benchmark_matrix(const benchmark *setup, const char *matrix, const spb_matrix *given,
                            spb_error *error) {
    spb_status status;
    matrix_run run = {.setup = setup, .fastest.time_us = INFINITY};
    case_list cases = {0};
    const char *save_y = setup->wanted->save_y;
    if (is_same_file(save_y, matrix) || is_same_file(save_y, setup->wanted->b))
        return FAIL(error, SPB_BAD_INPUT, "%s: --save-y would replace the matrix", save_y);
    TRY(given ? input_copy(matrix, given, setup->wanted, &run.loaded, error)
              : input_load(matrix, setup->wanted, setup->watcher, &run.loaded, error));
    TRY(input_load_operands(&run.loaded, setup->wanted, setup->watcher, error));
    run.about_matrix = describe_matrix(setup, &run.loaded);
    status = cases_plan(setup->wanted, setup->machine, &run.loaded, &cases, error);
    if (status != SPB_OK) {
        error_prefix(error, "%s", matrix);
        goto done;
    }
    warn_of_idle_plugins(setup, &cases);
    for (int i = 0; i < cases.count; i++)
        TRY(run_and_deliver(&run, &cases.items[i], (double)i / cases.count, error));
    if (save_y)
        TRY(save_fastest(&run, error));
done:
    outcome_free(&run.fastest.result);
    free(cases.items);
    operands_free(&run.data);
    input_free(&run.loaded);
    return status;
}
