/* Converts short figures and names to and from text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "spbench.h"

#include <stddef.h>

/* A short text is returned by value, so that text_bytes(n).text can stand in a printf call. */
typedef struct {
    char text[64];
} short_text;

short_text text_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
short_text text_bytes(double bytes);           /* It gives "1.25 GB". */
short_text text_duration(double microseconds); /* It gives "12.5 ms". */
short_text text_count(int64_t count);          /* It gives "1,250,000". */

/*
 * A name must not steer the terminal or forge a line, so what people read has '?' for each control
 * character: C0, DEL and C1, the last in UTF-8 or as a byte that is no part of a character.
 */
void text_mask_controls(char *text);

/* Returns the length of the control character that `text` starts with, or 0. */
size_t text_control_length(const char *text);

/* Each of these parsers takes the whole of `text`, or fails with SPB_BAD_INPUT. */
spb_status text_to_integer(const char *text, int64_t least, int64_t most, int64_t *value,
                           spb_error *error);
spb_status text_to_real(const char *text, double least, double most, double *value,
                        spb_error *error);
/* Parses "I/N", with I from 1 to N. */
spb_status text_to_part(const char *text, int64_t *part, int64_t *parts, spb_error *error);
/* `names` ends with NULL. */
spb_status text_to_choice(const char *text, const char *const *names, int *choice,
                          spb_error *error);

#endif
