// Encodes values on the GPU as packing.h chose, and decodes them in the kernels.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

// A kernel takes the type of a stored value as a template argument: one of these, or Value itself.
struct Constant {};
struct DictionaryCode {
    uint8_t code;
};
struct alignas(2) AnyHalf { // One kernel serves both f16 and bf16.
    uint16_t bits;
};
template <typename Value>
using SingleOf = std::conditional_t<sizeof(Value) == 16, Complex<float>, float>;

// Calls `function` with a zero of the value type, and one of the type that `coding` stores.
template <typename Function>
auto with_coding(spb_type type, value_coding coding, Function function) {
    return with_value_type(type, [&](auto value) {
        using Value = decltype(value);
        if (coding == CODING_CONSTANT)
            return function(value, Constant{});
        if (coding == CODING_DICTIONARY)
            return function(value, DictionaryCode{});
        if constexpr (std::is_floating_point_v<Value>)
            if (coding == CODING_F16 || coding == CODING_BF16)
                return function(value, AnyHalf{});
        if constexpr (std::is_same_v<Value, double> || sizeof(Value) == 16)
            if (coding == CODING_SINGLE)
                return function(value, SingleOf<Value>{});
        return function(value, value);
    });
}

template <typename Target, typename Source>
__device__ Target same_bits_as(Source source) {
    Target target = {};
    memcpy(static_cast<void *>(&target), &source,
           sizeof(Target) < sizeof(Source) ? sizeof(Target) : sizeof(Source));
    return target;
}

template <typename Value>
constexpr bool TAKES_RESIDUALS = sizeof(Value) > 2;

// Gives a value back from its base and its residual, as residual.h defines that.
template <typename Value, typename Residual>
__device__ Value plus_residual(Value base, [[maybe_unused]] Residual residual) {
    if constexpr (std::is_same_v<Value, double>)
        return same_bits_as<double>(same_bits_as<uint64_t>(base) + residual);
    else if constexpr (std::is_same_v<Value, float>)
        return same_bits_as<float>(same_bits_as<uint32_t>(base) + residual);
    else if constexpr (TAKES_RESIDUALS<Value>)
        return {plus_residual(base.re, residual), base.im};
    else
        return base;
}

// A codebook is a coding with its constant or dictionary, as the GPU holds it.
struct Codebook {
    static constexpr int CELLS = 2048, CODE_OF_ONE = DICTIONARY_SIZE;
    value_coding coding;
    spb_type type;
    value_bits constant, one;
    value_bits *dictionary; // The dictionary holds 1 at CODE_OF_ONE.
    uint8_t *cells;         // This is a hash table of codes, in which CODE_OF_ONE is an empty cell.
    bool is_storage;        // The values were rounded to the coding, so even NaN is no exception.

    static __host__ __device__ unsigned first_cell(value_bits value) {
        return unsigned(VALUE_HASH(value) >> 32) % CELLS;
    }

    // Returns false for an exception, and then `stored_value` is undefined.
    __device__ bool encode(value_bits value, value_bits *stored_value) const {
        *stored_value = value;
        if (coding == CODING_FULL)
            return true;
        if (coding == CODING_CONSTANT)
            return value == constant;
        if (coding == CODING_DICTIONARY)
            return look_up(value, stored_value);
        if (type == SPB_C128) {
            auto parts = same_bits_as<Complex<double>>(value);
            Complex<float> single = {float(parts.re), float(parts.im)};
            *stored_value = same_bits_as<value_bits>(single);
            return same_bits_as<value_bits>(Complex<double>{single.re, single.im}) == value;
        }
        float single =
            type == SPB_F64 ? float(same_bits_as<double>(value)) : same_bits_as<float>(value);
        *stored_value = coding == CODING_F16 ? same_bits_as<value_bits>(__half(single))
                        : coding == CODING_BF16
                            ? value_bits{same_bits_as<uint32_t>(single) >> 16, 0}
                            : same_bits_as<value_bits>(single);
        float round_trip = coding == CODING_SINGLE ? single : widen(uint16_t(stored_value->low));
        return is_storage ||
               value == (type == SPB_F64 ? same_bits_as<value_bits>(double(round_trip))
                                         : same_bits_as<value_bits>(round_trip));
    }

    __device__ value_bits stored_one() const {
        value_bits stored_value = {CODE_OF_ONE, 0};
        if (coding != CODING_DICTIONARY)
            encode(one, &stored_value);
        return stored_value;
    }

    __device__ float widen(uint16_t half) const {
        return coding == CODING_BF16 ? same_bits_as<float>(uint32_t(half) << 16)
                                     : float(same_bits_as<__half>(half));
    }

  private:
    __device__ bool look_up(value_bits value, value_bits *stored_value) const {
        for (unsigned cell = first_cell(value); cells[cell] != CODE_OF_ONE;
             cell = (cell + 1) % CELLS)
            if (dictionary[cells[cell]] == value) {
                *stored_value = {cells[cell], 0};
                return true;
            }
        return false;
    }
};

// Allocates the arrays that `memory` has reserved, so that a dictionary needs no allocation more.
Codebook allocate_with_codebook(const matrix_survey &survey, Arena &memory);

// Gives stored values back in a kernel.
template <typename Value, typename Stored>
struct Decoder {
    using Sum = SumOf<Value>;
    static constexpr bool IS_CONSTANT = std::is_same_v<Stored, Constant>,
                          HAS_DICTIONARY = std::is_same_v<Stored, DictionaryCode>,
                          HAS_EXCEPTIONS = !std::is_same_v<Stored, Value>;
    static constexpr int BYTES = IS_CONSTANT ? 0 : sizeof(Stored);
    static constexpr int SHARED_VALUES = HAS_DICTIONARY ? DICTIONARY_SIZE + 1 : 0;
    const Codebook &book;
    Sum *dictionary; // The dictionary takes SHARED_VALUES of shared memory.

    // The whole block loads the dictionary, which has arrived after the next barrier.
    __device__ void load_dictionary() const {
        for (int code = threadIdx.x; code < SHARED_VALUES; code += blockDim.x)
            dictionary[code] = Sum(load_cached(reinterpret_cast<Value *>(book.dictionary + code)));
    }

    __device__ Sum operator()([[maybe_unused]] Stored stored_value) const {
        if constexpr (IS_CONSTANT)
            return Sum(same_bits_as<Value>(book.constant));
        else if constexpr (HAS_DICTIONARY)
            return dictionary[stored_value.code];
        else if constexpr (std::is_same_v<Stored, AnyHalf>)
            return book.widen(stored_value.bits);
        else if constexpr (std::is_arithmetic_v<Sum>)
            return Sum(stored_value);
        else
            return {stored_value.re, stored_value.im};
    }
};
