#include "problem.h"

PetscInt side = 16;

PetscErrorCode create_empty(Mat *a) {
    PetscInt idle_rank = -1, rows = side * side;
    int rank, ranks;
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-idle_rank", &idle_rank, NULL));
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscInt owners = ranks - (idle_rank >= 0), place = rank - (idle_rank >= 0 && rank > idle_rank);
    PetscInt own_rows = rank == idle_rank ? 0 : rows * (place + 1) / owners - rows * place / owners;
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, own_rows, own_rows, rows, rows, 7, NULL, 6, NULL, a));
    return MatSetOption(*a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE);
}

/* The matrix is Hermitian, so in complex numbers it differs from its transpose. */
static PetscScalar coupling(PetscInt row, PetscInt column, int seed) {
    PetscScalar value = -1 - (PetscReal)((row + column) * (seed + 3) % 17) / 32;
#if defined(PETSC_USE_COMPLEX)
    value += PETSC_i * (row < column ? 0.125 : -0.125);
#endif
    return value;
}

PetscErrorCode fill(Mat a, int seed, PetscInt reach) {
    PetscInt first, end;
    PetscCall(MatGetOwnershipRange(a, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        const PetscInt columns[] = {row % side ? row - 1 : -1,
                                    (row + 1) % side ? row + 1 : -1,
                                    row - side,
                                    row + side,
                                    row - reach,
                                    row + reach};
        PetscReal diagonal = 0.25;
        for (int i = 0; i < (reach ? 6 : 4); i++) {
            if (columns[i] < 0 || columns[i] >= side * side)
                continue;
            PetscScalar value = coupling(row, columns[i], seed);
            diagonal += PetscAbsScalar(value);
            PetscCall(MatSetValue(a, row, columns[i], value, INSERT_VALUES));
        }
        PetscCall(MatSetValue(a, row, row, diagonal, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode create_filled(int seed, Mat *a) {
    PetscCall(create_empty(a));
    return fill(*a, seed, 0);
}

static PetscReal entry_of_x(PetscInt index) {
    return 1 + (PetscReal)(index * 7 % 13) / 8;
}

static PetscErrorCode set_x(Vec x) {
    PetscInt first, end;
    PetscScalar *values;
    PetscCall(VecGetOwnershipRange(x, &first, &end));
    PetscCall(VecGetArray(x, &values));
    for (PetscInt i = first; i < end; i++)
        values[i - first] = entry_of_x(i);
    return VecRestoreArray(x, &values);
}

static PetscErrorCode multiply_by_rows(Mat a, bool transposes, Vec y) {
    PetscInt first, end, length;
    const PetscInt *columns;
    const PetscScalar *values;
    PetscCall(VecSet(y, 0));
    PetscCall(MatGetOwnershipRange(a, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        PetscCall(MatGetRow(a, row, &length, &columns, &values));
        for (PetscInt i = 0; i < length; i++)
            PetscCall(VecSetValue(y, transposes ? columns[i] : row,
                                  values[i] * entry_of_x(transposes ? row : columns[i]),
                                  ADD_VALUES));
        PetscCall(MatRestoreRow(a, row, &length, &columns, &values));
    }
    PetscCall(VecAssemblyBegin(y));
    return VecAssemblyEnd(y);
}

static PetscErrorCode check_multiple(Vec y, PetscReal factor, Vec expected) {
    PetscReal error, size;
    PetscCall(VecNorm(expected, NORM_INFINITY, &size));
    PetscCall(VecAXPY(y, -factor, expected));
    PetscCall(VecNorm(y, NORM_1, &error));
    PetscCheck(error <= 1e6 * PETSC_MACHINE_EPSILON * (size + 1), PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "a product is wrong by %g", (double)error);
    return 0;
}

static PetscErrorCode check_direction(Mat a, bool transposes, PetscInt rounds) {
    Vec x, y, expected;
    PetscCall(MatCreateVecs(a, transposes ? &y : &x, transposes ? &x : &y));
    PetscCall(VecDuplicate(y, &expected));
    PetscCall(set_x(x));
    PetscCall(multiply_by_rows(a, transposes, expected));
    for (PetscInt round = 0; round < rounds; round++) {
        PetscCall(VecSet(y, PETSC_INFINITY));
        PetscCall((transposes ? MatMultTranspose : MatMult)(a, x, y));
        PetscCall(check_multiple(y, 1, expected));
        PetscCall((transposes ? MatMultTransposeAdd : MatMultAdd)(a, x, expected, y));
        PetscCall(check_multiple(y, 2, expected));
        PetscCall(VecCopy(expected, y));
        PetscCall((transposes ? MatMultTransposeAdd : MatMultAdd)(a, x, y, y));
        PetscCall(check_multiple(y, 2, expected));
    }
    PetscCall(VecDestroy(&expected));
    PetscCall(VecDestroy(&x));
    return VecDestroy(&y);
}

PetscErrorCode step(const char *name, Mat a) {
    PetscInt rounds = 1;
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-rounds", &rounds, NULL));
    PetscCall(PetscInfo(a, "%s\n", name));
    PetscCall(check_direction(a, false, rounds));
    return check_direction(a, true, rounds);
}

static PetscErrorCode solve(const char *name, Mat a, KSPType method, PCType preconditioner) {
    KSP solver;
    PC pc;
    Vec b, solution;
    PetscInt iterations;
    PetscScalar sum;
    PetscCall(MatCreateVecs(a, &solution, &b));
    PetscCall(set_x(b));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, a, a));
    PetscCall(KSPSetType(solver, method));
    PetscCall(KSPGetPC(solver, &pc));
    PetscCall(PCSetType(pc, preconditioner));
    PetscCall(KSPSetTolerances(solver, 1e-10, 0, 1e5, 1000));
    PetscCall(KSPSetErrorIfNotConverged(solver, PETSC_TRUE));
    PetscCall(KSPSetFromOptions(solver));
    PetscCall(KSPSolve(solver, b, solution));
    PetscCall(KSPGetIterationNumber(solver, &iterations));
    PetscCall(VecDot(solution, b, &sum));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solve %s/%s/%s %" PetscInt_FMT " %.12e\n", name,
                          method, preconditioner, iterations, (double)PetscRealPart(sum)));
    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&b));
    return VecDestroy(&solution);
}

PetscErrorCode step_with_solves(const char *name, Mat a) {
    PetscCall(step(name, a));
    PetscCall(solve(name, a, KSPCG, PCJACOBI));
    PetscCall(solve(name, a, KSPGMRES, PCBJACOBI));
    return solve(name, a, KSPGMRES, PCGAMG);
}
