#include "io/stream/output.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/random.h"
#include "io/text/fields.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_WRITE_FOR_ALL = 0666, PERMISSIONS = 0777 };

static spb_status check(const output *to, bool succeeded, spb_error *error) {
    if (succeeded)
        return SPB_OK;
    return FAIL(error, SPB_CANNOT_WRITE, "%s: cannot write: %s", to->name, strerror(errno));
}

static void target_folder(const output *to, char folder[PATH_MAX]) {
    char copy[PATH_MAX];
    memcpy(copy, to->target, sizeof copy);
    snprintf(folder, PATH_MAX, "%s", dirname(copy));
}

static const char *name_draft(output *to) {
    char folder[PATH_MAX];
    target_folder(to, folder);
    uint64_t unique = random_bits((uint64_t)getpid(), (uint64_t)machine_now_us());
    snprintf(to->draft, sizeof to->draft, "%s/.spbench-%016" PRIx64, folder, unique);
    return to->draft;
}

/* A draft with no name vanishes even if the process is killed. NFS, for one, has none. */
static int open_draft(output *to) {
    char folder[PATH_MAX];
    target_folder(to, folder);
    int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, READ_WRITE_FOR_ALL);
    if (descriptor >= 0)
        return descriptor;
    return open(name_draft(to), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, READ_WRITE_FOR_ALL);
}

static int open_descriptor(output *to, const char *path) {
    struct stat old;
    if (strcmp(path, "-") == 0)
        return fflush(stdout) == 0 ? dup(STDOUT_FILENO) : -1;
    if (stat(path, &old) != 0) {
        snprintf(to->target, sizeof to->target, "%s", path);
        return errno == ENOENT && *path ? open_draft(to) : -1;
    }
    if (!S_ISREG(old.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (access(path, W_OK) != 0 || !realpath(path, to->target))
        return -1;
    int descriptor = open_draft(to);
    if (descriptor >= 0)
        fchmod(descriptor, old.st_mode & PERMISSIONS);
    return descriptor;
}

spb_status output_open(output *to, const char *path, spb_error *error) {
    *to = (output){.name = strcmp(path, "-") == 0 ? "standard output" : path, .descriptor = -1};
    to->descriptor = open_descriptor(to, path);
    RETURN_IF_FAILED(check(to, to->descriptor >= 0, error));
    /* zlib closes its own descriptor, and the draft must outlive that. */
    to->stream = gzdopen(dup(to->descriptor), span_ends_with(span_of(path), ".gz") ? "wb" : "wbT");
    return check(to, to->stream != NULL, error);
}

spb_status output_write(output *to, const void *bytes, size_t size, spb_error *error) {
    return check(to, gzfwrite(bytes, 1, size, to->stream) == size, error);
}

static bool link_draft(output *to) {
    short_text unnamed = text_printf("/proc/self/fd/%d", to->descriptor);
    return linkat(AT_FDCWD, unnamed.text, AT_FDCWD, name_draft(to), AT_SYMLINK_FOLLOW) == 0;
}

spb_status output_finish(output *to, spb_error *error) {
    if (!to->stream)
        return SPB_OK;
    int result = gzclose(to->stream);
    to->stream = NULL;
    RETURN_IF_FAILED(check(to, result == Z_OK, error));
    return check(to, !to->target[0] || fsync(to->descriptor) == 0, error);
}

spb_status output_commit(output *to, spb_error *error) {
    RETURN_IF_FAILED(output_finish(to, error));
    if (!to->target[0])
        return SPB_OK;
    RETURN_IF_FAILED(check(to, to->draft[0] || link_draft(to), error));
    RETURN_IF_FAILED(check(to, rename(to->draft, to->target) == 0, error));
    to->draft[0] = '\0';
    return SPB_OK;
}

void output_close(output *to) {
    if (to->stream)
        gzclose(to->stream);
    if (to->descriptor >= 0)
        close(to->descriptor);
    if (to->draft[0])
        unlink(to->draft);
}

static bool is_same_file(const char *one, const char *other) {
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool output_paths_collide(const char *one, const char *other) {
    char first[PATH_MAX], second[PATH_MAX];
    snprintf(first, sizeof first, "%s", one);
    snprintf(second, sizeof second, "%s", other);
    return is_same_file(one, other) || (strcmp(basename(first), basename(second)) == 0 &&
                                        is_same_file(dirname(first), dirname(second)));
}
