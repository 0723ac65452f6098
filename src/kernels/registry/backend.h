/* What the harness needs to know of a back end. A build without CUDA describes them all too. */
#ifndef KERNELS_REGISTRY_BACKEND_H
#define KERNELS_REGISTRY_BACKEND_H

#include "base/value.h"

typedef struct {
    const char *name;
    const char *csr_title; /* what a sentence calls its default CSR kernel */
    spb_place place;       /* A plug-in's kernels state their own. */
    int baseline_rank;     /* Speed-ups are over the highest rank that ran. 0 is no baseline. */
    bool is_plugin, uses_cusparse;
    bool is_plain_loop;      /* It has only CSR on one thread, and nobody expects more. */
    bool is_plans_default;   /* A plan takes it for a matrix in its place. */
    bool accepts_everything; /* Its default kernels must not decline a problem. */

    /* Optional. Whether this processor, cuSPARSE or GPU lacks something that the kernel needs. */
    bool (*is_missing)(const spb_kernel *kernel, spb_index index, const char *cusparse_version,
                       int gpu_capability);
    /* Optional. Whether an infinity in x at `col` is known to reach a row that does not use it. */
    bool (*leaks_infinity)(const spb_kernel *kernel, const spb_problem *problem,
                           const char *variant, int64_t row, int64_t col);
} backend_traits;

/* These are in the order of the table of results. The list ends with an empty one. */
extern const backend_traits builtin_backends[];

/* Any other name is a plug-in's. */
const backend_traits *backend_named(const char *name);
const backend_traits *backend_for_plans(spb_place place);

static inline bool kernel_claims_storage(const spb_kernel *kernel, spb_type storage,
                                         spb_type type) {
    return storage_narrows(storage, type) && (kernel->flags & SPB_KERNEL_STORAGE(storage));
}

static inline bool kernel_is_plugin(const spb_kernel *kernel) {
    return backend_named(kernel->backend)->is_plugin;
}

#endif
