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

/* SPB_BAD_INPUT if finite duplicates among these host values add up to more than `type` holds. */
spb_status assembly_check_sums(const value_map *map, spb_type type, const void *values,
                               spb_error *error);

/* The refusal of such a sum, whose first term has that origin. SPB_OK for origin 0. */
spb_status assembly_refuse_sum(int64_t origin, spb_type type, spb_error *error);

#endif
