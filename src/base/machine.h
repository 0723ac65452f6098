#ifndef BASE_MACHINE_H
#define BASE_MACHINE_H

#include <stddef.h>
#include <stdint.h>

/* Returns the bytes that this process can still use, within its own and its groups' limits. */
double machine_available_memory(void);

/* Returns OpenMP's count, cut to a CPU quota's whole cores unless OMP_NUM_THREADS has set it. */
int machine_default_threads(void);

/* Returns how many of `most` threads are worth starting for `work` products and rows. */
int machine_threads_for(int64_t work, int most);

/* Returns the bytes in all last-level caches of the cores that this process may use. */
int64_t machine_cache_bytes(void);

void machine_cpu_name(char *name, size_t size);

/* Reads a monotonic clock. */
double machine_now_us(void);

#endif
