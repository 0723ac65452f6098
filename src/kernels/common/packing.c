#include "kernels/common/packing.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/value.h"

#include <math.h>
#include <stdlib.h>

/* Rounding to halves is slow on the host, and a few samples tell. */
enum { NARROWED_SAMPLES = 1024 };

/* An exception stores its column and its value, and takes about as long again to fetch. */
enum { EXCEPTION_COLUMN_BYTES = 4, EXCEPTION_COST = 2 };

typedef struct {
    int first_sample, count;
} frequency;

int coding_bytes(value_coding coding, spb_type type) {
    int size = (int)type_size(type);
    const int bytes[] = {[CODING_FULL] = size, [CODING_CONSTANT] = 0, [CODING_DICTIONARY] = 1,
                         [CODING_F16] = 2,     [CODING_BF16] = 2,     [CODING_SINGLE] = size / 2};
    return bytes[coding];
}

const char *coding_label(value_coding coding, spb_type type) {
    const char *const names[] = {
        [CODING_FULL] = "",           [CODING_CONSTANT] = "const",
        [CODING_DICTIONARY] = "dict", [CODING_F16] = "f16",
        [CODING_BF16] = "bf16",       [CODING_SINGLE] = type_is_complex(type) ? "c64" : "f32"};
    return names[coding];
}

const char *symmetry_label(symmetry_kind symmetry) {
    static const char *const names[] = {[SYMMETRIC] = "sym",
                                        [SKEW_SYMMETRIC] = "skew",
                                        [HERMITIAN] = "herm",
                                        [SKEW_HERMITIAN] = "skewherm"};
    return names[symmetry];
}

static bool same_bits(value_bits a, value_bits b) {
    return a.low == b.low && a.high == b.high;
}

static spb_scalar scalar_of(spb_type type, value_bits bits) {
    union {
        value_bits bits;
        double doubles[2];
        float floats[2];
        uint16_t half;
    } value = {.bits = bits};
    return value_get(type, &value, 0);
}

static value_bits bits_of(spb_type type, spb_scalar value) {
    value_bits bits = {0};
    value_set(type, &bits, 0, value);
    return bits;
}

static int most_frequent_first(const void *left, const void *right) {
    const frequency *a = left, *b = right;
    return a->count != b->count ? b->count - a->count : a->first_sample - b->first_sample;
}

/* Counts the samples in a hash table, moves its values to the front, and returns their number. */
static int count_values(const value_bits *samples, int count, frequency *table, int cells) {
    for (int sample = 0; sample < count; sample++) {
        uint64_t cell = (VALUE_HASH(samples[sample]) >> 32) * cells >> 32;
        while (table[cell].count && !same_bits(samples[table[cell].first_sample], samples[sample]))
            cell = (cell + 1) % cells;
        if (table[cell].count++ == 0)
            table[cell].first_sample = sample;
    }
    int length = 0;
    for (int cell = 0; cell < cells; cell++) {
        table[length] = table[cell];
        length += table[cell].count > 0;
    }
    return length;
}

static int keep_finite(spb_type type, const value_bits *samples, frequency *table, int length) {
    int kept = 0;
    for (int i = 0; i < length; i++)
        if (scalar_is_finite(scalar_of(type, samples[table[i].first_sample])))
            table[kept++] = table[i];
    return kept;
}

/* Sorting every value of a matrix whose values all differ would be most of the choice's time. */
static int drop_singles_if_many(frequency *table, int length) {
    if (length <= 4 * DICTIONARY_SIZE)
        return length;
    int repeats = 0;
    for (int i = 0; i < length; i++)
        if (table[i].count > 1)
            table[repeats++] = table[i];
    return repeats;
}

static bool has_value(const packing *values, value_bits bits) {
    for (int i = 0; i < values->dictionary_size; i++)
        if (same_bits(values->dictionary[i], bits))
            return true;
    return false;
}

/* Where the values are counts, small integers are the likeliest ones that the sample missed. */
static void add_small_integers(spb_type type, packing *values) {
    for (int integer = 1; integer <= DICTIONARY_SIZE && values->dictionary_size < DICTIONARY_SIZE;
         integer++) {
        value_bits bits = bits_of(type, (spb_scalar){.re = integer});
        if (!has_value(values, bits))
            values->dictionary[values->dictionary_size++] = bits;
    }
}

static double share_not_exact_in(spb_type narrow_type, spb_type type, const value_bits *samples,
                                 int count) {
    int tests = (int)min64(count, NARROWED_SAMPLES), misses = 0;
    for (int i = 0; i < tests; i++) {
        value_bits sample = samples[(int64_t)i * count / tests];
        spb_scalar value = scalar_of(type, sample);
        misses += !same_bits(sample, bits_of(type, value_rounded(narrow_type, value)));
    }
    return (double)misses / tests;
}

static double cost(value_coding coding, spb_type type, double exceptions) {
    return coding_bytes(coding, type) +
           exceptions * EXCEPTION_COST * (double)(EXCEPTION_COLUMN_BYTES + type_size(type));
}

static void consider(value_coding coding, double exceptions, spb_type type, packing *values) {
    double bytes = cost(coding, type, exceptions);
    values->exceptions[coding] = exceptions;
    if (bytes < cost(CODING_FULL, type, 0))
        values->saving_codings |= SPB_BIT(coding);
    if (bytes < cost(values->coding, type, values->exceptions[values->coding]))
        values->coding = coding;
}

spb_status choose_coding(spb_type type, const value_bits *samples, int count, packing *values,
                         spb_error *error) {
    frequency *table;
    RETURN_IF_FAILED(ALLOC_ZEROED(table, 2 * (int64_t)count, error));
    int length = drop_singles_if_many(table, count_values(samples, count, table, 2 * count));
    length = keep_finite(type, samples, table, length);
    qsort(table, length, sizeof *table, most_frequent_first);

    values->coding = CODING_FULL;
    values->exceptions[CODING_FULL] = 0;
    values->saving_codings = 0;
    values->dictionary_size = (int)min64(length, DICTIONARY_SIZE);
    int hits = 0;
    for (int i = 0; i < values->dictionary_size; i++) {
        values->dictionary[i] = samples[table[i].first_sample];
        hits += table[i].count;
    }
    if (length > 0)
        consider(CODING_CONSTANT, 1 - (double)table[0].count / count, type, values);
    free(table);
    /* A dictionary is only worth its own bytes if its values repeat. */
    if (hits >= 2 * values->dictionary_size)
        consider(CODING_DICTIONARY, 1 - (double)hits / count, type, values);
    if (type == SPB_F64 || type == SPB_F32) {
        consider(CODING_F16, share_not_exact_in(SPB_F16, type, samples, count), type, values);
        consider(CODING_BF16, share_not_exact_in(SPB_BF16, type, samples, count), type, values);
    }
    if (type == SPB_F64 || type == SPB_C128)
        consider(CODING_SINGLE,
                 share_not_exact_in(type == SPB_F64 ? SPB_F32 : SPB_C64, type, samples, count),
                 type, values);
    if (values->saving_codings & SPB_BIT(CODING_DICTIONARY))
        add_small_integers(type, values);
    return SPB_OK;
}
