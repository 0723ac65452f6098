/* Ordinary lines take a quick path. All else, right or wrong, is left to entry_parse. */
#include "io/batch.h"

#include "io/number.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static inline const char *skip_blanks(const char *at) {
    while (*at == ' ' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

/* Reads up to eight digits at once, so that their number costs no mispredicted branch. */
static inline const char *leading_digits(const char *at, int64_t *value) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ 0x3030303030303030U;
    uint64_t above_nine = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
    int digits = above_nine ? __builtin_ctzll(above_nine) / 8 : 8;
    word = digits ? word << (64 - 8 * digits) : 0;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    *value = (int64_t)((word * 10000 + (word >> 32)) & 0xffffffffU);
    return at + digits;
}

/* The quick readers return where the next field starts, or NULL for anything unusual. */
static inline const char *quick_field_end(const char *at) {
    const char *next = skip_blanks(at);
    return next > at || *at == '\n' ? next : NULL;
}

static inline const char *quick_index(const char *at, int64_t size, int64_t *index) {
    at = leading_digits(at, index);
    for (; is_digit(*at) && *index <= size; at++)
        *index = *index * 10 + (*at - '0');
    return *index >= 1 && *index <= size ? quick_field_end(at) : NULL;
}

static inline const char *quick_real(const char *at, const char *end, double *value) {
    at = number_parse(at, end, value);
    return at && isfinite(*value) ? quick_field_end(at) : NULL;
}

static inline bool is_fractional(const banner *kind, double value) {
    return kind->field == FIELD_INTEGER && value != trunc(value);
}

/* Returns where the next line starts, or NULL. */
static inline const char *quick_entry(const header *file, const char *line, const char *end,
                                      entry *parsed) {
    const banner *kind = &file->kind;
    const char *at = skip_blanks(line);
    *parsed = (entry){.value = {1, 0}};
    if (!kind->is_array) {
        at = quick_index(at, file->rows, &parsed->row);
        at = at ? quick_index(at, file->cols, &parsed->col) : NULL;
        bool has_diagonal_rule = kind->symmetry == SKEW_SYMMETRIC || kind->symmetry == HERMITIAN;
        if (has_diagonal_rule && parsed->row == parsed->col)
            return NULL;
    }
    if (at && kind->field != FIELD_PATTERN)
        at = quick_real(at, end, &parsed->value.re);
    if (at && kind->field == FIELD_COMPLEX)
        at = quick_real(at, end, &parsed->value.im);
    if (!at || *at != '\n' || at - line > LONGEST_LINE || is_fractional(kind, parsed->value.re))
        return NULL;
    return at + 1;
}

static void note_oddity(batch *parsed, int oddity, bool found) {
    if (found && !parsed->oddity_line[oddity])
        parsed->oddity_line[oddity] = parsed->lines;
}

static spb_status skip_line(batch *parsed, span line) {
    if (is_banner(line))
        return FAIL(&parsed->why.error, SPB_BAD_INPUT,
                    "a second banner: the file holds more than one matrix; split it");
    int64_t next = parsed->entries.count;
    if (parsed->marks.count > 0 && parsed->marks.items[parsed->marks.count - 1].entry == next)
        parsed->marks.count--;
    RETURN_IF_FAILED(MAKE_ROOM(&parsed->marks, 1, &parsed->why.error));
    parsed->marks.items[parsed->marks.count++] = (line_mark){next, parsed->lines + 1};
    return SPB_OK;
}

static spb_status parse_with_care(batch *parsed, const header *file, span line) {
    if (span_length(line) > LONGEST_LINE)
        return FAIL(&parsed->why.error, SPB_BAD_INPUT, LINE_TOO_LONG);
    fields found = fields_of_data(line);
    if (found.count == 0)
        return skip_line(parsed, line);
    entry *next = &parsed->entries.items[parsed->entries.count];
    RETURN_IF_FAILED(entry_parse(file, &found, next, &parsed->why.error));
    parsed->entries.count++;
    bool finite = isfinite(next->value.re) && isfinite(next->value.im);
    note_oddity(parsed, ODDITY_NOT_FINITE, !finite);
    note_oddity(parsed, ODDITY_NOT_INTEGER, finite && is_fractional(&file->kind, next->value.re));
    return SPB_OK;
}

static spb_status parse_lines(batch *parsed, const header *file, const char *at, const char *end) {
    while (at < end) {
        RETURN_IF_FAILED(MAKE_ROOM(&parsed->entries, 1, &parsed->why.error));
        parsed->lines++;
        const char *next =
            quick_entry(file, at, end, &parsed->entries.items[parsed->entries.count]);
        if (next) {
            parsed->entries.count++;
        } else {
            next = (const char *)rawmemchr(at, '\n') + 1;
            RETURN_IF_FAILED(parse_with_care(parsed, file, (span){at, next - 1}));
        }
        at = next;
    }
    return SPB_OK;
}

void batch_clear(batch *parsed) {
    parsed->entries.count = parsed->marks.count = parsed->lines = parsed->why.line = 0;
    memset(parsed->oddity_line, 0, sizeof parsed->oddity_line);
    parsed->status = SPB_OK;
}

void batch_parse(batch *parsed, const header *file, const chunk *lines) {
    parsed->status = parse_lines(parsed, file, lines->start, lines->end);
    if (parsed->status == SPB_BAD_INPUT)
        parsed->why.line = parsed->lines;
}

void batch_free(batch *parsed) {
    free(parsed->entries.items);
    free(parsed->marks.items);
}
