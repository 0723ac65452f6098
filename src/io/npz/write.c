#include "base/arithmetic.h"
#include "base/index.h"
#include "base/value.h"
#include "io/npz/npz.h"

#include <archive.h>
#include <archive_entry.h>

enum { BLOCK_BYTES = 1 << 20, NO_DIMENSIONS = -1, READABLE_BY_ALL = 0644 };

typedef struct {
    output *file;
    spb_status status; /* This keeps the first failure to write. */
    spb_error *error;
} zip_sink;

static la_ssize_t write_to_sink(struct archive *zip, void *context, const void *bytes,
                                size_t size) {
    (void)zip;
    zip_sink *sink = context;
    if (sink->status == SPB_OK)
        sink->status = output_write(sink->file, bytes, size, sink->error);
    return sink->status == SPB_OK ? (la_ssize_t)size : -1;
}

static bool write_bytes(struct archive *zip, const char *bytes, int64_t size) {
    for (int64_t at = 0; at < size; at += BLOCK_BYTES)
        if (archive_write_data(zip, bytes + at, (size_t)min64(size - at, BLOCK_BYTES)) < 0)
            return false;
    return true;
}

/* `letter` is NumPy's for the type. With a `length` of NO_DIMENSIONS, the array is one item. */
static bool write_array(struct archive *zip, const char *name, char letter, size_t item_size,
                        int64_t length, const void *items) {
    char header[NPY_LONGEST_HEADER];
    const char *order = letter == 'S' ? "|" : HOST_IS_BIG_ENDIAN ? ">" : "<";
    short_text descr = text_printf("%s%c%zu", order, letter, item_size);
    int64_t header_size = (int64_t)npy_format(header, descr.text, length);
    int64_t size = (length < 0 ? 1 : length) * (int64_t)item_size;
    struct archive_entry *member = archive_entry_new();
    if (!member)
        return false;
    archive_entry_set_pathname(member, name);
    archive_entry_set_mode(member, AE_IFREG | READABLE_BY_ALL);
    archive_entry_set_size(member, header_size + size);
    bool has_header = archive_write_header(zip, member) == ARCHIVE_OK;
    archive_entry_free(member);
    return has_header && write_bytes(zip, header, header_size) && write_bytes(zip, items, size);
}

spb_status npz_write(output *file, const spb_matrix *csr, spb_error *error) {
    const int64_t shape[] = {csr->rows, csr->cols};
    size_t width = index_size(csr->index);
    char value_letter = type_is_complex(csr->type) ? 'c' : 'f';
    zip_sink sink = {.file = file, .error = error};
    struct archive *zip = archive_write_new();
    bool succeeded = zip && archive_write_set_format_zip(zip) == ARCHIVE_OK &&
                     archive_write_zip_set_compression_store(zip) == ARCHIVE_OK &&
                     archive_write_set_bytes_per_block(zip, 0) == ARCHIVE_OK &&
                     archive_write_open(zip, &sink, NULL, write_to_sink, NULL) == ARCHIVE_OK;
    succeeded =
        succeeded && write_array(zip, "format.npy", 'S', strlen("csr"), NO_DIMENSIONS, "csr") &&
        write_array(zip, "shape.npy", 'i', sizeof *shape, COUNT_OF(shape), shape) &&
        write_array(zip, "indptr.npy", 'i', width, csr->rows + 1, csr->offsets) &&
        write_array(zip, "indices.npy", 'i', width, csr->nnz, csr->col_index) &&
        write_array(zip, "data.npy", value_letter, type_size(csr->type), csr->nnz, csr->values) &&
        archive_write_close(zip) == ARCHIVE_OK;
    /* With the output sound, libarchive has only its own allocations to fail. */
    if (!succeeded && sink.status == SPB_OK)
        sink.status =
            FAIL(error, SPB_NO_MEMORY, "%s: no memory to write a zip archive", file->name);
    archive_write_free(zip);
    return sink.status;
}
