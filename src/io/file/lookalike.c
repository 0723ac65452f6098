#include "io/file/file.h"

#include "base/arithmetic.h"
#include "io/edges/list.h"

#define UTF16_HINT "this is UTF-16 text; save it as ASCII or UTF-8"

static const struct {
    const char *start, *hint;
} magics[] = {
    {"\xff\xfe", UTF16_HINT},
    {"\xfe\xff", UTF16_HINT},
    {"<", "this is an HTML or XML page, so the download probably failed; fetch it again"},
    {"version https://git-lfs", "this is a Git LFS pointer; run 'git lfs pull'"},
    {"/annex/objects/", "this is a git-annex pointer; run 'git annex get'"},
    {"\x89HDF", "this is an HDF5 file, but not MATLAB's; export the matrix as .npz or .mtx"},
    {"\x93NUMPY", "this is a dense NumPy array; write it with scipy.sparse.save_npz"},
    {"# Created by Octave", "this is Octave's own text; write it with 'save -v7'"},
    {"Mat Object:", "this is PETSc's text for people; write it with a binary viewer"},
    {"%%NVAMGBinary", "this is AMGX's binary form; write it with matrix_writer=matrixmarket"},
    {"\x1f\x8b", "this is compressed many times over; unpack it first"},
};

const char *lookalike_by_magic(span head) {
    span first = line_trimmed(head);
    for (int i = 0; i < COUNT_OF(magics); i++)
        if (span_starts_with(first, magics[i].start))
            return magics[i].hint;
    return NULL;
}

/* hypre's first line gives a range of rows and of columns, and its second an entry in them. */
static bool is_hypre_ij(span head) {
    fields ranges = fields_of_text(span_take_line(&head)),
           entry = fields_of_text(span_take_line(&head));
    int64_t first_row, last_row, row;
    spb_error error;
    return ranges.count == 4 && entry.count == 3 &&
           field_to_count(ranges.at[0], "", &first_row, &error) == SPB_OK &&
           field_to_count(ranges.at[1], "", &last_row, &error) == SPB_OK &&
           field_to_count(entry.at[0], "", &row, &error) == SPB_OK && row >= first_row &&
           row <= last_row;
}

const char *lookalike_by_lines(span head) {
    if (SPAN_HAS_MAGIC(head, "PK\x03\x04"))
        return "this is a zip file; unpack it first";
    span top = span_take_line(&(span){head.start, head.end});
    if (memmem(top.start, (size_t)span_length(top), "MatrixMarket", strlen("MatrixMarket")))
        return NULL; /* A damaged banner is best shown as it is. */
    if (span_contains(top, '\0'))
        return "this is binary data or UTF-16 text, not ASCII or UTF-8";
    if (is_hypre_ij(head))
        return "this looks like hypre's IJ text; drop the first line of each rank's file and read "
               "the rest as edges: tail -qn +2 NAME.0* | spbench - --from=edges --base=0 (or 1, "
               "if its first number is 1)";
    return edge_list_advice(head);
}
