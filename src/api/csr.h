/* What the files behind spb_csr share. */
#ifndef API_CSR_H
#define API_CSR_H

#include "device/value_map.h"

struct spb_csr {
    spb_matrix arrays;
    spb_matrix owned;    /* These are the arrays that are not the caller's. */
    int device;          /* The arrays are on this GPU, unless they are on the host. */
    int64_t value_count; /* The program's array has so many, duplicates included. */
    value_map assembly;  /* It sorts and sums those values. Sorted CSR leaves it empty. */
};

/* Returns `status`. Hands `csr` over if that is SPB_OK, and frees it otherwise. */
spb_status csr_hand_over(spb_status status, spb_csr *csr, spb_csr **a);

/* Waits until a plan can read the matrix, whose values the GPU may still be writing. */
spb_status csr_wait(const spb_csr *a, spb_error *error);

/*
 * Checks and sorts 0-based CSR, CSC or COO on the host. Messages count from `base`.
 * Sorted CSR leaves both results empty. The caller frees them, also after a failure.
 */
spb_status assemble_entries(const spb_matrix *entries, int base, spb_matrix *csr,
                            value_map *origins, spb_error *error);

/* Refuses the sum that value_map_find_overflow has found, if it has found one. */
spb_status assembly_refuse_sum(int64_t origin, spb_type type, spb_error *error);

#endif
