#include "io/stream/seekable.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { BYTES_BETWEEN_CHECKS = 64 << 20 };

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

static spb_status refuse_copy(spb_error *error) {
    return FAIL(error, SPB_CANNOT_WRITE, "cannot unpack it into %s: %s; set TMPDIR, or unpack it",
                temporary_folder(), strerror(errno));
}

static spb_status append(seekable_file *file, const char *block, size_t size, spb_error *error) {
    int64_t before = file->size;
    file->size += (int64_t)size;
    /* What could never be loaded must not fill the disk first. */
    if (file->size / BYTES_BETWEEN_CHECKS > before / BYTES_BETWEEN_CHECKS)
        RETURN_IF_FAILED(memory_require((double)file->size, "what is unpacked so far", error));
    for (ssize_t written; size > 0; block += written, size -= (size_t)written)
        if ((written = TEMP_FAILURE_RETRY(write(file->descriptor, block, size))) < 0)
            return refuse_copy(error);
    return SPB_OK;
}

static spb_status copy(byte_source *source, bool needs_name, seekable_file *file,
                       spb_error *error) {
    snprintf(file->path, sizeof file->path, "%s/spbench-XXXXXX", temporary_folder());
    file->descriptor = mkostemp(file->path, O_CLOEXEC);
    if (file->descriptor < 0)
        return refuse_copy(error);
    file->is_copy = true;
    file->is_named_copy = needs_name;
    if (!needs_name)
        unlink(file->path);
    const char *block;
    size_t size;
    do {
        RETURN_IF_FAILED(source_next(source, &block, &size, error));
        RETURN_IF_FAILED(append(file, block, size, error));
    } while (size > 0);
    return SPB_OK;
}

spb_status seekable_open(byte_source *source, bool needs_name, seekable_file *file,
                         spb_error *error) {
    *file = (seekable_file){.descriptor = source_whole_file(source)};
    if (file->descriptor >= 0)
        file->size = source_plain_size(source);
    else
        RETURN_IF_FAILED(copy(source, needs_name, file, error));
    if (!file->is_named_copy)
        snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    return SPB_OK;
}

void seekable_close(seekable_file *file) {
    if (file->is_named_copy)
        unlink(file->path);
    if (file->is_copy)
        close(file->descriptor);
}
