/* Which threads run the parts of a product. */
#include "base/threads.h"

#include <omp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <time.h>

#include <cmocka.h>

enum { PARTS = 4 };

static struct {
    int runs;
    pthread_t thread;
} parts_seen[PARTS];

static void note_part(const void *context, int part, int parts) {
    (void)context;
    parts_seen[part].runs += parts == PARTS;
    parts_seen[part].thread = pthread_self();
}

/* Checks that each part runs once, and returns the count of threads. */
static int run_parts(bool is_fixed) {
    for (int part = 0; part < PARTS; part++)
        parts_seen[part].runs = 0;
    threads_begin_count(is_fixed);
    threads_run(PARTS, note_part, NULL);
    int threads = threads_end_count();
    for (int part = 0; part < PARTS; part++) {
        assert_int_equal(parts_seen[part].runs, 1);
        assert_int_equal(pthread_equal(parts_seen[part].thread, pthread_self()) != 0,
                         part % threads == 0);
    }
    return threads;
}

static void the_callers_limit_holds(void **state) {
    (void)state;
    for (int limit = 1; limit <= PARTS + 1; limit++) {
        omp_set_num_threads(limit);
        assert_int_equal(run_parts(true), limit < PARTS ? limit : PARTS);
    }
    int nested_threads = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
    nested_threads = run_parts(true);
    assert_int_equal(nested_threads, 1);
}

static void nap(int milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000L}, NULL);
}

static void stay_away(int signal_number) {
    (void)signal_number;
    nap(40);
}

/* A signal keeps an idle thread from its next part, as another program on its core would. */
static void a_thread_that_is_held_up_is_left_out_for_a_while(void **state) {
    (void)state;
    omp_set_num_threads(PARTS);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stay_away}, NULL);
    int tries = 0;
    do {
        run_parts(true);
        pthread_kill(parts_seen[1].thread, SIGUSR1);
        assert_int_equal(run_parts(true), PARTS);
    } while (run_parts(false) > 1 && ++tries < 20);
    assert_in_range(tries, 0, 19);
    assert_int_equal(run_parts(true), PARTS);
    for (tries = 0; run_parts(false) == 1 && tries < 1000; tries++)
        nap(10);
    assert_in_range(tries, 0, 999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_limit_holds),
        cmocka_unit_test(a_thread_that_is_held_up_is_left_out_for_a_while)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
