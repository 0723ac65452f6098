// The value and index types as kernels see them, and the step from run-time tags to templates.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>
#include <type_traits>

extern "C" {
#include "base/value.h"
}

template <typename Real>
struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;

    friend __device__ Complex operator+(Complex a, Complex b) {
        return {a.re + b.re, a.im + b.im};
    }
    friend __device__ Complex operator*(Complex a, Complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    __device__ void operator+=(Complex other) {
        *this = *this + other;
    }
    template <typename Function>
    __device__ Complex map(Function function) const {
        return {function(re), function(im)};
    }
};

template <typename Number>
__device__ Number conjugate_of(Number number) {
    if constexpr (std::is_arithmetic_v<Number>)
        return number;
    else
        return {number.re, -number.im};
}

template <typename Number>
__device__ Number negated(Number number) {
    if constexpr (std::is_arithmetic_v<Number>)
        return -number;
    else
        return {-number.re, -number.im};
}

template <typename Number>
__device__ bool is_zero(Number number) {
    if constexpr (std::is_arithmetic_v<Number>)
        return number == 0;
    else
        return number.re == 0 && number.im == 0;
}

template <typename Sum>
__device__ void add_atomically(Sum *sum, Sum term) {
    if constexpr (std::is_arithmetic_v<Sum>) {
        atomicAdd(sum, term);
    } else {
        atomicAdd(&sum->re, term.re);
        atomicAdd(&sum->im, term.im);
    }
}

// This is the type of y, and of products and their sums.
template <typename Value>
using SumOf = std::conditional_t<sizeof(Value) == 2, float, Value>;

template <typename Stored, typename Value>
__device__ SumOf<Value> product(Stored a, Value x) {
    return SumOf<Value>(SumOf<Stored>(a)) * SumOf<Value>(x);
}

template <typename Sum>
Sum from_scalar(spb_scalar scalar) {
    if constexpr (std::is_floating_point_v<Sum>)
        return Sum(scalar.re);
    else
        return {decltype(Sum::re)(scalar.re), decltype(Sum::re)(scalar.im)};
}

// An Output stores y = alpha sum + beta y, where y is not read if beta is 0.
template <typename Sum>
struct Output {
    Sum *y;
    Sum alpha, beta;
    bool reads_y;

    explicit Output(const spb_problem &problem)
        : y(static_cast<Sum *>(problem.y)), alpha(from_scalar<Sum>(problem.alpha)),
          beta(from_scalar<Sum>(problem.beta)), reads_y(!scalar_is_zero(problem.beta)) {}

    // With `leaves_cache`, y is marked to leave the L2 early, which makes room for x.
    __device__ void store(int64_t row, Sum sum, [[maybe_unused]] bool leaves_cache = false) const {
        sum = alpha * sum;
        if (reads_y)
            sum += beta * y[row];
        if constexpr (std::is_arithmetic_v<Sum>)
            if (leaves_cache)
                return __stcs(y + row, sum);
        y[row] = sum;
    }
};

// Calls `function` with a zero of the type.
template <typename Function>
auto with_value_type(spb_type type, Function function) {
    switch (type) {
    case SPB_F32:
        return function(float{});
    case SPB_F16:
        return function(__half{});
    case SPB_BF16:
        return function(__nv_bfloat16{});
    case SPB_C64:
        return function(Complex<float>{});
    case SPB_C128:
        return function(Complex<double>{});
    default:
        return function(double{});
    }
}

// Calls `function` with a zero of the value type, and one of a storage that is the same or narrows
// a real type.
template <typename Function>
auto with_storage(spb_type type, spb_type storage, Function function) {
    return with_value_type(type, [&](auto value) {
        if constexpr (std::is_floating_point_v<decltype(value)>) {
            if (storage == SPB_F32)
                return function(value, float{});
            if (storage == SPB_F16)
                return function(value, __half{});
            if (storage == SPB_BF16)
                return function(value, __nv_bfloat16{});
        }
        return function(value, value);
    });
}

// Calls `function` with a zero of the matrix's value type and one of its index type.
template <typename Function>
auto with_types(const spb_matrix &matrix, Function function) {
    return with_value_type(matrix.type, [&](auto value) {
        return matrix.index == SPB_I32 ? function(value, int32_t{}) : function(value, int64_t{});
    });
}
