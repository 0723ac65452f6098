#include "kernels/registry/list.h"

#include "base/arithmetic.h"
#include "kernels/cpu/common/portable.h"
#include "kernels/cpu/spmv/family.h"

#include <pthread.h>
#include <string.h>

extern const spb_kernel ref_kernels[], ref_spmm_kernels[], ref_spgemm_kernels[], ref_spsv_kernels[];
extern const spb_kernel cpu_row_kernels[], cpu_csc_kernels[];
extern const spb_kernel cpu_spgemm_kernels[], cpu_spsv_kernels[];
extern const spb_kernel cusparse_spmv_kernels[], cusparse_spmv_op_kernels[],
    cusparse_bsrmv_kernels[];
extern const spb_kernel cusparse_spmm_kernels[], cusparse_spgemm_kernels[], cusparse_spsv_kernels[];
extern const spb_kernel cuda_spgemm_kernels[], cuda_spsv_kernels[];
const spb_kernel *cuda_kernels(void);

static kernel_list builtin;

static void list_builtin(void) {
    const spb_kernel *const families[] = {
        ref_kernels,
        ref_spmm_kernels,
        ref_spgemm_kernels,
        ref_spsv_kernels,
        cpu_kernels(),
        cpu_spmm_kernels(),
        cpu_row_kernels,
        cpu_csc_kernels,
        cpu_sell_kernels(),
        cpu_spgemm_kernels,
        cpu_spsv_kernels,
#ifdef SPB_HAVE_CUDA
        cusparse_spmv_kernels,
        cusparse_spmv_op_kernels,
        cusparse_bsrmv_kernels,
        cusparse_spmm_kernels,
        cusparse_spgemm_kernels,
        cusparse_spsv_kernels,
        cuda_kernels(),
        cuda_spgemm_kernels,
        cuda_spsv_kernels,
#endif
    };
    for (int i = 0; i < COUNT_OF(families); i++)
        kernels_add(&builtin, families[i]);
}

kernel_list kernels_builtin(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_builtin);
    return builtin;
}

void kernels_add(kernel_list *list, const spb_kernel *family) {
    for (; family->backend && list->count < MOST_KERNELS; family++)
        list->items[list->count++] = family;
}

spb_place backend_place(const kernel_list *list, const char *backend) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i]->backend, backend) == 0)
            return list->items[i]->place;
    return backend_named(backend)->place;
}

bool kernels_starts_backend(const kernel_list *list, int at) {
    for (int i = 0; i < at; i++)
        if (strcmp(list->items[i]->backend, list->items[at]->backend) == 0)
            return false;
    return true;
}
