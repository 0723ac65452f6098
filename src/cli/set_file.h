/* A .set file has a MATRIX and its options on each line. */
#ifndef CLI_SET_FILE_H
#define CLI_SET_FILE_H

#include "spbench.h"

#include <argz.h>

/* This is an argz vector: the words follow one another, and each ends in NUL. */
typedef struct {
    char *bytes;
    size_t size;
} word_list;

/* Returns the word after `word`, or the first for NULL. It returns NULL after the last. */
static inline char *next_word(word_list words, const char *word) {
    return argz_next(words.bytes, words.size, word);
}

typedef spb_status set_line_visitor(void *context, const char *matrix, word_list options,
                                    spb_error *error);

/* Quotes, backslashes and # work as in a shell. An error names the file and the line. */
spb_status set_file_read(const char *path, set_line_visitor *visit, void *context,
                         spb_error *error);

#endif
