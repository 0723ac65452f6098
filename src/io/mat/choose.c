/* Finds the matrix among a file's variables, the fields of its structs and its cells. */
#include "io/mat/mat.h"

#ifdef SPB_HAVE_MATIO

#include <math.h>
#include <stdio.h>

enum { LONGEST_PATH = 256, LONGEST_LISTING = 1024 };

/* Without --variable, the matrix is the only one of the highest rank that occurs. */
typedef enum { RANK_NONE, RANK_SPARSE_VECTOR, RANK_DENSE, RANK_SPARSE, RANK_NAMED } variable_rank;

typedef struct {
    const char *requested_path; /* This is --variable, or NULL. */
    variable_rank best_rank;
    int best_count, candidate_count;
    double largest_dense_area;
    /* `matrix` is the first array of the best rank, and `root` is the variable that holds it. */
    const matvar_t *matrix, *zeros;
    char path[LONGEST_PATH];
    matvar_t *root;
    char listing[LONGEST_LISTING]; /* It names every candidate, with its size. */
} matrix_search;

static const char *field_name(const matvar_t *parent, unsigned field) {
    const char *name = matio.Mat_VarGetStructFieldnames(parent)[field];
    return name ? name : "";
}

static const matvar_t *sparse_field(matvar_t *parent, const char *name) {
    for (unsigned i = 0; i < matio.Mat_VarGetNumberOfFields(parent); i++) {
        const matvar_t *field = matio.Mat_VarGetStructFieldByIndex(parent, i, 0);
        if (field && field->class_type == MAT_C_SPARSE && mat_is_matrix(field) &&
            strcmp(field_name(parent, i), name) == 0)
            return field;
    }
    return NULL;
}

static variable_rank rank_of(const matvar_t *matrix) {
    bool is_vector = matrix->dims[0] <= 1 || matrix->dims[1] <= 1;
    if (matrix->class_type == MAT_C_SPARSE)
        return is_vector ? RANK_SPARSE_VECTOR : RANK_SPARSE;
    return is_vector ? RANK_NONE : RANK_DENSE;
}

static double area_of(const matvar_t *matrix) {
    return (double)matrix->dims[0] * (double)matrix->dims[1];
}

/* Lists a candidate, and makes it the choice if it outranks those before it. */
static void offer(matrix_search *search, matvar_t *root, const char *path, const matvar_t *matrix,
                  const matvar_t *zeros, bool may_be_default) {
    variable_rank rank = may_be_default ? rank_of(matrix) : RANK_NONE;
    size_t length = strlen(search->listing);
    search->candidate_count += rank != RANK_NONE;
    if (rank == RANK_DENSE)
        search->largest_dense_area = fmax(search->largest_dense_area, area_of(matrix));
    if (rank != RANK_NONE)
        snprintf(search->listing + length, sizeof search->listing - length, "%s%s (%zu x %zu%s%s)",
                 length ? ", " : "", path, matrix->dims[0], matrix->dims[1],
                 rank == RANK_DENSE ? ", dense" : "", matrix->isLogical ? ", logical" : "");
    if (search->requested_path)
        rank = strcmp(path, search->requested_path) == 0 ? RANK_NAMED : RANK_NONE;
    search->best_count += rank == search->best_rank;
    if (rank <= search->best_rank)
        return;
    if (search->root != root)
        matio.Mat_VarFree(search->root);
    search->best_rank = rank;
    search->best_count = 1;
    search->matrix = matrix;
    search->zeros = zeros;
    search->root = root;
    snprintf(search->path, sizeof search->path, "%s", path);
}

/* Paths are spelt as in MATLAB: system.K, levels{2} and steps(3).K. */
// NOLINTNEXTLINE(misc-no-recursion): LONGEST_PATH bounds it
static void visit(matrix_search *search, matvar_t *root, matvar_t *variable, const char *path,
                  bool may_be_default) {
    if (mat_is_matrix(variable))
        offer(search, root, path, variable, NULL, may_be_default);
    bool is_cell = variable->class_type == MAT_C_CELL;
    bool is_struct =
        variable->class_type == MAT_C_STRUCT && matio.Mat_VarGetStructFieldnames(variable);
    size_t field_count = is_struct ? matio.Mat_VarGetNumberOfFields(variable) : is_cell;
    if (field_count == 0 || !variable->data)
        return;
    matvar_t **members = variable->data;
    size_t count = variable->nbytes / sizeof(matvar_t *);
    /* The collection's struct stands for its A. The other fields are right-hand sides and notes. */
    bool is_problem = is_struct && count == field_count && strcmp(path, "Problem") == 0;
    const matvar_t *problem_matrix = is_problem ? sparse_field(variable, "A") : NULL;
    if (problem_matrix)
        offer(search, root, path, problem_matrix, sparse_field(variable, "Zeros"), true);
    for (size_t at = 0; at < count; at++) {
        char inner[LONGEST_PATH];
        short_text subscript = is_cell               ? text_printf("{%zu}", at + 1)
                               : count > field_count ? text_printf("(%zu).", at / field_count + 1)
                                                     : text_printf(".");
        if (members[at] &&
            snprintf(inner, sizeof inner, "%s%s%s", path, subscript.text,
                     is_cell ? "" : field_name(variable, (unsigned)(at % field_count))) <
                LONGEST_PATH)
            visit(search, root, members[at], inner, may_be_default && !problem_matrix);
    }
}

static spb_status choose(mat_t *file, int64_t variable_count, matrix_search *search,
                         spb_error *error) {
    for (matvar_t *variable; variable_count-- > 0 && search->best_rank != RANK_NAMED &&
                             (variable = matio.Mat_VarReadNextInfo(file));) {
        if (variable->name && variable->name[0])
            visit(search, variable, variable, variable->name, true);
        if (search->root != variable)
            matio.Mat_VarFree(variable);
    }
    RETURN_IF_FAILED(matio_check(true, error));
    const char *listing = search->listing[0] ? search->listing : "none";
    if (search->best_rank == RANK_NONE && search->requested_path)
        return FAIL(error, SPB_BAD_INPUT, "it holds no matrix called '%s'; its matrices are: %s",
                    search->requested_path, listing);
    if (search->best_rank == RANK_NONE)
        return FAIL(error, SPB_BAD_INPUT, "none of its variables, fields or cells is a matrix");
    if (search->best_count > 1)
        return FAIL(error, SPB_BAD_INPUT,
                    "it holds several %s variables, so choose one with --variable=NAME: %s",
                    search->best_rank == RANK_DENSE ? "dense" : "sparse", listing);
    /* Such a sparse array may be the right-hand sides of the dense one. */
    if (search->best_rank == RANK_SPARSE && search->matrix->dims[0] != search->matrix->dims[1] &&
        area_of(search->matrix) < search->largest_dense_area)
        return FAIL(error, SPB_BAD_INPUT,
                    "it holds a sparse matrix and a larger dense one, so choose one with "
                    "--variable=NAME: %s",
                    listing);
    return SPB_OK;
}

spb_status mat_read_variable(const char *path, int64_t variable_count, reading *job) {
    spb_status status;
    spb_error *error = &job->why.error;
    matrix_search search = {.requested_path = job->options->variable};
    matio_lock();
    mat_t *file = matio.Mat_Open(path, MAT_ACC_RDONLY);
    TRY(matio_check(file != NULL, error));
    TRY(choose(file, variable_count, &search, error));
    if (!search.requested_path && search.candidate_count > 1)
        reading_assume(job, "the matrix is %s; --variable chooses among %s", search.path,
                       search.listing);
    else if (search.best_rank == RANK_DENSE)
        reading_assume(job, "the matrix is %s, as no variable or field is sparse", search.listing);
    TRY(mat_require_memory(search.matrix, error));
    TRY(matio_check(matio.Mat_VarReadDataAll(file, search.root) == 0, error));
    TRY(mat_convert(search.matrix, search.zeros, job));
done:
    matio.Mat_VarFree(search.root);
    if (file)
        matio.Mat_Close(file);
    matio_unlock();
    return status;
}

#endif
