#include "io/file/file.h"

#include "io/file_format.h"
#include "io/stream/archive.h"
#include "matrix/matrix.h"

#include <inttypes.h>

/* An .npz file is a zip too, so a format's own signature comes first. */
static bool is_container(span head) {
    return is_zip(head) ? !format_of_signature(head) : is_tar(head);
}

static spb_status read_path(const char *path, reading *job) {
    RETURN_IF_FAILED(source_open(path, &job->bytes, &job->why.error));
    RETURN_IF_FAILED(source_decompress(&job->bytes, &job->why.error));
    if (is_container(source_head(job->bytes)))
        return prefer_damage(read_archive(path, job), job);
    return read_source(path, job);
}

static void place_message(const char *name, int64_t line, const char *text, spb_error *message) {
    if (line > 0)
        error_format(message, "%s:%" PRId64 ": %s", name, line, text);
    else
        error_format(message, "%s: %s", name, text);
}

spb_status read_file(const char *path, const load_options *options, const observer *watcher,
                     loaded_matrix *loaded, spb_error *error) {
    reading job = {.options = options,
                   .watcher = watcher,
                   .name = strcmp(path, "-") == 0 ? "standard input" : path};
    spb_status status = read_path(path, &job);
    source_close(job.bytes);
    if (status != SPB_OK) {
        matrix_free(&job.loaded.matrix);
        place_message(job.name, job.why.line, job.why.error.message, error);
    }
    for (int i = 0; status == SPB_OK && i < job.warning_count; i++) {
        spb_error message;
        place_message(job.name, job.warnings[i].line, job.warnings[i].text, &message);
        observer_warn(watcher, "%s", message.message);
    }
    *loaded = job.loaded;
    return status;
}
