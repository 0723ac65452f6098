/* Checks the path of --save-y. */
#include "base/error.h"
#include "bench/settings.h"
#include "io/save.h"
#include "io/stream/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static spb_status check_writable(const char *path, spb_error *error) {
    struct stat facts;
    /* Opening and closing a pipe would end its reader's input. */
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode))
        return access(path, W_OK) == 0
                   ? SPB_OK
                   : FAIL(error, SPB_CANNOT_WRITE, "%s: cannot write: %s", path, strerror(errno));
    output draft;
    spb_status status = output_open(&draft, path, error);
    output_close(&draft);
    return status;
}

spb_status save_path_check(const settings *options, const char *matrix, spb_error *error) {
    const char *path = options->save_y;
    if (output_paths_collide(path, matrix) ||
        (options->b && output_paths_collide(path, options->b)))
        return FAIL(error, SPB_BAD_INPUT, "%s: --save-y would replace the matrix", path);
    RETURN_IF_FAILED(write_check_ending(path, error));
    return check_writable(path, error);
}
