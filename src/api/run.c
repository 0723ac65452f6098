/* The benchmark, for a program. */
#include "api/call.h"
#include "api/csr.h"
#include "api/lock.h"
#include "api/method.h"
#include "base/error.h"
#include "base/value.h"
#include "device/place.h"
#include "kernels/registry/plugin.h"
#include "record/fields.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const spb_listener *listener;
    bool has_stopped;
} record_receiver;

/* Hands a record to the program's listener. A failure is the benchmark's one way to stop. */
static spb_status deliver(void *context, const record *result, spb_error *error) {
    record_receiver *receiver = context;
    char *json;
    if (!receiver->listener || !receiver->listener->on_record)
        return SPB_OK;
    RETURN_IF_FAILED(record_to_json(result, &json, error));
    spb_record summary = {.json = json,
                          .backend = result->backend,
                          .format = result->format,
                          .variant = result->variant,
                          .status = case_status_names[result->status],
                          .reason = result->reason,
                          .time_us = result->time_us,
                          .gflops = result->gflops};
    receiver->has_stopped = !receiver->listener->on_record(receiver->listener->context, &summary);
    free(json);
    return receiver->has_stopped ? FAIL(error, SPB_FAILED, "the listener stopped the run") : SPB_OK;
}

spb_status run_benchmark(const char *matrix, const spb_matrix *csr, const kernel_list *kernels,
                         benchmark setup, spb_error *error) {
    spb_status status;
    platform machine;
    spb_matrix download = {0}, b_download = {0};
    setup.machine = &machine;
    if (csr)
        RETURN_IF_FAILED(matrix_on_host(&csr, &download, error));
    if (setup.users_b)
        TRY(matrix_on_host(&setup.users_b, &b_download, error));
    TRY(lock_platform(error));
    status = platform_open(&machine, setup.options, kernels, error);
    if (status == SPB_OK) {
        platform_explain_absences(&machine, setup.watcher);
        status = benchmark_matrix(&setup, matrix, csr, error);
    }
    platform_close(&machine);
    unlock_platform();
done:
    matrix_free(&download);
    matrix_free(&b_download);
    return status;
}

/* Arrays run in their own type, or with --real in that of their real parts. */
static spb_type default_type(spb_type type, const settings *options) {
    if (!options->real_part || !type_is_complex(type))
        return type;
    return type == SPB_C64 ? SPB_F32 : SPB_F64;
}

spb_status spb_run(const char *matrix, const spb_csr *a, const char *const *options,
                   const spb_listener *listener, spb_error *error) {
    return spb_run_with_b(matrix, a, NULL, options, listener, error);
}

spb_status spb_run_with_b(const char *matrix, const spb_csr *a, const spb_csr *b,
                          const char *const *options, const spb_listener *listener,
                          spb_error *error) {
    return spb_run_with_plugin(matrix, a, b, NULL, options, listener, error);
}

spb_status spb_run_with_plugin(const char *matrix, const spb_csr *a, const spb_csr *b,
                               const spb_plugin *plugin, const char *const *options,
                               const spb_listener *listener, spb_error *error) {
    api_call call;
    spb_status status;
    settings run;
    kernel_list kernels = kernels_builtin();
    record_receiver receiver = {.listener = listener};
    benchmark setup = {.options = &run,
                       .watcher = &call.watcher,
                       .deliver = deliver,
                       .receiver = &receiver,
                       .users_b = spb_csr_arrays(b)};
    call_begin(&call, listener);
    if (!matrix)
        TRY(FAIL(&call.error, SPB_BAD_INPUT, "`matrix` is NULL"));
    TRY(call_parse_options(options, a ? CALL_RUN_ON_ARRAYS : CALL_RUN, &run, &call.error));
    if (b && !run.b)
        TRY(FAIL(&call.error, SPB_BAD_INPUT, "`b` needs a name: add --op=spgemm and --b=NAME"));
    if (a && run.types.count == 0 && (!b || b->arrays.type == a->arrays.type))
        run.types = (number_list){.count = 1, .items = {default_type(a->arrays.type, &run)}};
    if (plugin)
        TRY(plugin_add(plugin, op_check_kernel, &kernels, &call.error));
    status = run_benchmark(matrix, spb_csr_arrays(a), &kernels, setup, &call.error);
done:
    return call_end(&call, receiver.has_stopped ? SPB_OK : status, error);
}

const char *spb_version(void) {
    return SPB_VERSION;
}

spb_status spb_cusparse_version(const char *path, char version[32], spb_error *error) {
    api_call call;
    spb_status status;
    cusparse_facts facts;
    call_begin(&call, NULL);
    if (!version)
        TRY(FAIL(&call.error, SPB_BAD_INPUT, "`version` is NULL"));
    version[0] = '\0';
    TRY(lock_platform(&call.error));
    status = cusparse_load(path, &facts, &call.error);
    if (status == SPB_OK)
        memcpy(version, facts.version, strlen(facts.version) + 1);
    cusparse_unload();
    unlock_platform();
done:
    return call_end(&call, status, error);
}
