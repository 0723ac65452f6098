/* Packed kernels must give every value back bit for bit, whatever they make of the others. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "check/readback.h"
#include "check/test_case.h"

#include <stdlib.h>

/* The shapes are the meshes, and a wide shape that no symmetry suits. */
enum { WIDE_SHAPE = MESH_SHAPES, PACKED_SHAPES, USUAL_DICTIONARY = 9 };

typedef struct {
    suite *owner;
    test_shape shapes[PACKED_SHAPES];
    colouring colours[PACKED_SHAPES];
    int count; /* of the cases so far */

    spb_op op; /* It gets one column, since decoding does not depend on their number. */
    packable kind;
    int64_t lone_column;
} packing_run;

static spb_status set_up(test_case *self, spb_error *error) {
    packing_run *run = self->context;
    op_inputs inputs = {.op = run->op,
                        .alpha.re = self->is_scaled ? -2 : 1,
                        .beta.re = self->is_scaled ? 3 : 0,
                        .a = &self->shape->csr,
                        .x_name = "zeros",
                        .y_name = "zeros"};
    operand_kind kind = {.type = self->setting.type, .index = self->setting.index, .nrhs = 1};
    RETURN_IF_FAILED(operands_make(&inputs, kind, CONVERT_AUTO, NAN, &self->data, error));
    const spb_matrix *a = self->data.problem.a;
    run->lone_column = matrix_col(a, packable_fill(run->kind, self->variation, a));
    return SPB_OK;
}

static spb_status examine(test_case *self, int kernel, runnable *subject, spb_error *error) {
    const packing_run *run = self->context;
    const char *plus = strchr(subject->plan->variant, '+'), *damage;
    if (plus && strcmp(plus + 1, packing_names[run->kind.packing]) == 0 &&
        run->kind.flaw != FLAW_NONE)
        run->owner->results[kernel].packed_types[run->kind.packing] |= SPB_BIT(self->setting.type);
    RETURN_IF_FAILED(read_values_back(subject, &run->colours[self->shape - run->shapes],
                                      run->lone_column, error));
    RETURN_IF_FAILED(runnable_find_damage(subject, &damage, error));
    return damage ? FAIL(error, SPB_FAILED, "%s", damage) : SPB_OK;
}

/* Most cases have 32 bits, but none has a width that would make a packed kernel miss it. */
static spb_index choose_index(const suite *owner, int variation) {
    spb_index index = variation % 5 == 0 ? SPB_I64 : SPB_I32;
    for (int i = 0; i < owner->kernels.count; i++) {
        const spb_kernel *kernel = owner->kernels.items[i];
        if (kernel->format == SPB_PACKED && !(kernel->indices & SPB_BIT(index)))
            return !index;
    }
    return index;
}

static void try_values(packing_run *run, packable kind, spb_type type, int shape_number) {
    int variation = run->count++;
    run->kind = kind;
    test_case_run(&(test_case){
        .owner = run->owner,
        .shape = &run->shapes[shape_number],
        .setting = {.op = run->op, .type = type, .index = choose_index(run->owner, variation)},
        .filter = IF_PACKED,
        .variation = variation,
        .is_scaled = variation / 2 % 2,
        .data_name = text_printf(
            "%s%.0d with %s", packing_names[kind.packing],
            kind.packing == PACKING_DICT || kind.packing == PACKING_EXP ? kind.distinct : 0,
            flaw_names[kind.flaw]),
        .set_up = set_up,
        .examine = examine,
        .context = run});
}

/* The small shapes take turns, so that each flaw meets each of them in one type or another. */
static int small_shape(packing_kind packing, int turn) {
    int number = turn % (packing >= PACKING_SYM ? IRREGULAR_MESHES : IRREGULAR_MESHES + 1);
    return number == IRREGULAR_MESHES ? WIDE_SHAPE : number;
}

static void try_packing(packing_run *run, packing_kind packing, spb_type type, bool quick) {
    packable kind = {.packing = packing, .distinct = USUAL_DICTIONARY};
    int turn = (int)packing + (int)type;
    for (kind.flaw = 0; kind.flaw <= FLAW_NONE; kind.flaw++) {
        bool is_sampled = kind.flaw == FLAW_ONE_BIT || (int)kind.flaw == 1 + turn % FLAW_NONE;
        packable banded = kind;
        banded.by_diagonal = packing == PACKING_CONST && (turn + kind.flaw) % 2;
        if (is_sampled || !quick)
            try_values(run, kind, type, small_shape(packing, turn + (int)kind.flaw));
        if ((packing == PACKING_CONST || packing >= PACKING_SYM) &&
            (kind.flaw == FLAW_ONE_BIT ||
             (!quick && (is_sampled || kind.flaw == FLAW_SPECIALS || type == SPB_F64))))
            try_values(run, banded, type, STENCIL_MESH);
    }
    kind.flaw = FLAW_NONE;
    for (kind.distinct = 255; packing == PACKING_DICT && kind.distinct <= 257; kind.distinct++)
        if (!quick || kind.distinct == 256)
            try_values(run, kind, type, small_shape(packing, turn + kind.distinct));
    /* Codes of 4, 5 and 6 bits each get as many exponents as they can hold, and one more. */
    for (int i = 0; packing == PACKING_EXP && i < 6; i++) {
        kind.distinct = (16 << i / 2) + i % 2;
        if (!quick || i % 2)
            try_values(run, kind, type, small_shape(packing, turn + i));
    }
    kind.distinct = USUAL_DICTIONARY;
    if (!quick && type == (packing_suits(packing, SPB_F64) ? SPB_F64 : SPB_C128))
        for (kind.flaw = FLAW_SMALL_CLUSTER; kind.flaw <= FLAW_LARGE_CLUSTER; kind.flaw++)
            try_values(run, kind, type, LARGE_MESH);
}

/* Residuals are for constants and symmetries, in types wider than halves. */
static void try_noise(packing_run *run, packing_kind packing, spb_type type, bool quick) {
    if ((packing != PACKING_CONST && packing < PACKING_SYM) || type_size(type) <= 2)
        return;
    packable kind = {.packing = packing, .by_diagonal = packing == PACKING_CONST};
    for (kind.flaw = FLAW_NOISE; kind.flaw <= FLAW_NOISY_EDGES; kind.flaw++) {
        if (!quick || type == SPB_F64)
            try_values(run, kind, type, STENCIL_MESH);
        /* Each place in a supernode has bits of its own for its residual. */
        if (packing >= PACKING_SYM && !type_is_complex(type) && (!quick || type == SPB_F64))
            try_values(run, kind, type, packing == PACKING_SYM ? TRIPLES_MESH : PAIRS_MESH);
    }
}

static bool has_packed_kernel(const suite *self) {
    for (int i = 0; i < self->kernels.count; i++)
        if (self->kernels.items[i]->format == SPB_PACKED)
            return true;
    return false;
}

spb_status check_packings(suite *self, bool quick, spb_error *error) {
    spb_status status = SPB_OK;
    packing_run run = {.owner = self};
    if (!has_packed_kernel(self))
        return SPB_OK;
    for (int i = 0; i < PACKED_SHAPES; i++) {
        TRY(i == WIDE_SHAPE
                ? shape_generate("uniform,rows=2000,cols=40000,degree=9", 1, &run.shapes[i], error)
                : mesh_build(i, &run.shapes[i], error));
        TRY(colour_columns(&run.shapes[i].csr, &run.colours[i], error));
    }
    for (run.op = 0; operations[run.op]; run.op++) {
        unsigned extent = operations[run.op]->conformance.packings;
        for (packing_kind packing = 0; packing < PACKINGS && extent != NO_PACKINGS; packing++)
            for (int type = 0; type < TYPE_COUNT; type++)
                if (packing_suits(packing, type)) {
                    try_packing(&run, packing, type, quick || extent == SAMPLED_PACKINGS);
                    try_noise(&run, packing, type, quick || extent == SAMPLED_PACKINGS);
                }
    }
done:
    for (int i = 0; i < PACKED_SHAPES; i++) {
        matrix_free(&run.shapes[i].csr);
        free(run.colours[i].of_column);
    }
    return status;
}
