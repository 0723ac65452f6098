#include "base/error.h"
#include "check/trial.h"
#include "kernels/cpu/common/isa.h"
#include "kernels/cuda/layout/survey.h"

#include <string.h>

int combination_number(combination of) {
    return (int)(((of.layout * 3 + of.trans) * TYPE_COUNT + of.type) * 2 + of.index);
}

static combination combination_at(spb_op op, int number) {
    return (combination){.op = op,
                         .type = number / 2 % TYPE_COUNT,
                         .index = number % 2,
                         .trans = number / TYPES_AND_WIDTHS % 3,
                         .layout = number / TYPES_AND_WIDTHS / 3};
}

short_text combination_name(combination of) {
    return text_printf("%s %s/%d trans=%s%s%s", op_names[of.op], type_names[of.type],
                       index_bits(of.index), trans_names[of.trans],
                       of.op == SPB_SPMM ? " layout=" : "",
                       of.op == SPB_SPMM ? layout_names[of.layout] : "");
}

static bool suits_audience(const suite *tally, int kernel, combination of) {
    const spb_kernel *claims = tally->kernels.items[kernel];
    if (tally->audience == IF_FIRST_CLAIM)
        return (int)of.type == __builtin_ctz(claims->types & tally->types) &&
               (int)of.index == __builtin_ctz(claims->indices);
    return tally->audience == ALL_CLAIMANTS ||
           tally->standings[kernel][combination_number(of)] == UNTRIED;
}

/* For real types, `h` reaches a kernel as `t`. */
bool is_due(const suite *tally, int kernel, combination of) {
    const spb_kernel *claims = tally->kernels.items[kernel];
    return !tally->gpu_is_lost && claims->op == of.op &&
           (claims->types & tally->types & SPB_BIT(of.type)) &&
           (claims->indices & SPB_BIT(of.index)) &&
           (of.trans != SPB_H || type_is_complex(of.type)) &&
           (of.layout == SPB_ROW_MAJOR || of.op == SPB_SPMM) && suits_audience(tally, kernel, of);
}

/* The second round has other variations, since a kernel may decline a block size. */
static void try_the_rest(suite *tally, const test_shape *pattern, int round) {
    for (spb_op op = 0; operations[op]; op++)
        for (int number = 0; number < COMBINATIONS; number++)
            check_kernels(tally, pattern, combination_at(op, number),
                          number % 3 ? EXACT_WITH_BETA : EXACT_OVER_NAN, number + round);
}

/* The first cuSPARSE that has this combination of a kernel, or NULL if all have. */
static const char *first_cusparse_with(const spb_kernel *kernel, combination of) {
    if (of.op == SPB_SPGEMM)
        return of.index == SPB_I64 ? "12.6.2" : NULL;
    if (kernel->format == SPB_SELL)
        return "12.1";
    if (kernel->format != SPB_BSR || strncmp(kernel->alg, "bsrmv", strlen("bsrmv")) == 0)
        return NULL;
    return of.op == SPB_SPMM ? "12.5.1" : "12.6.3";
}

/* Only a feature that the loaded cuSPARSE lacks, or instructions that the CPU or GPU lacks. */
static bool is_excused(const suite *tally, const spb_kernel *kernel, combination of) {
    if (strcmp(kernel->backend, "cuda") == 0)
        return strcmp(kernel->alg, "tensor") == 0 &&
               tally->machine.gpu.capability < FIRST_TENSOR_CAPABILITY;
    if (strcmp(kernel->backend, "cpu") == 0)
        return !isa_available(kernel->parameter);
    if (strcmp(kernel->backend, "cusparse") == 0 && strncmp(kernel->alg, "op-", 3) == 0)
        return strverscmp(tally->machine.cusparse.version, "12.8.1") < 0 ||
               strverscmp(tally->machine.cusparse.version, "12.9.8") > 0;
    const char *first =
        strcmp(kernel->backend, "cusparse") == 0 ? first_cusparse_with(kernel, of) : NULL;
    return first && strverscmp(tally->machine.cusparse.version, first) < 0;
}

/* A kernel that declines everything has shown nothing. */
static void report_gaps(suite *tally, int number) {
    const spb_kernel *kernel = tally->kernels.items[number];
    for (int at = 0; at < COMBINATIONS; at++) {
        combination of = combination_at(kernel->op, at);
        if (!is_due(tally, number, of) || (tally->seeks_smallest && tally->failed_size[number]))
            continue;
        finding gap = {
            .kernel = kernel, .number = number, .is_failure = !is_excused(tally, kernel, of)};
        error_format(&gap.why, "it never ran in %s: %s", combination_name(of).text,
                     tally->last_refusal[number].message);
        tally->failures += gap.is_failure;
        tally->report(tally->context, &gap);
    }
}

spb_status complete_coverage(suite *tally, spb_error *error) {
    tally->audience = IF_UNTRIED;
    for (int number = 0; number < 2 * AGREEABLE_SHAPES; number++) {
        test_shape pattern;
        tally->gives_one_column = number >= AGREEABLE_SHAPES;
        spb_status status = shape_build_agreeable(number % AGREEABLE_SHAPES, &pattern, error);
        if (status == SPB_OK)
            try_the_rest(tally, &pattern, number / AGREEABLE_SHAPES);
        matrix_free(&pattern.csr);
        RETURN_IF_FAILED(status);
    }
    for (int i = 0; i < tally->kernels.count; i++)
        report_gaps(tally, i);
    return SPB_OK;
}
