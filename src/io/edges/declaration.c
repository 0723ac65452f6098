#include "io/edges/declaration.h"

#include "base/error.h"
#include "io/stream/source.h"

span comment_text(span line) {
    line = line_trimmed(line);
    while (line.start < line.end && (*line.start == '%' || *line.start == '#'))
        line.start++;
    return line;
}

bool has_konect_header(span head) {
    span line = line_trimmed(span_take_line(&head));
    fields words = fields_of_text(comment_text(line));
    return span_starts_with(line, "%") && words.count == 2 &&
           (span_is(words.at[0], "sym") || span_is(words.at[0], "asym") ||
            span_is(words.at[0], "bip"));
}

bool has_dimacs_header(span head) {
    bool is_cut = span_length(head) == SOURCE_HEAD_BYTES, has_comments = false;
    while (span_length(head) > 0) {
        fields words = fields_of_text(line_trimmed(span_take_line(&head)));
        has_comments |= span_is(words.at[0], "c");
        if (is_cut && span_length(head) == 0)
            return has_comments; /* The problem line is further on, or not whole. */
        if (words.count > 0 && !span_is(words.at[0], "c"))
            return span_is(words.at[0], "p") && words.count == 4 && is_digit(*words.at[2].start);
    }
    return false;
}

/* A Matrix Market banner is recognised even if its first word or its later ones are damaged. */
static bool is_like_banner(const fields *words) {
    return span_starts_with(words->at[0], "MatrixMarket") ||
           (span_is(words->at[1], "matrix") && span_is(words->at[2], "coordinate"));
}

static int64_t count_or_zero(span word) {
    int64_t count;
    return field_to_count(word, "", &count, &(spb_error){""}) == SPB_OK ? count : 0;
}

static void declare_konect(const span *words, int64_t number, declaration *file) {
    if (number == 1) {
        file->is_undirected = span_is(words[0], "sym");
        file->is_bipartite = span_is(words[0], "bip");
    } else if (number == 2) {
        file->edges = count_or_zero(words[0]);
        file->rows = count_or_zero(words[1]);
        file->cols = count_or_zero(words[2]);
    }
}

static spb_status declare_octave(span text, const span *words, declaration *file,
                                 spb_error *error) {
    if (span_is(words[0], "type:") &&
        (!span_is(words[1], "sparse") || span_is(words[2], "complex")))
        return FAIL(error, SPB_BAD_INPUT, "Octave's %s is no real sparse matrix",
                    span_quoted(text).text);
    file->edges = span_is(words[0], "nnz:") ? count_or_zero(words[1]) : file->edges;
    file->rows = span_is(words[0], "rows:") ? count_or_zero(words[1]) : file->rows;
    file->cols = span_is(words[0], "columns:") ? count_or_zero(words[1]) : file->cols;
    file->is_count_exact = true; /* Any further entries belong to a second variable. */
    return SPB_OK;
}

spb_status declare_by_comment(span line, int64_t number, declaration *file, spb_error *error) {
    static const struct {
        const char *start;
        edge_dialect dialect;
    } marks[] = {{"Created by Octave", OCTAVE},
                 {"type: sparse", OCTAVE},
                 {"Non Zeros ", MFEM},
                 {"Sparse Matrix (Morse)", FREEFEM_MORSE},
                 {"HashMatrix Matrix (COO)", FREEFEM_COO}};
    span text = span_stripped(comment_text(line));
    fields list = fields_of_text(text);
    const span *words = list.at;
    if (is_like_banner(&list))
        return FAIL(error, SPB_BAD_INPUT,
                    "a Matrix Market banner: this is no edge list; read it with --from=mtx");
    if (number == 1 && has_konect_header(line))
        file->dialect = KONECT;
    for (size_t i = 0; file->dialect == PLAIN && i < sizeof marks / sizeof *marks; i++)
        if (span_starts_with(text, marks[i].start))
            file->dialect = marks[i].dialect;
    file->counts_from_1 = file->dialect != PLAIN;
    file->mentions_undirected |= span_is(words[0], "Undirected");
    if (file->dialect == KONECT) {
        declare_konect(words, number, file);
    } else if (file->dialect == OCTAVE) {
        return declare_octave(text, words, file, error);
    } else if (span_is(words[0], "Nodes:") && span_is(words[2], "Edges:")) {
        file->edges = count_or_zero(words[3]);
    } else if (span_starts_with(text, "Non Zeros ")) {
        file->edges = count_or_zero(words[2]);
    } else if (span_is(words[0], "size") && list.count == 3 && count_or_zero(words[1]) &&
               count_or_zero(words[2])) {
        file->rows = count_or_zero(words[1]);
        file->cols = count_or_zero(words[2]);
    }
    return SPB_OK;
}

bool has_size_line(const declaration *file) {
    return file->dialect == DIMACS || file->dialect == FREEFEM_MORSE ||
           file->dialect == FREEFEM_COO;
}

spb_status declare_by_size_line(const cells *row, declaration *file, spb_error *error) {
    /*
     * A letter gives each cell's meaning: n counts vertices, r rows, c columns and e edges; h says
     * that half of a symmetric matrix is stored, and b gives the base.
     */
    const char *meanings = file->dialect == DIMACS          ? "--ne"
                           : file->dialect == FREEFEM_MORSE ? "rche"
                           : file->dialect == FREEFEM_COO   ? "rcehb--"
                           : row->count == 1                ? "n"
                           : row->count == 2                ? "ne"
                                                            : "rce";
    if ((size_t)row->count != strlen(meanings))
        return FAIL(error, SPB_BAD_INPUT, "the line of sizes must have %zu words, but it is %s",
                    strlen(meanings), cells_quoted(row).text);
    if (file->dialect == DIMACS && !span_is(row->at[1], "sp") && !span_is(row->at[1], "tw"))
        return FAIL(error, SPB_BAD_INPUT,
                    "of DIMACS's problems, 'sp' and 'tw' are read, but not %s",
                    span_quoted(row->at[1]).text);
    file->is_undirected |= file->dialect == DIMACS && span_is(row->at[1], "tw");
    file->is_count_exact = strchr(meanings, 'e') != NULL;
    for (int i = 0; i < row->count; i++) {
        int64_t number = 0;
        if (meanings[i] != '-')
            RETURN_IF_FAILED(field_to_count(row->at[i], "size", &number, error));
        file->rows = strchr("nr", meanings[i]) ? number : file->rows;
        file->cols = strchr("nc", meanings[i]) ? number : file->cols;
        file->edges = meanings[i] == 'e' ? number : file->edges;
        file->is_undirected |= meanings[i] == 'h' && number;
        file->counts_from_1 = meanings[i] == 'b' ? number : file->counts_from_1;
    }
    return SPB_OK;
}
