/* Every kernel there is. This list drives runs, `spbench list` and the conformance suite. */
#ifndef KERNELS_REGISTRY_LIST_H
#define KERNELS_REGISTRY_LIST_H

#include "kernels/registry/backend.h"

enum { MOST_KERNELS = 320 };

typedef struct {
    int count;
    const spb_kernel *items[MOST_KERNELS];
} kernel_list;

kernel_list kernels_builtin(void);

/* A family is an array that ends with an empty kernel. */
void kernels_add(kernel_list *list, const spb_kernel *family);

/* Whether the kernel at `at` is its back end's first. */
bool kernels_starts_backend(const kernel_list *list, int at);

/* Where a back end runs, even if this build lacks its kernels. */
spb_place backend_place(const kernel_list *list, const char *backend);

#endif
