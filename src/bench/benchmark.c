#include "bench/benchmark.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"
#include "bench/case_run.h"
#include "io/write.h"
#include "matrix/structure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    const benchmark *setup;
    input loaded;
    record about_matrix;
    operands data;
    const bench_case *data_is_for;
    spb_status data_status;
    spb_error data_error;
    struct {
        void *y;
        spb_type type;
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
    about.op = "spmv";
    about.trans = "n";
    about.nrhs = 1;
    about.alpha = wanted->alpha;
    about.beta = wanted->beta;
    about.seed = wanted->seed;
    about.x = wanted->x;
    about.y = wanted->y;
    about.reader = loaded->generated ? NULL : reader_names[wanted->reader];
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
    about.type = type_names[which->type];
    about.index = index_bits(which->index);
    about.timing = timing_names[timing];
    about.threads = runs_in(which, SPB_HOST) ? which->threads : NO_COUNT;
    about.device = runs_in(which, SPB_DEVICE) ? run->setup->wanted->device : NO_COUNT;
    time_t now = time(NULL);
    strftime(about.date, sizeof about.date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){0}));
    return about;
}

static spb_status provide_operands(matrix_run *run, const bench_case *which, spb_error *error) {
    const bench_case *last = run->data_is_for;
    if (!last || last->type != which->type || last->index != which->index) {
        operands_free(&run->data);
        observer_progress(run->setup->watcher, -1, "computing the reference");
        run->data_is_for = which;
        run->data_status =
            operands_make(&run->loaded, run->setup->wanted, which->type, which->index,
                          run->setup->watcher, &run->data, &run->data_error);
    }
    *error = run->data_error;
    return run->data_status;
}

/* Takes over `*y` if it is the fastest verified result so far. */
static void keep_if_fastest(matrix_run *run, const record *result, spb_type type, void **y) {
    if (!run->setup->wanted->save_y || result->status != CASE_OK ||
        result->time_us >= run->fastest.time_us)
        return;
    free(run->fastest.y);
    run->fastest.y = *y;
    run->fastest.type = type;
    run->fastest.time_us = result->time_us;
    *y = NULL;
}

static void watch_gpu(matrix_run *run) {
    char how[128];
    if (run->warned_of_gpu || !gpu_is_disturbed(&run->setup->machine->gpu, how, sizeof how))
        return;
    observer_warn(run->setup->watcher, "%s: %s, so times may be too long", run->loaded.name, how);
    run->warned_of_gpu = true;
}

static spb_status run_and_deliver(matrix_run *run, const bench_case *which, double fraction_done,
                                  spb_error *error) {
    const benchmark *setup = run->setup;
    const settings *wanted = setup->wanted;
    spb_type result_type = type_of_result(which->type);
    record results[TIMING_STREAM + 1];
    for (int i = 0; i < wanted->timings.count; i++)
        results[i] = describe_case(run, which, wanted->timings.items[i]);

    void *y = NULL;
    spb_status status = provide_operands(run, which, error);
    if (status == SPB_BAD_INPUT)
        return status;
    if (status == SPB_OK) {
        y = memory_alloc(run->loaded.csr.rows, type_size(result_type), error);
        status = y ? SPB_OK : SPB_NO_MEMORY;
    }
    observer_progress(setup->watcher, fraction_done, "timing %s %s", which->backend,
                      format_names[which->spec.format]);
    if (status == SPB_OK) {
        case_run(which, &run->data, setup->machine, wanted, results, y);
        keep_if_fastest(run, &results[0], result_type, &y);
    }
    free(y);
    if (runs_in(which, SPB_DEVICE))
        watch_gpu(run);

    for (int i = 0; i < wanted->timings.count; i++) {
        if (status != SPB_OK)
            record_failure(&results[i], status, error);
        if (results[i].status != CASE_UNSUPPORTED || status != SPB_OK ||
            name_list_has(&wanted->backends, which->backend))
            RETURN_IF_FAILED(setup->deliver(setup->receiver, &results[i], error));
    }
    return SPB_OK;
}

static spb_status save_fastest(const matrix_run *run, spb_error *error) {
    const char *path = run->setup->wanted->save_y;
    if (!run->fastest.y)
        return FAIL(error, SPB_CANNOT_WRITE, "%s: not written, as no result was verified", path);
    return write_array(path, run->fastest.type, run->loaded.csr.rows, 1, run->fastest.y, error);
}

spb_status benchmark_matrix(const benchmark *setup, const char *matrix, spb_error *error) {
    spb_status status;
    matrix_run run = {.setup = setup, .fastest.time_us = INFINITY};
    case_list cases = {0};
    TRY(input_load(matrix, setup->wanted, setup->watcher, &run.loaded, error));
    run.about_matrix = describe_matrix(setup, &run.loaded);
    status =
        cases_plan(setup->wanted, setup->kernels, setup->machine, &run.loaded.csr, &cases, error);
    if (status != SPB_OK) {
        error_prefix(error, "%s", matrix);
        goto done;
    }
    for (int i = 0; i < cases.count; i++)
        TRY(run_and_deliver(&run, &cases.items[i], (double)i / cases.count, error));
    if (setup->wanted->save_y)
        TRY(save_fastest(&run, error));
done:
    free(run.fastest.y);
    free(cases.items);
    operands_free(&run.data);
    matrix_free(&run.loaded.csr);
    return status;
}
