/* spbench convert MATRIX OUT */
#include "base/error.h"
#include "cli/commands.h"
#include "io/load.h"
#include "io/save.h"
#include "io/stream/output.h"
#include "matrix/matrix.h"
#include "matrix/reorder/reorder.h"

#include <string.h>

static spb_status check_usage(const invocation *call, spb_error *error) {
    const number_list *orders = &call->options.reorders;
    const char *order_path = call->save_permutation;
    if (call->operand_count != 2)
        return FAIL(error, SPB_BAD_INPUT, "usage: spbench convert MATRIX OUT");
    if (orders->count != 1)
        return FAIL(error, SPB_BAD_INPUT,
                    "convert writes one matrix, so --reorder takes one order");
    RETURN_IF_FAILED(write_check_ending(call->operands[1], error));
    if (!order_path)
        return SPB_OK;
    if (orders->items[0] == REORDER_NONE)
        return FAIL(error, SPB_BAD_INPUT, "--save-permutation needs --reorder=rcm or multicolor");
    bool is_piped = strcmp(order_path, "-") == 0;
    if (output_paths_collide(order_path, call->operands[1]) ||
        (!is_piped && output_paths_collide(order_path, call->operands[0])))
        return FAIL(error, SPB_BAD_INPUT, "%s: the permutation needs a file of its own",
                    order_path);
    return write_check_order_ending(order_path, error);
}

static spb_status write_in_order(const invocation *call, const spb_matrix *csr, spb_error *error) {
    const char *path = call->operands[1];
    reorder_kind kind = call->options.reorders.items[0];
    if (kind == REORDER_NONE)
        return write_matrix(path, csr, error);
    reordered_matrix reordered;
    spb_status status = reorder(csr, kind, &reordered, error);
    if (status != SPB_OK)
        error_prefix(error, "%s", call->operands[0]);
    else if (call->save_permutation)
        status = write_reordered(path, &reordered.csr, call->save_permutation,
                                 reordered.order.old_of_new, error);
    else
        status = write_matrix(path, &reordered.csr, error);
    reordered_free(&reordered);
    return status;
}

spb_status command_convert(const invocation *call, spb_error *error) {
    loaded_matrix loaded;
    RETURN_IF_FAILED(check_usage(call, error));
    RETURN_IF_FAILED(load_csr(call->operands[0], &call->options.load, &console, &loaded, error));
    console_clear_progress();
    if (loaded.assumed[0])
        console_say("%s: assumed: %s", call->operands[0], loaded.assumed);
    spb_status status = write_in_order(call, &loaded.matrix, error);
    matrix_free(&loaded.matrix);
    return status;
}
