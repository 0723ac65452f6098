/*
 * One build of a maintainer's kernel, which the tests also compile with other flags. Each call adds
 * the build's tag and its operands' addresses to the file that $PLUGIN_LOG names.
 */
#include "spbench.h"

#include <stdio.h>
#include <stdlib.h>

enum { NONE, WRONG, DECLINES, SPOILS_A, CRASHES };

#ifndef FAULT
#define FAULT NONE
#endif
#ifndef TAG
#define TAG "plain"
#endif

static const spb_kernel kernels[1];
static int live_plans;

/* Only the first matrix of the tests, which has three rows, meets the fault. */
static bool has_fault(const spb_problem *problem, int fault) {
    return FAULT == fault && problem->a->rows == 3;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    (void)error;
    plan->state = &live_plans;
    if (++live_plans > 1 || kernel != kernels)
        return SPB_FAILED;
    return has_fault(problem, DECLINES) ? SPB_UNSUPPORTED : SPB_OK;
}

static void release(void *state) {
    (void)state;
    live_plans--;
}

static spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    (void)state, (void)error;
    const int32_t *offsets = problem->a->offsets, *columns = problem->a->col_index;
    double *values = problem->a->values, *y = problem->y;
    const double *x = problem->x;
    FILE *log = getenv("PLUGIN_LOG") ? fopen(getenv("PLUGIN_LOG"), "a") : NULL;
    if (log) {
        fprintf(log, "%s %p %p %p\n", TAG, (void *)values, problem->x, problem->y);
        fclose(log);
    }
    for (int64_t row = 0; row < problem->a->rows; row++) {
        double sum = has_fault(problem, WRONG);
        for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
            sum += values[at] * x[columns[at]];
        y[row] = problem->alpha.re * sum + (problem->beta.re ? problem->beta.re * y[row] : 0);
    }
    if (has_fault(problem, SPOILS_A))
        values[0]++;
    if (has_fault(problem, CRASHES))
        abort();
    return SPB_OK;
}

static const spb_kernel kernels[1] = {{.backend = "mine",
                                       .alg = "rows",
                                       .types = SPB_BIT(SPB_F64),
                                       .indices = SPB_BIT(SPB_I32),
                                       .flags = SPB_KERNEL_DEFAULT,
                                       .prepare = prepare,
                                       .run = run,
                                       .release = release}};

SPB_PLUGIN(kernels);
