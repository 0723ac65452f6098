/* One plan among several threads, streams, graphs and processes. */
#include "library/harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

/* Blocks of 4 overhang these rows, so x and y go through the plan's own copies. */
enum { ROWS = 3001, THREADS = 3, PRODUCTS = 300 };

static const spb_scalar one = {1, 0}, zero = {0, 0};

/* The matrix is twice the identity. */
static spb_spmv_plan *doubling_plan(spb_csr **a) {
    static int32_t indices[ROWS + 1];
    static double values[ROWS];
    for (int row = 0; row < ROWS; row++) {
        indices[row + 1] = row + 1;
        values[row] = 2;
    }
    spb_csr_view view = {.rows = ROWS, .cols = ROWS, .nnz = ROWS, .values = values};
    view.offsets = view.columns = indices;
    spb_spmv_plan *plan;
    EXPECT_OK(spb_csr_wrap(&view, NULL, a, &error));
    EXPECT_OK(spb_spmv_prepare(*a,
                               OPTIONS(place == SPB_HOST ? "--backend=cpu" : "--backend=cuda",
                                       "--format=bsr", "--block=4", "--threads=1"),
                               &plan, &error));
    return plan;
}

static double *constant_vector(double value) {
    double values[ROWS];
    for (int row = 0; row < ROWS; row++)
        values[row] = value;
    return placed(values, sizeof values);
}

static bool is_constant(void *stream, const double *vector, double value) {
    double values[ROWS];
    copy_on(stream, values, vector, sizeof values, false);
    for (int row = 0; row < ROWS; row++)
        if (values[row] != value)
            return false;
    return true;
}

typedef struct {
    spb_spmv_plan *plan;
    double value, *x, *y;
    void *stream;
    atomic_int products_left;
    int failures;
    pthread_t thread;
} worker;

/* The products add up in y, so that no wait between them hides a race on the GPU. */
static void *multiply_repeatedly(void *context) {
    worker *own = context;
    int products = 0;
    for (; atomic_fetch_sub(&own->products_left, 1) > 0; products++)
        own->failures += spb_spmv(own->plan, one, own->x, one, own->y, own->stream, NULL) != SPB_OK;
    own->failures += !is_constant(own->stream, own->y, 2 * own->value * products);
    return NULL;
}

static void worker_init(worker *own, spb_spmv_plan *plan, double value, int products) {
    *own = (worker){.plan = plan, .value = value, .products_left = products};
    own->x = constant_vector(value);
    own->y = constant_vector(0);
    own->stream = stream_begin();
}

static void worker_join(worker *own) {
    EXPECT(pthread_join(own->thread, NULL) == 0 && own->failures == 0);
    stream_end(own->stream);
}

static void threads_take_turns(void) {
    spb_csr *a;
    spb_spmv_plan *plan = doubling_plan(&a);
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        worker_init(&workers[i], plan, i + 1, PRODUCTS);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&workers[i].thread, NULL, multiply_repeatedly, &workers[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        worker_join(&workers[i]);
    spb_spmv_free(plan);
    spb_csr_free(a);
}

static void a_child_can_use_a_plan_that_a_thread_was_in(void) {
    if (place == SPB_DEVICE)
        return; /* CUDA does not survive a fork */
    spb_csr *a;
    spb_spmv_plan *plan = doubling_plan(&a);
    double *x = constant_vector(3), *y = constant_vector(0);
    worker other;
    worker_init(&other, plan, 1, INT32_MAX);
    EXPECT(pthread_create(&other.thread, NULL, multiply_repeatedly, &other) == 0);
    for (int turn = 0; turn < 5; turn++) {
        int status = -1;
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(spb_spmv(plan, one, x, zero, y, NULL, NULL) || !is_constant(NULL, y, 6));
        }
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    atomic_store(&other.products_left, 0);
    worker_join(&other);
    spb_spmv_free(plan);
    spb_csr_free(a);
}

static void a_graph_may_allocate_the_operands(void) {
    spb_csr *a;
    spb_spmv_plan *plan = doubling_plan(&a);
    double *x = constant_vector(3), *y = constant_vector(0), *values = constant_vector(5);
    double on_host[ROWS] = {0};
    EXPECT_OK(spb_spmv_update(plan, x, ROWS, place, NULL, &error));
    void *stream = capture_begin();
    double *scratch = graph_alloc(stream, sizeof on_host);
    copy_on(stream, scratch, values, sizeof on_host, true);
    EXPECT_OK(spb_spmv_update(plan, scratch, ROWS, place, stream, &error));
    EXPECT_OK(spb_spmv(plan, one, x, zero, scratch, stream, &error));
    EXPECT_OK(spb_spmv(plan, one, scratch, zero, y, stream, &error));
    EXPECT_ERROR(spb_spmv(plan, one, on_host, zero, y, stream, &error), SPB_BAD_INPUT,
                 "x is not in the current GPU's memory");
    graph_free(stream, scratch);
    EXPECT(capture_end(stream) > 0);
    stream = stream_begin();
    EXPECT(is_constant(stream, y, 75));
    stream_end(stream);
    spb_spmv_free(plan);
    spb_csr_free(a);
}

static void a_refusal_leaves_the_graph_whole(void) {
    spb_csr *a, *other_matrix;
    spb_spmv_plan *plan = doubling_plan(&a), *other_plan = doubling_plan(&other_matrix), *result;
    double *x = constant_vector(3), *y = constant_vector(0), on_host[2 * ROWS] = {0};
    void *stream = blocking_capture_begin();
    const spb_status statuses[] = {spb_spmv_for_trans(plan, SPB_T, &result, NULL),
                                   spb_spmm_prepare(plan, SPB_ROW_MAJOR, 2, NULL),
                                   spb_spmv_prepare(a, OPTIONS("--backend=cuda"), &result, NULL),
                                   spb_spmv_host(plan, one, on_host, zero, on_host + ROWS, NULL),
                                   spb_spmv_update(plan, x, ROWS, SPB_DEVICE, stream, NULL),
                                   spb_spmv_update(plan, on_host, ROWS, SPB_HOST, stream, NULL),
                                   spb_spmv_update_from(plan, a, NULL)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        EXPECT(statuses[i] == SPB_BAD_INPUT);
    EXPECT_OK(spb_spmv(plan, one, x, zero, y, stream, &error));
    EXPECT(capture_end(stream) > 0);
    stream = stream_begin();
    EXPECT(is_constant(stream, y, 6));
    stream_end(stream);
    stream = capture_begin();
    spb_spmv_free(other_plan);
    EXPECT(capture_end(stream) == 0);
    spb_spmv_free(plan);
    spb_csr_free(other_matrix);
    spb_csr_free(a);
}

const test sharing_tests[] = {
    {"threads that share a plan take turns", threads_take_turns},
    {"a forked child can use a plan that a thread was in",
     a_child_can_use_a_plan_that_a_thread_was_in},
    {"GPU: a graph may allocate the operands", a_graph_may_allocate_the_operands},
    {"GPU: a refusal leaves the graph whole", a_refusal_leaves_the_graph_whole},
    {0},
};
