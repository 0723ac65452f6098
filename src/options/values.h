/* Each kind of option value has a parser. A list replaces an earlier one; a path_list grows. */
#ifndef OPTIONS_VALUES_H
#define OPTIONS_VALUES_H

#include "options/options.h"

typedef spb_status option_parser(const option_row *option, const char *text, void *target,
                                 spb_error *error);

option_parser parse_flag;     /* It sets a bool. */
option_parser parse_text;     /* It sets a const char *. */
option_parser parse_integer;  /* It sets an int64_t. */
option_parser parse_seconds;  /* It sets a double. */
option_parser parse_scalar;   /* It sets an spb_scalar from 2, -1e3, 2i or 1+2i. */
option_parser parse_choice;   /* It sets an int. */
option_parser parse_word;     /* It sets a const char * to one of the choices. */
option_parser parse_choices;  /* It fills a number_list. */
option_parser parse_formats;  /* It fills a number_list, and also takes "all" and "fastest". */
option_parser parse_numbers;  /* It fills a number_list from numbers and ranges. A choice is 0. */
option_parser parse_names;    /* It fills a name_list. */
option_parser parse_methods;  /* It fills a method_list. */
option_parser parse_baseline; /* It sets a baseline_choice. */
option_parser parse_paths;    /* It adds to a path_list. */
option_parser parse_label;    /* It adds KEY=VALUE to a path_list. */

#endif
