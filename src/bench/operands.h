/* One matrix in one type and index width, with its vectors and reference, shared by its cases. */
#ifndef BENCH_OPERANDS_H
#define BENCH_OPERANDS_H

#include "bench/input.h"
#include "bench/verify.h"
#include "matrix/converter.h"

/* A matrix as a kernel wants it, and what that took. */
typedef struct {
    spb_matrix matrix;
    const converter *by;
    double convert_us, upload_us;
} staged_matrix;

typedef struct {
    spb_problem problem; /* CSR, x, the first y, alpha and beta, all on the host */
    reference expected;

    convert_choice convert;
    bool owns_host_csr;
    double coo_upload_us;
    staged_matrix csr[2], latest[2]; /* by place; only the latest other format is kept */
} operands;

/* `made` must stay where it is, and be freed also after a failure. */
spb_status operands_make(const input *loaded, const settings *wanted, spb_type type,
                         spb_index index, const observer *watcher, operands *made,
                         spb_error *error);
void operands_free(operands *made);

/* The result is valid until the next call. */
spb_status operands_stage(operands *made, format_spec spec, spb_place place,
                          const staged_matrix **staged, spb_error *error);

#endif
