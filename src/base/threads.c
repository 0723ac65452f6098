#include "base/threads.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"

#include <ctype.h>
#include <glob.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* OMP_STACKSIZE is a number with a unit of B, K, M or G. Without a unit it counts kibibytes. */
static void set_openmp_stack_size(pthread_attr_t *attributes) {
    const char *setting = getenv("OMP_STACKSIZE"), *units = "BKMG";
    char *suffix;
    if (!setting)
        return;
    size_t size = strtoull(setting, &suffix, 10);
    const char *unit = strchr(units, toupper(suffix[strspn(suffix, " ")]));
    pthread_attr_setstacksize(attributes, size << (unit && *unit ? 10 * (unit - units) : 10));
}

static void *wait_at_gate(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* Starts threads as OpenMP would, until `count` exist together with the caller, and ends them. */
static int count_startable(int count) {
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_attr_t attributes;
    pthread_t *threads = calloc(count, sizeof *threads);
    int started = 1;
    pthread_attr_init(&attributes);
    set_openmp_stack_size(&attributes);
    pthread_mutex_lock(&gate);
    while (threads && started < count &&
           pthread_create(&threads[started], &attributes, wait_at_gate, &gate) == 0)
        started++;
    pthread_mutex_unlock(&gate);
    for (int i = 1; i < started; i++)
        pthread_join(threads[i], NULL);
    pthread_attr_destroy(&attributes);
    free(threads);
    return started;
}

spb_status threads_require(spb_error *error) {
    static _Thread_local int proven_count = 1;
    int count = (int)min64(omp_get_max_threads(), omp_get_thread_limit());
    if (count <= proven_count)
        return SPB_OK;
    int startable = count_startable(count);
    /* OpenMP's idle threads may be what takes the room. */
    if (startable < count && omp_pause_resource_all(omp_pause_soft) == 0)
        startable = count_startable(count);
    if (startable < count)
        return FAIL(error, SPB_NO_MEMORY,
                    "cannot start %d threads: the limits on this process's memory and threads "
                    "leave room for %d; ask for fewer with --threads",
                    count, startable);
    proven_count = count;
    return SPB_OK;
}

bool threads_are_exhausted(void) {
    return count_startable(2) < 2;
}

int threads_granted(int count) {
    int thread_count = 1;
#pragma omp parallel num_threads(count)
#pragma omp master
    thread_count = omp_get_num_threads();
    return thread_count;
}

/*
 * A parallel region ends when its last thread does, and a thread that has lost its core to another
 * program is away for milliseconds. So each region's time is compared with the sum of its parts'
 * times, which is what one thread would have taken. Once the regions have lost TOLERATED_LOSS_US,
 * the caller works alone for SERIAL_FACTOR times the loss, and then tries the threads again. That
 * bounds the loss to a twentieth of the time. The parts stay the same, and so does every result.
 */
enum { TOLERATED_LOSS_US = 10000, SERIAL_FACTOR = 20, LONGEST_SERIAL_US = 2000000 };

static _Thread_local struct {
    double loss_us, serial_until_us;
    bool is_fixed;
    int peak_threads;
} history;

static void count_loss(double loss_us, double now_us) {
    history.loss_us = fmax(0, history.loss_us + loss_us);
    if (history.loss_us > TOLERATED_LOSS_US) {
        history.serial_until_us = now_us + fmin(SERIAL_FACTOR * history.loss_us, LONGEST_SERIAL_US);
        history.loss_us = 0;
    }
}

static bool may_use_threads(double now_us) {
    return history.is_fixed || now_us >= history.serial_until_us;
}

void threads_note_alone(void) {
    history.peak_threads = (int)max64(history.peak_threads, 1);
}

static void run_in_parallel(int threads, int parts, part_task *task, const void *context,
                            double start_us) {
    int64_t work_ns = 0;
#pragma omp parallel num_threads(threads) reduction(+ : work_ns)
    {
        double own_start_us = machine_now_us();
        for (int part = omp_get_thread_num(); part < parts; part += omp_get_num_threads())
            task(context, part, parts);
        work_ns += (int64_t)(1e3 * (machine_now_us() - own_start_us));
#pragma omp master
        history.peak_threads = (int)max64(history.peak_threads, omp_get_num_threads());
    }
    double end_us = machine_now_us();
    count_loss(end_us - start_us - 1e-3 * (double)work_ns, end_us);
}

void threads_run(int parts, part_task *task, const void *context) {
    if (parts > 1) { /* Even a region of one thread costs OpenMP a system call. */
        int threads = (int)min64(parts, omp_get_max_threads());
        double now_us = machine_now_us();
        if (threads > 1 && may_use_threads(now_us)) {
            run_in_parallel(threads, parts, task, context, now_us);
            return;
        }
        threads_note_alone();
    }
    for (int part = 0; part < parts; part++)
        task(context, part, parts);
}

/* Waits would count as work, so the loss is the stall, and the gain a fixed share of the time. */
bool threads_run_together(int parts, part_task *task, const void *context,
                          const _Atomic double *stall_start_us) {
    const double gain_share = 0.25;
    double start_us = machine_now_us();
    int threads = 0;
    if (parts > 1 && parts <= omp_get_max_threads() && may_use_threads(start_us)) {
#pragma omp parallel num_threads(parts) reduction(+ : threads)
        if (omp_get_num_threads() == parts) {
            task(context, omp_get_thread_num(), parts);
            threads++;
        }
    }
    history.peak_threads = (int)max64(history.peak_threads, max64(threads, 1));
    if (threads == 0)
        return false;
    double end_us = machine_now_us();
    count_loss(*stall_start_us > 0 ? end_us - *stall_start_us : gain_share * (start_us - end_us),
               end_us);
    return true;
}

void threads_set_fixed(bool is_fixed) {
    history.is_fixed = is_fixed;
}

int threads_take_peak(void) {
    int peak = history.peak_threads;
    history.peak_threads = 0;
    return peak;
}

/* The count includes the caller. In a `stat` file, the state follows the name's closing bracket. */
static int count_running(void) {
    glob_t files = {0};
    int running = 0;
    glob("/proc/self/task/*/stat", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char line[128];
        FILE *file = fopen(files.gl_pathv[i], "re");
        const char *name_end = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
        running += name_end && strncmp(name_end, ") R", 3) == 0;
        if (file)
            fclose(file);
    }
    globfree(&files);
    return running;
}

void threads_wait_until_idle(void) {
    enum { NAP_NS = 50000000, MOST_NAPS = 40 };
    int naps = 0;
    do
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    while (++naps < MOST_NAPS && count_running() > 1);
}
