#include "check/combination.h"

#include "base/index.h"

static bool has_layouts(spb_op op) {
    return operations[op]->takes & OP_TAKES_COLUMNS;
}

combination combination_at(spb_op op, int number) {
    return (combination){.op = op,
                         .type = number / 2 % TYPE_COUNT,
                         .index = number % 2,
                         .trans = number / TYPES_AND_WIDTHS % 3,
                         .layout = number / TYPES_AND_WIDTHS / 3};
}

int combination_number(combination setting) {
    return (int)(((setting.layout * 3 + setting.trans) * TYPE_COUNT + setting.type) * 2 +
                 setting.index);
}

short_text combination_name(combination setting) {
    return text_printf("%s %s/%d trans=%s%s%s", op_names[setting.op], type_names[setting.type],
                       index_bits(setting.index), trans_names[setting.trans],
                       has_layouts(setting.op) ? " layout=" : "",
                       has_layouts(setting.op) ? layout_names[setting.layout] : "");
}

bool combination_exists(combination setting) {
    return (operations[setting.op]->types & SPB_BIT(setting.type)) &&
           (setting.trans != SPB_H || type_is_complex(setting.type)) &&
           (setting.layout == SPB_ROW_MAJOR || has_layouts(setting.op));
}

bool kernel_claims(const spb_kernel *kernel, combination setting) {
    return kernel->op == setting.op && (kernel->types & SPB_BIT(setting.type)) &&
           (kernel->indices & SPB_BIT(setting.index)) && combination_exists(setting);
}
