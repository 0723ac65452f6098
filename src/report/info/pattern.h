#ifndef REPORT_INFO_PATTERN_H
#define REPORT_INFO_PATTERN_H

#include "spbench.h"

#include <stdio.h>

/* A small picture of where a host CSR matrix has its entries, in ASCII. */
void print_pattern(FILE *out, const spb_matrix *csr);

#endif
