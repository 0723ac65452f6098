/*
 * Each instance of a loop gets a VECTOR of LANES sums. The portable instance has one lane. The
 * others use the compiler's vector types, so one source serves every instruction set.
 */
#define VECTOR TYPED(vector)
#define VECTOR_BITS TYPED(vector_bits)
#define INLINE TARGET ALWAYS_INLINE

#if LANES > 1
typedef SUM VECTOR __attribute__((vector_size(LANES * sizeof(SUM))));
typedef LANE_BITS VECTOR_BITS __attribute__((vector_size(sizeof(VECTOR))));

#undef EACH_LANE
#if LANES == 8
#define EACH_LANE ((VECTOR){X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7)})
#else
#define EACH_LANE ((VECTOR){X(0), X(1), X(2), X(3)})
#endif

INLINE VECTOR TYPED(load)(const VALUE *values) {
    VECTOR lanes;
    memcpy(&lanes, values, sizeof lanes);
    return lanes;
}

/* Does for LANES values what STORED does for one. */
INLINE VECTOR TYPED(load_stored)(spb_type storage, const void *values) {
    typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
    typedef uint32_t words __attribute__((vector_size(sizeof(floats))));
    if (storage == FULL_STORAGE)
        return TYPED(load)(values);
    floats singles;
    if (storage == SPB_F32) {
        memcpy(&singles, values, sizeof singles);
    } else {
        uint16_t halves __attribute__((vector_size(LANES * sizeof(uint16_t))));
        memcpy(&halves, values, sizeof halves);
        words bits = __builtin_convertvector(halves, words) << 16;
        if (storage == SPB_F16) { /* This follows f16_to_float. */
            words magnitude = (bits & 0x7fff0000U) >> 3;
            bits = (bits & 0x80000000U) | (words)((floats)magnitude * 0x1p112F) |
                   ((words)((bits & 0x7c000000U) == 0x7c000000U) & 0x7f800000U);
        }
        singles = (floats)bits;
    }
    return __builtin_convertvector(singles, VECTOR);
}

/* Sign-extends LANES integers of 1 or 2 bytes to the width of a lane. */
INLINE VECTOR_BITS TYPED(load_signed)(const void *items, size_t size) {
    VECTOR_BITS words;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        words[lane] = size == 1 ? ((const int8_t *)items)[lane] : ((const int16_t *)items)[lane];
    return words;
}

/* Reads x at LANES columns by scalar loads: the gather instruction took twice as long on Zen 5. */
INLINE VECTOR TYPED(gather)(const VALUE *x, const void *columns, size_t column_size) {
#define X(lane) x[paired_unsigned_at(columns, column_size, lane)]
    return EACH_LANE;
#undef X
}

/* Reads x at LANES columns that are all less than 16. */
INLINE VECTOR TYPED(shuffle)(const VALUE *x, const uint8_t *columns) {
#if LANES == 8 && !defined(__clang__)
    return __builtin_shuffle(TYPED(load)(x), TYPED(load)(x + LANES),
                             TYPED(load_signed)(columns, 1));
#else
    return TYPED(gather)(x, columns, 1);
#endif
}

/* Gathers from x, and adds `terms` to y at the same columns one by one, since those may repeat. */
INLINE VECTOR TYPED(gather_and_add)(const VALUE *x, SUM *y, const void *columns, size_t column_size,
                                    VECTOR terms) {
    SUM factors[LANES];
    UNROLLED
    for (int first = 0; first < LANES; first += 2) {
        size_t pair = unsigned_at(columns, 2 * column_size, first / 2);
        OPAQUE(pair);
        UNROLLED
        for (int lane = first; lane < first + 2; lane++) {
            size_t column = half_of_pair(pair, column_size, lane);
            factors[lane] = x[column];
            OPAQUE(column); /* Otherwise GCC keeps all the addresses, and spills them. */
            SUM sum = y[column] + terms[lane];
            OPAQUE(column);
            y[column] = sum;
        }
    }
#define X(lane) factors[lane]
    return EACH_LANE;
#undef X
}

/* Keeps those of the lanes from `first` on that come before `count`, which is 0 to 8. Others
 * become 0, even if they hold NaN. */
INLINE VECTOR TYPED(keep_lanes)(VECTOR terms, int64_t first, int64_t count) {
#if F64_LANES == 8 /* AVX-512 applies the mask within the instruction that made the terms. */
    static const __mmask8 masks[9] = {0, 1, 3, 7, 15, 31, 63, 127, 255};
    (void)first;
    return _Generic((SUM)0, float
                    : _mm256_maskz_mov_ps, default
                    : _mm512_maskz_mov_pd)(masks[count], terms);
#else
    _Alignas(LINE_BYTES) static const LANE_BITS masks[9][8] = {{0},
                                                               {-1},
                                                               {-1, -1},
                                                               {-1, -1, -1},
                                                               {-1, -1, -1, -1},
                                                               {-1, -1, -1, -1, -1},
                                                               {-1, -1, -1, -1, -1, -1},
                                                               {-1, -1, -1, -1, -1, -1, -1},
                                                               {-1, -1, -1, -1, -1, -1, -1, -1}};
    VECTOR_BITS mask;
    memcpy(&mask, &masks[count][first], sizeof mask);
    return (VECTOR)((VECTOR_BITS)terms & mask);
#endif
}

INLINE SUM TYPED(total)(VECTOR terms) {
    SUM four_sums
        __attribute__((vector_size(4 * sizeof(SUM)))) = {terms[0], terms[1], terms[2], terms[3]};
#if LANES == 8
    four_sums += (__typeof__(four_sums)){terms[4], terms[5], terms[6], terms[7]};
#endif
    SUM two_sums __attribute__((vector_size(2 * sizeof(SUM)))) = {four_sums[0], four_sums[1]};
    two_sums += (__typeof__(two_sums)){four_sums[2], four_sums[3]};
    return two_sums[0] + two_sums[1];
}

INLINE VECTOR TYPED(add_pairs)(VECTOR a, VECTOR b) {
#if LANES == 8
    return (VECTOR){a[0], a[2], a[4], a[6], b[0], b[2], b[4], b[6]} +
           (VECTOR){a[1], a[3], a[5], a[7], b[1], b[3], b[5], b[7]};
#else
    return (VECTOR){a[0], a[2], b[0], b[2]} + (VECTOR){a[1], a[3], b[1], b[3]};
#endif
}

/* Lane i of the result is the sum of terms[i]'s lanes. The tree of sums overwrites `terms`. */
INLINE VECTOR TYPED(totals)(VECTOR *terms) {
    UNROLLED
    for (size_t i = 0; i < LANES - 1; i++)
        terms[i] = TYPED(add_pairs)(terms[2 * i % LANES], terms[(2 * i + 1) % LANES]);
    return terms[LANES - 2];
}
#else
typedef SUM VECTOR;

INLINE VECTOR TYPED(load)(const VALUE *values) {
    return WIDEN(*values);
}

INLINE VECTOR TYPED(load_stored)(spb_type storage, const void *values) {
    return STORED(storage, values, 0);
}

INLINE VECTOR TYPED(gather)(const VALUE *x, const void *columns, size_t column_size) {
    return WIDEN(x[unsigned_at(columns, column_size, 0)]);
}

INLINE VECTOR TYPED(shuffle)(const VALUE *x, const uint8_t *columns) {
    return WIDEN(x[*columns]);
}

INLINE VECTOR TYPED(gather_and_add)(const VALUE *x, SUM *y, const void *columns, size_t column_size,
                                    VECTOR terms) {
    y[unsigned_at(columns, column_size, 0)] += terms;
    return TYPED(gather)(x, columns, column_size);
}

INLINE VECTOR TYPED(keep_lanes)(VECTOR terms, int64_t first, int64_t count) {
    return count > first ? terms : 0;
}

INLINE SUM TYPED(total)(VECTOR terms) {
    return terms;
}
#endif

INLINE const void *TYPED(stored_at)(spb_type storage, const void *values, int64_t at) {
    return (const char *)values +
           at * (storage == FULL_STORAGE ? sizeof(VALUE) : type_size(storage));
}

INLINE void TYPED(update)(SUM *y, SUM sum, SUM alpha, SUM beta) {
    *y = beta == 0 ? alpha * sum : alpha * sum + beta * *y;
}

INLINE void TYPED(update_lanes)(SUM *y, VECTOR sums, SUM alpha, SUM beta) {
    VECTOR result = alpha * sums, old_y;
    if (beta != 0) {
        memcpy(&old_y, y, sizeof old_y);
        result += beta * old_y;
    }
    memcpy(y, &result, sizeof result);
}
