/* The threaded solve gives one thread's bits, whatever happens to its threads. */
#include "base/arithmetic.h"
#include "base/random.h"
#include "base/threads.h"
#include "io/load.h"
#include "kernels/cpu/spsv/schedule.h"
#include "matrix/matrix.h"
#include "matrix/triangle.h"
#include "plan/candidates.h"

#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

extern const spb_kernel cpu_spsv_kernels[];
static const spb_kernel *const levels = &cpu_spsv_kernels[1], *const serial = &cpu_spsv_kernels[2];
static const char *const recipes[] = {"gen:grid,n=40x30x20,points=27", "gen:rmat,scale=13,degree=6",
                                      "gen:arrow,n=20000,width=2", "gen:grid,n=30000x1x1"};
static spb_error error;

static spb_matrix triangle_of(const char *recipe, bool is_upper) {
    loaded_matrix a;
    spb_matrix t;
    assert_int_equal(load_csr(recipe, &(load_options){0}, NULL, &a, &error), SPB_OK);
    assert_int_equal(triangle_take_pattern(&a.matrix, is_upper, &t, &error), SPB_OK);
    triangle_take_values(&a.matrix, (triangle_spec){is_upper, DIAGONAL_DOMINANT}, &t);
    matrix_free(&a.matrix);
    return t;
}

static void assert_waits_suffice(const spb_problem *problem, const solve_schedule *schedule) {
    const spb_matrix *t = problem->a;
    int32_t *owners =
        calloc(t->rows, sizeof *owners); /* A segment's position counts from 1 here. */
    for (int32_t position = 0; position < schedule->count; position++) {
        segment rows = schedule->segments[position];
        for (int64_t step = rows.first_step; step < rows.end_step; step++) {
            int64_t row = triangle_row_at(t, problem->is_upper, step);
            assert_int_equal(owners[row], 0);
            owners[row] = position + 1;
            for (int64_t at = matrix_offset(t, row); at < matrix_offset(t, row + 1); at++) {
                int32_t source = owners[matrix_col(t, at)] - 1;
                assert_true(source >= 0);
                int32_t need =
                    schedule
                        ->needs[position * schedule->threads + schedule->segments[source].thread];
                assert_true(source == position || (source <= need && need < position));
            }
        }
    }
    for (int64_t row = 0; row < t->rows; row++)
        assert_true(owners[row] > 0);
    free(owners);
}

static void a_segment_waits_for_every_row_that_it_uses(void **state) {
    (void)state;
    for (int turn = 0; turn < 2 * COUNT_OF(recipes); turn++) {
        spb_matrix t = triangle_of(recipes[turn / 2], turn % 2);
        for (int threads = 2; threads < 100; threads *= 5) {
            spb_problem problem = {.a = &t, .is_upper = turn % 2, .threads = threads};
            solve_schedule schedule;
            assert_int_equal(schedule_find(&problem, &schedule, &error), SPB_OK);
            assert_waits_suffice(&problem, &schedule);
            assert_true(turn >= 2 || threads > 2 || schedule.speed_up > 1.7);
            schedule_free(&schedule);
        }
        matrix_free(&t);
    }
}

static void stay_away(int signal_number) {
    (void)signal_number;
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

/* A signal keeps an idle thread from its segments, as another program on its core would. */
static void hold_up_a_thread(int threads) {
    pthread_t last_thread = pthread_self();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stay_away}, NULL);
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() == threads - 1)
        last_thread = pthread_self();
    pthread_kill(last_thread, SIGUSR1);
}

static void threads_change_no_bit(void **state) {
    (void)state;
    threads_set_fixed(true);
    for (int turn = 0; turn < 2 * COUNT_OF(recipes); turn++) {
        spb_matrix t = triangle_of(recipes[turn / 2], turn % 2);
        double *x = calloc(3 * t.rows, sizeof *x), *y = x + t.rows, *expected = y + t.rows;
        for (int64_t row = 0; row < t.rows; row++)
            x[row] = random_value(turn, row);
        spb_problem problem = {.a = &t,
                               .x = x,
                               .y = expected,
                               .alpha = {0.7, 0},
                               .is_upper = turn % 2,
                               .threads = 2 + turn % 3};
        candidate_pair pair = {0};
        assert_int_equal(serial->run(&problem, NULL, &error), SPB_OK);
        assert_int_equal(candidates_prepare(levels, &problem, 0, &pair, &error), SPB_OK);
        problem.y = y;
        for (int round = 0; round < 3; round++) {
            omp_set_num_threads(problem.threads - (round == 2));
            if (round == 1)
                hold_up_a_thread(problem.threads);
            memset(y, 0xff, t.rows * sizeof *y);
            assert_int_equal(levels->run(&problem, pair.chosen->plan.state, &error), SPB_OK);
            assert_memory_equal(y, expected, t.rows * sizeof *y);
            assert_int_equal(threads_take_peak(), round == 2 ? 1 : problem.threads);
        }
        candidates_release(&pair);
        free(x);
        matrix_free(&t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_segment_waits_for_every_row_that_it_uses),
                                       cmocka_unit_test(threads_change_no_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
