/* Tells a folder's matrices from the files that only have a matrix's ending. */
#ifndef IO_FOLDER_SIFT_H
#define IO_FOLDER_SIFT_H

#include "io/file_format.h"

bool has_matrix_name(const char *path, const load_options *options);

/* Returns NULL for a matrix. A damaged file is kept too, so that reading it says what is wrong. */
const char *reason_to_leave_out(const char *path, const load_options *options);

#endif
