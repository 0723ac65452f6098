/* Brings A and B into the format and the place that a kernel wants, and keeps them for the next. */
#ifndef PLAN_STAGING_H
#define PLAN_STAGING_H

#include "plan/conversion.h"

/* A matrix as a kernel wants it, and what that took. */
typedef struct {
    spb_matrix matrix;
    const converter *converter;
    double convert_us, upload_us;
    bool is_transposed; /* It holds op(A). */
} staged_matrix;

typedef struct {
    spb_place home; /* of the borrowed A and B */
    spb_trans trans;
    bool b_is_a;
    convert_choice convert;
    double coo_upload_us;
    /* These are indexed by place. Only the latest format other than CSR is kept. */
    staged_matrix csr[2], transposed[2], latest[2], b[2];
} staging;

/*
 * Borrows the arrays of the problem's A and B, which are CSR. `coo_upload_us` is what their upload
 * took if the GPU converted them from COO. A zeroed staging is safe to free.
 */
staging staging_of(const spb_problem *problem, convert_choice convert, double coo_upload_us);
void staging_free(staging *store);

/* Provides A, or op(A) if `is_transposed`. The result is valid until the next call. */
spb_status stage_a(staging *store, format_spec spec, spb_place place, bool is_transposed,
                   const staged_matrix **staged, spb_error *error);

/* `upload_us` is 0 if B took no copy of its own. */
spb_status stage_b(staging *store, spb_place place, const spb_matrix **b, double *upload_us,
                   spb_error *error);

#endif
