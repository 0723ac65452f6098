/* Eigen's product of a row-major sparse matrix and a vector, as the back end `eigen`. */
#include <Eigen/SparseCore>
#include <spbench.h>

namespace {

using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor, int32_t>;

/* Maps copy nothing, so the kernel needs no `prepare`. */
spb_status run(const spb_problem *problem, void * /*state*/, spb_error * /*error*/) {
    const spb_matrix *csr = problem->a;
    Eigen::Map<const Matrix> a(csr->rows, csr->cols, csr->nnz, static_cast<int32_t *>(csr->offsets),
                               static_cast<int32_t *>(csr->col_index),
                               static_cast<double *>(csr->values));
    Eigen::Map<const Eigen::VectorXd> x(static_cast<const double *>(problem->x), csr->cols);
    Eigen::Map<Eigen::VectorXd> y(static_cast<double *>(problem->y), csr->rows);
    Eigen::setNbThreads(problem->threads);
    if (problem->beta.re == 0) /* y may hold NaN. */
        y.setZero();
    else
        y *= problem->beta.re;
    if (problem->alpha.re == 1) /* Eigen would otherwise multiply each entry by alpha. */
        y.noalias() += a * x;
    else
        y.noalias() += problem->alpha.re * (a * x);
    return SPB_OK;
}

const spb_kernel kernels[] = {{
    .backend = "eigen",
    .alg = "row-major",
    .format = SPB_CSR,
    .place = SPB_HOST,
    .types = SPB_BIT(SPB_F64),
    .indices = SPB_BIT(SPB_I32),
    .flags = SPB_KERNEL_DEFAULT | SPB_KERNEL_THREADED,
    .run = run,
}};

} // namespace

SPB_PLUGIN(kernels);
