#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/value.h"
#include "io/coo_room.h"
#include "io/npz/npz.h"
#include "matrix/assemble/canonical.h"
#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ANY_LENGTH = -1, LONGEST_FORMAT = 8 };

typedef struct {
    npz_file file;
    int64_t rows, cols;
    reading *job;
    spb_matrix *matrix; /* This and `error` point into the job. */
    spb_error *error;
} npz_matrix;

static const npy_header *header_of(const npz_matrix *npz, npz_name name) {
    return &npz->file.arrays[name].header;
}

static bool has_array(const npz_matrix *npz, npz_name name) {
    return npz->file.arrays[name].member != 0;
}

/* Values may be any numbers; all other arrays hold integers. `length` is along the last axis. */
static spb_status require(const npz_matrix *npz, npz_name name, int dimensions, int64_t length) {
    static const char *const number_words[] = {"", "one", "two", "three"};
    const npy_header *header = header_of(npz, name);
    if (!has_array(npz, name))
        return FAIL(npz->error, SPB_BAD_INPUT, "it lacks the array '%s'", npz_names[name]);
    if (name == NPZ_DATA ? header->content == NPY_TEXT : header->content != NPY_INTEGER)
        return FAIL(npz->error, SPB_BAD_INPUT, "its %s array does not hold %s", npz_names[name],
                    name == NPZ_DATA ? "numbers" : "integers");
    if (header->dimensions != dimensions)
        return FAIL(npz->error, SPB_BAD_INPUT, "its %s array is not %s-dimensional",
                    npz_names[name], number_words[dimensions]);
    if (length != ANY_LENGTH && header->shape[dimensions - 1] != length)
        return FAIL(npz->error, SPB_BAD_INPUT,
                    "its %s array has length %" PRId64 ", but the other arrays call for %" PRId64,
                    npz_names[name], header->shape[dimensions - 1], length);
    return SPB_OK;
}

static spb_status load(const npz_matrix *npz, npz_name name, decode_target target) {
    return npz_load_all(&npz->file, &(npz_load){.name = name, .target = target}, 1, npz->error);
}

/* Leaves `*value` as it is if the file has no such array. */
static spb_status load_integer(const npz_matrix *npz, npz_name name, int64_t *value) {
    if (!has_array(npz, name))
        return SPB_OK;
    if (header_of(npz, name)->content != NPY_INTEGER || header_of(npz, name)->numbers != 1)
        return FAIL(npz->error, SPB_BAD_INPUT, "its %s array is not one integer", npz_names[name]);
    return load(npz, name, to_indices(SPB_I64, value));
}

static spb_status allocate(const npz_matrix *npz, spb_format format, int64_t entries) {
    bool is_complex = header_of(npz, NPZ_DATA)->content == NPY_COMPLEX;
    RETURN_IF_FAILED(
        reading_set_shape(npz->job, format, is_complex, npz->rows, npz->cols, entries));
    return matrix_alloc(npz->matrix, npz->error);
}

static spb_status load_compressed(const npz_matrix *npz, spb_matrix *matrix, void *values) {
    void *indices = matrix->format == SPB_CSC ? matrix->row_index : matrix->col_index;
    const npz_load loads[] = {
        {.name = NPZ_DATA, .target = to_doubles(values)},
        {.name = NPZ_INDICES, .target = to_indices(matrix->index, indices)},
        {.name = NPZ_INDPTR, .target = to_indices(matrix->index, matrix->offsets)}};
    RETURN_IF_FAILED(npz_load_all(&npz->file, loads, COUNT_OF(loads), npz->error));
    /* SciPy allows spare room after the entries that the offsets count. */
    int64_t entries =
        matrix_offset(matrix, matrix->format == SPB_CSC ? matrix->cols : matrix->rows);
    if (entries >= 0 && entries < matrix->nnz)
        matrix->nnz = matrix->stored = entries;
    return SPB_OK;
}

static spb_status read_compressed(const npz_matrix *npz, spb_format format) {
    int64_t entries = header_of(npz, NPZ_DATA)->shape[0];
    RETURN_IF_FAILED(require(npz, NPZ_DATA, 1, ANY_LENGTH));
    RETURN_IF_FAILED(require(npz, NPZ_INDICES, 1, entries));
    RETURN_IF_FAILED(require(npz, NPZ_INDPTR, 1, (format == SPB_CSR ? npz->rows : npz->cols) + 1));
    RETURN_IF_FAILED(allocate(npz, format, entries));
    RETURN_IF_FAILED(load_compressed(npz, npz->matrix, npz->matrix->values));
    return compressed_accept(npz->matrix, 0, npz->error);
}

static spb_status read_csr(const npz_matrix *npz) {
    return read_compressed(npz, SPB_CSR);
}

static spb_status read_csc(const npz_matrix *npz) {
    return read_compressed(npz, SPB_CSC);
}

/* pydata-sparse's GCXS is CSR if it compresses axis 0, and CSC if it compresses axis 1. */
static spb_status read_gcxs(const npz_matrix *npz) {
    int64_t axis = -1;
    RETURN_IF_FAILED(load_integer(npz, NPZ_COMPRESSED_AXES, &axis));
    if (axis != 0 && axis != 1)
        return FAIL(npz->error, SPB_BAD_INPUT, "its compressed_axes array is neither 0 nor 1");
    return read_compressed(npz, axis == 0 ? SPB_CSR : SPB_CSC);
}

/* Finds item (i, j, k) in an array of two or three dimensions. With two, k is 0. */
static int64_t position(const npy_header *array, int64_t i, int64_t j, int64_t k) {
    const int64_t *shape = array->shape;
    if (array->is_fortran_order)
        return i + shape[0] * (j + shape[1] * k);
    return (i * shape[1] + j) * (array->dimensions == 3 ? shape[2] : 1) + k;
}

static spb_status load_coords(const npz_matrix *npz) {
    spb_matrix *coo = npz->matrix;
    const npy_header *header = header_of(npz, NPZ_COORDS);
    void *coords = memory_alloc(header->numbers, index_size(coo->index), npz->error);
    spb_status status =
        coords ? load(npz, NPZ_COORDS, to_indices(coo->index, coords)) : SPB_NO_MEMORY;
    for (int64_t at = 0; status == SPB_OK && at < coo->nnz; at++) {
        index_set(coo->index, coo->row_index, at,
                  index_get(coo->index, coords, position(header, 0, at, 0)));
        index_set(coo->index, coo->col_index, at,
                  index_get(coo->index, coords, position(header, 1, at, 0)));
    }
    free(coords);
    return status;
}

static spb_status read_coo(const npz_matrix *npz) {
    spb_matrix *coo = npz->matrix;
    int64_t entries = header_of(npz, NPZ_DATA)->shape[0];
    bool has_coords = has_array(npz, NPZ_COORDS);
    RETURN_IF_FAILED(require(npz, NPZ_DATA, 1, ANY_LENGTH));
    RETURN_IF_FAILED(has_coords ? require(npz, NPZ_COORDS, 2, entries)
                                : require(npz, NPZ_ROW, 1, entries));
    if (!has_coords)
        RETURN_IF_FAILED(require(npz, NPZ_COL, 1, entries));
    else if (header_of(npz, NPZ_COORDS)->shape[0] != 2)
        return FAIL(npz->error, SPB_BAD_INPUT, "its coords array does not have two rows");
    RETURN_IF_FAILED(allocate(npz, SPB_COO, entries));
    const npz_load loads[] = {{.name = NPZ_DATA, .target = to_doubles(coo->values)},
                              {.name = NPZ_ROW, .target = to_indices(coo->index, coo->row_index)},
                              {.name = NPZ_COL, .target = to_indices(coo->index, coo->col_index)}};
    RETURN_IF_FAILED(npz_load_all(&npz->file, loads, has_coords ? 1 : 3, npz->error));
    if (has_coords)
        RETURN_IF_FAILED(load_coords(npz));
    return coo_check(coo, npz->error);
}

static void set_entry(spb_matrix *coo, int64_t at, int64_t row, int64_t col, const double *data,
                      int64_t data_at) {
    index_set(coo->index, coo->row_index, at, row);
    index_set(coo->index, coo->col_index, at, col);
    value_move(type_size(coo->type), coo->values, at, data, data_at);
}

/* The blocks are expanded row by row, so that sorted blocks give sorted entries. */
static void expand_blocks(const spb_matrix *blocks, const npy_header *header, const double *data,
                          spb_matrix *coo) {
    int64_t height = header->shape[1], width = header->shape[2];
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t block_row = 0; block_row < blocks->rows; block_row++) {
        int64_t first = matrix_offset(blocks, block_row),
                end = matrix_offset(blocks, block_row + 1);
        int64_t at = first * height * width;
        for (int64_t i = 0; i < height && first < end; i++)
            for (int64_t block = first; block < end; block++)
                for (int64_t j = 0; j < width; j++)
                    set_entry(coo, at++, block_row * height + i,
                              matrix_col(blocks, block) * width + j, data,
                              position(header, block, i, j));
    }
}

static spb_status read_bsr(const npz_matrix *npz) {
    const npy_header *header = header_of(npz, NPZ_DATA);
    int64_t count = header->shape[0], height = header->shape[1], width = header->shape[2];
    RETURN_IF_FAILED(require(npz, NPZ_DATA, 3, ANY_LENGTH));
    if (height == 0 || width == 0 || npz->rows % height || npz->cols % width)
        return FAIL(npz->error, SPB_BAD_INPUT,
                    "its blocks of %" PRId64 " x %" PRId64 " do not divide its shape", height,
                    width);
    RETURN_IF_FAILED(require(npz, NPZ_INDICES, 1, count));
    RETURN_IF_FAILED(require(npz, NPZ_INDPTR, 1, npz->rows / height + 1));
    spb_status status;
    double *data = NULL;
    spb_matrix blocks = {.format = SPB_CSR,
                         .index = SPB_I64,
                         .rows = npz->rows / height,
                         .cols = npz->cols / width,
                         .nnz = count,
                         .stored = count};
    bool is_sorted;
    TRY(matrix_alloc(&blocks, npz->error));
    TRY(ALLOC(data, header->numbers, npz->error));
    TRY(load_compressed(npz, &blocks, data));
    status = csr_check(&blocks, 0, &is_sorted, npz->error);
    if (status != SPB_OK)
        error_prefix(npz->error, "counted in blocks");
    TRY(status);
    TRY(allocate(npz, SPB_COO, blocks.nnz * height * width));
    expand_blocks(&blocks, header, data, npz->matrix);
done:
    matrix_free(&blocks);
    free(data);
    return status;
}

/* Counts the entries, and stores them if `coo` has arrays. As in SciPy, a zero is no entry. */
static int64_t walk_diagonals(const npz_matrix *npz, const int64_t *offsets, const double *data,
                              spb_matrix *coo) {
    const npy_header *header = header_of(npz, NPZ_DATA);
    spb_type type = header->content == NPY_COMPLEX ? SPB_C128 : SPB_F64;
    int64_t count = 0;
    for (int64_t diagonal = 0; diagonal < header->shape[0]; diagonal++) {
        int64_t offset = min64(offsets[diagonal], npz->cols);
        int64_t end = min64(min64(header->shape[1], npz->cols), npz->rows + offset);
        for (int64_t col = max64(offset, 0); col < end; col++) {
            int64_t at = position(header, diagonal, col, 0);
            if (scalar_is_zero(value_get(type, data, at)))
                continue;
            if (coo->values)
                set_entry(coo, count, col - offset, col, data, at);
            count++;
        }
    }
    return count;
}

static spb_status read_dia(const npz_matrix *npz) {
    spb_status status;
    const npy_header *header = header_of(npz, NPZ_DATA);
    int64_t *offsets = NULL;
    double *data = NULL;
    TRY(require(npz, NPZ_DATA, 2, ANY_LENGTH));
    TRY(require(npz, NPZ_OFFSETS, 1, header->shape[0]));
    TRY(ALLOC(offsets, header->shape[0], npz->error));
    TRY(ALLOC(data, header->numbers, npz->error));
    TRY(load(npz, NPZ_OFFSETS, to_indices(SPB_I64, offsets)));
    TRY(load(npz, NPZ_DATA, to_doubles(data)));
    TRY(allocate(npz, SPB_COO, walk_diagonals(npz, offsets, data, npz->matrix)));
    walk_diagonals(npz, offsets, data, npz->matrix);
done:
    free(offsets);
    free(data);
    return status;
}

static spb_status read_shape(npz_matrix *npz) {
    int64_t shape[2];
    RETURN_IF_FAILED(require(npz, NPZ_SHAPE, 1, ANY_LENGTH));
    if (header_of(npz, NPZ_SHAPE)->shape[0] != COUNT_OF(shape))
        return FAIL(npz->error, SPB_BAD_INPUT,
                    "it holds a %" PRId64 "-dimensional sparse array, not a matrix: reshape it",
                    header_of(npz, NPZ_SHAPE)->shape[0]);
    RETURN_IF_FAILED(load(npz, NPZ_SHAPE, to_indices(SPB_I64, shape)));
    npz->rows = shape[0];
    npz->cols = shape[1];
    return reading_set_shape(npz->job, SPB_COO, false, npz->rows, npz->cols, 0);
}

/* A graph's edges run from src_li to dst_li. Its size is stated, or follows from its vertices. */
static spb_status read_edge_arrays(npz_matrix *npz) {
    spb_matrix *coo = npz->matrix;
    int64_t edges = header_of(npz, NPZ_SOURCES)->shape[0], vertices = 0;
    RETURN_IF_FAILED(require(npz, NPZ_SOURCES, 1, ANY_LENGTH));
    RETURN_IF_FAILED(require(npz, NPZ_TARGETS, 1, edges));
    RETURN_IF_FAILED(reading_set_shape(npz->job, SPB_COO, false, 0, 0, edges));
    coo->index = SPB_I64;
    RETURN_IF_FAILED(matrix_alloc(coo, npz->error));
    const npz_load loads[] = {{.name = NPZ_SOURCES, .target = to_indices(SPB_I64, coo->row_index)},
                              {.name = NPZ_TARGETS, .target = to_indices(SPB_I64, coo->col_index)}};
    RETURN_IF_FAILED(npz_load_all(&npz->file, loads, COUNT_OF(loads), npz->error));
    for (int64_t at = 0; at < edges; at++) {
        int64_t vertex = max64(matrix_row(coo, at), matrix_col(coo, at));
        vertices = max64(vertices, min64(vertex, SIZE_LIMIT) + 1);
        value_set(coo->type, coo->values, at, (spb_scalar){.re = 1});
    }
    RETURN_IF_FAILED(load_integer(npz, NPZ_VERTEX_COUNT, &vertices));
    coo->rows = coo->cols = vertices;
    RETURN_IF_FAILED(load_integer(npz, NPZ_SOURCE_COUNT, &coo->rows));
    RETURN_IF_FAILED(load_integer(npz, NPZ_TARGET_COUNT, &coo->cols));
    if (min64(coo->rows, coo->cols) < 0 || max64(coo->rows, coo->cols) >= SIZE_LIMIT)
        return FAIL(npz->error, SPB_BAD_INPUT, "its count of vertices is negative or reaches 2^53");
    RETURN_IF_FAILED(coo_check(coo, npz->error));
    reading_assume(npz->job, "each edge from src_li to dst_li is directed, with a weight of 1");
    return coo_finish(coo, npz->error);
}

/* pydata-sparse lets the entries that are not stored have any one value. */
static spb_status check_fill_value(const npz_matrix *npz) {
    double parts[2] = {0};
    if (!has_array(npz, NPZ_FILL_VALUE))
        return SPB_OK;
    if (header_of(npz, NPZ_FILL_VALUE)->numbers > COUNT_OF(parts))
        return FAIL(npz->error, SPB_BAD_INPUT, "its fill_value array is not one number");
    RETURN_IF_FAILED(load(npz, NPZ_FILL_VALUE, to_doubles(parts)));
    if (parts[0] != 0 || parts[1] != 0)
        return FAIL(npz->error, SPB_BAD_INPUT,
                    "its fill_value is not 0, so the entries that it leaves out are not zeros: "
                    "save an array whose fill_value is 0");
    return SPB_OK;
}

/* Graph data sets, older pydata-sparse and numpy.savez write no 'format'. NULL means unknown. */
static const char *implied_format(const npz_matrix *npz) {
    if (has_array(npz, NPZ_COORDS) || has_array(npz, NPZ_ROW))
        return "coo";
    if (has_array(npz, NPZ_COMPRESSED_AXES))
        return "gcxs";
    if (npz->file.is_adjacency)
        return "csr";
    if (!has_array(npz, NPZ_INDPTR) || npz->rows == npz->cols)
        return NULL;
    return header_of(npz, NPZ_INDPTR)->shape[0] == npz->cols + 1 ? "csc" : "csr";
}

static spb_status read_format_name(const npz_matrix *npz, char name[LONGEST_FORMAT + 1]) {
    const npy_header *header = header_of(npz, NPZ_FORMAT);
    int32_t characters[LONGEST_FORMAT] = {0};
    if (header->content != NPY_TEXT || header->numbers > LONGEST_FORMAT)
        return FAIL(npz->error, SPB_BAD_INPUT, "its format array is not a name such as 'csr'");
    RETURN_IF_FAILED(load(npz, NPZ_FORMAT, to_indices(SPB_I32, characters)));
    for (int i = 0; i < LONGEST_FORMAT; i++)
        name[i] = (char)characters[i];
    return SPB_OK;
}

static bool has_matrix_arrays(const npz_matrix *npz) {
    return has_array(npz, has_array(npz, NPZ_DATA) ? NPZ_SHAPE : NPZ_SOURCES);
}

static spb_status read_matrix(npz_matrix *npz) {
    static const struct {
        const char *name;
        spb_status (*read)(const npz_matrix *npz);
    } formats[] = {{"csr", read_csr}, {"csc", read_csc}, {"coo", read_coo},
                   {"bsr", read_bsr}, {"dia", read_dia}, {"gcxs", read_gcxs}};
    char stated_name[LONGEST_FORMAT + 1] = "";
    if (!has_matrix_arrays(npz))
        return FAIL(npz->error, SPB_BAD_INPUT,
                    "it is no sparse matrix, as it lacks the array '%s': save one with "
                    "scipy.sparse.save_npz. Its arrays are %s",
                    npz_names[has_array(npz, NPZ_DATA) ? NPZ_SHAPE : NPZ_DATA],
                    npz->file.listing[0] ? npz->file.listing : "none");
    if (!has_array(npz, NPZ_DATA))
        return read_edge_arrays(npz);
    RETURN_IF_FAILED(read_shape(npz));
    RETURN_IF_FAILED(check_fill_value(npz));
    if (has_array(npz, NPZ_FORMAT))
        RETURN_IF_FAILED(read_format_name(npz, stated_name));
    const char *name = has_array(npz, NPZ_FORMAT) ? stated_name : implied_format(npz);
    if (!name)
        return FAIL(npz->error, SPB_BAD_INPUT,
                    "it has no array 'format' to say whether it is csr, csc or another kind: save "
                    "it with scipy.sparse.save_npz. Its arrays are %s",
                    npz->file.listing);
    if (npz->file.is_adjacency)
        reading_assume(npz->job, "the matrix is the graph's adjacency matrix, in the adj_* arrays");
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            return formats[i].read(npz);
    return FAIL(npz->error, SPB_BAD_INPUT, "its format %s is not csr, csc, coo, bsr, dia or gcxs",
                span_quoted(span_of(name)).text);
}

spb_status npz_read(reading *job) {
    spb_status status;
    seekable_file zip;
    npz_matrix npz = {.job = job, .matrix = &job->loaded.matrix, .error = &job->why.error};
    TRY(seekable_open(job->bytes, false, &zip, npz.error));
    TRY(npz_open(&zip, &npz.file, npz.error));
    TRY(read_matrix(&npz));
done:
    seekable_close(&zip);
    return status;
}

bool npz_holds_other_arrays(byte_source *bytes) {
    seekable_file zip;
    spb_error damage;
    npz_matrix archive = {0};
    bool is_sound = seekable_open(bytes, false, &zip, &damage) == SPB_OK &&
                    npz_open(&zip, &archive.file, &damage) == SPB_OK;
    seekable_close(&zip);
    return is_sound && !has_matrix_arrays(&archive) && !has_array(&archive, NPZ_FORMAT);
}
