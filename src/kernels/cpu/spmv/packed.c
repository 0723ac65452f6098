/*
 * The tuned layout reads every value in full, and memory bandwidth is its limit. This builder finds
 * a shorter form of one thread's values, as packed.h describes, and checks every value against it.
 * A pair of transposed entries is stored once only if the thread owns both rows, so no two threads
 * add to the same y, and the order of the sums is fixed.
 * Prior art: Kourtis, Goumas and Koziris, "Optimizing Sparse Matrix-Vector Multiplication Using
 * Index and Value Compression", 2008.
 */
#include "kernels/cpu/spmv/packed.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "kernels/common/packing.h"
#include "kernels/common/residual.h"
#include "kernels/cpu/spmv/dictionary.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 2048,
    MIN_ENTRIES = 64, /* Fewer entries do not repay a second stream. */
    /* A step's values must be used this often on average, or they stay out of the cache. */
    STEP_REPEATS = 3,
    RESIDUAL_BITS = 8 * MIRROR_RESIDUAL_BYTES
};

/* Mirroring costs about as much time as reading this share of the entries would. */
static const double MIRROR_OVERHEAD = 0.2;

/* Steps seldom repeat if more than this share of the values is missing from a dictionary. */
static const double MOST_RARE_VALUES = 0.1;

typedef enum { ENTRY_PLAIN, ENTRY_CODED, ENTRY_MIRRORED, ENTRY_DIAGONAL } entry_role;

/* Entries count from the submatrix's first. */
typedef struct {
    submatrix *sub;
    const char *values;
    spb_type type;
    size_t size;
    symmetry_kind symmetry;
    uint8_t *roles;
    uint8_t *entry_codes; /* Each coded entry has its code here, or its residual. */
} packer;

static value_bits bits_at(const packer *self, int64_t entry) {
    value_bits bits = {0};
    value_move(self->size, &bits, 0, self->values, entry);
    return bits;
}

static int sample_count(const packer *self) {
    return (int)min64(SAMPLES, self->sub->entries);
}

/* Each sample is random within its own stretch, so that no period of the matrix can hide. */
static int64_t sampled_entry(const packer *self, int sample) {
    int64_t first = part_start(self->sub->entries, sample, sample_count(self));
    int64_t end = part_start(self->sub->entries, sample + 1, sample_count(self));
    return first + random_below(SAMPLES, sample, end - first);
}

/* Returns the entry at a row and column of the whole matrix, or -1 if the submatrix lacks it. */
static int64_t entry_at(const submatrix *sub, int64_t row, int64_t col) {
    int64_t end = submatrix_row_start(sub, row - sub->first_row + 1);
    int64_t at = index_search(sub->a->index, sub->a->col_index,
                              submatrix_row_start(sub, row - sub->first_row), end, col);
    return at < end && matrix_col(sub->a, at) == col ? at - sub->first_entry : -1;
}

/* Returns -1 unless the entry lies below the diagonal and the submatrix has its transposed one. */
static int64_t transposed_entry(const submatrix *sub, int64_t row, int64_t entry) {
    int64_t col = matrix_col(sub->a, sub->first_entry + entry);
    return col < row && col >= sub->first_row ? entry_at(sub, col, row) : -1;
}

static int64_t residual_of(const packer *self, symmetry_kind symmetry, int64_t entry,
                           int64_t transposed) {
    if (transposed < 0)
        return NO_RESIDUAL;
    return residual_between(self->type, mirror_bits(self->type, symmetry, bits_at(self, entry)),
                            bits_at(self, transposed));
}

/* Chooses the commonest symmetry, and returns the share of the entries that it would drop. */
static double choose_symmetry(packer *self) {
    const submatrix *sub = self->sub;
    int pairs[SYMMETRY_KINDS] = {0};
    for (int sample = 0; sample < sample_count(self) && sub->a->rows == sub->a->cols; sample++) {
        int64_t entry = sampled_entry(self, sample);
        int64_t next_row = index_search(sub->a->index, sub->a->offsets, 0, sub->a->rows,
                                        sub->first_entry + entry + 1);
        int64_t transposed = transposed_entry(sub, next_row - 1, entry);
        for (symmetry_kind kind = 0; kind < SYMMETRY_KINDS; kind++)
            pairs[kind] += residual_fits(residual_of(self, kind, entry, transposed), RESIDUAL_BITS);
    }
    for (symmetry_kind kind = 0; kind < SYMMETRY_KINDS; kind++)
        if (pairs[kind] > pairs[self->symmetry])
            self->symmetry = kind;
    return (double)pairs[self->symmetry] / sample_count(self);
}

static void mark_pairs(packer *self) {
    const submatrix *sub = self->sub;
    for (int64_t row = 0, entry = 0; row < sub->rows; row++)
        for (int64_t end = submatrix_row_start(sub, row + 1) - sub->first_entry; entry < end;
             entry++) {
            int64_t transposed = transposed_entry(sub, sub->first_row + row, entry);
            int64_t residual = residual_of(self, self->symmetry, entry, transposed);
            self->roles[entry] = ENTRY_PLAIN;
            if (!residual_fits(residual, RESIDUAL_BITS))
                continue;
            self->roles[entry] = ENTRY_CODED;
            self->roles[transposed] = ENTRY_MIRRORED;
            self->entry_codes[entry] = (uint8_t)residual;
        }
}

static void mark_narrow(packer *self, spb_type storage) {
    for (int64_t entry = 0; entry < self->sub->entries; entry++) {
        value_bits round_trip = {0};
        spb_scalar value = value_get(self->type, self->values, entry);
        value_set(self->type, &round_trip, 0, value_rounded(storage, value));
        bool is_exact = memcmp(&round_trip, self->values + entry * self->size, self->size) == 0;
        self->roles[entry] = is_exact ? ENTRY_CODED : ENTRY_PLAIN;
    }
}

/*
 * Builds the chunks of the entries with one role, if there are any. Their values are still the
 * entries' numbers, as uint32_t.
 */
static spb_status build_stream(const packer *self, entry_role role, submatrix *stream,
                               spb_error *error) {
    spb_status status;
    const submatrix *sub = self->sub;
    /* A mirrored run adds to a whole vector of y, which must not reach another thread's rows. */
    int64_t cols = stream->is_mirrored ? sub->first_row + sub->rows : sub->a->cols;
    spb_matrix csr = {.type = SPB_F32, .index = sub->a->index, .rows = sub->rows, .cols = cols};
    for (int64_t entry = 0; entry < sub->entries; entry++)
        csr.nnz += self->roles[entry] == role;
    csr.stored = csr.nnz;
    stream->x_size = sub->x_size;
    stream->rows = sub->rows;
    stream->entries = csr.nnz;
    /* Mirrored entries add to y at once, so the diagonal or the plain part must apply beta first.
     */
    bool applies_beta = sub->coded->stream.is_mirrored && !sub->coded->diagonal;
    if (csr.nnz == 0 && !applies_beta)
        return SPB_OK;
    TRY(matrix_alloc(&csr, error));
    for (int64_t row = 0, entry = 0, count = 0; row <= sub->rows; row++) {
        for (int64_t end = submatrix_row_start(sub, row) - sub->first_entry; entry < end; entry++)
            if (self->roles[entry] == role) {
                ((uint32_t *)csr.values)[count] = (uint32_t)entry;
                index_set(csr.index, csr.col_index, count++,
                          matrix_col(sub->a, sub->first_entry + entry));
            }
        index_set(csr.index, csr.offsets, row, count);
    }
    stream->a = &csr;
    TRY(chunks_build(stream, csr.values, error));
    TRY(prefetch_list_build(stream, NULL, error));
    stream->bytes -= csr.nnz * (int64_t)sizeof(uint32_t);
done:
    stream->a = sub->a;
    matrix_free(&csr);
    return status;
}

static spb_status put_residuals(const packer *self, coded_part *part, spb_error *error) {
    const uint32_t *entries = part->stream.values;
    int64_t count = part->stream.entries, exact_count = 0;
    while (exact_count < count && self->entry_codes[entries[exact_count]] == 0)
        exact_count++;
    if (exact_count == count)
        return SPB_OK;
    RETURN_IF_FAILED(
        submatrix_alloc(&part->stream, (void **)&part->decoder.residuals, count, error));
    for (int64_t at = 0; at < count; at++)
        part->decoder.residuals[at] = (char)self->entry_codes[entries[at]];
    return SPB_OK;
}

/* A diagonal with gaps stays among the plain entries: a stored 0 would spread an infinity in x. */
static spb_status put_diagonal(const packer *self, coded_part *part, spb_error *error) {
    submatrix *sub = self->sub;
    for (int64_t row = sub->first_row; row < sub->first_row + sub->rows; row++)
        if (entry_at(sub, row, row) < 0)
            return SPB_OK;
    RETURN_IF_FAILED(submatrix_alloc(sub, &part->diagonal, sub->rows * (int64_t)self->size, error));
    for (int64_t row = 0; row < sub->rows; row++) {
        int64_t entry = entry_at(sub, sub->first_row + row, sub->first_row + row);
        value_move(self->size, part->diagonal, row, self->values, entry);
        self->roles[entry] = ENTRY_DIAGONAL;
    }
    return SPB_OK;
}

static spb_status put_dictionary(const dictionary *codes, coded_part *part, spb_error *error) {
    int64_t bytes = codes->count * (int64_t)codes->item_size;
    RETURN_IF_FAILED(submatrix_alloc(&part->stream, &part->decoder.dictionary, bytes, error));
    memcpy(part->decoder.dictionary, codes->items, bytes);
    return SPB_OK;
}

/* Replaces the entries' numbers in a stream with what the decoder reads. */
static spb_status put_values(const packer *self, const value_decoder *decoder, submatrix *stream,
                             spb_error *error) {
    uint32_t *entries = stream->values;
    if (!entries)
        return SPB_OK;
    spb_status status =
        submatrix_alloc(stream, &stream->values, stream->entries * decoder->item_size, error);
    for (int64_t at = 0; at < stream->entries && status == SPB_OK; at++)
        if (decoder->decoding <= DECODE_MIRROR)
            value_move(self->size, stream->values, at, self->values, entries[at]);
        else if (decoder->decoding == DECODE_CODES)
            ((uint8_t *)stream->values)[at] = self->entry_codes[entries[at]];
        else if (decoder->decoding == DECODE_NARROW)
            value_set(decoder->storage, stream->values, at,
                      value_get(self->type, self->values, entries[at]));
    free(entries);
    return status;
}

/* Takes the last bits of an f64 as noise around a rounder base, and returns them. */
static int16_t remove_noise(uint64_t *bits) {
    int16_t residual = (int16_t)*bits;
    *bits -= (uint64_t)residual;
    return residual;
}

/* Writes each step's code. Without `residuals`, steps must be equal to share a code. */
static bool number_steps(const packer *self, const submatrix *stream, dictionary *step_values,
                         uint32_t *codes, int16_t *residuals) {
    const uint32_t *entries = stream->values;
    int64_t steps = chunks_list_steps(stream, codes); /* A step's code replaces its count. */
    for (int64_t step = 0; step < steps; step++) {
        uint64_t lanes[CHUNK_LANES * sizeof(value_bits) / sizeof(uint64_t)] = {0};
        for (uint32_t lane = 0; lane < codes[step]; lane++) {
            value_move(self->size, lanes, lane, self->values, *entries++);
            if (residuals)
                *residuals++ = remove_noise(&lanes[lane]);
        }
        int64_t code = dictionary_code(step_values, lanes);
        if (code == NO_CODE)
            return false;
        codes[step] = (uint32_t)code;
    }
    return true;
}

/* Gives the part's stream DECODE_STEPS if its steps repeat, and else leaves it as it is. */
static spb_status try_steps(const packer *self, bool is_noisy, coded_part *part, spb_error *error) {
    spb_status status;
    int64_t steps = chunks_list_steps(&part->stream, NULL);
    dictionary step_values = {0};
    coded_part trial = {.decoder.decoding = DECODE_STEPS};
    TRY(dictionary_alloc(&step_values, CHUNK_LANES * self->size, steps / STEP_REPEATS + 1, error));
    TRY(submatrix_alloc(&trial.stream, &trial.stream.values, steps * (int64_t)sizeof(uint32_t),
                        error));
    if (is_noisy)
        TRY(submatrix_alloc(&trial.stream, (void **)&trial.decoder.residuals,
                            part->stream.entries * STEP_RESIDUAL_BYTES, error));
    if (!number_steps(self, &part->stream, &step_values, trial.stream.values,
                      (int16_t *)trial.decoder.residuals))
        goto done;
    TRY(put_dictionary(&step_values, &trial, error));
    free(part->stream.values);
    part->stream.values = trial.stream.values;
    part->stream.bytes += trial.stream.bytes;
    part->decoder = trial.decoder;
    part->label = "steps";
    trial = (coded_part){0};
done:
    coded_part_free(&trial);
    dictionary_free(&step_values);
    return status;
}

/* Where whole steps repeat, one load takes the place of a gather from a dictionary of values. */
static spb_status pack_steps(const packer *self, bool is_noisy, coded_part *part,
                             spb_error *error) {
    memset(self->roles, ENTRY_CODED, self->sub->entries);
    RETURN_IF_FAILED(build_stream(self, ENTRY_CODED, &part->stream, error));
    RETURN_IF_FAILED(try_steps(self, is_noisy, part, error));
    if (!part->label)
        coded_part_free(part);
    return SPB_OK;
}

static spb_status pack_pairs(packer *self, coded_part *part, spb_error *error) {
    part->label = symmetry_label(self->symmetry);
    part->stream.is_mirrored = true;
    part->decoder =
        (value_decoder){DECODE_MIRROR, (int)self->size,
                        .flipped_signs = mirror_bits(self->type, self->symmetry, (value_bits){0})};
    mark_pairs(self);
    RETURN_IF_FAILED(build_stream(self, ENTRY_CODED, &part->stream, error));
    RETURN_IF_FAILED(put_residuals(self, part, error));
    RETURN_IF_FAILED(put_diagonal(self, part, error));
    return put_values(self, &part->decoder, &part->stream, error);
}

static spb_status mark_codes(packer *self, const value_bits *values, int count, coded_part *part,
                             spb_error *error) {
    spb_status status;
    dictionary codes;
    TRY(dictionary_alloc(&codes, self->size, count, error));
    for (int code = 0; code < count; code++)
        dictionary_code(&codes, &values[code]);
    for (int64_t entry = 0; entry < self->sub->entries; entry++) {
        int64_t code = dictionary_code(&codes, self->values + entry * self->size);
        self->entry_codes[entry] = (uint8_t)code;
        self->roles[entry] = code == NO_CODE ? ENTRY_PLAIN : ENTRY_CODED;
    }
    TRY(put_dictionary(&codes, part, error));
done:
    dictionary_free(&codes);
    return status;
}

static spb_status pack_values(packer *self, const packing *choice, coded_part *part,
                              spb_error *error) {
    value_decoder *decoder = &part->decoder;
    part->label = coding_label(choice->coding, self->type);
    decoder->item_size = coding_bytes(choice->coding, self->type);
    if (choice->coding == CODING_CONSTANT) {
        decoder->decoding = DECODE_CONSTANT;
        RETURN_IF_FAILED(mark_codes(self, choice->dictionary, 1, part, error));
    } else if (choice->coding == CODING_DICTIONARY) {
        decoder->decoding = DECODE_CODES;
        RETURN_IF_FAILED(
            mark_codes(self, choice->dictionary, choice->dictionary_size, part, error));
    } else {
        decoder->decoding = DECODE_NARROW;
        decoder->storage = choice->coding == CODING_F16    ? SPB_F16
                           : choice->coding == CODING_BF16 ? SPB_BF16
                           : type_is_complex(self->type)   ? SPB_C64
                                                           : SPB_F32;
        mark_narrow(self, decoder->storage);
    }
    RETURN_IF_FAILED(build_stream(self, ENTRY_CODED, &part->stream, error));
    return put_values(self, decoder, &part->stream, error);
}

static spb_status choose_from_samples(const packer *self, bool ignores_noise, packing *choice,
                                      spb_error *error) {
    value_bits samples[SAMPLES];
    for (int sample = 0; sample < sample_count(self); sample++) {
        samples[sample] = bits_at(self, sampled_entry(self, sample));
        if (ignores_noise)
            remove_noise(&samples[sample].low);
    }
    return choose_coding(self->type, samples, sample_count(self), choice, error);
}

static bool has_few_values(const packing *choice) {
    return choice->saving_codings & SPB_BIT(CODING_DICTIONARY) &&
           choice->exceptions[CODING_DICTIONARY] < MOST_RARE_VALUES;
}

/* Builds the coded part and gives each entry its role. If nothing is gained, it has no label. */
static spb_status build_coded_part(packer *self, coded_part *part, spb_error *error) {
    packing choice, noiseless_choice = {0};
    RETURN_IF_FAILED(choose_from_samples(self, false, &choice, error));
    bool is_constant = choice.coding == CODING_CONSTANT && choice.exceptions[CODING_CONSTANT] == 0;
    bool is_noisy = !has_few_values(&choice) && self->type == SPB_F64;
    if (is_noisy)
        RETURN_IF_FAILED(choose_from_samples(self, true, &noiseless_choice, error));
    if (!is_constant && has_few_values(is_noisy ? &noiseless_choice : &choice))
        RETURN_IF_FAILED(pack_steps(self, is_noisy, part, error));
    if (part->label)
        return SPB_OK;
    double coding_gain = (1 - choice.exceptions[choice.coding]) *
                         (1 - coding_bytes(choice.coding, self->type) / (double)self->size);
    if (choose_symmetry(self) - MIRROR_OVERHEAD > coding_gain)
        return pack_pairs(self, part, error);
    return choice.coding == CODING_FULL ? SPB_OK : pack_values(self, &choice, part, error);
}

static spb_status build_plain_part(const packer *self, spb_error *error) {
    submatrix stream = {0}, *sub = self->sub;
    spb_status status = build_stream(self, ENTRY_PLAIN, &stream, error);
    if (status == SPB_OK)
        status = put_values(self, &(value_decoder){DECODE_FULL, .item_size = (int)self->size},
                            &stream, error);
    sub->columns = stream.columns;
    sub->values = stream.values;
    sub->prefetch_list = stream.prefetch_list;
    sub->bytes += stream.bytes + sub->coded->stream.bytes;
    return status;
}

spb_status packed_build(submatrix *sub, void *values, spb_error *error) {
    spb_status status = SPB_OK;
    packer self = {.sub = sub, .type = sub->a->type, .size = type_size(sub->a->type)};
    bool may_pack = sub->entries >= MIN_ENTRIES && sub->entries <= UINT32_MAX;
    if (may_pack) {
        self.values = (const char *)values + sub->first_entry * self.size;
        TRY(ALLOC(self.roles, sub->entries, error));
        TRY(ALLOC(self.entry_codes, sub->entries, error));
        TRY(ALLOC_ZEROED(sub->coded, 1, error));
        TRY(build_coded_part(&self, sub->coded, error));
    }
    if (may_pack && sub->coded->label) {
        TRY(build_plain_part(&self, error));
    } else {
        free(sub->coded);
        sub->coded = NULL;
        TRY(chunks_build(sub, values, error));
        TRY(prefetch_list_build(sub, NULL, error));
    }
done:
    free(self.roles);
    free(self.entry_codes);
    return status;
}

void coded_part_free(coded_part *part) {
    submatrix_free(&part->stream);
    free(part->diagonal);
    free(part->decoder.dictionary);
    free(part->decoder.residuals);
    *part = (coded_part){0};
}
