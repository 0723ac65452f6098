#include "conformance/sample.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "check/test_case.h"
#include "conformance/converters.h"

enum { MIXED_NODES_MESH = 4, HUB_MESH = 5, SAMPLE_SHAPES = 5 };

/* The shapes have empty rows, split rows, constant diagonals, full blocks and rays, in that order.
 */
static spb_status build_shape(int number, test_shape *shape, spb_error *error) {
    static const int meshes[] = {MIXED_NODES_MESH, HUB_MESH, STENCIL_MESH};
    if (number > COUNT_OF(meshes))
        return shape_build(RAYS_SHAPE, shape, error);
    if (number == COUNT_OF(meshes))
        return shape_generate("grid,n=6x5x4,dof=3,points=27", 1, shape, error);
    RETURN_IF_FAILED(mesh_build(meshes[number], shape, error));
    if (meshes[number] == STENCIL_MESH)
        shape->values = EQUAL_VALUES;
    return SPB_OK;
}

static void check_shape(suite *tests, const test_shape *shape, int number, spb_type type) {
    /* In SpMM, these variations have 3, 8, 13 and 33 columns. */
    static const int variations[] = {0, 1, 3, 5};
    int variation = variations[(number + type) % COUNT_OF(variations)];
    combination problem = {.type = type, .index = number % 2};
    for (; operations[problem.op]; problem.op++) {
        problem.layout = problem.op == SPB_SPMM ? (number + 1) / 2 % 2 : SPB_ROW_MAJOR;
        test_against_reference(
            (test_case){.owner = tests, .shape = shape, .setting = problem, .variation = variation},
            EXACT_SCALED);
        if (type == SPB_F64)
            test_against_reference((test_case){.owner = tests,
                                               .shape = shape,
                                               .setting = problem,
                                               .storage = number % 2 ? SPB_F32 : SPB_F16,
                                               .variation = variation},
                                   EXACT_SCALED);
    }
    if (tests->on_shape && !tests->gpu_is_lost)
        check_converters_in(tests, shape, type, problem.index, variation);
}

spb_status check_sample(suite *tests, suite_scope scope, spb_error *error) {
    for (int64_t number = scope.part - 1; number < SAMPLE_SHAPES; number += scope.parts) {
        test_shape shape;
        spb_status status = build_shape((int)number, &shape, error);
        for (int type = 0; type < TYPE_COUNT && status == SPB_OK; type++)
            if (tests->types & SPB_BIT(type))
                check_shape(tests, &shape, (int)number, type);
        matrix_free(&shape.csr);
        RETURN_IF_FAILED(status);
    }
    return SPB_OK;
}
