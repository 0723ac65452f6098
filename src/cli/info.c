/* spbench info MATRIX */
#include "report/info/info.h"

#include "base/error.h"
#include "base/threads.h"
#include "cli/commands.h"
#include "io/load.h"
#include "matrix/matrix.h"

#include <errno.h>
#include <stdlib.h>

static spb_status examine(const spb_matrix *csr, const settings *wanted, matrix_info *info,
                          spb_error *error) {
    command_start start = {
        .program = program_invocation_name, .matrix = info->name, .loading = &wanted->load};
    observer_progress(&console, -1, "examining %s", info->name);
    RETURN_IF_FAILED(format_sizes_list(csr, wanted, &info->sizes, error));
    RETURN_IF_FAILED(diagnose(csr, &info->found, error));
    return advise(&info->found, start, &info->advice, error);
}

spb_status command_info(const invocation *call, spb_error *error) {
    if (call->operand_count != 1)
        return FAIL(error, SPB_BAD_INPUT, "usage: spbench info MATRIX");
    if (call->output != OUTPUT_TABLE && call->output != OUTPUT_JSON)
        return FAIL(error, SPB_BAD_INPUT, "--output: info writes only table or json");
    loaded_matrix loaded;
    matrix_info info = {.name = call->operands[0], .assumed = loaded.assumed};
    RETURN_IF_FAILED(threads_require(error));
    RETURN_IF_FAILED(load_csr(info.name, &call->wanted.load, &console, &loaded, error));
    spb_status status = examine(&loaded.matrix, &call->wanted, &info, error);
    console_clear_progress();
    if (status != SPB_OK)
        error_prefix(error, "%s", info.name);
    else if (call->output == OUTPUT_JSON)
        status = print_info_json(stdout, &info, error);
    else
        print_info_text(stdout, &info);
    advice_free(&info.advice);
    free(info.sizes.items);
    matrix_free(&loaded.matrix);
    return status;
}
