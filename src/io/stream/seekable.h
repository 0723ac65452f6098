/* Presents a source as a regular file, for formats that are not read from front to back. */
#ifndef IO_STREAM_SEEKABLE_H
#define IO_STREAM_SEEKABLE_H

#include "io/stream/source.h"

#include <limits.h>

typedef struct {
    int descriptor; /* descriptor_read_at reads from it. */
    int64_t size;
    char path[PATH_MAX]; /* This path opens the file anew. */
    bool is_copy, is_named_copy;
} seekable_file;

/*
 * Anything but a plain file is copied into $TMPDIR. The copy vanishes with the process, unless
 * `needs_name` asks for a path that is no link to a deleted file. Close `file` even after a
 * failure.
 */
spb_status seekable_open(byte_source *source, bool needs_name, seekable_file *file,
                         spb_error *error);

void seekable_close(seekable_file *file);

#endif
