/*
 * PETSc raises a matrix's state whenever it changes the matrix, with the exceptions that are
 * handled here. They come from reading every use of SeqAIJ's arrays in PETSc 3.18 and 3.26.
 */
#include "watch.h"

#include "attachment.h"

#include <string.h>

enum { SAMPLES = 32 };

/* A value that no program is likely to store marks an array that nothing has filled yet. */
static const PetscReal UNFILLED = (PetscReal)0x1.5b3c71p-97;

typedef struct {
    attachment base;
    int nested_arrays; /* unrestored MatSeqAIJGetArray calls beyond the first */
    bool was_written;  /* since the last look */
    int64_t revision;
    Mat mat; /* MatHeaderReplace moves attachments to a matrix with another history of states. */
    PetscObjectState state, nonzero_state;
    PetscScalar samples[SAMPLES];
} watch;

static PetscErrorCode find_watch(Mat mat, watch **result) {
    return attachment_find(mat, "spbench_watch", sizeof **result, (void **)result);
}

/*
 * Which hooks are set says whether the array is open, unfilled or beyond watching. MatSetValues
 * opens it in each call, and finding the attachment would double the time of a single value.
 */
static void give_up(Mat mat) {
    internals_hooks(mat)->get_csr = NULL;
}

static void set_get_hooks(Mat mat, array_hook *hook) {
    internals_hooks(mat)->get = internals_hooks(mat)->get_write = hook;
}

static void set_restore_hooks(Mat mat, array_hook *hook) {
    internals_hooks(mat)->restore = internals_hooks(mat)->restore_write = hook;
}

static PetscErrorCode close_array(Mat mat, PetscScalar **values) {
    set_restore_hooks(mat, NULL);
    *values = NULL;
    return 0;
}

static PetscErrorCode close_nested_array(Mat mat, PetscScalar **values) {
    watch *watcher;
    PetscCall(find_watch(mat, &watcher));
    if (--watcher->nested_arrays == 0)
        set_restore_hooks(mat, close_array);
    *values = NULL;
    return 0;
}

static PetscErrorCode open_array(Mat mat, PetscScalar **values) {
    bool is_nested = internals_hooks(mat)->restore != NULL;
    if (is_nested) {
        watch *watcher;
        PetscCall(find_watch(mat, &watcher));
        watcher->nested_arrays++;
    }
    set_restore_hooks(mat, is_nested ? close_nested_array : close_array);
    *values = internals_arrays(mat).values;
    return 0;
}

static bool is_unfilled(Mat mat) {
    aij_arrays arrays = internals_arrays(mat);
    return arrays.values && !arrays.are_lent && arrays.offsets[mat->rmap->n] > 0 &&
           arrays.values[0] == UNFILLED;
}

/*
 * When MatCreateSubMatrices gathers a whole parallel matrix, it assembles the copy first. Then, and
 * at each reuse, it writes the values in silence. Parallel products are assembled first too, and
 * only those that open the array before they write can be told from such a copy.
 */
static void check_first_filling(Mat mat) {
    if (!is_unfilled(mat))
        give_up(mat);
    set_get_hooks(mat, open_array);
}

static PetscErrorCode open_unfilled_array(Mat mat, PetscScalar **values) {
    check_first_filling(mat);
    return open_array(mat, values);
}

/* MatSeqAIJGetCSRAndMemType hands out writable values, and nothing takes them back. */
static PetscErrorCode expose_csr(Mat mat, const PetscInt **offsets, const PetscInt **columns,
                                 PetscScalar **values, PetscMemType *memory) {
    give_up(mat);
    PetscCall(MatSeqAIJGetCSRAndMemType(mat, offsets, columns, values, memory));
    if (!values)
        internals_hooks(mat)->get_csr = expose_csr;
    return 0;
}

/* Older releases leave the state as it was. */
static PetscErrorCode retrieve_values(Mat mat) {
    watch *watcher;
    PetscCall(find_watch(mat, &watcher));
    watcher->was_written = true;
    return aij.retrieve_values(mat);
}

static PetscErrorCode preallocate(Mat mat, PetscInt row_length, const PetscInt *row_lengths) {
    PetscCall(aij.preallocate(mat, row_length, row_lengths));
    aij_arrays arrays = internals_arrays(mat);
    if (row_length != MAT_SKIP_ALLOCATION && arrays.values && arrays.offsets[mat->rmap->n] > 0)
        arrays.values[0] = UNFILLED;
    return 0;
}

static PetscErrorCode end_assembly(Mat mat, MatAssemblyType type) {
    PetscCall(aij.ops.assemblyend(mat, type));
    if (type == MAT_FINAL_ASSEMBLY && internals_hooks(mat)->get == open_array && is_unfilled(mat))
        set_get_hooks(mat, open_unfilled_array);
    return 0;
}

PetscErrorCode watch_begin(Mat mat) {
    PetscObject object = (PetscObject)mat;
    array_hooks *hooks = internals_hooks(mat);
    if (hooks->get || mat->ops->assemblyend != aij.ops.assemblyend)
        return 0;
    set_get_hooks(mat, open_array);
    hooks->get_csr = expose_csr;
    mat->ops->assemblyend = end_assembly;
    PetscCall(PetscObjectComposeFunction(object, "MatRetrieveValues_C", retrieve_values));
    return PetscObjectComposeFunction(object, "MatSeqAIJSetPreallocation_C", preallocate);
}

/* A program can also keep a pointer that it has restored, which PETSc forbids. Samples of the
 * values catch such a program when it fills the matrix anew. */
static void compare_with_last_look(Mat mat, watch *watcher) {
    aij_arrays arrays = internals_arrays(mat);
    int64_t nnz = arrays.offsets[mat->rmap->n];
    PetscScalar samples[SAMPLES] = {0};
    for (int i = 0; i < SAMPLES && nnz > 0; i++)
        samples[i] = arrays.values[(nnz - 1) * i / (SAMPLES - 1)];
    if (watcher->was_written || watcher->mat != mat ||
        watcher->state != ((PetscObject)mat)->state || watcher->nonzero_state != mat->nonzerostate)
        watcher->revision++;
    else if (memcmp((void *)samples, (void *)watcher->samples, sizeof samples) != 0)
        give_up(mat);
    watcher->was_written = false;
    watcher->mat = mat;
    watcher->state = ((PetscObject)mat)->state;
    watcher->nonzero_state = mat->nonzerostate;
    memcpy(watcher->samples, samples, sizeof samples);
}

PetscErrorCode watch_status(Mat mat, matrix_status *status) {
    watch *watcher;
    PetscCall(find_watch(mat, &watcher));
    if (internals_hooks(mat)->get == open_unfilled_array)
        check_first_filling(mat);
    aij_arrays arrays = internals_arrays(mat);
    const char *blind_spot = NULL;
    if (mat->factortype != MAT_FACTOR_NONE || !arrays.offsets || !arrays.values)
        blind_spot = "it is factored, or has no values";
    else if (arrays.are_lent)
        blind_spot = "its arrays are lent to PETSc";
    else if (internals_hooks(mat)->restore)
        blind_spot = "its array has not been restored";
    else
        compare_with_last_look(mat, watcher);
    if (!blind_spot && internals_hooks(mat)->get_csr != expose_csr)
        blind_spot = "its values can change unnoticed";
    watcher->was_written |= blind_spot != NULL;
    *status = (matrix_status){.revision = watcher->revision, .blind_spot = blind_spot};
    return 0;
}
