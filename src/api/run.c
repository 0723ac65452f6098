/* The benchmark, for a program. */
#include "api/run.h"

#include "api/call.h"
#include "api/csr.h"
#include "api/lock.h"
#include "base/error.h"
#include "base/value.h"
#include "device/place.h"
#include "options/options.h"
#include "record/fields.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const spb_listener *listener;
    bool stopped;
} audience;

static spb_status deliver(void *receiver, const record *result, spb_error *error) {
    audience *to = receiver;
    char *json;
    if (!to->listener || !to->listener->on_record)
        return SPB_OK;
    RETURN_IF_FAILED(record_to_json(result, &json, error));
    spb_record told = {.json = json,
                       .backend = result->backend,
                       .format = result->format,
                       .variant = result->variant,
                       .status = case_status_names[result->status],
                       .reason = result->reason,
                       .time_us = result->time_us,
                       .gflops = result->gflops};
    to->stopped = !to->listener->on_record(to->listener->context, &told);
    free(json);
    return to->stopped ? FAIL(error, SPB_FAILED, "the listener stopped the run") : SPB_OK;
}

static spb_status run_on_platform(const char *matrix, const spb_matrix *given, benchmark setup,
                                  spb_error *error) {
    const settings *wanted = setup.wanted;
    platform machine;
    kernel_list kernels = kernels_builtin();
    setup.machine = &machine;
    RETURN_IF_FAILED(lock_platform(error));
    spb_status status = platform_open(&machine, wanted, &kernels, error);
    if (status == SPB_OK) {
        platform_explain_absences(&machine, setup.watcher);
        status = benchmark_matrix(&setup, matrix, given, error);
    }
    platform_close(&machine);
    unlock_platform();
    return status;
}

spb_status run_benchmark(const char *matrix, const spb_matrix *given, benchmark setup,
                         spb_error *error) {
    if (!given || given->place == SPB_HOST)
        return run_on_platform(matrix, given, setup, error);
    spb_matrix downloaded;
    RETURN_IF_FAILED(matrix_transfer(given, &downloaded, error));
    spb_status status = run_on_platform(matrix, &downloaded, setup, error);
    matrix_release(&downloaded);
    return status;
}

static spb_type usual_type(spb_type given, const settings *wanted) {
    if (!wanted->real_part || !type_is_complex(given))
        return given;
    return given == SPB_C64 ? SPB_F32 : SPB_F64;
}

/* Arrays are tiled and get seeded operands as a file does, but no reader sees them. */
static spb_status refuse_reading_options(const char *const *words, spb_error *error) {
    for (const option_row *option = option_table; words && option->name; option++) {
        size_t member = option->offset - offsetof(invocation, wanted.load);
        if (member >= sizeof(load_options) || member == offsetof(load_options, tile) ||
            member == offsetof(load_options, seed))
            continue;
        size_t length = strlen(option->name);
        for (const char *const *word = words; *word; word++)
            if (strcspn(*word, "=") == length + 2 && strncmp(*word, "--", 2) == 0 &&
                strncmp(*word + 2, option->name, length) == 0)
                return FAIL(error, SPB_BAD_INPUT, "--%s is for files, and does not apply to arrays",
                            option->name);
    }
    return SPB_OK;
}

static spb_status run(const char *matrix, const spb_matrix *given, const char *const *options,
                      audience *to, api_call *call) {
    invocation parsed;
    settings *wanted = &parsed.wanted;
    if (!matrix)
        return FAIL(&call->error, SPB_BAD_INPUT, "`matrix` is NULL");
    RETURN_IF_FAILED(parse_options(options, CALL_RUN, &parsed, &call->error));
    if (given)
        RETURN_IF_FAILED(refuse_reading_options(options, &call->error));
    settings_limit_threads(wanted);
    if (given && wanted->types.count == 0)
        wanted->types = (number_list){.count = 1, .items = {usual_type(given->type, wanted)}};
    benchmark setup = {
        .wanted = wanted, .watcher = &call->watcher, .deliver = deliver, .receiver = to};
    spb_status status = run_benchmark(matrix, given, setup, &call->error);
    return to->stopped ? SPB_OK : status;
}

spb_status spb_run(const char *matrix, const spb_csr *a, const char *const *options,
                   const spb_listener *listener, spb_error *error) {
    api_call call;
    audience to = {.listener = listener};
    call_begin(&call, listener);
    return call_end(&call, run(matrix, spb_csr_arrays(a), options, &to, &call), error);
}

const char *spb_version(void) {
    return SPB_VERSION;
}

static spb_status ask_cusparse(const char *path, char *version, spb_error *error) {
    cusparse_facts facts;
    if (!version)
        return FAIL(error, SPB_BAD_INPUT, "`version` is NULL");
    version[0] = '\0';
    RETURN_IF_FAILED(lock_platform(error));
    spb_status status = cusparse_load(path, &facts, error);
    if (status == SPB_OK)
        memcpy(version, facts.version, strlen(facts.version) + 1);
    cusparse_unload();
    unlock_platform();
    return status;
}

spb_status spb_cusparse_version(const char *path, char version[32], spb_error *error) {
    api_call call;
    call_begin(&call, NULL);
    return call_end(&call, ask_cusparse(path, version, &call.error), error);
}
