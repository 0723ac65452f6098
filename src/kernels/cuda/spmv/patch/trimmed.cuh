// The values of the `trimmed` layout: doubles with a code of 4 to 6 bits for their sign and
// exponent, as exponents.h chose. The fraction and the code's lowest bits take 7 bytes.
#pragma once

#include "kernels/cuda/spmv/lane_data.cuh"

struct TrimmedDouble {
    static constexpr int BYTES = 7, HIGH_FRACTION_BITS = FRACTION_BITS - 32;
    uint32_t low, high, code; // Only the fraction's bits of `high` count.

    // A lane's values lie in three parts, of 4, 2 and 1 bytes each, so that all are aligned.
    template <int ITEMS>
    __device__ static void store(uint64_t bits, char *warp_data, int lane, int item) {
        auto locate = [&](int byte) {
            return locate_in_lane(warp_data, lane, ITEMS * BYTES, byte);
        };
        *reinterpret_cast<uint32_t *>(locate(4 * item)) = uint32_t(bits);
        *reinterpret_cast<uint16_t *>(locate(4 * ITEMS + 2 * item)) = uint16_t(bits >> 32);
        *locate(6 * ITEMS + item) = char(bits >> 48);
    }

    template <int ITEMS>
    __device__ static TrimmedDouble load(const LaneData<ITEMS * BYTES> &data, int item,
                                         unsigned high_code_bits) {
        uint32_t high =
            __byte_perm(data.words[ITEMS + item / 2], data.words[(6 * ITEMS + item) / 4],
                        0x410 + item % 2 * 0x22 + item % 4 * 0x100);
        return {data.words[item], high,
                (high >> HIGH_FRACTION_BITS & 15) | high_code_bits << FEWEST_EXPONENT_BITS};
    }
};

struct ExponentTables {
    static constexpr int NO_CODE = 255, PATTERNS = 1 << (64 - FRACTION_BITS);
    uint32_t high_words[1 << MOST_EXPONENT_BITS]; // Each code has its pattern, as in a double.
    uint8_t codes[PATTERNS];                      // Each pattern has its code.

    explicit ExponentTables(const exponent_codes &choice) : high_words() {
        memset(codes, NO_CODE, sizeof codes);
        for (int code = 0; code < 1 << choice.bits; code++) {
            high_words[code] = uint32_t(choice.patterns[code]) << TrimmedDouble::HIGH_FRACTION_BITS;
            codes[choice.patterns[code]] = uint8_t(code);
        }
    }
};

struct ExponentBook {
    int bits; // This is 0 in the other layouts.
    ExponentTables *tables;

    // Puts the code in place of the sign and exponent. Returns false for an exception.
    __device__ bool encode(value_bits value, value_bits *stored_value) const {
        uint64_t code = tables->codes[value.low >> FRACTION_BITS];
        *stored_value = {value.low % (1ull << FRACTION_BITS) | code << FRACTION_BITS, 0};
        return code != ExponentTables::NO_CODE;
    }
};

template <>
struct Decoder<double, TrimmedDouble> {
    static constexpr bool IS_CONSTANT = false, HAS_DICTIONARY = true, HAS_EXCEPTIONS = true;
    static constexpr int BYTES = TrimmedDouble::BYTES;
    const ExponentBook &book;
    void *dictionary;

    __device__ void load_dictionary() const {
        copy_async(static_cast<uint32_t *>(dictionary) + threadIdx.x,
                   book.tables->high_words + threadIdx.x, threadIdx.x < 1u << book.bits);
    }

    __device__ double operator()(TrimmedDouble value) const {
        return __hiloint2double(static_cast<uint32_t *>(dictionary)[value.code] |
                                    value.high % (1u << TrimmedDouble::HIGH_FRACTION_BITS),
                                value.low);
    }
};
