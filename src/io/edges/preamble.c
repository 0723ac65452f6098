#include "io/edges/preamble.h"

#include "base/arithmetic.h"
#include "io/edges/columns.h"

/* The latest comment is kept, as SNAP and NumPy's savetxt put the names of the columns there. */
typedef struct {
    line_reader *input;
    refusal *why;
    chunk *text, header_text;
    span line, header_line;
    cells row;
} preamble_reader;

static void keep_as_header(preamble_reader *reader, span line) {
    chunk spare = reader->header_text;
    reader->header_text = *reader->text;
    *reader->text = spare;
    reader->header_line = line;
}

/* Moves to the next line that has cells. */
static spb_status next_row(preamble_reader *reader, preamble *file) {
    refusal *why = reader->why;
    for (;;) {
        span line;
        RETURN_IF_FAILED(lines_next(reader->input, reader->text, &line, why));
        if (!line.start)
            return REFUSE(why, 0, "it holds no edges");
        if (SPAN_HAS_MAGIC(line, BYTE_ORDER_MARK))
            reader->text->start = line.start += strlen(BYTE_ORDER_MARK);
        reader->line = line;
        file->lines++;
        if (!file->layout.has_c_comments)
            file->layout.separator = separator_of(line);
        edge_split(&file->layout, line, &reader->row);
        if (file->lines == 1 && span_starts_with(line, "sep="))
            continue; /* This tells Excel the separator, which the other lines show anyway. */
        if (reader->row.count > 0)
            return SPB_OK;
        RETURN_IF_FAILED(refusal_at(
            why, file->lines, declare_by_comment(line, file->lines, &file->declared, &why->error)));
        if (!file->has_header_row && span_length(span_stripped(line)) > 0)
            keep_as_header(reader, comment_text(line));
    }
}

static bool holds_column_numbers(const cells *row) {
    for (int i = 0; i < row->count; i++)
        if (!span_is(row->at[i], text_printf("%d", i).text))
            return false;
    return true;
}

/* pandas writes ",0,1,2" above columns that have no names. */
static bool is_header_row(const cells *row) {
    if (row->count >= 3 && span_length(row->at[0]) == 0 && span_is(row->at[1], "0") &&
        span_is(row->at[2], "1"))
        return true;
    for (int i = 0; i < row->count; i++)
        if (span_length(row->at[i]) > 0 && !is_name(row->at[i]))
            return false;
    return row->count >= 2;
}

static int64_t count_tabs(span line) {
    int64_t tabs = 0;
    for (; line.start < line.end; line.start++)
        tabs += *line.start == '\t';
    return tabs;
}

/* Between tabs a cell may be empty, unless the tabs only align the columns as blanks would. */
static void settle_separator(preamble_reader *reader, const load_options *options, preamble *file) {
    bool has_cells_between_tabs = file->has_header_row
                                      ? count_tabs(reader->header_line) == count_tabs(reader->line)
                                      : options->columns && *reader->line.start != '\t';
    if (file->layout.separator == '\t' && !has_cells_between_tabs) {
        file->layout.separator = ' ';
        edge_split(&file->layout, reader->line, &reader->row);
    }
}

/* R starts each line with a row name in quotes, and quotes no number. */
static bool has_row_name(const preamble_reader *reader) {
    return *reader->line.start == '"' && reader->row.count > 2 &&
           reader->row.at[1].start[-1] != '"';
}

/* Leaves a name for each column, or no cells if the header does not show which name is whose. */
static void split_header(const preamble_reader *reader, const preamble *file, cells *header) {
    span line = reader->header_line;
    int columns = reader->row.count;
    cells_split(line, separator_of(line), header);
    if (!file->has_header_row) {
        if (header->count != columns || !is_header_row(header) || !names_vertices(header))
            header->count = 0;
        return;
    }
    /* The column of row names has no name from R, and only a blank from pandas. */
    bool lacks_first_name =
        has_row_name(reader) || (*line.start == ' ' && *reader->line.start != ' ');
    if (header->count + 1 == columns && lacks_first_name) {
        memmove(header->at + 1, header->at, header->count++ * sizeof(span));
        header->at[0].end = header->at[0].start;
    }
    if (header->count < columns)
        header->count = 0;
}

static spb_status choose_columns(const preamble_reader *reader, const cells *header,
                                 const char *option, preamble *file, spb_error *error) {
    const cells *row = &reader->row;
    line_layout *layout = &file->layout;
    if (option)
        return columns_by_option(option, header, row, layout, error);
    if (file->declared.dialect == KONECT) {
        /* KONECT leaves out a weight of 1 where it likes, and may add a time. */
        layout->source = 0, layout->target = 1, layout->weight = 2;
        return SPB_OK;
    }
    if (header->count > 0)
        return columns_by_header(header, row, layout, error);
    if (file->has_header_row)
        return FAIL(
            error, SPB_BAD_INPUT,
            "the header has fewer names than this line has columns, so the first may be row "
            "names or the last may lack its name: choose with --columns=SOURCE,TARGET[,WEIGHT], "
            "by number from 1");
    file->has_unnamed_columns = file->declared.dialect == PLAIN;
    return columns_by_position(row, layout->has_arc_tags || has_row_name(reader), layout, error);
}

/* A line may end early only where a header or KONECT's convention says what it leaves out. */
static void set_cell_counts(const cells *header, const cells *row, preamble *file) {
    line_layout *layout = &file->layout;
    layout->least_cells = layout->most_cells = row->count;
    if (file->declared.dialect == KONECT) {
        layout->least_cells = 2;
        layout->most_cells = MOST_COLUMNS;
    } else if (header->count > 0) {
        int needed = 1 + layout->weight;
        layout->least_cells = layout->separator == ' ' ? (int)max64(needed, row->count) : needed;
        layout->most_cells = header->count;
    }
}

static spb_status describe_lines(preamble_reader *reader, const load_options *options,
                                 preamble *file) {
    cells header;
    settle_separator(reader, options, file);
    split_header(reader, file, &header);
    RETURN_IF_FAILED(choose_columns(reader, &header, options->columns, file, &reader->why->error));
    file->layout.direction = options->undirected ? NO_COLUMN : direction_column(&header);
    file->layout.base =
        options->base == BASE_AUTO ? file->declared.counts_from_1 : options->base == BASE_1;
    set_cell_counts(&header, &reader->row, file);
    bool may_be_sizes = options->first_line == FIRST_LINE_AUTO && !file->has_header_row &&
                        file->declared.dialect == PLAIN;
    if (may_be_sizes &&
        declare_by_size_line(&reader->row, &file->doubtful_sizes, &(spb_error){""}) != SPB_OK)
        file->doubtful_sizes = (declaration){0};
    if (reader->row.count == 1 && file->doubtful_sizes.rows)
        return FAIL(&reader->why->error, SPB_BAD_INPUT,
                    "an edge needs two vertices, but the line is %s: if that counts the vertices, "
                    "add --first-line=sizes, and otherwise start the line with #",
                    cells_quoted(&reader->row).text);
    file->may_start_with_column_numbers = may_be_sizes && file->lines == 1 &&
                                          separator_of(reader->line) != ' ' &&
                                          holds_column_numbers(&reader->row);
    return SPB_OK;
}

spb_status preamble_read(line_reader *input, reading *job, preamble *file, chunk *first_edge) {
    spb_status status;
    first_line_choice first_line = job->options->first_line;
    preamble_reader reader = {
        .input = input, .why = &job->why, .text = first_edge, .header_line = span_of("")};
    *file = (preamble){0};
    if (has_dimacs_header(source_head(job->bytes))) {
        file->declared = (declaration){.dialect = DIMACS, .counts_from_1 = true};
        file->layout = (line_layout){.separator = ' ', .has_c_comments = true};
    }
    TRY(next_row(&reader, file));
    if (has_size_line(&file->declared) || first_line == FIRST_LINE_SIZES) {
        TRY(refusal_at(&job->why, file->lines,
                       declare_by_size_line(&reader.row, &file->declared, &job->why.error)));
        file->layout.has_arc_tags =
            file->declared.dialect == DIMACS && !file->declared.is_undirected;
        TRY(next_row(&reader, file));
    } else if (first_line == FIRST_LINE_NAMES ||
               (first_line == FIRST_LINE_AUTO && is_header_row(&reader.row))) {
        file->has_header_row = true;
        keep_as_header(&reader, reader.line);
        TRY(next_row(&reader, file));
    }
    TRY(refusal_at(&job->why, file->lines, describe_lines(&reader, job->options, file)));
    file->lines--;
done:
    chunk_free(&reader.header_text);
    return status;
}
