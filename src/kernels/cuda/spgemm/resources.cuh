// What SpGEMM keeps from one product to the next, as a program's pools would: memory and streams.
#pragma once

#include "kernels/cuda/layout/layout.cuh"
#include "kernels/cuda/spgemm/operands.cuh"

#include <algorithm>
#include <utility>

extern "C" {
#include "base/index.h"
#include "base/text.h"
}

#define CHECKED_CUDA(function, ...) CHECKED(cuda_check, function(__VA_ARGS__), #function)

namespace spgemm {

// GPU memory that only grows, and loses its contents when it does.
class Buffer {
  public:
    Buffer() = default;
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        drop();
    }
    void hold(int64_t least_bytes) {
        if (memory && bytes >= least_bytes)
            return;
        drop();
        CHECKED(gpu_alloc, &memory, least_bytes);
        bytes = least_bytes;
    }
    void drop() {
        gpu_free(std::exchange(memory, nullptr));
        bytes = 0;
    }
    char *data() const {
        return static_cast<char *>(memory);
    }
    int64_t size() const {
        return bytes;
    }

  private:
    void *memory = nullptr;
    int64_t bytes = 0;
};

template <typename Item>
struct Array {
    Item *&pointer;
    int64_t bytes;
};

template <typename Item>
Array<Item> array_of(Item *&pointer, int64_t count) {
    return {pointer, round_up(count * sizeof(Item), 256)};
}

struct WorkspaceShortage : Failure {};

struct Workspace : Buffer {
    // Makes room for the arrays, and sets their pointers.
    template <typename... Items>
    void hold(Array<Items>... arrays) {
        try {
            Buffer::hold((arrays.bytes + ...));
        } catch (const Failure &failure) {
            throw WorkspaceShortage{failure};
        }
        char *start = data();
        ((arrays.pointer = reinterpret_cast<Items *>(start), start += arrays.bytes), ...);
    }
};

// The host's copy of a tally is pinned, so that the GPU writes to it with no staging copy.
class PinnedTally {
  public:
    PinnedTally() {
        CHECKED_CUDA(cudaMallocHost, &tally, sizeof *tally);
    }
    PinnedTally(const PinnedTally &) = delete;
    ~PinnedTally() {
        cudaFreeHost(tally);
    }
    void fetch(const Tally *tally_on_gpu, void *stream) {
        CHECKED_CUDA(cudaMemcpyAsync, tally, tally_on_gpu, offsetof(Tally, tile_entries),
                     cudaMemcpyDeviceToHost, cudaStream_t(stream));
        CHECKED_CUDA(cudaStreamSynchronize, cudaStream_t(stream));
    }
    const Tally *operator->() const {
        return tally;
    }

  private:
    Tally *tally = nullptr;
};

// Runs launches side by side. The last of them stays on the caller's stream.
class SideStreams {
  public:
    SideStreams() = default;
    SideStreams(const SideStreams &) = delete;
    ~SideStreams() {
        for (cudaStream_t stream : streams)
            cudaStreamDestroy(stream);
        if (event)
            cudaEventDestroy(event);
    }
    void fork(void *stream, int launches) {
        main_stream = cudaStream_t(stream);
        side_count = max(launches - 1, 0);
        used_count = 0;
        if (!event)
            CHECKED_CUDA(cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
        for (cudaStream_t side; int(streams.size()) < side_count; streams.push_back(side))
            CHECKED_CUDA(cudaStreamCreateWithFlags, &side, cudaStreamNonBlocking);
        if (side_count > 0)
            CHECKED_CUDA(cudaEventRecord, event, main_stream);
    }
    cudaStream_t next() {
        if (used_count == side_count)
            return main_stream;
        CHECKED_CUDA(cudaStreamWaitEvent, streams[used_count], event);
        return streams[used_count++];
    }
    void join() {
        for (int i = 0; i < used_count; i++) {
            CHECKED_CUDA(cudaEventRecord, event, streams[i]);
            CHECKED_CUDA(cudaStreamWaitEvent, main_stream, event);
        }
    }

  private:
    std::vector<cudaStream_t> streams;
    cudaStream_t main_stream = nullptr;
    cudaEvent_t event = nullptr;
    int side_count = 0, used_count = 0;
};

} // namespace spgemm
