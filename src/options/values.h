/* A parser for each kind of option value. A list replaces any earlier one, but paths add up. */
#ifndef OPTIONS_VALUES_H
#define OPTIONS_VALUES_H

#include "options/options.h"

typedef spb_status option_parser(const option_row *option, const char *text, void *target,
                                 spb_error *error);

option_parser parse_flag;    /* bool */
option_parser parse_text;    /* const char * */
option_parser parse_integer; /* int64_t */
option_parser parse_seconds; /* double */
option_parser parse_scalar;  /* spb_scalar, as 2, -1e3, 2i or 1+2i */
option_parser parse_choice;  /* int */
option_parser parse_choices; /* number_list */
option_parser parse_formats; /* number_list of choices, or "all" */
option_parser parse_numbers; /* number_list of numbers and ranges; the one choice, if any, is 0 */
option_parser parse_names;   /* name_list */
option_parser parse_paths;   /* path_list */

#endif
