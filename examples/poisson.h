/* What both solvers share: Poisson's equation on a cube, as a program's own CSR arrays. */
#include <math.h>
#include <spbench.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, ROWS = SIDE * SIDE * SIDE, MOST_STEPS = 1000 };
static const double TOLERANCE = 1e-10;

static int32_t offsets[ROWS + 1], columns[7 * ROWS];
static double values[7 * ROWS];

static spb_csr_view poisson(void) {
    const int32_t steps[] = {-SIDE * SIDE, -SIDE, -1, 0, 1, SIDE, SIDE * SIDE};
    int32_t count = 0;
    for (int32_t row = 0; row < ROWS; row++) {
        for (int i = 0; i < 7; i++) {
            int32_t step = steps[i], along = step ? row / abs(step) % SIDE : 1;
            if (along == (step < 0 ? 0 : SIDE - 1))
                continue;
            columns[count] = row + step;
            values[count++] = step ? -1 : 6;
        }
        offsets[row + 1] = count;
    }
    spb_csr_view csr = {SPB_HOST, SPB_F64, SPB_I32, 0, ROWS, ROWS, count, offsets, columns, values};
    return csr;
}

/* Judges by the norm of b - A x over that of b, for b all ones, and without spbench. */
static int report(const char *layout, int steps, const double *x) {
    double squares = 0;
    for (int32_t row = 0; row < ROWS; row++) {
        double rest = 1;
        for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
            rest -= values[at] * x[columns[at]];
        squares += rest * rest;
    }
    double residual = sqrt(squares / ROWS);
    bool converged = residual < 2 * TOLERANCE;
    printf("%s after %d steps with the layout '%s': the residual is %.1e\n",
           converged ? "Converged" : "Failed", steps, layout, residual);
    return converged ? EXIT_SUCCESS : EXIT_FAILURE;
}

static spb_error error;

static void check(spb_status status) {
    if (status == SPB_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(EXIT_FAILURE);
}
