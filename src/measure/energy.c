#include "measure/energy.h"

#include "base/error.h"
#include "base/machine.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    SETTLING_US = 250000, /* The power rises in this time, and the counter catches up with it. */
    SHORTEST_US = 500000,
    LONGEST_STEP_US = 2000000,
    POLLING_US = 500,
    BURST_US = 25000, /* The device works this long between two waits, in which it idles briefly. */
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
} power_monitor;

/* Between its steps the counter is stale by an unknown time, so only a fresh step is used. */
static bool await_step(power_monitor *monitor, reading *latest) {
    double deadline = machine_now_us() + LONGEST_STEP_US, joules;
    while (!monitor->is_over && machine_now_us() < deadline &&
           monitor->counter.read(monitor->counter.context, &joules)) {
        if (joules != latest->joules) {
            bool has_risen = joules > latest->joules;
            *latest = (reading){.at_us = machine_now_us(), .joules = joules};
            return has_risen;
        }
        usleep(POLLING_US);
    }
    return false;
}

static double find_watts(power_monitor *monitor) {
    reading first;
    usleep(SETTLING_US);
    if (!monitor->counter.read(monitor->counter.context, &first.joules) ||
        !await_step(monitor, &first))
        return NAN;
    monitor->is_counting = true;
    reading last = first;
    for (int steps = 0; steps < FEWEST_STEPS || last.at_us - first.at_us < monitor->window_us;
         steps++)
        if (!await_step(monitor, &last))
            return NAN;
    return (last.joules - first.joules) / (last.at_us - first.at_us) * 1e6;
}

static void *run_monitor(void *context) {
    power_monitor *monitor = context;
    monitor->watts = find_watts(monitor);
    monitor->is_over = true;
    return NULL;
}

/* Gives the time that a call took while the monitor counted, pauses included as in its power. */
static spb_status work_until_over(const timed_path *path, power_monitor *monitor, double *call_us,
                                  spb_error *error) {
    int64_t burst = (int64_t)ceil(BURST_US / fmax(*call_us, 1e-3)), calls_made, calls = 0;
    double spent_us = 0;
    for (bool is_over = false; !is_over;) {
        double start = machine_now_us();
        RETURN_IF_FAILED(timed_path_repeat(path, burst, &calls_made, error));
        is_over = monitor->is_over;
        if (monitor->is_counting) {
            spent_us += machine_now_us() - start;
            calls += calls_made;
        }
    }
    *call_us = spent_us / (double)calls;
    return SPB_OK;
}

spb_status measure_energy(const timed_path *path, double call_us, double seconds,
                          energy_counter counter, energy_use *energy, spb_error *error) {
    power_monitor monitor = {.counter = counter, .window_us = fmax(seconds * 1e6, SHORTEST_US)};
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run_monitor, &monitor);
    if (failure)
        return FAIL(error, SPB_NO_MEMORY, "cannot start a thread to read the energy counter: %s",
                    strerror(failure));
    spb_status status = work_until_over(path, &monitor, &call_us, error);
    monitor.is_over = true;
    pthread_join(thread, NULL);
    *energy = (energy_use){.joules = monitor.watts * call_us * 1e-6, .watts = monitor.watts};
    return status;
}
