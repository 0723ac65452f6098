/* A `reading` holds what a format's reader is given, and what it leaves. */
#ifndef IO_READING_H
#define IO_READING_H

#include "base/error.h"
#include "io/load.h"
#include "io/stream/source.h"

/* A refusal says why a file was not read. The file's name is added last. */
typedef struct {
    int64_t line; /* It is 0 if no one line is at fault. */
    spb_error error;
} refusal;

#define REFUSE(why, at_line, ...)                                                                  \
    ((why)->line = (at_line), FAIL(&(why)->error, SPB_BAD_INPUT, __VA_ARGS__))

/* Passes a status on, and blames the line if it is a refusal. */
static inline spb_status refusal_at(refusal *why, int64_t line, spb_status status) {
    if (status == SPB_BAD_INPUT)
        why->line = line;
    return status;
}

enum { MOST_WARNINGS = 6, LONGEST_WARNING = 256 };

typedef struct {
    int64_t line; /* It is 0 if no one line is the cause. */
    char text[LONGEST_WARNING];
} warning;

typedef struct {
    byte_source *bytes;
    const load_options *options;
    const observer *watcher; /* It is told of progress. */
    const char *name;        /* Reports of progress give this name. */

    loaded_matrix loaded;    /* A reader fills `matrix` and `assumed`, and the caller frees them. */
    bool has_checked_finite; /* The reader itself warns of NaN and infinity. */
    refusal why;
    warning warnings[MOST_WARNINGS]; /* They are shown only if the whole file is sound. */
    int warning_count;
} reading;

void reading_warn(reading *job, int64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Says how a point that the file leaves open was settled. */
void reading_assume(reading *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Checks the sizes, and sets up `job->loaded.matrix` with the narrowest indices and no arrays. */
spb_status reading_set_shape(reading *job, spb_format format, bool is_complex, int64_t rows,
                             int64_t cols, int64_t entries);

#endif
