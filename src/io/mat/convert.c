/* Makes COO from libmatio's arrays, which are CSC or column-major, with complex parts apart. */
#include "io/mat/mat.h"

#ifdef SPB_HAVE_MATIO

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/value.h"
#include "io/binary/decode.h"
#include "io/coo_room.h"
#include "matrix/assemble/canonical.h"
#include "matrix/matrix.h"

static const number_type number_types[] = {
    [MAT_T_INT8] = {.kind = NUMBER_SIGNED, .size = 1},
    [MAT_T_UINT8] = {.kind = NUMBER_UNSIGNED, .size = 1},
    [MAT_T_INT16] = {.kind = NUMBER_SIGNED, .size = 2},
    [MAT_T_UINT16] = {.kind = NUMBER_UNSIGNED, .size = 2},
    [MAT_T_INT32] = {.kind = NUMBER_SIGNED, .size = 4},
    [MAT_T_UINT32] = {.kind = NUMBER_UNSIGNED, .size = 4},
    [MAT_T_INT64] = {.kind = NUMBER_SIGNED, .size = 8},
    [MAT_T_UINT64] = {.kind = NUMBER_UNSIGNED, .size = 8},
    [MAT_T_SINGLE] = {.kind = NUMBER_FLOAT, .size = 4},
    [MAT_T_DOUBLE] = {.kind = NUMBER_FLOAT, .size = 8},
};

/* The result has a size of 0 if the type is no number. */
static number_type native_number(enum matio_types type) {
    number_type number =
        (unsigned)type < COUNT_OF(number_types) ? number_types[type] : (number_type){0};
    number.is_big_endian = HOST_IS_BIG_ENDIAN;
    return number;
}

bool mat_is_matrix(const matvar_t *variable) {
    return variable->class_type >= MAT_C_SPARSE && variable->class_type <= MAT_C_UINT64 &&
           variable->rank == 2 && variable->dims;
}

spb_status mat_require_memory(const matvar_t *variable, spb_error *error) {
    double rows = (double)variable->dims[0], cols = (double)variable->dims[1];
    return memory_require((variable->class_type == MAT_C_SPARSE ? rows + cols : rows * cols) *
                              sizeof(double),
                          "a matrix of this size", error);
}

typedef struct {
    number_type type;
    const char *re, *im; /* `im` is NULL for a real matrix. */
} split_values;

static spb_status refuse_incomplete(spb_error *error) {
    return FAIL(error, SPB_BAD_INPUT,
                "the matrix has fewer offsets, indices or values than it declares: " FETCH_AGAIN);
}

static spb_status find_values(const matvar_t *variable, const void *data, int64_t count,
                              split_values *values, spb_error *error) {
    const mat_complex_split_t *parts = variable->isComplex ? data : NULL;
    *values = (split_values){.type = native_number(variable->data_type),
                             .re = parts ? parts->Re : data,
                             .im = parts ? parts->Im : NULL};
    bool is_complete = values->type.size && values->re && (values->im || !parts);
    return is_complete || count == 0 ? SPB_OK : refuse_incomplete(error);
}

static spb_scalar value_at(const split_values *values, int64_t at, spb_error *error) {
    spb_scalar value = {0};
    decode(values->type, values->re + at * values->type.size, 1, to_doubles(&value.re), 0, error);
    if (values->im)
        decode(values->type, values->im + at * values->type.size, 1, to_doubles(&value.im), 0,
               error);
    return value;
}

static spb_status set_shape(const matvar_t *variable, spb_format format, int64_t entries,
                            reading *job) {
    return reading_set_shape(job, format, variable->isComplex, (int64_t)variable->dims[0],
                             (int64_t)variable->dims[1], entries);
}

static spb_status convert_sparse(const matvar_t *variable, reading *job) {
    spb_error *error = &job->why.error;
    spb_matrix *csc = &job->loaded.matrix;
    const mat_sparse_t *sparse = variable->data;
    if (!sparse || !sparse->jc || sparse->njc == 0 || sparse->njc - 1 != variable->dims[1])
        return refuse_incomplete(error);
    int64_t entries = sparse->jc[sparse->njc - 1];
    if (entries > sparse->nir || entries > sparse->ndata || (entries > 0 && !sparse->ir))
        return refuse_incomplete(error);
    split_values values;
    RETURN_IF_FAILED(find_values(variable, sparse->data, entries, &values, error));
    RETURN_IF_FAILED(set_shape(variable, SPB_CSC, entries, job));
    RETURN_IF_FAILED(matrix_alloc(csc, error));
    RETURN_IF_FAILED(decode(native_number(MAT_T_UINT32), sparse->jc, sparse->njc,
                            to_indices(csc->index, csc->offsets), 0, error));
    RETURN_IF_FAILED(decode(native_number(MAT_T_UINT32), sparse->ir, entries,
                            to_indices(csc->index, csc->row_index), 0, error));
    for (int64_t at = 0; at < entries; at++)
        value_set(csc->type, csc->values, at, value_at(&values, at, error));
    return compressed_accept(csc, 0, error);
}

/* As in a Matrix Market array, zeros are dropped. */
static spb_status convert_dense(const matvar_t *variable, reading *job) {
    spb_error *error = &job->why.error;
    spb_matrix *coo = &job->loaded.matrix;
    split_values values;
    RETURN_IF_FAILED(set_shape(variable, SPB_COO, 0, job));
    int64_t count = coo->rows * coo->cols;
    RETURN_IF_FAILED(find_values(variable, variable->data, count, &values, error));
    if (variable->nbytes < (size_t)count * values.type.size)
        return refuse_incomplete(error);
    for (int64_t at = 0; at < count; at++) {
        spb_scalar value = value_at(&values, at, error);
        if (!scalar_is_zero(value))
            RETURN_IF_FAILED(coo_append(coo, at % coo->rows, at / coo->rows, value, count, error));
    }
    return SPB_OK;
}

static spb_status add_zeros(const matvar_t *zeros, reading *job) {
    spb_status status;
    spb_matrix *coo = &job->loaded.matrix;
    reading zeros_job = {0};
    const spb_matrix *places = &zeros_job.loaded.matrix;
    TRY(convert_sparse(zeros, &zeros_job));
    if (places->rows != coo->rows || places->cols != coo->cols)
        TRY(FAIL(&zeros_job.why.error, SPB_BAD_INPUT, "it does not have the size of A"));
    int64_t total = coo->nnz + places->nnz;
    for (int64_t at = 0; at < places->nnz; at++)
        TRY(coo_append(coo, matrix_row(places, at), matrix_col(places, at), (spb_scalar){0}, total,
                       &zeros_job.why.error));
done:
    if (status != SPB_OK)
        error_format(&job->why.error, "Problem.Zeros: %s", zeros_job.why.error.message);
    matrix_free(&zeros_job.loaded.matrix);
    return status;
}

spb_status mat_convert(const matvar_t *variable, const matvar_t *zeros, reading *job) {
    RETURN_IF_FAILED(variable->class_type == MAT_C_SPARSE ? convert_sparse(variable, job)
                                                          : convert_dense(variable, job));
    if (zeros)
        RETURN_IF_FAILED(add_zeros(zeros, job));
    return coo_finish(&job->loaded.matrix, &job->why.error);
}

#endif
