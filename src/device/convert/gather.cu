#include "device/runtime/launch.cuh"
#include "device/runtime/types.cuh"
#include "device/runtime/untyped.cuh"

extern "C" {
#include "device/convert/gather.h"
}

namespace {

template <typename Real>
__device__ Real add_up(const Real *values, int parts, Indices origins, int64_t next, int64_t end) {
    auto term = [&](int64_t at) {
        Real value = values[(origins[at] - 1) * parts];
        if constexpr (sizeof(Real) == 2)
            return double(float(value));
        else
            return double(value);
    };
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
    else if (origins[at])
        value = from[origins[at] - 1];
    if constexpr (sizeof(Value) > 2)
        value = conjugates ? conjugate_of(value) : value;
    to[at] = value;
}

__global__ void number_from_one(int64_t count, Indices array) {
    if (int64_t at = thread_index(); at < count)
        array.set(at, at + 1);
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

spb_status gpu_number_from_one(spb_index index, void *array, int64_t count, spb_error *error) {
    return launch_over(number_from_one, count, nullptr, error, Indices{array, index});
}
