#include "base/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* What follows `key` and its separator on the first line of `path` that starts with it. */
static bool read_field(const char *path, const char *key, char *value, size_t size) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    char line[PATH_MAX];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (found) {
        const char *rest = line + strlen(key);
        rest += strspn(rest, ": \t");
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return found;
}

static double read_number(const char *folder, const char *name, const char *key, double absent) {
    char path[PATH_MAX + 64], value[64], *end;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!read_field(path, key, value, sizeof value))
        return absent;
    double number = strtod(value, &end);
    return end == value ? absent : number;
}

/* Slurm and containers limit memory at any level of the cgroup v2 tree. */
static double control_group_room(void) {
    static const char root[] = "/sys/fs/cgroup";
    char group[PATH_MAX - sizeof root] = "", folder[PATH_MAX];
    read_field("/proc/self/cgroup", "0::", group, sizeof group);
    snprintf(folder, sizeof folder, "%s%s", root, group);
    double room = INFINITY;
    for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0') {
        double limit = read_number(folder, "memory.max", "", INFINITY);
        room = fmin(room, limit - read_number(folder, "memory.stat", "anon ", 0));
    }
    return room;
}

static double address_space_room(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * read_number("/proc/self", "status", "VmSize", 0);
}

double machine_available_memory(void) {
    double installed_kib = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 1024;
    double system = 1024 * read_number("/proc", "meminfo", "MemAvailable", installed_kib);
    return fmax(0, fmin(system, fmin(control_group_room(), address_space_room())));
}

/* OMP_PROC_BIND leaves each thread, the first one too, only a core of its own. */
static cpu_set_t cores_of_all_threads(void) {
    cpu_set_t all;
    CPU_ZERO(&all);
#pragma omp parallel
    {
        cpu_set_t own;
        if (sched_getaffinity(0, sizeof own, &own) == 0) {
#pragma omp critical
            CPU_OR(&all, &all, &own);
        }
    }
    return all;
}

int64_t machine_cache_bytes(void) {
    enum { LAST_CACHE_INDEX = 3, USUAL_CACHE = 32 << 20 };
    cpu_set_t allowed = cores_of_all_threads(), counted;
    CPU_ZERO(&counted);
    double total = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed))
            continue;
        char folder[96];
        snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/cache/index%d", cpu,
                 LAST_CACHE_INDEX);
        int first_sharer = (int)read_number(folder, "shared_cpu_list", "", 0);
        if (!CPU_ISSET(first_sharer, &counted))
            total += 1024 * read_number(folder, "size", "", 0);
        CPU_SET(first_sharer, &counted);
    }
    return total > 0 ? (int64_t)total : USUAL_CACHE;
}

void machine_cpu_name(char *name, size_t size) {
    if (!read_field("/proc/cpuinfo", "model name", name, size))
        snprintf(name, size, "unknown processor");
}

double machine_now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}
