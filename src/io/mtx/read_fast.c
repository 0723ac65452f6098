/* Ordinary lines take a quick path. All else, right or wrong, is left to entry_parse. */
#include "io/mtx/mtx.h"

#include "base/value.h"
#include "io/text/digits.h"
#include "io/text/number.h"
#include "io/text/pipeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static inline bool is_padding(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static inline const char *skip_padding(const char *at) {
    while (*at <= ' ' && is_padding(*at))
        at++;
    return at;
}

/* The quick readers return where the next field starts, or NULL for anything unusual. */
static inline const char *quick_field_end(const char *at) {
    if (*at == '\n')
        return at;
    return is_padding(*at) ? skip_padding(at + 1) : NULL;
}

static inline const char *quick_index(const char *at, int64_t size, int64_t *index) {
    uint64_t value = 0;
    int64_t digits = digits_append(at, &value);
    *index = (int64_t)value;
    return value - 1 < (uint64_t)size && digits <= MOST_DIGITS ? quick_field_end(at + digits)
                                                               : NULL;
}

static inline const char *quick_real(const char *at, const char *end, double *value) {
    static const double signs[] = {1, -1}; /* Signs come at random, so they get no branch. */
    bool is_negative = *at == '-';
    at += is_negative;
    const char *next = digits_read_real(at, value);
    if (!next && (is_digit(*at) || *at == '.'))
        next = number_parse(at, end, value);
    *value *= signs[is_negative];
    return next ? quick_field_end(next) : NULL;
}

static inline bool is_fractional(const banner *kind, double value) {
    return kind->field == FIELD_INTEGER && value != trunc(value);
}

/* Returns where the next line starts, or NULL. */
static inline const char *quick_entry(const header *file, const char *line, const char *end,
                                      entry *restrict result) {
    const banner *kind = &file->kind;
    const char *at = skip_padding(line);
    result->value = (spb_scalar){1, 0};
    if (!kind->is_array) {
        at = quick_index(at, file->rows, &result->row);
        at = at ? quick_index(at, file->cols, &result->col) : NULL;
        bool has_diagonal_rule = kind->symmetry == SKEW_SYMMETRIC || kind->symmetry == HERMITIAN;
        if (!at || (has_diagonal_rule && result->row == result->col))
            return NULL;
    }
    if (kind->field != FIELD_PATTERN)
        at = quick_real(at, end, &result->value.re);
    if (kind->field == FIELD_COMPLEX && at)
        at = quick_real(at, end, &result->value.im);
    if (!at || *at != '\n' || at - line > LONGEST_LINE || is_fractional(kind, result->value.re))
        return NULL;
    return at + 1;
}

/* Stops at `end`, at an unusual line, or when the batch is full. */
__attribute__((flatten)) static const char *quick_lines(batch *block, const header *file,
                                                        const char *at, const char *end) {
    entry *entries = block->entries.items;
    int64_t count = block->entries.count, capacity = block->entries.capacity;
    for (const char *next; count < capacity && at < end; at = next, count++) {
        next = quick_entry(file, at, end, &entries[count]);
        if (!next)
            break;
    }
    block->lines += count - block->entries.count;
    block->entries.count = count;
    return at;
}

static void note_oddity(batch *block, int oddity, bool is_present) {
    if (is_present && !block->oddity_line[oddity])
        block->oddity_line[oddity] = block->lines;
}

static spb_status skip_line(batch *block, span line) {
    if (is_banner(line))
        return FAIL(&block->why.error, SPB_BAD_INPUT,
                    "a second banner: the file holds more than one matrix; split it");
    int64_t next = block->entries.count;
    if (block->marks.count > 0 && block->marks.items[block->marks.count - 1].entry == next)
        block->marks.count--;
    RETURN_IF_FAILED(MAKE_ROOM(&block->marks, 1, &block->why.error));
    block->marks.items[block->marks.count++] = (line_mark){.entry = next, .line = block->lines + 1};
    return SPB_OK;
}

static spb_status parse_with_care(batch *block, const header *file, span line) {
    fields numbers = fields_of_data(line);
    bool is_vector =
        file->has_vectors && numbers.count > 0 && numbers.count < banner_entry_fields(&file->kind);
    if (is_vector && !block->first_vector.line)
        block->first_vector = (line_mark){.entry = block->entries.count, .line = block->lines};
    if (numbers.count == 0 || is_vector)
        return skip_line(block, line);
    entry *next = &block->entries.items[block->entries.count];
    RETURN_IF_FAILED(entry_parse(file, &numbers, next, &block->why.error));
    block->entries.count++;
    bool is_finite = scalar_is_finite(next->value);
    note_oddity(block, ODDITY_NOT_FINITE, !is_finite);
    note_oddity(block, ODDITY_NOT_INTEGER, is_finite && is_fractional(&file->kind, next->value.re));
    return SPB_OK;
}

static spb_status parse_lines(batch *block, const header *file, const chunk *lines) {
    spb_error *error = &block->why.error;
    for (const char *at = lines->start;
         (at = quick_lines(block, file, at, lines->end)) < lines->end;) {
        RETURN_IF_FAILED(MAKE_ROOM(&block->entries, 1, error));
        span line = {at, rawmemchr(at, '\n')};
        at = line.end + 1;
        block->lines++;
        if (span_length(line) > LONGEST_LINE)
            return FAIL(error, SPB_BAD_INPUT, LINE_TOO_LONG);
        spb_status status = parse_with_care(block, file, line);
        if (status == SPB_BAD_INPUT && at == lines->end && lines->lacks_line_end)
            error_prefix(error, "the file stops in this line, as a truncated download would");
        RETURN_IF_FAILED(status);
    }
    return SPB_OK;
}

static void parse_chunk(void *context, const chunk *lines, void *slot) {
    batch *block = slot;
    *block = (batch){.entries = block->entries, .marks = block->marks};
    block->entries.count = block->marks.count = 0;
    block->status = parse_lines(block, ((const collector *)context)->file, lines);
    if (block->status == SPB_BAD_INPUT)
        block->why.line = block->lines;
}

static spb_status admit_batch(void *context, void *slot, refusal *why) {
    return collector_admit(context, slot, why);
}

static void store_batch(void *context, const void *slot) {
    collector_store(context, slot);
}

static void free_batch(void *slot) {
    free(((batch *)slot)->entries.items);
    free(((batch *)slot)->marks.items);
}

static double admitted_share(const void *context) {
    const collector *target = context;
    return target->file->entries ? (double)target->entries / (double)target->file->entries : -1;
}

spb_status read_entries_fast(line_reader *input, collector *target, reading *job) {
    static const pipeline_steps steps = {.batch_size = sizeof(batch),
                                         .parse = parse_chunk,
                                         .admit = admit_batch,
                                         .store = store_batch,
                                         .free_batch = free_batch,
                                         .progress = admitted_share};
    return pipeline_run(&steps, target, input, job);
}
