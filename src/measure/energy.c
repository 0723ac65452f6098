#include "measure/energy.h"

#include "base/error.h"
#include "base/machine.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    SETTLING_US = 250000, /* for the power to rise, and the counter to catch up with it */
    SHORTEST_US = 500000,
    LONGEST_STEP_US = 2000000,
    POLLING_US = 500,
    BURST_US = 25000, /* of work between two waits, in each of which the device idles briefly */
    FEWEST_STEPS = 3
};

typedef struct {
    double at_us, joules;
} reading;

/* Reading the counter can take milliseconds, which the work must not wait for. */
typedef struct {
    energy_counter counter;
    double window_us;
    atomic_bool is_counting, is_over;
    double watts;
} meter;

/* Between steps the counter is stale by an unknown time. Just after one, it is not. */
static bool await_step(meter *of, reading *latest) {
    double deadline = machine_now_us() + LONGEST_STEP_US, joules;
    while (!of->is_over && machine_now_us() < deadline &&
           of->counter.read(of->counter.context, &joules)) {
        if (joules != latest->joules) {
            bool has_risen = joules > latest->joules;
            *latest = (reading){.at_us = machine_now_us(), .joules = joules};
            return has_risen;
        }
        usleep(POLLING_US);
    }
    return false;
}

static double find_watts(meter *of) {
    reading first;
    usleep(SETTLING_US);
    if (!of->counter.read(of->counter.context, &first.joules) || !await_step(of, &first))
        return NAN;
    of->is_counting = true;
    reading last = first;
    for (int steps = 0; steps < FEWEST_STEPS || last.at_us - first.at_us < of->window_us; steps++)
        if (!await_step(of, &last))
            return NAN;
    return (last.joules - first.joules) / (last.at_us - first.at_us) * 1e6;
}

static void *run_meter(void *context) {
    meter *of = context;
    of->watts = find_watts(of);
    of->is_over = true;
    return NULL;
}

/* Gives the time that a call took while the meter counted, pauses included as in its power. */
static spb_status work_until_over(const timed_path *path, meter *watching, double *call_us,
                                  spb_error *error) {
    int64_t burst = (int64_t)ceil(BURST_US / fmax(*call_us, 1e-3)), made, calls = 0;
    double spent_us = 0;
    for (bool is_over = false; !is_over;) {
        double start = machine_now_us();
        RETURN_IF_FAILED(timed_path_repeat(path, burst, &made, error));
        is_over = watching->is_over;
        if (watching->is_counting) {
            spent_us += machine_now_us() - start;
            calls += made;
        }
    }
    *call_us = spent_us / (double)calls;
    return SPB_OK;
}

spb_status measure_energy(const timed_path *path, double call_us, double seconds,
                          energy_counter counter, energy_use *used, spb_error *error) {
    meter watching = {.counter = counter, .window_us = fmax(seconds * 1e6, SHORTEST_US)};
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run_meter, &watching);
    if (failure)
        return FAIL(error, SPB_NO_MEMORY, "cannot start a thread to read the energy counter: %s",
                    strerror(failure));
    spb_status status = work_until_over(path, &watching, &call_us, error);
    watching.is_over = true;
    pthread_join(thread, NULL);
    *used = (energy_use){.joules = watching.watts * call_us * 1e-6, .watts = watching.watts};
    return status;
}
