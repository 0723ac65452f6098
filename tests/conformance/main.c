/*
 * The conformance suite in full, with the converters. It needs no test library, because GPU
 * machines seldom have one.
 */
#include "base/error.h"
#include "base/machine.h"
#include "conformance/converters.h"
#include "conformance/sample.h"
#include "kernels/registry/plugin.h"

#include <stdio.h>
#include <string.h>

static const char usage[] =
    "usage: conformance cpu|gpu [--quick] [--small|--large|--packings|--products|--sample] "
    "[OP]... [BACKEND] [FORMAT]... [TYPE]... [--alg=NAME] [--part=I/N] [--plugin=FILE]\n";

typedef struct {
    bool on_gpu, only_packings, only_products, only_sample, only_small, only_large;
    suite_scope scope;
    unsigned ops, formats, types; /* SPB_BIT of each */
    const char *backend, *alg, *plugin;
} selection;

/* A plug-in's kernels take the place of the built-in ones. */
static spb_status find_kernels(const selection *chosen, kernel_list *kernels, spb_error *error) {
    kernel_list all = chosen->plugin ? (kernel_list){0} : kernels_builtin();
    if (chosen->plugin)
        RETURN_IF_FAILED(plugin_load(chosen->plugin, op_check_kernel, &all, error));
    for (int i = 0; i < all.count; i++)
        if ((all.items[i]->place == SPB_DEVICE) == chosen->on_gpu &&
            (chosen->ops & SPB_BIT(all.items[i]->op)) &&
            (chosen->formats & SPB_BIT(all.items[i]->format)) &&
            (!chosen->alg || strcmp(all.items[i]->alg, chosen->alg) == 0) &&
            (!chosen->backend || strcmp(all.items[i]->backend, chosen->backend) == 0))
            kernels->items[kernels->count++] = all.items[i];
    return SPB_OK;
}

static bool parse_selection(int argc, char **argv, selection *chosen) {
    if (argc < 2 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "gpu") != 0))
        return false;
    *chosen = (selection){.on_gpu = strcmp(argv[1], "gpu") == 0};
    const char *part = "1/1";
    spb_error ignored;
    for (int i = 2, choice; i < argc; i++)
        if (strcmp(argv[i], "--quick") == 0)
            chosen->scope.quick = true;
        else if (strcmp(argv[i], "--sample") == 0)
            chosen->only_sample = true;
        else if (strcmp(argv[i], "--small") == 0)
            chosen->only_small = true;
        else if (strcmp(argv[i], "--large") == 0)
            chosen->only_large = true;
        else if (strcmp(argv[i], "--packings") == 0)
            chosen->only_packings = true;
        else if (strcmp(argv[i], "--products") == 0)
            chosen->only_products = true;
        else if (text_to_choice(argv[i], op_names, &choice, &ignored) == SPB_OK)
            chosen->ops |= SPB_BIT(choice);
        else if (strncmp(argv[i], "--part=", 7) == 0)
            part = argv[i] + 7;
        else if (strncmp(argv[i], "--alg=", 6) == 0)
            chosen->alg = argv[i] + 6;
        else if (strncmp(argv[i], "--plugin=", 9) == 0)
            chosen->plugin = argv[i] + 9;
        else if (text_to_choice(argv[i], format_names, &choice, &ignored) == SPB_OK)
            chosen->formats |= SPB_BIT(choice);
        else if (text_to_choice(argv[i], type_names, &choice, &ignored) == SPB_OK)
            chosen->types |= SPB_BIT(choice);
        else if (!backend_named(argv[i])->is_plugin)
            chosen->backend = argv[i];
        else
            return false;
    chosen->ops = chosen->ops ? chosen->ops : ~0U;
    chosen->formats = chosen->formats ? chosen->formats : ~0U;
    chosen->types = chosen->types ? chosen->types : SPB_ALL_TYPES;
    return text_to_part(part, &chosen->scope.part, &chosen->scope.parts, &ignored) == SPB_OK;
}

static double start_us;

static double elapsed_seconds(void) {
    return 1e-6 * (machine_now_us() - start_us);
}

/* A run that is killed has said how far it got. */
static void show_progress(const char *activity, double fraction) {
    enum { QUIET_SECONDS = 5 };
    static double said_at;
    if (elapsed_seconds() - said_at < QUIET_SECONDS)
        return;
    said_at = elapsed_seconds();
    printf("conformance: %.0f%% at %.0f s, %s\n", 100 * fraction, said_at, activity);
}

static const observer progress = {.progress = show_progress};

static void end_stage(const suite *tests, const char *stage) {
    printf("conformance: the %s ended at %.0f s, after %d checks\n", stage, elapsed_seconds(),
           tests->checks);
}

static void print_finding(void *context, const finding *note) {
    (void)context;
    printf("%s %s %s %s%s%s: %s\n", note->is_failure ? "FAIL" : "NOTE", note->kernel->backend,
           format_names[note->kernel->format], note->kernel->alg, note->problem[0] ? ", " : "",
           note->problem, note->why.message);
}

static bool has_packing(const spb_kernel *kernel, packing_kind packing) {
    const char *alg = kernel->format == SPB_PACKED ? kernel->alg : "";
    if (packing == PACKING_EXP)
        return strcmp(alg, "trimmed") == 0;
    if (kernel->format == SPB_PACKED && strcmp(kernel->backend, "cpu") == 0)
        return true;
    if (kernel->op == SPB_SPMM)
        return packing < PACKING_SYM && strcmp(alg, "rows") == 0;
    if (packing >= PACKING_SYM)
        return strcmp(alg, "mirror") == 0 || strcmp(alg, "fold") == 0;
    return strcmp(alg, "patch") == 0 || strcmp(alg, "stripe") == 0 ||
           (packing == PACKING_CONST && strcmp(alg, "uniform") == 0);
}

/* Values that a layout was meant to pack, and did not, have shown nothing. */
static void require_packings(suite *tests) {
    int reached = 0;
    for (int i = 0; i < tests->kernels.count; i++)
        for (int at = 0; at < PACKINGS * TYPE_COUNT; at++) {
            const spb_kernel *kernel = tests->kernels.items[i];
            packing_kind packing = at / TYPE_COUNT;
            spb_type type = at % TYPE_COUNT;
            if (!has_packing(kernel, packing) || !packing_suits(packing, type) ||
                !(kernel->types & tests->types & SPB_BIT(type)))
                continue;
            if (tests->results[i].packed_types[packing] & SPB_BIT(type)) {
                reached++;
                continue;
            }
            tests->failures++;
            printf("FAIL %s packed %s never reached %s in %s\n", kernel->backend, kernel->alg,
                   packing_names[packing], type_names[type]);
        }
    printf("conformance: %d combinations of layout, packing and type were reached\n", reached);
}

static spb_status check_own_shapes(suite *tests, suite_scope scope, const selection *chosen,
                                   spb_error *error) {
    suite_scope one_shape = scope;
    one_shape.parts = shape_count();
    for (; one_shape.part <= shape_count(); one_shape.part += scope.parts)
        if (shape_is_large((int)one_shape.part - 1) ? !chosen->only_small : !chosen->only_large)
            RETURN_IF_FAILED(check_shapes(tests, one_shape, &progress, error));
    end_stage(tests, "shapes");
    return SPB_OK;
}

/* Of several parts, all but the last share the shapes, and that has the other stages. */
static spb_status run_stages(suite *tests, const selection *chosen, spb_error *error) {
    if (chosen->only_sample)
        return check_sample(tests, chosen->scope, error);
    if (chosen->only_large)
        return check_own_shapes(tests, chosen->scope, chosen, error);
    if (chosen->only_products)
        return check_products(tests, chosen->scope, &progress, error);
    suite_scope shapes = chosen->scope, products = {.quick = shapes.quick, .part = 1, .parts = 1};
    shapes.parts -= shapes.parts > 1;
    if (!chosen->only_packings && shapes.part <= shapes.parts)
        RETURN_IF_FAILED(check_own_shapes(tests, shapes, chosen, error));
    if (chosen->scope.part < chosen->scope.parts)
        return SPB_OK;
    RETURN_IF_FAILED(check_packings(tests, chosen->scope.quick, error));
    if (!tests->gpu_is_lost)
        require_packings(tests);
    end_stage(tests, "packings");
    if (chosen->only_packings)
        return SPB_OK;
    RETURN_IF_FAILED(check_products(tests, products, &progress, error));
    end_stage(tests, "products");
    RETURN_IF_FAILED(complete_coverage(tests, error));
    int passed = 0;
    for (int i = 0; i < tests->kernels.count; i++)
        passed += tests->results[i].passed;
    printf("conformance: %d combinations of kernel, type, index, transpose and layout passed\n",
           passed);
    return SPB_OK;
}

int main(int argc, char **argv) {
    selection chosen;
    if (!parse_selection(argc, argv, &chosen)) {
        fputs(usage, stderr);
        return 2;
    }
    static suite tests;
    start_us = machine_now_us();
    tests.types = chosen.types;
    tests.report = print_finding;
    bool converts = chosen.on_gpu && (chosen.only_sample || (chosen.ops & SPB_BIT(SPB_SPMV)));
    tests.on_shape = converts ? check_converters : NULL;
    settings options = {.backends = {1, {"cpu"}}};
    if (chosen.on_gpu)
        snprintf(options.backends.items[0], LONGEST_NAME, "%s",
                 chosen.backend ? chosen.backend : "cusparse");

    spb_error error;
    setvbuf(stdout, NULL, _IOLBF, 0);
    spb_status status = find_kernels(&chosen, &tests.kernels, &error);
    if (status == SPB_OK)
        status = platform_open(&tests.machine, &options, &tests.kernels, &error);
    if (status == SPB_OK)
        status = run_stages(&tests, &chosen, &error);
    platform_close(&tests.machine);
    if (status == SPB_OK && tests.gpu_is_lost)
        status = FAIL(&error, SPB_FAILED, "the GPU is lost, so the suite has stopped");
    if (status != SPB_OK) {
        fprintf(stderr, "conformance: %s\n", error.message);
        return 1;
    }
    printf("conformance: %d kernels, %d shapes, %d checks, %d other candidates, %d declined, %d "
           "failed\n",
           tests.kernels.count, shape_count(), tests.checks, tests.other_candidates, tests.declined,
           tests.failures);
    return tests.failures > 0 || tests.checks == 0;
}
