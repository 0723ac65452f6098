/* The loops are compiled for each of these instruction sets (ISAs). */
#ifndef KERNELS_CPU_COMMON_ISA_H
#define KERNELS_CPU_COMMON_ISA_H

#include "spbench.h"

/* The order is from the widest vectors to the narrowest. */
typedef enum { ISA_AVX512, ISA_AVX2, ISA_PORTABLE, ISA_COUNT } cpu_isa;

/* Says whether this processor and its operating system can run the instruction set. */
static inline bool isa_available(cpu_isa isa) {
#ifdef __x86_64__
    if (isa == ISA_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq");
    if (isa == ISA_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return isa == ISA_PORTABLE;
}

/* Writes a copy of `model` for each instruction set, as its `parameter`. Returns the list's end. */
spb_kernel *isa_list_kernels(spb_kernel model, spb_kernel *list);

/* Fails if this processor cannot run such a kernel. */
spb_status isa_require(const spb_kernel *kernel, spb_error *error);

#endif
