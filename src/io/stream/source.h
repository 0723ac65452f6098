/* A source is a stream of bytes: a file, or a layer that decompresses or unpacks another source. */
#ifndef IO_STREAM_SOURCE_H
#define IO_STREAM_SOURCE_H

#include "io/text/fields.h"

#include <stddef.h>

enum { SOURCE_BLOCK_BYTES = 128 << 10, SOURCE_HEAD_BYTES = 4096 };

#define FETCH_AGAIN "the file is truncated or damaged; fetch it again"

typedef struct byte_source byte_source;

/* "-" is standard input. Close `*result` even after a failure. */
spb_status source_open(const char *path, byte_source **result, spb_error *error);

/* Adds a layer for each compressor that the bytes show: gzip, bzip2, xz or zstd. */
spb_status source_decompress(byte_source **stack, spb_error *error);

/* Returns up to SOURCE_HEAD_BYTES from the start. source_next still starts with them. */
span source_head(const byte_source *source);

/* Gives a block that lasts until the next call, and is empty only at the end. A failure repeats. */
spb_status source_next(byte_source *source, const char **block, size_t *size, spb_error *error);

/* Returns the failure that the source has met, if any. */
spb_status source_status(const byte_source *source, spb_error *error);

/* Returns the size of a regular file that needs no unpacking, or -1 for anything else. */
int64_t source_plain_size(const byte_source *source);

/* Returns the descriptor of a plain file that holds nothing before the source's bytes, or -1. */
int source_whole_file(const byte_source *source);

/* Any thread may read a plain file so. All `size` bytes must lie within the file. */
spb_status source_read_at(const byte_source *source, int64_t offset, char *to, size_t size,
                          spb_error *error);
spb_status descriptor_read_at(int descriptor, int64_t offset, void *to, size_t size,
                              spb_error *error);

/* Reads on to each layer's end, where its check sums are, or for `most_bytes`. Fails at damage. */
spb_status source_verify(byte_source *source, int64_t most_bytes, spb_error *error);

void source_close(byte_source *source);

typedef struct {
    spb_status (*next)(void *state, const char **block, size_t *size, spb_error *error);
    void (*close)(void *state); /* It may be NULL. */
    void *state;
} source_layer;

/*
 * Puts a layer on top of `*stack`, which may be NULL. The new source owns the old one and the
 * layer's state. Close `*stack` even after a failure.
 */
spb_status source_push(byte_source **stack, source_layer layer, spb_error *error);

#endif
