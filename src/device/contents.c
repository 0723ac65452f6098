#include "device/contents.h"

#include "base/checksum.h"
#include "base/error.h"
#include "base/value.h"
#include "device/runtime/small_kernels.h"
#include "matrix/matrix.h"

#include <math.h>

enum { WORTH_THREADS = 1 << 17 };

/* It starts from the end, which a thread that is still writing is likely to reach last. */
static void negate_on_host(void *numbers, size_t size, int64_t count) {
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
#pragma omp parallel for if (count > WORTH_THREADS)
    for (int64_t at = count - 1; at >= 0; at--) {
        uint64_t bits[2] = {0, 0};
        value_move(size, bits, 0, numbers, at);
        bits[0] ^= bits[0] & (sign - 1) ? sign : 0;
        value_move(size, numbers, at, bits, 0);
    }
}

spb_status span_negate(value_span span, void *stream, spb_error *error) {
    int parts = type_is_complex(span.type) ? 2 : 1;
    size_t size = type_size(span.type) / parts;
    int64_t count = span.data ? span.count * parts : 0;
    if (span.place == SPB_DEVICE)
        return gpu_negate(span.data, size, count, stream, error);
    negate_on_host(span.data, size, count);
    return SPB_OK;
}

static double round_on_host(value_span from, spb_type storage, value_span to) {
    double largest = 0;
#pragma omp parallel for reduction(max : largest) if (from.count > WORTH_THREADS)
    for (int64_t at = 0; at < from.count; at++) {
        spb_scalar value = value_get(from.type, from.data, at);
        if (fabs(value.re) > largest && isfinite(value.re))
            largest = fabs(value.re);
        value_set(to.type, to.data, at, to.type == storage ? value : value_rounded(storage, value));
    }
    return largest;
}

static value_span span_of_parts(value_span span) {
    span.count *= type_is_complex(span.type) ? 2 : 1;
    span.type = type_of_parts(span.type);
    return span;
}

spb_status span_round(value_span from, spb_type storage, value_span to, double *largest,
                      void *stream, spb_error *error) {
    from = span_of_parts(from);
    to = span_of_parts(to);
    if (from.place == SPB_DEVICE)
        return gpu_round(from, type_of_parts(storage), to, largest, stream, error);
    double magnitude = round_on_host(from, type_of_parts(storage), to);
    if (largest)
        *largest = magnitude;
    return SPB_OK;
}

static uint64_t sum_on_host(const char *bytes, int64_t size) {
    int64_t words = size / 8;
    uint64_t tail = 0;
    memcpy(&tail, bytes + 8 * words, size % 8);
    uint64_t sum = checksum_term(tail, words);
#pragma omp parallel for reduction(+ : sum) if (words > WORTH_THREADS)
    for (int64_t at = 0; at < words; at++) {
        uint64_t word;
        memcpy(&word, bytes + 8 * at, 8);
        sum += checksum_term(word, at);
    }
    return sum;
}

static spb_status mix_in(spb_place place, const void *data, int64_t size, uint64_t *checksum,
                         spb_error *error) {
    uint64_t sum = 0;
    if (data && size > 0 && place == SPB_DEVICE)
        RETURN_IF_FAILED(gpu_checksum(data, size, &sum, error));
    else if (data && size > 0)
        sum = sum_on_host(data, size);
    *checksum = checksum_term(*checksum + sum, size);
    return SPB_OK;
}

spb_status span_checksum(value_span span, uint64_t *checksum, spb_error *error) {
    return mix_in(span.place, span.data, span.count * (int64_t)type_size(span.type), checksum,
                  error);
}

spb_status matrix_checksum(const spb_matrix *matrix, uint64_t *checksum, spb_error *error) {
    spb_matrix copy = *matrix;
    matrix_array arrays[MATRIX_ARRAYS];
    matrix_arrays(&copy, arrays);
    for (int i = 0; i < MATRIX_ARRAYS; i++)
        RETURN_IF_FAILED(mix_in(matrix->place, *arrays[i].data,
                                arrays[i].count * (int64_t)arrays[i].item_size, checksum, error));
    return SPB_OK;
}
