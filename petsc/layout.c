#include "layout.h"

#include "base/error.h"
#include "base/memory.h"

#if defined(PETSC_USE_REAL_DOUBLE)
#define SCALAR_TYPE (PetscDefined(USE_COMPLEX) ? SPB_C128 : SPB_F64)
#elif defined(PETSC_USE_REAL_SINGLE)
#define SCALAR_TYPE (PetscDefined(USE_COMPLEX) ? SPB_C64 : SPB_F32)
#else
#error "spbench needs a PETSc in single or double precision"
#endif

/* This covers the layout, a transposed copy, and the scratch memory that builds them. */
enum { COPIES_AT_PEAK = 3 };

static spb_status narrow(const PetscInt *indices, int64_t count, int32_t **copy, spb_error *error) {
    RETURN_IF_FAILED(ALLOC(*copy, count, error));
    for (int64_t i = 0; i < count; i++)
        (*copy)[i] = (int32_t)indices[i];
    return SPB_OK;
}

static bool are_equal(const PetscInt *indices, int64_t count, const int32_t *copy) {
    PetscInt differences = 0;
    for (int64_t i = 0; i < count; i++)
        differences |= indices[i] ^ copy[i];
    return differences == 0;
}

spb_status layout_build(layout *self, Mat mat, layout_request request, spb_error *error) {
    layout_free(self);
    aij_arrays arrays = internals_arrays(mat);
    int64_t rows = mat->rmap->n, cols = mat->cmap->n, nnz = arrays.offsets[rows];
    if (rows >= INT32_MAX || cols >= INT32_MAX || nnz >= INT32_MAX)
        return FAIL(error, SPB_BAD_INPUT, "this rank's part needs 64-bit indices");
    double csr_bytes = (double)(nnz + rows) * (double)(sizeof(PetscScalar) + sizeof(int32_t));
    RETURN_IF_FAILED(memory_require(COPIES_AT_PEAK * csr_bytes * request.ranks_on_node,
                                    "a layout for each rank of this node", error));
    RETURN_IF_FAILED(narrow(arrays.offsets, rows + 1, &self->offsets, error));
    RETURN_IF_FAILED(narrow(arrays.columns, nnz, &self->columns, error));
    self->view = (spb_csr_view){.place = SPB_HOST,
                                .type = SCALAR_TYPE,
                                .index = SPB_I32,
                                .rows = rows,
                                .cols = cols,
                                .nnz = nnz,
                                .offsets = self->offsets,
                                .columns = self->columns,
                                .values = arrays.values};
    char threads[32];
    snprintf(threads, sizeof threads, "--threads=%d", request.threads);
    RETURN_IF_FAILED(spb_csr_wrap(&self->view, (const char *[]){threads, NULL}, &self->csr, error));
    const char *options[] = {threads, request.packs ? "--format=packed" : "--format=tuned",
                             request.transposes ? "--trans=t" : "--trans=n",
                             request.is_deterministic ? "--deterministic" : NULL, NULL};
    return spb_spmv_prepare(self->csr, options, &self->plan, error);
}

bool layout_has_pattern(const layout *self, Mat mat) {
    aij_arrays arrays = internals_arrays(mat);
    const spb_csr_view *view = &self->view;
    return view->rows == mat->rmap->n && view->cols == mat->cmap->n &&
           view->values == arrays.values &&
           are_equal(arrays.offsets, view->rows + 1, self->offsets) &&
           are_equal(arrays.columns, view->nnz, self->columns);
}

spb_status layout_update(layout *self, spb_error *error) {
    return spb_spmv_update(self->plan, self->view.values, self->view.nnz, SPB_HOST, NULL, error);
}

void layout_free(layout *self) {
    spb_spmv_free(self->plan);
    spb_csr_free(self->csr);
    free(self->offsets);
    free(self->columns);
    *self = (layout){0};
}
