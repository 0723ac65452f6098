/* Measuring energy from a counter that rises in steps, for work that sleeps. */
#include "base/error.h"
#include "measure/energy.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <unistd.h>

#include <cmocka.h>

/* Each call takes 2 J, which the counter shows only after every tenth. */
typedef struct {
    atomic_int calls, readings;
    int failing_call, failing_reading, resetting_reading;
} device;

static spb_status work(void *context, spb_error *error) {
    device *on = context;
    usleep(1000);
    return ++on->calls == on->failing_call ? FAIL(error, SPB_FAILED, "broken") : SPB_OK;
}

static bool read_counter(void *context, double *joules) {
    device *of = context;
    int reading = ++of->readings, shown = of->calls - of->calls % 10;
    *joules = 2 * shown + (of->resetting_reading && reading >= of->resetting_reading ? 0 : 1e6);
    return reading != of->failing_reading;
}

static spb_status measure_on(device *on, energy_use *used) {
    workload sleeping = {.once = {.call = work, .context = on}};
    timed_path path = {.work = &sleeping, .mode = TIMING_STREAM};
    energy_counter counter = {.read = read_counter, .context = on};
    return measure_energy(&path, 1000, 0, counter, used, &(spb_error){0});
}

/* The bounds leave room for a busy machine, but not for the calls made while the power settles. */
static void joules_are_those_of_one_call(void **state) {
    (void)state;
    energy_use used;
    bool is_close = false;
    for (int attempt = 0; attempt < 5 && !is_close; attempt++) {
        assert_int_equal(measure_on(&(device){0}, &used), SPB_OK);
        is_close = fabs(used.joules - 2) < 0.3;
    }
    assert_true(is_close);
    assert_true(used.watts > 0 && used.watts < 2300);
}

static void a_counter_that_fails_or_falls_gives_nothing(void **state) {
    (void)state;
    device faulty[] = {{.failing_reading = 1}, {.failing_reading = 3}, {.resetting_reading = 3}};
    for (int i = 0; i < 3; i++) {
        energy_use used;
        assert_int_equal(measure_on(&faulty[i], &used), SPB_OK);
        assert_true(isnan(used.joules) && isnan(used.watts));
    }
}

static void work_that_fails_ends_the_measurement(void **state) {
    (void)state;
    device on = {.failing_call = 30};
    assert_int_equal(measure_on(&on, &(energy_use){0}), SPB_FAILED);
    assert_int_equal(on.calls, 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joules_are_those_of_one_call),
        cmocka_unit_test(a_counter_that_fails_or_falls_gives_nothing),
        cmocka_unit_test(work_that_fails_ends_the_measurement)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
