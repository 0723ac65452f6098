// A pass is one reading of the matrix, which serves some of the columns of x and y.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

extern "C" {
#include "kernels/cuda/spmm/estimates.h"
}

namespace spmm {

template <typename Value>
constexpr int WIDE = WIDE_BYTES / sizeof(Value);

constexpr int COLUMNS_AT_ONCE = 4; // A lane takes at most this many columns of a column-major x.

// Every lane gets the total of the lanes that differ from it only in the bits `low` to `high` - 1.
template <typename Sums>
__device__ Sums sum_across_groups(Sums sums, int low, int high) {
#pragma unroll 1
    for (int bit = 1 << low; bit < 1 << high; bit *= 2)
        sums +=
            shuffle_parts(sums, [=](auto part) { return __shfl_xor_sync(ALL_LANES, part, bit); });
    return sums;
}

// A group is the lanes that share a row, with one chunk each. Returns the logarithm of its size.
__host__ __device__ inline int group_bits(int columns, int per_lane) {
    int bits = 0;
    while (1 << bits < WARP && per_lane << bits < columns)
        bits++;
    return bits;
}

struct DenseOperand {
    void *values;
    int64_t row_step, column_step; // These count values.
    bool is_wide;                  // Whole chunks of WIDE_BYTES can be loaded and stored.
};

struct Pass {
    spb_type type;
    void *values; // These are the matrix's own values, which an update may move.
    DenseOperand x, y;
    int columns;
    spb_scalar alpha, beta;
    void *partials;    // The subrows of split rows leave their sums here.
    int partials_step; // A row of `partials` has this many values.
    void *stream;
};

// Calls `run` with each `width` columns of a pass. The width must be whole chunks.
template <typename Run>
void for_each_panel(Pass pass, int width, Run run) {
    size_t x_size = type_size(pass.type), y_size = type_size(type_of_result(pass.type));
    auto advance = [&](void *&array, size_t step) {
        array = array ? static_cast<char *>(array) + width * step : nullptr;
    };
    for (int columns_left = pass.columns; columns_left > 0; columns_left -= width) {
        pass.columns = columns_left < width ? columns_left : width;
        run(pass);
        advance(pass.x.values, x_size);
        advance(pass.y.values, y_size * pass.y.column_step);
        advance(pass.partials, y_size);
    }
}

// Computes the address in one instruction. Written in C++ or as mad.wide, it takes three.
__device__ inline char *row_address(const void *first, uint32_t row, uint32_t row_bytes) {
    char *address;
    asm("{.reg .b32 low, high; mov.b64 {low, high}, %3; mad.lo.cc.u32 low, %1, %2, low;"
        "madc.hi.u32 high, %1, %2, high; mov.b64 %0, {low, high};}"
        : "=l"(address)
        : "r"(row), "r"(row_bytes), "l"(first));
    __builtin_assume(__isGlobal(address));
    return address;
}

// Reads a row-major x.
template <typename Value>
struct DenseInput {
    static constexpr bool IS_ROW_MAJOR = true;
    const char *values;
    uint32_t row_bytes;

    DenseInput() = default;
    explicit DenseInput(const Pass &pass)
        : values(static_cast<char *>(pass.x.values)),
          row_bytes(uint32_t(pass.x.row_step * sizeof(Value))) {}

    __device__ DenseInput from_column(int column) const {
        DenseInput input = *this;
        input.values += column * int(sizeof(Value));
        return input;
    }
    __device__ const char *address(uint32_t row) const {
        return row_address(values, row, row_bytes);
    }
    template <int COUNT>
    __device__ Chunk<Value, COUNT> load(uint32_t row, bool predicate = true) const {
        return load_cached(reinterpret_cast<const Chunk<Value, COUNT> *>(address(row)), predicate);
    }
};

// Reads COUNT columns of x a value at a time. Columns beyond the last repeat the last.
template <typename Value, int COUNT>
struct ColumnInput {
    static constexpr bool IS_ROW_MAJOR = false;
    const Value *columns[COUNT];
    uint32_t row_bytes;

    __device__ ColumnInput(const DenseOperand &x, int first, int end)
        : row_bytes(uint32_t(x.row_step * sizeof(Value))) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            columns[i] = static_cast<Value *>(x.values) + min(first + i, end - 1) * x.column_step;
    }
    template <int>
    __device__ Chunk<Value, COUNT> load(uint32_t row, bool predicate) const {
        Chunk<Value, COUNT> chunk;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            chunk[i] = load_cached(
                reinterpret_cast<Value *>(row_address(columns[i], row, row_bytes)), predicate);
        return chunk;
    }
};

// Stores y = alpha sums + beta y, where y is not read if beta is 0.
template <typename Sum>
struct DenseOutput {
    DenseOperand y;
    uint32_t row_bytes;
    Sum alpha, beta;
    bool reads_y;
    int columns, partials_step;
    Sum *partials;

    explicit DenseOutput(const Pass &pass)
        : y(pass.y), row_bytes(uint32_t(y.row_step * sizeof(Sum))),
          alpha(from_scalar<Sum>(pass.alpha)), beta(from_scalar<Sum>(pass.beta)),
          reads_y(!scalar_is_zero(pass.beta)), columns(pass.columns),
          partials_step(pass.partials_step), partials(static_cast<Sum *>(pass.partials)) {}

    template <int COUNT>
    __device__ void store(uint32_t row, int column, Chunk<Sum, COUNT> sums) const {
        Sum *first = reinterpret_cast<Sum *>(row_address(y.values, row, row_bytes));
        sums = sums.map([&](Sum sum) { return alpha * sum; });
        if (y.is_wide) {
            auto *chunk = reinterpret_cast<Chunk<Sum, COUNT> *>(first + column);
            if (reads_y)
                sums.add_product(beta, Chunk<Sum, COUNT>(*chunk));
            return store_streaming(chunk, sums);
        }
        first += column * y.column_step;
#pragma unroll
        for (int i = 0; i < COUNT; i++, first += y.column_step)
            if (column + i < columns)
                *first = reads_y ? sums[i] + beta * *first : sums[i];
    }

    template <int COUNT>
    __device__ Chunk<Sum, COUNT> &partial(uint32_t row, int column) const {
        return *reinterpret_cast<Chunk<Sum, COUNT> *>(
            partials + uint64_t(row) * uint32_t(partials_step) + column);
    }

  private:
    // y is marked to leave the L2 first, which makes room for x.
    template <typename Item>
    static __device__ void store_streaming(Item *target, Item item) {
        if constexpr (sizeof(Item) < WIDE_BYTES) {
            *target = item;
        } else {
            uint4 words[sizeof(Item) / WIDE_BYTES];
            memcpy(words, &item, sizeof item);
#pragma unroll
            for (unsigned i = 0; i < sizeof(Item) / WIDE_BYTES; i++)
                __stcs(reinterpret_cast<uint4 *>(target) + i, words[i]);
        }
    }
};

// Calls `function` with a zero of the value type, and the size of a lane's chunk as a constant.
template <typename Function>
auto with_chunk(spb_type type, bool is_wide, Function function) {
    with_value_type(type, [&](auto value) {
        return is_wide ? function(value, std::integral_constant<int, WIDE<decltype(value)>>{})
                       : function(value, std::integral_constant<int, 1>{});
    });
}

} // namespace spmm
