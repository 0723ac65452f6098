/* Reads numbers in fields of fixed width, as a Fortran format such as (1P,5D16.9) lays them out. */
#ifndef IO_RB_FORTRAN_H
#define IO_RB_FORTRAN_H

#include "io/text/fields.h"

enum { WIDEST_FIELD = 100, MOST_FIELDS_ON_A_LINE = 256 };

typedef struct {
    int per_line, width;
    int margin, gap; /* So many columns are skipped before the first field, and before each. */
    int decimals;    /* A real with no point has so many decimals. */
    int scale;       /* A real with no exponent is divided by ten to this power. */
} fortran_format;

/* Takes the next "(...)" off `line`. `what` names the array. */
spb_status fortran_take_format(span *line, const char *what, fortran_format *format,
                               spb_error *error);

/* Finds a line's first `count` fields, without blanks. A line with no line end `may_be_cut`. */
spb_status fortran_split(const fortran_format *format, span line, bool may_be_cut, int count,
                         span *line_fields, spb_error *error);

/* Sets `*implied_point` if the format's decimals changed the value, and otherwise leaves it. */
spb_status fortran_to_real(const fortran_format *format, span field, double *value,
                           bool *implied_point, spb_error *error);

#endif
