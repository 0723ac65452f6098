/* A file that appears whole or not at all. Devices, pipes and "-" are written directly. */
#ifndef IO_STREAM_OUTPUT_H
#define IO_STREAM_OUTPUT_H

#include "spbench.h"

#include <limits.h>
#include <zlib.h>

typedef struct {
    const char *name;
    int descriptor;
    gzFile stream;
    char target[PATH_MAX];     /* what the draft replaces; empty when writing directly */
    char draft[PATH_MAX + 32]; /* empty while the draft has no name */
} output;

/* A path that ends in .gz is compressed. Close `to` even after a failure. */
spb_status output_open(output *to, const char *path, spb_error *error);

spb_status output_write(output *to, const void *bytes, size_t size, spb_error *error);

/* Optional: writes out what is buffered, so that a full disk shows before anything is replaced. */
spb_status output_finish(output *to, spb_error *error);

/* Puts the finished file in its place. */
spb_status output_commit(output *to, spb_error *error);

/* Discards what was not committed. */
void output_close(output *to);

/* Whether two paths lead to one file, or would once it is made. */
bool output_paths_collide(const char *one, const char *other);

#endif
