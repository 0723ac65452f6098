/*
 * Matrix Market is read in parallel. After the header, each thread parses a chunk of lines into a
 * batch, with no knowledge of the chunks before it, and the collector joins the batches in the
 * file's order.
 */
#ifndef IO_MTX_MTX_H
#define IO_MTX_MTX_H

#include "io/reading.h"
#include "io/stream/output.h"
#include "io/symmetry.h"
#include "io/text/lines.h"

#include <pthread.h>

typedef enum { FIELD_REAL, FIELD_INTEGER, FIELD_COMPLEX, FIELD_PATTERN } value_field;

/* The banner is the first line, which says how to read the rest. */
typedef struct {
    bool is_array;
    value_field field;
    symmetry_kind symmetry;
} banner;

bool is_banner(span line);

spb_status banner_parse(span line, banner *kind, spb_error *error);

const char *symmetry_name(symmetry_kind symmetry);

static inline int banner_entry_fields(const banner *kind) {
    int value_fields = kind->field == FIELD_PATTERN ? 0 : kind->field == FIELD_COMPLEX ? 2 : 1;
    return (kind->is_array ? 0 : 2) + value_fields;
}

enum { HEADER_TEXT = 256 };

/* The header is everything before the first entry. */
typedef struct {
    banner kind;
    int64_t rows, cols;
    int64_t entries;  /* An array's zeros count, but mirror images do not. */
    bool has_vectors; /* AMGX may list vectors after the entries. */
    int64_t banner_line, size_line;
    char banner_text[HEADER_TEXT], size_text[HEADER_TEXT]; /* mmio parses these lines again. */
} header;

spb_status header_read(line_reader *input, header *file, refusal *why);

/* As in the file, indices count from 1. */
typedef struct {
    int64_t row, col;
    spb_scalar value;
} entry;

/* Parses an entry in any spelling, or says what is wrong. An array's entry gets only a value. */
spb_status entry_parse(const header *file, const fields *line, entry *result, spb_error *error);

/* Fails if the entry lies outside the matrix, or on a diagonal that its symmetry forbids. */
spb_status entry_check(const header *file, const entry *item, spb_error *error);

/* From this entry to the next mark, each entry is on the line after the one before. */
typedef struct {
    int64_t entry, line;
} line_mark;

/* An oddity is read, but gets a warning. */
enum { ODDITY_NOT_FINITE, ODDITY_NOT_INTEGER, ODDITIES };

/* Entries count from 0 and lines from 1, both within the chunk. A zeroed batch is empty. */
typedef struct {
    GROWING(entry) entries;
    GROWING(line_mark) marks; /* Each entry after a blank line or a comment has a mark. */
    line_mark first_vector;   /* AMGX's vectors start here, unless `line` is 0. */
    int64_t lines;
    int64_t oddity_line[ODDITIES]; /* Each is the first line with that oddity, or 0. */
    spb_status status;             /* Only the line after the last entry can have failed. */
    refusal why;
    int64_t place; /* The collector sets where the entries start in the matrix. */
} batch;

typedef struct {
    const header *file;
    spb_matrix coo;
    pthread_rwlock_t arrays;    /* Filling the arrays shares the lock; moving them does not. */
    int64_t entries, lines;     /* These count what has been admitted so far. */
    int64_t next_row, next_col; /* An array's next value goes here. */
    GROWING(line_mark) marks;   /* The marks give the line of any entry. */
    int64_t oddity_line[ODDITIES];
} collector;

/* `bytes_left` is the size of the text after the header, or -1. Close `target` in any case. */
spb_status collector_open(collector *target, const header *file, int64_t bytes_left, refusal *why);

/* Takes batches one at a time, in the file's order, and gives each its place in the matrix. */
spb_status collector_admit(collector *target, batch *block, refusal *why);

/* Copies an admitted batch into the matrix. Threads may do so together, and while one admits. */
void collector_store(collector *target, const batch *block);

/* Hands over the whole matrix after the last batch. */
spb_status collector_finish(collector *target, spb_matrix *coo, refusal *why);

void collector_close(collector *target);

/* Parses all that follows the header, on all threads. */
spb_status read_entries_fast(line_reader *input, collector *target, reading *job);

/* Has NIST's mmio read the header again and then the entries, if it is built in. */
spb_status read_entries_mmio(line_reader *input, collector *target, refusal *why);

/* Writes a column-major host array as `array general`. */
spb_status mtx_write_array(output *out, spb_type type, int64_t rows, int64_t cols,
                           const void *values, spb_error *error);

/* Writes indices that count from 0 as an `array integer` column, in which they count from 1. */
spb_status mtx_write_indices(output *out, const int64_t *indices, int64_t count, spb_error *error);

spb_status mtx_write_csr(output *out, const spb_matrix *csr, spb_error *error);

#endif
