// What the layouts' .cu files share: launches that throw, and the operands of a kernel.
#pragma once

#include "device/runtime/primitives.cuh"
#include "device/runtime/untyped.cuh"
#include "kernels/cuda/common/load.cuh"
#include "kernels/cuda/common/warp.cuh"
#include "kernels/cuda/layout/layout.h"

extern "C" {
#include "device/runtime/small_kernels.h"
#include "matrix/matrix.h"
}

// Each argument is cast to its parameter's type. So an untyped array can stand for a typed one, an
// spb_matrix for a Matrix, and an spb_problem for its Operands or its Output.
template <typename... Parameters, typename... Arguments>
void enqueue(void *stream, void (*kernel)(Parameters...), Grid grid,
             const Arguments &...arguments) {
    spb_error error;
    throw_if_failed(launch(kernel, grid, stream, &error, static_cast<Parameters>(arguments)...),
                    &error);
}

template <auto BODY, typename... Parameters>
__global__ void for_each_index(int64_t count, Parameters... parameters) {
    if (int64_t index = thread_index(); index < count)
        BODY(index, parameters...);
}

template <auto BODY, typename... Parameters>
auto kernel_with_body(void (*)(int64_t, Parameters...)) {
    return for_each_index<BODY, Parameters...>;
}

// A thread calls BODY(index, arguments...) for each index below `count`.
template <auto BODY, typename... Arguments>
void for_each_on(void *stream, int64_t count, const Arguments &...arguments) {
    constexpr int THREADS = 256;
    enqueue(stream, kernel_with_body<BODY>(decltype(BODY){}), {ceil_div(count, THREADS), THREADS},
            count, arguments...);
}

// Builders use the default stream.
template <auto BODY, typename... Arguments>
void for_each(int64_t count, const Arguments &...arguments) {
    for_each_on<BODY>(nullptr, count, arguments...);
}

template <typename Item>
Item download(const Item *item_on_gpu) {
    Item item;
    CHECKED(gpu_copy, &item, item_on_gpu, sizeof item);
    return item;
}

// Turns `count` lengths into `count` + 1 offsets, and returns their total.
inline int64_t lengths_to_offsets(int64_t *array, int64_t count) {
    int64_t total;
    CHECKED(scan_lengths, array, count, &total);
    return total;
}

// Returns BSR's blocks as the entries of a CSR, whose values must not be read.
inline Matrix pattern_of_blocks(const spb_matrix &bsr) {
    Matrix pattern(bsr);
    pattern.rows = ceil_div(bsr.rows, bsr.block);
    pattern.nnz = bsr.stored / bsr.block / bsr.block;
    return pattern;
}

using Counter = unsigned long long;

// Adds to a counter atomically, and returns its earlier count.
__device__ inline int64_t count_up(Counter *counter, int64_t amount = 1) {
    return int64_t(atomicAdd(counter, Counter(amount)));
}

// These are the arrays of CSR or BSR, and x, with their types.
template <typename Value, typename Index>
struct Operands {
    const Index *offsets, *columns;
    const Value *values, *x;

    explicit Operands(const spb_problem &problem)
        : offsets(static_cast<Index *>(problem.a->offsets)),
          columns(static_cast<Index *>(problem.a->col_index)),
          values(static_cast<Value *>(problem.a->values)),
          x(static_cast<const Value *>(problem.x)) {}
};
