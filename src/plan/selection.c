#include "plan/selection.h"

#include "base/error.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "ops/operation.h"

#include <string.h>

bool kernel_suits(const spb_kernel *kernel, const kernel_query *query) {
    /* Other kernels may run on rounded values in the full type, but cuSPARSE is a rival as it is.
     */
    if (storage_narrows(query->storage, query->type) &&
        backend_named(kernel->backend)->uses_cusparse &&
        !kernel_claims_storage(kernel, query->storage, query->type))
        return false;
    return strcmp(kernel->backend, query->backend) == 0 && kernel->op == query->op &&
           kernel->format == query->format && (kernel->types & SPB_BIT(query->type)) &&
           (kernel->indices & SPB_BIT(query->index)) &&
           (!query->deterministic || (kernel->flags & SPB_KERNEL_DETERMINISTIC));
}

kernel_selection select_kernels(const kernel_list *kernels, kernel_query query) {
    kernel_selection selection = {.query = query};
    bool wants_default = strcmp(query.alg, DEFAULT_ALG) == 0;
    int count = 0;
    for (int i = 0; i < kernels->count && count < MOST_SELECTED; i++) {
        const spb_kernel *kernel = kernels->items[i];
        if (kernel_suits(kernel, &query) && (wants_default ? kernel->flags & SPB_KERNEL_DEFAULT
                                                           : strcmp(kernel->alg, query.alg) == 0))
            selection.kernels[count++] = kernel;
    }
    /* Where no default kernel suits, as under --deterministic, the first that does stands in. */
    for (int i = 0; i < kernels->count && count == 0 && wants_default; i++)
        if (kernel_suits(kernels->items[i], &query))
            selection.kernels[count++] = kernels->items[i];
    return selection;
}

spb_status explain_no_kernel(const kernel_query *query, spb_error *error) {
    /* The default algorithm and the default operation, which is the first, go unnamed. */
    short_text alg = text_printf(strcmp(query->alg, DEFAULT_ALG) ? " %s" : "%.0s", query->alg);
    short_text op = text_printf(query->op > 0 ? " %s" : "%.0s", op_names[query->op]);
    short_text storage =
        text_printf(storage_narrows(query->storage, query->type) ? "%s storage and " : "%.0s",
                    type_names[query->storage]);
    return FAIL(error, SPB_UNSUPPORTED, "%s has no %s%s%s%s kernel for %s with %s%d-bit indices",
                query->backend, query->deterministic ? "deterministic " : "",
                format_names[query->format], alg.text, op.text, type_names[query->type],
                storage.text, index_bits(query->index));
}
