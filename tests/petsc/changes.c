/*
 * Changes matrices in the ways that PETSc offers, and multiplies after each. Where it can, a change
 * touches one value in the second row, which samples of the values would miss.
 */
#include "problem.h"

#include <sys/resource.h>
#include <unistd.h>

static PetscErrorCode diagonal_block(Mat a, Mat *block, PetscInt *rows) {
    PetscCall(MatGetDiagonalBlock(a, block));
    return MatGetLocalSize(a, rows, NULL);
}

static PetscErrorCode add_to_one_value(Mat a) {
    PetscCall(MatSetValue(a, 1, 1, 0.5, ADD_VALUES));
    PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

/* Copies the rank's rows to the program's own arrays: the diagonal block, or else the rest. */
typedef struct {
    PetscInt *offsets, *columns;
    PetscScalar *values;
} own_arrays;

static PetscErrorCode copy_rows(Mat a, bool is_diagonal, own_arrays *copy) {
    PetscInt first, end, length, count = 0;
    const PetscInt *columns;
    const PetscScalar *values;
    PetscCall(MatGetOwnershipRange(a, &first, &end));
    size_t room = 7 * (size_t)(end - first) + 1;
    PetscCall(PetscCalloc3(room, &copy->offsets, room, &copy->columns, room, &copy->values));
    for (PetscInt row = first; row < end; row++) {
        PetscCall(MatGetRow(a, row, &length, &columns, &values));
        for (PetscInt i = 0; i < length; i++)
            if ((columns[i] >= first && columns[i] < end) == is_diagonal) {
                copy->columns[count] = columns[i] - (is_diagonal ? first : 0);
                copy->values[count++] = values[i];
            }
        copy->offsets[row - first + 1] = count;
        PetscCall(MatRestoreRow(a, row, &length, &columns, &values));
    }
    return 0;
}

static PetscErrorCode solve_with_lent_arrays(Mat a) {
    own_arrays inner, outer;
    PetscInt rows;
    int ranks;
    Mat borrower;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(MatGetLocalSize(a, &rows, NULL));
    PetscCall(copy_rows(a, true, &inner));
    PetscCall(copy_rows(a, false, &outer));
    PetscCall(ranks == 1 ? MatCreateSeqAIJWithArrays(PETSC_COMM_WORLD, rows, rows, inner.offsets,
                                                     inner.columns, inner.values, &borrower)
                         : MatCreateMPIAIJWithSplitArrays(
                               PETSC_COMM_WORLD, rows, rows, PETSC_DECIDE, PETSC_DECIDE,
                               inner.offsets, inner.columns, inner.values, outer.offsets,
                               outer.columns, outer.values, &borrower));
    PetscCall(step("lent", borrower));
    if (rows > 0)
        inner.values[inner.offsets[1] + 1] += 3;
    PetscCall(step_with_solves("lent-edited", borrower));
    PetscCall(MatDestroy(&borrower));
    PetscCall(PetscFree3(inner.offsets, inner.columns, inner.values));
    return PetscFree3(outer.offsets, outer.columns, outer.values);
}

static PetscErrorCode solves(Mat a) {
    const PetscInt corner = 0;
    Mat copy;
    PetscCall(step_with_solves("assembled", a));
    PetscCall(MatScale(a, 1.5));
    PetscCall(step_with_solves("scaled", a));
    PetscCall(MatShift(a, 0.25));
    PetscCall(step_with_solves("shifted", a));
    PetscCall(MatDuplicate(a, MAT_COPY_VALUES, &copy));
    PetscCall(MatSetOption(copy, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
    PetscCall(MatStoreValues(copy));
    PetscCall(add_to_one_value(copy));
    PetscCall(step_with_solves("duplicated", copy));
    PetscCall(MatRetrieveValues(copy));
    PetscCall(step_with_solves("retrieved", copy));
    PetscCall(MatDestroy(&copy));
    PetscCall(solve_with_lent_arrays(a));
    PetscCall(fill(a, 1, 0));
    PetscCall(step_with_solves("new-values", a));
    PetscCall(fill(a, 1, 3));
    PetscCall(step_with_solves("new-pattern", a));
    /* CG needs symmetry, so the column goes first. */
    PetscCall(MatZeroRowsColumns(a, 1, &corner, 2, NULL, NULL));
    PetscCall(step("zeroed-column", a));
    PetscCall(MatZeroRows(a, 1, &corner, 5, NULL, NULL));
    return step_with_solves("zeroed-row", a);
}

static PetscErrorCode combine(Mat a) {
    Mat other;
    Vec scales;
    PetscCall(create_filled(2, &other));
    PetscCall(MatCreateVecs(a, &scales, NULL));
    PetscCall(VecSetRandom(scales, NULL));
    PetscCall(MatDiagonalScale(a, scales, NULL));
    PetscCall(step("diagonal-scale", a));
    PetscCall(MatDiagonalSet(a, scales, ADD_VALUES));
    PetscCall(step("diagonal-set", a));
    PetscCall(MatTranspose(a, MAT_INPLACE_MATRIX, &a));
    PetscCall(step("transposed-in-place", a));
    PetscCall(MatAXPY(a, 2, other, SAME_NONZERO_PATTERN));
    PetscCall(step("axpy", a));
    PetscCall(MatCopy(other, a, SAME_NONZERO_PATTERN));
    PetscCall(step("copied", a));
    PetscCall(add_to_one_value(other));
    PetscCall(MatCopy(other, a, SAME_NONZERO_PATTERN));
    PetscCall(step("copied-again", a));
    PetscCall(fill(other, 2, 5));
    PetscCall(step("other", other));
    PetscCall(MatAXPY(a, 2, other, DIFFERENT_NONZERO_PATTERN));
    PetscCall(step("axpy-new-pattern", a));
    PetscCall(MatHeaderReplace(a, &other));
    PetscCall(step("replaced", a));
    return VecDestroy(&scales);
}

static PetscErrorCode reuse_results(Mat a) {
    Mat square, triple, transpose, part, *whole;
    IS own_rows, all_rows;
    PetscInt first, end;
    PetscCall(MatGetOwnershipRange(a, &first, &end));
    PetscCall(ISCreateStride(PETSC_COMM_WORLD, (end - first) / 2, first, 1, &own_rows));
    PetscCall(ISCreateStride(PETSC_COMM_SELF, side * side, 0, 1, &all_rows));
    for (int round = 0; round < 2; round++) {
        MatReuse reuse = round ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX;
        PetscCall(add_to_one_value(a));
        PetscCall(MatMatMult(a, a, reuse, PETSC_DEFAULT, &square));
        PetscCall(step("square", square));
        PetscCall(MatPtAP(a, a, reuse, PETSC_DEFAULT, &triple));
        PetscCall(step("triple-product", triple));
        PetscCall(MatTranspose(a, reuse, &transpose));
        PetscCall(step("transpose", transpose));
        PetscCall(MatCreateSubMatrix(a, own_rows, NULL, reuse, &part));
        PetscCall(step("rectangle", part));
        PetscCall(MatCreateSubMatrices(a, 1, &all_rows, &all_rows, reuse, &whole));
        PetscCall(step("gathered", whole[0]));
    }
    PetscCall(MatDestroySubMatrices(1, &whole));
    PetscCall(MatDestroy(&part));
    PetscCall(MatDestroy(&transpose));
    PetscCall(MatDestroy(&triple));
    PetscCall(MatDestroy(&square));
    PetscCall(ISDestroy(&all_rows));
    return ISDestroy(&own_rows);
}

static PetscErrorCode assemble_from_coo(void) {
    PetscInt rows[] = {1, 1, 2, side}, columns[] = {1, side * side - 1, 0, 2};
    PetscScalar values[] = {1, 2, 3, 4};
    Mat a;
    PetscCall(create_empty(&a));
    PetscCall(MatSetPreallocationCOO(a, 4, rows, columns));
    PetscCall(MatSetValuesCOO(a, values, INSERT_VALUES));
    PetscCall(step("coo", a));
    PetscCall(MatSetValuesCOO(a, values, ADD_VALUES));
    PetscCall(step("coo-added", a));
    return MatDestroy(&a);
}

static PetscErrorCode write_through_pointers(void) {
    Mat a, block;
    PetscInt rows;
    PetscScalar *values;
    PetscCall(create_filled(0, &a));
    PetscCall(diagonal_block(a, &block, &rows));
    PetscCall(step("before-open", a));
    PetscCall(MatSeqAIJGetArray(block, &values));
    for (int round = 0; round < 2; round++) {
        if (rows > 0)
            values[4] += 1;
        PetscCall(step("open", a));
        /* This opens and restores the array once more. */
        PetscCall(MatScale(a, 2));
        PetscCall(step("open", a));
    }
    PetscScalar *kept_values = values;
    PetscCall(MatSeqAIJRestoreArray(block, &values));
    PetscCall(step("restored", a));
    for (PetscInt i = 0; i < rows; i++)
        kept_values[i] *= 2;
    PetscCall(step("kept-pointer", a));
    PetscCall(MatDestroy(&a));

    PetscCall(create_filled(0, &a));
    PetscCall(diagonal_block(a, &block, &rows));
    PetscCall(MatSeqAIJGetCSRAndMemType(block, NULL, NULL, &values, NULL));
    for (int round = 0; round < 2; round++) {
        if (rows > 0)
            values[4] += 1;
        PetscCall(step("exposed", a));
    }
    return MatDestroy(&a);
}

static PetscErrorCode edits(Mat a) {
    PetscCall(step("assembled", a));
    PetscCall(add_to_one_value(a));
    PetscCall(step("one-value", a));
    PetscCall(combine(a));
    PetscCall(reuse_results(a));
    PetscCall(assemble_from_coo());
    PetscCall(write_through_pointers());
    PetscCall(MatConvert(a, MATAIJPERM, MAT_INPLACE_MATRIX, &a));
    PetscCall(add_to_one_value(a));
    return step("other-subtype", a);
}

/* The last step changes the pattern, but not the number of entries. */
static PetscErrorCode time_steps(Mat a) {
    const PetscInt second_row = 1;
    for (int seed = 1; seed <= 5; seed++) {
        PetscCall(fill(a, seed, 0));
        PetscCall(step("time-step", a));
    }
    PetscCall(MatZeroRows(a, 1, &second_row, 0, NULL, NULL));
    for (PetscInt column = 5; column < 9; column++)
        PetscCall(MatSetValue(a, 1, column, 1, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
    return step("moved-entries", a);
}

static PetscErrorCode multiply_in_little_memory(Mat a) {
    char pages[32];
    FILE *sizes = fopen("/proc/self/statm", "r");
    PetscCheck(sizes && fgets(pages, sizeof pages, sizes), PETSC_COMM_SELF, PETSC_ERR_SYS,
               "cannot read the process's size");
    fclose(sizes);
    rlim_t bytes = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + (24 << 20);
    setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    return step("little-memory", a);
}

int main(int argc, char **argv) {
    const char *const names[] = {"solves", "edits", "time-steps", "little-memory"};
    PetscErrorCode (*const parts[])(Mat) = {solves, edits, time_steps, multiply_in_little_memory};
    PetscInt part = 0;
    Mat a;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &side, NULL));
    PetscCall(PetscOptionsGetEList(NULL, NULL, "-part", names, 4, &part, NULL));
    PetscCall(create_filled(0, &a));
    PetscCall(parts[part](a));
    PetscCall(MatDestroy(&a));
    return PetscFinalize();
}
