#include "base/text.h"

#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

short_text text_printf(const char *format, ...) {
    short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

/* Each unit is 1,000 of the one before. */
static short_text with_unit(double value, const char *const *units) {
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    return text_printf("%.3g %s", value, *units);
}

short_text text_bytes(double bytes) {
    return with_unit(bytes, (const char *[]){"B", "kB", "MB", "GB", "TB", "PB", "EB", NULL});
}

short_text text_duration(double microseconds) {
    return with_unit(microseconds, (const char *[]){"us", "ms", "s", NULL});
}

short_text text_count(int64_t count) {
    short_text digits = text_printf("%" PRId64, count), result = {""};
    size_t length = strlen(digits.text);
    for (size_t from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            result.text[to++] = ',';
        result.text[to++] = digits.text[from];
    }
    return result;
}

size_t text_control_length(const char *text) {
    const unsigned char *byte = (const unsigned char *)text;
    if (byte[0] == 0xc2)
        return byte[1] >= 0x80 && byte[1] <= 0x9f ? 2 : 0;
    return (byte[0] > 0 && byte[0] < 0x20) || (byte[0] >= 0x7f && byte[0] <= 0x9f);
}

/* Returns the length of the UTF-8 sequence that the text starts with, or 1 if it is invalid. */
static size_t character_length(const char *text) {
    unsigned char lead = (unsigned char)text[0];
    size_t length = lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if (((unsigned char)text[i] & 0xc0) != 0x80)
            return 1;
    return length;
}

void text_mask_controls(char *text) {
    char *to = text;
    for (size_t length; *text; text += length) {
        length = character_length(text);
        if (text_control_length(text)) {
            *to++ = '?';
        } else {
            memmove(to, text, length);
            to += length;
        }
    }
    *to = '\0';
}

spb_status text_to_integer(const char *text, int64_t least, int64_t most, int64_t *value,
                           spb_error *error) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && *end == '\0' && errno == 0 && *value >= least && *value <= most)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "'%s' is not a whole number from %" PRId64 " to %" PRId64,
                text, least, most);
}

spb_status text_to_real(const char *text, double least, double most, double *value,
                        spb_error *error) {
    char *end;
    *value = strtod(text, &end);
    if (end != text && *end == '\0' && *value >= least && *value <= most)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "'%s' is not a number from %g to %g", text, least, most);
}

spb_status text_to_part(const char *text, int64_t *part, int64_t *parts, spb_error *error) {
    const char *slash = strchr(text, '/');
    if (slash && text_to_integer(slash + 1, 1, INT32_MAX, parts, error) == SPB_OK &&
        text_to_integer(text_printf("%.*s", (int)(slash - text), text).text, 1, *parts, part,
                        error) == SPB_OK)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "'%s' is not I/N with I from 1 to N", text);
}

spb_status text_to_choice(const char *text, const char *const *names, int *choice,
                          spb_error *error) {
    char choices[512] = "";
    for (int i = 0; names[i]; i++) {
        if (strcmp(text, names[i]) == 0) {
            *choice = i;
            return SPB_OK;
        }
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s", i ? ", " : "", names[i]);
    }
    return FAIL(error, SPB_BAD_INPUT, "'%s' is not one of: %s", text, choices);
}
