#ifndef API_CSR_H
#define API_CSR_H

#include "device/value_map.h"

struct spb_csr {
    spb_matrix arrays;
    spb_matrix owned;    /* those of the arrays that are not the caller's */
    int device;          /* if they are on a GPU */
    int64_t value_count; /* of the array that it was made from */
    value_map assembly;  /* from that array, on the host. Empty if the order is the same */
};

/* Returns `status`. Hands `made` over if that is SPB_OK, and frees it otherwise. */
spb_status csr_hand_over(spb_status status, spb_csr *made, spb_csr **a);

#endif
