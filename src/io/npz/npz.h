/* The files of scipy.sparse.save_npz: a zip archive of NumPy arrays. */
#ifndef IO_NPZ_NPZ_H
#define IO_NPZ_NPZ_H

#include "io/file_format.h"

spb_status npz_read(reading *job);

/* Whether it is a sound .npz file that was never meant as a sparse matrix. */
bool npz_holds_other_arrays(byte_source *bytes);

/* Uncompressed CSR, which is read back with no sort and no second copy. */
spb_status npz_write(output *to, const spb_matrix *csr, spb_error *error);

#endif
