#include "io/npz/npz.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/binary/decode.h"

#include <archive.h>
#include <archive_entry.h>
#include <endian.h>
#include <errno.h>
#include <stdio.h>

const char *const npz_names[NPZ_ARRAYS] = {[NPZ_FORMAT] = "format",
                                           [NPZ_SHAPE] = "shape",
                                           [NPZ_DATA] = "data",
                                           [NPZ_INDICES] = "indices",
                                           [NPZ_INDPTR] = "indptr",
                                           [NPZ_ROW] = "row",
                                           [NPZ_COL] = "col",
                                           [NPZ_COORDS] = "coords",
                                           [NPZ_OFFSETS] = "offsets",
                                           [NPZ_COMPRESSED_AXES] = "compressed_axes",
                                           [NPZ_FILL_VALUE] = "fill_value",
                                           [NPZ_SOURCES] = "src_li",
                                           [NPZ_TARGETS] = "dst_li",
                                           [NPZ_VERTEX_COUNT] = "num_nodes",
                                           [NPZ_SOURCE_COUNT] = "num_nodes_src",
                                           [NPZ_TARGET_COUNT] = "num_nodes_dst"};

/* A block is summed and copied while it is still in a core's own cache. */
enum { FILE_BLOCK_BYTES = 256 << 10, DECODE_BYTES = 32 << 10, WORTH_THREADS = 1 << 16 };
enum { BEST_DEFLATE_RATIO = 1032 };

static spb_status check(struct archive *zip, bool succeeded, spb_error *error) {
    if (succeeded)
        return SPB_OK;
    if (!zip || archive_errno(zip) == ENOMEM)
        return FAIL(error, SPB_NO_MEMORY, "no memory to unpack it");
    const char *cause = archive_error_string(zip) ? archive_error_string(zip) : "bad data";
    return FAIL(error, SPB_BAD_INPUT, "cannot unpack it (%.*s): " FETCH_AGAIN,
                (int)strcspn(cause, "\n"), cause);
}

static spb_status open_zip(const npz_file *file, struct archive **zip, spb_error *error) {
    *zip = archive_read_new();
    RETURN_IF_FAILED(
        check(*zip, *zip && archive_read_support_format_zip_seekable(*zip) == ARCHIVE_OK, error));
    if (archive_read_open_filename(*zip, file->zip->path, FILE_BLOCK_BYTES) == ARCHIVE_OK)
        return SPB_OK;
    if (archive_errno(*zip) != EILSEQ) /* libarchive gives EILSEQ for an unknown format. */
        return check(*zip, false, error);
    return FAIL(error, SPB_BAD_INPUT,
                "it does not end with a zip directory, as an .npz file does: " FETCH_AGAIN);
}

/* `*member` is NULL at the end. */
static spb_status next_member(struct archive *zip, struct archive_entry **member,
                              spb_error *error) {
    int result = archive_read_next_header(zip, member);
    if (result == ARCHIVE_EOF)
        *member = NULL;
    return check(zip, result == ARCHIVE_OK || result == ARCHIVE_WARN || !*member, error);
}

static spb_status read_exactly(struct archive *zip, void *bytes, int64_t size, spb_error *error) {
    la_ssize_t read_size = size > 0 ? archive_read_data(zip, bytes, (size_t)size) : 0;
    RETURN_IF_FAILED(check(zip, read_size >= 0, error));
    return read_size == size ? SPB_OK : FAIL(error, SPB_BAD_INPUT, "it ends early: " FETCH_AGAIN);
}

/* libarchive keeps a member's check sum to itself. It is in the directory at the file's end. */
static bool find_crc(const seekable_file *zip, const char *name, uint32_t *crc) {
    enum { CRC_AT = 16, NAME_LENGTH_AT = 28, NAME_AT = 46, USUAL_DIRECTORY = 4096 };
    unsigned char tail[USUAL_DIRECTORY];
    int64_t size = min64(zip->size, sizeof tail), length = (int64_t)strlen(name);
    if (descriptor_read_at(zip->descriptor, zip->size - size, tail, size, &(spb_error){""}) !=
        SPB_OK)
        return false;
    for (int64_t at = size - NAME_AT - length; at >= 0; at--) {
        const unsigned char *entry = tail + at;
        if (memcmp(entry, "PK\1\2", 4) != 0 ||
            (entry[NAME_LENGTH_AT] | entry[NAME_LENGTH_AT + 1] << 8) != length ||
            memcmp(entry + NAME_AT, name, length) != 0)
            continue;
        memcpy(crc, entry + CRC_AT, sizeof *crc);
        *crc = le32toh(*crc);
        return true;
    }
    return false;
}

static spb_status read_header(const npz_file *file, struct archive *zip,
                              struct archive_entry *member, npz_array *array, spb_error *error) {
    const char *name = archive_entry_pathname(member);
    int64_t size = archive_entry_size(member);
    const char *method = archive_format_name(zip);
    bool is_stored = strstr(method, "uncompressed") != NULL;
    double most = (double)file->zip->size * (is_stored ? 1 : BEST_DEFLATE_RATIO);
    if (size < 0 || ((is_stored || strstr(method, "deflation")) && (double)size > most))
        return FAIL(error, SPB_BAD_INPUT, "it declares %s, more than a file of %s can hold",
                    text_bytes((double)(uint64_t)size).text,
                    text_bytes((double)file->zip->size).text);
    if (is_stored && find_crc(file->zip, name, &array->crc))
        array->offset = archive_filter_bytes(zip, 0);
    if (array->offset && size > file->zip->size - array->offset)
        return FAIL(error, SPB_BAD_INPUT, "it reaches past the end of the file: " FETCH_AGAIN);
    char start[NPY_LONGEST_HEADER];
    int64_t length = min64(size, sizeof start);
    RETURN_IF_FAILED(read_exactly(zip, start, length, error));
    RETURN_IF_FAILED(npy_parse((span){start, start + length}, &array->header, error));
    int64_t needed = array->header.numbers * array->header.number.size;
    if (needed != size - array->header.header_bytes)
        return FAIL(error, SPB_BAD_INPUT,
                    "its shape calls for %s bytes, but its declared size leaves %s",
                    text_count(needed).text, text_count(size - array->header.header_bytes).text);
    return SPB_OK;
}

static spb_status blame_array(spb_status status, npz_name name, spb_error *error) {
    if (status != SPB_OK)
        error_prefix(error, "the array '%s'", npz_names[name]);
    return status;
}

static spb_status take_member(npz_file *file, struct archive *zip, struct archive_entry *member,
                              int64_t place, spb_error *error) {
    span name = span_of(archive_entry_pathname(member) ? archive_entry_pathname(member) : "?");
    name.end -= span_ends_with(name, ".npy") ? strlen(".npy") : 0;
    size_t used = strlen(file->listing);
    snprintf(file->listing + used, sizeof file->listing - used, "%s%s", used ? ", " : "",
             span_quoted(name).text);
    size_t prefix = span_starts_with(name, "adj_matrix.") ? strlen("adj_matrix.")
                    : span_starts_with(name, "adj_")      ? strlen("adj_")
                                                          : 0;
    name.start += prefix;
    for (npz_name i = 0; i < NPZ_ARRAYS; i++) {
        if (!spans_equal(name, span_of(npz_names[i])))
            continue;
        if (file->arrays[i].member)
            return FAIL(error, SPB_BAD_INPUT, "it holds two arrays called '%s'", npz_names[i]);
        file->arrays[i].member = place;
        file->is_adjacency |= prefix > 0;
        return blame_array(read_header(file, zip, member, &file->arrays[i], error), i, error);
    }
    return SPB_OK;
}

spb_status npz_open(const seekable_file *zip, npz_file *file, spb_error *error) {
    spb_status status;
    struct archive *reader;
    struct archive_entry *member;
    *file = (npz_file){.zip = zip};
    TRY(open_zip(file, &reader, error));
    for (int64_t place = 1;; place++) {
        TRY(next_member(reader, &member, error));
        if (!member)
            break;
        TRY(take_member(file, reader, member, place, error));
    }
done:
    archive_read_free(reader);
    return status;
}

static spb_status read_numbers(struct archive *zip, const npy_header *header, decode_target target,
                               spb_error *error) {
    char block[DECODE_BYTES];
    int size = header->number.size;
    RETURN_IF_FAILED(read_exactly(zip, block, header->header_bytes, error));
    bool is_copy = decode_is_copy(header->number, target);
    for (int64_t first = 0, count; first < header->numbers; first += count) {
        count = min64(header->numbers - first, (is_copy ? FILE_BLOCK_BYTES : DECODE_BYTES) / size);
        RETURN_IF_FAILED(read_exactly(zip, is_copy ? (char *)target.array + first * size : block,
                                      count * size, error));
        if (!is_copy)
            RETURN_IF_FAILED(decode(header->number, block, count, target, first, error));
    }
    /* libarchive checks the sum only when it reaches the member's end. */
    la_ssize_t excess = archive_read_data(zip, block, 1);
    RETURN_IF_FAILED(check(zip, excess >= 0, error));
    return excess ? FAIL(error, SPB_BAD_INPUT, "it expands past its declared size") : SPB_OK;
}

static spb_status load_through_libarchive(const npz_file *file, npz_load load, spb_error *error) {
    spb_status status;
    struct archive *zip;
    struct archive_entry *member;
    const npz_array *array = &file->arrays[load.name];
    TRY(open_zip(file, &zip, error));
    for (int64_t place = 1; place <= array->member; place++)
        TRY(next_member(zip, &member, error));
    TRY(read_numbers(zip, &array->header, load.target, error));
done:
    archive_read_free(zip);
    return blame_array(status, load.name, error);
}

/* Reads an uncompressed array straight from the file into the target. */
static spb_status load_stored(const npz_file *file, npz_load load, spb_error *error) {
    const npz_array *array = &file->arrays[load.name];
    const npy_header *header = &array->header;
    char start[NPY_LONGEST_HEADER];
    int descriptor = file->zip->descriptor;
    RETURN_IF_FAILED(
        descriptor_read_at(descriptor, array->offset, start, header->header_bytes, error));
    uint32_t crc = crc_update(0, start, header->header_bytes);
    RETURN_IF_FAILED(decode_file(descriptor, array->offset + header->header_bytes, header->number,
                                 header->numbers, load.target, &crc, error));
    return crc == array->crc
               ? SPB_OK
               : FAIL(error, SPB_BAD_INPUT, "its check sum (CRC) is wrong: " FETCH_AGAIN);
}

spb_status npz_load_all(const npz_file *file, const npz_load *loads, int count, spb_error *error) {
    npz_load packed[NPZ_ARRAYS];
    spb_status statuses[NPZ_ARRAYS];
    spb_error errors[NPZ_ARRAYS];
    int packed_count = 0;
    int64_t packed_numbers = 0;
    for (int i = 0; i < count; i++) {
        const npz_array *array = &file->arrays[loads[i].name];
        if (array->offset) {
            RETURN_IF_FAILED(blame_array(load_stored(file, loads[i], error), loads[i].name, error));
        } else {
            packed[packed_count++] = loads[i];
            packed_numbers += array->header.numbers;
        }
    }
    /* One thread inflates each array, whose memory is touched only as its bytes arrive. */
#pragma omp parallel for schedule(dynamic) if (packed_numbers > WORTH_THREADS)
    for (int i = 0; i < packed_count; i++)
        statuses[i] = load_through_libarchive(file, packed[i], &errors[i]);
    for (int i = 0; i < packed_count; i++)
        if (statuses[i] != SPB_OK)
            return FAIL(error, statuses[i], "%s", errors[i].message);
    return SPB_OK;
}
