/* Kernels from shared objects. */
#ifndef KERNELS_REGISTRY_PLUGIN_H
#define KERNELS_REGISTRY_PLUGIN_H

#include "kernels/registry/list.h"

/* Judges a kernel's `op`, of which this folder knows nothing. */
typedef spb_status kernel_check(const spb_kernel *kernel, spb_error *error);

/*
 * Adds a plug-in's kernels to the list, or gives SPB_BAD_INPUT. It stays loaded, because it may
 * have started threads or a CUDA runtime of its own. Only one thread at a time may call this.
 */
spb_status plugin_load(const char *path, kernel_check *check, kernel_list *kernels,
                       spb_error *error);

#endif
