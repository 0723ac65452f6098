/* Cuts a source into chunks of whole lines. */
#ifndef IO_TEXT_LINES_H
#define IO_TEXT_LINES_H

#include "io/growing.h"
#include "io/reading.h"

/* A longer line may be cut off, so whoever meets one must refuse it. */
enum { LONGEST_LINE = 16 << 20 };
#define LINE_TOO_LONG "the line is longer than 16 MiB"

/* Zeros follow a chunk, so that it can be read a word at a time. */
enum { CHUNK_PADDING = 16 };

/* Every line from `start` to `end` ends with '\n', the last one too. */
typedef struct {
    GROWING(char) buffer;
    const char *start, *end;
    bool lacks_line_end;  /* The last '\n' was added, as the text lacks it. */
    int64_t offset, size; /* A claim on a plain file covers these bytes. */
} chunk;

typedef struct {
    byte_source *source;
    const char *block; /* This is what is left of the source's latest block. */
    size_t block_size;
    int64_t offset;      /* So many bytes have been handed out. */
    bool ended;          /* Nothing is left to hand out. */
    char line_end;       /* It is 0 until the first line has shown it. */
    int64_t line_number; /* lines_next has taken so many lines. */
} line_reader;

/* Takes the next line as a chunk, which is empty after the last. */
spb_status lines_take_one(line_reader *input, chunk *line, spb_error *error);

/* Also counts the line and checks its length. `*line` lacks '\n', and is NULL after the last. */
spb_status lines_next(line_reader *input, chunk *text, span *line, refusal *why);

/*
 * Claims the lines that start in the next `size` bytes; one thread at a time may. A stream is read
 * here. A plain file is read by lines_load, which any number of threads may call together.
 */
spb_status lines_claim(line_reader *input, int64_t size, chunk *lines, spb_error *error);
spb_status lines_load(const line_reader *input, chunk *lines, spb_error *error);

/* Copies up to `*size` bytes, whole lines or not, and sets `*size` to how many. */
spb_status lines_read_bytes(line_reader *input, char *to, size_t *size, spb_error *error);

/* Returns the bytes not yet handed out, or -1 for a stream. */
int64_t lines_bytes_left(const line_reader *input);

void chunk_free(chunk *lines);

#endif
