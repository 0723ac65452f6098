#include "io/edges/columns.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <strings.h>

#define NAME_THE_COLUMNS "--columns=SOURCE,TARGET[,WEIGHT], by name or by number from 1"

/* These are patterns for fnmatch. A name is matched in lower case, without its punctuation. */
#define SOURCE_NAMES "@(source*|src*|from*|row|rowi[dn]*)"
#define TARGET_NAMES "@(target*|dst*|dest*|tgt*|trg*|to|to@(id|node)*|col?(umn)?(i[dn]*))"
#define WEIGHT_NAMES "@(weight|value)"
#define IMAGINARY_NAMES "@(im|imag|imaginary*)"
#define ROW_NUMBER_NAMES "@(|unnamed0*|index|edgeid)"
#define REMARK_NAMES "@(time*|*timestamp|date*|*date|ts|unix*|year|type*|label*)"
#define KEY_NAMES "@(id*|*id|key)"
/* A column with one of these names is the weight only if no other column could be. */
#define QUANTITY_NAMES                                                                             \
    "@(*weight*|*score|val?(s|ues)|data|entry|coef*|aij|count?(s)|freq*|cost|dist?(ance)|len?("    \
    "gth)|capacity|flow|rating|strength|similarity|amount|prob*|sign|wt|[nsvwx2]|@(v|x|col?(umn))" \
    "3)"

/* The first pair that the header has, each name in exactly one column, gives the vertices. */
static const char *const vertex_names[][2] = {
    {"@(source|src|from|row)", "@(target|dst|to|col|column)"},
    {SOURCE_NAMES, TARGET_NAMES},
    {"i", "j"},
    {"u", "v"},
    {"@(*node|*id|vertex|[nvx]|col?(umn))1", "@(*node|*id|vertex|[nvx]|col?(umn))2"},
    {"0", "1"}, /* pandas numbers columns that have no names. */
};

typedef struct {
    const cells *header, *first_edge;
    bool is_taken[MOST_COLUMNS];
} table;

static bool matches(span name, const char *pattern) {
    short_text letters = {""};
    for (size_t length = 0; name.start < name.end && length + 1 < sizeof letters; name.start++)
        if (isalnum((unsigned char)*name.start) || !isascii(*name.start))
            letters.text[length++] = (char)tolower((unsigned char)*name.start);
    return fnmatch(pattern, letters.text, FNM_EXTMATCH) == 0;
}

static bool is_named(const cells *header, int column, const char *pattern) {
    return column < header->count && matches(header->at[column], pattern);
}

/* Returns NO_COLUMN unless exactly one column's name matches. */
static int find_column(const cells *header, const char *pattern) {
    int column = NO_COLUMN, count = 0;
    for (int i = 0; i < header->count; i++)
        if (is_named(header, i, pattern))
            column = i, count++;
    return count == 1 ? column : NO_COLUMN;
}

static bool find_named_vertices(const cells *header, line_layout *layout) {
    for (int i = 0; i < COUNT_OF(vertex_names); i++) {
        layout->source = find_column(header, vertex_names[i][0]);
        layout->target = find_column(header, vertex_names[i][1]);
        if (layout->source != NO_COLUMN && layout->target != NO_COLUMN)
            return true;
    }
    return false;
}

bool names_vertices(const cells *header) {
    return find_named_vertices(header, &(line_layout){0});
}

bool is_unix_time(double number) {
    return (number >= 3e8 && number < 4.3e9) || (number >= 3e11 && number < 4.3e12);
}

/* Returns NaN if the cell is no number. */
static double number_of(span cell) {
    double number;
    return field_to_real(cell, &number, &(spb_error){""}) == SPB_OK ? number : NAN;
}

/* R writes NA for a number that is missing. */
static bool is_text(span cell) {
    return is_name(cell) && !matches(cell, "@(na|nan|inf|null|none)");
}

/* A fraction cannot be a vertex, a key or a year. */
static bool is_quantity(const table *columns, int column) {
    double number = number_of(columns->first_edge->at[column]);
    return is_named(columns->header, column, QUANTITY_NAMES) ||
           (isfinite(number) && number != floor(number) && !is_unix_time(number));
}

/* The vertices are the two columns that are left when the others have some other use. */
static bool find_remaining_vertices(const table *columns, line_layout *layout) {
    const cells *header = columns->header;
    bool is_pair = columns->first_edge->count == 2;
    int candidates[MOST_COLUMNS], count = 0;
    for (int i = 0; i < columns->first_edge->count; i++)
        if (is_pair || (!columns->is_taken[i] && !is_named(header, i, REMARK_NAMES)))
            candidates[count++] = i;
    if (count == 3 && layout->weight == NO_COLUMN && is_quantity(columns, candidates[2]))
        count--;
    if (count != 2 || (!is_pair && is_quantity(columns, candidates[1])))
        return false;
    bool is_reversed = is_named(header, candidates[0], TARGET_NAMES) ||
                       is_named(header, candidates[1], SOURCE_NAMES);
    layout->source = candidates[is_reversed];
    layout->target = candidates[!is_reversed];
    return true;
}

/* Without a column named as the weight, one that remains must be a quantity after the vertices. */
static spb_status find_remaining_weight(const table *columns, line_layout *layout,
                                        spb_error *error) {
    const cells *header = columns->header;
    for (int i = 0; i < columns->first_edge->count; i++) {
        if (columns->is_taken[i] || i == layout->source || i == layout->target ||
            is_named(header, i, "@(" REMARK_NAMES "|" KEY_NAMES ")") ||
            (is_text(columns->first_edge->at[i]) && !is_quantity(columns, i)))
            continue;
        if (layout->weight != NO_COLUMN || i < max64(layout->source, layout->target) ||
            !is_quantity(columns, i))
            return FAIL(error, SPB_BAD_INPUT,
                        "under the header %s, column %d may or may not be the weight: choose with "
                        "--columns=%d,%d,%d, or --columns=%d,%d for weights of 1",
                        cells_quoted(header).text, i + 1, layout->source + 1, layout->target + 1,
                        i + 1, layout->source + 1, layout->target + 1);
        layout->weight = i;
    }
    return SPB_OK;
}

spb_status columns_by_header(const cells *header, const cells *first_edge, line_layout *layout,
                             spb_error *error) {
    if (find_column(header, IMAGINARY_NAMES) != NO_COLUMN)
        return FAIL(error, SPB_BAD_INPUT,
                    "the header %s has an imaginary part, but weights are real: write Matrix "
                    "Market, or take one part with " NAME_THE_COLUMNS,
                    cells_quoted(header).text);
    table columns = {.header = header, .first_edge = first_edge};
    layout->weight = find_column(header, WEIGHT_NAMES);
    for (int i = 0; i < header->count; i++)
        columns.is_taken[i] = i == layout->weight || is_named(header, i, ROW_NUMBER_NAMES);
    if (!find_named_vertices(header, layout) && !find_remaining_vertices(&columns, layout))
        return FAIL(error, SPB_BAD_INPUT,
                    "the header %s does not say which columns are the vertices: choose "
                    "with " NAME_THE_COLUMNS,
                    cells_quoted(header).text);
    return layout->weight == NO_COLUMN ? find_remaining_weight(&columns, layout, error) : SPB_OK;
}

spb_status columns_by_position(const cells *first_edge, int start, line_layout *layout,
                               spb_error *error) {
    layout->source = start;
    layout->target = start + 1;
    layout->weight = start + 2 < first_edge->count ? start + 2 : NO_COLUMN;
    if (layout->weight != NO_COLUMN && is_text(first_edge->at[layout->weight]) &&
        !SPAN_HAS_MAGIC(first_edge->at[layout->weight], "{") && !is_name(first_edge->at[start]))
        return FAIL(
            error, SPB_BAD_INPUT,
            "the weight %s is not a number: if it is a label, leave it out with --columns=%d,%d",
            span_quoted(first_edge->at[layout->weight]).text, start + 1, start + 2);
    for (int i = start + 3; i < first_edge->count; i++)
        if (!is_text(first_edge->at[i]) &&
            (i > start + 3 || !is_unix_time(number_of(first_edge->at[i]))))
            return FAIL(
                error, SPB_BAD_INPUT,
                "the line %s has more numbers than two vertices and a weight, and no header "
                "names them. It may be a row of a dense table, or another layout such as "
                "Abaqus's, which are not read; if it is an edge, choose with " NAME_THE_COLUMNS,
                cells_quoted(first_edge).text);
    return SPB_OK;
}

static spb_status find_requested_column(span request, const cells *header, const cells *first_edge,
                                        int *column, spb_error *error) {
    double number = number_of(request);
    int count = 0;
    if (number >= 1 && number <= (double)max64(header->count, first_edge->count) &&
        number == floor(number))
        *column = (int)number - 1, count++;
    for (int i = 0; is_name(request) && i < header->count; i++)
        if (span_length(header->at[i]) == span_length(request) &&
            strncasecmp(header->at[i].start, request.start, (size_t)span_length(request)) == 0)
            *column = i, count++;
    if (count == 1)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "--columns: %s is neither a number from 1 to %d nor the name of one column%s%s",
                span_quoted(request).text, first_edge->count,
                header->count ? " in " : ", as no header names each column",
                header->count ? cells_quoted(header).text : "");
}

spb_status columns_by_option(const char *option, const cells *header, const cells *first_edge,
                             line_layout *layout, spb_error *error) {
    cells requests;
    cells_split(span_of(option), ',', &requests);
    if (requests.count < 2 || requests.count > 3)
        return FAIL(error, SPB_BAD_INPUT, "give two or three columns, as " NAME_THE_COLUMNS);
    RETURN_IF_FAILED(
        find_requested_column(requests.at[0], header, first_edge, &layout->source, error));
    RETURN_IF_FAILED(
        find_requested_column(requests.at[1], header, first_edge, &layout->target, error));
    layout->weight = NO_COLUMN;
    if (requests.count == 2)
        return SPB_OK;
    if (is_name(requests.at[2]) && header->count == 0 &&
        SPAN_HAS_MAGIC(first_edge->at[first_edge->count - 1], "{")) {
        layout->weight = first_edge->count - 1;
        layout->attribute = requests.at[2];
        return SPB_OK;
    }
    return find_requested_column(requests.at[2], header, first_edge, &layout->weight, error);
}

int direction_column(const cells *header) {
    return find_column(header, "type");
}
