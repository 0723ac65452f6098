/*
 * Usage: petsc_benchmark -dll_append LIBRARY -f MATRIX.petsc [-solve] [PETSc's options]
 * Times MatMult, or with -solve whole solves, in AIJ and in seqaijspbench by turns. It prints the
 * medians as a line of JSON. The caches are emptied before each product, but not during a solve.
 */
#include <petscksp.h>

#include <stdbool.h>
#include <string.h>

enum { AIJ, SPBENCH, SIDES };
enum { WARM_UP = 150, PRODUCT_ROUNDS = 21, SOLVE_ROUNDS = 3, EVICTED_BYTES = 192 << 20 };

typedef struct {
    PetscReal seconds[SIDES][PRODUCT_ROUNDS];
    PetscInt iterations[SIDES];
    int rounds;
} timings;

/* The option also reaches the matrices that a preconditioner creates, so it stays set. */
static PetscErrorCode choose_side(int side) {
    return PetscOptionsSetValue(NULL, "-mat_seqaij_type", side == AIJ ? "seqaij" : "seqaijspbench");
}

static PetscErrorCode load(const char *path, int side, Mat *a) {
    PetscViewer file;
    PetscCall(choose_side(side));
    PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &file));
    PetscCall(MatCreate(PETSC_COMM_WORLD, a));
    PetscCall(MatSetType(*a, MATAIJ));
    PetscCall(MatLoad(*a, file));
    return PetscViewerDestroy(&file);
}

static double synchronised_time(void) {
    MPI_Barrier(PETSC_COMM_WORLD);
    return MPI_Wtime();
}

static PetscErrorCode check_agreement(Vec results[SIDES], PetscReal tolerance) {
    PetscReal size, difference;
    PetscCall(VecNorm(results[AIJ], NORM_2, &size));
    PetscCall(VecAXPY(results[SPBENCH], -1, results[AIJ]));
    PetscCall(VecNorm(results[SPBENCH], NORM_2, &difference));
    PetscCheck(difference <= tolerance * size, PETSC_COMM_WORLD, PETSC_ERR_PLIB,
               "the results differ by %g", (double)(difference / size));
    return 0;
}

/* Reading, unlike writing, leaves no dirty lines for the timed product to write back. */
static void evict_caches(const volatile char *buffer) {
    for (size_t i = 0; i < EVICTED_BYTES; i += 64)
        (void)buffer[i];
}

static PetscErrorCode time_products(Mat a[SIDES], Vec x, Vec y[SIDES], timings *result) {
    char *buffer;
    PetscCall(PetscMalloc1(EVICTED_BYTES, &buffer));
    memset(buffer, 1, EVICTED_BYTES);
    for (int i = 0; i < WARM_UP; i++) {
        /* The type builds its layout and holds its trial here, under the caches that follow. */
        if (i >= 100 && i < 120)
            evict_caches(buffer);
        PetscCall(MatMult(a[SPBENCH], x, y[SPBENCH]));
    }
    for (result->rounds = 0; result->rounds < PRODUCT_ROUNDS; result->rounds++)
        for (int side = 0; side < SIDES; side++) {
            evict_caches(buffer);
            double start = synchronised_time();
            PetscCall(MatMult(a[side], x, y[side]));
            result->seconds[side][result->rounds] = synchronised_time() - start;
        }
    PetscCall(PetscFree(buffer));
    return check_agreement(y, 1e4 * PETSC_MACHINE_EPSILON);
}

/* Each solve gets a fresh matrix, so its time includes the preconditioner and the layouts. */
static PetscErrorCode time_solves(Mat a, Vec x, Vec solutions[SIDES], timings *result) {
    Vec b;
    PetscCall(VecDuplicate(x, &b));
    PetscCall(MatMult(a, x, b));
    for (result->rounds = 0; result->rounds < SOLVE_ROUNDS; result->rounds++)
        for (int side = 0; side < SIDES; side++) {
            Mat copy;
            KSP solver;
            PetscCall(choose_side(side));
            PetscCall(MatDuplicate(a, MAT_COPY_VALUES, &copy));
            PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
            PetscCall(KSPSetOperators(solver, copy, copy));
            PetscCall(KSPSetErrorIfNotConverged(solver, PETSC_TRUE));
            PetscCall(KSPSetFromOptions(solver));
            double start = synchronised_time();
            PetscCall(KSPSolve(solver, b, solutions[side]));
            result->seconds[side][result->rounds] = synchronised_time() - start;
            PetscCall(KSPGetIterationNumber(solver, &result->iterations[side]));
            PetscCall(KSPDestroy(&solver));
            PetscCall(MatDestroy(&copy));
        }
    PetscCall(VecDestroy(&b));
    return check_agreement(solutions, 1e-3);
}

static PetscErrorCode print_record(const char *path, Mat a, timings *result) {
    char method[32] = "", preconditioner[32] = "", version[256];
    const char *file_name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    MatInfo info;
    int ranks;
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    PetscCall(MatGetInfo(a, MAT_GLOBAL_SUM, &info));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-ksp_type", method, sizeof method, NULL));
    PetscCall(
        PetscOptionsGetString(NULL, NULL, "-pc_type", preconditioner, sizeof preconditioner, NULL));
    snprintf(version, sizeof version, "%d.%d.%d", PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR,
             PETSC_VERSION_SUBMINOR);
    for (int side = 0; side < SIDES; side++)
        PetscCall(PetscSortReal(result->rounds, result->seconds[side]));
    return PetscPrintf(
        PETSC_COMM_WORLD,
        "{\"matrix\":\"%.*s\",\"nnz\":%.0f,\"petsc\":\"%s\",\"ranks\":%d,\"ksp\":\"%s\",\"pc\":\"%"
        "s\","
        "\"aij_iterations\":%d,\"spbench_iterations\":%d,\"aij_ms\":%.4f,\"spbench_ms\":%.4f}\n",
        (int)strspn(file_name, plain), file_name, info.nz_used, version, ranks, method,
        preconditioner, (int)result->iterations[AIJ], (int)result->iterations[SPBENCH],
        1e3 * result->seconds[AIJ][result->rounds / 2],
        1e3 * result->seconds[SPBENCH][result->rounds / 2]);
}

int main(int argc, char **argv) {
    char path[PETSC_MAX_PATH_LEN] = "";
    PetscBool solves = PETSC_FALSE;
    Mat a[SIDES] = {NULL, NULL};
    Vec x, y[SIDES];
    timings result = {0};
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-f", path, sizeof path, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-solve", &solves, NULL));
    for (int side = 0; side < (solves ? 1 : SIDES); side++)
        PetscCall(load(path, side, &a[side]));
    PetscCall(MatCreateVecs(a[AIJ], &x, &y[AIJ]));
    PetscCall(VecDuplicate(y[AIJ], &y[SPBENCH]));
    PetscCall(VecSetRandom(x, NULL));
    PetscCall(solves ? time_solves(a[AIJ], x, y, &result) : time_products(a, x, y, &result));
    PetscCall(print_record(path, a[AIJ], &result));
    for (int side = 0; side < SIDES; side++) {
        PetscCall(MatDestroy(&a[side]));
        PetscCall(VecDestroy(&y[side]));
    }
    PetscCall(VecDestroy(&x));
    return PetscFinalize();
}
