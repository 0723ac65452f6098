/* A large buffer is read, both to learn the bandwidth and to empty the caches. */
#ifndef MEASURE_BANDWIDTH_H
#define MEASURE_BANDWIDTH_H

#include "device/runtime/gpu.h"
#include "measure/workload.h"

/* The buffer is several times the last-level cache, and `gbps` is how fast it was last read. */
typedef struct {
    void *buffer;
    size_t bytes;
    int threads;
    double gbps;
} memory_probe;

/* Each buffer is allocated when it is needed. */
typedef struct {
    const gpu_facts *gpu;
    memory_probe by_place[2];
} memory_probes;

/* Gives the best GB/s of several streaming reads, with the place, threads and stream of `work`. */
spb_status bandwidth_ceiling(memory_probes *probes, const workload *work, double *gbps,
                             spb_error *error);

/* Empties the caches that `work` uses. On the GPU this only enqueues the read. */
spb_status evict_caches(memory_probes *probes, const workload *work, spb_error *error);

/* The GPU's buffer would take the room of the next matrix. Its speed is remembered. */
void memory_probes_free_gpu(memory_probes *probes);
void memory_probes_free(memory_probes *probes);

#endif
