#include "io/edges/edge.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <ctype.h>

void edge_split(const line_layout *layout, span line, cells *row) {
    cells_split(line, layout->separator, row);
    if (layout->has_c_comments && row->count > 0 && span_is(row->at[0], "c"))
        row->count = 0;
}

static spb_status parse_vertex(const line_layout *layout, span cell, int64_t *vertex,
                               spb_error *error) {
    if (span_length(cell) > 0 && isalpha((unsigned char)*cell.start))
        return FAIL(error, SPB_BAD_INPUT,
                    "its vertices are names, not numbers, such as %s: number them from 0",
                    span_quoted(cell).text);
    RETURN_IF_FAILED(field_to_count(cell, "vertex", vertex, error));
    if (*vertex < layout->base)
        return FAIL(error, SPB_BAD_INPUT,
                    "there is a vertex 0, so the file does not count from 1: use --base=0");
    *vertex -= layout->base;
    return SPB_OK;
}

/* Takes Python's text up to the next `end` that is outside strings and brackets. */
static span take_python_item(span *text, char end) {
    const char *at = text->start;
    char quote = 0;
    for (int depth = 0; at < text->end && (quote || depth > 0 || *at != end); at++) {
        if (quote && *at == '\\' && at + 1 < text->end)
            at++;
        else if (quote && *at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else if (!quote)
            depth += span_contains(span_of("([{"), *at) - span_contains(span_of(")]}"), *at);
    }
    span item = {text->start, at};
    text->start = at + (at < text->end);
    return span_stripped(item);
}

/* An edge with no 'weight' attribute weighs 1, as in NetworkX's own adjacency matrix. */
static spb_status parse_attributes(span dictionary, span name, double *weight, spb_error *error) {
    if (span_length(dictionary) < 2 || dictionary.end[-1] != '}')
        return FAIL(error, SPB_BAD_INPUT, "the attributes %s do not end: a truncated download?",
                    span_quoted(dictionary).text);
    for (span rest = {dictionary.start + 1, dictionary.end - 1}; span_length(rest) > 0;) {
        span key = take_python_item(&rest, ':'), value = take_python_item(&rest, ',');
        if (span_length(key) < 2 || !spans_equal((span){key.start + 1, key.end - 1},
                                                 span_length(name) ? name : span_of("weight")))
            continue;
        /* NumPy's numbers print as np.float64(2.5). */
        if (span_starts_with(value, "np.") && value.end[-1] == ')' && span_contains(value, '('))
            value = (span){(const char *)rawmemchr(value.start, '(') + 1, value.end - 1};
        return field_to_real(value, weight, error);
    }
    if (span_length(name) == 0)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT, "the edge has no attribute %s", span_quoted(name).text);
}

/* Spreadsheets and R separate cells with semicolons because their numbers have a decimal comma. */
static spb_status parse_weight(const line_layout *layout, span cell, double *weight,
                               spb_error *error) {
    if (SPAN_HAS_MAGIC(cell, "{"))
        return parse_attributes(cell, layout->attribute, weight, error);
    if (layout->separator != ';' || !span_contains(cell, ',') || span_contains(cell, '.') ||
        span_length(cell) >= (int64_t)sizeof(short_text))
        return field_to_real(cell, weight, error);
    short_text copy = {""};
    *(char *)rawmemchr(memcpy(copy.text, cell.start, (size_t)span_length(cell)), ',') = '.';
    return field_to_real((span){copy.text, copy.text + span_length(cell)}, weight, error);
}

edge_type edge_type_of(const line_layout *layout, const cells *row) {
    if (layout->direction == NO_COLUMN || layout->direction >= row->count)
        return TYPE_OTHER;
    if (span_is(row->at[layout->direction], "Undirected"))
        return TYPE_UNDIRECTED;
    return span_is(row->at[layout->direction], "Directed") ? TYPE_DIRECTED : TYPE_OTHER;
}

spb_status edge_parse(const line_layout *layout, const cells *row, edge *result, spb_error *error) {
    if (layout->has_arc_tags && !span_is(row->at[0], "a"))
        return FAIL(error, SPB_BAD_INPUT, "a DIMACS arc is 'a FROM TO WEIGHT', but the line is %s",
                    cells_quoted(row).text);
    if (row->count <= max64(layout->source, layout->target))
        return FAIL(error, SPB_BAD_INPUT, "an edge needs two vertices, but the line is %s%s",
                    cells_quoted(row).text,
                    is_name(row->at[0]) ? ": start a title or a remark with #" : "");
    RETURN_IF_FAILED(parse_vertex(layout, row->at[layout->source], &result->source, error));
    RETURN_IF_FAILED(parse_vertex(layout, row->at[layout->target], &result->target, error));
    if (row->count < layout->least_cells || row->count > layout->most_cells)
        return FAIL(error, SPB_BAD_INPUT,
                    "the line has %d columns, but an edge of this file has %d", row->count,
                    row->count < layout->least_cells ? layout->least_cells : layout->most_cells);
    result->weight = 1;
    if (layout->weight == NO_COLUMN || layout->weight >= row->count)
        return SPB_OK;
    return parse_weight(layout, row->at[layout->weight], &result->weight, error);
}
