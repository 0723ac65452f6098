/* Reads text a number at a time, for formats whose lines have no bound on their length. */
#ifndef IO_TEXT_SCANNER_H
#define IO_TEXT_SCANNER_H

#include "io/reading.h"

enum { LONGEST_WORD = 127 };

/* A failure of the source looks like the end of the text; source_verify reports it afterwards. */
typedef struct {
    byte_source *source;
    refusal *why;
    span block;
    char line_end;
    bool skips_commas;
    int64_t line; /* It is 0 before the first line. */
    char word[LONGEST_WORD + 1];
} scanner;

scanner scanner_of(byte_source *source, refusal *why);

/* Moves to the next line that is no % or # comment, and returns false at the end of the text. */
bool scanner_next_line(scanner *text);

/* Moves on as scanner_next_line does, but passes over blank lines too. */
bool scanner_next_filled_line(scanner *text);

/* Returns whether the present line has another word before its end or a comment. */
bool scanner_has_word(scanner *text);

/* Each of these takes a word of the present line, or refuses the line. Messages call it `what`. */
spb_status scanner_count(scanner *text, const char *what, int64_t *value);
spb_status scanner_real(scanner *text, const char *what, double *value);

#endif
