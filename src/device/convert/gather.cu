// The GPU's side of a value map. A thread gathers each value, so duplicates need no atomics.
#include "device/runtime/launch.cuh"
#include "device/runtime/types.cuh"
#include "device/runtime/untyped.cuh"

extern "C" {
#include "device/value_map.h"
}

namespace {

// Sums in double precision. `parts` is the distance between values: 2 for a part of complex ones.
template <typename Real>
__device__ Real add_up(const Real *values, int parts, Indices origins, int64_t next, int64_t end) {
    auto term = [&](int64_t at) { return double(SumOf<Real>(values[(origins[at] - 1) * parts])); };
    double sum = term(next);
    while (++next < end)
        sum += term(next);
    return Real(sum);
}

template <typename Real>
__device__ Real sum_origins(const Real *values, Indices origins, int64_t first, int64_t end) {
    return add_up(values, 1, origins, first, end);
}

template <typename Real>
__device__ Complex<Real> sum_origins(const Complex<Real> *values, Indices origins, int64_t first,
                                     int64_t end) {
    return {add_up(&values->re, 2, origins, first, end),
            add_up(&values->im, 2, origins, first, end)};
}

template <typename Value>
__global__ void gather(int64_t count, Indices origins, Indices starts, bool conjugates, Value *to,
                       const Value *from) {
    int64_t at = thread_index();
    if (at >= count)
        return;
    Value value = {};
    if (starts.array)
        value = sum_origins(from, origins, starts[at], starts[at + 1]);
    else if (!origins.array)
        value = from[at];
    else if (origins[at])
        value = from[origins[at] - 1];
    if constexpr (sizeof(Value) > 2)
        value = conjugates ? conjugate_of(value) : value;
    to[at] = value;
}

template <typename Real>
__device__ bool is_finite(Real value) {
    return isfinite(SumOf<Real>(value));
}

template <typename Real>
__device__ bool is_finite(Complex<Real> value) {
    return isfinite(value.re) && isfinite(value.im);
}

template <typename Value>
__global__ void find_overflowing_sum(int64_t count, Indices origins, Indices starts,
                                     const Value *values, int64_t *origin) {
    int64_t at = thread_index();
    if (at >= count || is_finite(sum_origins(values, origins, starts[at], starts[at + 1])))
        return;
    for (int64_t term = starts[at]; term < starts[at + 1]; term++)
        if (!is_finite(values[origins[term] - 1]))
            return;
    *origin = origins[starts[at]];
}

} // namespace

spb_status gpu_gather(const value_map *map, spb_type type, bool conjugates, void *to,
                      const void *from, void *stream, spb_error *error) {
    return with_value_type(type, [&](auto value) {
        using Value = decltype(value);
        return launch_over(gather<Value>, map->count, stream, error,
                           Indices{map->origins, map->index}, Indices{map->starts, map->index},
                           conjugates, static_cast<Value *>(to), static_cast<const Value *>(from));
    });
}

spb_status gpu_find_overflowing_sum(const value_map *map, spb_type type, const void *values,
                                    int64_t *origin, void *stream, spb_error *error) {
    RETURN_IF_FAILED(
        CUDA_CALL(error, cudaMemsetAsync, origin, 0, sizeof *origin, cudaStream_t(stream)));
    return with_value_type(type, [&](auto value) {
        using Value = decltype(value);
        return launch_over(find_overflowing_sum<Value>, map->count, stream, error,
                           Indices{map->origins, map->index}, Indices{map->starts, map->index},
                           static_cast<const Value *>(values), origin);
    });
}
