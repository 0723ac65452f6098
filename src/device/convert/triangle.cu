// The GPU's side of matrix/triangle.h. Each entry gets a thread, so that no long row holds it up.
#include "device/runtime/primitives.cuh"
#include "device/runtime/types.cuh"
#include "device/runtime/untyped.cuh"

extern "C" {
#include "device/place.h"
#include "device/runtime/small_kernels.h"
#include "device/triangle.h"
}

namespace {

template <typename Value>
__global__ void find_pivot_fault(int64_t rows, Matrix csr, unsigned long long *fault) {
    int64_t row = thread_index();
    if (row >= rows)
        return;
    int64_t at = csr.first_entry_from(row, row);
    bool is_stored = at < csr.offsets[row + 1] && csr.col_index[at] == row;
    if (!is_stored || is_zero(static_cast<Value *>(csr.values.array)[at]))
        atomicMin(fault, 2 * row + is_stored);
}

__global__ void measure_triangle_rows(int64_t rows, Matrix a, bool is_upper, int64_t *lengths) {
    if (int64_t row = thread_index(); row < rows)
        lengths[row] = 1 + (is_upper ? a.offsets[row + 1] - a.first_entry_from(row, row + 1)
                                     : a.first_entry_from(row, row) - a.offsets[row]);
}

// A row of the triangle starts as the row of A does or, if it is upper, ends as that does.
struct TriangleEntry {
    int64_t row, shift, pivot; // Adding `shift` to a position in the triangle gives that in A.

    __device__ TriangleEntry(const Matrix &a, bool is_upper, const Matrix &t, int64_t at)
        : row(t.row_of(at)), shift(a.offsets[row + is_upper] - t.offsets[row + is_upper]),
          pivot(is_upper ? t.offsets[row] : t.offsets[row + 1] - 1) {}
};

__global__ void take_triangle_columns(int64_t count, Matrix a, bool is_upper, Matrix t) {
    int64_t at = thread_index();
    if (at >= count)
        return;
    TriangleEntry entry(a, is_upper, t, at);
    t.col_index.set(at, at == entry.pivot ? entry.row : a.col_index[at + entry.shift]);
}

template <typename Value>
__device__ Complex<double> as_complex(Value value) {
    if constexpr (std::is_arithmetic_v<Value>)
        return {value, 0};
    else
        return {value.re, value.im};
}

template <typename Value>
__device__ Value from_complex(Complex<double> value) {
    if constexpr (std::is_arithmetic_v<Value>)
        return Value(value.re);
    else
        return {decltype(Value::re)(value.re), decltype(Value::re)(value.im)};
}

__device__ double magnitude_of(Complex<double> value) {
    return value.im == 0 ? fabs(value.re) : hypot(value.re, value.im);
}

template <typename Value>
__global__ void take_triangle_values(int64_t count, Matrix a, triangle_spec spec, Matrix t) {
    int64_t at = thread_index();
    if (at >= count)
        return;
    TriangleEntry entry(a, spec.is_upper, t, at);
    const Value *source = static_cast<Value *>(a.values.array) + entry.shift;
    Value *target = static_cast<Value *>(t.values.array) + at;
    if (at == entry.pivot && spec.diagonal != DIAGONAL_STORED) {
        double pivot = 1;
        if (spec.diagonal == DIAGONAL_DOMINANT)
            for (int64_t other = t.offsets[entry.row]; other < t.offsets[entry.row + 1]; other++)
                pivot += other == at ? 0 : magnitude_of(as_complex(source[other]));
        *target = from_complex<Value>({pivot, 0});
    } else if (spec.diagonal == DIAGONAL_DIVIDED) {
        Complex<double> pivot = as_complex(source[entry.pivot]);
        auto shrink = [size = magnitude_of(pivot)](double part) { return part / size; };
        *target = from_complex<Value>(
            (as_complex(source[at]) * conjugate_of(pivot.map(shrink))).map(shrink));
    } else {
        *target = source[at];
    }
}

// A triangle has no halves.
template <typename Function>
spb_status with_triangle_type(spb_type type, Function function) {
    return with_value_type(type, [&](auto value) { return function(SumOf<decltype(value)>{}); });
}

} // namespace

spb_status gpu_find_pivot_fault(const spb_matrix *csr, uint64_t *fault, void *stream,
                                spb_error *error) {
    RETURN_IF_FAILED(
        CUDA_CALL(error, cudaMemsetAsync, fault, 0xff, sizeof *fault, cudaStream_t(stream)));
    return with_triangle_type(csr->type, [&](auto value) {
        return launch_over(find_pivot_fault<decltype(value)>, csr->rows, stream, error, *csr,
                           reinterpret_cast<unsigned long long *>(fault));
    });
}

spb_status gpu_triangle_take_pattern(const spb_matrix *a, bool is_upper, spb_matrix *t,
                                     spb_error *error) {
    DeviceArray<int64_t> offsets;
    *t = matrix_shaped(a, {SPB_CSR, 0, false}, 0);
    RETURN_IF_FAILED(offsets.alloc(a->rows + 1, error));
    RETURN_IF_FAILED(
        launch_over(measure_triangle_rows, a->rows, nullptr, error, *a, is_upper, offsets.data()));
    RETURN_IF_FAILED(scan_lengths(offsets.data(), a->rows, &t->nnz, error));
    t->stored = t->nnz;
    RETURN_IF_FAILED(device_matrix_alloc(t, error));
    RETURN_IF_FAILED(
        gpu_shift_indices(t->index, t->offsets, SPB_I64, offsets.data(), t->rows + 1, 0, error));
    return launch_over(take_triangle_columns, t->nnz, nullptr, error, *a, is_upper, *t);
}

spb_status gpu_triangle_take_values(const spb_matrix *a, triangle_spec spec, const spb_matrix *t,
                                    void *stream, spb_error *error) {
    return with_triangle_type(t->type, [&](auto value) {
        return launch_over(take_triangle_values<decltype(value)>, t->nnz, stream, error, *a, spec,
                           *t);
    });
}
