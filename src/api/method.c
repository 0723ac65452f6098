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

static spb_status check_type_and_index(const settings *options, const spb_matrix *a,
                                       spb_error *error) {
    if (options->types.count > 1 ||
        (options->types.count == 1 && options->types.items[0] != a->type))
        return FAIL(error, SPB_BAD_INPUT, "--type: a plan has its matrix's type, which is %s",
                    type_names[a->type]);
    if (options->indices.count > 1 ||
        (options->indices.items[0] != INDEX_AUTO && options->indices.items[0] != a->index))
        return FAIL(error, SPB_BAD_INPUT, "--index: a plan has its matrix's indices, of %d bits",
                    index_bits(a->index));
    return SPB_OK;
}

static spb_status find_kernels(const settings *options, kernel_list *kernels, spb_error *error) {
    *kernels = kernels_builtin();
    if (options->plugins.count == 0)
        return platform_find_kernels(options, kernels, error);
    RETURN_IF_FAILED(lock_platform(error));
    spb_status status = platform_find_kernels(options, kernels, error);
    unlock_platform();
    return status;
}

static spb_status find_place(const settings *options, const spb_matrix *a, plan_method *method,
                             spb_error *error) {
    const name_list *backends = &options->backends;
    int gpus;
    method->place =
        backends->count ? backend_place(&method->kernels, backends->items[0]) : a->place;
    for (int i = 1; i < backends->count; i++)
        if (backend_place(&method->kernels, backends->items[i]) != method->place)
            return FAIL(error, SPB_BAD_INPUT,
                        "--backend: a plan's x and y are on the host or on the GPU, so it cannot "
                        "choose between %s and %s",
                        backends->items[0], backends->items[i]);
    if (method->place == SPB_HOST)
        return SPB_OK;
    if (gpu_count(&gpus, error) == SPB_OK)
        return refuse_capture(SPB_DEVICE, NULL, "make the plan before the capture", error);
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
static void name_backends_of_place(settings *options, const plan_method *method) {
    name_list *backends = &options->backends;
    for (int i = 0; i < method->kernels.count && backends->count < MOST_NAMES; i++) {
        const spb_kernel *kernel = method->kernels.items[i];
        if (kernel->place != method->place || !kernels_starts_backend(&method->kernels, i))
            continue;
        if (!backend_named(kernel->backend)->uses_cusparse || options->cusparse ||
            keep_cusparse(NULL, &(spb_error){""}) == SPB_OK)
            snprintf(backends->items[backends->count++], LONGEST_NAME, "%s", kernel->backend);
    }
}

/* Returns `tuned` if the back end has that for `op`, and else its first kernel's format. */
static spb_format default_format(const plan_method *method, spb_op op) {
    spb_format format = SPB_TUNED;
    for (int i = method->kernels.count - 1; i >= 0; i--) {
        const spb_kernel *kernel = method->kernels.items[i];
        if (strcmp(kernel->backend, method->backend) != 0 || kernel->op != op)
            continue;
        format = kernel->format;
        if (format == SPB_TUNED)
            break;
    }
    return format;
}

static spb_status find_best_block(const spb_matrix *a, int64_t *block, spb_error *error) {
    spb_matrix download;
    RETURN_IF_FAILED(matrix_on_host(&a, &download, error));
    spb_status status = bsr_best_block(a, block, error);
    matrix_free(&download);
    return status;
}

/* Fills in the method from options that name a single case. */
static spb_status take_one_case(const settings *options, const spb_matrix *a, plan_method *method,
                                spb_error *error) {
    if (options->backends.count > 1 || options->formats.count > 1 || options->threads.count > 1 ||
        options->blocks.count > 1 || options->slices.count > 1 || options->algs.count > 1 ||
        name_list_has(&options->algs, "all"))
        return FAIL(error, SPB_BAD_INPUT,
                    "a plan takes one value for each option, except with --format=fastest");
    snprintf(method->backend, sizeof method->backend, "%s",
             options->backends.count ? options->backends.items[0]
                                     : backend_for_plans(method->place)->name);
    memcpy(method->alg, options->algs.items[0], sizeof method->alg);
    method->format =
        options->formats.count ? options->formats.items[0] : default_format(method, options->op);
    method->threads = options->threads.count ? (int)options->threads.items[0] : 0;
    method->deterministic = options->deterministic;
    method->transposes_natively = options->transpose == TRANSPOSE_NATIVE;
    method->block = method->format == SPB_BSR    ? options->blocks.items[0]
                    : method->format == SPB_SELL ? options->slices.items[0]
                                                 : 0;
    if (method->format == SPB_BSR && method->block == BLOCK_AUTO)
        return find_best_block(a, &method->block, error);
    return SPB_OK;
}

spb_status method_choose(settings *options, const spb_matrix *a, plan_method *method,
                         spb_error *error) {
    RETURN_IF_FAILED(check_type_and_index(options, a, error));
    number_list storages;
    RETURN_IF_FAILED(settings_storages(options, a->type, &storages, error));
    if (options->storages.count > 1)
        return FAIL(error, SPB_BAD_INPUT, "--storage: a plan takes one storage");
    method->storage = storages.items[0];
    RETURN_IF_FAILED(find_kernels(options, &method->kernels, error));
    RETURN_IF_FAILED(find_place(options, a, method, error));
    if (options->wants_fastest && options->backends.count == 0)
        name_backends_of_place(options, method);
    if (settings_name_cusparse(options))
        RETURN_IF_FAILED(keep_cusparse(options->cusparse, error));
    if (options->wants_fastest)
        RETURN_IF_FAILED(narrow_to_fastest(options, a, method->place, error));
    return take_one_case(options, a, method, error);
}
