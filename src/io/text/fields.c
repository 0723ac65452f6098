#include "io/text/fields.h"

#include "base/error.h"
#include "io/text/number.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_FORTRAN_NUMBER = 128, DIGITS_OF_PERCENT_G = 6, DIGITS_BELOW_LIMIT = 15 };

bool span_starts_with(span text, const char *word) {
    size_t length = strlen(word);
    return (size_t)span_length(text) >= length && strncasecmp(text.start, word, length) == 0;
}

bool span_is(span text, const char *word) {
    return (size_t)span_length(text) == strlen(word) && span_starts_with(text, word);
}

bool span_ends_with(span text, const char *word) {
    int64_t length = (int64_t)strlen(word);
    return span_length(text) >= length && span_is((span){text.end - length, text.end}, word);
}

span span_take_line(span *text) {
    span line = {text->start, text->start};
    while (line.end < text->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    text->start = line.end;
    text->start += SPAN_HAS_MAGIC(*text, "\r\n") ? 2 : text->start < text->end;
    return line;
}

span span_take_word(span *text) {
    while (text->start < text->end && is_blank(*text->start))
        text->start++;
    const char *start = text->start;
    while (text->start < text->end && !is_blank(*text->start))
        text->start++;
    return (span){start, text->start};
}

span span_stripped(span text) {
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    while (text.start < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

char line_end_of(span head) {
    return span_contains(head, '\r') && !span_contains(head, '\n') ? '\r' : '\n';
}

bool span_contains(span text, char c) {
    return memchr(text.start, c, (size_t)span_length(text)) != NULL;
}

short_text span_quoted(span text) {
    char escaped[48] = "";
    int length = 0;
    for (; text.start < text.end && length < 40; text.start++) {
        unsigned char c = (unsigned char)*text.start;
        length += snprintf(escaped + length, sizeof escaped - (size_t)length,
                           c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
    return text_printf("'%s%s'", escaped, text.start < text.end ? "..." : "");
}

span line_trimmed(span line) {
    if (SPAN_HAS_MAGIC(line, BYTE_ORDER_MARK))
        line.start += strlen(BYTE_ORDER_MARK);
    while (line.start < line.end && is_blank(*line.start))
        line.start++;
    return line;
}

fields fields_of_text(span line) {
    fields words = {.count = 0};
    for (int i = 0; i < MOST_FIELDS; i++) {
        words.at[i] = span_take_word(&line);
        words.count += span_length(words.at[i]) > 0;
    }
    return words;
}

fields fields_of_data(span line) {
    line = line_trimmed(line);
    const char *end = line.start;
    /* "5%" is no number followed by a comment. */
    if (end < line.end && *end != '#')
        while (end < line.end && !(*end == '%' && (end == line.start || is_blank(end[-1]))))
            end++;
    return fields_of_text((span){line.start, end});
}

static bool has_separator(const fields *line, span field) {
    const char *comma = memchr(field.start, ',', (size_t)span_length(field));
    bool several = comma && span_contains((span){comma + 1, field.end}, ',');
    return span_contains(field, ';') || field.end[-1] == ',' || (several && line->count == 1);
}

spb_status fields_check(const fields *line, spb_error *error) {
    for (int i = 0; i < line->count; i++) {
        if (span_contains(line->at[i], '\0'))
            return FAIL(error, SPB_BAD_INPUT, "NUL bytes among the numbers: the file is damaged");
        if (has_separator(line, line->at[i]))
            return FAIL(error, SPB_BAD_INPUT,
                        "fields are separated by commas or semicolons in %s: use spaces",
                        span_quoted(line->at[i]).text);
    }
    return SPB_OK;
}

/* The threads of a program that links the library may expect a decimal comma. */
static double strtod_plain(const char *text, char **end) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(text, end, c_locale);
    freelocale(c_locale);
    return value;
}

/* Fortran writes 1.5D+03, and 1.5-100 where the exponent needs the letter's place. */
static bool parse_fortran(span field, double *value) {
    const char *exponent = field.end;
    while (exponent > field.start && is_digit(exponent[-1]))
        exponent--;
    bool has_sign = exponent > field.start && (exponent[-1] == '+' || exponent[-1] == '-');
    exponent -= has_sign;
    bool has_letter = exponent > field.start && strchr("dDqQ", exponent[-1]);
    bool lost_letter = has_sign && field.end - exponent == 4 && span_contains(field, '.');
    if (span_length(field) >= LONGEST_FORTRAN_NUMBER || !(has_letter || lost_letter))
        return false;
    char text[LONGEST_FORTRAN_NUMBER + 1], *end;
    size_t mantissa = (size_t)(exponent - has_letter - field.start);
    end = mempcpy(text, field.start, mantissa);
    *end++ = 'e';
    end = mempcpy(end, exponent, (size_t)(field.end - exponent));
    *end = '\0';
    if (number_parse(text, end, value) == end)
        return true;
    char *number_end;
    *value = strtod_plain(text, &number_end);
    return number_end == end && !strpbrk(text, "xX");
}

/* strtod adds a leading '+' and hexadecimal, and tells too large from too small. */
static bool parse_c(span field, double *value) {
    char *end;
    *value = strtod_plain(field.start, &end);
    return end == field.end && end > field.start;
}

spb_status field_to_real(span field, double *value, spb_error *error) {
    errno = 0;
    if (number_parse(field.start, field.end, value) == field.end || parse_fortran(field, value) ||
        parse_c(field, value)) {
        if (errno == ERANGE && isinf(*value))
            return FAIL(error, SPB_BAD_INPUT, "%s is too large for a double",
                        span_quoted(field).text);
        return SPB_OK;
    }
    return FAIL(error, SPB_BAD_INPUT, "%s is not a number%s", span_quoted(field).text,
                span_contains(field, ',')
                    ? ": a decimal comma? Write a point, and no separators between digits"
                    : "");
}

/* printf's %g writes 1234567 as 1.23457e+06, which is whole but not the same. */
static bool lost_digits(span field, double value) {
    int digits = 0;
    for (const char *at = field.start; at < field.end && *at <= '9'; at++)
        digits += is_digit(*at);
    return digits >= DIGITS_OF_PERCENT_G && fabs(value) >= pow(10, digits);
}

spb_status field_to_whole(span field, const char *what, int64_t *value, spb_error *error) {
    double real;
    if (field_to_real(field, &real, error) != SPB_OK || real != trunc(real))
        return FAIL(error, SPB_BAD_INPUT, "the %s %s is not a whole number", what,
                    span_quoted(field).text);
    if (fabs(real) >= (double)SIZE_LIMIT)
        return FAIL(error, SPB_BAD_INPUT, "the %s %s is too large: it must be below 2^53", what,
                    span_quoted(field).text);
    if (lost_digits(field, real))
        return FAIL(error, SPB_BAD_INPUT, "the %s %s may have been rounded: write all its digits",
                    what, span_quoted(field).text);
    *value = (int64_t)real;
    return SPB_OK;
}

/* Plain digits need no floating point, and may have another field's digits right after them. */
static bool parse_digits(span field, int64_t *value) {
    if (span_length(field) == 0 || span_length(field) > DIGITS_BELOW_LIMIT)
        return false;
    for (*value = 0; field.start < field.end && is_digit(*field.start); field.start++)
        *value = *value * 10 + (*field.start - '0');
    return field.start == field.end;
}

spb_status field_to_count(span field, const char *what, int64_t *value, spb_error *error) {
    if (parse_digits(field, value))
        return SPB_OK;
    RETURN_IF_FAILED(field_to_whole(field, what, value, error));
    if (*value < 0)
        return FAIL(error, SPB_BAD_INPUT, "the %s %s is negative", what, span_quoted(field).text);
    return SPB_OK;
}
