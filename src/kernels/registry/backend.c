#include "kernels/registry/backend.h"

#include "base/value.h"
#include "kernels/cpu/common/isa.h"
#include "kernels/cuda/layout/survey.h"
#include "matrix/formats/dense.h"

#include <string.h>

static bool cpu_lacks(const spb_kernel *kernel, spb_index index, const char *version,
                      int capability) {
    (void)index, (void)version, (void)capability;
    return !isa_available(kernel->parameter);
}

static bool gpu_lacks(const spb_kernel *kernel, spb_index index, const char *version,
                      int capability) {
    (void)index, (void)version;
    return strcmp(kernel->alg, "tensor") == 0 && capability < FIRST_TENSOR_CAPABILITY;
}

static bool cusparse_lacks(const spb_kernel *kernel, spb_index index, const char *version,
                           int capability) {
    (void)capability;
    if (strncmp(kernel->alg, "op-", strlen("op-")) == 0)
        return strverscmp(version, "12.8.1") < 0 || strverscmp(version, "12.9.8") > 0;
    if (kernel->op == SPB_SPSV)
        return strcmp(kernel->alg, "alg2") == 0 && strverscmp(version, "12.9.4") < 0;
    if (kernel->op == SPB_SPGEMM)
        return index == SPB_I64 && strverscmp(version, "12.6.2") < 0;
    if (kernel->format == SPB_BSR && strncmp(kernel->alg, "bsrmv", strlen("bsrmv")) != 0)
        return strverscmp(version, kernel->op == SPB_SPMM ? "12.5.1" : "12.6.3") < 0;
    return kernel->format == SPB_SELL && strverscmp(version, "12.1") < 0;
}

/* Two of SpMM's algorithms were seen to do so in cuSPARSE 12.6.3. */
static bool cusparse_leaks(const spb_kernel *kernel, const spb_problem *problem,
                           const char *variant, int64_t row, int64_t col) {
    if (kernel->op != SPB_SPMM || (kernel->format != SPB_CSR && kernel->format != SPB_CSC))
        return false;
    if (strcmp(variant, "alg3") == 0)
        return type_size(problem->a->type) == 2;
    return strcmp(variant, "alg1") == 0 && col == 0 && row == dense_y(problem).rows - 1;
}

const backend_traits builtin_backends[] = {
    {.name = "ref", .csr_title = "the ref loop", .baseline_rank = 1, .is_plain_loop = true},
    {.name = "cpu", .csr_title = "cpu csr", .is_plans_default = true, .is_missing = cpu_lacks},
    {.name = "cusparse",
     .csr_title = "cuSPARSE CSR",
     .place = SPB_DEVICE,
     .baseline_rank = 2,
     .uses_cusparse = true,
     .is_missing = cusparse_lacks,
     .leaks_infinity = cusparse_leaks},
    {.name = "cuda",
     .csr_title = "cuda csr",
     .place = SPB_DEVICE,
     .is_plans_default = true,
     .accepts_everything = true,
     .is_missing = gpu_lacks},
    {0},
};

const backend_traits *backend_named(const char *name) {
    static const backend_traits plugin = {.is_plugin = true};
    for (const backend_traits *backend = builtin_backends; backend->name; backend++)
        if (strcmp(backend->name, name) == 0)
            return backend;
    return &plugin;
}

const backend_traits *backend_for_plans(spb_place place) {
    const backend_traits *backend = builtin_backends;
    while (!backend->is_plans_default || backend->place != place)
        backend++;
    return backend;
}
