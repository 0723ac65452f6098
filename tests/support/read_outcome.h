/* All that a caller of the reader gets to see, in a form that can be compared. */
#ifndef SUPPORT_READ_OUTCOME_H
#define SUPPORT_READ_OUTCOME_H

#include "base/text.h"
#include "io/file/file.h"

#include <stddef.h>

typedef struct {
    spb_status status;
    spb_matrix matrix;
    int64_t line;     /* that the refusal names, or 0 */
    spb_error cause;  /* the refusal without its file and line */
    spb_error warned; /* every warning, as ":LINE: what\n" */
} read_outcome;

read_outcome outcome_of_path(const char *path, load_options options);

/* The first reads the bytes from a regular file, the second from a pipe. */
read_outcome outcome_of_file(const void *bytes, size_t size, load_options options);
read_outcome outcome_of_pipe(const void *bytes, size_t size, load_options options);

bool outcomes_agree(const read_outcome *a, const read_outcome *b);

/* Whether two host matrices have the same shape, types and bits. */
bool same_bits(const spb_matrix *a, const spb_matrix *b);

/* A regular file in memory. Close `descriptor` to remove it. */
typedef struct {
    int descriptor;
    short_text path;
} memory_file;

memory_file memory_file_of(const void *bytes, size_t size);

#endif
