#include "kernels/cpu/common/isa.h"

#include "base/error.h"

/* The default is the processor's widest instruction set, or portable for types that it lacks. */
spb_kernel *isa_list_kernels(spb_kernel model, spb_kernel *list) {
    static const char *const names[ISA_COUNT] = {"avx512", "avx2", "portable"};
    for (cpu_isa isa = 0; isa < ISA_COUNT; isa++, list++) {
        bool is_portable = isa == ISA_PORTABLE;
        bool is_widest = isa_available(isa) && (isa == ISA_AVX512 || !isa_available(isa - 1));
        *list = model;
        list->backend = "cpu";
        list->alg = names[isa];
        list->place = SPB_HOST;
        list->types = is_portable ? SPB_ALL_TYPES : SPB_BIT(SPB_F64) | SPB_BIT(SPB_F32);
        list->indices = is_portable ? SPB_ALL_INDICES : SPB_BIT(SPB_I32);
        list->flags |= SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_THREADED |
                       (is_portable || is_widest ? SPB_KERNEL_DEFAULT : 0);
        list->parameter = isa;
    }
    return list;
}

spb_status isa_require(const spb_kernel *kernel, spb_error *error) {
    if (!isa_available(kernel->parameter))
        return FAIL(error, SPB_UNSUPPORTED, "this processor lacks %s", kernel->alg);
    return SPB_OK;
}
