#include "report/winner_options.h"

#include "base/text.h"
#include "kernels/registry/list.h"
#include "report/shell.h"

#include <inttypes.h>
#include <string.h>

static const char *unless(const char *value, const char *usual) {
    return value && strcmp(value, usual) != 0 ? value : NULL;
}

static void print_count_option(FILE *out, const char *name, int64_t count) {
    if (count != NO_COUNT)
        fprintf(out, " --%s=%" PRId64, name, count);
}

static void print_plan_options(FILE *out, const record *winner, const char *alg,
                               const settings *wanted) {
    bool is_builtin = backend_is_builtin(winner->backend);
    fputs("Its options:", out);
    for (int i = 0; !is_builtin && i < wanted->plugins.count; i++)
        print_shell_option(out, "plugin", wanted->plugins.items[i]);
    print_shell_option(out, "backend", winner->backend);
    print_shell_option(out, "format", winner->format);
    print_count_option(out, "block", winner->block);
    print_count_option(out, "slice", winner->slice);
    print_shell_option(out, "alg", alg);
    print_count_option(out, "threads",
                       unless(winner->backend, "ref") ? winner->threads_used : NO_COUNT);
    print_shell_option(out, "type", unless(winner->type, "f64"));
    print_count_option(out, "index", winner->index == 64 ? 64 : NO_COUNT);
    print_shell_option(out, "trans", unless(winner->trans, "n"));
    print_shell_option(out, "transpose", winner->transpose);
    if (!unless(winner->backend, "cusparse"))
        print_shell_option(out, "cusparse", wanted->cusparse);
    fputs(wanted->deterministic ? " --deterministic\n" : "\n", out);
}

void print_winner_options(FILE *out, const record *winner, const settings *wanted) {
    const char *op = unless(winner->op, op_names[0]), *reorder = unless(winner->reorder, "none");
    const char *timing = unless(winner->timing, "warm"), *alg = unless(winner->alg, "default");
    /* A plan takes SpMV's algorithms, and runs the default of any other operation. */
    print_plan_options(out, winner, op ? NULL : alg, wanted);
    if (!op && !reorder && !timing && !wanted->real_part)
        return;
    fputs("In the benchmark, but not in a plan, also:", out);
    print_shell_option(out, "reorder", reorder);
    print_shell_option(out, "op", op);
    print_shell_option(out, "alg", op ? alg : NULL);
    print_count_option(out, "nrhs", winner->layout ? winner->nrhs : NO_COUNT);
    print_shell_option(out, "layout", winner->layout);
    print_shell_option(out, "timing", timing);
    fputs(wanted->real_part ? " --real\n" : "\n", out);
}
