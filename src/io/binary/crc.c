#include "io/binary/decode.h"

#include <zlib.h>

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 4, STEP = LANES * sizeof(__m128i) };

/*
 * Carry-less multiplication moves each 16 bytes forward by 64, onto the bytes that are there, and
 * leaves the remainder by the polynomial as it was. zlib then sums the last 64.
 */
__attribute__((target("pclmul"))) static uint32_t
crc_by_folding(uint32_t crc, const __m128i *blocks, size_t steps) {
    /* These are x^(512 - 32) and x^(512 + 32) modulo the polynomial, with their bits reversed. */
    const __m128i powers = _mm_set_epi64x(0x1c6e41596, 0x154442bd4);
    __m128i lanes[LANES];
    for (int i = 0; i < LANES; i++)
        lanes[i] = _mm_loadu_si128(blocks++);
    lanes[0] ^= _mm_cvtsi32_si128((int)~crc);
    while (--steps > 0)
#pragma GCC unroll 4
        for (int i = 0; i < LANES; i++)
            lanes[i] = _mm_clmulepi64_si128(lanes[i], powers, 0x00) ^
                       _mm_clmulepi64_si128(lanes[i], powers, 0x11) ^ _mm_loadu_si128(blocks++);
    return (uint32_t)crc32_z(UINT32_MAX, (const Bytef *)lanes, STEP);
}
#endif

uint32_t crc_update(uint32_t crc, const void *bytes, size_t size) {
    size_t folded = 0;
#ifdef __x86_64__
    if (size >= STEP && __builtin_cpu_supports("pclmul")) {
        crc = crc_by_folding(crc, bytes, size / STEP);
        folded = size - size % STEP;
    }
#endif
    return (uint32_t)crc32_z(crc, (const Bytef *)bytes + folded, size - folded);
}
