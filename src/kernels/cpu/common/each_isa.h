/*
 * Includes the file named by LOOP for each instruction set, and each value type and index width
 * that it takes. That file can use what kernels/common/each_type.h and kernels/cpu/common/lanes.h
 * define, and ISA_TABLE(name) then initialises an array of its functions, indexed
 * [cpu_isa][spb_type][spb_index].
 */
#include "kernels/cpu/common/isa.h"
#include "kernels/cpu/common/loads.h"

#define TARGET
#define LANES 1
#define TEMPLATE LOOP
#include "kernels/common/each_type.h"
#undef TARGET
#undef LANES

#ifdef __x86_64__
#include <immintrin.h>

#define INDEX int32_t
#define INSTANCE avx2
#define TARGET __attribute__((target("avx2,fma")))
#define F64_LANES 4
#include "kernels/cpu/common/each_real.h"

#define INSTANCE avx512
#define TARGET __attribute__((target("avx512f,avx512vl,avx512dq,fma")))
#define F64_LANES 8
#include "kernels/cpu/common/each_real.h"

/* clang-format off */
#define ISA_TABLE(name) { \
    [ISA_AVX512] = {[SPB_F64] = {name##_f64_avx512}, [SPB_F32] = {name##_f32_avx512}}, \
    [ISA_AVX2] = {[SPB_F64] = {name##_f64_avx2}, [SPB_F32] = {name##_f32_avx2}}, \
    [ISA_PORTABLE] = TYPED_TABLE(name)}
#else
#define ISA_TABLE(name) {[ISA_PORTABLE] = TYPED_TABLE(name)}
/* clang-format on */
#endif
