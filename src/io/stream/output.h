/* An output file appears whole or not at all. Devices, pipes and "-" are written directly. */
#ifndef IO_STREAM_OUTPUT_H
#define IO_STREAM_OUTPUT_H

#include "spbench.h"

#include <limits.h>
#include <zlib.h>

typedef struct {
    const char *name;
    int descriptor;
    gzFile stream;
    char target[PATH_MAX];     /* The draft replaces this file. It is "" when writing directly. */
    char draft[PATH_MAX + 32]; /* It is "" while the draft has no name. */
} output;

/* A path that ends in .gz is compressed. Close `out` even after a failure. */
spb_status output_open(output *out, const char *path, spb_error *error);

spb_status output_write(output *out, const void *bytes, size_t size, spb_error *error);

/* Writes out what is buffered, so that a full disk can show before any file is replaced. */
spb_status output_finish(output *out, spb_error *error);

/* Puts the finished file in its place. */
spb_status output_commit(output *out, spb_error *error);

/* Discards what was not committed. */
void output_close(output *out);

/* Returns whether two paths lead to one file, or would once it is made. */
bool output_paths_collide(const char *one, const char *other);

#endif
