/* A program's entries in any order, as sorted CSR that remembers where each value came from. */
#ifndef API_ASSEMBLY_H
#define API_ASSEMBLY_H

#include "device/value_map.h"

/*
 * `given` is 0-based CSR, CSC or COO on the host, and is checked; messages count from `base`.
 * Sorted CSR leaves both results empty. The caller frees them, also after a failure.
 */
spb_status assemble_entries(const spb_matrix *given, int base, spb_matrix *csr, value_map *origins,
                            spb_error *error);

#endif
