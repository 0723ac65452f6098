#include "base/cgroup.h"

#include "base/system_file.h"

#include <math.h>
#include <string.h>

static bool list_has(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

/* Finds the group's path in lines of ID:CONTROLLERS:PATH. Version 2 lists no controllers. */
static bool find_group(const char *controller, char group[PATH_MAX]) {
    FILE *file = system_open("/proc/self", "cgroup");
    char line[PATH_MAX];
    bool is_listed = false;
    while (file && !is_listed && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        is_listed = path && (controller ? list_has(controllers, controller) : !controllers[0]);
        if (is_listed)
            snprintf(group, PATH_MAX, "%s", strcmp(path, "/") == 0 ? "" : path);
    }
    if (file)
        fclose(file);
    return is_listed;
}

/*
 * Returns the least that `limit_in` gives for the process's group and those above it. A container
 * may see its own group at the top of the mount, so that counts too. Version 2 has no `controller`.
 */
static double tightest(const char *controller, double (*limit_in)(const char *folder)) {
    char group[PATH_MAX], folder[PATH_MAX + 32];
    double least = INFINITY;
    if (!find_group(controller, group))
        return least;
    for (;;) {
        snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", controller ? controller : "", group);
        least = fmin(least, limit_in(folder));
        char *slash = strrchr(group, '/');
        if (!slash)
            return least;
        *slash = '\0';
    }
}

/* Cached files do not count as used, because the system drops them first. Those in tmpfs stay. */
static double memory_room_v2(const char *folder) {
    return system_number(folder, "memory.max", "", 0, INFINITY) -
           system_number(folder, "memory.stat", "anon ", 0, 0) -
           system_number(folder, "memory.stat", "shmem ", 0, 0);
}

/* The hierarchical limit includes those of groups that a container cannot see. */
static double memory_room_v1(const char *folder) {
    return fmin(system_number(folder, "memory.limit_in_bytes", "", 0, INFINITY),
                system_number(folder, "memory.stat", "hierarchical_memory_limit ", 0, INFINITY)) -
           system_number(folder, "memory.stat", "total_rss ", 0, 0) -
           system_number(folder, "memory.stat", "total_shmem ", 0, 0);
}

/* No quota is "max" in version 2 and -1 in version 1. */
static double cores_of(double quota_us, double period_us) {
    return quota_us > 0 && period_us > 0 ? quota_us / period_us : INFINITY;
}

static double cpu_quota_v2(const char *folder) {
    return cores_of(system_number(folder, "cpu.max", "", 0, 0),
                    system_number(folder, "cpu.max", "", 1, 0));
}

static double cpu_quota_v1(const char *folder) {
    return cores_of(system_number(folder, "cpu.cfs_quota_us", "", 0, 0),
                    system_number(folder, "cpu.cfs_period_us", "", 0, 0));
}

double cgroup_memory_room(void) {
    return fmin(tightest(NULL, memory_room_v2), tightest("memory", memory_room_v1));
}

double cgroup_cpu_quota(void) {
    return fmin(tightest(NULL, cpu_quota_v2), tightest("cpu", cpu_quota_v1));
}
