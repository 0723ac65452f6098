/* Reads the small text files of /proc and /sys. */
#ifndef BASE_SYSTEM_FILE_H
#define BASE_SYSTEM_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* Every path starts with this root, which is empty unless a test stands in for the system. */
extern const char *system_root;

/* Returns NULL if the file cannot be read. */
FILE *system_open(const char *folder, const char *name);

/* Copies what follows `key` and its separator on the file's first line that starts with `key`. */
bool system_text(const char *folder, const char *name, const char *key, char *value, size_t size);

/* Returns number `column`, from 0, of the text after `key`, or `fallback` if there is none. */
double system_number(const char *folder, const char *name, const char *key, int column,
                     double fallback);

#endif
