#include "io/mtx/header.h"

#include "base/arithmetic.h"
#include "io/file_format.h"
#include "io/lookalike.h"

#include <stdio.h>

typedef struct {
    line_reader *from;
    int64_t number; /* of the latest line */
    bool ended;
    chunk text;
    span line;
} header_lines;

static span line_of(const chunk *line) {
    return line->end > line->start ? (span){line->start, line->end - 1} : (span){"", ""};
}

static spb_status next_line(header_lines *lines, refusal *why) {
    chunk *line = &lines->text;
    RETURN_IF_FAILED(lines_take_one(lines->from, line, &why->error));
    lines->number++;
    lines->ended = line->start == line->end;
    lines->line = line_of(line);
    if (span_length(lines->line) > LONGEST_LINE)
        return REFUSE(why, lines->number, LINE_TOO_LONG);
    return SPB_OK;
}

static spb_status refuse_no_banner(header_lines *lines, refusal *why) {
    span head = source_head(lines->from->source);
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

static spb_status read_banner(header_lines *lines, header *read, refusal *why) {
    do {
        RETURN_IF_FAILED(next_line(lines, why));
        if (lines->ended || fields_of_data(lines->line).count > 0)
            return refuse_no_banner(lines, why);
    } while (!is_banner(lines->line));
    keep_text(read->banner_text, lines->line);
    read->banner_line = lines->number;
    return refusal_at(why, lines->number, banner_parse(lines->line, &read->kind, &why->error));
}

static spb_status count_array_entries(header *read, spb_error *error) {
    if ((double)read->rows * (double)read->cols >= (double)SIZE_LIMIT)
        return FAIL(error, SPB_BAD_INPUT, "the array is too large: it must have under 2^53 values");
    read->entries = read->rows * read->cols;
    if (read->kind.symmetry == SKEW_SYMMETRIC)
        read->entries = (read->entries - read->rows) / 2;
    else if (read->kind.symmetry != GENERAL)
        read->entries = (read->entries + read->rows) / 2;
    return SPB_OK;
}

static spb_status parse_sizes(const fields *line, header *read, spb_error *error) {
    bool is_array = read->kind.is_array;
    RETURN_IF_FAILED(fields_check(line, error));
    if (line->count != (is_array ? 2 : 3))
        return FAIL(error, SPB_BAD_INPUT, "the size line of %s, but it is %s",
                    is_array ? "an array must be 'ROWS COLUMNS'"
                             : "a coordinate file must be 'ROWS COLUMNS ENTRIES'",
                    span_quoted((span){line->at[0].start, line->at[line->count - 1].end}).text);
    RETURN_IF_FAILED(field_to_count(line->at[0], "size line's row count", &read->rows, error));
    RETURN_IF_FAILED(field_to_count(line->at[1], "size line's column count", &read->cols, error));
    if (read->kind.symmetry != GENERAL && read->rows != read->cols)
        return FAIL(error, SPB_BAD_INPUT, "a %s matrix must be square, but this one is %s x %s",
                    symmetry_name(read->kind.symmetry), text_count(read->rows).text,
                    text_count(read->cols).text);
    if (is_array)
        return count_array_entries(read, error);
    return field_to_count(line->at[2], "size line's entry count", &read->entries, error);
}

/* "%%AMGX rhs" and the like. Its block sizes and "sorted" leave the entries as they are. */
static spb_status parse_amgx_line(span line, header *read, spb_error *error) {
    span word = span_take_word(&line);
    if (!span_is(word, "%%AMGX") && !span_is(word, "%%NVAMG"))
        return SPB_OK;
    while (span_length(word = span_take_word(&line)) > 0) {
        read->has_vectors |= span_is(word, "rhs") || span_is(word, "solution");
        if (span_is(word, "diagonal") || span_is(word, "base0"))
            return FAIL(error, SPB_BAD_INPUT,
                        "AMGX's %s %s, which is not Matrix Market: write the file without it",
                        span_quoted(word).text,
                        span_is(word, "base0") ? "counts from 0"
                                               : "lists the diagonal apart from the entries");
    }
    return SPB_OK;
}

static spb_status read_sizes(header_lines *lines, header *read, refusal *why) {
    fields found;
    do {
        RETURN_IF_FAILED(next_line(lines, why));
        if (lines->ended)
            return REFUSE(why, 0, "the file ends before its size line: a truncated download?");
        RETURN_IF_FAILED(
            refusal_at(why, lines->number, parse_amgx_line(lines->line, read, &why->error)));
        found = fields_of_data(lines->line);
    } while (found.count == 0);
    keep_text(read->size_text, lines->line);
    read->size_line = lines->number;
    return refusal_at(why, lines->number, parse_sizes(&found, read, &why->error));
}

spb_status header_read(line_reader *from, header *read, refusal *why) {
    header_lines lines = {.from = from};
    spb_status status = read_banner(&lines, read, why);
    if (status == SPB_OK)
        status = read_sizes(&lines, read, why);
    chunk_free(&lines.text);
    return status;
}
