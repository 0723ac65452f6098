#include "io/mtx/mtx.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/value.h"
#include "io/coo_room.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

/* Fails unless COO, CSR, the scratch for sorting and one product vector fit side by side. */
static spb_status require_memory(const collector *target, int64_t listed, refusal *why) {
    spb_matrix coo = target->coo;
    bool is_mirrored = target->file->kind.symmetry != GENERAL;
    coo.stored = listed + (is_mirrored ? max64(listed - coo.rows, 0) : 0);
    coo.index = index_for(max64(max64(coo.rows, coo.cols), coo.stored));
    spb_matrix csr = matrix_shaped(&coo, (format_spec){.format = SPB_CSR}, coo.stored);
    double scratch = (double)coo.stored * (double)index_size(index_for(coo.rows));
    double product = (double)coo.rows * (double)type_size(coo.type);
    spb_status status = memory_require(matrix_bytes(&coo) + matrix_bytes(&csr) + scratch + product,
                                       "a matrix of this size", &why->error);
    why->line = status == SPB_OK ? 0 : target->file->size_line;
    return status;
}

static int64_t first_listed_row(const header *file, int64_t col) {
    if (file->kind.symmetry == GENERAL)
        return 1;
    return file->kind.symmetry == SKEW_SYMMETRIC ? col + 1 : col;
}

spb_status collector_open(collector *target, const header *file, int64_t bytes_left, refusal *why) {
    /* An array's zeros are dropped, and a file too short for its count will prove truncated. */
    int64_t least_bytes = 2 * file->entries * banner_entry_fields(&file->kind) - 1;
    bool is_too_short = bytes_left >= 0 && bytes_left < least_bytes;
    int64_t expected = file->kind.is_array || is_too_short ? 0 : file->entries;
    *target =
        (collector){.file = file,
                    .coo = {.format = SPB_COO,
                            .type = file->kind.field == FIELD_COMPLEX ? SPB_C128 : SPB_F64,
                            .index = index_for(max64(max64(file->rows, file->cols), expected)),
                            .rows = file->rows,
                            .cols = file->cols},
                    .arrays = PTHREAD_RWLOCK_INITIALIZER,
                    .lines = file->size_line,
                    .next_row = first_listed_row(file, 1),
                    .next_col = 1};
    RETURN_IF_FAILED(require_memory(target, expected, why));
    /* Only a file's size can vouch for its count. A stream gets room as its entries arrive. */
    return coo_make_room(&target->coo, bytes_left >= 0 ? expected : 0, &why->error);
}

static int64_t line_of_entry(const collector *target, int64_t listed) {
    line_mark mark = {.line = target->file->size_line + 1};
    for (int64_t i = 0; i < target->marks.count && target->marks.items[i].entry <= listed; i++)
        mark = target->marks.items[i];
    return mark.line + listed - mark.entry;
}

static spb_status note_lines(collector *target, const batch *block, spb_error *error) {
    /* Only the search for mirrored entries looks further back than this batch. */
    if (target->file->kind.symmetry == GENERAL && target->marks.count > 1) {
        target->marks.items[0] = target->marks.items[target->marks.count - 1];
        target->marks.count = 1;
    }
    RETURN_IF_FAILED(MAKE_ROOM(&target->marks, block->marks.count, error));
    for (int64_t i = 0; i < block->marks.count; i++) {
        line_mark mark = block->marks.items[i];
        target->marks.items[target->marks.count++] =
            (line_mark){.entry = target->entries + mark.entry, .line = target->lines + mark.line};
    }
    for (int i = 0; i < ODDITIES; i++)
        if (!target->oddity_line[i] && block->oddity_line[i])
            target->oddity_line[i] = target->lines + block->oddity_line[i];
    return SPB_OK;
}

/* Gives the first `count` values of an array their places, and drops the zeros. */
static spb_status place_values(collector *target, batch *block, int64_t count, refusal *why) {
    block->entries.count = 0;
    for (int64_t i = 0; i < count; i++) {
        entry item = {.row = target->next_row,
                      .col = target->next_col,
                      .value = block->entries.items[i].value};
        if (item.row == item.col && entry_check(target->file, &item, &why->error) != SPB_OK) {
            why->line = line_of_entry(target, target->entries + i);
            return SPB_BAD_INPUT;
        }
        if (!scalar_is_zero(item.value))
            block->entries.items[block->entries.count++] = item;
        if (++target->next_row > target->file->rows)
            target->next_row = first_listed_row(target->file, ++target->next_col);
    }
    return SPB_OK;
}

static spb_status reserve(collector *target, int64_t count, spb_error *error) {
    spb_status status = SPB_OK;
    int64_t needed = target->coo.nnz + count;
    if (needed > target->coo.stored) {
        pthread_rwlock_wrlock(&target->arrays);
        status = coo_make_room(&target->coo, min64(2 * needed, target->file->entries), error);
        pthread_rwlock_unlock(&target->arrays);
    }
    target->coo.nnz = needed;
    return status;
}

spb_status collector_admit(collector *target, batch *block, refusal *why) {
    const header *file = target->file;
    int64_t listed = block->entries.count, allowed = file->entries - target->entries;
    RETURN_IF_FAILED(note_lines(target, block, &why->error));
    if (block->first_vector.line && block->first_vector.entry < allowed)
        return REFUSE(why, target->lines + block->first_vector.line,
                      "AMGX's vectors start after %s of the %s entries that the size line declares",
                      text_count(target->entries + block->first_vector.entry).text,
                      text_count(file->entries).text);
    if (file->kind.is_array)
        RETURN_IF_FAILED(place_values(target, block, min64(listed, allowed), why));
    if (listed > allowed)
        return REFUSE(why, line_of_entry(target, file->entries),
                      "more entries than the %s that the size line declares%s",
                      text_count(file->entries).text,
                      file->kind.symmetry == GENERAL ? "" : " for one triangle");
    if (block->status != SPB_OK) {
        *why = block->why;
        why->line += why->line ? target->lines : 0;
        return block->status;
    }
    target->entries += listed;
    target->lines += block->lines;
    block->place = target->coo.nnz;
    return reserve(target, block->entries.count, &why->error);
}

void collector_store(collector *target, const batch *block) {
    pthread_rwlock_rdlock(&target->arrays);
    spb_index index = target->coo.index;
    bool is_complex = target->coo.type == SPB_C128;
    void *rows = target->coo.row_index, *cols = target->coo.col_index, *values = target->coo.values;
    const entry *entries = block->entries.items;
    for (int64_t i = 0, place = block->place, count = block->entries.count; i < count; i++) {
        index_set(index, rows, place + i, entries[i].row - 1);
        index_set(index, cols, place + i, entries[i].col - 1);
        if (is_complex)
            ((spb_scalar *)values)[place + i] = entries[i].value;
        else
            ((double *)values)[place + i] = entries[i].value.re;
    }
    pthread_rwlock_unlock(&target->arrays);
}

static spb_status add_other_triangle(collector *target, refusal *why) {
    symmetry_kind symmetry = target->file->kind.symmetry;
    int64_t at;
    RETURN_IF_FAILED(symmetry_find_mirrored(&target->coo, &at, &why->error));
    if (at < 0)
        return symmetry_expand(&target->coo, symmetry, &why->error);
    int64_t row = matrix_row(&target->coo, at) + 1, col = matrix_col(&target->coo, at) + 1;
    return REFUSE(why, line_of_entry(target, at),
                  "(%" PRId64 ",%" PRId64 ") and (%" PRId64 ",%" PRId64 ") are both listed, but a "
                  "%s file holds one triangle: if it has both triangles, call it 'general'",
                  col, row, row, col, symmetry_name(symmetry));
}

spb_status collector_finish(collector *target, spb_matrix *coo, refusal *why) {
    const header *file = target->file;
    if (target->entries < file->entries)
        return REFUSE(why, 0,
                      "the file ends after %s of the %s entries that line %" PRId64
                      " declares: a truncated download, or a wrong count?",
                      text_count(target->entries).text, text_count(file->entries).text,
                      file->size_line);
    if (file->kind.symmetry != GENERAL)
        RETURN_IF_FAILED(add_other_triangle(target, why));
    RETURN_IF_FAILED(coo_finish(&target->coo, &why->error));
    *coo = target->coo;
    target->coo = (spb_matrix){0};
    return SPB_OK;
}

void collector_close(collector *target) {
    matrix_free(&target->coo);
    free(target->marks.items);
}
