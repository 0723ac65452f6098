/* Parses the words and numbers of a line, in every spelling that has one meaning. */
#ifndef IO_TEXT_FIELDS_H
#define IO_TEXT_FIELDS_H

#include "base/index.h"
#include "base/text.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    const char *start, *end;
} span;

enum { MOST_FIELDS = 6 };

typedef struct {
    span at[MOST_FIELDS]; /* The fields from `count` on are empty. */
    int count;            /* Any fields beyond MOST_FIELDS are left out. */
} fields;

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v';
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline int64_t span_length(span text) {
    return text.end - text.start;
}

static inline span span_of(const char *text) {
    return (span){text, text + strlen(text)};
}

static inline bool spans_equal(span a, span b) {
    return span_length(a) == span_length(b) &&
           memcmp(a.start, b.start, (size_t)span_length(a)) == 0;
}

/* Tests whether the text starts with the bytes of a string literal, which may hold NULs. */
#define SPAN_HAS_MAGIC(text, magic)                                                                \
    (span_length(text) >= (int64_t)sizeof(magic) - 1 &&                                            \
     memcmp((text).start, magic, sizeof(magic) - 1) == 0)

/* These three ignore case. */
bool span_is(span text, const char *word);
bool span_starts_with(span text, const char *word);
bool span_ends_with(span text, const char *word);

/* Takes the first line off `text`, and returns it without its LF, CRLF or CR. */
span span_take_line(span *text);

/* Takes the first run of anything but blanks off `text`. It is empty if there is none. */
span span_take_word(span *text);

/* Returns the text without blanks at either end. */
span span_stripped(span text);

/* Returns '\r' if a text's first lines end with that alone, as on the classic Mac OS, or '\n'. */
char line_end_of(span head);

bool span_contains(span text, char c);

/* Returns the text for a message: shortened, in quotes, and with unprintable bytes as \xNN. */
short_text span_quoted(span text);

/* Returns the line without leading blanks or byte order mark. */
span line_trimmed(span line);

/* Returns the fields before any comment. `line` excludes its '\n'. */
fields fields_of_data(span line);

/* Returns the fields of a line that may start with '%'. */
fields fields_of_text(span line);

/* Fails, with the cause, if the line is damaged or has the wrong separators. */
spb_status fields_check(const fields *line, spb_error *error);

spb_status field_to_real(span field, double *value, spb_error *error);

/* Parses a whole number below SIZE_LIMIT, also when spelt as a real. Messages call it `what`. */
spb_status field_to_whole(span field, const char *what, int64_t *value, spb_error *error);

/* Parses a whole number as field_to_whole does, but refuses a negative one. */
spb_status field_to_count(span field, const char *what, int64_t *value, spb_error *error);

#endif
