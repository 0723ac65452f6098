#include "base/memory.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/text.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, WORTH_THREADS = 1 << 20, WORTH_ASKING = 32 << 20 };

spb_status memory_require(double bytes, const char *what, spb_error *error) {
    if (bytes < WORTH_ASKING)
        return SPB_OK;
    double available = machine_available_memory();
    if (bytes <= available)
        return SPB_OK;
    return FAIL(error, SPB_NO_MEMORY, "%s needs %s of memory, but %s is available", what,
                text_bytes(bytes).text, text_bytes(available).text);
}

void *memory_alloc(int64_t count, size_t size, spb_error *error) {
    double needed_bytes = (double)count * (double)size;
    if (memory_require(needed_bytes, "an array", error) != SPB_OK)
        return NULL;
    size_t bytes = (size_t)max64(count, 1) * size;
    bool is_huge = bytes >= 2 * (size_t)HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, is_huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0) {
        error_format(error, "cannot allocate %s of memory", text_bytes(needed_bytes).text);
        return NULL;
    }
    if (is_huge)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

void *memory_zeroed(int64_t count, size_t size, spb_error *error) {
    void *memory = memory_alloc(count, size, error);
    if (memory)
        memory_fill(memory, 0, (size_t)count * size);
    return memory;
}

static size_t thread_start(size_t bytes, int ahead) {
    return (size_t)part_start((int64_t)bytes, omp_get_thread_num() + ahead, omp_get_num_threads());
}

void memory_copy(void *to, const void *from, size_t bytes) {
#pragma omp parallel if (bytes >= WORTH_THREADS)
    {
        size_t start = thread_start(bytes, 0);
        memcpy((char *)to + start, (const char *)from + start, thread_start(bytes, 1) - start);
    }
}

void memory_fill(void *to, int byte, size_t bytes) {
#pragma omp parallel if (bytes >= WORTH_THREADS)
    {
        size_t start = thread_start(bytes, 0);
        memset((char *)to + start, byte, thread_start(bytes, 1) - start);
    }
}

void memory_touch(void *memory, size_t bytes) {
    enum { PAGE = 4096 };
#pragma omp parallel for schedule(static) if (bytes >= 2 * (size_t)HUGE_PAGE)
    for (size_t at = 0; at < bytes; at += PAGE)
        ((char *)memory)[at] = 0;
}
