/* spbench list [SET...] */
#include "base/error.h"
#include "base/machine.h"
#include "base/text.h"
#include "base/value.h"
#include "cli/commands.h"
#include "cli/set_file.h"
#include "io/text/fields.h"
#include "matrix/matrix.h"
#include "report/paragraph.h"

#define ROW_FORMAT "%-8s %-6s %-6s %-12s %-7s %-13s %-9s %-5s %-25s %s\n"

static short_text type_list(unsigned types) {
    short_text list = {""};
    for (int type = 0; type < TYPE_COUNT; type++)
        if (types & SPB_BIT(type))
            list = text_printf("%s%s%s", list.text, list.text[0] ? "," : "", type_names[type]);
    return list;
}

/* These are the storages in which the kernel reads the values of at least one of its types. */
static short_text storage_list(const spb_kernel *kernel) {
    unsigned storages = 0;
    for (int type = 0; type < TYPE_COUNT; type++)
        for (int storage = 0; (kernel->types & SPB_BIT(type)) && storage < TYPE_COUNT; storage++)
            if (kernel_claims_storage(kernel, storage, type))
                storages |= SPB_BIT(type_of_parts(storage));
    return storages ? type_list(storages) : text_printf("-");
}

static void print_kernel(const spb_kernel *kernel) {
    const char *indices = kernel->indices == SPB_ALL_INDICES    ? "32,64"
                          : kernel->indices == SPB_BIT(SPB_I32) ? "32"
                                                                : "64";
    printf(ROW_FORMAT, kernel->backend, op_names[kernel->op], format_names[kernel->format],
           kernel->alg, kernel->flags & SPB_KERNEL_DEFAULT ? "yes" : "no",
           kernel->flags & SPB_KERNEL_DETERMINISTIC ? "yes" : "no",
           kernel->flags & SPB_KERNEL_TRANSPOSES ? "native" : "explicit", indices,
           type_list(kernel->types).text, storage_list(kernel).text);
}

static void print_gpus(void) {
    spb_error cause;
    int count;
    if (gpu_count(&count, &cause) != SPB_OK) {
        printf("GPU       none: %s\n", cause.message);
        return;
    }
    for (int device = 0; device < count; device++) {
        gpu_facts gpu;
        if (gpu_describe(device, &gpu, &cause) == SPB_OK)
            printf("GPU %-5d %s, sm_%d, %s, %s of L2, driver %s\n", device, gpu.name,
                   gpu.capability, text_bytes((double)gpu.memory_bytes).text,
                   text_bytes((double)gpu.cache_bytes).text, gpu.driver);
        else
            printf("GPU %-5d %s\n", device, cause.message);
    }
}

static spb_status print_cusparse(const char *path, spb_error *error) {
    cusparse_facts facts;
    spb_status status = cusparse_load(path, &facts, error);
    fputs("cuSPARSE  ", stdout);
    if (status == SPB_OK)
        print_wrapped(stdout, 10, 10, "%s from %s", facts.version, facts.path);
    else
        print_wrapped(stdout, 10, 10, "none: %s", error->message);
    cusparse_unload();
    return path ? status : SPB_OK;
}

static spb_status print_line_matrices(void *context, const char *matrix, word_list options,
                                      spb_error *error) {
    (void)context;
    puts(matrix);
    for (char *word = NULL; (word = next_word(options, word));)
        if (strncmp(word, "--b=", strlen("--b=")) == 0)
            puts(word + strlen("--b="));
        else if (strcmp(word, "--b") == 0 && next_word(options, word))
            puts(next_word(options, word));
    return flush_output(error);
}

spb_status command_list(const invocation *call, const kernel_list *kernels, spb_error *error) {
    for (int i = 0; i < call->operand_count; i++) {
        if (!span_ends_with(span_of(call->operands[i]), ".set"))
            return FAIL(error, SPB_BAD_INPUT, "usage: spbench list [FILE.set...]");
        RETURN_IF_FAILED(set_file_read(call->operands[i], print_line_matrices, NULL, error));
    }
    if (call->operand_count > 0)
        return SPB_OK;
    kernel_list all_kernels = *kernels;
    RETURN_IF_FAILED(platform_find_kernels(&call->options, &all_kernels, error));
    printf(ROW_FORMAT, "backend", "op", "format", "alg", "default", "deterministic", "transpose",
           "index", "types", "storage");
    for (int i = 0; i < all_kernels.count; i++)
        print_kernel(all_kernels.items[i]);

    char cpu[128];
    machine_cpu_name(cpu, sizeof cpu);
    printf("\nCPU       %s, %d threads\n", cpu, machine_default_threads());
    print_gpus();
    return print_cusparse(call->options.cusparse, error);
}
