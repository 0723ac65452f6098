/* The rows of a dense product in which the error bound could hide a lost entry of A. */
#ifndef OPS_BLIND_ROWS_H
#define OPS_BLIND_ROWS_H

#include "ops/reference.h"

/* Fills the reference's `blind_rows`, unless that has been done. */
spb_status blind_rows_find(const spb_problem *host, reference *expected, spb_error *error);

#endif
