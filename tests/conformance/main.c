/*
 * One suite for every registered kernel of the CPU or the GPU. It needs no test library, because
 * GPU machines seldom have one.
 */
#include "base/value.h"
#include "conformance/suite.h"
#include "kernels/cpu/path.h"

#include <stdio.h>
#include <string.h>

enum { COMBINATIONS = 2 * TYPE_COUNT };

static const char usage[] = "usage: conformance cpu|gpu [--quick] [BACKEND]\n";

static void check_combination(suite *tally, const shape *pattern, int combination, int first_kind,
                              int kinds, int turn) {
    spb_type type = combination / 2;
    spb_index index = combination % 2;
    for (int i = 0; i < kinds; i++)
        check_kernels(tally, pattern, type, index, (first_kind + i) % DATA_KINDS, turn + i);
    if (tally->machine.has_cusparse)
        check_converters(tally, pattern, type, index, turn);
}

/* Every shape gets every kind of data in f64; the other types and widths take turns. */
static void check_shape(suite *tally, const shape *pattern, int number, bool quick) {
    int other = 1 + number % (COMBINATIONS - 1);
    if (pattern->large && quick) {
        if (pattern->vital)
            check_combination(tally, pattern, 0, EXACT_OVER_NAN, 1, number);
    } else if (pattern->large) {
        check_combination(tally, pattern, 0, number % 2, 1, number);
        check_combination(tally, pattern, 2 * SPB_F32, 1 - number % 2, 1, number + 1);
        check_combination(tally, pattern, other, EXACT_WITH_BETA, 1, number);
    } else if (quick) {
        check_combination(tally, pattern, number % COMBINATIONS, number / 3, 1, number);
    } else {
        check_combination(tally, pattern, 0, 0, DATA_KINDS, number);
        check_combination(tally, pattern, other, 2 * number, 2, number + number / COMBINATIONS);
    }
}

/* An older cuSPARSE may lack an algorithm, and a processor an instruction set. */
static bool may_decline_everything(const spb_kernel *kernel) {
    return strcmp(kernel->backend, "cusparse") == 0 ||
           (strcmp(kernel->backend, "cpu") == 0 && !path_available(kernel->parameter));
}

/* A kernel that declines everything has shown nothing. */
static void check_coverage(suite *tally) {
    for (int i = 0; i < tally->kernels.count; i++) {
        const spb_kernel *kernel = tally->kernels.items[i];
        bool excused = may_decline_everything(kernel) && tally->passed[i] == 0;
        for (int at = 0; at < COMBINATIONS; at++) {
            bool claimed = (kernel->types & SPB_BIT(at / 2)) && (kernel->indices & SPB_BIT(at % 2));
            if (!claimed || (tally->passed[i] & SPB_BIT(at)))
                continue;
            tally->failures += !excused;
            printf("%s %s %s %s never passed in %s/%d\n", excused ? "NOTE" : "FAIL",
                   kernel->backend, format_names[kernel->format], kernel->alg, type_names[at / 2],
                   index_bits(at % 2));
        }
    }
}

static kernel_list kernels_in(spb_place place, const char *backend) {
    kernel_list all = kernels_builtin(), chosen = {0};
    for (int i = 0; i < all.count; i++)
        if (all.items[i]->place == place && (!backend || !strcmp(all.items[i]->backend, backend)))
            chosen.items[chosen.count++] = all.items[i];
    return chosen;
}

int main(int argc, char **argv) {
    if (argc < 2 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "gpu") != 0)) {
        fputs(usage, stderr);
        return 2;
    }
    bool on_gpu = strcmp(argv[1], "gpu") == 0, quick = argc > 2 && strcmp(argv[2], "--quick") == 0;
    const char *backend = argv[2 + quick];
    static suite tally;
    tally.kernels = kernels_in(on_gpu ? SPB_DEVICE : SPB_HOST, backend);
    settings wanted = {.backends = {1, {"cpu"}}};
    if (on_gpu)
        snprintf(wanted.backends.items[0], LONGEST_NAME, "%s", backend ? backend : "cusparse");

    spb_error error;
    setvbuf(stdout, NULL, _IOLBF, 0);
    spb_status status = platform_open(&tally.machine, &wanted, &error);
    for (int number = 0; number < shape_count() && status == SPB_OK; number++) {
        shape pattern;
        status = shape_build(number, &pattern, &error);
        if (status == SPB_OK)
            check_shape(&tally, &pattern, number, quick);
        matrix_free(&pattern.csr);
    }
    platform_close(&tally.machine);
    if (status != SPB_OK) {
        fprintf(stderr, "conformance: %s\n", error.message);
        return 1;
    }
    check_coverage(&tally);
    printf("conformance: %d kernels, %d shapes, %d checks, %d declined, %d failed\n",
           tally.kernels.count, shape_count(), tally.checks, tally.declined, tally.failures);
    return tally.failures > 0 || tally.checks == 0;
}
