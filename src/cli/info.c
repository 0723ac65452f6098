/* spbench info MATRIX */
#include "report/info/info.h"

#include "base/error.h"
#include "base/threads.h"
#include "cli/commands.h"
#include "io/load.h"
#include "matrix/matrix.h"

#include <errno.h>
#include <stdlib.h>

static spb_status examine(const spb_matrix *csr, const settings *options, matrix_info *info,
                          spb_error *error) {
    observer_progress(&console, -1, "examining %s", info->name);
    RETURN_IF_FAILED(list_format_sizes(info, csr, options, error));
    RETURN_IF_FAILED(diagnose(csr, &info->findings, error));
    return advise(info, program_invocation_name, &options->load, error);
}

spb_status command_info(const invocation *call, spb_error *error) {
    if (call->operand_count != 1)
        return FAIL(error, SPB_BAD_INPUT, "usage: spbench info MATRIX");
    if (call->output != OUTPUT_TABLE && call->output != OUTPUT_JSON)
        return FAIL(error, SPB_BAD_INPUT, "--output: info writes only table or json");
    loaded_matrix loaded;
    matrix_info info = {.name = call->operands[0], .assumed = loaded.assumed};
    RETURN_IF_FAILED(threads_require(error));
    RETURN_IF_FAILED(load_csr(info.name, &call->options.load, &console, &loaded, error));
    spb_status status = examine(&loaded.matrix, &call->options, &info, error);
    console_clear_progress();
    if (status != SPB_OK)
        error_prefix(error, "%s", info.name);
    else if (call->output == OUTPUT_JSON)
        status = print_info_json(stdout, &info, error);
    else
        print_info_text(stdout, &info);
    free(info.command);
    free(info.sizes);
    matrix_free(&loaded.matrix);
    return status;
}
