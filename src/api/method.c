#include "api/method.h"

#include "api/call.h"
#include "api/lock.h"
#include "base/error.h"
#include "base/value.h"
#include "bench/platform.h"
#include "device/place.h"
#include "matrix/formats/bsr.h"
#include "plan/selection.h"

#include <stdio.h>
#include <string.h>

static spb_status check_agreement(const settings *wanted, const spb_matrix *a, spb_error *error) {
    if (wanted->types.count > 1 || (wanted->types.count == 1 && wanted->types.items[0] != a->type))
        return FAIL(error, SPB_BAD_INPUT, "--type: a plan has its matrix's type, which is %s",
                    type_names[a->type]);
    if (wanted->indices.count > 1 ||
        (wanted->indices.items[0] != INDEX_AUTO && wanted->indices.items[0] != a->index))
        return FAIL(error, SPB_BAD_INPUT, "--index: a plan has its matrix's indices, of %d bits",
                    index_bits(a->index));
    return SPB_OK;
}

static spb_status find_kernels(const settings *wanted, kernel_list *kernels, spb_error *error) {
    *kernels = kernels_builtin();
    if (wanted->plugins.count == 0)
        return platform_find_kernels(wanted, kernels, error);
    RETURN_IF_FAILED(lock_platform(error));
    spb_status status = platform_find_kernels(wanted, kernels, error);
    unlock_platform();
    return status;
}

/* A build without CUDA lists no kernels of its two GPU back ends. */
static spb_place place_of(const kernel_list *kernels, const char *backend) {
    for (int i = 0; i < kernels->count; i++)
        if (strcmp(kernels->items[i]->backend, backend) == 0)
            return kernels->items[i]->place;
    return SPB_DEVICE;
}

static spb_status find_place(const settings *wanted, const spb_matrix *a, method *chosen,
                             spb_error *error) {
    const name_list *backends = &wanted->backends;
    int gpus;
    chosen->place = backends->count ? place_of(&chosen->kernels, backends->items[0]) : a->place;
    for (int i = 1; i < backends->count; i++)
        if (place_of(&chosen->kernels, backends->items[i]) != chosen->place)
            return FAIL(error, SPB_BAD_INPUT,
                        "--backend: a plan's x and y are on the host or on the GPU, so it cannot "
                        "choose between %s and %s",
                        backends->items[0], backends->items[i]);
    if (chosen->place == SPB_HOST)
        return SPB_OK;
    if (gpu_count(&gpus, error) == SPB_OK)
        return call_check_not_capturing(NULL, "make the plan before the capture", error);
    error_prefix(error, "no GPU");
    return SPB_UNAVAILABLE;
}

static spb_status keep_cusparse(const char *path, spb_error *error) {
    RETURN_IF_FAILED(lock_platform(error));
    spb_status status = cusparse_keep(path, error);
    unlock_platform();
    return status;
}

/* cuSPARSE is left out if it is missing, unless --cusparse names it. */
static void name_backends_of_place(settings *wanted, const method *chosen) {
    name_list *backends = &wanted->backends;
    for (int i = 0; i < chosen->kernels.count && backends->count < MOST_NAMES; i++) {
        const spb_kernel *kernel = chosen->kernels.items[i];
        if (kernel->place != chosen->place || !kernels_starts_backend(&chosen->kernels, i))
            continue;
        if (strcmp(kernel->backend, "cusparse") != 0 || wanted->cusparse ||
            keep_cusparse(NULL, &(spb_error){""}) == SPB_OK)
            snprintf(backends->items[backends->count++], LONGEST_NAME, "%s", kernel->backend);
    }
}

/* `tuned` if the back end has that, and else the format of its first kernel. */
static spb_format usual_format(const method *chosen) {
    spb_format format = SPB_TUNED;
    for (int i = chosen->kernels.count - 1; i >= 0; i--) {
        const spb_kernel *kernel = chosen->kernels.items[i];
        if (strcmp(kernel->backend, chosen->backend) != 0)
            continue;
        format = kernel->format;
        if (format == SPB_TUNED)
            break;
    }
    return format;
}

static spb_status find_best_block(const spb_matrix *a, int64_t *block, spb_error *error) {
    if (a->place == SPB_HOST)
        return bsr_best_block(a, block, error);
    spb_matrix downloaded;
    RETURN_IF_FAILED(matrix_transfer(a, &downloaded, error));
    spb_status status = bsr_best_block(&downloaded, block, error);
    matrix_release(&downloaded);
    return status;
}

static spb_status take_one_case(const settings *wanted, const spb_matrix *a, method *chosen,
                                spb_error *error) {
    if (wanted->backends.count > 1 || wanted->formats.count > 1 || wanted->threads.count > 1 ||
        wanted->blocks.count > 1 || wanted->slices.count > 1 || wanted->algs.count > 1 ||
        name_list_has(&wanted->algs, "all"))
        return FAIL(error, SPB_BAD_INPUT,
                    "a plan takes one value for each option, except with --format=fastest");
    snprintf(chosen->backend, sizeof chosen->backend, "%s",
             wanted->backends.count        ? wanted->backends.items[0]
             : chosen->place == SPB_DEVICE ? "cuda"
                                           : "cpu");
    memcpy(chosen->alg, wanted->algs.items[0], sizeof chosen->alg);
    chosen->format = wanted->formats.count ? wanted->formats.items[0] : usual_format(chosen);
    chosen->threads = wanted->threads.count ? (int)wanted->threads.items[0] : 0;
    chosen->deterministic = wanted->deterministic;
    chosen->transposes_natively = wanted->transpose == TRANSPOSE_NATIVE;
    chosen->block = chosen->format == SPB_BSR    ? wanted->blocks.items[0]
                    : chosen->format == SPB_SELL ? wanted->slices.items[0]
                                                 : 0;
    if (chosen->format == SPB_BSR && chosen->block == BLOCK_AUTO)
        return find_best_block(a, &chosen->block, error);
    return SPB_OK;
}

spb_status method_choose(settings *wanted, const spb_matrix *a, method *chosen, spb_error *error) {
    RETURN_IF_FAILED(check_agreement(wanted, a, error));
    RETURN_IF_FAILED(find_kernels(wanted, &chosen->kernels, error));
    RETURN_IF_FAILED(find_place(wanted, a, chosen, error));
    if (wanted->wants_fastest && wanted->backends.count == 0)
        name_backends_of_place(wanted, chosen);
    if (name_list_has(&wanted->backends, "cusparse"))
        RETURN_IF_FAILED(keep_cusparse(wanted->cusparse, error));
    if (wanted->wants_fastest)
        RETURN_IF_FAILED(narrow_to_fastest(wanted, a, chosen->place, error));
    return take_one_case(wanted, a, chosen, error);
}
