/* CSR kernels with the mistakes that a kernel's author makes. Each `alg` has one. */
#include "spbench.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EACH_MISTAKE(X)                                                                            \
    X(none)                                                                                        \
    X(joins_its_thread)                                                                            \
    X(folds_alpha_in)                                                                              \
    X(only_over_nan)                                                                               \
    X(returns_early)                                                                               \
    X(returns_early_later)                                                                         \
    X(keeps_old_x)                                                                                 \
    X(ignores_alpha)                                                                               \
    X(ignores_beta)                                                                                \
    X(rounds_a)                                                                                    \
    X(writes_to_x)                                                                                 \
    X(writes_to_a)                                                                                 \
    X(exits)                                                                                       \
    X(crashes)                                                                                     \
    X(every_other_call)                                                                            \
    X(keeps_result)                                                                                \
    X(glances_at_x)                                                                                \
    X(overruns_y)                                                                                  \
    X(underruns_y)                                                                                 \
    X(skips_empty_rows)                                                                            \
    X(claims_f32)

#define ENUMERATOR(name) name,
typedef enum { EACH_MISTAKE(ENUMERATOR) } mistake;

typedef struct {
    mistake kind;
    const spb_problem *problem;
    int64_t calls;
    double alpha;
    double *old_x, *old_y;
    pthread_t worker;
    _Atomic bool is_working;
    bool has_worker;
} state;

static void multiply(const state *of, const double *x) {
    const spb_problem *problem = of->problem;
    const int32_t *offsets = problem->a->offsets, *columns = problem->a->col_index;
    const double *values = problem->a->values;
    double *y = problem->y, beta = of->kind == ignores_beta ? 0 : problem->beta.re;
    for (int64_t row = 0; row < problem->a->rows; row++) {
        double sum = 0;
        for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
            sum += (of->kind == rounds_a ? (float)values[at] : values[at]) * x[columns[at]];
        if (of->kind != skips_empty_rows || offsets[row] < offsets[row + 1])
            y[row] = of->alpha * sum + (beta != 0 ? beta * y[row] : 0);
    }
}

static void *work(void *opaque) {
    state *of = opaque;
    /* It takes processor time, so that it is as slow as the caller is on a busy machine. */
    for (struct timespec used = {0}; of->kind != joins_its_thread && used.tv_nsec < 40000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    multiply(of, of->problem->x);
    of->is_working = false;
    return NULL;
}

static void join(state *of) {
    if (of->has_worker)
        pthread_join(of->worker, NULL);
    of->has_worker = false;
}

static spb_status hand_to_thread(state *of, bool waits) {
    if (of->is_working)
        return SPB_OK;
    join(of);
    of->is_working = true;
    of->has_worker = pthread_create(&of->worker, NULL, work, of) == 0;
    spb_status status = of->has_worker ? SPB_OK : SPB_FAILED;
    if (waits)
        join(of);
    return status;
}

/* Whether it takes the call for a repeat of the last. */
static bool skips(const state *of, size_t x_bytes, size_t y_bytes) {
    const double *x = of->problem->x, *y = of->problem->y;
    if (of->calls == 1 || x_bytes == 0 || y_bytes == 0)
        return false;
    if (of->kind == only_over_nan)
        return y[0] == y[0];
    if (of->kind == glances_at_x)
        return of->problem->beta.re == 0 && x[0] == of->old_x[0] && y[0] == of->old_y[0];
    if (of->kind == keeps_result && memcmp(x, of->old_x, x_bytes) == 0)
        return memcpy(of->problem->y, of->old_y, y_bytes);
    return of->kind == every_other_call && of->calls % 2 == 0;
}

static void do_harm(const state *of) {
    const spb_problem *problem = of->problem;
    double *x = (double *)problem->x, *y = problem->y;
    if (of->kind == writes_to_x && problem->a->cols > 0)
        x[problem->a->cols - 1] = 0;
    if (of->kind == writes_to_a && problem->a->nnz > 0)
        *(double *)problem->a->values = 0;
    if (of->kind == overruns_y && problem->a->rows % 2)
        y[problem->a->rows] = 0;
    if (of->kind == underruns_y)
        y[-1] = 0;
    if (of->kind == exits)
        exit(0);
    if (of->kind == crashes)
        raise(SIGSEGV);
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    (void)error;
    state *of = opaque;
    size_t x_bytes = problem->a->cols * sizeof(double), y_bytes = problem->a->rows * sizeof(double);
    of->calls++;
    if (of->kind == joins_its_thread || of->kind == returns_early ||
        of->kind == returns_early_later)
        return hand_to_thread(of, of->kind == joins_its_thread ||
                                      (of->kind == returns_early_later && of->calls == 1));
    if (skips(of, x_bytes, y_bytes))
        return SPB_OK;
    if (of->kind != folds_alpha_in)
        of->alpha = of->kind == ignores_alpha ? 1 : problem->alpha.re;
    if (of->kind != keeps_old_x || of->calls == 1)
        memcpy(of->old_x, problem->x, x_bytes);
    multiply(of, of->old_x);
    memcpy(of->old_y, problem->y, y_bytes);
    do_harm(of);
    return SPB_OK;
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    if (problem->a->type != SPB_F64) {
        *error = (spb_error){"it takes only f64"};
        return SPB_UNSUPPORTED;
    }
    state *made = plan->state = malloc(sizeof *made);
    if (!made)
        return SPB_NO_MEMORY;
    *made = (state){.kind = kernel->parameter,
                    .problem = problem,
                    .alpha = problem->alpha.re,
                    .old_x = calloc(problem->a->cols + 1, sizeof(double)),
                    .old_y = calloc(problem->a->rows + 1, sizeof(double))};
    return made->old_x && made->old_y ? SPB_OK : SPB_NO_MEMORY;
}

static void release(void *opaque) {
    state *of = opaque;
    join(of);
    free(of->old_x);
    free(of->old_y);
    free(of);
}

#define KERNEL(name)                                                                               \
    {.backend = "mistakes",                                                                        \
     .alg = #name,                                                                                 \
     .types = SPB_BIT(SPB_F64) | ((name) == claims_f32 ? SPB_BIT(SPB_F32) : 0),                    \
     .indices = SPB_BIT(SPB_I32),                                                                  \
     .parameter = (name),                                                                          \
     .prepare = prepare,                                                                           \
     .run = run,                                                                                   \
     .release = release},

static const spb_kernel kernels[] = {EACH_MISTAKE(KERNEL)};

SPB_PLUGIN(kernels);
