/* The arrays of compressed columns are also those of the transpose in CSR. */
#ifndef MATRIX_FORMATS_CSC_H
#define MATRIX_FORMATS_CSC_H

#include "spbench.h"

spb_status csr_to_csc(const spb_matrix *csr, spb_matrix *csc, spb_error *error);

/* Returns the transpose as CSR, which shares the arrays. They may be on the GPU. */
spb_matrix csc_as_transpose(const spb_matrix *csc);

spb_status csr_transpose(const spb_matrix *csr, spb_matrix *transpose, spb_error *error);

#endif
