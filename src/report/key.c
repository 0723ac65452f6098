/* The key under a group says what the columns mean, and gives the figures that they come from. */
#include "base/value.h"
#include "report/table.h"

#include <math.h>
#include <string.h>

enum { KEY_COLUMN = 11 };

/* A later group repeats a line only if the line has changed. */
static void print_line(FILE *out, const char *label, phrase *last_printed, const char *text) {
    if (!text[0] || strcmp(last_printed->text, text) == 0)
        return;
    snprintf(last_printed->text, sizeof last_printed->text, "%s", text);
    fprintf(out, "  %-*s", KEY_COLUMN - 2, label);
    print_wrapped(out, KEY_COLUMN, KEY_COLUMN, "%s", text);
}

static phrase explain_time(const record *result) {
    phrase words = {"The median for one call, without set-up or transfers."};
    bool is_cold = strcmp(result->timing, timing_names[TIMING_COLD]) == 0;
    phrase_append(&words, " ",
                  is_cold ? "Caches are emptied before each." : "The calls run back to back.");
    return words;
}

static phrase explain_flops(const record *result) {
    phrase words = {""};
    int type = SPB_F64;
    text_to_choice(result->type, type_names, &type, &(spb_error){""});
    const char *rule = operation_named(result->op)->flop_rule;
    double flops = result->gflops * result->time_us * 1e3;
    if (isfinite(flops))
        snprintf(words.text, sizeof words.text, "%s flops over the time: %s%s.",
                 text_count(llround(flops)).text,
                 rule ? rule
                      : text_printf("2 for each of %s products, none for padding",
                                    text_count(result->products).text)
                            .text,
                 type_is_complex(type) ? ", times 4 for complex values" : "");
    return words;
}

static phrase explain_bytes(const record *result) {
    phrase words;
    snprintf(words.text, sizeof words.text,
             "The bytes of %s, and those that the kernel reads of its own form of the matrix, such "
             "as the zeros in blocks or a list of what to prefetch. GB/s is moved / time.",
             result->c_nnz == NO_COUNT ? "x and y" : "B and C");
    return words;
}

static phrase explain_peak(const record_group *group) {
    phrase words = {"GB/s over the memory's measured bandwidth"}, bandwidths = {""};
    bool any_cached = false;
    for (const record *result = group->first; result; result = group_next(group, result)) {
        if (!shows_speed(result))
            continue;
        any_cached |= is_served_by_cache(result);
        short_text bandwidth =
            text_printf("%.1f GB/s for %s", result->peak_gbps,
                        result->device == NO_COUNT ? backend_label(result).text : "the GPU");
        if (!is_served_by_cache(result) && !isnan(result->peak_gbps) &&
            !strstr(bandwidths.text, bandwidth.text))
            phrase_append(&bandwidths, ", ", bandwidth.text);
    }
    phrase_append(&words, ": ", bandwidths.text);
    phrase_append(&words, "", ".");
    if (any_cached)
        phrase_append(&words, " ",
                      "\"cache\" means that much of the data came from a cache instead.");
    if (any_cached && strcmp(group->first->timing, timing_names[TIMING_COLD]) != 0)
        phrase_append(&words, " ", "Use --timing=cold to time the memory.");
    return words;
}

void print_key(FILE *out, const record_group *group, table_key *key) {
    const record *result = group->fastest;
    if (!result)
        return;
    if (!key->backend.text[0])
        fputs("\nKey\n", out);
    print_line(out, "backend", &key->backend,
               "ref is a plain CSR loop on one thread, cpu and cuda are spbench's own kernels, and "
               "xN means N threads.");
    print_line(
        out, "format", &key->format,
        "bsr N has N x N blocks, sell N has slices of N rows, and tuned and packed are "
        "spbench's own layouts. The variant is the algorithm, layout or instruction set that ran.");
    print_line(out, "time", &key->time, explain_time(result).text);
    print_line(out, "GFlop/s", &key->flops, explain_flops(result).text);
    print_line(out, "moved", &key->bytes, explain_bytes(result).text);
    print_line(out, "peak", &key->peak, explain_peak(group).text);
    if (!isnan(result->storage_err))
        print_line(out, "storage", &key->storage,
                   "storage err is the error that comes from rounding the input to a narrower "
                   "type, and max rel err leaves it out.");
    print_line(
        out, "verdict", &key->verdict,
        "ok means that the result is right to within rounding. max rel err, the largest "
        "relative error in it, does not decide that, because a sum that cancels makes it large.");
}
