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

static spb_status check(const output *out, bool succeeded, spb_error *error) {
    if (succeeded)
        return SPB_OK;
    return FAIL(error, SPB_CANNOT_WRITE, "%s: cannot write: %s", out->name, strerror(errno));
}

static void target_folder(const output *out, char folder[PATH_MAX]) {
    char copy[PATH_MAX];
    memcpy(copy, out->target, sizeof copy);
    snprintf(folder, PATH_MAX, "%s", dirname(copy));
}

static const char *name_draft(output *out) {
    char folder[PATH_MAX];
    target_folder(out, folder);
    uint64_t unique = random_bits((uint64_t)getpid(), (uint64_t)machine_now_us());
    snprintf(out->draft, sizeof out->draft, "%s/.spbench-%016" PRIx64, folder, unique);
    return out->draft;
}

/* A draft with no name vanishes even if the process is killed, but NFS and others allow none. */
static int open_draft(output *out) {
    char folder[PATH_MAX];
    target_folder(out, folder);
    int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, READ_WRITE_FOR_ALL);
    if (descriptor >= 0)
        return descriptor;
    return open(name_draft(out), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, READ_WRITE_FOR_ALL);
}

static int open_descriptor(output *out, const char *path) {
    struct stat old;
    if (strcmp(path, "-") == 0)
        return fflush(stdout) == 0 ? dup(STDOUT_FILENO) : -1;
    if (stat(path, &old) != 0) {
        snprintf(out->target, sizeof out->target, "%s", path);
        return errno == ENOENT && *path ? open_draft(out) : -1;
    }
    if (!S_ISREG(old.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (access(path, W_OK) != 0 || !realpath(path, out->target))
        return -1;
    int descriptor = open_draft(out);
    if (descriptor >= 0)
        fchmod(descriptor, old.st_mode & PERMISSIONS);
    return descriptor;
}

spb_status output_open(output *out, const char *path, spb_error *error) {
    *out = (output){.name = strcmp(path, "-") == 0 ? "standard output" : path, .descriptor = -1};
    out->descriptor = open_descriptor(out, path);
    RETURN_IF_FAILED(check(out, out->descriptor >= 0, error));
    /* zlib closes its own descriptor, and the draft must outlive that. */
    out->stream =
        gzdopen(dup(out->descriptor), span_ends_with(span_of(path), ".gz") ? "wb" : "wbT");
    return check(out, out->stream != NULL, error);
}

spb_status output_write(output *out, const void *bytes, size_t size, spb_error *error) {
    return check(out, gzfwrite(bytes, 1, size, out->stream) == size, error);
}

static bool link_draft(output *out) {
    short_text unnamed = text_printf("/proc/self/fd/%d", out->descriptor);
    return linkat(AT_FDCWD, unnamed.text, AT_FDCWD, name_draft(out), AT_SYMLINK_FOLLOW) == 0;
}

spb_status output_finish(output *out, spb_error *error) {
    if (!out->stream)
        return SPB_OK;
    int result = gzclose(out->stream);
    out->stream = NULL;
    RETURN_IF_FAILED(check(out, result == Z_OK, error));
    return check(out, !out->target[0] || fsync(out->descriptor) == 0, error);
}

spb_status output_commit(output *out, spb_error *error) {
    RETURN_IF_FAILED(output_finish(out, error));
    if (!out->target[0])
        return SPB_OK;
    RETURN_IF_FAILED(check(out, out->draft[0] || link_draft(out), error));
    RETURN_IF_FAILED(check(out, rename(out->draft, out->target) == 0, error));
    out->draft[0] = '\0';
    return SPB_OK;
}

void output_close(output *out) {
    if (out->stream)
        gzclose(out->stream);
    if (out->descriptor >= 0)
        close(out->descriptor);
    if (out->draft[0])
        unlink(out->draft);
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
