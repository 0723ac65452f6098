#ifndef TESTS_CONFORMANCE_CONVERTERS_H
#define TESTS_CONFORMANCE_CONVERTERS_H

#include "check/suite.h"

/* Every converter must give the host's arrays, from shuffled entries with duplicates. */
void check_converters_in(suite *tests, const test_shape *shape, spb_type type, spb_index index,
                         int variation);

/* Does that in the types whose turn it is for the shape of this number. */
void check_converters(suite *tests, const test_shape *shape, int number, bool quick);

#endif
