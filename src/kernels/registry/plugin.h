/* Kernels from shared objects. */
#ifndef KERNELS_REGISTRY_PLUGIN_H
#define KERNELS_REGISTRY_PLUGIN_H

#include "kernels/registry/list.h"

/* Judges a kernel's `op`, of which this folder knows nothing. */
typedef spb_status kernel_check(const spb_kernel *kernel, spb_error *error);

/*
 * Adds the kernels of FILE or NAME=FILE to the list, or gives SPB_BAD_INPUT. A plug-in stays
 * loaded, because it may have started threads or a CUDA runtime of its own. Only one thread at a
 * time may call this.
 */
spb_status plugin_load(const char *argument, kernel_check *check, kernel_list *kernels,
                       spb_error *error);

/* Gives the FILE of FILE or NAME=FILE. An argument that is itself a file's path has no name. */
const char *plugin_path(const char *argument);

/* Whether NAME=FILE has named the kernel's back end. */
bool kernel_is_renamed(const spb_kernel *kernel);

/* Adds the kernels of a plug-in that is in memory already, and must outlive the list. */
spb_status plugin_add(const spb_plugin *plugin, kernel_check *check, kernel_list *kernels,
                      spb_error *error);

#endif
