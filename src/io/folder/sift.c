#include "base/arithmetic.h"
#include "base/error.h"
#include "io/file/file.h"
#include "io/file_name.h"
#include "io/folder/folder.h"
#include "io/npz/npz.h"
#include "io/stream/archive.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NO_MATRIX "it holds no matrix"

/* This gives the two arguments that print a span with "%.*s". */
#define SPAN_ARGUMENTS(text) (int)span_length(text), (text).start

typedef struct {
    span folder_path; /* This is the path up to the file's own name, with the last slash. */
    file_name name;
    byte_source *bytes; /* These are the bytes after decompression. */
    const load_options *options;
} folder_file;

bool has_matrix_name(const char *path, const load_options *options) {
    file_name name = file_name_of(path);
    return format_of_ending(name.ending) || name_is_archive(&name) ||
           (format_of_options(options) && name_is_any_text(&name) && !name_is_documentation(&name));
}

static bool has_matrix_named(const folder_file *file, span stem) {
    static const char *const compressors[] = {"", ".gz", ".bz2", ".xz", ".zst"};
    char path[PATH_MAX];
    for (const file_format *const *format = file_formats; *format; format++)
        for (const char *const *ending = (*format)->endings; *ending; ending++)
            for (int i = 0; i < COUNT_OF(compressors); i++)
                if (snprintf(path, sizeof path, "%.*s%.*s%s%s", SPAN_ARGUMENTS(file->folder_path),
                             SPAN_ARGUMENTS(stem), *ending, compressors[i]) < PATH_MAX &&
                    access(path, F_OK) == 0)
                    return true;
    return false;
}

/* A side file is a vector, or several: a dense array, Name_b or Name_x that is not square. */
static bool has_side_shape(const folder_file *file) {
    span text = source_head(file->bytes), stem = file->name.stem;
    fields banner = fields_of_text(span_take_line(&text)), sizes = {.count = 0};
    while (sizes.count == 0 && span_length(text) > 0)
        sizes = fields_of_data(span_take_line(&text));
    if (!span_ends_with(banner.at[0], "MatrixMarket") || sizes.count < 2 || span_length(text) == 0)
        return false;
    bool holds_vectors =
        span_is(banner.at[2], "array") || span_ends_with(stem, "_b") || span_ends_with(stem, "_x");
    return span_is(sizes.at[0], "1") || span_is(sizes.at[1], "1") ||
           (holds_vectors && !spans_equal(sizes.at[0], sizes.at[1]));
}

/* The collection keeps right-hand sides and coordinates as Name/Name_*.mtx, beside Name.*. */
static bool is_side_file(const folder_file *file) {
    char folder[PATH_MAX], real_folder[PATH_MAX];
    file_name name = file->name;
    /* The folder may have been given as "." or through a link. */
    snprintf(folder, sizeof folder, "%.*s", SPAN_ARGUMENTS(file->folder_path));
    if (!name_extends_folder(&name) && realpath(folder, real_folder))
        name.folder = span_of(strrchr(real_folder, '/') + 1);
    return name_extends_folder(&name) && has_side_shape(file) &&
           has_matrix_named(file, name.folder);
}

/* Lisp, Ruby and Objective-C++ share their endings with matrices, whose lines hold numbers. */
static bool is_source_code(const folder_file *file) {
    span text = source_head(file->bytes), ending = file->name.ending;
    if (!span_is(ending, ".el") && !span_is(ending, ".rb") && !span_is(ending, ".mm"))
        return false;
    if (format_of_signature(text) || lookalike_by_magic(text))
        return false;
    int line_count = 0, numeric_line_count = 0;
    while (span_length(text) > 0) {
        span line = span_stripped(span_take_line(&text));
        if (span_length(line) == 0 || strchr("#%", *line.start))
            continue;
        int numbers = 0;
        for (const char *at = line.start; at < line.end; at++)
            numbers += is_digit(*at) && (at == line.start || strchr(" \t,;\"", at[-1]));
        line_count++;
        numeric_line_count += numbers >= 2 && !strchr("(;", *line.start);
    }
    return 2 * numeric_line_count < line_count;
}

static bool has_same_bytes(byte_source *bytes, FILE *copy) {
    char buffer[16 << 10];
    const char *block;
    size_t size;
    while (source_next(bytes, &block, &size, &(spb_error){""}) == SPB_OK) {
        if (size == 0)
            return getc(copy) == EOF;
        for (size_t length; size > 0; block += length, size -= length) {
            length = fread(buffer, 1, size < sizeof buffer ? size : sizeof buffer, copy);
            if (length == 0 || memcmp(buffer, block, length) != 0)
                return false;
        }
    }
    return false;
}

/* Opens the file that has this name in a subfolder, which may be "", of the file's own folder. */
static FILE *open_beside(const folder_file *file, span subfolder, span name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%.*s/%.*s", SPAN_ARGUMENTS(file->folder_path),
             SPAN_ARGUMENTS(subfolder), SPAN_ARGUMENTS(name));
    /* A path that leaves the folder or is hidden is not swept, and so is no copy. */
    return strstr(path + span_length(file->folder_path), "/.") ? NULL : fopen(path, "re");
}

/* Gives a reason if `copy` has the same bytes. It closes `copy`, which may be NULL. */
static const char *reason_if_copy(byte_source *bytes, FILE *copy) {
    if (!copy)
        return NULL;
    bool is_same = has_same_bytes(bytes, copy);
    fclose(copy);
    return is_same ? "its unpacked copy is there too" : NULL;
}

/* A member may be unpacked in place, into a folder of the archive's name, or without folders. */
static FILE *open_unpacked(const folder_file *archive, const char *member) {
    span path = span_of(member + (strncmp(member, "./", 2) == 0 ? 2 : 0));
    FILE *copy = open_beside(archive, span_of(""), path);
    if (!copy)
        copy = open_beside(archive, archive->name.stem, path);
    return copy ? copy
                : open_beside(archive, span_of(""), span_of(file_name_of(member).stem.start));
}

/* Only the first matrix is looked at, since the rest of an archive may take minutes to inflate. */
static const char *reason_to_leave_archive(const folder_file *file) {
    spb_error damage;
    archive_reader *archive = NULL;
    const char *member, *reason = format_of_options(file->options) ? NULL : NO_MATRIX;
    bool has_matrix = false;
    spb_status status = archive_open(file->bytes, &archive, &damage);
    while (status == SPB_OK && !has_matrix &&
           (status = archive_next_file(archive, &member, &damage)) == SPB_OK && member) {
        file_name name = file_name_of(member);
        byte_source *content = NULL;
        status = archive_open_file(archive, &content, &damage);
        if (status == SPB_OK && !name_is_hidden(&name)) {
            bool is_named = has_matrix_name(member, file->options);
            if (is_named || span_length(name.compressor) ||
                format_of_signature(source_head(content)))
                reason = NULL;
            has_matrix = is_named && !name_extends_folder(&name);
        }
        if (has_matrix)
            reason = reason_if_copy(content, open_unpacked(file, member));
        source_close(content);
    }
    archive_close(archive);
    return status == SPB_OK ? reason : NULL;
}

static const char *reason_for_open_file(const folder_file *file) {
    const file_name *name = &file->name;
    if (name_is_archive(name))
        return reason_to_leave_archive(file);
    if (is_side_file(file))
        return "it is a side file of the collection, such as a right-hand side";
    if (is_source_code(file))
        return NO_MATRIX;
    if (span_length(name->compressor) > 0)
        return reason_if_copy(file->bytes, open_beside(file, span_of(""),
                                                       (span){name->stem.start, name->ending.end}));
    return span_is(name->ending, ".npz") && npz_holds_other_arrays(file->bytes) ? NO_MATRIX : NULL;
}

const char *reason_to_leave_out(const char *path, const load_options *options) {
    spb_error damage;
    folder_file file = {.name = file_name_of(path), .options = options};
    file.folder_path = (span){path, file.name.stem.start};
    bool is_open = source_open(path, &file.bytes, &damage) == SPB_OK &&
                   source_decompress(&file.bytes, &damage) == SPB_OK;
    const char *reason = is_open ? reason_for_open_file(&file) : NULL;
    source_close(file.bytes);
    return reason;
}
