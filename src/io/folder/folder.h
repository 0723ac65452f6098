/* Finds the matrices below a folder, and tells them from files that only have a matrix's ending. */
#ifndef IO_FOLDER_FOLDER_H
#define IO_FOLDER_FOLDER_H

#include "base/observer.h"
#include "io/file_format.h"

typedef spb_status path_visitor(void *context, const char *path, spb_error *error);

/*
 * Visits each file that is not hidden and has the ending of a format or an archive, or under
 * --from that of any text, sorted by name. `notes` is told of each subfolder that cannot be read,
 * and of each file that is left out, with the reason. It fails if no file has such an ending.
 */
spb_status folder_each_matrix(const char *folder, const load_options *options,
                              const observer *notes, path_visitor *visit, void *context,
                              spb_error *error);

bool has_matrix_name(const char *path, const load_options *options);

/* Returns NULL for a matrix. A damaged file is kept too, so that reading it says what is wrong. */
const char *reason_to_leave_out(const char *path, const load_options *options);

#endif
