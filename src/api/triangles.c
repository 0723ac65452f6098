/* The triangles that a plan solves with, which follow the values of its matrix. */
#include "api/plan.h"
#include "base/error.h"
#include "base/text.h"
#include "base/value.h"
#include "device/place.h"
#include "device/triangle.h"

/* With A = L + D + U, a symmetric sweep from zero is (I + D^-1 U)^-1 (D + L)^-1. */
spb_status triangles_choose(plan_family *family, const settings *options, const spb_matrix *a,
                            spb_error *error) {
    if (a->rows != a->cols)
        return FAIL(error, SPB_BAD_INPUT, "a solve needs a square matrix, and this is %s x %s",
                    text_count(a->rows).text, text_count(a->cols).text);
    if (!(operations[options->op]->types & SPB_BIT(a->type)))
        return FAIL(error, SPB_UNSUPPORTED, "a solve does not take %s", type_names[a->type]);
    family->triangles[0] = triangle_spec_named(options->triangle, options->diagonal);
    family->triangles[1] = (triangle_spec){.is_upper = true, .diagonal = DIAGONAL_DIVIDED};
    return SPB_OK;
}

/* A triangle's transpose is on the other side of op(A), but a sweep's is op(A)'s own sweep. */
triangle_spec triangles_spec(const spb_spmv_plan *plan, int stage) {
    const plan_family *family = plan->family;
    triangle_spec spec = family->triangles[stage];
    spec.is_upper ^= family->kind == PLAN_SOLVE && plan_trans(plan) != SPB_N;
    return spec;
}

spb_status triangles_check_pivots(plan_family *family, void *stream, spb_error *error) {
    if (family->kind == PLAN_PRODUCT || !triangle_needs_pivots(family->triangles[0]))
        return SPB_OK;
    uint64_t fault;
    RETURN_IF_FAILED(held_find_pivot_fault(&family->matrix, stream, &fault, error));
    return refuse_pivot_fault(fault,
                              family->kind == PLAN_SOLVE
                                  ? "use --diagonal=unit or --diagonal=dominant (rows count from 1)"
                                  : "a sweep divides by each diagonal entry (rows count from 1)",
                              error);
}

static spb_status take_values(spb_spmv_plan *plan, int stage, void *stream, spb_error *error) {
    const spb_matrix *a = &plan->family->matrix.csr[plan_trans(plan)], *t = &plan->triangles[stage];
    if (a->place == SPB_DEVICE)
        return gpu_triangle_take_values(a, triangles_spec(plan, stage), t, stream, error);
    triangle_take_values(a, triangles_spec(plan, stage), t);
    return SPB_OK;
}

spb_status triangles_provide(spb_spmv_plan *plan, int stage, spb_error *error) {
    spb_status status;
    const spb_matrix *a = &plan->family->matrix.csr[plan_trans(plan)];
    spb_matrix *t = &plan->triangles[stage];
    if (t->offsets)
        return SPB_OK;
    TRY((a->place == SPB_DEVICE ? gpu_triangle_take_pattern : triangle_take_pattern)(
        a, triangles_spec(plan, stage).is_upper, t, error));
    TRY(take_values(plan, stage, NULL, error));
    TRY(place_wait(a->place, error));
done:
    if (status != SPB_OK)
        matrix_release(t);
    return status;
}

spb_status triangles_update(plan_family *family, void *stream, spb_error *error) {
    RETURN_IF_FAILED(triangles_check_pivots(family, stream, error));
    for (spb_spmv_plan *plan = family->plans; plan < family->plans + TRANS_COUNT; plan++)
        for (int stage = 0; stage < MOST_STAGES && plan->triangles[stage].offsets; stage++)
            RETURN_IF_FAILED(take_values(plan, stage, stream, error));
    return SPB_OK;
}
