/* Wraps C++'s exact and locale-free conversions, which are several times as fast as C's. */
#ifndef IO_TEXT_NUMBER_H
#define IO_TEXT_NUMBER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { LONGEST_NUMBER = 24 }; /* The longest is -2.2250738585072014e-308. */

/* Returns the end of the decimal number at `text`; NULL if there is none in a double's range. */
const char *number_parse(const char *text, const char *end, double *value);

/* Each returns the end of what it wrote. A real gets the fewest digits that read back exactly. */
char *number_put_real(char *to, double value);
char *number_put_integer(char *to, int64_t value);

#ifdef __cplusplus
}
#endif

#endif
