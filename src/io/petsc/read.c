#include "base/arithmetic.h"
#include "io/petsc/petsc.h"
#include "matrix/matrix.h"

#include <inttypes.h>

enum { DENSE_ENTRIES = -1 };

static number_type integer_of(int size) {
    return (number_type){.kind = NUMBER_SIGNED, .size = size, .is_big_endian = true};
}

/* Returns 4 or 8 bytes, or 0 if the file starts with neither a matrix nor a vector. */
static int integer_size(span head) {
    for (int size = 4; size <= 8 && size <= span_length(head); size *= 2) {
        int64_t id;
        spb_error unused;
        decode(integer_of(size), head.start, 1, to_indices(SPB_I64, &id), 0, &unused);
        if (id == MATRIX_CLASS || id == VECTOR_CLASS)
            return size;
    }
    return 0;
}

static bool has_class_id(span head) {
    return integer_size(head) != 0;
}

static spb_status read_integers(const petsc_file *input, int64_t offset, int64_t count,
                                decode_target target, spb_error *error) {
    return decode_file(input->file.descriptor, offset, input->integer, count, target, NULL, error);
}

int64_t petsc_integer_at(const petsc_file *input, int64_t offset) {
    int64_t value;
    spb_error past_end;
    spb_status status = read_integers(input, offset, 1, to_indices(SPB_I64, &value), &past_end);
    return status == SPB_OK ? value : -1;
}

static spb_status read_header(petsc_file *input, reading *job) {
    spb_error *error = &job->why.error;
    int64_t *header = input->header, size = input->integer.size;
    if (petsc_integer_at(input, 0) == VECTOR_CLASS)
        return FAIL(error, SPB_BAD_INPUT, "it starts with a PETSc vector: write the matrix first");
    if (input->file.size < HEADER_INTEGERS * size)
        return FAIL(error, SPB_BAD_INPUT, "it ends inside its header: " FETCH_AGAIN);
    RETURN_IF_FAILED(read_integers(input, 0, HEADER_INTEGERS, to_indices(SPB_I64, header), error));
    if (header[ENTRIES] == DENSE_ENTRIES)
        return FAIL(error, SPB_BAD_INPUT,
                    "it holds a dense matrix in PETSc's native format: write it without "
                    "PETSC_VIEWER_NATIVE");
    RETURN_IF_FAILED(
        reading_set_shape(job, SPB_CSR, false, header[ROWS], header[COLS], header[ENTRIES]));
    input->values_at = (HEADER_INTEGERS + header[ROWS] + header[ENTRIES]) * size;
    if (input->values_at + header[ENTRIES] * (int64_t)sizeof(float) > input->file.size)
        return FAIL(
            error, SPB_BAD_INPUT,
            "it declares %s rows and %s entries, more than a file of %s can hold: " FETCH_AGAIN,
            text_count(header[ROWS]).text, text_count(header[ENTRIES]).text,
            text_bytes((double)input->file.size).text);
    return SPB_OK;
}

static spb_status read_offsets(const petsc_file *input, spb_matrix *csr, spb_error *error) {
    char *lengths = (char *)csr->offsets + index_size(csr->index);
    RETURN_IF_FAILED(read_integers(input, (int64_t)HEADER_INTEGERS * input->integer.size, csr->rows,
                                   to_indices(csr->index, lengths), error));
    int64_t total = 0;
    index_set(csr->index, csr->offsets, 0, 0);
    for (int64_t row = 0; row < csr->rows; row++) {
        int64_t length = matrix_offset(csr, row + 1);
        if (length < 0 || length > csr->nnz - total)
            return FAIL(error, SPB_BAD_INPUT,
                        "row %" PRId64 " has length %" PRId64 ", but %" PRId64
                        " of the header's entries are left",
                        row, length, csr->nnz - total);
        total += length;
        index_set(csr->index, csr->offsets, row + 1, total);
    }
    if (total < csr->nnz)
        return FAIL(error, SPB_BAD_INPUT,
                    "the rows hold %" PRId64 " entries, but the header declares %" PRId64, total,
                    csr->nnz);
    return SPB_OK;
}

static bool has_second_matrix(const petsc_file *input, int value_bytes) {
    int64_t at = input->values_at + input->header[ENTRIES] * value_bytes;
    int64_t size = input->integer.size, length;
    while (petsc_integer_at(input, at) == VECTOR_CLASS &&
           (length = petsc_integer_at(input, at + size)) >= 0 && length < input->file.size)
        at += 2 * size + length * value_bytes;
    return petsc_integer_at(input, at) == MATRIX_CLASS;
}

static spb_status read_matrix(petsc_file *input, reading *job) {
    spb_error *error = &job->why.error;
    spb_matrix *csr = &job->loaded.matrix;
    petsc_scalar scalar;
    RETURN_IF_FAILED(read_header(input, job));
    RETURN_IF_FAILED(petsc_choose_scalar(input, job, &scalar));
    csr->type = scalar.parts == 2 ? SPB_C128 : SPB_F64;
    RETURN_IF_FAILED(matrix_alloc(csr, error));
    RETURN_IF_FAILED(read_offsets(input, csr, error));
    RETURN_IF_FAILED(read_integers(input, input->values_at - csr->nnz * input->integer.size,
                                   csr->nnz, to_indices(csr->index, csr->col_index), error));
    RETURN_IF_FAILED(decode_file(input->file.descriptor, input->values_at, scalar.part,
                                 csr->nnz * scalar.parts, to_doubles(csr->values), NULL, error));
    if (has_second_matrix(input, scalar.parts * scalar.part.size))
        reading_warn(job, 0,
                     "it holds several matrices, and only the first is read; save any other in a "
                     "file of its own");
    return petsc_apply_storage(csr, job->options->storage, error);
}

static spb_status read_petsc(reading *job) {
    petsc_file input = {.integer = integer_of(integer_size(source_head(job->bytes)))};
    if (input.integer.size == 0)
        return REFUSE(&job->why, 0, "it does not start with the class id of a PETSc matrix, %d",
                      MATRIX_CLASS);
    spb_status status = seekable_open(job->bytes, false, &input.file, &job->why.error);
    if (status == SPB_OK)
        status = read_matrix(&input, job);
    seekable_close(&input.file);
    return status;
}

const file_format petsc_format = {
    .name = "petsc",
    .title = "PETSc's binary format",
    .endings = (const char *const[]){".petsc", NULL},
    .heeds = HEEDS_SCALAR,
    .has_signature = has_class_id,
    .read = read_petsc,
    .write = petsc_write,
};
