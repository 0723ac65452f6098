/*
 * The SeqAIJ subtype `seqaijspbench`, which replaces AIJ's four products. The matrix keeps the name
 * `seqaij`, because GAMG, fieldsplit and parallel submatrices go by it.
 */
#include "policy.h"
#include "watch.h"

#include <string.h>

static bool knows_internals;

static PetscErrorCode multiply_with_aij(Mat mat, bool transposes, Vec x, Vec addend, Vec y) {
    if (addend)
        return (transposes ? aij.ops.multtransposeadd : aij.ops.multadd)(mat, x, addend, y);
    return (transposes ? aij.ops.multtranspose : aij.ops.mult)(mat, x, y);
}

/*
 * Another rank's block may be with AIJ, so the vectors get the calls that AIJ makes. Some are
 * collective, and others drop a cached norm, which all ranks must then compute together.
 */
static PetscErrorCode multiply_with_plan(spb_spmv_plan *plan, bool transposes, Vec x, Vec addend,
                                         Vec y) {
    const spb_spmv_info *info = spb_spmv_describe(plan);
    const PetscScalar *x_values;
    PetscScalar *y_values, *addend_values;
    spb_error error;
    if (transposes && addend != y)
        PetscCall(addend ? VecCopy(addend, y) : VecSet(y, 0));
    Vec source = addend && !transposes ? addend : y;
    PetscCall(VecGetArrayRead(x, &x_values));
    PetscCall(VecGetArrayPair(source, y, &addend_values, &y_values));
    PetscCall(PetscArraycpy(y_values, addend_values, source == y ? 0 : (size_t)info->rows));
    spb_status status = spb_spmv(plan, (spb_scalar){1, 0}, x_values,
                                 (spb_scalar){addend ? 1 : 0, 0}, y_values, NULL, &error);
    PetscCall(VecRestoreArrayPair(source, y, &addend_values, &y_values));
    PetscCall(VecRestoreArrayRead(x, &x_values));
    PetscCheck(status == SPB_OK, PETSC_COMM_SELF, PETSC_ERR_LIB, "spbench: %s", error.message);
    int64_t saved_additions = addend || transposes ? 0 : PetscMin(info->rows, info->value_count);
    return PetscLogFlops((double)(2 * info->value_count - saved_additions));
}

/* Computes y = op(A) x + addend. The addend may be NULL, or y itself. */
static PetscErrorCode multiply(Mat mat, bool transposes, Vec x, Vec addend, Vec y) {
    policy *chooser;
    spb_spmv_plan *plan;
    PetscCall(policy_find(mat, transposes, &chooser));
    PetscCall(policy_choose(chooser, mat, &plan));
    double start = MPI_Wtime();
    PetscCall(plan ? multiply_with_plan(plan, transposes, x, addend, y)
                   : multiply_with_aij(mat, transposes, x, addend, y));
    return policy_record(chooser, mat, plan != NULL, MPI_Wtime() - start);
}

static PetscErrorCode mult(Mat mat, Vec x, Vec y) {
    return multiply(mat, false, x, NULL, y);
}

static PetscErrorCode mult_add(Mat mat, Vec x, Vec addend, Vec y) {
    return multiply(mat, false, x, addend, y);
}

static PetscErrorCode mult_transpose(Mat mat, Vec x, Vec y) {
    return multiply(mat, true, x, NULL, y);
}

static PetscErrorCode mult_transpose_add(Mat mat, Vec x, Vec addend, Vec y) {
    return multiply(mat, true, x, addend, y);
}

/* MatSeqAIJSetType converts in place, and does so for every new SeqAIJ matrix, factors included. */
static PetscErrorCode convert(Mat mat, MatType type, MatReuse reuse, Mat *result) {
    struct _MatOps *ops = mat->ops;
    (void)type, (void)reuse, (void)result;
    if (!knows_internals || ops->mult != aij.ops.mult || ops->multadd != aij.ops.multadd ||
        ops->multtranspose != aij.ops.multtranspose ||
        ops->multtransposeadd != aij.ops.multtransposeadd)
        return 0;
    ops->mult = mult;
    ops->multadd = mult_add;
    ops->multtranspose = mult_transpose;
    ops->multtransposeadd = mult_transpose_add;
    return watch_begin(mat);
}

/* Another PETSc would load this library without complaint, and lay out its structs differently. */
static PetscErrorCode check_same_petsc(void) {
    char version[256], release[32];
    size_t index_size;
    PetscDataType scalar_type;
    PetscBool has_scalar_type;
    snprintf(release, sizeof release, "%d.%d.", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR);
    PetscCall(PetscGetVersion(version, sizeof version));
    PetscCall(PetscDataTypeGetSize(PETSC_INT, &index_size));
    PetscCall(PetscDataTypeFromString("scalar", &scalar_type, &has_scalar_type));
    PetscCheck((!PETSC_VERSION_RELEASE || strstr(version, release)) &&
                   index_size == sizeof(PetscInt) && scalar_type == PETSC_SCALAR,
               PETSC_COMM_SELF, PETSC_ERR_LIB,
               "libspbench_petsc.so was built for another release, scalar type or index type of "
               "PETSc. Run `make petsc` with this program's PETSC_DIR and PETSC_ARCH");
    return 0;
}

/* -dll_append calls the function that is named after the library's file. */
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_spbench_petsc(void) {
    PetscCall(check_same_petsc());
    PetscCall(MatSeqAIJRegister("seqaijspbench", convert));
    PetscCall(policy_initialise());
    PetscCall(internals_find(&knows_internals));
    if (!knows_internals)
        PetscCall(PetscPrintf(PETSC_COMM_WORLD, "spbench cannot watch this PETSc's matrices for "
                                                "changes, and leaves them all to AIJ.\n"));
    return 0;
}
