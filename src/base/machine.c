#include "base/machine.h"

#include "base/arithmetic.h"
#include "base/cgroup.h"
#include "base/system_file.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* This many products take a few microseconds, as starting and joining threads does. */
enum { WORK_PER_THREAD = 4096 };

static double address_space_room(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * system_number("/proc/self", "status", "VmSize", 0, 0);
}

double machine_available_memory(void) {
    double installed_kib = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 1024;
    double system = 1024 * system_number("/proc", "meminfo", "MemAvailable", 0, installed_kib);
    return fmax(0, fmin(system, fmin(cgroup_memory_room(), address_space_room())));
}

int machine_default_threads(void) {
    double quota = getenv("OMP_NUM_THREADS") ? INFINITY : fmax(1, floor(cgroup_cpu_quota()));
    return (int)fmin(omp_get_max_threads(), quota);
}

int machine_threads_for(int64_t work, int most) {
    return (int)max64(1, min64(most, work / WORK_PER_THREAD));
}

/* OMP_PROC_BIND leaves each thread, the first one too, only a core of its own. */
static cpu_set_t cores_of_all_threads(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
#pragma omp parallel
    {
        cpu_set_t thread_cores;
        if (sched_getaffinity(0, sizeof thread_cores, &thread_cores) == 0) {
#pragma omp critical
            CPU_OR(&cores, &cores, &thread_cores);
        }
    }
    return cores;
}

int64_t machine_cache_bytes(void) {
    enum { LAST_CACHE_INDEX = 3, USUAL_CACHE = 32 << 20 };
    cpu_set_t usable_cores = cores_of_all_threads(), counted_cores;
    CPU_ZERO(&counted_cores);
    double total = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &usable_cores))
            continue;
        char folder[96];
        snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/cache/index%d", cpu,
                 LAST_CACHE_INDEX);
        int first_sharer = (int)system_number(folder, "shared_cpu_list", "", 0, 0);
        if (!CPU_ISSET(first_sharer, &counted_cores))
            total += 1024 * system_number(folder, "size", "", 0, 0);
        CPU_SET(first_sharer, &counted_cores);
    }
    return total > 0 ? (int64_t)total : USUAL_CACHE;
}

void machine_cpu_name(char *name, size_t size) {
    if (!system_text("/proc", "cpuinfo", "model name", name, size))
        snprintf(name, size, "unknown processor");
}

double machine_now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}
