#include "io/mtx/mtx.h"

#include <inttypes.h>

static const char *missing_field_cause(const banner *kind, int count) {
    if (kind->field == FIELD_COMPLEX && count == banner_entry_fields(kind) - 1)
        return "the entry has no imaginary part: should the banner say 'real'?";
    if (count == 2)
        return "the entry has no value: should the banner say 'pattern'?";
    return "the entry has no column: should the banner say 'array'?";
}

static const char *extra_field_cause(const banner *kind) {
    if (kind->is_array)
        return "several values on one line leave their order open: an array lists one a line, "
               "column by column";
    if (kind->field == FIELD_PATTERN)
        return "a pattern entry has a value: should the banner say 'real' or 'integer'?";
    if (kind->field == FIELD_COMPLEX)
        return "the entry has more than a row, a column and a value's two parts";
    return "the entry has more than a row, a column and a value: should the banner say 'complex'?";
}

spb_status entry_parse(const header *file, const fields *line, entry *result, spb_error *error) {
    const banner *kind = &file->kind;
    RETURN_IF_FAILED(fields_check(line, error));
    if (line->count != banner_entry_fields(kind))
        return FAIL(error, SPB_BAD_INPUT, "%s",
                    line->count > banner_entry_fields(kind)
                        ? extra_field_cause(kind)
                        : missing_field_cause(kind, line->count));
    *result = (entry){.value = {1, 0}};
    const span *field = line->at;
    if (!kind->is_array) {
        RETURN_IF_FAILED(field_to_whole(*field++, "row index", &result->row, error));
        RETURN_IF_FAILED(field_to_whole(*field++, "column index", &result->col, error));
    }
    if (kind->field != FIELD_PATTERN)
        RETURN_IF_FAILED(field_to_real(*field++, &result->value.re, error));
    if (kind->field == FIELD_COMPLEX)
        RETURN_IF_FAILED(field_to_real(*field, &result->value.im, error));
    return kind->is_array ? SPB_OK : entry_check(file, result, error);
}

static spb_status check_index(int64_t index, int64_t size, const char *what, bool fits_swapped,
                              spb_error *error) {
    if (index == 0)
        return FAIL(error, SPB_BAD_INPUT,
                    "%s 0: indices count from 1, and this file looks 0-based; add 1 to each", what);
    if (index < 0 || index > size)
        return FAIL(error, SPB_BAD_INPUT,
                    "%s %" PRId64 " is outside the %" PRId64 " %ss that the size line declares%s",
                    what, index, size, what,
                    fits_swapped ? "; it would fit if the size line's rows and columns were swapped"
                                 : "");
    return SPB_OK;
}

spb_status entry_check(const header *file, const entry *item, spb_error *error) {
    int64_t row = item->row, col = item->col;
    bool fits_swapped = row > 0 && row <= file->cols && col > 0 && col <= file->rows;
    RETURN_IF_FAILED(check_index(row, file->rows, "row", fits_swapped, error));
    RETURN_IF_FAILED(check_index(col, file->cols, "column", fits_swapped, error));
    return row == col ? symmetry_check_diagonal(file->kind.symmetry, item->value, error) : SPB_OK;
}
