/* Stands a small number in for a text that many records repeat. */
#ifndef RECORD_NUMBERING_H
#define RECORD_NUMBERING_H

#include "spbench.h"

#include <jansson.h>

/*
 * `numbers` is an object that starts empty. Each new text gets the next number, from 0. This frees
 * `text`, and takes NULL for a lack of memory.
 */
spb_status number_of_text(json_t *numbers, char *text, int32_t *number, spb_error *error);

#endif
