#include "io/mtx/mtx.h"

#include "base/arithmetic.h"
#include "io/file/file.h"
#include "io/file_format.h"

#include <stdio.h>

static spb_status refuse_no_banner(const line_reader *input, refusal *why) {
    span head = source_head(input->source);
    const char *hint =
        lookalike_by_magic(head) ? lookalike_by_magic(head) : lookalike_by_lines(head);
    if (hint)
        return REFUSE(why, 1, "no Matrix Market banner: %s", hint);
    return REFUSE(why, 1,
                  "no Matrix Market banner: the file starts with %s, not with a line like "
                  "'%%%%MatrixMarket matrix coordinate real general'; the formats that --from can "
                  "name are" FILE_FORMAT_NAMES " and no other is read",
                  span_quoted(span_take_line(&head)).text);
}

static void keep_text(char text[HEADER_TEXT], span line) {
    snprintf(text, HEADER_TEXT, "%.*s\n", (int)min64(span_length(line), HEADER_TEXT - 2),
             line.start);
}

static spb_status read_banner(line_reader *input, chunk *text, header *file, refusal *why) {
    span line;
    do {
        RETURN_IF_FAILED(lines_next(input, text, &line, why));
        if (!line.start || fields_of_data(line).count > 0)
            return refuse_no_banner(input, why);
    } while (!is_banner(line));
    keep_text(file->banner_text, line);
    file->banner_line = input->line_number;
    return refusal_at(why, input->line_number, banner_parse(line, &file->kind, &why->error));
}

static spb_status count_array_entries(header *file, spb_error *error) {
    if ((double)file->rows * (double)file->cols >= (double)SIZE_LIMIT)
        return FAIL(error, SPB_BAD_INPUT, "the array is too large: it must have under 2^53 values");
    file->entries = file->rows * file->cols;
    if (file->kind.symmetry == SKEW_SYMMETRIC)
        file->entries = (file->entries - file->rows) / 2;
    else if (file->kind.symmetry != GENERAL)
        file->entries = (file->entries + file->rows) / 2;
    return SPB_OK;
}

static spb_status parse_sizes(const fields *line, header *file, spb_error *error) {
    bool is_array = file->kind.is_array;
    RETURN_IF_FAILED(fields_check(line, error));
    if (line->count != (is_array ? 2 : 3))
        return FAIL(error, SPB_BAD_INPUT, "the size line of %s, but it is %s",
                    is_array ? "an array must be 'ROWS COLUMNS'"
                             : "a coordinate file must be 'ROWS COLUMNS ENTRIES'",
                    span_quoted((span){line->at[0].start, line->at[line->count - 1].end}).text);
    RETURN_IF_FAILED(field_to_count(line->at[0], "size line's row count", &file->rows, error));
    RETURN_IF_FAILED(field_to_count(line->at[1], "size line's column count", &file->cols, error));
    if (file->kind.symmetry != GENERAL && file->rows != file->cols)
        return FAIL(error, SPB_BAD_INPUT, "a %s matrix must be square, but this one is %s x %s",
                    symmetry_name(file->kind.symmetry), text_count(file->rows).text,
                    text_count(file->cols).text);
    if (is_array)
        return count_array_entries(file, error);
    return field_to_count(line->at[2], "size line's entry count", &file->entries, error);
}

/* Parses a line such as "%%AMGX rhs". Its block sizes and "sorted" do not change the entries. */
static spb_status parse_amgx_line(span line, header *file, spb_error *error) {
    span word = span_take_word(&line);
    if (!span_is(word, "%%AMGX") && !span_is(word, "%%NVAMG"))
        return SPB_OK;
    while (span_length(word = span_take_word(&line)) > 0) {
        file->has_vectors |= span_is(word, "rhs") || span_is(word, "solution");
        if (span_is(word, "diagonal") || span_is(word, "base0"))
            return FAIL(error, SPB_BAD_INPUT,
                        "AMGX's %s %s, which is not Matrix Market: write the file without it",
                        span_quoted(word).text,
                        span_is(word, "base0") ? "counts from 0"
                                               : "lists the diagonal apart from the entries");
    }
    return SPB_OK;
}

static spb_status read_sizes(line_reader *input, chunk *text, header *file, refusal *why) {
    span line;
    fields numbers;
    do {
        RETURN_IF_FAILED(lines_next(input, text, &line, why));
        if (!line.start)
            return REFUSE(why, 0, "the file ends before its size line: a truncated download?");
        RETURN_IF_FAILED(
            refusal_at(why, input->line_number, parse_amgx_line(line, file, &why->error)));
        numbers = fields_of_data(line);
    } while (numbers.count == 0);
    keep_text(file->size_text, line);
    file->size_line = input->line_number;
    return refusal_at(why, input->line_number, parse_sizes(&numbers, file, &why->error));
}

spb_status header_read(line_reader *input, header *file, refusal *why) {
    chunk text = {0};
    spb_status status = read_banner(input, &text, file, why);
    if (status == SPB_OK)
        status = read_sizes(input, &text, file, why);
    chunk_free(&text);
    return status;
}
