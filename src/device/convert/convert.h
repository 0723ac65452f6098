/* Conversions on the GPU. */
#ifndef DEVICE_CONVERT_CONVERT_H
#define DEVICE_CONVERT_CONVERT_H

#include "matrix/formats/converter.h"

extern const converter device_converter;   /* It runs spbench's own kernels. */
extern const converter cusparse_converter; /* It needs cuSPARSE to be loaded. */

/* The two converters are made of these steps. All matrices and arrays are on the GPU. */
spb_status device_coo_to_csr(const spb_matrix *coo, spb_matrix *csr, spb_error *error);
spb_status device_csr_to_csc(const spb_matrix *csr, spb_matrix *csc, spb_error *error);
spb_status device_csr_to_coo(const spb_matrix *csr, spb_matrix *coo, spb_error *error);
spb_status device_csr_to_sell(const spb_matrix *csr, format_spec spec, spb_matrix *sell,
                              spb_error *error);
spb_status device_csr_to_bsr(const spb_matrix *csr, format_spec spec, spb_matrix *bsr,
                             spb_error *error);

/*
 * Sums the duplicates, given the `order` in which a stable sort would put the entries. The result
 * is sorted COO with room for offsets. Once those are filled, device_drop_rows makes it CSR.
 */
spb_status device_merge_duplicates(const spb_matrix *coo, const uint32_t *order, spb_matrix *csr,
                                   spb_error *error);
void device_drop_rows(spb_matrix *coo);

/* Fills CSC's rows and values, from the `order` in which CSR's entries go there. */
spb_status device_gather_csc(const spb_matrix *csr, const uint32_t *order, const spb_matrix *csc,
                             spb_error *error);

/* Allocates COO and copies the columns and values of `csr`. The caller fills in the rows. */
spb_status device_start_coo(const spb_matrix *csr, spb_matrix *coo, spb_error *error);

#endif
