/* Reads tar and zip archives once from front to back, and applies libarchive's decompressors. */
#ifndef IO_STREAM_ARCHIVE_H
#define IO_STREAM_ARCHIVE_H

#include "io/stream/source.h"

typedef struct archive_reader archive_reader;

#define ZIP_MAGIC "PK\x03\x04"

bool is_tar(span head);
bool is_zip(span head);

/* Borrows `source`. Close `*reader` even after a failure. */
spb_status archive_open(byte_source *source, archive_reader **reader, spb_error *error);

/* Moves to the next regular file. Its `*name` lasts until the next call, and is NULL at the end. */
spb_status archive_next_file(archive_reader *archive, const char **name, spb_error *error);

/* Opens the bytes of the present file. Close `*member` before moving on, even after a failure. */
spb_status archive_open_file(archive_reader *archive, byte_source **member, spb_error *error);

void archive_close(archive_reader *archive);

/* Adds a layer for bzip2, xz or zstd. */
spb_status archive_push_decompressor(byte_source **stack, spb_error *error);

#endif
