#include "ops/operation.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "matrix/matrix.h"

#include <string.h>

/* A row names the struct NAME_operation, and gives its line of --help. */
#define EACH_OPERATION(ROW)                                                                        \
    ROW(SPB_SPMV, spmv, "is y = alpha A x + beta y")                                               \
    ROW(SPB_SPMM, spmm, "is the same with several columns")                                        \
    ROW(SPB_SPGEMM, spgemm, "is C = alpha A B")                                                    \
    ROW(SPB_SPSV, spsv, "solves T y = alpha x for a triangle T of A")

#define DECLARATION(op, name, help) extern const operation name##_operation;
#define ADDRESS(op, name, help) [op] = &name##_operation,
#define NAME(op, name, help) [op] = #name,
#define HELP(op, name, help) ". " #name " " help

EACH_OPERATION(DECLARATION)
const operation *const operations[] = {EACH_OPERATION(ADDRESS) NULL};
const char *const op_names[] = {EACH_OPERATION(NAME) NULL};
const char op_help[] = "The operation to time" EACH_OPERATION(HELP);

const char *const trans_names[] = {"n", "t", "h", NULL};
const char *const layout_names[] = {"row", "col", NULL};

const operation *operation_named(const char *name) {
    int op = 0;
    while (operations[op + 1] && strcmp(op_names[op], name) != 0)
        op++;
    return operations[op];
}

spb_op op_that_takes(unsigned option) {
    int op = 0;
    while (operations[op] && !(operations[op]->takes & option))
        op++;
    return (spb_op)op;
}

spb_status op_check_kernel(const spb_kernel *kernel, spb_error *error) {
    if ((unsigned)kernel->op >= (unsigned)COUNT_OF(operations) - 1)
        return FAIL(error, SPB_BAD_INPUT, "`op` has no such value");
    if (kernel->types & SPB_ALL_TYPES & ~operations[kernel->op]->types)
        return FAIL(error, SPB_BAD_INPUT, "`types` has one that %s does not take",
                    op_names[kernel->op]);
    unsigned formats = operations[kernel->op]->formats;
    if (formats & SPB_BIT(kernel->format))
        return SPB_OK;
    short_text list = {""};
    for (int format = 0; format < FORMAT_COUNT; format++)
        if (formats & SPB_BIT(format))
            list = text_printf("%s%s%s", list.text, list.text[0] ? ", " : "", format_names[format]);
    return FAIL(error, SPB_BAD_INPUT, "%s takes only these formats: %s", op_names[kernel->op],
                list.text);
}

double flops_of_products(const spb_problem *problem) {
    return 2 * (double)problem->products;
}

void op_inputs_free(op_inputs *inputs) {
    matrix_free(&inputs->b);
    matrix_free(&inputs->x);
    matrix_free(&inputs->y);
}
