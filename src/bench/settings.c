#include "bench/settings.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"

#include <omp.h>
#include <stddef.h>
#include <string.h>

const char *const timing_names[] = {"warm", "cold", "stream", NULL};
const char *const convert_names[] = {"auto", "host", "device", "cusparse", NULL};
const char *const reader_names[] = {"fast", "mmio", NULL};
const char *const op_names[] = {"spmv", "spmm", "spgemm", NULL};
const char *const trans_names[] = {"n", "t", "h", NULL};
const char *const layout_names[] = {"row", "col", NULL};

enum { USUAL_NRHS = 8 };

/* SpGEMM waits for C's size, which a graph cannot do. The CPU's two modes are the same. */
static void stream_instead_of_warm(number_list *timings) {
    number_list asked = *timings;
    timings->count = 0;
    for (int i = 0; i < asked.count; i++) {
        int64_t mode = asked.items[i] == TIMING_WARM ? TIMING_STREAM : asked.items[i];
        if (!number_list_has(timings, mode))
            timings->items[timings->count++] = mode;
    }
}

static spb_status settle_spgemm(settings *wanted, spb_error *error) {
    if (!scalar_is_zero(wanted->beta))
        return FAIL(error, SPB_BAD_INPUT,
                    "--op=spgemm computes C = alpha A B, so --beta must be 0");
    if (strcmp(wanted->x, "random") != 0 || strcmp(wanted->y, "random") != 0)
        return FAIL(error, SPB_BAD_INPUT, "--op=spgemm has no --x or --y: name B with --b");
    stream_instead_of_warm(&wanted->timings);
    return SPB_OK;
}

spb_status settings_settle(settings *wanted, spb_error *error) {
    if (wanted->op != SPB_SPMM && (wanted->nrhs.count || wanted->layouts.count))
        return FAIL(error, SPB_BAD_INPUT, "--%s needs --op=spmm",
                    wanted->nrhs.count ? "nrhs" : "layout");
    if (wanted->op != SPB_SPGEMM && wanted->b)
        return FAIL(error, SPB_BAD_INPUT, "--b needs --op=spgemm");
    if (wanted->save_y && strcmp(wanted->save_y, "-") == 0)
        return FAIL(error, SPB_BAD_INPUT, "--save-y needs a file: standard output has the results");
    if (wanted->nrhs.count == 0)
        wanted->nrhs = (number_list){1, {wanted->op == SPB_SPMM ? USUAL_NRHS : 1}};
    if (wanted->layouts.count == 0)
        wanted->layouts = (number_list){1, {SPB_ROW_MAJOR}};
    return wanted->op == SPB_SPGEMM ? settle_spgemm(wanted, error) : SPB_OK;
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

bool settings_want_backend(const settings *wanted, const char *backend) {
    return wanted->backends.count == 0 || name_list_has(&wanted->backends, backend);
}
