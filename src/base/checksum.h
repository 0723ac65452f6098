/* Threads can add up this checksum in any order. It serves to notice changes, and is not stored. */
#ifndef BASE_CHECKSUM_H
#define BASE_CHECKSUM_H

#include "base/host_and_device.h"

#include <stdint.h>

/* A term is not linear in the word, because two flipped signs would then cancel. */
ON_HOST_AND_DEVICE static inline uint64_t checksum_term(uint64_t word, uint64_t position) {
    uint64_t bits = (word ^ word >> 32 ^ position * 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 32;
}

#endif
