/* cuSPARSE is loaded at run time, so that one binary starts anywhere and can pick a version. */
#ifndef DEVICE_CUSPARSE_LOAD_H
#define DEVICE_CUSPARSE_LOAD_H

#include "spbench.h"

#include <limits.h>

typedef struct {
    char version[32];
    char path[PATH_MAX];
} cusparse_facts;

/* `path` is the library, its folder, or NULL for the usual places. Loading needs no GPU. */
spb_status cusparse_load(const char *path, cusparse_facts *facts, spb_error *error);
void cusparse_unload(void);

/* Loads cuSPARSE for the rest of the process, as a plan needs. No other file can then be loaded. */
spb_status cusparse_keep(const char *path, spb_error *error);

/*
 * Fixes which file the usual places give. Call it before loading a plug-in: one that brings its own
 * cuSPARSE would otherwise answer to the library's name.
 */
void cusparse_pin(void);

#endif
