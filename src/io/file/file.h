/* Unpacks a file, chooses its format and reads it. */
#ifndef IO_FILE_FILE_H
#define IO_FILE_FILE_H

#include "io/reading.h"

/*
 * Reads a path, or "-" for standard input, in any format and packing, and leaves `load_us` 0.
 * A refusal is SPB_BAD_INPUT with "FILE:LINE: what is wrong", or SPB_NO_MEMORY with the amount;
 * a reader that is not built in is SPB_UNAVAILABLE. A failure leaves no arrays.
 */
spb_status read_file(const char *path, const load_options *options, const observer *watcher,
                     loaded_matrix *loaded, spb_error *error);

/* Reads the one matrix of the tar or zip archive in `job->bytes`, which came from `path`. */
spb_status read_archive(const char *path, reading *job);

/* Reads bytes that are already unpacked. The format is that of --from, else of the signature, else
 * of the ending of `path`. */
spb_status read_source(const char *path, reading *job);

/*
 * Verifies `job->bytes` after a read that ended with `status`. Damage to a compressed file first
 * shows as nonsense in its content, so damage replaces any other refusal.
 */
spb_status prefer_damage(spb_status status, reading *job);

/* Says what a file is that starts as no matrix does, such as a web page, or returns NULL. */
const char *lookalike_by_magic(span head);

/* Says what the first lines suggest for a file of unknown format, or returns NULL. */
const char *lookalike_by_lines(span head);

#endif
