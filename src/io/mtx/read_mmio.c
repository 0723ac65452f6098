#include "io/mtx/mtx.h"

#ifndef SPB_MMIO_HEADER

spb_status read_entries_mmio(line_reader *input, collector *target, refusal *why) {
    (void)input, (void)target;
    return FAIL(&why->error, SPB_UNAVAILABLE,
                "this build has no mmio reader: build with 'make MMIO=DIR', where DIR holds NIST's "
                "mmio.c and mmio.h, or install liblpsolve55-dev");
}

#else

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* mmio's header needs stdio.h first. */
#include SPB_MMIO_HEADER

enum { BATCH_ENTRIES = 8192 };

typedef struct {
    FILE *text;
    MM_typecode code;
} mmio_reader;

/* A failure ends the text here, and source_verify reports it. */
static ssize_t read_text(void *input, char *to, size_t size) {
    spb_error ignored;
    return lines_read_bytes(input, to, &size, &ignored) == SPB_OK ? (ssize_t)size : -1;
}

static bool reads_banner(const header *file, MM_typecode *code) {
    FILE *line = fmemopen((char *)file->banner_text, strlen(file->banner_text), "r");
    bool is_read = line && mm_read_banner(line, code) == 0;
    if (line)
        fclose(line);
    return is_read;
}

/* mmio gets this line alone, because it searches for ever if the sizes are not where it looks. */
static bool reads_same_sizes(const header *file) {
    int rows = -1, cols = -1, entries = -1;
    FILE *line = fmemopen((char *)file->size_text, strlen(file->size_text), "r");
    if (!line)
        return false;
    int result = file->kind.is_array ? mm_read_mtx_array_size(line, &rows, &cols)
                                     : mm_read_mtx_crd_size(line, &rows, &cols, &entries);
    fclose(line);
    return result == 0 && rows == file->rows && cols == file->cols &&
           (file->kind.is_array || entries == file->entries);
}

/* mmio has no call for an array's values, and leaves them to fscanf. */
static bool read_array_value(mmio_reader *reader, spb_scalar *value) {
    // NOLINTBEGIN(cert-err34-c)
    if (mm_is_complex(reader->code))
        return fscanf(reader->text, "%lg %lg", &value->re, &value->im) == 2;
    return fscanf(reader->text, "%lg", &value->re) == 1;
    // NOLINTEND(cert-err34-c)
}

static spb_status read_entry(mmio_reader *reader, const header *file, entry *result,
                             spb_error *error) {
    int row = 0, col = 0;
    spb_scalar value = {1, 0};
    if (file->kind.is_array ? !read_array_value(reader, &value)
                            : mm_read_mtx_crd_entry(reader->text, &row, &col, &value.re, &value.im,
                                                    reader->code) != 0)
        return FAIL(error, SPB_BAD_INPUT, "mmio cannot read it; try --reader=fast");
    *result = (entry){.row = row, .col = col, .value = value};
    return file->kind.is_array ? SPB_OK : entry_check(file, result, error);
}

static spb_status read_batch(mmio_reader *reader, const collector *target, batch *block,
                             spb_error *error) {
    block->lines = 0;
    RETURN_IF_FAILED(MAKE_ROOM(&block->entries, BATCH_ENTRIES, error));
    for (; block->lines < BATCH_ENTRIES && target->entries + block->lines < target->file->entries;
         block->entries.count = ++block->lines) {
        if (read_entry(reader, target->file, &block->entries.items[block->lines], error) !=
            SPB_OK) {
            error_prefix(error, "entry %s", text_count(target->entries + block->lines + 1).text);
            return SPB_BAD_INPUT;
        }
    }
    return SPB_OK;
}

static spb_status read_batches(mmio_reader *reader, collector *target, refusal *why) {
    spb_status status = SPB_OK;
    batch block = {0};
    while (target->entries < target->file->entries) {
        TRY(read_batch(reader, target, &block, &why->error));
        TRY(collector_admit(target, &block, why));
        collector_store(target, &block);
    }
    char extra;
    if (fscanf(reader->text, " %c", &extra) == 1)
        status = REFUSE(why, 0, "mmio finds more text after the last entry; try --reader=fast");
done:
    free(block.entries.items);
    return status;
}

spb_status read_entries_mmio(line_reader *input, collector *target, refusal *why) {
    mmio_reader reader = {0};
    if (!reads_banner(target->file, &reader.code))
        return REFUSE(why, target->file->banner_line, "mmio rejects the banner; try --reader=fast");
    if (!reads_same_sizes(target->file))
        return REFUSE(why, target->file->size_line, "mmio misreads the sizes; try --reader=fast");
    if (mm_is_integer(reader.code)) /* mm_read_mtx_crd_entry does not take integers. */
        mm_set_real(&reader.code);
    reader.text = fopencookie(input, "r", (cookie_io_functions_t){.read = read_text});
    if (!reader.text)
        return FAIL(&why->error, SPB_NO_MEMORY, "no memory to open it");
    spb_status status = read_batches(&reader, target, why);
    fclose(reader.text);
    return status;
}

#endif
