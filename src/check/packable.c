#include "check/packable.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "base/value.h"
#include "matrix/matrix.h"

#include <math.h>
#include <string.h>

const char *const packing_names[PACKINGS] = {"const", "dict", "f16",  "bf16", "f32",     "c64",
                                             "exp",   "sym",  "skew", "herm", "skewherm"};

const char *const flaw_names[FLAWS] = {[FLAW_ONE_BIT] = "one odd bit",
                                       [FLAW_EVERY_BIT] = "odd bits",
                                       [FLAW_DIAGONAL] = "a distinct diagonal",
                                       [FLAW_SPECIALS] = "special values",
                                       [FLAW_BOUNDARY] = "boundary rows",
                                       [FLAW_NONE] = "no flaw",
                                       [FLAW_SMALL_CLUSTER] = "a small cluster",
                                       [FLAW_LARGE_CLUSTER] = "a large cluster",
                                       [FLAW_NOISE] = "noise",
                                       [FLAW_NOISY_EDGES] = "noise at the edges"};

/* This many rows have the same kind of noise. */
enum { NOISE_RUN = 128 };
enum { ODD_BIT_PERIOD = 101, SPECIAL_PERIOD = 251, SMALL_CLUSTER = 9, LARGE_CLUSTER = 9000 };

bool packing_suits(packing_kind packing, spb_type type) {
    if (packing == PACKING_F16 || packing == PACKING_BF16)
        return type == SPB_F64 || type == SPB_F32;
    if (packing == PACKING_F32 || packing == PACKING_C64)
        return type == (packing == PACKING_F32 ? SPB_F64 : SPB_C128);
    if (packing == PACKING_EXP)
        return type == SPB_F64;
    return packing < PACKING_HERM || type_is_complex(type);
}

/* Every bit of the significand is in use, and the exponent is within `spread` of 0. */
static spb_scalar random_scalar(uint64_t key, int spread) {
    int exponent = (int)random_below(key, 2, 2 * spread + 1) - spread;
    double re = random_value(key, 0), im = random_value(key, 1);
    return (spb_scalar){ldexp(re + copysign(1, re), exponent) / 1.1,
                        ldexp(im + copysign(1, im), exponent) / 1.1};
}

/* Part 0 of a value is the real one, and part 1 the imaginary. Bit 0 is the lowest. */
static void flip_bit(const spb_matrix *csr, int64_t at, int part, int bit) {
    size_t size = type_size(csr->type), part_size = type_is_complex(csr->type) ? size / 2 : size;
    unsigned char *bytes = (unsigned char *)csr->values + at * size + part * part_size % size;
    bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
}

static void flip_nth_bit(const spb_matrix *csr, int64_t at, int64_t nth) {
    static const struct {
        int significand, sign;
    } bits[TYPE_COUNT] = {[SPB_F64] = {52, 63}, [SPB_F32] = {23, 31}, [SPB_F16] = {10, 15},
                          [SPB_BF16] = {7, 15}, [SPB_C64] = {23, 31}, [SPB_C128] = {52, 63}};
    int count = bits[csr->type].significand + 1, bit = (int)(nth % count);
    flip_bit(csr, at, (int)(nth / count % 2), bit == count - 1 ? bits[csr->type].sign : bit);
}

static spb_scalar special_value(spb_type type, uint64_t key) {
    /* Those after the first SINGLE_RANGE are beyond f32, or subnormal in it. */
    static const double specials[] = {-0.0,    0,        NAN,      INFINITY, -INFINITY,
                                      65504,   65536,    1,        0x1p-24,  0x1p-25,
                                      0x1p100, 0x1p-149, 0x1p-150, 0x1p128};
    enum { SINGLE_RANGE = 11 };
    bool is_double = type == SPB_F64 || type == SPB_C128;
    double value = specials[random_below(key, 4, is_double ? COUNT_OF(specials) : SINGLE_RANGE)];
    return type_is_complex(type) && random_below(key, 5, 2) ? (spb_scalar){1, value}
                                                            : (spb_scalar){value, 0};
}

/* Adds to the bits of a value's real part, which wrap around as an integer's do. */
static void add_to_bits(const spb_matrix *csr, int64_t at, int64_t difference) {
    size_t size = type_size(csr->type), part_size = type_is_complex(csr->type) ? size / 2 : size;
    uint64_t bits = 0;
    memcpy(&bits, (char *)csr->values + at * size, part_size);
    bits += (uint64_t)difference;
    memcpy((char *)csr->values + at * size, &bits, part_size);
}

/*
 * In turn, a run of rows has a few entries that are just within, at or just beyond a limit of the
 * residuals, in either direction. Then one run has a little noise everywhere.
 */
static int64_t noise(bool is_mirrored, uint64_t key, int64_t row, int64_t col) {
    enum { DISTANCES = 3, TURNS = 2 * 2 * DISTANCES };
    int64_t turn = row / NOISE_RUN % (TURNS + 1);
    if (turn == TURNS)
        return random_below(key, 7, 7) - 3;
    if ((is_mirrored && col < row) || random_below(key, 7, 8) > 0)
        return 0;
    bool is_negative = col == row ? random_below(key, 8, 2) : turn / 2 % 2;
    int limit = is_mirrored ? 1 << 7 : turn % 2 ? 1 << 8 : 1 << 14;
    return (limit - 1 + turn / 4) * (is_negative ? -1 : 1);
}

static spb_scalar edge_value(int64_t row) {
    static const double edges[] = {1, -0.5, 0, -0.0, INFINITY, -INFINITY, NAN};
    return (spb_scalar){edges[row / NOISE_RUN % COUNT_OF(edges)], 0};
}

/* The largest numbers would overflow in a sum, and a GPU's atomic adds flush f32's subnormals. */
static int64_t edge_noise(spb_type type, spb_scalar value, uint64_t key) {
    int64_t distance = random_below(key, 7, 4);
    bool is_double = type == SPB_F64 || type == SPB_C128;
    bool is_negative =
        value.re == 0 && !is_double ? true : !isinf(value.re) && random_below(key, 8, 2);
    return is_negative ? -distance : distance;
}

static spb_scalar usual_value(packable kind, uint64_t key) {
    switch (kind.packing) {
    case PACKING_CONST:
    case PACKING_DICT:
        return kind.flaw == FLAW_NONE && kind.packing == PACKING_CONST
                   ? (spb_scalar){1, 0}
                   : (spb_scalar){1.0 / 3, -1.0 / 7};
    case PACKING_F16:
        return value_rounded(SPB_F16, random_scalar(key, 6));
    case PACKING_BF16:
        return value_rounded(SPB_BF16, random_scalar(key, 40));
    case PACKING_F32:
    case PACKING_C64:
        return value_rounded(SPB_C64, random_scalar(key, 3));
    case PACKING_EXP: {
        int pattern = (int)random_below(key, 6, kind.distinct);
        double size = ldexp(1 + fabs(random_value(key, 0)) / 1.1, -pattern / 2);
        return (spb_scalar){pattern % 2 ? -size : size, 0};
    }
    default:
        return random_scalar(key, 3);
    }
}

static spb_scalar mirror_image(spb_scalar value, packing_kind symmetry) {
    bool negates = symmetry == PACKING_SKEW || symmetry == PACKING_SKEWHERM;
    return (spb_scalar){negates ? -value.re : value.re,
                        negates != (symmetry >= PACKING_HERM) ? -value.im : value.im};
}

static void set_entry(packable kind, uint64_t key, const spb_matrix *csr, int64_t row, int64_t at) {
    int64_t col = matrix_col(csr, at);
    bool is_mirrored = kind.packing >= PACKING_SYM;
    uint64_t noise_key = random_bits(~key, at);
    key = random_bits(key, is_mirrored ? min64(row, col) * csr->cols + max64(row, col) : at);
    bool is_special = kind.flaw == FLAW_SPECIALS && random_below(key, 3, SPECIAL_PERIOD) == 0;
    bool is_edge = kind.flaw == FLAW_NOISY_EDGES && (col == row + 1 || row == col + 1);
    spb_scalar value = is_edge      ? edge_value(min64(row, col))
                       : is_special ? special_value(csr->type, key)
                                    : usual_value(kind, key);
    value_set(csr->type, csr->values, at,
              is_mirrored && col < row ? mirror_image(value, kind.packing) : value);
    if ((kind.packing == PACKING_DICT || kind.by_diagonal) && !is_special && !is_edge) {
        int64_t code = kind.by_diagonal ? random_below(col - row, 2 * row / csr->rows, 64)
                                        : random_below(key, 6, kind.distinct);
        int64_t parts = 1 + type_is_complex(csr->type);
        for (int bit = 0; code >> bit; bit++)
            if (code >> bit & 1)
                flip_bit(csr, at, (int)(bit % parts), (int)(bit / parts));
    }
    if (is_edge)
        add_to_bits(csr, at, edge_noise(csr->type, value, noise_key));
    if (kind.flaw == FLAW_NOISE)
        add_to_bits(csr, at, noise(is_mirrored, noise_key, row, col));
    if (kind.flaw == FLAW_EVERY_BIT && at % ODD_BIT_PERIOD == 0)
        flip_nth_bit(csr, at, at / ODD_BIT_PERIOD);
    if (kind.flaw == FLAW_DIAGONAL && row == col)
        value_set(csr->type, csr->values, at, random_scalar(~key, 3));
    if (kind.flaw == FLAW_BOUNDARY && (row < 20 || row % 97 == 0))
        value_set(csr->type, csr->values, at, (spb_scalar){row == col, 0});
}

/* A flaw is hardest to see in the longest row, and breaks a symmetry only off the diagonal. */
static int64_t choose_odd_entry(uint64_t key, const spb_matrix *csr) {
    int64_t longest = 0, length = 1;
    for (int64_t i = 0, from = random_below(key, 0, csr->rows); i < csr->rows; i++) {
        int64_t row = (from + i) % csr->rows;
        if (matrix_row_length(csr, row) > length) {
            longest = row;
            length = matrix_row_length(csr, row);
        }
    }
    int64_t start = matrix_offset(csr, longest), step = random_below(key, 1, length);
    return start + (matrix_col(csr, start + step) == longest ? (step + 1) % length : step);
}

int64_t packable_fill(packable kind, uint64_t key, const spb_matrix *csr) {
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t at = matrix_offset(csr, row); at < matrix_offset(csr, row + 1); at++)
            set_entry(kind, key, csr, row, at);
    int64_t odd = choose_odd_entry(~key, csr);
    if (kind.flaw == FLAW_ONE_BIT)
        flip_bit(csr, odd, (int)random_below(~key, 2, 2), 0);
    int64_t cluster = kind.flaw == FLAW_SMALL_CLUSTER   ? SMALL_CLUSTER
                      : kind.flaw == FLAW_LARGE_CLUSTER ? LARGE_CLUSTER
                                                        : 0;
    for (int64_t at = odd; at < odd + cluster; at++)
        value_set(csr->type, csr->values, at % csr->nnz, random_scalar(random_bits(~key, at), 3));
    return odd;
}
