#include "kernels/cpu/spmv/family.h"

#include "kernels/cpu/spmv/threads/driver.h"

extern const spmv_method cpu_csr_method, cpu_bsr_method, cpu_tuned_method;

static const spmv_method *const methods[FORMAT_COUNT] = {
    [SPB_CSR] = &cpu_csr_method, [SPB_BSR] = &cpu_bsr_method, [SPB_TUNED] = &cpu_tuned_method};

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    return driver_prepare(methods[kernel->format], kernel->parameter, problem, plan, error);
}

/* The default is the processor's widest instruction set, or portable for types that it lacks. */
static spb_kernel kernel_for(spb_format format, cpu_isa isa) {
    bool portable = isa == ISA_PORTABLE;
    return (spb_kernel){.backend = "cpu",
                        .alg = isa_names[isa],
                        .format = format,
                        .place = SPB_HOST,
                        .types = portable ? SPB_ALL_TYPES : SPB_BIT(SPB_F64) | SPB_BIT(SPB_F32),
                        .indices = portable ? SPB_ALL_INDICES : SPB_BIT(SPB_I32),
                        .flags = SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_THREADED |
                                 (portable || isa == isa_widest() ? SPB_KERNEL_DEFAULT : 0) |
                                 (format == SPB_BSR ? SPB_KERNEL_COLUMN_BLOCKS : 0),
                        .parameter = isa,
                        .prepare = prepare,
                        .run = driver_run,
                        .release = driver_release,
                        .update = driver_update,
                        .read_values = driver_read_values};
}

const spb_kernel *cpu_kernels(void) {
    static spb_kernel family[FORMAT_COUNT * ISA_COUNT + 1];
    int count = 0;
    for (int format = 0; format < FORMAT_COUNT; format++)
        for (int isa = 0; isa < ISA_COUNT && methods[format]; isa++)
            family[count++] = kernel_for(format, isa);
    return family;
}
