/* Which threads run the parts of a product. */
#include "base/threads.h"
#include "measure/timing.h"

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
    threads_set_fixed(is_fixed);
    threads_run(PARTS, note_part, NULL);
    int threads = threads_take_peak();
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

/* Runs on two threads until the count of calls that `context` points to is used up. */
static spb_status lose_a_thread(void *context, spb_error *error) {
    int *threaded_calls = context;
    (void)error;
    omp_set_num_threads((*threaded_calls)-- > 0 ? 2 : 1);
    threads_run(PARTS, note_part, NULL);
    return SPB_OK;
}

static void a_measurement_names_the_threads_of_most_of_its_samples(void **state) {
    (void)state;
    threads_set_fixed(true);
    for (int threaded_samples = 0; threaded_samples <= 5; threaded_samples++) {
        workload work = {.once = {.call = lose_a_thread, .context = &(int){threaded_samples}},
                         .place = SPB_HOST};
        timed_path path = {.work = &work, .mode = TIMING_WARM};
        measurement result;
        timing_request request = {.path = &path, .first_us = 1e6, .result = &result};
        assert_int_equal(measure(&request, 1, (sampling){.loops = 5}, &(spb_error){0}), SPB_OK);
        assert_int_equal(result.threads, threaded_samples > 2 ? 2 : 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_limit_holds),
        cmocka_unit_test(a_thread_that_is_held_up_is_left_out_for_a_while),
        cmocka_unit_test(a_measurement_names_the_threads_of_most_of_its_samples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
