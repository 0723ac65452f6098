/* --format=fastest: the benchmark's own winner, so that the choice is timed and verified alike. */
#include "api/method.h"
#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    settings winner; /* These settings name the fastest case so far, and no other. */
    double time_us;
    /* This says why the first case failed, for when none succeeds. */
    char failure[sizeof(member_SENTENCE) + 3 * (size_t)LONGEST_NAME];
} fastest_case;

static number_list only_number(int64_t number) {
    return (number_list){.count = 1, .items = {number}};
}

static void only_name(name_list *list, const char *name) {
    list->count = 1;
    snprintf(list->items[0], LONGEST_NAME, "%s", name);
}

static spb_status keep_if_fastest(void *receiver, const record *result, spb_error *error) {
    fastest_case *fastest = receiver;
    settings *winner = &fastest->winner;
    int format;
    if (result->status != CASE_OK && !fastest->failure[0])
        snprintf(fastest->failure, sizeof fastest->failure, "; %s %s is %s: %s", result->backend,
                 result->format, case_status_names[result->status], result->reason);
    if (result->status != CASE_OK || !(result->time_us < fastest->time_us))
        return SPB_OK;
    RETURN_IF_FAILED(text_to_choice(result->format, format_names, &format, error));
    fastest->time_us = result->time_us;
    only_name(&winner->backends, result->backend);
    only_name(&winner->algs, result->alg);
    winner->formats = only_number(format);
    winner->blocks = only_number(result->block);
    winner->slices = only_number(result->slice);
    if (winner->threads.count > 0)
        winner->threads = only_number(result->threads == NO_COUNT ? 1 : result->threads);
    bool is_native = result->transpose && strcmp(result->transpose, "native") == 0;
    winner->transpose = is_native ? TRANSPOSE_NATIVE : TRANSPOSE_EXPLICIT;
    return SPB_OK;
}

spb_status narrow_to_fastest(settings *options, const spb_matrix *a, spb_place place,
                             spb_error *error) {
    int device = 0;
    fastest_case fastest = {.winner = *options, .time_us = INFINITY};
    benchmark setup = {.options = options,
                       .watcher = &(observer){0},
                       .deliver = keep_if_fastest,
                       .receiver = &fastest};
    options->types = only_number(a->type);
    options->indices = only_number(a->index);
    if (place == SPB_DEVICE)
        RETURN_IF_FAILED(gpu_current(&device, error));
    options->device = device;
    kernel_list kernels = kernels_builtin();
    RETURN_IF_FAILED(run_benchmark("the matrix", a, &kernels, setup, error));
    if (isinf(fastest.time_us))
        return FAIL(error, SPB_UNSUPPORTED, "--format=fastest found no verified candidate%s",
                    fastest.failure);
    *options = fastest.winner;
    return SPB_OK;
}
