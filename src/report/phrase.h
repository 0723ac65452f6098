/* Words that several forms of output share. What does not fit is cut off, between two characters.
 */
#ifndef REPORT_PHRASE_H
#define REPORT_PHRASE_H

#include <jansson.h>

typedef struct {
    char text[1024];
} phrase;

/* Adds `text`, after the separator unless either of the two is empty. */
void phrase_append(phrase *words, const char *separator, const char *text);

/*
 * Names a record's case without its matrix: "cpu csr f64 threads=4". The OPTIONAL fields come from
 * `optional`, which may be the record itself.
 */
phrase case_phrase(const json_t *stored, const json_t *optional);

#endif
