#include "bench/settings.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"

#include <omp.h>
#include <stddef.h>
#include <string.h>

/* `warm` replays a graph on the GPU. On the CPU the two modes are the same. */
static void stream_instead_of_warm(number_list *timings) {
    number_list asked = *timings;
    timings->count = 0;
    for (int i = 0; i < asked.count; i++) {
        int64_t mode = asked.items[i] == TIMING_WARM ? TIMING_STREAM : asked.items[i];
        if (!number_list_has(timings, mode))
            timings->items[timings->count++] = mode;
    }
}

static spb_status refuse_options_not_taken(const settings *wanted, spb_error *error) {
    const operation *op = operations[wanted->op];
    if (!(op->takes & OP_TAKES_COLUMNS) && (wanted->nrhs.count || wanted->layouts.count))
        return FAIL(error, SPB_BAD_INPUT, "--%s needs --op=%s",
                    wanted->nrhs.count ? "nrhs" : "layout", op_that_takes(OP_TAKES_COLUMNS));
    if (!(op->takes & OP_TAKES_B) && wanted->b)
        return FAIL(error, SPB_BAD_INPUT, "--b needs --op=%s", op_that_takes(OP_TAKES_B));
    if (op->takes & OP_TAKES_VECTORS)
        return SPB_OK;
    if (!scalar_is_zero(wanted->beta))
        return FAIL(error, SPB_BAD_INPUT, "--op=%s computes %s, so --beta must be 0",
                    op_names[wanted->op], op->equation);
    if (strcmp(wanted->x, "random") != 0 || strcmp(wanted->y, "random") != 0)
        return FAIL(error, SPB_BAD_INPUT, "--op=%s has no --x or --y%s", op_names[wanted->op],
                    op->takes & OP_TAKES_B ? ": name B with --b" : "");
    return SPB_OK;
}

/* The product would be another one than was asked for, and any kernel would get it right. */
static spb_status refuse_vanishing(const settings *wanted, const char *name, spb_scalar factor,
                                   spb_error *error) {
    for (int i = 0; i < wanted->types.count && !scalar_is_zero(factor); i++) {
        spb_type type = type_of_result(wanted->types.items[i]);
        if (scalar_is_zero(value_rounded(type, factor)) &&
            (type_is_complex(type) || factor.im == 0))
            return FAIL(error, SPB_BAD_INPUT, "--%s is too small for %s, and would become 0", name,
                        type_names[type]);
    }
    return SPB_OK;
}

spb_status settings_complete(settings *wanted, spb_error *error) {
    const operation *op = operations[wanted->op];
    RETURN_IF_FAILED(refuse_options_not_taken(wanted, error));
    RETURN_IF_FAILED(refuse_vanishing(wanted, "alpha", wanted->alpha, error));
    RETURN_IF_FAILED(refuse_vanishing(wanted, "beta", wanted->beta, error));
    if (wanted->save_y && strcmp(wanted->save_y, "-") == 0)
        return FAIL(error, SPB_BAD_INPUT, "--save-y needs a file: standard output has the results");
    wanted->wants_fastest = number_list_has(&wanted->formats, FORMAT_FASTEST);
    if (wanted->wants_fastest && --wanted->formats.count > 0)
        return FAIL(error, SPB_BAD_INPUT, "--format: fastest stands alone");
    if (wanted->energy && wanted->timings.count == 1 && wanted->timings.items[0] == TIMING_COLD)
        return FAIL(error, SPB_BAD_INPUT,
                    "--energy needs warm or stream timing: with cold, most of the energy would be "
                    "that of emptying the caches");
    if (wanted->nrhs.count == 0)
        wanted->nrhs = (number_list){.count = 1, .items = {op->usual_nrhs}};
    if (wanted->layouts.count == 0)
        wanted->layouts = (number_list){.count = 1, .items = {SPB_ROW_MAJOR}};
    if (op->waits_for_gpu)
        stream_instead_of_warm(&wanted->timings);
    return SPB_OK;
}

void settings_limit_threads(const settings *wanted) {
    int64_t most = 0;
    for (int i = 0; i < wanted->threads.count; i++)
        most = max64(most, wanted->threads.items[i]);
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

bool settings_name_format(const settings *wanted, spb_format format) {
    return wanted->formats.count < FORMAT_COUNT && number_list_has(&wanted->formats, format);
}

bool settings_want_backend(const settings *wanted, const char *backend) {
    return wanted->backends.count == 0 || name_list_has(&wanted->backends, backend);
}
