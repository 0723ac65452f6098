#include "io/edges/cells.h"

#include "base/arithmetic.h"

char separator_of(span line) {
    const char *at = line.start;
    for (bool is_quoted = false;
         at < line.end && (is_quoted || !span_contains(span_of(",;\t"), *at)); at++)
        is_quoted ^= *at == '"';
    /* In "1 2 0,5" the comma comes too late to be the separator. */
    fields words = fields_of_text((span){line.start, at});
    bool follows_two_numbers = words.count > 1 && is_digit(*words.at[0].start);
    if (at == line.end || follows_two_numbers)
        return ' ';
    return *at;
}

/* A spreadsheet's errors, such as #N/A, start as comments do, but their line is a damaged edge. */
static bool starts_comment(span cell) {
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                         "#NUM!", "#REF!",   "#VALUE!"};
    if (!SPAN_HAS_MAGIC(cell, "#"))
        return SPAN_HAS_MAGIC(cell, "%");
    for (int i = 0; i < COUNT_OF(errors); i++)
        if (span_is(cell, errors[i]))
            return false;
    return true;
}

static bool ends_cell(char c, char separator) {
    return separator == ' ' ? is_blank(c) : c == separator;
}

static span take_cell(span *line, char separator) {
    while (line->start < line->end && is_blank(*line->start) &&
           (*line->start != '\t' || separator != '\t'))
        line->start++;
    span cell = {line->start, SPAN_HAS_MAGIC(*line, "{") ? line->end : line->start};
    for (bool is_quoted = false;
         cell.end < line->end && (is_quoted || !ends_cell(*cell.end, separator)); cell.end++)
        is_quoted ^= *cell.end == '"';
    line->start = cell.end + (cell.end < line->end);
    while (cell.end > cell.start && is_blank(cell.end[-1]))
        cell.end--;
    return cell;
}

void cells_split(span line, char separator, cells *row) {
    row->count = 0;
    for (int i = 0; i < MOST_COLUMNS && line.start < line.end; i++) {
        span cell = take_cell(&line, separator);
        if (starts_comment(cell) && (row->count == 0 || separator == ' '))
            break;
        if (span_length(cell) >= 2 && *cell.start == '"' && cell.end[-1] == '"')
            cell = span_stripped((span){cell.start + 1, cell.end - 1});
        row->at[i] = cell;
        row->count = span_length(cell) > 0 ? i + 1 : row->count;
    }
}

short_text cells_quoted(const cells *row) {
    return span_quoted((span){row->at[0].start, row->at[row->count - 1].end});
}

bool is_name(span cell) {
    return span_length(cell) > 0 && !is_digit(*cell.start) &&
           !span_contains(span_of("+-."), *cell.start);
}
