/* Judging a result against one computed in long double from the same rounded inputs. */
#ifndef BENCH_VERIFY_H
#define BENCH_VERIFY_H

#include "spbench.h"

typedef struct {
    const spb_matrix *csr;
    long double *re, *im; /* `im` only for complex types */
    double *scale;        /* |alpha| |A| |x| + |beta| |y| */
    double alpha_size;
    char unverifiable[160]; /* why no result can be judged, or empty */
} reference;

typedef struct {
    bool correct;
    double max_rel_err, scaled_err;
    char reason[200]; /* if not correct: how many rows are off, and the first */
} verdict;

/* `problem` is CSR on the host, with the y that a kernel starts from. Its matrix must outlive it.
 */
spb_status reference_compute(const spb_problem *problem, reference *expected, spb_error *error);
void reference_free(reference *expected);

/* Needs a reference that is not unverifiable. */
verdict reference_judge(const reference *expected, const void *y);

#endif
