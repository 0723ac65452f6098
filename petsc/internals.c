/*
 * The struct's head differs between releases, but two runs of its members do not. Each run is found
 * by a pointer that a scratch matrix is known to hold, and is then tried out on that matrix.
 */
#include "internals.h"

#include <stddef.h>
#include <string.h>

enum { SEARCHED_POINTERS = 32 };

typedef struct {
    void *unused_pointer;
    PetscBool unused_flag;
    PetscInt unused_counts[2];
    PetscBool unused_flags[2], owns_pattern, owns_values;
    Mat_CompressedRow unused_rows;
    PetscInt nnz, *offsets, *columns;
} pattern_members;

typedef struct {
    PetscScalar *values;
    void *unused_pointers[4];
    PetscBool unused_flag;
    void *more_unused_pointers[2];
    array_hooks hooks;
} value_members;

aij_functions aij;
static ptrdiff_t pattern_offset, value_offset;

static const pattern_members *pattern_of(Mat mat) {
    return (const pattern_members *)((char *)mat->data + pattern_offset);
}

static value_members *values_of(Mat mat) {
    return (value_members *)((char *)mat->data + value_offset);
}

aij_arrays internals_arrays(Mat mat) {
    const pattern_members *pattern = pattern_of(mat);
    return (aij_arrays){.offsets = pattern->offsets,
                        .columns = pattern->columns,
                        .values = values_of(mat)->values,
                        .are_lent = !pattern->owns_pattern || !pattern->owns_values};
}

array_hooks *internals_hooks(Mat mat) {
    return &values_of(mat)->hooks;
}

static ptrdiff_t offset_of_pointer(Mat mat, const void *pointer) {
    for (int i = 0; i < SEARCHED_POINTERS; i++)
        if (((void **)mat->data)[i] == pointer)
            return i * (ptrdiff_t)sizeof pointer;
    return -1;
}

static PetscErrorCode give_no_values(Mat mat, PetscScalar **values) {
    (void)mat;
    *values = NULL;
    return 0;
}

static PetscErrorCode give_no_csr(Mat mat, const PetscInt **offsets, const PetscInt **columns,
                                  PetscScalar **values, PetscMemType *memory) {
    (void)offsets, (void)columns, (void)memory;
    return give_no_values(mat, values);
}

static PetscErrorCode try_hooks(Mat mat, bool *are_called) {
    static const array_hooks unset;
    array_hooks *hooks = internals_hooks(mat);
    PetscScalar *values[3];
    *are_called = false;
    if (memcmp(hooks, &unset, sizeof unset) != 0)
        return 0;
    *hooks =
        (array_hooks){.get = give_no_values, .get_write = give_no_values, .get_csr = give_no_csr};
    PetscCall(MatSeqAIJGetArray(mat, &values[0]));
    PetscCall(MatSeqAIJGetArrayWrite(mat, &values[1]));
    PetscCall(MatSeqAIJGetCSRAndMemType(mat, NULL, NULL, &values[2], NULL));
    *hooks = unset;
    *are_called = !values[0] && !values[1] && !values[2];
    return 0;
}

PetscErrorCode internals_find(bool *are_known) {
    PetscInt offsets[] = {0, 3}, columns[] = {0, 1, 2};
    PetscScalar values[] = {1, 2, 3};
    PetscOptions no_options;
    Mat borrower, owner;
    /* The user's options, such as -mat_view, are not meant for these matrices. */
    PetscCall(PetscOptionsCreate(&no_options));
    PetscCall(PetscOptionsPush(no_options));
    PetscCall(
        MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, 1, 3, offsets, columns, values, &borrower));
    PetscCall(MatDuplicate(borrower, MAT_COPY_VALUES, &owner));
    aij.ops = *borrower->ops;
    PetscObject object = (PetscObject)borrower;
    PetscCall(PetscObjectQueryFunction(object, "MatRetrieveValues_C", &aij.retrieve_values));
    PetscCall(PetscObjectQueryFunction(object, "MatSeqAIJSetPreallocation_C", &aij.preallocate));

    pattern_offset =
        offset_of_pointer(borrower, offsets) - (ptrdiff_t)offsetof(pattern_members, offsets);
    value_offset = offset_of_pointer(borrower, values);
    *are_known = pattern_offset >= 0 && value_offset >= 0 && aij.retrieve_values &&
                 aij.preallocate && pattern_of(borrower)->columns == columns &&
                 pattern_of(borrower)->nnz == 3 && !pattern_of(borrower)->owns_pattern &&
                 !pattern_of(borrower)->owns_values && !internals_arrays(owner).are_lent;
    if (*are_known)
        PetscCall(try_hooks(owner, are_known));

    PetscCall(MatDestroy(&owner));
    PetscCall(MatDestroy(&borrower));
    PetscCall(PetscOptionsPop());
    return PetscOptionsDestroy(&no_options);
}
