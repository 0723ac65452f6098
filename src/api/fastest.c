/* --format=fastest: the benchmark's own winner, so that the choice is timed and verified alike. */
#include "api/method.h"
#include "api/run.h"
#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    settings narrowed;
    double time_us;
    char objection[sizeof(member_SENTENCE) + 3 * (size_t)LONGEST_NAME]; /* to the first case */
} contest;

static number_list only_number(int64_t number) {
    return (number_list){.count = 1, .items = {number}};
}

static void only_name(name_list *list, const char *name) {
    list->count = 1;
    snprintf(list->items[0], LONGEST_NAME, "%s", name);
}

static spb_status keep_if_fastest(void *receiver, const record *result, spb_error *error) {
    contest *best = receiver;
    settings *narrowed = &best->narrowed;
    int format;
    if (result->status != CASE_OK && !best->objection[0])
        snprintf(best->objection, sizeof best->objection, "; %s %s is %s: %s", result->backend,
                 result->format, case_status_names[result->status], result->reason);
    if (result->status != CASE_OK || !(result->time_us < best->time_us))
        return SPB_OK;
    RETURN_IF_FAILED(text_to_choice(result->format, format_names, &format, error));
    best->time_us = result->time_us;
    only_name(&narrowed->backends, result->backend);
    only_name(&narrowed->algs, result->alg);
    narrowed->formats = only_number(format);
    narrowed->blocks = only_number(result->block);
    narrowed->slices = only_number(result->slice);
    if (narrowed->threads.count > 0)
        narrowed->threads = only_number(result->threads == NO_COUNT ? 1 : result->threads);
    bool is_native = result->transpose && strcmp(result->transpose, "native") == 0;
    narrowed->transpose = is_native ? TRANSPOSE_NATIVE : TRANSPOSE_EXPLICIT;
    return SPB_OK;
}

spb_status narrow_to_fastest(settings *wanted, const spb_matrix *a, spb_place place,
                             spb_error *error) {
    int device = 0;
    contest best = {.narrowed = *wanted, .time_us = INFINITY};
    benchmark setup = {
        .wanted = wanted, .watcher = &(observer){0}, .deliver = keep_if_fastest, .receiver = &best};
    wanted->types = only_number(a->type);
    wanted->indices = only_number(a->index);
    if (place == SPB_DEVICE)
        RETURN_IF_FAILED(gpu_current(&device, error));
    wanted->device = device;
    RETURN_IF_FAILED(run_benchmark("the matrix", a, setup, error));
    if (isinf(best.time_us))
        return FAIL(error, SPB_UNSUPPORTED, "--format=fastest found no verified candidate%s",
                    best.objection);
    *wanted = best.narrowed;
    return SPB_OK;
}
