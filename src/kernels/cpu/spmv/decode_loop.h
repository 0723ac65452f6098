/* tuned_loop.h includes this template, which turns a stream's `values` into vectors. */

/* Returns the values at `bases` with these signs flipped, plus their residuals if there are any. */
INLINE VECTOR TYPED(load_adjusted)(const VALUE *bases, value_bits flipped_signs,
                                   const char *residuals, int64_t lane, size_t residual_size) {
#if LANES > 1
    typedef __typeof__(_Generic((SUM)0, float : (uint32_t)0, default : (uint64_t)0)) word;
    typedef word words __attribute__((vector_size(sizeof(VECTOR))));
    words bits = (words)TYPED(load)(bases + lane) ^ (word)flipped_signs.low;
    if (residuals)
        bits += (words)TYPED(load_signed)(residuals + lane * residual_size, residual_size);
    return (VECTOR)bits;
#else
    VALUE value;
    value_bits bits = {0};
    memcpy(&bits, bases + lane, sizeof value);
    bits = (value_bits){bits.low ^ flipped_signs.low, bits.high ^ flipped_signs.high};
    if (residuals) {
        uint64_t sum = bits.low + (residual_size == 1 ? ((const int8_t *)residuals)[lane]
                                                      : ((const int16_t *)residuals)[lane]);
        bool is_double = sizeof(__real__ value) == sizeof(double);
        bits.low = is_double ? sum : (bits.low >> 32 << 32) | (uint32_t)sum;
    }
    memcpy(&value, &bits, sizeof value);
    return WIDEN(value);
#endif
}

/* Returns the values of the cursor's step, from `lane` on. `decoding` is the loop's copy. */
INLINE VECTOR TYPED(decode)(const chunk_cursor *cursor, int64_t lane, value_decoding decoding) {
    const VALUE *dictionary = cursor->decoder.dictionary;
    const char *values = cursor->values;
    if (decoding <= DECODE_MIRROR)
        return TYPED(load)((const VALUE *)values + lane);
    if (decoding == DECODE_ANY)
        decoding = cursor->decoder.decoding;
    if (decoding == DECODE_STEPS)
        return TYPED(load_adjusted)(dictionary + unsigned_at(values, 4, 0) * CHUNK_LANES,
                                    (value_bits){0}, cursor->decoder.residuals, lane,
                                    STEP_RESIDUAL_BYTES);
    if (decoding == DECODE_CODES)
        return TYPED(gather)(dictionary, values + lane, 1);
    if (decoding == DECODE_CONSTANT)
        return WIDEN(*dictionary) - (VECTOR){0};
    values += lane * cursor->decoder.item_size;
#if LANES == 1
    if (!HAS_STORAGES)
        return (SUM)(*(const float complex *)values);
#endif
    spb_type storage = cursor->decoder.storage;
    if (storage == FULL_STORAGE)
        __builtin_unreachable();
    return TYPED(load_stored)(storage, values);
}

/* Returns the transposed entries of those that `decode` gives. */
INLINE VECTOR TYPED(decode_transposed)(const chunk_cursor *cursor, int64_t lane) {
    return TYPED(load_adjusted)((const VALUE *)cursor->values, cursor->decoder.flipped_signs,
                                cursor->decoder.residuals, lane, MIRROR_RESIDUAL_BYTES);
}

/* Moves the cursor's values past a step of `count` entries. */
INLINE void TYPED(pass_values)(chunk_cursor *cursor, int64_t count, value_decoding decoding) {
    value_decoder *decoder = &cursor->decoder;
    bool is_full = decoding <= DECODE_MIRROR;
    bool has_steps = (decoding == DECODE_ANY ? decoder->decoding : decoding) == DECODE_STEPS;
    if (!has_steps)
        prefetch_all_ahead(cursor->values, is_full ? CHUNK_LANES * sizeof(VALUE) : 1);
    cursor->values +=
        has_steps ? 4 : count * (is_full ? sizeof(VALUE) : (size_t)decoder->item_size);
    if ((has_steps || decoding == DECODE_MIRROR) && decoder->residuals) {
        prefetch_ahead(decoder->residuals);
        decoder->residuals += count * (has_steps ? STEP_RESIDUAL_BYTES : MIRROR_RESIDUAL_BYTES);
    }
}
