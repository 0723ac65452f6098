#ifndef TESTS_CONFORMANCE_SAMPLE_H
#define TESTS_CONFORMANCE_SAMPLE_H

#include "check/suite.h"

/* Runs the fewest problems that launch every GPU kernel, for the sanitizers, which are slow. */
spb_status check_sample(suite *tests, suite_scope scope, spb_error *error);

#endif
