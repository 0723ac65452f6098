/* Conjugate gradients with vectors on the host. Its arguments are the plan's options. */
#include "poisson.h"

static double x[ROWS], r[ROWS], p[ROWS], ap[ROWS];

static double dot(const double *u, const double *v) {
    double sum = 0;
    for (int i = 0; i < ROWS; i++)
        sum += u[i] * v[i];
    return sum;
}

int main(int argc, char **argv) {
    const spb_scalar one = {1, 0}, zero = {0, 0};
    spb_csr_view arrays = poisson();
    spb_csr *a;
    spb_spmv_plan *plan;
    check(spb_csr_wrap(&arrays, NULL, &a, &error));
    check(spb_spmv_prepare(a, argc > 1 ? (const char *const *)argv + 1 : NULL, &plan, &error));

    for (int i = 0; i < ROWS; i++)
        p[i] = r[i] = 1;
    double squares = ROWS;
    int steps = 0;
    for (; squares > TOLERANCE * TOLERANCE * ROWS && steps < MOST_STEPS; steps++) {
        check(spb_spmv_host(plan, one, p, zero, ap, &error));
        double length = squares / dot(p, ap), before = squares;
        for (int i = 0; i < ROWS; i++) {
            x[i] += length * p[i];
            r[i] -= length * ap[i];
        }
        squares = dot(r, r);
        for (int i = 0; i < ROWS; i++)
            p[i] = r[i] + squares / before * p[i];
    }
    int code = report(spb_spmv_variant(plan), steps, x);
    spb_spmv_free(plan);
    spb_csr_free(a);
    return code;
}
