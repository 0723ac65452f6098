#include "kernels/registry/list.h"
#include "matrix/reorder/reorder.h"
#include "report/baseline.h"
#include "report/shell.h"
#include "report/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static double setup_cost(const record *result) {
    return result->convert_us + result->setup_us;
}

/* Returns the fastest other case that stays with CSR on the device of `best`, or NULL. */
static const record *plain_csr(const record_group *group, const record *best) {
    const record *fastest = NULL;
    for (const backend_traits *backend = builtin_backends; backend->name; backend++) {
        const record *csr = default_csr_for(group, backend->name, best);
        if (csr && csr != best && csr->device == best->device &&
            (!fastest || csr->time_us < fastest->time_us))
            fastest = csr;
    }
    return fastest;
}

/* Says when the faster case has made up for costing `extra_us` more to set up. */
static short_text break_even(double extra_us, const record *faster, const record *slower) {
    double loops = ceil(extra_us / (slower->time_us - faster->time_us));
    if (!(loops > 1))
        return text_printf("at once");
    const char *calls = operation_named(faster->op)->call_name;
    return text_printf("after %s %s", text_count((int64_t)fmin(loops, 1e18)).text,
                       calls ? calls : "multiplications");
}

/* The whole set-up counts, so the figure follows from printed numbers and is never too small. */
static void print_break_even(FILE *out, const record *best, const record *csr) {
    double cost = setup_cost(best);
    fprintf(out, "Setting it up from CSR takes %s",
            cost < 1 ? "under 1 us" : text_duration(cost).text);
    if (best->convert_us >= 1 && best->setup_us >= 1)
        fprintf(out, ": %s to convert, and %s to prepare the kernel",
                text_duration(best->convert_us).text, text_duration(best->setup_us).text);
    fputs(".\n", out);
    if (cost >= 1 && csr && csr->time_us > best->time_us)
        print_wrapped(
            out, 0, 0, "With %s a call takes %s, which is %s more, so the set-up pays off %s.",
            backend_named(csr->backend)->csr_title, text_duration(csr->time_us).text,
            text_duration(csr->time_us - best->time_us).text, break_even(cost, best, csr).text);
}

/* Compares a reordered group's fastest case with that of the file's order. Returns the faster. */
static const record *print_reordering(FILE *out, const record_group *group) {
    const record *best = group->fastest;
    record example = *best;
    example.reorder = reorder_names[REORDER_NONE];
    const record *rival = group_of(group->all, group->end, &example).fastest;
    short_text cost = text_duration(best->reorder_us);
    if (!rival) {
        fprintf(out, "Reordering takes %s; --reorder=none,%s shows whether that pays off.\n",
                cost.text, best->reorder);
        return best;
    }
    const char *doubt = is_time_uncertain(best) || is_time_uncertain(rival) ? " (uncertain)" : "";
    double extra_us = best->reorder_us + setup_cost(best) - setup_cost(rival);
    if (best->time_us < rival->time_us)
        print_wrapped(out, 0, 0,
                      "Reordering takes %s, and makes the fastest case %.2fx as fast%s. With the "
                      "set-ups, this order costs %s %s to prepare, so it pays off %s.",
                      cost.text, rival->time_us / best->time_us, doubt,
                      text_duration(fabs(extra_us)).text, extra_us < 0 ? "less" : "more",
                      break_even(extra_us, best, rival).text);
    else
        print_wrapped(out, 0, 0,
                      "Reordering takes %s and never pays off: the fastest without it takes %s%s.",
                      cost.text, text_duration(rival->time_us).text, doubt);
    if (best->triangle)
        fputs("Each order has another triangle, and may change a solver's iterations.\n", out);
    return best->time_us < rival->time_us ? best : rival;
}

/* Returns NULL for a default value, so that its option is not printed. */
static const char *unless(const char *value, const char *default_value) {
    return value && strcmp(value, default_value) != 0 ? value : NULL;
}

static void print_count_option(FILE *out, const char *name, int64_t count) {
    if (count != NO_COUNT)
        fprintf(out, " --%s=%" PRId64, name, count);
}

static void print_plan_options(FILE *out, const record *winner, const char *alg,
                               const settings *options) {
    const backend_traits *backend = backend_named(winner->backend);
    fputs("To run it again:", out);
    for (int i = 0; backend->is_plugin && i < options->plugins.count; i++)
        print_shell_option(out, "plugin", options->plugins.items[i]);
    print_shell_option(out, "backend", winner->backend);
    print_shell_option(out, "format", winner->format);
    print_count_option(out, "block", winner->block);
    print_count_option(out, "slice", winner->slice);
    print_shell_option(out, "alg", alg);
    print_count_option(out, "threads", backend->is_plain_loop ? NO_COUNT : winner->threads_used);
    print_shell_option(out, "type", unless(winner->type, "f64"));
    print_shell_option(out, "storage", has_narrow_storage(winner) ? winner->storage : NULL);
    print_count_option(out, "index", winner->index == 64 ? 64 : NO_COUNT);
    print_shell_option(out, "trans", unless(winner->trans, "n"));
    print_shell_option(out, "transpose", winner->triangle ? NULL : winner->transpose);
    print_shell_option(out, "triangle", winner->triangle);
    print_shell_option(out, "diagonal", winner->diagonal);
    if (backend->uses_cusparse)
        print_shell_option(out, "cusparse", options->cusparse);
    fputs(options->deterministic ? " --deterministic\n" : "\n", out);
}

/* The options that a plan takes too come first, and any others on a line of their own. */
static void print_winner_options(FILE *out, const record *winner, const settings *options) {
    const char *op = unless(winner->op, op_names[0]), *reorder = unless(winner->reorder, "none");
    const char *timing = unless(winner->timing, "warm"), *alg = unless(winner->alg, "default");
    /* A plan takes the algorithms of SpMV or of a solve, and runs any other operation's default. */
    bool plan_takes_alg = !op || winner->triangle;
    print_plan_options(out, winner, plan_takes_alg ? alg : NULL, options);
    if (!op && !reorder && !timing && !options->real_part)
        return;
    fputs("Add these, except in a library's plan:", out);
    print_shell_option(out, "reorder", reorder);
    print_shell_option(out, "op", op);
    print_shell_option(out, "alg", plan_takes_alg ? NULL : alg);
    print_count_option(out, "nrhs", winner->layout ? winner->nrhs : NO_COUNT);
    print_shell_option(out, "layout", winner->layout);
    print_shell_option(out, "timing", timing);
    fputs(options->real_part ? " --real\n" : "\n", out);
}

void print_answer(FILE *out, const record_group *group, const settings *options) {
    const record *best = group->fastest;
    if (!best) {
        fputs("No case was verified.\n", out);
        return;
    }
    const record *baseline = baseline_for(group, &options->baseline, best);
    fprintf(out, "Fastest: %s %s (%s), %s", backend_label(best).text, format_label(best).text,
            variant_label(best).text, text_duration(best->time_us).text);
    if (baseline && baseline->time_us > best->time_us)
        fprintf(out, ", %.2fx as fast as %s", baseline->time_us / best->time_us,
                baseline_title(baseline, &options->baseline).text);
    if (is_time_uncertain(best) || (baseline && is_time_uncertain(baseline)))
        fputs(" (uncertain)", out);
    fputs(".\n", out);
    const record *csr = plain_csr(group, best);
    print_break_even(out, best, csr);
    if (csr && backend_named(csr->backend)->is_plain_loop && best->threads_used > 1 &&
        !default_csr_for(group, best->backend, best) && strcmp(best->format, csr->format) != 0)
        fputs("The ref loop has one thread. Add csr to --format to see what the format alone "
              "gains.\n",
              out);
    if (best->c_nnz != NO_COUNT)
        fprintf(out, "Its workspace is %s.\n", text_bytes((double)best->workspace).text);
    const record *winner = isnan(best->reorder_us) ? best : print_reordering(out, group);
    print_winner_options(out, winner, options);
}
