#include "measure/bandwidth.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "device/place.h"
#include "device/runtime/small_kernels.h"

#include <math.h>

enum { CACHE_MULTIPLE = 4, TRIES = 5, GPU_READS_PER_TRY = 4, HOST_STREAMS = 4, WORDS_PER_LINE = 8 };

/* The GPU's buffer is larger than eviction needs, so that a launch's start and end hardly count. */
static size_t probe_bytes(const gpu_facts *gpu, spb_place place) {
    if (place == SPB_HOST)
        return CACHE_MULTIPLE * machine_cache_bytes();
    return max64(CACHE_MULTIPLE * gpu->cache_bytes,
                 min64(INT64_C(2) << 30, gpu->memory_bytes / 32));
}

/* The host's buffer is not filled with zeros, which a virtual machine may fold into one page. */
static spb_status provide_buffer(memory_probe *probe, spb_place place, size_t bytes,
                                 spb_error *error) {
    if (probe->buffer)
        return SPB_OK;
    probe->bytes = bytes;
    RETURN_IF_FAILED(place_alloc(place, &probe->buffer, probe->bytes, error));
    return place_fill(place, probe->buffer, place == SPB_HOST, probe->bytes, error);
}

/* One word brings in its whole line. A core needs several streams to reach its bandwidth. */
static void read_on_host(const memory_probe *probe, int threads) {
    const volatile uint64_t *words = probe->buffer;
    int64_t stream_words = (int64_t)(probe->bytes / sizeof *words / HOST_STREAMS);
#pragma omp parallel for num_threads(threads)
    for (int64_t at = 0; at < stream_words; at += WORDS_PER_LINE)
        for (int stream = 0; stream < HOST_STREAMS; stream++)
            (void)words[stream * stream_words + at];
}

typedef struct {
    const memory_probe *probe;
    const workload *work;
} probe_read;

static spb_status read_probe(void *context, spb_error *error) {
    const probe_read *read = context;
    if (read->work->place == SPB_DEVICE)
        return gpu_read_through(read->probe->buffer, read->probe->bytes, read->work->stream, error);
    read_on_host(read->probe, read->work->threads);
    return SPB_OK;
}

static spb_status measure_probe(memory_probe *probe, const workload *work, spb_error *error) {
    probe_read read = {.probe = probe, .work = work};
    workload reading = *work;
    reading.once = (callback){.call = read_probe, .context = &read};
    int reads = work->place == SPB_DEVICE ? GPU_READS_PER_TRY : 1;
    double best = INFINITY, microseconds;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        RETURN_IF_FAILED(workload_time(&reading, reads, &microseconds, error));
        best = fmin(best, microseconds / reads);
    }
    probe->gbps = (double)probe->bytes / best * 1e-3;
    probe->threads = work->threads;
    return SPB_OK;
}

spb_status bandwidth_ceiling(memory_probes *probes, const workload *work, double *gbps,
                             spb_error *error) {
    spb_status status = SPB_OK;
    memory_probe *probe = &probes->by_place[work->place];
    if (probe->threads != work->threads) {
        TRY(provide_buffer(probe, work->place, probe_bytes(probes->gpu, work->place), error));
        TRY(measure_probe(probe, work, error));
    }
    *gbps = probe->gbps;
done:
    memory_probes_free_gpu(probes);
    return status;
}

spb_status evict_caches(memory_probes *probes, const workload *work, spb_error *error) {
    memory_probe *probe = &probes->by_place[work->place];
    spb_status status =
        provide_buffer(probe, work->place, probe_bytes(probes->gpu, work->place), error);
    if (status == SPB_NO_MEMORY && work->place == SPB_DEVICE)
        status =
            provide_buffer(probe, SPB_DEVICE, CACHE_MULTIPLE * probes->gpu->cache_bytes, error);
    return status == SPB_OK ? read_probe(&(probe_read){.probe = probe, .work = work}, error)
                            : status;
}

void memory_probes_free_gpu(memory_probes *probes) {
    place_free(SPB_DEVICE, probes->by_place[SPB_DEVICE].buffer);
    probes->by_place[SPB_DEVICE].buffer = NULL;
}

void memory_probes_free(memory_probes *probes) {
    place_free(SPB_HOST, probes->by_place[SPB_HOST].buffer);
    memory_probes_free_gpu(probes);
}
