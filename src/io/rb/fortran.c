#include "io/rb/fortran.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/text/number.h"

#include <ctype.h>

enum { NO_NUMBER = -1, LARGE_NUMBER = 100000 };

static bool take_char(span *text, char upper) {
    while (text->start < text->end && *text->start == ' ')
        text->start++;
    bool is_there = text->start < text->end && toupper((unsigned char)*text->start) == upper;
    text->start += is_there;
    return is_there;
}

/* Takes a run of digits, whose value is capped at LARGE_NUMBER. */
static int take_number(span *text) {
    int number = NO_NUMBER;
    while (text->start < text->end && *text->start == ' ')
        text->start++;
    for (; text->start < text->end && is_digit(*text->start); text->start++)
        number = (int)min64(max64(number, 0) * 10 + (*text->start - '0'), LARGE_NUMBER);
    return number;
}

/* Takes Iw, Fw.d, or one of E, ES, EN, D and G with w.d and perhaps the exponent's digits. */
static bool take_descriptor(span *text, fortran_format *format) {
    bool is_integer = take_char(text, 'I');
    if (take_char(text, 'E'))
        (void)(take_char(text, 'S') || take_char(text, 'N'));
    else if (!is_integer && !take_char(text, 'D') && !take_char(text, 'F') && !take_char(text, 'G'))
        return false;
    format->width = take_number(text);
    int decimals = take_char(text, '.') ? take_number(text) : 0;
    format->decimals = is_integer ? 0 : decimals;
    if (take_char(text, 'E'))
        take_number(text);
    return decimals >= 0;
}

/* Takes one repeated field, after any of kP, nX and an inner "n(". */
static bool take_items(span *text, fortran_format *format) {
    int depth = 1;
    for (int64_t repeats = 1;;) {
        bool is_negative = take_char(text, '-');
        int number = take_number(text);
        if (take_char(text, 'P')) {
            format->scale = is_negative ? -number : number;
        } else if (take_char(text, 'X')) {
            *(depth > 1 ? &format->gap : &format->margin) = (int)max64(number, 1);
        } else {
            repeats = min64(repeats * (number == NO_NUMBER ? 1 : number), LARGE_NUMBER);
            format->per_line = (int)repeats;
            if (!take_char(text, '('))
                break;
            depth++;
        }
        take_char(text, ',');
    }
    if (!take_descriptor(text, format))
        return false;
    while (depth > 0 && take_char(text, ')'))
        depth--;
    return depth == 0;
}

spb_status fortran_take_format(span *line, const char *what, fortran_format *format,
                               spb_error *error) {
    span whole = line_trimmed(*line);
    *format = (fortran_format){0};
    if (take_char(line, '(') && take_items(line, format) && format->per_line >= 1 &&
        format->per_line <= MOST_FIELDS_ON_A_LINE && format->width >= 1 &&
        format->width <= WIDEST_FIELD)
        return SPB_OK;
    return FAIL(
        error, SPB_BAD_INPUT,
        "the format of the %s, at %s, is not one repeated field such as (16I5) or (1P,4E20.12)",
        what, span_quoted(whole).text);
}

/* A word that ends with its exponent's letter is half of a number such as "1.0D 00". */
static bool split_at_blanks(span line, int count, span *line_fields) {
    for (int i = 0; i < count; i++) {
        line_fields[i] = span_take_word(&line);
        if (span_length(line_fields[i]) == 0 || span_ends_with(line_fields[i], "D") ||
            span_ends_with(line_fields[i], "E"))
            return false;
    }
    return span_length(span_take_word(&line)) == 0;
}

/*
 * SciPy's hb_write makes each real one column narrower than it declares. A line whose last field is
 * left-aligned can be just as short, but there the first field still reaches its last column.
 */
static bool has_narrow_fields(const fortran_format *format, span line, int count) {
    int64_t step = format->gap + format->width;
    if (format->decimals == 0 || count < 2 || step < 2 ||
        span_length(line) != format->margin + count * (step - 1))
        return false;
    const char *last_column = line.start + format->margin + step - 1;
    return is_digit(last_column[-1]) && (*last_column == ' ' || *last_column == '-');
}

spb_status fortran_split(const fortran_format *format, span line, bool may_be_cut, int count,
                         span *line_fields, spb_error *error) {
    int64_t step = format->gap + format->width, full = format->margin + count * step;
    if (may_be_cut && span_length(line) < full)
        return FAIL(error, SPB_BAD_INPUT,
                    "the file stops in this line, as a truncated download would");
    while (line.end > line.start && is_blank(line.end[-1]))
        line.end--;
    if (span_length(line) != full && split_at_blanks(line, count, line_fields))
        return SPB_OK;
    int width = format->width - has_narrow_fields(format, line, count);
    for (int i = 0; i < count; i++) {
        int64_t start = format->margin + format->gap + (int64_t)i * (format->gap + width);
        if (start >= span_length(line))
            return FAIL(error, SPB_BAD_INPUT, "the line is too short for %d fields of width %d",
                        count, format->width);
        /* The last field ends early if it is left-aligned. */
        int64_t end = min64(start + width, span_length(line));
        line_fields[i] = span_stripped((span){line.start + start, line.start + end});
        if (span_length(line_fields[i]) == 0)
            return FAIL(error, SPB_BAD_INPUT, "field %d of the line, of width %d, is blank", i + 1,
                        format->width);
    }
    return SPB_OK;
}

/* The exponent may lack its letter or its sign, and a blank may stand for a plus. */
static bool take_exponent(span *text, int *exponent) {
    bool has_letter = take_char(text, 'E') || take_char(text, 'D') || take_char(text, 'Q');
    bool is_negative = take_char(text, '-');
    if (!is_negative && !take_char(text, '+') && !has_letter)
        return false;
    int digits = take_number(text);
    *exponent = is_negative ? -digits : digits;
    return digits != NO_NUMBER && text->start == text->end;
}

spb_status fortran_to_real(const fortran_format *format, span field, double *value,
                           bool *implied_point, spb_error *error) {
    span mantissa = {field.start, field.start + (*field.start == '+' || *field.start == '-')};
    while (mantissa.end < field.end && (is_digit(*mantissa.end) || *mantissa.end == '.'))
        mantissa.end++;
    span rest = {mantissa.end, field.end};
    int exponent = -format->scale, decimals = span_contains(mantissa, '.') ? 0 : format->decimals;
    char text[WIDEST_FIELD + LONGEST_NUMBER + 2];
    if (span_length(field) > WIDEST_FIELD)
        return FAIL(error, SPB_BAD_INPUT, "%s is too long for a number", span_quoted(field).text);
    bool is_decimal = span_length(rest) == 0 || take_exponent(&rest, &exponent);
    char *end = mempcpy(text, field.start, (size_t)span_length(is_decimal ? mantissa : field));
    if (is_decimal) {
        *end++ = 'e';
        end = number_put_integer(end, exponent - decimals);
    }
    *end = '\0';
    if (field_to_real((span){text, end}, value, error) != SPB_OK)
        return FAIL(error, SPB_BAD_INPUT, "%s is not a number that a double can hold",
                    span_quoted(field).text);
    *implied_point |= is_decimal && decimals > 0 && *value != 0;
    return SPB_OK;
}
