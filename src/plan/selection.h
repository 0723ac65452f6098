/* Which kernels answer a request. */
#ifndef PLAN_SELECTION_H
#define PLAN_SELECTION_H

#include "kernels/registry/list.h"

#define DEFAULT_ALG "default"

enum { MOST_SELECTED = 4 };

typedef struct {
    const char *backend;
    const char *alg; /* DEFAULT_ALG or a kernel's own name */
    spb_op op;
    spb_format format;
    spb_type type, storage;
    spb_index index;
    bool deterministic;
} kernel_query;

typedef struct {
    kernel_query query;
    /* The first that does not decline runs. The list ends with NULL, and may be empty. */
    const spb_kernel *kernels[MOST_SELECTED + 1];
} kernel_selection;

/* Whether the kernel matches the query in all but its `alg`. */
bool kernel_suits(const spb_kernel *kernel, const kernel_query *query);

kernel_selection select_kernels(const kernel_list *kernels, kernel_query query);

/* Gives SPB_UNSUPPORTED, with the reason for an empty selection. */
spb_status explain_no_kernel(const kernel_query *query, spb_error *error);

#endif
