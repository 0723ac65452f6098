/*
 * Finds the type of a PETSc file's values. Their width follows from where they end. Each width has
 * a usual type, and a rival that gives a file of the same length. The usual type is read if the
 * values rule the rival out, and otherwise the file is refused.
 *
 * The evidence is in pairs of neighbouring floats. If both are numbers of the matrix, they have
 * like magnitudes. If they are the halves of one wider number, the second is the end of its
 * fraction, and so is zero or has a random exponent.
 */
#include "base/arithmetic.h"
#include "io/petsc/petsc.h"

#include <math.h>

static const petsc_scalar scalars[] = {[SCALAR_F32] = {{NUMBER_FLOAT, 4, true}, 1},
                                       [SCALAR_F64] = {{NUMBER_FLOAT, 8, true}, 1},
                                       [SCALAR_C64] = {{NUMBER_FLOAT, 4, true}, 2},
                                       [SCALAR_C128] = {{NUMBER_FLOAT, 8, true}, 2},
                                       [SCALAR_F128] = {{NUMBER_QUADRUPLE, 16, true}, 1}};

static int value_bytes(scalar_choice type) {
    return scalars[type].parts * scalars[type].part.size;
}

static int64_t values_end(const petsc_file *input, scalar_choice type) {
    return input->values_at + input->header[ENTRIES] * value_bytes(type);
}

/* The values end where another object starts, or else with the file. */
static scalar_choice usual_type(const petsc_file *input) {
    static const scalar_choice types[] = {SCALAR_F64, SCALAR_F32, SCALAR_C128};
    for (int i = 0; i < COUNT_OF(types); i++) {
        int64_t class_id = petsc_integer_at(input, values_end(input, types[i]));
        if (class_id >= FIRST_CLASS && class_id <= LAST_CLASS)
            return types[i];
    }
    for (int i = 0; i < COUNT_OF(types); i++)
        if (values_end(input, types[i]) == input->file.size)
            return types[i];
    return SCALAR_AUTO;
}

enum { SAMPLE_RUNS = 32, RUN_PAIRS = 64 };

/* A census describes the first and second floats of sampled pairs. Zeros are not counted. */
typedef struct {
    int firsts;
    double smallest_first, largest_first;
    uint64_t first_bits; /* These are the bits that are set in any first, as a double. */
    int like_seconds, unlike_seconds; /* A like one is near the range of the firsts. */
    int twos; /* These like seconds are 2 or -2, which also ends a double that was once a float. */
} pair_census;

/* Reads the bytes up to `end` as pairs of `type`, which is f32 or f64. */
static pair_census count_pairs(const petsc_file *input, scalar_choice type, int64_t end) {
    double sample[SAMPLE_RUNS * RUN_PAIRS][2] = {0};
    int64_t pair_bytes = 2 * (int64_t)value_bytes(type),
            pairs = (end - input->values_at) / pair_bytes;
    for (int64_t run = 0; run < SAMPLE_RUNS; run++) {
        int64_t start = part_start(pairs, run, SAMPLE_RUNS);
        int64_t length = min64(part_start(pairs, run + 1, SAMPLE_RUNS) - start, RUN_PAIRS);
        /* A failure to read is reported when all the values are read. */
        decode_file(input->file.descriptor, input->values_at + start * pair_bytes,
                    scalars[type].part, 2 * length, to_doubles(sample + run * RUN_PAIRS), NULL,
                    &(spb_error){""});
    }
    pair_census census = {.smallest_first = INFINITY};
    for (int i = 0; i < COUNT_OF(sample); i++) {
        if (sample[i][0] == 0)
            continue;
        uint64_t bits;
        memcpy(&bits, sample[i], sizeof bits);
        census.first_bits |= bits;
        census.firsts++;
        census.smallest_first = fmin(census.smallest_first, fabs(sample[i][0]));
        census.largest_first = fmax(census.largest_first, fabs(sample[i][0]));
    }
    /* Each margin takes in about a twelfth of the type's exponents. */
    double least = census.smallest_first * (type == SCALAR_F32 ? 0x1p-12 : 0x1p-112);
    double most = census.largest_first * (type == SCALAR_F32 ? 0x1p6 : 0x1p48);
    for (int i = 0; i < COUNT_OF(sample); i++) {
        double second = fabs(sample[i][1]);
        bool is_like = census.firsts == 0 || (second >= least && second <= most);
        census.like_seconds += second != 0 && is_like;
        census.unlike_seconds += second != 0 && !is_like;
        census.twos += second == 2 && is_like;
    }
    return census;
}

/* Tells whether the floats of `type` could be the first half of a file of values twice as wide. */
static bool could_be_cut(const petsc_file *input, scalar_choice type) {
    if (values_end(input, type) != input->file.size)
        return false;
    pair_census census = count_pairs(input, type, input->file.size);
    return type == SCALAR_F32 ? census.firsts > 0 && 2 * census.like_seconds <= census.firsts
                              : 3 * census.like_seconds < census.firsts;
}

static bool could_be_c64(const petsc_file *input) {
    pair_census census = count_pairs(input, SCALAR_F32, values_end(input, SCALAR_C64));
    return census.like_seconds - census.twos > 3 * census.unlike_seconds;
}

static bool could_be_f128(const petsc_file *input) {
    pair_census census = count_pairs(input, SCALAR_F64, values_end(input, SCALAR_F128));
    if (census.unlike_seconds > 0 || census.like_seconds > census.twos)
        return census.unlike_seconds >= census.like_seconds - census.twos;
    /*
     * These are real numbers of a complex build, or quadruples with short fractions. A double's
     * first four fraction bits are the last of a quadruple's exponent. So the quadruples are absurd
     * if all are twice a power of 16, if their fractions end just where a double's does, if one is
     * beyond 2^-64 or 2^64, or if they range from 2^-15 to 2.
     */
    bool are_round = census.first_bits << 14 == 0, fill_doubles = (census.first_bits & 0xf) != 0;
    bool are_extreme = census.smallest_first < 0x1p-3 || census.largest_first >= 0x1p5;
    bool are_far_apart = census.smallest_first <= 1 && census.largest_first >= 2;
    return !are_round && !fill_doubles && !are_extreme && !are_far_apart;
}

static spb_status rule_out_rivals(const petsc_file *input, scalar_choice type, spb_error *error) {
    if (type != SCALAR_C128 && could_be_cut(input, type))
        return FAIL(error, SPB_BAD_INPUT,
                    "either it holds %s values and was cut short in the middle of them (fetch it "
                    "again), or its values are %s (add --petsc-scalar=%s)",
                    type == SCALAR_F32 ? "f64" : "c128 or f128", scalar_names[type],
                    scalar_names[type]);
    if (type == SCALAR_F64 && could_be_c64(input))
        return FAIL(error, SPB_BAD_INPUT,
                    "its values of 8 bytes may be doubles or single-precision complex: add "
                    "--petsc-scalar=f64 or --petsc-scalar=c64");
    if (type == SCALAR_C128 && could_be_f128(input))
        return FAIL(error, SPB_BAD_INPUT,
                    "its values of 16 bytes may be double-precision complex or quadruple precision "
                    "(__float128): add --petsc-scalar=c128 or --petsc-scalar=f128");
    return SPB_OK;
}

spb_status petsc_choose_scalar(const petsc_file *input, reading *job, petsc_scalar *scalar) {
    spb_error *error = &job->why.error;
    scalar_choice option = job->options->scalar, usual = usual_type(input);
    scalar_choice type = option ? option : usual;
    *scalar = scalars[type];
    if (!usual && (!option || values_end(input, type) > input->file.size))
        return FAIL(error, SPB_BAD_INPUT,
                    "the %s bytes after the columns are not %s values of 4, 8 or 16 bytes, alone "
                    "or before another PETSc object: " FETCH_AGAIN,
                    text_count(input->file.size - input->values_at).text,
                    text_count(input->header[ENTRIES]).text);
    if (usual && values_end(input, type) != values_end(input, usual))
        return FAIL(error, SPB_BAD_INPUT,
                    "--petsc-scalar=%s has %d bytes, but each of the file's values has %d%s",
                    scalar_names[type], value_bytes(type), value_bytes(usual),
                    values_end(input, type) > input->file.size ? ", or it is truncated" : "");
    if (option)
        return SPB_OK;
    reading_assume(job, "values of %d bytes are %s%s", value_bytes(type), scalar_names[type],
                   type == SCALAR_F64 ? "; for single-precision complex, add --petsc-scalar=c64"
                                      : "");
    return rule_out_rivals(input, type, error);
}
