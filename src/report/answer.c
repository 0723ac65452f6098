#include "report/answer.h"

#include "base/text.h"
#include "kernels/registry/list.h"
#include "matrix/reorder/reorder.h"
#include "report/labels.h"
#include "report/paragraph.h"
#include "report/winner_options.h"

#include <math.h>

static double setup_cost(const record *result) {
    return result->convert_us + result->setup_us;
}

/* The fastest other case that stays with CSR on the device that `best` runs on, or NULL. */
static const record *plain_csr(const group *of, const record *best) {
    const record *fastest = NULL;
    for (const char *const *backend = builtin_backends; *backend; backend++) {
        const record *csr = csr_like(of, *backend, best);
        if (csr && csr != best && csr->device == best->device &&
            (!fastest || csr->time_us < fastest->time_us))
            fastest = csr;
    }
    return fastest;
}

/* When `faster` has made up for costing `extra_us` more to set up. */
static short_text break_even(double extra_us, const record *faster, const record *slower) {
    double loops = ceil(extra_us / (slower->time_us - faster->time_us));
    if (!(loops > 1))
        return text_printf("at once");
    return text_printf("after %s multiplications", text_count((int64_t)fmin(loops, 1e18)).text);
}

/* The whole set-up counts, so the figure follows from printed numbers and is never too small. */
static void print_break_even(FILE *out, const record *best, const record *plain) {
    double cost = setup_cost(best);
    fprintf(out, "Setting it up from CSR takes %s",
            cost < 1 ? "under 1 us" : text_duration(cost).text);
    if (cost >= 1 && plain && plain->time_us > best->time_us)
        fprintf(out, "; it beats %s %s", csr_name(plain->backend),
                break_even(cost, best, plain).text);
    fputs(".\n", out);
}

/* Sets the fastest case of each order against the other's, and returns the faster. */
static const record *print_reordering(FILE *out, const group *of) {
    const record *best = of->fastest;
    record unordered = *best;
    unordered.reorder = reorder_names[REORDER_NONE];
    const record *rival = group_of(of->all, of->end, &unordered).fastest;
    short_text cost = text_duration(best->reorder_us);
    if (!rival) {
        fprintf(out, "Reordering takes %s; --reorder=none,%s shows whether that pays off.\n",
                cost.text, best->reorder);
        return best;
    }
    const char *doubt = is_doubtful(best) || is_doubtful(rival) ? " (uncertain)" : "";
    double extra_us = best->reorder_us + setup_cost(best) - setup_cost(rival);
    if (best->time_us < rival->time_us)
        print_wrapped(out, 0, 0,
                      "Reordering takes %s and pays off %s: %.2fx the fastest without it%s.",
                      cost.text, break_even(extra_us, best, rival).text,
                      rival->time_us / best->time_us, doubt);
    else
        print_wrapped(out, 0, 0,
                      "Reordering takes %s and never pays off: the fastest without it takes %s%s.",
                      cost.text, text_duration(rival->time_us).text, doubt);
    return best->time_us < rival->time_us ? best : rival;
}

void print_answer(FILE *out, const group *of, const settings *wanted) {
    const record *best = of->fastest;
    if (!best) {
        fputs("No case was verified.\n", out);
        return;
    }
    const record *baseline = csr_like(of, of->baseline_backend, best);
    fprintf(out, "Fastest: %s %s (%s), %s", backend_label(best).text, format_label(best).text,
            variant_label(best).text, text_duration(best->time_us).text);
    if (baseline && baseline->time_us > best->time_us)
        fprintf(out, ", %.2fx %s", baseline->time_us / best->time_us, csr_name(baseline->backend));
    if (is_doubtful(best) || (baseline && is_doubtful(baseline)))
        fputs(" (uncertain)", out);
    fputs(".\n", out);
    print_break_even(out, best, plain_csr(of, best));
    if (best->c_nnz != NO_COUNT)
        fprintf(out, "Its workspace is %s.\n", text_bytes((double)best->workspace).text);
    const record *winner = isnan(best->reorder_us) ? best : print_reordering(out, of);
    print_winner_options(out, winner, wanted);
}
