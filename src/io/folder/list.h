/* The matrices below a folder. */
#ifndef IO_FOLDER_LIST_H
#define IO_FOLDER_LIST_H

#include "base/observer.h"
#include "io/load_options.h"
#include "spbench.h"

typedef spb_status path_taker(void *context, const char *path, spb_error *error);

/*
 * Hands over each file that is not hidden and has the ending of a format or an archive, or under
 * --from that of any text, sorted by name. `notes` is told of each subfolder that cannot be read,
 * and of each file that is left out, with the reason. It fails if no file has such an ending.
 */
spb_status folder_each_matrix(const char *folder, const load_options *options,
                              const observer *notes, path_taker *take, void *context,
                              spb_error *error);

#endif
