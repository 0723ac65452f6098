/*
 * Reads the Deep Learning Matrix Collection's patterns. They have a line each for "ROWS, COLUMNS,
 * ENTRIES", the CSR offsets and the columns, all counted from 0. Every value is 1.
 */
#include "io/coo_room.h"
#include "io/file_format.h"
#include "io/text/scanner.h"

#include <inttypes.h>
#include <stdlib.h>

static spb_status start_line(scanner *text, const char *content) {
    if (scanner_next_filled_line(text))
        return SPB_OK;
    return REFUSE(text->why, 0, "the file ends before its line of %s: a truncated download?",
                  content);
}

static spb_status end_line(scanner *text, int64_t count, const char *content) {
    if (!scanner_has_word(text))
        return SPB_OK;
    return REFUSE(text->why, text->line, "the line has more than %s %s", text_count(count).text,
                  content);
}

static spb_status read_sizes(scanner *text, reading *job, int64_t *entries) {
    int64_t rows, cols;
    RETURN_IF_FAILED(start_line(text, "sizes"));
    RETURN_IF_FAILED(scanner_count(text, "size line's row count", &rows));
    RETURN_IF_FAILED(scanner_count(text, "size line's column count", &cols));
    RETURN_IF_FAILED(scanner_count(text, "size line's entry count", entries));
    RETURN_IF_FAILED(end_line(text, 3, "sizes"));
    return reading_set_shape(job, SPB_COO, false, rows, cols, 0);
}

static spb_status read_offsets(scanner *text, int64_t rows, int64_t entries, offset_list *offsets) {
    RETURN_IF_FAILED(start_line(text, "offsets"));
    for (int64_t row = 0; row <= rows; row++) {
        int64_t offset;
        RETURN_IF_FAILED(scanner_count(text, "next row offset", &offset));
        RETURN_IF_FAILED(
            refusal_at(text->why, text->line,
                       offsets_append(offsets, offset, rows, entries, 0, &text->why->error)));
    }
    return end_line(text, rows + 1, "offsets");
}

static spb_status read_columns(scanner *text, const int64_t *offsets, int64_t entries,
                               spb_matrix *coo) {
    if (entries > 0)
        RETURN_IF_FAILED(start_line(text, "columns"));
    for (int64_t row = 0; row < coo->rows; row++) {
        while (coo->nnz < offsets[row + 1]) {
            int64_t col;
            RETURN_IF_FAILED(scanner_count(text, "next column", &col));
            if (col >= coo->cols)
                return REFUSE(text->why, text->line,
                              "column %" PRId64 " is out of range: there are %" PRId64
                              ", counted from 0",
                              col, coo->cols);
            RETURN_IF_FAILED(
                coo_append(coo, row, col, (spb_scalar){.re = 1}, entries, &text->why->error));
        }
    }
    RETURN_IF_FAILED(end_line(text, entries, "columns"));
    if (scanner_next_filled_line(text))
        return REFUSE(text->why, text->line,
                      "more follows the columns, but an .smtx file has no values");
    return SPB_OK;
}

static spb_status read_smtx(reading *job) {
    spb_status status;
    scanner text = scanner_of(job->bytes, &job->why);
    text.skips_commas = true;
    spb_matrix *coo = &job->loaded.matrix;
    offset_list offsets = {0};
    int64_t entries;
    TRY(read_sizes(&text, job, &entries));
    TRY(read_offsets(&text, coo->rows, entries, &offsets));
    TRY(read_columns(&text, offsets.items, entries, coo));
    TRY(coo_finish(coo, &job->why.error));
done:
    free(offsets.items);
    return status;
}

/* Only copies of the collection have this comment. */
static bool has_title(span head) {
    return span_starts_with(line_trimmed(head), "% Sparse matrix file format .smtx");
}

const file_format smtx_format = {
    .name = "smtx",
    .title = "an .smtx pattern",
    .endings = (const char *const[]){".smtx", NULL},
    .has_signature = has_title,
    .read = read_smtx,
};
