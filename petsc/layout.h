/* A plan of spbench's for a SeqAIJ matrix, or for its transpose. */
#ifndef PETSC_LAYOUT_H
#define PETSC_LAYOUT_H

#include "internals.h"
#include "spbench.h"

/* The indices are a copy: spbench's vector loops take 32 bits, and it shows a changed pattern. */
typedef struct {
    int32_t *offsets, *columns;
    spb_csr *csr;
    spb_spmv_plan *plan;
    spb_csr_view view;
} layout;

typedef struct {
    bool transposes, packs, is_deterministic;
    int threads;
    int ranks_on_node; /* They may all be building a layout at this moment. */
} layout_request;

/* Replaces what the layout held. It must be freed after a failure too. */
spb_status layout_build(layout *self, Mat mat, layout_request request, spb_error *error);
bool layout_has_pattern(const layout *self, Mat mat);
spb_status layout_update(layout *self, spb_error *error);
void layout_free(layout *self);

#endif
