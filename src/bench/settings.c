#include "bench/settings.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"
#include "kernels/registry/backend.h"
#include "ops/dense_inputs.h"
#include "plan/selection.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

/* `warm` replays a graph on the GPU. On the CPU the two modes are the same. */
static void stream_instead_of_warm(number_list *timings) {
    number_list modes = *timings;
    timings->count = 0;
    for (int i = 0; i < modes.count; i++) {
        int64_t mode = modes.items[i] == TIMING_WARM ? TIMING_STREAM : modes.items[i];
        if (!number_list_has(timings, mode))
            timings->items[timings->count++] = mode;
    }
}

static spb_status refuse_options_not_taken(const settings *options, spb_error *error) {
    const operation *op = operations[options->op];
    const struct {
        const char *name;
        unsigned flag;
        bool is_given;
    } rules[] = {{"nrhs", OP_TAKES_COLUMNS, options->nrhs.count > 0},
                 {"layout", OP_TAKES_COLUMNS, options->layouts.count > 0},
                 {"storage", OP_TAKES_STORAGE, options->storages.count > 0},
                 {"b", OP_TAKES_B, options->b != NULL},
                 {"triangle", OP_TAKES_TRIANGLE, options->triangle != NULL},
                 {"diagonal", OP_TAKES_TRIANGLE, options->diagonal != NULL}};
    for (int i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].is_given && !(op->takes & rules[i].flag))
            return FAIL(error, SPB_BAD_INPUT, "--%s needs --op=%s", rules[i].name,
                        op_names[op_that_takes(rules[i].flag)]);
    if (!(op->takes & OP_TAKES_Y) && !scalar_is_zero(options->beta))
        return FAIL(error, SPB_BAD_INPUT, "--op=%s reads no y, so --beta must be 0",
                    op_names[options->op]);
    bool has_stray_x = !(op->takes & OP_TAKES_X) && !vector_is_random(options->x);
    if (has_stray_x || (!(op->takes & OP_TAKES_Y) && !vector_is_random(options->y)))
        return FAIL(error, SPB_BAD_INPUT, "--op=%s has no --%s%s", op_names[options->op],
                    has_stray_x ? "x" : "y", op->takes & OP_TAKES_B ? ": name B with --b" : "");
    for (int i = 0; i < options->types.count; i++)
        if (!(op->types & SPB_BIT(options->types.items[i])))
            return FAIL(error, SPB_BAD_INPUT, "--op=%s does not take --type=%s",
                        op_names[options->op], type_names[options->types.items[i]]);
    if ((op->takes & OP_TAKES_TRIANGLE) && options->save_y && options->reorders.count > 1)
        return FAIL(error, SPB_BAD_INPUT,
                    "--save-y needs one --reorder: each has another triangle");
    return SPB_OK;
}

/* The product would be another one than was asked for, and any kernel would get it right. */
static spb_status refuse_vanishing(const settings *options, const char *name, spb_scalar factor,
                                   spb_error *error) {
    for (int i = 0; i < options->types.count && !scalar_is_zero(factor); i++) {
        spb_type type = type_of_result(options->types.items[i]);
        if (scalar_is_zero(value_rounded(type, factor)) &&
            (type_is_complex(type) || factor.im == 0))
            return FAIL(error, SPB_BAD_INPUT, "--%s is too small for %s, and would become 0", name,
                        type_names[type]);
    }
    return SPB_OK;
}

static void add_name(name_list *list, const char *name) {
    if (!name_list_has(list, name))
        snprintf(list->items[list->count++], LONGEST_NAME, "%s", name);
}

/* The lists then say which libraries a run needs, and which of its cases were asked for. */
static void list_methods(settings *options, const named_method *methods, int count) {
    options->backends.count = options->formats.count = options->algs.count = 0;
    for (const named_method *method = methods; method < methods + count; method++) {
        add_name(&options->backends, method->backend);
        add_name(&options->algs, method->alg);
        if (!number_list_has(&options->formats, method->format))
            options->formats.items[options->formats.count++] = method->format;
    }
}

settings settings_for_method(const settings *options, const named_method *method) {
    settings narrowed = *options;
    list_methods(&narrowed, method, 1);
    if (method->size > 0)
        narrowed.blocks = narrowed.slices = (number_list){.count = 1, .items = {method->size}};
    return narrowed;
}

/* A script may give --format=all and --alg=all before its user's options, so those may stand. */
static spb_status apply_methods(settings *options, spb_error *error) {
    if (options->methods.count == 0)
        return SPB_OK;
    const name_list *algs = &options->algs;
    bool names_alg =
        !name_list_has(algs, "all") && !(algs->count == 1 && name_list_has(algs, DEFAULT_ALG));
    bool names_format = options->formats.count > 0 && options->formats.count < FORMAT_COUNT;
    if (options->backends.count > 0 || names_format || names_alg)
        return FAIL(error, SPB_BAD_INPUT,
                    "--method takes the place of --backend, --format and --alg");
    list_methods(options, options->methods.items, options->methods.count);
    return SPB_OK;
}

/* A baseline runs beside the methods of --method, whatever its back end. */
static spb_status admit_baseline(settings *options, spb_error *error) {
    const named_method *method = &options->baseline.method;
    if (!baseline_is_named(&options->baseline) || settings_want_backend(options, method->backend))
        return SPB_OK;
    if (options->methods.count == 0 || method->format == FORMAT_ANY ||
        options->backends.count == MOST_NAMES)
        return FAIL(error, SPB_BAD_INPUT, "--baseline: no case of %s would run; add it to %s",
                    method->backend, options->methods.count > 0 ? "--method" : "--backend");
    add_name(&options->backends, method->backend);
    return SPB_OK;
}

spb_status settings_complete(settings *options, spb_error *error) {
    const operation *op = operations[options->op];
    RETURN_IF_FAILED(refuse_options_not_taken(options, error));
    RETURN_IF_FAILED(refuse_vanishing(options, "alpha", options->alpha, error));
    RETURN_IF_FAILED(refuse_vanishing(options, "beta", options->beta, error));
    if (options->save_y && strcmp(options->save_y, "-") == 0)
        return FAIL(error, SPB_BAD_INPUT, "--save-y needs a file: standard output has the results");
    options->wants_fastest = number_list_has(&options->formats, FORMAT_FASTEST);
    if (options->wants_fastest && --options->formats.count > 0)
        return FAIL(error, SPB_BAD_INPUT, "--format: fastest stands alone");
    RETURN_IF_FAILED(apply_methods(options, error));
    RETURN_IF_FAILED(admit_baseline(options, error));
    if (options->energy && options->timings.count == 1 && options->timings.items[0] == TIMING_COLD)
        return FAIL(error, SPB_BAD_INPUT,
                    "--energy needs warm or stream timing: with cold, most of the energy would be "
                    "that of emptying the caches");
    if (options->nrhs.count == 0)
        options->nrhs = (number_list){.count = 1, .items = {op->takes & OP_TAKES_COLUMNS ? 8 : 1}};
    if (options->layouts.count == 0)
        options->layouts = (number_list){.count = 1, .items = {SPB_ROW_MAJOR}};
    if ((op->takes & OP_TAKES_TRIANGLE) && !options->triangle)
        options->triangle = triangle_names[0];
    if ((op->takes & OP_TAKES_TRIANGLE) && !options->diagonal)
        options->diagonal = diagonal_names[0];
    if (op->waits_for_gpu)
        stream_instead_of_warm(&options->timings);
    return SPB_OK;
}

spb_status settings_storages(const settings *options, spb_type type, number_list *storages,
                             spb_error *error) {
    *storages = (number_list){.count = options->storages.count == 0, .items = {type}};
    for (int i = 0; i < options->storages.count; i++) {
        spb_type storage = options->storages.items[i];
        if (type_is_complex(type))
            storage = storage == SPB_F64 ? SPB_C128 : storage == SPB_F32 ? SPB_C64 : storage;
        if ((storage == type || storage_narrows(storage, type)) &&
            !number_list_has(storages, storage))
            storages->items[storages->count++] = storage;
    }
    if (storages->count > 0)
        return SPB_OK;
    return FAIL(
        error, SPB_BAD_INPUT,
        "--storage=%s does not go with %s: a storage is the type itself or a narrower one%s",
        type_names[options->storages.items[0]], type_names[type],
        type_is_complex(type) ? ", and complex values have no halves" : "");
}

void settings_limit_threads(const settings *options) {
    int64_t most = 0;
    for (int i = 0; i < options->threads.count; i++)
        most = max64(most, options->threads.items[i]);
    if (most > 0)
        omp_set_num_threads((int)most);
}

bool number_list_has(const number_list *list, int64_t item) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == item)
            return true;
    return false;
}

bool name_list_has(const name_list *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return true;
    return false;
}

bool settings_name_format(const settings *options, spb_format format) {
    return (options->formats.count < FORMAT_COUNT || options->methods.count > 0) &&
           number_list_has(&options->formats, format);
}

bool settings_want_backend(const settings *options, const char *backend) {
    return options->backends.count == 0 || name_list_has(&options->backends, backend);
}

bool settings_name_cusparse(const settings *options) {
    for (int i = 0; i < options->backends.count; i++)
        if (backend_named(options->backends.items[i])->uses_cusparse)
            return true;
    return false;
}
