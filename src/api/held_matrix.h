/* A plan's matrix and its transposes, as CSR where the plan runs, with the latest values. */
#ifndef API_HELD_MATRIX_H
#define API_HELD_MATRIX_H

#include "api/csr.h"

enum { TRANS_COUNT = SPB_H + 1 };

/* A zeroed one is safe to free. Maps and buffers are made by the first update that needs them. */
typedef struct {
    const spb_csr *a;
    spb_matrix csr[TRANS_COUNT];   /* op(A), with no offsets until it is wanted */
    spb_matrix owned[TRANS_COUNT]; /* those of the arrays that are not borrowed */
    value_map assembly, to_transpose;
    void *unassembled; /* values that came from the other place */
} held_matrix;

spb_status held_begin(held_matrix *held, const spb_csr *a, spb_place place, spb_error *error);
void held_free(held_matrix *held);

/* Makes csr[trans] from csr[SPB_N], if it is not there yet. */
spb_status held_provide(held_matrix *held, spb_trans trans, spb_error *error);

/*
 * Gives every op(A) the new values, which are in `place` and in the program's order. Where it can,
 * csr[SPB_N] only borrows them.
 */
spb_status held_receive(held_matrix *held, const void *values, spb_place place, void *stream,
                        spb_error *error);

/* Gives csr[SPB_N] an array of its own for its values, and copies any that it had borrowed. */
spb_status held_own_values(held_matrix *held, void *stream, spb_error *error);

#endif
