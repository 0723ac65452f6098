/* Finds matrices in the local copy of the SuiteSparse Matrix Collection. */
#ifndef IO_COLLECTION_H
#define IO_COLLECTION_H

#include "spbench.h"

#include <limits.h>

/* Finds the file of "Group/Name". If there is none, the message gives the command to fetch it. */
spb_status collection_find(const char *name, char path[PATH_MAX], spb_error *error);

#endif
