/* A plan's matrix and its transposes, as CSR where the plan runs, with the latest values. */
#ifndef API_HELD_MATRIX_H
#define API_HELD_MATRIX_H

#include "api/csr.h"

enum { TRANS_COUNT = SPB_H + 1 };

/* A zeroed one is safe to free. Maps and buffers are made by the first update that needs them. */
typedef struct {
    const spb_csr *a;
    spb_matrix csr[TRANS_COUNT];   /* Each op(A) has no offsets until it is needed. */
    spb_matrix owned[TRANS_COUNT]; /* These are the arrays that are not borrowed. */
    value_map assembly, to_transpose;
    void *unassembled; /* It receives unsorted values from the other place. */
    void *finding;     /* The GPU names a sum that overflows here, or a faulty pivot. */
    spb_type storage;  /* If it narrows the type, every op(A) has values that were rounded to it. */
    double *largest;   /* The rounding leaves the largest magnitude here, where the plan runs. */
} held_matrix;

typedef struct {
    const void *values;
    spb_place place;
    bool are_assembled; /* They are in sorted CSR's order, not in the program's. */
    void *stream;
} new_values;

spb_status held_begin(held_matrix *matrix, const spb_csr *a, spb_place place, spb_error *error);
void held_free(held_matrix *matrix);

/*
 * Rounds the values to the storage, now and in each update. It refuses them if the largest
 * overflows or underflows. That takes a wait, which a captured stream is spared.
 */
spb_status held_round_to(held_matrix *matrix, spb_type storage, spb_error *error);

/* Makes csr[trans] from csr[SPB_N], if it is not there yet. */
spb_status held_provide(held_matrix *matrix, spb_trans trans, spb_error *error);

/* Refuses another matrix that lacks this one's type, size or pattern. */
spb_status held_check_pattern(const held_matrix *matrix, const spb_matrix *other, spb_error *error);

/* Refuses an array of the wrong length, or one that is not where the update says. */
spb_status held_check_values(const held_matrix *matrix, const new_values *update, int64_t count,
                             spb_error *error);

/* Refuses duplicates whose sum overflows. That takes a wait, which a captured stream is spared. */
spb_status held_check_sums(held_matrix *matrix, const new_values *update, spb_error *error);

/* Looks for a faulty pivot in the latest values. A captured stream is spared that wait too. */
spb_status held_find_pivot_fault(held_matrix *matrix, void *stream, uint64_t *fault,
                                 spb_error *error);

/* Gives every op(A) the new values. Where it can, csr[SPB_N] only borrows them. */
spb_status held_receive(held_matrix *matrix, const new_values *update, spb_error *error);

/* Gives csr[SPB_N] an array of its own for its values, and copies any that it had borrowed. */
spb_status held_own_values(held_matrix *matrix, void *stream, spb_error *error);

#endif
