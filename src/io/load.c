#include "io/load.h"

#include "base/error.h"
#include "base/machine.h"
#include "io/collection.h"
#include "io/file/file.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/generate/generate.h"
#include "matrix/matrix.h"

#include <string.h>

const char *const mtx_reader_names[] = {"fast", "mmio", NULL};
const char *const base_names[] = {"auto", "0", "1", NULL};
const char *const first_line_names[] = {"auto", "edge", "sizes", "names", NULL};
const char *const scalar_names[] = {"auto", "f32", "f64", "c64", "c128", "f128", NULL};
const char *const storage_names[] = {"auto", "general", "symmetric", NULL};

static const char *after_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static spb_status read_named_file(const char *name, const load_options *options,
                                  const observer *watcher, loaded_matrix *loaded,
                                  spb_error *error) {
    char path[PATH_MAX];
    const char *in_collection = after_prefix(name, "ss:");
    if (in_collection)
        RETURN_IF_FAILED(collection_find(in_collection, path, error));
    return read_file(in_collection ? path : name, options, watcher, loaded, error);
}

static spb_status become_csr(spb_matrix *matrix, spb_error *error) {
    if (matrix->format == SPB_CSR)
        return SPB_OK;
    spb_matrix coo = *matrix;
    spb_status status = coo_to_csr(&coo, matrix, error);
    if (status == SPB_OK)
        status = overflow_check(&coo, matrix, error);
    matrix_free(&coo);
    if (status != SPB_OK)
        matrix_free(matrix);
    return status;
}

spb_status load_tile(spb_matrix *matrix, const load_options *options, spb_error *error) {
    if (options->tile <= 1)
        return SPB_OK;
    RETURN_IF_FAILED(become_csr(matrix, error));
    spb_matrix pattern = *matrix;
    spb_status status = generate_tiled(&pattern, options->tile, options->seed, matrix, error);
    matrix_free(&pattern);
    return status;
}

spb_status load_matrix(const char *name, const load_options *options, const observer *watcher,
                       loaded_matrix *loaded, spb_error *error) {
    spb_status status = SPB_OK;
    const char *recipe = after_prefix(name, "gen:");
    *loaded = (loaded_matrix){0};
    observer_progress(watcher, -1, "%s %s", recipe ? "generating" : "reading", name);
    double start = machine_now_us();
    if (recipe)
        status = generate(recipe, options->seed, &loaded->matrix, error);
    else
        RETURN_IF_FAILED(read_named_file(name, options, watcher, loaded, error));
    loaded->load_us = machine_now_us() - start;
    if (status == SPB_OK)
        status = load_tile(&loaded->matrix, options, error);
    if (status != SPB_OK)
        error_prefix(error, "%s", name);
    return status;
}

spb_status load_csr(const char *name, const load_options *options, const observer *watcher,
                    loaded_matrix *loaded, spb_error *error) {
    RETURN_IF_FAILED(load_matrix(name, options, watcher, loaded, error));
    observer_progress(watcher, -1, "converting %s to CSR", name);
    spb_status status = become_csr(&loaded->matrix, error);
    if (status != SPB_OK)
        error_prefix(error, "%s", name);
    return status;
}
