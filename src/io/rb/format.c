/*
 * Reads Rutherford-Boeing and Harwell-Boeing files. They have a title, the counts of lines, the
 * type and sizes, the Fortran formats, and then CSC counted from 1. Right-hand sides are left
 * unread.
 */
#include "base/arithmetic.h"
#include "base/value.h"
#include "io/coo_room.h"
#include "io/file_format.h"
#include "io/rb/fortran.h"
#include "io/symmetry.h"
#include "io/text/lines.h"
#include "matrix/matrix.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { TYPE_LINE = 3, RIGHT_HAND_SIDE_LINES_FIELD = 4 };
enum { OFFSETS, INDICES, VALUES, ARRAYS };

static const char *const array_names[ARRAYS] = {"column offsets", "row indices", "values"};

typedef struct {
    line_reader input;
    chunk text;
    span line;
    refusal *why;

    bool has_right_hand_sides, has_values;
    symmetry_kind symmetry;
    int64_t entries;
    fortran_format formats[ARRAYS];

    span fields[MOST_FIELDS_ON_A_LINE]; /* These are the present line's fields. */
} rb_file;

/* A type such as RUA gives the values, the symmetry, and whether the matrix is assembled. */
static bool is_type(span word) {
    return span_length(word) == 3 && !span_contains(word, '\0') &&
           strchr("RCPIQrcpiq", word.start[0]) && strchr("SUHZRsuhzr", word.start[1]) &&
           strchr("AEae", word.start[2]);
}

static bool has_header(span head) {
    span_take_line(&head);
    fields counts = fields_of_text(span_take_line(&head)),
           sizes = fields_of_text(span_take_line(&head));
    return counts.count >= 3 && is_digit(*counts.at[0].start) && is_type(sizes.at[0]) &&
           span_starts_with(line_trimmed(head), "(");
}

static spb_status next_line(rb_file *file, const char *content) {
    RETURN_IF_FAILED(lines_next(&file->input, &file->text, &file->line, file->why));
    if (file->line.start)
        return SPB_OK;
    return REFUSE(file->why, 0,
                  "the file ends after line %" PRId64
                  ", before the end of its %s: a truncated download?",
                  file->input.line_number, content);
}

static spb_status parse_line_counts(rb_file *file, spb_error *error) {
    fields counts = fields_of_text(file->line);
    int64_t lines = 0;
    if (counts.count > RIGHT_HAND_SIDE_LINES_FIELD)
        RETURN_IF_FAILED(field_to_count(counts.at[RIGHT_HAND_SIDE_LINES_FIELD],
                                        "count of right-hand-side lines", &lines, error));
    file->has_right_hand_sides = lines > 0;
    return SPB_OK;
}

static spb_status parse_type_and_sizes(rb_file *file, reading *job) {
    spb_error *error = &job->why.error;
    fields words = fields_of_text(file->line);
    if (!is_type(words.at[0]) || words.count < 4)
        return FAIL(
            error, SPB_BAD_INPUT,
            "a Rutherford-Boeing matrix has a type such as 'rua' and three sizes here, not %s",
            span_quoted(file->line).text);
    const char *type = words.at[0].start;
    int field = toupper(type[0]), shape = toupper(type[1]);
    if (toupper(type[2]) == 'E')
        return FAIL(
            error, SPB_BAD_INPUT,
            "it is an elemental matrix (type %.3s), a list of finite elements: assemble it first",
            type);
    int64_t rows, cols;
    RETURN_IF_FAILED(field_to_count(words.at[1], "row count", &rows, error));
    RETURN_IF_FAILED(field_to_count(words.at[2], "column count", &cols, error));
    RETURN_IF_FAILED(field_to_count(words.at[3], "entry count", &file->entries, error));
    file->has_values = field != 'P' && field != 'Q';
    file->symmetry = shape == 'S'   ? SYMMETRIC
                     : shape == 'H' ? HERMITIAN
                     : shape == 'Z' ? SKEW_SYMMETRIC
                                    : GENERAL;
    if (file->symmetry != GENERAL && rows != cols)
        return FAIL(error, SPB_BAD_INPUT, "a matrix of type %.3s must be square", type);
    if (file->symmetry == SKEW_SYMMETRIC && !file->has_values)
        return FAIL(error, SPB_BAD_INPUT, "a pattern has no signs, so it cannot be skew-symmetric");
    if (field == 'Q')
        reading_assume(job, "every value is 1, as type %.3s keeps the values in another file",
                       type);
    return reading_set_shape(job, SPB_COO, field == 'C', rows, cols, 0);
}

static spb_status parse_formats(rb_file *file, spb_error *error) {
    for (int i = 0; i < (file->has_values ? ARRAYS : VALUES); i++)
        RETURN_IF_FAILED(
            fortran_take_format(&file->line, array_names[i], &file->formats[i], error));
    return SPB_OK;
}

static spb_status at_line(const rb_file *file, spb_status status) {
    return refusal_at(file->why, file->input.line_number, status);
}

static spb_status read_header(rb_file *file, reading *job) {
    RETURN_IF_FAILED(next_line(file, "header"));
    RETURN_IF_FAILED(next_line(file, "header"));
    RETURN_IF_FAILED(at_line(file, parse_line_counts(file, &job->why.error)));
    RETURN_IF_FAILED(next_line(file, "header"));
    RETURN_IF_FAILED(at_line(file, parse_type_and_sizes(file, job)));
    RETURN_IF_FAILED(next_line(file, "header"));
    RETURN_IF_FAILED(at_line(file, parse_formats(file, &job->why.error)));
    return file->has_right_hand_sides ? next_line(file, "header") : SPB_OK;
}

/* Returns field `at` of an array of `count`. The fields must be asked for in order. */
static spb_status next_field(rb_file *file, int array, int64_t at, int64_t count, span *field) {
    const fortran_format *format = &file->formats[array];
    if (at % format->per_line == 0) {
        RETURN_IF_FAILED(next_line(file, array_names[array]));
        RETURN_IF_FAILED(at_line(file, fortran_split(format, file->line, file->text.lacks_line_end,
                                                     (int)min64(count - at, format->per_line),
                                                     file->fields, &file->why->error)));
    }
    *field = file->fields[at % format->per_line];
    return SPB_OK;
}

static spb_status next_count(rb_file *file, int array, int64_t at, int64_t count, int64_t *value) {
    span field;
    RETURN_IF_FAILED(next_field(file, array, at, count, &field));
    return at_line(file, field_to_count(field, array == OFFSETS ? "column offset" : "row index",
                                        value, &file->why->error));
}

static spb_status read_pattern(rb_file *file, offset_list *offsets, spb_matrix *coo) {
    spb_error *error = &file->why->error;
    int64_t number, cols = coo->cols;
    for (int64_t col = 0; col <= cols; col++) {
        RETURN_IF_FAILED(next_count(file, OFFSETS, col, cols + 1, &number));
        RETURN_IF_FAILED(
            at_line(file, offsets_append(offsets, number, cols, file->entries, 1, error)));
    }
    for (int64_t col = 0; col < cols; col++)
        while (coo->nnz < offsets->items[col + 1]) {
            RETURN_IF_FAILED(next_count(file, INDICES, coo->nnz, file->entries, &number));
            if (number < 1 || number > coo->rows)
                return REFUSE(file->why, file->input.line_number,
                              "row %" PRId64 " is out of range: there are %" PRId64
                              ", counted from 1",
                              number, coo->rows);
            RETURN_IF_FAILED(
                coo_append(coo, number - 1, col, (spb_scalar){.re = 1}, file->entries, error));
        }
    return SPB_OK;
}

static spb_status read_values(rb_file *file, reading *job) {
    spb_matrix *coo = &job->loaded.matrix;
    int parts = type_is_complex(coo->type) ? 2 : 1;
    bool implied_point = false;
    for (int64_t at = 0; at < coo->nnz * parts; at++) {
        span field;
        bool was_implied = implied_point;
        RETURN_IF_FAILED(next_field(file, VALUES, at, coo->nnz * parts, &field));
        RETURN_IF_FAILED(
            at_line(file, fortran_to_real(&file->formats[VALUES], field, (double *)coo->values + at,
                                          &implied_point, &job->why.error)));
        if (implied_point && !was_implied)
            reading_warn(job, file->input.line_number,
                         "%s has no point, so as in Fortran its last %d digits are decimals",
                         span_quoted(field).text, file->formats[VALUES].decimals);
        int64_t entry = at / parts;
        if (at % parts == parts - 1 && matrix_row(coo, entry) == matrix_col(coo, entry))
            RETURN_IF_FAILED(
                at_line(file, symmetry_check_diagonal(file->symmetry,
                                                      value_get(coo->type, coo->values, entry),
                                                      &job->why.error)));
    }
    return SPB_OK;
}

static spb_status add_other_triangle(symmetry_kind symmetry, spb_matrix *coo, refusal *why) {
    int64_t at;
    RETURN_IF_FAILED(symmetry_find_mirrored(coo, &at, &why->error));
    if (at < 0)
        return symmetry_expand(coo, symmetry, &why->error);
    return REFUSE(why, TYPE_LINE,
                  "the type allows one triangle, but (%" PRId64 ",%" PRId64
                  ") and its mirror image are both listed: make its second letter U",
                  matrix_row(coo, at) + 1, matrix_col(coo, at) + 1);
}

static spb_status read_rb(reading *job) {
    spb_status status;
    rb_file file = {.input = {.source = job->bytes}, .why = &job->why};
    offset_list offsets = {0};
    spb_matrix *coo = &job->loaded.matrix;
    TRY(read_header(&file, job));
    TRY(read_pattern(&file, &offsets, coo));
    if (file.has_values)
        TRY(read_values(&file, job));
    if (file.symmetry != GENERAL)
        TRY(add_other_triangle(file.symmetry, coo, &job->why));
    TRY(coo_finish(coo, &job->why.error));
done:
    free(offsets.items);
    chunk_free(&file.text);
    return status;
}

const file_format rb_format = {
    .name = "rb",
    .title = "Rutherford-Boeing",
    /* Harwell-Boeing files are named after their type. */
    .endings = (const char *const[]){".rb", ".hb", ".rua", ".rsa", ".rra", ".rza", ".cua", ".csa",
                                     ".cha", ".cra", ".cza", ".pua", ".psa", ".pra", ".iua", ".isa",
                                     ".ira", ".iza", NULL},
    .has_signature = has_header,
    .read = read_rb,
};
