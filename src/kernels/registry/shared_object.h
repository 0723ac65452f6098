/* Loads plug-ins' files, so that two builds of one source each run their own code. */
#ifndef KERNELS_REGISTRY_SHARED_OBJECT_H
#define KERNELS_REGISTRY_SHARED_OBJECT_H

#include "spbench.h"

/* Gives a handle of dlopen's, or SPB_BAD_INPUT. */
spb_status shared_object_open(const char *path, void **library, spb_error *error);

/*
 * Gives an instance of an open library that shares no code or variable with an earlier plug-in. It
 * fails if the loader has given it an earlier plug-in's build of a library that it links to.
 */
spb_status shared_object_isolate(void *library, void **instance, spb_error *error);

#endif
