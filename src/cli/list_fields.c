/* spbench list --fields=LIST [RESULTS], from which scripts take their facts. */
#include "cli/commands.h"
#include "device/cusparse/load.h"
#include "matrix/matrix.h"
#include "record/fields.h"
#include "record/results.h"

#include <stdlib.h>
#include <string.h>

static spb_status print_records(const char *path, const char *const *names, spb_error *error) {
    results_pool pool = {.extra_fields = names};
    results file;
    spb_status status = results_read(path, &pool, &file, error);
    for (size_t i = 0; status == SPB_OK && i < file.count; i++)
        status = print_fields(stdout, file.runs[i].extras, names, error);
    free(file.runs);
    results_pool_free(&pool);
    return status;
}

/* Releases the row, which is NULL if memory ran out. */
static spb_status print_row(json_t *row, const char *const *names, spb_error *error) {
    RETURN_IF_FAILED(stored_enough_memory(row != NULL, error));
    spb_status status = print_fields(stdout, row, names, error);
    json_decref(row);
    return status;
}

/* Each kernel, each GPU and cuSPARSE is a row with the fields that its records would have. */
static spb_status print_machine(const settings *options, kernel_list kernels,
                                const char *const *names, spb_error *error) {
    RETURN_IF_FAILED(platform_find_kernels(options, &kernels, error));
    for (int i = 0; i < kernels.count; i++) {
        const spb_kernel *kernel = kernels.items[i];
        json_t *row = json_pack("{so ss ss so}", "backend", text_value(kernel->backend), "op",
                                op_names[kernel->op], "format", format_names[kernel->format], "alg",
                                text_value(kernel->alg));
        RETURN_IF_FAILED(print_row(row, names, error));
    }
    int gpus;
    gpu_facts gpu;
    if (gpu_count(&gpus, error) != SPB_OK)
        gpus = 0;
    for (int device = 0; device < gpus; device++) {
        const char *name = gpu_describe(device, &gpu, error) == SPB_OK ? gpu.name : NULL;
        RETURN_IF_FAILED(print_row(json_pack("{si so}", "device", device, "gpu", text_value(name)),
                                   names, error));
    }
    cusparse_facts cusparse;
    spb_status status = cusparse_load(options->cusparse, &cusparse, error);
    cusparse_unload();
    if (status != SPB_OK)
        return options->cusparse ? status : SPB_OK;
    return print_row(json_pack("{ss}", "cusparse", cusparse.version), names, error);
}

spb_status command_list_fields(const invocation *call, const kernel_list *kernels,
                               spb_error *error) {
    const char *names[MOST_NAMES + 1] = {0};
    for (int i = 0; i < call->fields.count; i++) {
        const record_field *field = record_fields;
        names[i] = call->fields.items[i];
        while (field->name && strcmp(field->name, names[i]) != 0)
            field++;
        if (!field->name && strncmp(names[i], "job", strlen("job")) != 0)
            return FAIL(error, SPB_BAD_INPUT, "--fields: a record has no field '%s'", names[i]);
    }
    if (call->operand_count > 1)
        return FAIL(error, SPB_BAD_INPUT, "usage: spbench list --fields=LIST [RESULTS]");
    return call->operand_count ? print_records(call->operands[0], names, error)
                               : print_machine(&call->options, *kernels, names, error);
}
