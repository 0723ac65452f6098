#include "io/stream/archive.h"

#include "base/error.h"
#include "base/memory.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>

struct archive_reader {
    struct archive *archive;
    byte_source *below;
    const char *task;   /* Messages say "cannot TASK". */
    int64_t bytes_left; /* The present member declares this many more bytes. */
    spb_status status;  /* After a failure, each later call gives the same one. */
    spb_error failure;
};

bool is_tar(span head) {
    struct archive *probe = archive_read_new();
    if (!probe)
        return false;
    archive_read_support_format_tar(probe);
    bool is_known =
        archive_read_open_memory(probe, head.start, (size_t)span_length(head)) == ARCHIVE_OK;
    archive_read_free(probe);
    return is_known;
}

bool is_zip(span head) {
    return SPAN_HAS_MAGIC(head, ZIP_MAGIC);
}

static la_ssize_t read_below(struct archive *caller, void *context, const void **block) {
    (void)caller;
    const archive_reader *reader = context;
    size_t size;
    spb_error kept_by_source;
    spb_status status = source_next(reader->below, (const char **)block, &size, &kept_by_source);
    return status == SPB_OK ? (la_ssize_t)size : -1;
}

static spb_status repeat_failure(const archive_reader *reader, spb_error *error) {
    if (reader->status != SPB_OK)
        *error = reader->failure;
    return reader->status;
}

/* libarchive only echoes a failure of the source below, so that one is the cause. */
static spb_status fail(archive_reader *reader, const char *cause, spb_error *error) {
    cause = cause ? cause : "bad data";
    reader->status = source_status(reader->below, &reader->failure);
    if (reader->status == SPB_OK && archive_errno(reader->archive) == ENOMEM)
        reader->status = FAIL(&reader->failure, SPB_NO_MEMORY, "no memory to %s", reader->task);
    if (reader->status == SPB_OK)
        reader->status = FAIL(&reader->failure, SPB_BAD_INPUT, "cannot %s (%.*s): " FETCH_AGAIN,
                              reader->task, (int)strcspn(cause, "\n"), cause);
    return repeat_failure(reader, error);
}

static spb_status check(archive_reader *reader, bool succeeded, spb_error *error) {
    return succeeded ? SPB_OK : fail(reader, archive_error_string(reader->archive), error);
}

static spb_status create(byte_source *below, const char *task, archive_reader **reader,
                         spb_error *error) {
    RETURN_IF_FAILED(ALLOC(*reader, 1, error));
    **reader = (archive_reader){
        .archive = archive_read_new(), .below = below, .task = task, .bytes_left = INT64_MAX};
    return (*reader)->archive ? SPB_OK : FAIL(error, SPB_NO_MEMORY, "no memory to %s", task);
}

static spb_status start(archive_reader *reader, spb_error *error) {
    int result = archive_read_open(reader->archive, reader, NULL, read_below, NULL);
    return check(reader, result == ARCHIVE_OK, error);
}

spb_status archive_open(byte_source *source, archive_reader **reader, spb_error *error) {
    RETURN_IF_FAILED(create(source, "unpack the archive", reader, error));
    if (is_zip(source_head(source)))
        archive_read_support_format_zip_streamable((*reader)->archive);
    else
        archive_read_support_format_tar((*reader)->archive);
    return start(*reader, error);
}

spb_status archive_next_file(archive_reader *archive, const char **name, spb_error *error) {
    struct archive_entry *member;
    *name = NULL;
    RETURN_IF_FAILED(repeat_failure(archive, error));
    do {
        int result = archive_read_next_header(archive->archive, &member);
        if (result == ARCHIVE_EOF)
            return SPB_OK;
        RETURN_IF_FAILED(check(archive, result == ARCHIVE_OK || result == ARCHIVE_WARN, error));
    } while (archive_entry_filetype(member) != AE_IFREG || archive_entry_hardlink(member));
    if (archive_entry_is_encrypted(member))
        return FAIL(error, SPB_BAD_INPUT, "the archive is encrypted: unpack it first");
    /* There is no name if the locale cannot spell it. */
    *name = archive_entry_pathname(member) ? archive_entry_pathname(member) : "?";
    archive->bytes_left =
        archive_entry_size_is_set(member) ? archive_entry_size(member) : INT64_MAX;
    return SPB_OK;
}

static spb_status next_block(void *state, const char **block, size_t *size, spb_error *error) {
    archive_reader *reader = state;
    for (*size = 0; *size == 0;) {
        la_int64_t offset;
        int result = archive_read_data_block(reader->archive, (const void **)block, size, &offset);
        if (result == ARCHIVE_EOF)
            break;
        RETURN_IF_FAILED(check(reader, result == ARCHIVE_OK, error));
    }
    reader->bytes_left -= (int64_t)*size;
    if (reader->bytes_left < 0)
        return fail(reader, "a member expands past its declared size", error);
    return SPB_OK;
}

spb_status archive_open_file(archive_reader *archive, byte_source **member, spb_error *error) {
    *member = NULL;
    return source_push(member, (source_layer){.next = next_block, .state = archive}, error);
}

void archive_close(archive_reader *archive) {
    if (archive)
        archive_read_free(archive->archive);
    free(archive);
}

static void close_decompressor(void *state) {
    archive_close(state);
}

spb_status archive_push_decompressor(byte_source **stack, spb_error *error) {
    spb_status status;
    archive_reader *reader = NULL;
    struct archive_entry *entry;
    TRY(create(*stack, "decompress", &reader, error));
    archive_read_support_filter_bzip2(reader->archive);
    archive_read_support_filter_xz(reader->archive);
    archive_read_support_filter_zstd(reader->archive);
    archive_read_support_format_empty(reader->archive);
    archive_read_support_format_raw(reader->archive);
    TRY(start(reader, error));
    int result = archive_read_next_header(reader->archive, &entry);
    if (result == ARCHIVE_EOF)
        TRY(FAIL(error, SPB_BAD_INPUT, "the file is empty"));
    TRY(check(reader, result == ARCHIVE_OK, error));
    source_layer layer = {.next = next_block, .close = close_decompressor, .state = reader};
    return source_push(stack, layer, error);
done:
    archive_close(reader);
    return status;
}
