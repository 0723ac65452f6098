/* Reads the limits that Slurm and containers set through control groups, of version 1 or 2. */
#ifndef BASE_CGROUP_H
#define BASE_CGROUP_H

/* Returns the bytes that the process's groups may still use, or infinity without a limit. */
double cgroup_memory_room(void);

/* Returns the cores that the process's groups may use, or infinity without a quota. */
double cgroup_cpu_quota(void);

#endif
