/* What stands below a group: its fastest case, what that costs, and how to get it again. */
#ifndef REPORT_ANSWER_H
#define REPORT_ANSWER_H

#include "bench/settings.h"
#include "report/group.h"

#include <stdio.h>

void print_answer(FILE *out, const group *of, const settings *wanted);

#endif
